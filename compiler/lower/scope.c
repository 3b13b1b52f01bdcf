// Names, inlining and the checks that patterns and expressions share.
#include <string.h>

#include "compiler/lower/lower.h"

enum { MAX_WORK = 1000000, MAX_DEPTH = 2 * RW_MAX_NESTING };

rw_lowering rw_lower_begin(rw_program *program) {
    return (rw_lowering){.program = program, .arena = program->arena, .tables = &program->tables};
}

rw_scope *rw_scope_new(rw_lowering *lowering, const rw_module *module, rw_scope *outer) {
    rw_scope *scope = RW_NEW(lowering->arena, rw_scope);
    *scope = (rw_scope){.outer = outer, .module = module, .item_depth = lowering->item_depth};
    return scope;
}

rw_scope_entry *rw_scope_find(const rw_scope *scope, const rw_syntax *name) {
    bool is_field = name->kind == RW_SYNTAX_QUALIFIED;
    for (const rw_scope *at = scope; at && (is_field || name->kind == RW_SYNTAX_NAME);
         at = at->outer) {
        rw_scope_entry *entry = rw_map_find_named(&at->map, name->text);
        if (entry)
            return entry;
    }
    const rw_variable *record = is_field ? rw_scope_variable(scope, name->left) : NULL;
    return record ? rw_scope_find(record->fields, name->right) : NULL;
}

rw_scope_entry *rw_scope_use(const rw_scope *scope, const rw_syntax *name) {
    rw_scope_entry *entry = rw_scope_find(scope, name);
    if (name->kind == RW_SYNTAX_QUALIFIED)
        rw_scope_use(scope, name->left);
    if (entry)
        entry->mentions++;
    return entry;
}

rw_variable *rw_scope_variable(const rw_scope *scope, const rw_syntax *name) {
    const rw_scope_entry *entry = rw_scope_find(scope, name);
    return entry ? entry->variable : NULL;
}

rw_scope_entry *rw_scope_add(rw_lowering *lowering, rw_scope *scope, const rw_syntax *name,
                             rw_variable *variable) {
    rw_lower_spend(lowering->program, name, 1);
    rw_scope_entry *entry = RW_NEW(lowering->arena, rw_scope_entry);
    *entry = (rw_scope_entry){.name = name->text, .syntax = name, .variable = variable};
    const rw_scope_entry *first = rw_map_find_named(&scope->map, name->text);
    if (first) {
        rw_program_duplicate(lowering->program, name, first->syntax);
    } else if (name->kind != RW_SYNTAX_WILDCARD) {
        rw_map_add_named(&scope->map, lowering->arena, entry);
        RW_PUSH(lowering->arena, &scope->entries, entry);
    }
    return entry;
}

void rw_scope_report_unused(rw_lowering *lowering, const rw_scope *scope) {
    // After a fault, a name's uses may not have been reached.
    for (size_t i = 0; i < scope->entries.count && !lowering->program->diagnostics->faults; i++) {
        const rw_scope_entry *entry = scope->entries.items[i];
        const rw_variable *variable = entry->variable;
        if (!variable || variable->is_dimension || entry->name[0] == '_')
            continue;
        bool is_type_variable = rw_static_is(variable->kind, RW_BASE_TYPE) &&
                                entry->name[0] >= 'A' && entry->name[0] <= 'Z';
        if (entry->mentions == 1 && !is_type_variable)
            RW_FAULT(lowering, UNUSED, entry->syntax,
                     "`%s` is never used; if that is meant, start its name with `_`", entry->name);
    }
}

rw_variable *rw_lower_variable(rw_lowering *lowering, rw_static_kind kind, rw_binding_state state) {
    rw_variable *variable = RW_NEW(lowering->arena, rw_variable);
    *variable = (rw_variable){.slot = rw_lower_slot(lowering),
                              .kind = kind,
                              .state = state,
                              .item_depth = lowering->item_depth};
    return variable;
}

void rw_lower_spend(rw_program *program, const rw_syntax *syntax, size_t work) {
    program->work += work;
    if (program->work <= MAX_WORK)
        return;
    RW_REPORT(program, LIMIT, syntax,
              "with sub-patterns, functions and `for` spelled out, the rules have more parts than "
              "the limit of %d",
              MAX_WORK);
    rw_diagnostics_stop(program->diagnostics);
}

void rw_lower_enter(rw_lowering *lowering, const rw_syntax *syntax) {
    rw_lower_spend(lowering->program, syntax, 1);
    if (++lowering->program->depth <= MAX_DEPTH)
        return;
    RW_FAULT(lowering, LIMIT, syntax,
             "with sub-patterns and functions spelled out, this nests deeper than the limit of %d",
             MAX_DEPTH);
    rw_diagnostics_stop(lowering->program->diagnostics);
}

void rw_lower_leave(rw_lowering *lowering) {
    lowering->program->depth--;
}

rw_callee rw_lower_find_callee(rw_lowering *lowering, const rw_scope *scope,
                               const rw_syntax *name) {
    rw_program *program = lowering->program;
    const rw_scope_entry *entry = rw_scope_find(scope, name);
    if (entry && entry->op)
        return (rw_callee){.op = entry->op};
    rw_definition *callable = rw_program_find(program, RW_SPACE_CALLABLE, scope->module, name);
    const rw_definition *op = rw_program_find(program, RW_SPACE_OPERATOR, scope->module, name);
    bool is_set = callable && callable->syntax->kind == RW_SYNTAX_SET;
    if (callable && !is_set &&
        !(op && op->module == scope->module && callable->module != scope->module))
        return (rw_callee){.definition = callable};
    if (op)
        return (rw_callee){.op = op->op};
    return (rw_callee){.is_builtin = rw_lower_is_builtin(name->text)};
}

void rw_lower_report_callee(rw_lowering *lowering, const rw_scope *scope, const rw_syntax *name) {
    if (rw_program_set(lowering->program, scope->module, name)) {
        RW_FAULT(lowering, KIND, name,
                 "a set cannot be called; `for Op in (%s);` names each of its operators",
                 name->text);
        return;
    }
    if (name->kind == RW_SYNTAX_QUALIFIED || (name->text[0] >= 'A' && name->text[0] <= 'Z')) {
        rw_program_require(lowering->program, RW_SPACE_OPERATOR, scope->module, name);
        return;
    }
    rw_spelling spelling = {.wrong = name->text};
    rw_program_offer(lowering->program, RW_SPACE_CALLABLE, scope->module, &spelling);
    rw_lower_offer_builtins(&spelling);
    rw_program_offer(lowering->program, RW_SPACE_OPERATOR, scope->module, &spelling);
    RW_FAULT(lowering, UNKNOWN_NAME, name, "unknown function or sub-pattern `%s`%s", name->text,
             rw_spelling_hint(&spelling, lowering->arena));
}

rw_declared_op *rw_lower_find_op(rw_lowering *lowering, const rw_scope *scope,
                                 const rw_syntax *name) {
    if (name->kind != RW_SYNTAX_NAME && name->kind != RW_SYNTAX_QUALIFIED) {
        RW_FAULT(lowering, KIND, name, "expected the name of an operator");
        return NULL;
    }
    const rw_scope_entry *entry = rw_scope_find(scope, name);
    if (entry && entry->op)
        return entry->op;
    const rw_definition *definition =
        rw_program_require(lowering->program, RW_SPACE_OPERATOR, scope->module, name);
    return definition ? definition->op : NULL;
}

bool rw_lower_check_arity(rw_lowering *lowering, const rw_syntax *call, size_t count) {
    RW_EACH_ITEM(argument, call) {
        if (argument->kind == RW_SYNTAX_NAMED || argument->kind == RW_SYNTAX_REST ||
            argument->kind == RW_SYNTAX_SPREAD) {
            RW_FAULT(lowering, ARITY, argument, "`%s` takes its arguments one by one, by position",
                     call->left->text);
            return false;
        }
    }
    size_t given = rw_syntax_count(call);
    if (given != count)
        RW_FAULT(lowering, ARITY, call, "`%s` takes %zu argument%s, not %zu", call->left->text,
                 count, count == 1 ? "" : "s", given);
    return given == count;
}

bool rw_lower_begin_inlining(rw_lowering *lowering, rw_definition *definition,
                             const rw_syntax *call, rw_inlining *inlining) {
    rw_diagnostics *diagnostics = lowering->program->diagnostics;
    if (definition->is_inlining)
        RW_FAULT(lowering, RECURSION, call, "`%s` is defined in terms of itself", definition->name);
    else if (definition->is_faulty)
        diagnostics->faults++;
    if (definition->is_inlining || definition->is_faulty)
        return false;
    *inlining = (rw_inlining){definition, diagnostics->inlined_at, diagnostics->faults};
    definition->is_inlining = definition->was_inlined = true;
    if (!diagnostics->inlined_at && call != definition->syntax)
        diagnostics->inlined_at = &call->span;
    return true;
}

void rw_lower_end_inlining(rw_lowering *lowering, const rw_inlining *inlining) {
    rw_diagnostics *diagnostics = lowering->program->diagnostics;
    inlining->definition->is_inlining = false;
    inlining->definition->is_faulty = diagnostics->faults != inlining->faults;
    diagnostics->inlined_at = inlining->outer_call;
}

void rw_lower_mismatch(rw_lowering *lowering, const rw_syntax *syntax, rw_static_kind expected,
                       rw_static_kind found) {
    RW_FAULT(lowering, KIND, syntax, "expected %s, found %s", rw_static_describe(expected),
             rw_static_describe(found));
}

// A part that is one of several choices, or is shared between rules, need not fit everywhere.
void rw_lower_check_types(rw_lowering *lowering, const rw_syntax *syntax, rw_type_set expected,
                          rw_type_set found) {
    if (!expected || !found || expected & found || lowering->branches ||
        lowering->program->diagnostics->inlined_at)
        return;
    RW_FAULT(lowering, ELEMENT_TYPE, syntax, "the element type here must be %s, but this is %s",
             rw_static_describe_types(lowering->arena, expected),
             rw_static_describe_types(lowering->arena, found));
}
