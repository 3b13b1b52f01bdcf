// Lowers what operators mean: their shapes, and their bodies as forms that replace their nodes.
#include "compiler/lower/lower.h"

static rw_index replace(rw_lowering *lowering, const rw_syntax *body, rw_index slot,
                        rw_index value) {
    RW_PUSH(lowering->arena, &lowering->replaced, slot);
    return rw_lower_unary(lowering, body, RW_EXPR_REPLACE, slot, value);
}

// The results after the first are in the slots from `second` on.
static rw_index replace_results(rw_signature *signature, rw_index second) {
    rw_lowering *lowering = signature->lowering;
    const rw_syntax *body = signature->version->syntax->right;
    size_t count = signature->version->results.count;
    rw_lowered value = rw_lower_expression(lowering, signature->scope, body);
    if (count == 1 || rw_static_is_tensor(value.kind)) {
        if (!rw_static_fits(value.kind, RW_SCALAR(OPERAND)))
            rw_lower_mismatch(lowering, body, RW_SCALAR(TENSOR), value.kind);
        else if (count > 1)
            RW_FAULT(lowering, KIND, body,
                     "the body of an operator with several results is a list of them");
        return replace(lowering, body, 0, value.expr);
    }
    if (!rw_static_fits(value.kind, RW_LIST_OF(TENSOR)))
        rw_lower_mismatch(lowering, body, RW_LIST_OF(TENSOR), value.kind);
    rw_index list = rw_lower_slot(lowering), steps[1 + RW_MAX_PARAMS];
    steps[0] = rw_lower_unary(lowering, body, RW_EXPR_LET, list, value.expr);
    for (rw_index i = 0; i < count; i++) {
        rw_index item =
            rw_lower_item(lowering, body, rw_lower_leaf(lowering, body, RW_EXPR_SLOT, list), i);
        steps[1 + i] = replace(lowering, body, i ? second + i - 1 : 0, item);
    }
    return rw_lower_row(lowering, body, (rw_table_expr){.kind = RW_EXPR_BLOCK}, steps, 1 + count);
}

// Adds the form, and gives its index.
static rw_index lower_body(rw_program *program, rw_declared_op *op,
                           const rw_declared_version *version) {
    rw_pack_builder *tables = &program->tables;
    const rw_syntax *name = version->syntax->left, *body = version->syntax->right;
    rw_lowering lowering = rw_lower_begin(program);
    rw_index root = rw_lower_begin_match(&lowering).slot, node = rw_lower_slot(&lowering);
    RW_EMIT(&lowering, name, NODE, .a = root, .b = op->index, .c = node);
    rw_index second = lowering.slot_count;
    for (rw_index i = 1; i < version->results.count; i++)
        RW_EMIT(&lowering, name, RESULT, .a = node, .b = i, .c = rw_lower_slot(&lowering));
    rw_signature signature = rw_lower_signature(&lowering, version);
    rw_lower_type_variables(&signature);
    for (size_t i = 0; i < version->params.count; i++)
        RW_EMIT(&lowering, version->params.items[i].syntax, PARAM, .a = node,
                .b = version->params.items[i].row.key, .c = signature.slots[i]);
    rw_table_form form = rw_lower_finish_steps(&lowering, signature.scope, name);

    lowering.expanding = op;
    lowering.makes_nodes = true;
    rw_table_rewrite rewrite = {
        .expr = rw_lower_after_signature(&signature, body, replace_results(&signature, second))};
    rewrite.replaced =
        rw_pack_builder_indices(tables, lowering.replaced.items, lowering.replaced.count);
    RW_ADD_ROW(tables, rewrites, rewrite);
    form.rewrites = RW_ROWS_SINCE(tables, rewrites, tables->rewrites.count - 1);
    form.slot_count = lowering.slot_count;
    RW_ADD_ROW(tables, forms, form);
    return (rw_index)tables->forms.count - 1;
}

static void add_expansion(rw_program *program, const rw_declared_op *op, rw_index form) {
    rw_table_rule row = rw_lower_rule_row(program, op->newest->module, op->newest->syntax,
                                          rw_arena_format(program->arena, "expand_%s", op->type));
    row.flags |= RW_RULE_EXPANSION | RW_RULE_PRESERVES_SHAPE;
    row.forms = (rw_range){form, 1};
    RW_ADD_ROW(&program->tables, rules, row);
}

static void lower_meanings(rw_program *program, rw_declared_op *op) {
    rw_pack_builder *tables = &program->tables;
    for (rw_index i = 0; i < op->versions.count; i++) {
        const rw_declared_version *version = op->versions.items[i];
        rw_table_meaning row = {op->index, tables->ops.items[op->index].versions.first + i,
                                .shapes = RW_NO_INDEX, .body = RW_NO_INDEX};
        if (version->has_sizes)
            rw_lower_shapes(program, version, &row);
        if (version->syntax->right)
            row.body = lower_body(program, op, version);
        if (op->flags & RW_OP_PRIVATE)
            add_expansion(program, op, row.body);
        if (version->has_sizes || version->syntax->right)
            RW_ADD_ROW(tables, meanings, row);
    }
}

size_t rw_lower_meanings(rw_program *program, size_t first) {
    for (; first < program->used_ops.count; first++)
        lower_meanings(program, program->used_ops.items[first]);
    return first;
}

void rw_lower_check_body_ends(rw_lowering *lowering, rw_declared_op *op) {
    const rw_syntax *name = op->newest->syntax->left;
    if (op->visit == RW_VISITING)
        RW_FAULT(lowering, RECURSION, name, "`%s` is defined in terms of itself", op->spelling);
    if (op->visit != RW_UNVISITED)
        return;
    op->visit = RW_VISITING;
    rw_lower_enter(lowering, name);
    for (size_t i = 0; i < op->needs.count; i++)
        rw_lower_check_body_ends(lowering, op->needs.items[i]);
    rw_lower_leave(lowering);
    op->visit = RW_VISITED;
}
