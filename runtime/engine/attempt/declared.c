// The facts that an operator's declaration gives its results: by their types, by the shapes that it
// states, and by its body.
#include "runtime/engine/attempt/declared.h"
#include "runtime/engine/attempt/evaluate.h"
#include "runtime/engine/attempt/match.h"
#include "runtime/engine/attempt/params.h"
#include "runtime/facts/facts.h"

// ---- Types, and results that are `like` an operand

static rw_type declared_type(const rw_node *node, const rw_table_param *params, size_t param_count,
                             const rw_table_param *result) {
    rw_type_set types = result->types;
    for (size_t i = 0; result->group && i < param_count && params[i].kind == RW_PARAM_OPERAND; i++)
        if (params[i].group == result->group && rw_operand(node, i))
            return rw_operand(node, i)->facts.type;
    return types > 1 && !(types & (types - 1)) ? (rw_type)__builtin_ctzll(types) : RW_UNKNOWN;
}

static bool infer_from_signature(const rw_node *node, const rw_bound_op *op) {
    const rw_table_param *params = op->pack->tables->params;
    const rw_table_version *version = op->matching;
    bool changed = false;
    for (size_t i = 0; i < node->output_count && i < version->results.count; i++) {
        const rw_table_param *result = &params[version->results.first + i];
        rw_value *value = node->outputs[i];
        const rw_value *like =
            result->extra == RW_NO_INDEX ? NULL : rw_operand(node, result->extra);
        if (!value)
            continue;
        rw_facts before = value->facts;
        if (like && (rw_facts_rank(&before) < 0 || rw_facts_rank(&like->facts) >= 0))
            value->facts.shape = like->facts.shape;
        if (!before.type)
            value->facts.type = like ? like->facts.type
                                     : declared_type(node, &params[version->params.first],
                                                     version->params.count, result);
        changed |= value->facts.shape != before.shape || value->facts.type != before.type;
    }
    return changed;
}

// ---- Stated shapes

// The list of rw_table_meaning, unless the node has something that the declaration does not.
static rw_datum evaluate_shapes(const rw_attempt *outer, rw_node *node) {
    const rw_bound_op *op = node->op->rules->stating;
    const rw_table_meaning *meaning = node->op->rules->shapes;
    rw_attempt aside =
        rw_attempt_aside(outer, op->pack, &(rw_table_form){.slot_count = meaning->slot_count});
    aside.root = node;
    aside.rule = &(rw_rule){.stats.name = node->op->name};
    rw_datum subject = {.kind = RW_DATUM_NODE, .node = node, .op = op};
    if (rw_param_stray(&aside, subject, UINT32_MAX, false, &(rw_datum){0}))
        return RW_NONE;
    const rw_table_param *params = &aside.tables->params[op->matching->params.first];
    for (rw_index i = 0; i < op->matching->params.count; i++)
        rw_bind(&aside, i, rw_param_read(&aside, subject, params[i].key));
    return rw_evaluate(&aside, meaning->shapes);
}

static bool state_shape(rw_node *node, size_t result, rw_datum shape) {
    rw_stated_size *sizes = RW_ARRAY(&node->graph->model->scratch, rw_stated_size, shape.count);
    for (size_t i = 0; i < shape.count; i++)
        if (shape.items[i].kind == RW_DATUM_INT)
            sizes[i] = (rw_stated_size){true, shape.items[i].dim};
    return rw_facts_state(node, result, sizes, shape.count);
}

// Adds to the mask `shaped` each result that it gives a rank.
static bool infer_from_shapes(const rw_attempt *outer, rw_node *node, uint32_t *shaped) {
    rw_arena_mark mark = outer->model->scratch;
    rw_datum stated = evaluate_shapes(outer, node);
    size_t count = stated.kind == RW_DATUM_LIST ? stated.count - 1 : 0;
    node->invalid = count && stated.items[0].kind == RW_DATUM_BOOL && !stated.items[0].truth;
    bool changed = false;
    for (size_t i = 0; i < count && !node->invalid; i++) {
        if (!rw_result(node, i) || stated.items[i + 1].kind != RW_DATUM_LIST)
            continue;
        changed |= state_shape(node, i, stated.items[i + 1]);
        *shaped |= 1U << i;
    }
    rw_arena_rewind(&outer->model->scratch, mark);
    return changed;
}

// ---- Bodies

static bool lacks_a_shape(const rw_node *node, uint32_t shaped) {
    const rw_bound_op *op = node->op->rules->declaration;
    const rw_table_param *results = &op->pack->tables->params[op->matching->results.first];
    for (size_t i = 0; i < op->matching->results.count; i++)
        if (rw_result(node, i) && results[i].extra == RW_NO_INDEX && !(shaped >> i & 1))
            return true;
    return false;
}

static bool infer_from_body(const rw_attempt *outer, rw_node *node) {
    rw_facts before[RW_MAX_PARAMS] = {0};
    for (size_t i = 0; i < RW_MAX_PARAMS; i++)
        if (rw_result(node, i))
            before[i] = node->outputs[i]->facts;
    rw_infer_from_body(outer, node);
    bool changed = false;
    for (size_t i = 0; i < RW_MAX_PARAMS; i++)
        changed |= rw_result(node, i) && (node->outputs[i]->facts.type != before[i].type ||
                                          node->outputs[i]->facts.shape != before[i].shape);
    return changed;
}

bool rw_infer(const void *attempt, rw_node *node, bool original) {
    const rw_attempt *outer = attempt;
    const rw_op *op = node->op;
    if (!op->rules || !op->rules->declaration || (!*op->domain && op->code != RW_OP_UNKNOWN))
        return rw_facts_infer(node, original);
    // What a declaration says comes before the model's own annotations, which may be stale.
    uint32_t shaped = 0;
    bool changed = op->rules->stating && infer_from_shapes(outer, node, &shaped);
    // A private node that a rule makes inherits its facts, which is quicker.
    bool inherits = op->is_private && !original && !outer->verbatim && !outer->sketching;
    if (op->rules->bodies.count && !inherits && !node->invalid && lacks_a_shape(node, shaped))
        changed |= infer_from_body(outer, node);
    changed |= rw_facts_infer(node, original);
    if (op->code == RW_OP_UNKNOWN)
        changed |= infer_from_signature(node, op->rules->declaration);
    return changed;
}
