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

// If `operands` is not NULL, it has the values of the call's arguments.
static rw_lowered lower_node(rw_lowering *lowering, rw_scope *scope, rw_declared_op *op,
                             const rw_syntax *call, const rw_lowered *operands,
                             const rw_syntax *unpacked) {
    if (!lowering->makes_nodes)
        RW_FAULT(lowering, MISPLACED, call, "only a rewrite can make a node, as this `%s` does%s",
                 op->spelling, operands ? "; `value(...)` reads a constant's number" : "");
    if (lowering->expanding && op->flags & RW_OP_PRIVATE)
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

static rw_lowered lower_builtin_call(rw_lowering *lowering, rw_scope *scope,
                                     const rw_syntax *call) {
    const char *name = call->left->text;
    if (!rw_lower_check_arity(lowering, call, rw_lower_builtin_arity(name)))
        return rw_lower_faulty(lowering, call);
    if (strcmp(name, "offered") == 0) {
        rw_declared_op *op = rw_lower_find_op(lowering, scope, call->items);
        rw_index index = op ? rw_lower_op_index(lowering, op) : 0;
        return (rw_lowered){rw_lower_leaf(lowering, call, RW_EXPR_OFFERED, index), RW_SCALAR(BOOL)};
    }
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

static rw_lowered lower_host_call(rw_lowering *lowering, rw_scope *scope, const rw_syntax *call) {
    rw_index_vector children = {0};
    RW_EACH_ITEM(argument, call) {
        rw_lowered value = rw_lower_expecting(lowering, scope, argument, RW_SCALAR(TENSOR));
        RW_PUSH(lowering->arena, &children, value.expr);
    }
    rw_table_expr row = {.kind = RW_EXPR_HOST};
    row.a = rw_pack_builder_string(lowering->tables, call->left->text);
    return (rw_lowered){rw_lower_row(lowering, call, row, children.items, children.count),
                        RW_SCALAR(BOOL)};
}

rw_lowered rw_lower_function_body(rw_lowering *lowering, rw_scope *parameters,
                                  rw_definition *function, const rw_syntax *call,
                                  const rw_syntax *unpacked) {
    rw_inlining inlining;
    if (!rw_lower_begin_inlining(lowering, function, call, &inlining))
        return rw_lower_faulty(lowering, call);
    rw_lowered value = rw_lower_tail(lowering, parameters, function->syntax->right, unpacked);
    rw_lower_end_inlining(lowering, &inlining);
    return value;
}

static rw_lowered inline_function(rw_lowering *lowering, rw_scope *scope, rw_definition *function,
                                  const rw_syntax *call, const rw_syntax *unpacked) {
    rw_scope *parameters = rw_scope_new(lowering, function->module, NULL);
    rw_index_vector children = {0};
    const rw_syntax *argument = call->items;
    RW_EACH_ITEM(name, function->syntax) {
        rw_lowered value = rw_lower_expression(lowering, scope, argument);
        rw_variable *variable = rw_lower_variable(lowering, value.kind, RW_IS_BOUND);
        rw_scope_add(lowering, parameters, name, variable);
        RW_PUSH(lowering->arena, &children,
                rw_lower_unary(lowering, argument, RW_EXPR_LET, variable->slot, value.expr));
        argument = argument->next;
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
    if (!declaration)
        rw_lower_report_callee(lowering, scope, call->left);
    else if (declaration->kind == RW_SYNTAX_PATTERN)
        RW_FAULT(lowering, MISPLACED, call->left,
                 "`%s` is a sub-pattern, but this is an expression", call->left->text);
    else if (rw_lower_check_arity(lowering, call, rw_syntax_count(declaration)))
        return declaration->kind == RW_SYNTAX_EXTERN
                   ? lower_host_call(lowering, scope, call)
                   : inline_function(lowering, scope, callee.definition, call, unpacked);
    return rw_lower_faulty(lowering, call);
}
