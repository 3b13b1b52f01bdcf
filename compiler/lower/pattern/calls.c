// Lowers the patterns that match a node, and inlines sub-patterns.
#include <string.h>

#include "compiler/lower/lower.h"

// A node's arguments are matched in this order, so that most attempts fail early.
typedef enum turn { TURN_STRUCTURE, TURN_OPERANDS, TURN_ATTRIBUTES, TURN_COUNT } turn;

typedef struct part {
    const rw_syntax *pattern;
    rw_subject subject;
    const rw_declared_param *param; // NULL if the subject needs no PARAM step
    turn turn;
} part;

typedef RW_VECTOR(part) parts;

typedef struct node_match {
    rw_lowering *lowering;
    rw_scope *scope;
    rw_index node;
    parts parts;
} node_match;

static bool may_have_guards(const rw_syntax *syntax, void *context) {
    const node_match *match = context;
    return syntax->kind == RW_SYNTAX_BLOCK ||
           (syntax->kind == RW_SYNTAX_CALL &&
            rw_lower_find_callee(match->lowering, match->scope, syntax->left).definition);
}

// A guard may read the names to its left, so a pattern that has one is not moved ahead of them.
static turn turn_of(node_match *match, const rw_syntax *pattern, rw_static_kind kind) {
    if (kind.base != RW_BASE_TENSOR)
        return TURN_ATTRIBUTES;
    const rw_syntax *bare = pattern->kind == RW_SYNTAX_OPTIONAL ? pattern->left : pattern;
    bool is_name = bare->kind == RW_SYNTAX_NAME || (bare->kind == RW_SYNTAX_BIND && !bare->right);
    return is_name || rw_syntax_any(pattern, may_have_guards, match) ? TURN_OPERANDS
                                                                     : TURN_STRUCTURE;
}

static rw_index add_part(node_match *match, const rw_syntax *pattern, rw_static_kind kind,
                         const rw_declared_param *param) {
    part added = {pattern,
                  {rw_lower_slot(match->lowering), kind, .is_present = false},
                  param,
                  turn_of(match, pattern, kind)};
    RW_PUSH(match->lowering->arena, &match->parts, added);
    return added.subject.slot;
}

static bool are_same_name(const rw_syntax *a, const rw_syntax *b) {
    return a->kind == b->kind && (a->kind == RW_SYNTAX_WILDCARD ||
                                  (a->kind == RW_SYNTAX_NAME && strcmp(a->text, b->text) == 0));
}

// Matches two operands in either order, if they commute. Gives the keys that this takes care of.
static uint32_t lower_pair(node_match *match, const rw_arguments *arguments,
                           const rw_syntax *call) {
    const rw_syntax *patterns[2];
    rw_static_kind kind = RW_SCALAR(TENSOR);
    size_t count = 0;
    uint32_t keys = 0;
    for (size_t i = 0; i < arguments->op->operand_count; i++)
        keys |= 1U << rw_declared_operand(arguments->op, i)->key;
    for (size_t i = 0; i < arguments->given.count; i++) {
        rw_argument argument = arguments->given.items[i];
        if (!argument.param || !(keys >> argument.param->key & 1))
            continue;
        bool is_list = argument.param->is_variadic;
        if (is_list && argument.syntax->kind != RW_SYNTAX_LIST)
            return 0;
        kind.types |= argument.param->kind.types;
        for (const rw_syntax *item = is_list ? argument.syntax->items : argument.syntax; item;
             item = is_list ? item->next : NULL) {
            if (count == 2 || item->kind == RW_SYNTAX_SPREAD)
                return 0;
            patterns[count++] = item;
        }
    }
    if (count != 2 || are_same_name(patterns[0], patterns[1]))
        return 0;
    rw_index first = add_part(match, patterns[0], kind, NULL);
    rw_index second = add_part(match, patterns[1], kind, NULL);
    RW_EMIT(match->lowering, call, PAIR, .a = match->node, .b = first, .c = second);
    return keys;
}

static void lower_parts(node_match *match) {
    for (turn now = 0; now < TURN_COUNT; now++) {
        for (size_t i = 0; i < match->parts.count; i++) {
            const part *at = &match->parts.items[i];
            if (at->turn != now || at->pattern->kind == RW_SYNTAX_WILDCARD)
                continue;
            if (at->param)
                RW_EMIT(match->lowering, at->pattern, PARAM, .a = match->node, .b = at->param->key,
                        .c = at->subject.slot);
            rw_lower_pattern(match->lowering, match->scope, at->pattern, at->subject);
        }
    }
}

static void lower_others(node_match *match, const rw_arguments *arguments, const rw_syntax *call) {
    rw_lowering *lowering = match->lowering;
    if (!arguments->rest) {
        RW_EMIT(lowering, call, OTHERS, .a = match->node, .b = arguments->keys);
    } else if (arguments->rest->kind != RW_SYNTAX_WILDCARD) {
        rw_subject rest = {rw_lower_slot(lowering), RW_SCALAR(REST), .is_present = true};
        RW_EMIT(lowering, arguments->rest, REST, .a = match->node, .b = arguments->keys,
                .c = rest.slot);
        rw_lower_bind(lowering, match->scope, arguments->rest, rest);
    }
}

// All the results from a position on, of which there must be one.
static rw_subject remaining_results(node_match *match, const rw_syntax *name, rw_index position) {
    rw_lowering *lowering = match->lowering;
    rw_index all = rw_lower_slot(lowering), counted = rw_lower_slot(lowering);
    rw_subject rest = {rw_lower_slot(lowering), RW_LIST_OF(TENSOR), .is_present = true};
    RW_EMIT(lowering, name, RESULTS, .a = match->node, .c = all);
    RW_EMIT(lowering, name, LIST, .a = all, .b = position + 1, .c = counted, .d = 1);
    RW_EMIT(lowering, name, SUBLIST, .a = counted, .b = position, .c = rest.slot);
    return rest;
}

// Binds the names of `a, b = Op(…)` or `a, more... = Op(…)` to the node's results.
static void lower_results(node_match *match, const rw_declared_op *op, rw_subject subject) {
    rw_lowering *lowering = match->lowering;
    bool is_open = rw_syntax_last(subject.results)->marks & RW_MARK_VARIADIC;
    rw_index count = op->has_variadic_results && !is_open
                         ? (rw_index)rw_syntax_count(subject.results)
                         : 0,
             position = 0;
    rw_lower_check_result_count(lowering, op, subject.results);
    RW_EACH_ITEM(name, subject.results) {
        bool is_list = name->marks & RW_MARK_VARIADIC;
        if (is_list && name->next)
            RW_FAULT(lowering, ARITY, name, "only the last name can take the remaining results");
        else if (is_list && !op->has_variadic_results)
            RW_FAULT(lowering, ARITY, name, "the results of `%s` are not variadic", op->spelling);
        if (name->kind != RW_SYNTAX_WILDCARD || is_list || (count && !position)) {
            rw_subject result = is_list ? remaining_results(match, name, position)
                                        : (rw_subject){rw_lower_slot(lowering), RW_SCALAR(TENSOR),
                                                       .is_present = position == subject.result};
            if (!is_list)
                RW_EMIT(lowering, name, RESULT, .a = match->node, .b = position, .c = result.slot,
                        .d = count);
            rw_variable *variable = rw_lower_bind(lowering, subject.results_scope, name, result);
            variable->is_result = true;
            variable->is_root |= subject.slot == 0;
            variable->is_main_root |= subject.slot == 0 && !position;
        }
        position++;
    }
}

static void lower_node(rw_lowering *lowering, rw_scope *scope, rw_declared_op *op,
                       const rw_syntax *call, rw_subject subject) {
    if (!rw_static_fits(RW_SCALAR(TENSOR), subject.kind))
        rw_lower_mismatch(lowering, call, subject.kind, RW_SCALAR(TENSOR));
    if (!subject.result)
        rw_lower_check_types(lowering, call, subject.kind.types, op->result_types);
    rw_arguments arguments = rw_lower_arguments(lowering, op, call);
    node_match match = {.lowering = lowering, .scope = scope, .node = rw_lower_slot(lowering)};
    RW_EMIT(lowering, call->left, NODE, .a = subject.slot, .b = rw_lower_op_index(lowering, op),
            .c = match.node, .d = subject.result, .flags = lowering->keeps ? RW_STEP_KEEP : 0);
    if (subject.results)
        lower_results(&match, op, subject);
    uint32_t paired = op->flags & RW_OP_COMMUTATIVE ? lower_pair(&match, &arguments, call) : 0;
    for (size_t i = 0; i < arguments.given.count; i++) {
        const rw_declared_param *param = arguments.given.items[i].param;
        if (!param || !(paired >> param->key & 1))
            add_part(&match, arguments.given.items[i].syntax, param ? param->kind : RW_SCALAR(ANY),
                     param);
    }
    lower_parts(&match);
    lower_others(&match, &arguments, call);
}

// Binds the names in a faulty call, so that their uses are not reported too.
static void lower_faulty(rw_lowering *lowering, rw_scope *scope, const rw_syntax *call,
                         rw_subject subject) {
    rw_subject unknown = {rw_lower_slot(lowering), RW_SCALAR(ANY), .is_present = true};
    RW_EACH_ITEM(argument, call) {
        const rw_syntax *inner = argument->kind == RW_SYNTAX_SPREAD ? argument->left : argument;
        if (argument->kind == RW_SYNTAX_REST) {
            rw_variable *rest = rw_lower_mention(lowering, scope, argument->left);
            rest->is_unknown = true;
            rw_lower_set_state(lowering, rest, RW_IS_BOUND);
        } else {
            rw_lower_pattern(lowering, scope,
                             argument->kind == RW_SYNTAX_NAMED ? argument->right : inner, unknown);
        }
    }
    for (const rw_syntax *name = subject.results ? subject.results->items : NULL; name;
         name = name->next)
        rw_lower_bind(lowering, subject.results_scope, name, unknown)->is_result = true;
    RW_EMIT(lowering, call, NODE, .a = subject.slot);
}

bool rw_lower_pattern_body(rw_lowering *lowering, rw_scope *parameters, rw_definition *pattern,
                           const rw_syntax *call, rw_subject subject) {
    rw_inlining inlining;
    if (!rw_lower_begin_inlining(lowering, pattern, call, &inlining))
        return false;
    rw_lower_find_dimensions(lowering, parameters, pattern->syntax->right);
    rw_lower_pattern(lowering, parameters, pattern->syntax->right, subject);
    RW_EACH_ITEM(name, pattern->syntax) {
        rw_scope_entry *entry = rw_scope_find(parameters, name);
        if (entry && entry->variable->state == RW_IS_UNBOUND)
            RW_FAULT(lowering, UNBOUND, name, "`%s` never binds its parameter `%s`", pattern->name,
                     name->text);
        if (entry)
            entry->mentions++;
    }
    RW_PUSH(lowering->arena, &lowering->inlined, parameters);
    rw_lower_end_inlining(lowering, &inlining);
    return !pattern->is_faulty;
}

// The name that an argument shares with its parameter, as `x` and `x: T[D]` do, or NULL.
static const rw_syntax *alias_of(rw_lowering *lowering, const rw_scope *scope,
                                 const rw_syntax *argument) {
    if (argument->kind == RW_SYNTAX_BIND)
        return argument->items;
    return rw_lower_is_variable(lowering, scope, argument) ? argument : NULL;
}

// The fields of the record that a call binds, or NULL. Calls that name one record share its fields.
static rw_scope *bind_record(rw_lowering *lowering, rw_scope *scope, const rw_syntax *name) {
    if (!name || name->kind == RW_SYNTAX_WILDCARD)
        return NULL;
    rw_variable *record = rw_lower_mention(lowering, scope, name);
    if (!record->fields && !record->is_unknown &&
        (record->state != RW_IS_UNBOUND || !rw_static_is(record->kind, RW_BASE_ANY))) {
        RW_FAULT(lowering, KIND, name, "`%s` is a record here, but %s elsewhere", name->text,
                 rw_static_describe(record->kind));
        return NULL;
    }
    if (!record->fields) {
        record->fields = rw_scope_new(lowering, scope->module, NULL);
        record->fields->item_depth = record->item_depth;
    }
    rw_lower_set_state(lowering, record, RW_IS_BOUND);
    return record->fields;
}

// A parameter is the very variable that its argument names, or else the field that is to hold it.
static rw_variable *variable_for(rw_lowering *lowering, rw_scope *scope, rw_passed passed,
                                 rw_scope *fields) {
    const rw_syntax *alias = passed.argument ? alias_of(lowering, scope, passed.argument) : NULL;
    const rw_variable *field = rw_scope_variable(fields, passed.parameter);
    if (!alias)
        return fields && (!field || field->state == RW_IS_UNBOUND)
                   ? rw_lower_mention(lowering, fields, passed.parameter)
                   : rw_lower_variable(lowering, RW_SCALAR(ANY), RW_IS_UNBOUND);
    rw_variable *variable = rw_lower_mention(lowering, scope, alias);
    if (fields && !field)
        rw_scope_add(lowering, fields, passed.parameter, variable);
    return variable;
}

// A field that an earlier call has filled must be equal, even if that call left it as none.
static void fill_field(rw_lowering *lowering, rw_scope *fields, const rw_syntax *record,
                       const rw_syntax *parameter, rw_subject bound) {
    const rw_variable *field = rw_scope_variable(fields, parameter);
    if (field->slot == bound.slot)
        return;
    if (field->state == RW_IS_UNBOUND)
        rw_lower_bind(lowering, fields, parameter, bound);
    else
        RW_EMIT(lowering, record, EQUAL, .a = bound.slot,
                .b = rw_lower_leaf(lowering, record, RW_EXPR_SLOT, field->slot));
}

static rw_subject subject_of(const rw_variable *variable) {
    return (rw_subject){variable->slot, variable->kind,
                        .is_present = variable->state == RW_IS_PRESENT};
}

static void match_argument(rw_lowering *lowering, rw_scope *scope, const rw_syntax *argument,
                           rw_variable *variable) {
    rw_subject bound = subject_of(variable);
    if (argument->kind == RW_SYNTAX_BIND) {
        if (!bound.is_present)
            RW_EMIT(lowering, argument->items, PRESENT, .a = bound.slot);
        rw_lower_set_state(lowering, variable, RW_IS_PRESENT);
        bound.is_present = true;
        rw_lower_description(lowering, scope, argument, variable, bound);
    } else if (!alias_of(lowering, scope, argument)) {
        lowering->keeps += variable->is_kept;
        rw_lower_pattern(lowering, scope, argument, bound);
        lowering->keeps -= variable->is_kept;
    }
}

static void inline_pattern(rw_lowering *lowering, rw_scope *scope, rw_definition *pattern,
                           const rw_syntax *call, const rw_passing *passing, rw_subject subject) {
    rw_scope *parameters = rw_scope_new(lowering, pattern->module, NULL);
    rw_scope *fields = bind_record(lowering, scope, passing->record);
    RW_VECTOR(rw_variable *) variables = {0};
    for (size_t i = 0; i < passing->count; i++) {
        rw_variable *variable = variable_for(lowering, scope, passing->items[i],
                                             i < passing->by_position ? NULL : fields);
        rw_scope_add(lowering, parameters, passing->items[i].parameter, variable)->mentions = 1;
        RW_PUSH(lowering->arena, &variables, variable);
    }
    if (!rw_lower_pattern_body(lowering, parameters, pattern, call, subject)) {
        lower_faulty(lowering, scope, call, subject);
        return;
    }
    for (size_t i = 0; i < passing->count; i++) {
        rw_passed passed = passing->items[i];
        if (fields && i >= passing->by_position && passed.parameter->kind != RW_SYNTAX_WILDCARD)
            fill_field(lowering, fields, passing->record, passed.parameter,
                       subject_of(variables.items[i]));
        if (passed.argument)
            match_argument(lowering, scope, passed.argument, variables.items[i]);
    }
}

void rw_lower_call_pattern(rw_lowering *lowering, rw_scope *scope, const rw_syntax *pattern,
                           rw_subject subject) {
    const rw_syntax *call = pattern;
    rw_callee callee = {0};
    rw_passing passing;
    if (pattern->kind == RW_SYNTAX_OPERATOR) {
        call = rw_lower_operator_as_call(lowering, pattern);
        callee.op = rw_lower_standard_op(lowering, call->left);
    } else {
        callee = rw_lower_find_callee(lowering, scope, call->left);
        if (!callee.op && !callee.definition)
            rw_lower_report_callee(lowering, scope, call->left);
    }
    if (callee.op)
        lower_node(lowering, scope, callee.op, call, subject);
    else if (callee.definition && rw_lower_pass(lowering, callee.definition, call, &passing))
        inline_pattern(lowering, scope, callee.definition, call, &passing, subject);
    else
        lower_faulty(lowering, scope, call, subject);
}
