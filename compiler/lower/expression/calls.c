// Lowers calls and operators in expressions: new nodes, functions and built-ins.
#include <string.h>

#include "compiler/lower/lower.h"

static rw_index lower_argument(rw_lowering *lowering, rw_argument argument, rw_lowered value) {
    if (!argument.param)
        return value.expr;
    rw_static_kind expected = argument.param->kind;
    bool fits = rw_static_is_tensor(value.kind) && !argument.param->is_variadic &&
                expected.base != RW_BASE_TYPE && expected.base != RW_BASE_OTHER;
    if (expected.base == RW_BASE_TENSOR) {
        expected.base = RW_BASE_OPERAND;
        rw_lower_check_types(lowering, argument.syntax, expected.types, value.kind.types);
    }
    if (!fits && !rw_static_fits(value.kind, expected))
        rw_lower_mismatch(lowering, argument.syntax, argument.param->kind, value.kind);
    return rw_lower_unary(lowering, argument.syntax, RW_EXPR_ARG, argument.param->key, value.expr);
}

static rw_index lower_rest(rw_lowering *lowering, rw_scope *scope, const rw_syntax *name) {
    rw_lower_expecting(lowering, scope, name, RW_SCALAR(REST));
    const rw_variable *variable = rw_scope_variable(scope, name);
    return rw_lower_leaf(lowering, name, RW_EXPR_REST, variable ? variable->slot : 0);
}

static uint32_t result_mask(rw_lowering *lowering, const rw_declared_op *op,
                            const rw_syntax *unpacked) {
    uint32_t mask = 0, bit = 1;
    rw_lower_check_result_count(lowering, op, unpacked);
    RW_EACH_ITEM(name, unpacked) {
        if (name->kind != RW_SYNTAX_WILDCARD || op->has_variadic_results)
            mask |= bit;
        bit <<= 1;
    }
    return mask ? mask : 1;
}

// The children of a NODE. If `operands` is not NULL, it has the values of the call's arguments.
static rw_index_vector lower_arguments(rw_lowering *lowering, rw_scope *scope, rw_declared_op *op,
                                       const rw_syntax *call, const rw_lowered *operands) {
    if (!lowering->makes_nodes)
        RW_FAULT(lowering, MISPLACED, call, "only a rewrite can make a node, as this `%s` does%s",
                 op->spelling, operands ? "; `value(...)` reads a constant's number" : "");
    if (lowering->expanding)
        RW_PUSH(lowering->arena, &lowering->expanding->needs, op);
    rw_arguments arguments = rw_lower_arguments(lowering, op, call);
    rw_index_vector children = {0};
    for (size_t i = 0; i < arguments.given.count; i++) {
        rw_argument argument = arguments.given.items[i];
        rw_lowered value =
            operands ? operands[i] : rw_lower_expression(lowering, scope, argument.syntax);
        RW_PUSH(lowering->arena, &children, lower_argument(lowering, argument, value));
    }
    if (arguments.rest)
        RW_PUSH(lowering->arena, &children, lower_rest(lowering, scope, arguments.rest));
    return children;
}

static rw_lowered lower_node(rw_lowering *lowering, rw_scope *scope, rw_declared_op *op,
                             const rw_syntax *call, const rw_lowered *operands,
                             const rw_syntax *unpacked) {
    rw_index_vector children = lower_arguments(lowering, scope, op, call, operands);
    rw_table_expr row = {.kind = RW_EXPR_NODE, .a = rw_lower_op_index(lowering, op)};
    row.b = unpacked ? result_mask(lowering, op, unpacked) : 1;
    rw_index node = rw_lower_row(lowering, call, row, children.items, children.count);
    if (!unpacked)
        return (rw_lowered){node, {RW_BASE_TENSOR, 0, op->result_types}};
    if (row.b == 1)
        node = rw_lower_unary(lowering, call, RW_EXPR_LIST, 0, node);
    return (rw_lowered){node, RW_LIST_OF(TENSOR)};
}

rw_lowered rw_lower_operator(rw_lowering *lowering, rw_scope *scope, const rw_syntax *syntax) {
    const rw_syntax *operands[RW_MAX_BUILTIN_ARITY] = {syntax->left, syntax->right, syntax->third};
    rw_lowered values[RW_MAX_BUILTIN_ARITY] = {0};
    bool has_tensor = false;
    for (size_t i = 0; i < RW_COUNT(operands) && operands[i]; i++) {
        values[i] = rw_lower_expression(lowering, scope, operands[i]);
        has_tensor |= rw_static_is_tensor(values[i].kind);
    }
    const rw_syntax *call = has_tensor ? rw_lower_operator_as_call(lowering, syntax) : NULL;
    if (!call)
        return rw_lower_builtin(lowering, syntax, syntax->text, operands, values);
    rw_declared_op *op = rw_lower_standard_op(lowering, call->left);
    return op ? lower_node(lowering, scope, op, call, values, NULL)
              : rw_lower_faulty(lowering, syntax);
}

// `results(Op(…), count)`.
static rw_lowered lower_results(rw_lowering *lowering, rw_scope *scope, const rw_syntax *call) {
    const rw_syntax *node = call->items, *count = node->next;
    rw_declared_op *op =
        node->kind == RW_SYNTAX_CALL ? rw_lower_find_callee(lowering, scope, node->left).op : NULL;
    if (!op || !op->has_variadic_results) {
        rw_lower_expression(lowering, scope, node);
        RW_FAULT(lowering, KIND, node,
                 "expected an operator with variadic results, such as `Split`");
        return rw_lower_faulty(lowering, call);
    }
    rw_index_vector children = lower_arguments(lowering, scope, op, node, NULL);
    rw_index number = rw_lower_expecting(lowering, scope, count, RW_SCALAR(INT)).expr;
    RW_PUSH(lowering->arena, &children,
            rw_lower_unary(lowering, count, RW_EXPR_RESULTS, 0, number));
    rw_table_expr row = {.kind = RW_EXPR_NODE, .a = rw_lower_op_index(lowering, op)};
    return (rw_lowered){rw_lower_row(lowering, node, row, children.items, children.count),
                        RW_LIST_OF(TENSOR)};
}

static rw_lowered lower_builtin_call(rw_lowering *lowering, rw_scope *scope,
                                     const rw_syntax *call) {
    const char *name = call->left->text;
    if (!rw_lower_check_arity(lowering, call, rw_lower_builtin_arity(name)))
        return rw_lower_faulty(lowering, call);
    bool is_offered = strcmp(name, "offered") == 0;
    if (is_offered || strcmp(name, "lowered") == 0) {
        rw_declared_op *op = rw_lower_find_op(lowering, scope, call->items);
        rw_index index = op ? rw_lower_op_index(lowering, op) : 0;
        rw_expr_kind kind = is_offered ? RW_EXPR_OFFERED : RW_EXPR_LOWERED;
        return (rw_lowered){rw_lower_leaf(lowering, call, kind, index), RW_SCALAR(BOOL)};
    }
    if (strcmp(name, "results") == 0)
        return lower_results(lowering, scope, call);
    bool is_fold = strcmp(name, "fold") == 0;
    if (!lowering->makes_nodes && (is_fold || strcmp(name, "tensor") == 0))
        RW_FAULT(lowering, MISPLACED, call, "`%s` makes a constant, which only a rewrite can do",
                 name);
    if (is_fold) {
        rw_lowered value = rw_lower_expecting(lowering, scope, call->items, RW_SCALAR(OPERAND));
        value.expr = rw_lower_unary(lowering, call, RW_EXPR_FOLD, 0, value.expr);
        return value;
    }
    const rw_syntax *operands[RW_MAX_BUILTIN_ARITY];
    rw_lowered values[RW_MAX_BUILTIN_ARITY];
    size_t count = 0;
    RW_EACH_ITEM(argument, call) {
        operands[count] = argument;
        values[count++] = rw_lower_expression(lowering, scope, argument);
    }
    return rw_lower_builtin(lowering, call, name, operands, values);
}

// What the call gives a parameter, itself or through its record; NULL if the default stands.
static const rw_syntax *argument_of(rw_lowering *lowering, const rw_scope *scope,
                                    const rw_passing *passing, rw_passed passed) {
    if (passed.argument || !passing->record)
        return passed.argument;
    const rw_syntax *field = rw_lower_field(lowering, passing->record, passed.parameter);
    return passed.parameter->right && !rw_scope_find(scope, field) ? NULL : field;
}

static bool check_record(rw_lowering *lowering, const rw_scope *scope, const rw_syntax *name) {
    const rw_scope_entry *entry = name ? rw_scope_use(scope, name) : NULL;
    const rw_variable *record = entry ? entry->variable : NULL;
    if (!name || (record && (record->fields || record->is_unknown)))
        return true;
    RW_FAULT(lowering, KIND, name,
             "`%s` is not a record, as `..` in the call of a sub-pattern binds", name->text);
    return false;
}

static rw_lowered lower_host_call(rw_lowering *lowering, rw_scope *scope, const rw_syntax *call,
                                  const rw_passing *passing) {
    rw_index_vector children = {0};
    for (size_t i = 0; i < passing->count; i++) {
        const rw_syntax *argument = argument_of(lowering, scope, passing, passing->items[i]);
        if (argument)
            RW_PUSH(lowering->arena, &children,
                    rw_lower_expecting(lowering, scope, argument, RW_SCALAR(TENSOR)).expr);
    }
    rw_table_expr row = {.kind = RW_EXPR_HOST};
    row.a = rw_pack_builder_string(lowering->tables, call->left->text);
    return (rw_lowered){rw_lower_row(lowering, call, row, children.items, children.count),
                        RW_SCALAR(BOOL)};
}

// A function's body, or the default of one of its parameters.
static rw_lowered inline_part(rw_lowering *lowering, rw_scope *parameters, rw_definition *function,
                              const rw_syntax *part, const rw_syntax *call,
                              const rw_syntax *unpacked) {
    rw_inlining inlining;
    if (!rw_lower_begin_inlining(lowering, function, call, &inlining))
        return rw_lower_faulty(lowering, call);
    rw_lowered value = rw_lower_tail(lowering, parameters, part, unpacked);
    rw_lower_end_inlining(lowering, &inlining);
    return value;
}

rw_lowered rw_lower_function_body(rw_lowering *lowering, rw_scope *parameters,
                                  rw_definition *function, const rw_syntax *call,
                                  const rw_syntax *unpacked) {
    return inline_part(lowering, parameters, function, function->syntax->right, call, unpacked);
}

static rw_lowered inline_function(rw_lowering *lowering, rw_scope *scope, rw_definition *function,
                                  const rw_syntax *call, const rw_passing *passing,
                                  const rw_syntax *unpacked) {
    rw_scope *parameters = rw_scope_new(lowering, function->module, NULL);
    rw_index_vector children = {0};
    for (size_t i = 0; i < passing->count; i++) {
        const rw_syntax *name = passing->items[i].parameter;
        const rw_syntax *given = argument_of(lowering, scope, passing, passing->items[i]);
        rw_variable *variable = given ? rw_scope_variable(scope, given) : NULL;
        if (variable && (variable->fields || variable->is_unknown)) {
            rw_scope_use(scope, given);
        } else {
            rw_lowered value =
                given ? rw_lower_expression(lowering, scope, given)
                      : inline_part(lowering, parameters, function, name->right, call, NULL);
            variable = rw_lower_variable(lowering, value.kind, RW_IS_BOUND);
            RW_PUSH(lowering->arena, &children,
                    rw_lower_unary(lowering, given ? given : call, RW_EXPR_LET, variable->slot,
                                   value.expr));
        }
        rw_scope_add(lowering, parameters, name, variable);
    }
    rw_lowered value = rw_lower_function_body(lowering, parameters, function, call, unpacked);
    RW_PUSH(lowering->arena, &children, value.expr);
    value.expr = rw_lower_row(lowering, call, (rw_table_expr){.kind = RW_EXPR_BLOCK},
                              children.items, children.count);
    return value;
}

rw_lowered rw_lower_call(rw_lowering *lowering, rw_scope *scope, const rw_syntax *call,
                         const rw_syntax *unpacked) {
    rw_callee callee = rw_lower_find_callee(lowering, scope, call->left);
    if (callee.op)
        return lower_node(lowering, scope, callee.op, call, NULL, unpacked);
    if (callee.is_builtin)
        return lower_builtin_call(lowering, scope, call);
    const rw_syntax *declaration = callee.definition ? callee.definition->syntax : NULL;
    rw_passing passing;
    if (!declaration)
        rw_lower_report_callee(lowering, scope, call->left);
    else if (declaration->kind == RW_SYNTAX_PATTERN)
        RW_FAULT(lowering, MISPLACED, call->left,
                 "`%s` is a sub-pattern, but this is an expression", call->left->text);
    else if (rw_lower_pass(lowering, callee.definition, call, &passing) &&
             check_record(lowering, scope, passing.record))
        return declaration->kind == RW_SYNTAX_EXTERN
                   ? lower_host_call(lowering, scope, call, &passing)
                   : inline_function(lowering, scope, callee.definition, call, &passing, unpacked);
    return rw_lower_faulty(lowering, call);
}
