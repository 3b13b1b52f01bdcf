#include "runtime/graph/snapshot.h"

typedef struct visitor {
    rw_node_visitor *visit;
    void *context;
} visitor;

static void visit_with_sinks(void *context, rw_node *node) {
    const visitor *self = context;
    for (size_t i = 0; node->has_subgraphs && i < node->attribute_count; i++)
        if (node->attributes[i].kind == RW_ATTRIBUTE_GRAPH)
            self->visit(self->context, node->attributes[i].graph->sink);
    self->visit(self->context, node);
}

static void walk(rw_model *model, rw_node_visitor *visit, void *context) {
    rw_graph_walk(model->graph, visit_with_sinks, &(visitor){visit, context});
    visit(context, model->graph->sink);
}

static void record(void *context, rw_node *node) {
    rw_snapshot *self = context;
    RW_PUSH(&self->model->arena, &self->nodes, node);
    for (size_t i = 0; i < node->input_count; i++)
        RW_PUSH(&self->model->arena, &self->operands, node->inputs[i].value);
}

rw_snapshot rw_snapshot_take(rw_model *model) {
    rw_snapshot snapshot = {.model = model};
    walk(model, record, &snapshot);
    return snapshot;
}

static void count(void *total, rw_node *node) {
    *(size_t *)total += !node->removed;
}

// The node of today that computes what `old` did from `operands`, or NULL. `heirs` is by a value's
// id, and has what took the place of each result that is gone.
static rw_node *counterpart(rw_node *old, rw_value *const *operands, rw_value *const *heirs) {
    rw_node probe = *old;
    probe.inputs = RW_ARRAY(&old->graph->model->scratch, rw_use, old->input_count);
    for (size_t i = 0; i < old->input_count; i++) {
        rw_value *operand = operands[i];
        probe.inputs[i].value = operand && heirs[operand->id] ? heirs[operand->id] : operand;
        if (!old->removed && probe.inputs[i].value != old->inputs[i].value)
            return NULL;
    }
    return old->removed ? rw_node_twin(&probe) : old;
}

static bool find_counterparts(const rw_snapshot *snapshot, rw_node **found) {
    rw_model *model = snapshot->model;
    rw_value **heirs = RW_ARRAY(&model->scratch, rw_value *, (size_t)model->value_count + 1);
    for (size_t i = 0, first = 0; i < snapshot->nodes.count; i++) {
        rw_node *old = snapshot->nodes.items[i];
        found[i] =
            counterpart(old, old->input_count ? &snapshot->operands.items[first] : NULL, heirs);
        if (!found[i])
            return false;
        first += old->input_count;
        for (size_t j = 0; j < old->output_count; j++)
            if (old->outputs[j])
                heirs[old->outputs[j]->id] = found[i]->outputs[j];
    }
    return true;
}

static void take_identity(rw_node *node, const rw_node *old) {
    node->name = old->name;
    node->rule = old->rule;
    node->proto = old->proto;
    node->origin = old->origin;
    node->attributes = old->attributes; // the same, perhaps in another order
    for (size_t i = 0; i < node->output_count; i++) {
        if (node->outputs[i]) {
            node->outputs[i]->name = old->outputs[i]->name;
            node->outputs[i]->declared = old->outputs[i]->declared;
        }
    }
}

bool rw_snapshot_restore(const rw_snapshot *snapshot) {
    rw_model *model = snapshot->model;
    size_t total = 0;
    walk(model, count, &total);
    if (total != snapshot->nodes.count)
        return false;
    rw_arena_mark mark = model->scratch;
    rw_node **nodes = RW_ARRAY(&model->scratch, rw_node *, total);
    bool same = find_counterparts(snapshot, nodes);
    for (size_t i = 0; same && i < total; i++) {
        take_identity(nodes[i], snapshot->nodes.items[i]);
        if (nodes[i]->op->code != RW_OP_SINK) {
            rw_node_move_before(nodes[i], nodes[i]->graph->sink);
            rw_node_merge(nodes[i]); // moving it took it off the list of equal nodes
        }
    }
    rw_arena_rewind(&model->scratch, mark);
    return same;
}
