// Edits ignore names, so they are all settled here: first those that cannot change, then those that
// can stay as they are, then the rest.
#include <string.h>

#include "runtime/io/export.h"

typedef struct taken_name {
    const char *name;
    unsigned suffix;      // the last that was tried after this name
    bool defined_in_main; // by a value or an output of the main graph
} taken_name;

typedef struct namer {
    rw_names names;
    rw_arena *arena;
    RW_VECTOR(const rw_graph *) graphs; // outer ones first
    RW_VECTOR(const rw_value *) values;
    RW_VECTOR(const rw_node *) nodes;
    bool *listed; // by a value's id
} namer;

static taken_name *reserve(namer *self, const char *name) {
    bool added = false;
    return rw_named_item(&self->names.taken_values, self->arena, name, sizeof(taken_name), &added);
}

// NULL if the name is taken.
static const char *claim(rw_map *taken, rw_arena *arena, const char *name) {
    bool added = false;
    rw_named_item(taken, arena, name, sizeof(taken_name), &added);
    return added ? name : NULL;
}

static const char *claim_like(rw_map *taken, rw_arena *arena, const char *base) {
    bool added = false;
    taken_name *entry = rw_named_item(taken, arena, base, sizeof *entry, &added);
    const char *name = added ? base : NULL;
    while (!name)
        name = claim(taken, arena, rw_arena_format(arena, "%s_%u", base, ++entry->suffix));
    return name;
}

const char *rw_new_value_name(rw_names *names, const char *base) {
    return claim_like(&names->taken_values, &names->model->io->work, base);
}

static bool has_name(const char *name) {
    return name && *name;
}

// ---- What is saved

static bool is_constant(const rw_value *value) {
    return value->constant && !value->producer;
}

static const rw_graph *only_reader(const rw_value *value) {
    RW_EACH_USE(use, value)
        if (use->user->graph != value->uses->user->graph)
            return NULL;
    return value->uses ? value->uses->user->graph : NULL;
}

// A constant that is new, or came from a subgraph, stands with its readers, as runtimes lay out
// only a graph's own weights for speed. Before IR version 4 an initializer is also an input, which
// a subgraph cannot gain.
static const rw_graph *home_of(const rw_value *value) {
    const rw_model *model = value->graph->model;
    if (!is_constant(value))
        return value->graph;
    if (model->ir_version < 4)
        return model->graph;
    bool may_move = !has_name(value->name) || value->named_in_subgraph;
    const rw_graph *reader = may_move ? only_reader(value) : NULL;
    return reader ? reader : value->graph;
}

static bool list_value(namer *self, const rw_value *value) {
    if (!value || self->listed[value->id])
        return false;
    self->listed[value->id] = true;
    RW_PUSH(self->arena, &self->values, value);
    return true;
}

static void list_constants(namer *self, const rw_node *user) {
    for (size_t i = 0; i < user->input_count; i++) {
        const rw_value *value = user->inputs[i].value;
        if (!value || !is_constant(value) || self->listed[value->id])
            continue;
        rw_graph_names *home = self->names.graphs[home_of(value)->sink->id];
        if (home && list_value(self, value))
            RW_PUSH(self->arena, &home->constants, value);
    }
}

static void list_graph(namer *self, const rw_graph *graph) {
    rw_graph_names *own = RW_NEW(self->arena, rw_graph_names);
    own->outputs = RW_ARRAY(self->arena, rw_graph_output, graph->sink->input_count);
    self->names.graphs[graph->sink->id] = own;
    for (size_t i = 0; i < graph->inputs.count; i++)
        list_value(self, graph->inputs.items[i]);
    for (size_t i = 0; i < graph->initializers.count; i++)
        if (!graph->initializers.items[i]->constant)
            list_value(self, graph->initializers.items[i]);
    RW_EACH_NODE(node, graph) {
        RW_PUSH(self->arena, &self->nodes, node);
        list_constants(self, node);
        for (size_t i = 0; i < node->output_count; i++)
            list_value(self, node->outputs[i]);
        for (size_t i = 0; node->has_subgraphs && i < node->attribute_count; i++)
            if (node->attributes[i].kind == RW_ATTRIBUTE_GRAPH)
                RW_PUSH(self->arena, &self->graphs, node->attributes[i].graph);
    }
    list_constants(self, graph->sink);
}

// ---- Values

static void fix_names(namer *self) {
    const rw_model *model = self->names.model;
    for (size_t i = 0; i < model->io->reserved_names.count; i++)
        reserve(self, model->io->reserved_names.items[i]);
    for (size_t i = 0; i < self->values.count; i++) {
        const rw_value *value = self->values.items[i];
        bool in_main = value->graph == model->graph;
        if (has_name(value->name) && (value->pinned || (value->is_input && in_main))) {
            self->names.values[value->id] = value->name;
            reserve(self, value->name)->defined_in_main |= in_main;
        }
    }
}

static bool is_namesake(const rw_graph *graph, size_t index) {
    const rw_value *value = graph->sink->inputs[index].value;
    return value->name && strcmp(value->name, graph->proto->output[index]->name) == 0;
}

// Whether a sink's operand can be the output itself.
static bool can_serve(const namer *self, const rw_graph *graph, size_t index) {
    const rw_value *value = graph->sink->inputs[index].value;
    return home_of(value) == graph && !self->names.is_output[value->id] &&
           (value->producer || is_namesake(graph, index));
}

static void name_main_output(namer *self, const rw_graph *graph, size_t index) {
    const rw_value *value = graph->sink->inputs[index].value;
    rw_graph_output *output = &self->names.graphs[graph->sink->id]->outputs[index];
    output->name = graph->proto->output[index]->name;
    taken_name *entry = reserve(self, output->name);
    if (entry->defined_in_main) // by an input, a pinned value, or the same output listed before
        return;
    entry->defined_in_main = true;
    output->copied = self->names.values[value->id] || !can_serve(self, graph, index);
    if (!output->copied) {
        self->names.values[value->id] = output->name;
        self->names.is_output[value->id] = true;
    }
}

static void name_main_outputs(namer *self, const rw_graph *graph) {
    for (size_t i = 0; i < graph->sink->input_count; i++)
        if (is_namesake(graph, i))
            name_main_output(self, graph, i);
    for (size_t i = 0; i < graph->sink->input_count; i++)
        if (!is_namesake(graph, i))
            name_main_output(self, graph, i);
}

// A subgraph's outputs are known by position, so they can take their operands' names.
static void name_subgraph_outputs(namer *self, const rw_graph *graph) {
    for (size_t i = 0; i < graph->sink->input_count; i++) {
        const rw_value *value = graph->sink->inputs[i].value;
        rw_graph_output *output = &self->names.graphs[graph->sink->id]->outputs[i];
        output->copied = !can_serve(self, graph, i);
        output->name = output->copied
                           ? rw_new_value_name(&self->names, graph->proto->output[i]->name)
                           : self->names.values[value->id];
        self->names.is_output[value->id] |= !output->copied;
    }
}

static const char *base_name(const rw_value *value) {
    if (has_name(value->name))
        return value->name;
    return value->producer && *value->producer->op->name ? value->producer->op->name : "constant";
}

static void name_values(namer *self) {
    const char **names = self->names.values;
    for (size_t i = 0; i < self->values.count; i++) {
        const rw_value *value = self->values.items[i];
        if (!names[value->id] && has_name(value->name))
            names[value->id] = claim(&self->names.taken_values, self->arena, value->name);
    }
    for (size_t i = 0; i < self->values.count; i++) {
        const rw_value *value = self->values.items[i];
        if (!names[value->id])
            names[value->id] = rw_new_value_name(&self->names, base_name(value));
    }
}

// ---- Nodes

static const char *node_base_name(namer *self, const rw_node *node) {
    if (!node->rule)
        return node->name;
    return rw_arena_format(self->arena, "%s%s%s/%s", rw_or_empty(node->name),
                           has_name(node->name) ? "/" : "", node->rule, node->op->name);
}

static void name_nodes(namer *self) {
    const char **names = self->names.nodes;
    rw_map *taken = &self->names.taken_nodes;
    rw_map_reserve(taken, self->arena, self->nodes.count);
    for (size_t i = 0; i < self->nodes.count; i++) {
        const rw_node *node = self->nodes.items[i];
        if (node->proto && !node->rule && has_name(node->name))
            names[node->id] = claim(taken, self->arena, node->name);
    }
    for (size_t i = 0; i < self->nodes.count; i++) {
        const rw_node *node = self->nodes.items[i];
        if (!names[node->id] && (node->rule || has_name(node->name)))
            names[node->id] = claim_like(taken, self->arena, node_base_name(self, node));
    }
}

rw_names rw_name_everything(rw_model *model) {
    rw_arena *arena = &model->io->work;
    size_t value_ids = (size_t)model->value_count + 1, node_ids = (size_t)model->node_count + 1;
    namer self = {.arena = arena,
                  .listed = RW_ARRAY(arena, bool, value_ids),
                  .names = {.model = model,
                            .values = RW_ARRAY(arena, const char *, value_ids),
                            .is_output = RW_ARRAY(arena, bool, value_ids),
                            .nodes = RW_ARRAY(arena, const char *, node_ids),
                            .graphs = RW_ARRAY(arena, rw_graph_names *, node_ids)}};
    RW_PUSH(arena, &self.graphs, model->graph);
    for (size_t i = 0; i < self.graphs.count; i++)
        list_graph(&self, self.graphs.items[i]);
    rw_map_reserve(&self.names.taken_values, arena, self.values.count);
    fix_names(&self);
    name_main_outputs(&self, model->graph);
    name_values(&self);
    for (size_t i = 1; i < self.graphs.count; i++)
        name_subgraph_outputs(&self, self.graphs.items[i]);
    name_nodes(&self);
    return self.names;
}
