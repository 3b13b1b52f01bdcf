// Pairs the arguments of a call with the parameters of a sub-pattern or function.
#include <string.h>

#include "compiler/lower/lower.h"

const rw_syntax *rw_lower_field(rw_lowering *lowering, const rw_syntax *record,
                                const rw_syntax *parameter) {
    rw_syntax field = {RW_SYNTAX_QUALIFIED, .span = record->span, .left = (rw_syntax *)record};
    field.right = rw_arena_copy(lowering->arena, parameter, 1, sizeof *parameter);
    field.right->span = record->span;
    field.text = rw_arena_format(lowering->arena, "%s.%s", record->text, parameter->text);
    return rw_arena_copy(lowering->arena, &field, 1, sizeof field);
}

static rw_passed *find_parameter(rw_lowering *lowering, const rw_passing *passing,
                                 const rw_syntax *call, const rw_syntax *name) {
    rw_lower_spend(lowering->program, name, passing->count / 16);
    for (size_t i = 0; i < passing->count; i++)
        if (strcmp(passing->items[i].parameter->text, name->text) == 0)
            return &passing->items[i];
    rw_spelling spelling = {.wrong = name->text};
    for (size_t i = 0; i < passing->count; i++)
        rw_spelling_offer(&spelling, passing->items[i].parameter->text);
    const char *hint = rw_spelling_hint(&spelling, lowering->arena);
    for (size_t i = 0; !spelling.closest && i < passing->count && i < RW_MAX_PARAMS; i++)
        hint = rw_arena_format(lowering->arena, "%s%s%s", hint, i ? ", " : "; it has ",
                               passing->items[i].parameter->text);
    RW_FAULT(lowering, UNKNOWN_PARAMETER, name, "`%s` has no parameter `%s`%s", call->left->text,
             name->text, hint);
    return NULL;
}

static void pass_by_name(rw_lowering *lowering, rw_passing *passing, const rw_syntax *call,
                         const rw_syntax *argument) {
    rw_passed *passed = find_parameter(lowering, passing, call, argument->left);
    if (passed && passed->argument)
        RW_FAULT(lowering, DUPLICATE, argument, "`%s` is given twice", argument->left->text);
    else if (passed)
        passed->argument = argument->right;
}

static void check_left_out(rw_lowering *lowering, const rw_definition *callee,
                           const rw_passing *passing, const rw_syntax *call) {
    for (size_t i = 0; i < passing->count && !passing->record; i++) {
        const rw_passed *passed = &passing->items[i];
        if (!passed->argument &&
            !(passed->parameter->right && callee->syntax->kind == RW_SYNTAX_FN))
            RW_FAULT(lowering, ARITY, call, "`%s` needs its `%s`", call->left->text,
                     passed->parameter->text);
    }
}

bool rw_lower_pass(rw_lowering *lowering, const rw_definition *callee, const rw_syntax *call,
                   rw_passing *passing) {
    size_t faults = lowering->program->diagnostics->faults, position = 0;
    *passing = (rw_passing){0};
    RW_EACH_ITEM(parameter, callee->syntax)
        RW_PUSH(lowering->arena, passing, (rw_passed){.parameter = parameter});
    rw_lower_spend(lowering->program, call, passing->count / 4);
    RW_EACH_ITEM(argument, call) {
        if (argument->kind == RW_SYNTAX_SPREAD)
            RW_FAULT(lowering, ARITY, argument, "`%s` takes its arguments one by one",
                     call->left->text);
        else if (argument->kind == RW_SYNTAX_REST && passing->record)
            RW_FAULT(lowering, DUPLICATE, argument, "a call has only one `..`");
        else if (argument->kind == RW_SYNTAX_REST)
            passing->record = argument->left;
        else if (argument->kind == RW_SYNTAX_NAMED)
            pass_by_name(lowering, passing, call, argument);
        else if (position != passing->by_position)
            RW_FAULT(lowering, ARITY, argument, "arguments by position come before the others");
        else if (position == passing->count)
            RW_FAULT(lowering, ARITY, call, "`%s` takes %zu argument%s, not %zu", call->left->text,
                     passing->count, passing->count == 1 ? "" : "s", rw_syntax_count(call));
        else
            passing->items[passing->by_position++].argument = argument;
        if (faults != lowering->program->diagnostics->faults)
            return false;
        position++;
    }
    check_left_out(lowering, callee, passing, call);
    return faults == lowering->program->diagnostics->faults;
}

void rw_lower_check_defaults(rw_lowering *lowering, const rw_definition *callable) {
    RW_EACH_ITEM(parameter, callable->syntax)
        if (parameter->right && callable->syntax->kind != RW_SYNTAX_FN)
            RW_FAULT(lowering, DECLARATION, parameter->right,
                     "only the parameters of a function with a body have defaults");
}
