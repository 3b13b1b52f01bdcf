#include "runtime/graph/graph.h"

#include <string.h>

static rw_node *allocate_node(rw_graph *graph, rw_op *op, size_t input_count, size_t output_count) {
    rw_model *model = graph->model;
    rw_node *node = RW_NEW(&model->arena, rw_node);
    node->op = op;
    model->used_op_count += !op->is_used;
    op->is_used = true;
    node->graph = graph;
    node->id = ++model->node_count;
    node->inputs = RW_ARRAY(&model->arena, rw_use, input_count);
    node->outputs = RW_ARRAY(&model->arena, rw_value *, output_count);
    node->input_count = (uint32_t)input_count;
    node->output_count = (uint32_t)output_count;
    for (size_t i = 0; i < input_count; i++)
        node->inputs[i].user = node;
    return node;
}

rw_graph *rw_graph_new(rw_model *model, rw_node *owner, size_t output_count) {
    rw_graph *graph = RW_NEW(&model->arena, rw_graph);
    graph->model = model;
    graph->owner = owner;
    rw_op *sink = rw_model_op(model, RW_PRIVATE_DOMAIN, "graph output");
    sink->code = RW_OP_SINK;
    graph->sink = allocate_node(graph, sink, output_count, 0);
    if (owner)
        owner->has_subgraphs = true;
    return graph;
}

rw_value *rw_value_new(rw_graph *graph) {
    rw_value *value = RW_NEW(&graph->model->arena, rw_value);
    value->graph = graph;
    value->id = ++graph->model->value_count;
    return value;
}

// A NULL `next` is the end of the list.
static void link_node(rw_node *node, rw_graph *graph, rw_node *next) {
    node->graph = graph;
    node->next = next;
    node->previous = next ? next->previous : graph->last;
    *(node->previous ? &node->previous->next : &graph->first) = node;
    *(next ? &next->previous : &graph->last) = node;
}

// The node keeps its own links, so that a walk can step off it.
static void unlink_node(const rw_node *node) {
    *(node->previous ? &node->previous->next : &node->graph->first) = node->next;
    *(node->next ? &node->next->previous : &node->graph->last) = node->previous;
}

// Whatever changes a node's key must take it out of the table of equal nodes first.
static void unlist(rw_node *node) {
    if (node->listed)
        rw_map_remove(&node->graph->model->nodes, node->hash, node);
    node->listed = false;
}

rw_node *rw_node_new(rw_graph *graph, rw_op *op, size_t input_count, size_t output_count) {
    rw_node *node = allocate_node(graph, op, input_count, output_count);
    link_node(node, graph, NULL);
    return node;
}

static void set_use(rw_use *use, rw_value *value) {
    unlist(use->user);
    if (use->value) {
        *(use->previous ? &use->previous->next : &use->value->uses) = use->next;
        if (use->next)
            use->next->previous = use->previous;
        use->value->use_count--;
    }
    *use = (rw_use){.value = value, .user = use->user, .next = value ? value->uses : NULL};
    if (value) {
        if (use->next)
            use->next->previous = use;
        value->uses = use;
        value->use_count++;
    }
}

void rw_node_set_input(rw_node *node, size_t index, rw_value *value) {
    set_use(&node->inputs[index], value);
}

void rw_node_set_output(rw_node *node, size_t index, rw_value *value) {
    node->outputs[index] = value;
    if (value)
        value->producer = node;
}

void rw_node_move_before(rw_node *node, rw_node *place) {
    unlist(node);
    unlink_node(node);
    link_node(node, place->graph, place->op->code == RW_OP_SINK ? NULL : place);
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i])
            node->outputs[i]->graph = place->graph;
}

static void release_node(rw_node *node, rw_released *released, void *context) {
    unlist(node);
    node->removed = true;
    for (size_t i = 0; node->has_subgraphs && i < node->attribute_count; i++) {
        if (node->attributes[i].kind != RW_ATTRIBUTE_GRAPH)
            continue;
        rw_graph *body = node->attributes[i].graph;
        release_node(body->sink, released, context);
        for (rw_node *inner = body->last; inner; inner = inner->previous)
            release_node(inner, released, context);
    }
    for (size_t i = 0; i < node->input_count; i++) {
        rw_value *value = node->inputs[i].value;
        set_use(&node->inputs[i], NULL);
        if (value && released)
            released(context, value);
    }
}

void rw_node_remove(rw_node *node, rw_released *released, void *context) {
    unlink_node(node);
    release_node(node, released, context);
}

void rw_value_replace(rw_value *value, rw_value *replacement) {
    if (value == replacement)
        return;
    while (value->uses)
        set_use(value->uses, replacement);
    value->successor = replacement;
    replacement->successor = NULL;
}

rw_value *rw_value_in(rw_value *value, const rw_graph *graph) {
    while (value->successor)
        value = value->successor;
    if (value->producer && value->producer->removed)
        return NULL;
    while (graph && graph != value->graph)
        graph = graph->owner ? graph->owner->graph : NULL;
    return graph ? value : NULL;
}

void rw_graph_walk(rw_graph *graph, rw_node_visitor *visit, void *context) {
    RW_EACH_NODE(node, graph) {
        for (size_t i = 0; node->has_subgraphs && i < node->attribute_count; i++)
            if (node->attributes[i].kind == RW_ATTRIBUTE_GRAPH)
                rw_graph_walk(node->attributes[i].graph, visit, context);
        visit(context, node);
    }
}

const rw_attribute *rw_node_attribute(const rw_node *node, const char *name) {
    for (size_t i = 0; i < node->attribute_count; i++)
        if (strcmp(node->attributes[i].name, name) == 0)
            return &node->attributes[i];
    return NULL;
}

int64_t rw_attribute_int(const rw_node *node, const char *name, int64_t fallback) {
    const rw_attribute *found = rw_node_attribute(node, name);
    return found && found->kind == RW_ATTRIBUTE_INT ? found->integer : fallback;
}

float rw_attribute_float(const rw_node *node, const char *name, float fallback) {
    const rw_attribute *found = rw_node_attribute(node, name);
    return found && found->kind == RW_ATTRIBUTE_FLOAT ? found->real : fallback;
}

const char *rw_attribute_string(const rw_node *node, const char *name, const char *fallback) {
    const rw_attribute *found = rw_node_attribute(node, name);
    return found && found->kind == RW_ATTRIBUTE_STRING ? found->string : fallback;
}
