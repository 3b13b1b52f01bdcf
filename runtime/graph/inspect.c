// The public, read-only view of the graph.
#include "runtime/graph/graph.h"

const rw_node *rw_model_next_node(const rw_model *model, const rw_node *node) {
    return node ? node->next : model->graph->first;
}

const rw_value *rw_model_input(const rw_model *model, size_t index) {
    return index < model->graph->inputs.count ? model->graph->inputs.items[index] : NULL;
}

const char *rw_node_name(const rw_node *node) {
    return node->name ? node->name : "";
}

const char *rw_node_operator(const rw_node *node) {
    return node->op->name;
}

const char *rw_node_domain(const rw_node *node) {
    return node->op->domain;
}

const char *rw_node_rule(const rw_node *node) {
    return node->rule;
}

size_t rw_node_input_count(const rw_node *node) {
    return node->input_count;
}

size_t rw_node_output_count(const rw_node *node) {
    return node->output_count;
}

const rw_value *rw_node_input(const rw_node *node, size_t index) {
    return rw_operand(node, index);
}

const rw_value *rw_node_output(const rw_node *node, size_t index) {
    return rw_result(node, index);
}

const char *rw_value_name(const rw_value *value) {
    return value->name ? value->name : "";
}

const rw_node *rw_value_producer(const rw_value *value) {
    return value->producer;
}

bool rw_value_is_constant(const rw_value *value) {
    return value->constant;
}

int rw_value_type(const rw_value *value) {
    return (int)value->facts.type;
}

int rw_value_rank(const rw_value *value) {
    return rw_facts_rank(&value->facts);
}

bool rw_value_has_default(const rw_value *value) {
    const rw_graph *graph = value->graph;
    for (size_t i = 0; value->is_input && i < graph->initializers.count; i++)
        if (graph->initializers.items[i] == value)
            return true;
    return false;
}

size_t rw_value_users(const rw_value *value, const rw_node **users, size_t capacity) {
    size_t count = 0;
    RW_EACH_USE(use, value) {
        if (use->user->op->code == RW_OP_SINK)
            continue;
        if (count < capacity)
            users[count] = use->user;
        count++;
    }
    return count;
}
