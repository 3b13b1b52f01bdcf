// Reaches a further root through the users of a bound tensor. The steps only propose candidates:
// the statement is then matched downwards like any other.
#include <string.h>

#include "compiler/lower/lower.h"

// Where a pattern was written: in the statement, in a block, or in a sub-pattern's body.
typedef struct context {
    const rw_scope *scope;
    const rw_syntax *block;
    const rw_definition *pattern;
    const rw_syntax *statement; // of the block
    const struct context *outer;
    rw_passing passing; // to the sub-pattern
} context;

static rw_index climb(rw_lowering *lowering, const context *at, const rw_syntax *pattern);

static bool is_named(const rw_syntax *name, const rw_syntax *other) {
    return strcmp(name->text, other->text) == 0;
}

static rw_index climb_name(rw_lowering *lowering, const context *at, const rw_syntax *name) {
    if (at->block) {
        rw_index slot = climb_name(lowering, at->outer, name);
        // A statement is left only through those before it, so that a cycle of them ends.
        for (const rw_syntax *item = at->block->items; item != at->statement && slot == RW_NO_INDEX;
             item = item->next) {
            rw_lower_spend(lowering->program, item, 1);
            if (item->kind == RW_SYNTAX_BIND && item->right && is_named(item->items, name))
                slot =
                    climb(lowering,
                          &(context){at->scope, at->block, .statement = item, .outer = at->outer},
                          item->right);
        }
        return slot;
    }
    if (at->pattern) {
        for (size_t i = 0; i < at->passing.count; i++) {
            rw_passed passed = at->passing.items[i];
            rw_lower_spend(lowering->program, passed.parameter, 1);
            if (!is_named(passed.parameter, name))
                continue;
            if (!passed.argument)
                passed.argument = rw_lower_field(lowering, at->passing.record, passed.parameter);
            return climb(lowering, at->outer, passed.argument);
        }
        return RW_NO_INDEX;
    }
    const rw_variable *variable = rw_scope_variable(at->scope, name);
    // A result that is omitted has no users, which is no reason to refuse the pattern.
    bool is_anchor = variable && !variable->is_constant &&
                     variable->state >= (variable->is_result ? RW_IS_BOUND : RW_IS_PRESENT) &&
                     rw_static_fits(variable->kind, RW_SCALAR(TENSOR));
    return is_anchor ? variable->slot : RW_NO_INDEX;
}

static rw_index climb_node(rw_lowering *lowering, const context *at, rw_declared_op *op,
                           const rw_syntax *call) {
    RW_EACH_ITEM(argument, call) {
        rw_index operand =
            climb(lowering, at, argument->kind == RW_SYNTAX_NAMED ? argument->right : argument);
        if (operand == RW_NO_INDEX)
            continue;
        rw_index result = rw_lower_slot(lowering);
        RW_EMIT(lowering, call->left, USER, .a = operand, .b = rw_lower_op_index(lowering, op),
                .c = result);
        return result;
    }
    return RW_NO_INDEX;
}

static rw_index climb_call(rw_lowering *lowering, const context *at, const rw_syntax *call) {
    rw_callee callee = rw_lower_find_callee(lowering, at->scope, call->left);
    if (callee.op)
        return climb_node(lowering, at, callee.op, call);
    const rw_definition *pattern = callee.definition;
    rw_passing passing;
    if (!pattern || pattern->syntax->kind != RW_SYNTAX_PATTERN ||
        !rw_lower_pass(lowering, pattern, call, &passing))
        return RW_NO_INDEX;
    for (const context *caller = at; caller; caller = caller->outer)
        if (caller->pattern == pattern)
            return RW_NO_INDEX;
    const rw_scope body = {.module = pattern->module};
    return climb(lowering, &(context){&body, .pattern = pattern, .outer = at, .passing = passing},
                 pattern->syntax->right);
}

static rw_index climb_alternatives(rw_lowering *lowering, const context *at,
                                   const rw_syntax *pattern) {
    rw_index choice = RW_EMIT(lowering, pattern, CHOICE);
    rw_index first = climb(lowering, at, pattern->left);
    if (first == RW_NO_INDEX)
        return RW_NO_INDEX;
    rw_index result = rw_lower_slot(lowering);
    RW_EMIT(lowering, pattern->left, UNIFY, .a = first, .c = result);
    rw_index jump = RW_EMIT(lowering, pattern, JUMP);
    rw_lower_land(lowering, choice);
    rw_index second = climb(lowering, at, pattern->right);
    if (second == RW_NO_INDEX)
        return RW_NO_INDEX;
    RW_EMIT(lowering, pattern->right, UNIFY, .a = second, .c = result);
    rw_lower_land(lowering, jump);
    return result;
}

static rw_index climb_block(rw_lowering *lowering, const context *at, const rw_syntax *block) {
    const rw_syntax *root = NULL;
    RW_EACH_ITEM(statement, block)
        if (!rw_syntax_is_guard(statement))
            root = statement;
    return root
               ? climb(lowering, &(context){at->scope, block, .statement = root, .outer = at}, root)
               : RW_NO_INDEX;
}

static rw_index climb_by_kind(rw_lowering *lowering, const context *at, const rw_syntax *pattern) {
    switch (pattern->kind) {
    case RW_SYNTAX_NAME:
    case RW_SYNTAX_QUALIFIED: return climb_name(lowering, at, pattern);
    case RW_SYNTAX_BIND: {
        if (pattern->left && pattern->left->marks & RW_MARK_CONST)
            return RW_NO_INDEX;
        rw_index slot = climb_name(lowering, at, pattern->items);
        return slot == RW_NO_INDEX && pattern->right ? climb(lowering, at, pattern->right) : slot;
    }
    case RW_SYNTAX_KEEP: return climb(lowering, at, pattern->left);
    case RW_SYNTAX_CALL: return climb_call(lowering, at, pattern);
    case RW_SYNTAX_OPERATOR: {
        const rw_syntax *call = rw_lower_operator_as_call(lowering, pattern);
        rw_declared_op *op = call ? rw_lower_standard_op(lowering, call->left) : NULL;
        return op ? climb_node(lowering, at, op, call) : RW_NO_INDEX;
    }
    case RW_SYNTAX_ALTERNATIVE: return climb_alternatives(lowering, at, pattern);
    case RW_SYNTAX_BLOCK: return climb_block(lowering, at, pattern);
    default: return RW_NO_INDEX;
    }
}

static rw_index climb(rw_lowering *lowering, const context *at, const rw_syntax *pattern) {
    size_t steps = lowering->steps.count;
    rw_lower_enter(lowering, pattern);
    rw_index slot = climb_by_kind(lowering, at, pattern);
    rw_lower_leave(lowering);
    if (slot == RW_NO_INDEX)
        lowering->steps.count = steps;
    return slot;
}

rw_index rw_lower_climb(rw_lowering *lowering, const rw_scope *scope, const rw_syntax *pattern) {
    return climb(lowering, &(context){.scope = scope}, pattern);
}
