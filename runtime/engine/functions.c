// A body depends on a node's attributes, types and ranks, so each node's is built on its own, in a
// model that holds nothing else. That leaves it only its operands to read sizes from.
#include "runtime/engine/functions.h"

#include <stdlib.h>

#include "runtime/engine/plan/operators.h"
#include "runtime/io/definitions.h"

typedef struct definer {
    rw_model *model;
    rw_options options; // of the probes
} definer;

static bool has_body(const rw_op *op) {
    return op->rules && op->rules->bodies.count;
}

static void complete_probe(rw_model *probe, const rw_node *node, bool with_constants) {
    rw_node *call = probe->graph->first;
    call->attributes = node->attributes;
    call->attribute_count = node->attribute_count;
    for (size_t i = 0; with_constants && i < node->input_count; i++) {
        const rw_tensor *constant = rw_operand(node, i) ? rw_operand(node, i)->constant : NULL;
        if (constant && constant->storage == RW_IN_MEMORY)
            rw_node_set_input(call, i, rw_constant(probe, constant));
    }
}

static bool try_complete(rw_model *probe, const rw_node *node, bool with_constants,
                         rw_error *error) {
    if (RW_CAUGHT(&probe->trap, error))
        return false;
    complete_probe(probe, node, with_constants);
    return true;
}

static bool is_expanded(const rw_model *probe) {
    RW_EACH_NODE(node, probe->graph)
        if (has_body(node->op))
            return false;
    return true;
}

static void *try_copy(rw_arena *arena, const void *bytes, size_t size) {
    if (RW_CAUGHT(arena->trap, NULL))
        return NULL;
    return rw_arena_copy(arena, bytes, size, 1);
}

// The model's own trap would unwind past the free().
static void *move_to_scratch(rw_model *model, void *bytes, size_t size) {
    rw_trap trap = {0};
    model->scratch.trap = &trap;
    void *copy = try_copy(&model->scratch, bytes, size);
    model->scratch.trap = &model->trap;
    free(bytes);
    if (!copy)
        rw_fail_memory(&model->trap);
    return copy;
}

// The probe of a node with its body in its place, saved in the model's scratch arena; or NULL.
static void *expand(const definer *self, const rw_node *node, bool with_constants, size_t *size) {
    rw_model *model = self->model, *probe = rw_probe_new(node);
    if (!probe)
        rw_fail_memory(&model->trap);
    rw_error error = {0};
    void *saved = try_complete(probe, node, with_constants, &error) &&
                          rw_optimize(probe, &self->options, &error) && is_expanded(probe)
                      ? rw_model_save_memory(probe, size, &error)
                      : NULL;
    rw_model_free(probe);
    if (!saved && error.status && error.status != RW_ERROR_RULES)
        rw_fail(&model->trap, error.status, "%s", error.message);
    return saved ? move_to_scratch(model, saved, *size) : NULL;
}

static void define(void *context, rw_node *node) {
    const definer *self = context;
    rw_model *model = self->model;
    if (!has_body(node->op) || rw_calls_own_function(node))
        return;
    rw_model_poll(model);
    rw_arena_mark mark = model->scratch;
    size_t size = 0;
    // A function that holds no constant operand can serve more nodes.
    void *bytes = expand(self, node, false, &size);
    if (!bytes)
        bytes = expand(self, node, true, &size);
    if (!bytes)
        rw_fail(&model->trap, RW_ERROR_RULES, "the body of %s cannot be built for the node \"%s\"",
                node->op->name, rw_node_name(node));
    rw_define(node, bytes, size);
    rw_arena_rewind(&model->scratch, mark);
}

void rw_add_functions(rw_model *model, const rw_options *options) {
    definer self = {model, {.bodies = RW_BODIES_IN_PLACE}};
    for (size_t i = 0; i < options->given.count; i++) {
        rw_option_kind kind = options->given.items[i].kind;
        if (kind == RW_OPTION_PACK || kind == RW_OPTION_TARGET || kind == RW_OPTION_GUARD ||
            kind == RW_OPTION_ASSUME)
            RW_PUSH(&model->arena, &self.options.given, options->given.items[i]);
    }
    for (size_t i = 0; i < model->ops.count; i++)
        if (has_body(model->ops.items[i]))
            rw_undefine(model, model->ops.items[i]);
    rw_graph_walk(model->graph, define, &self);
}
