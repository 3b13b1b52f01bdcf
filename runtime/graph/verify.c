#include "runtime/graph/graph.h"

typedef struct verifier {
    rw_model *model;
    const char *culprit;
} verifier;

static void require(const verifier *self, bool truth, const rw_node *node, const char *what) {
    if (!truth)
        rw_fail(&self->model->trap, RW_ERROR_RULES,
                "after %s, the graph is broken at the %s node \"%s\": %s", self->culprit,
                node->op->name, rw_node_name(node), what);
}

static void verify_operands(const verifier *self, const rw_node *node) {
    for (size_t i = 0; i < node->input_count; i++) {
        const rw_use *use = &node->inputs[i];
        if (!use->value)
            continue;
        const rw_node *producer = use->value->producer;
        require(self,
                use->user == node &&
                    (use->previous ? use->previous->next : use->value->uses) == use,
                node, "an operand is not among its value's uses");
        require(self, rw_value_in(use->value, node->graph) == use->value, node,
                "an operand is replaced, removed or out of scope");
        require(self, !producer || producer->order <= node->order, node, "it is out of order");
    }
}

static void verify_node(void *context, rw_node *node) {
    const verifier *self = context;
    require(self, !node->removed && (node->next ? node->next->previous : node->graph->last) == node,
            node, "it is not linked into its graph");
    verify_operands(self, node);
    for (size_t i = 0; i < node->output_count; i++) {
        const rw_value *value = node->outputs[i];
        if (!value)
            continue;
        size_t uses = 0;
        RW_EACH_USE(use, value)
            uses += use->value == value && !use->user->removed;
        require(self, value->producer == node && value->graph == node->graph, node,
                "a result is not its own");
        require(self, uses == value->use_count, node, "a result's uses are miscounted");
    }
    for (size_t i = 0; i < node->attribute_count; i++)
        if (node->attributes[i].kind == RW_ATTRIBUTE_GRAPH)
            verify_operands(self, node->attributes[i].graph->sink);
    // With order never falling along an edge, a cycle would be among nodes of equal order.
    for (size_t i = 0; i < node->input_count; i++)
        require(self, !node->inputs[i].value || !rw_value_needs(node->inputs[i].value, node), node,
                "it is on a cycle");
}

void rw_model_verify(rw_model *model, const char *culprit) {
    verifier self = {model, culprit};
    rw_graph_walk(model->graph, verify_node, &self);
    verify_operands(&self, model->graph->sink);
}
