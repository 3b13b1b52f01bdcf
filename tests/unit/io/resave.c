// Loads a model and saves it, for tests/python/test_io_*.py.
//
//     resave IN OUT [EDIT]...
//
// An EDIT stands for one thing that the engine does to a graph.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/io/io.h"

static void remove_identity(void *context, rw_node *node) {
    (void)context;
    if (strcmp(node->op->name, "Identity") != 0 || node->outputs[0]->pinned)
        return;
    rw_value_replace(node->outputs[0], rw_operand(node, 0));
    rw_node_remove(node, NULL, NULL);
}

static void lift_constant(void *model, rw_node *node) {
    const rw_tensor *tensor =
        node->op->code == RW_OP_Constant ? rw_constant_node_tensor(node) : NULL;
    if (!tensor || node->outputs[0]->pinned)
        return;
    rw_value *constant = rw_value_new(((rw_model *)model)->graph);
    constant->constant = tensor;
    constant->name = node->outputs[0]->name;
    rw_value_replace(node->outputs[0], constant);
    rw_node_remove(node, NULL, NULL);
}

// As if a rule had made the node.
static void remake(void *context, rw_node *node) {
    (void)context;
    node->proto = NULL;
    node->rule = "remake";
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i] && !node->outputs[i]->pinned)
            node->outputs[i]->name = NULL;
}

// As if each constant had been folded, so that it is saved from the bytes that Rewire reads in it.
static void refold(rw_model *model) {
    for (size_t i = 0; i < model->graph->initializers.count; i++) {
        rw_value *value = model->graph->initializers.items[i];
        if (!value->constant || value->constant->storage == RW_OPAQUE)
            continue;
        rw_tensor *copy = rw_arena_copy(&model->arena, value->constant, 1, sizeof *copy);
        copy->proto = NULL;
        value->constant = copy;
    }
}

static bool edit(rw_model *model, const char *name, rw_error *error) {
    if (RW_CAUGHT(&model->trap, error))
        return false;
    model->edited = true;
    if (strcmp(name, "inline") == 0)
        rw_inline_functions(model);
    else if (strcmp(name, "identities") == 0)
        rw_graph_walk(model->graph, remove_identity, NULL);
    else if (strcmp(name, "constants") == 0)
        rw_graph_walk(model->graph, lift_constant, model);
    else if (strcmp(name, "remake") == 0)
        rw_graph_walk(model->graph, remake, NULL);
    else if (strcmp(name, "refold") == 0)
        refold(model);
    else if (strcmp(name, "touch") != 0)
        rw_fail(&model->trap, RW_ERROR_ARGUMENT, "there is no edit \"%s\"", name);
    return true;
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    rw_error error;
    rw_model *model = rw_model_load(argv[1], &error);
    bool fine = model != NULL;
    for (int i = 3; fine && i < argc; i++)
        fine = edit(model, argv[i], &error);
    fine = fine && rw_model_save(model, argv[2], &error);
    rw_model_free(model);
    if (!fine)
        fprintf(stderr, "%s\n", error.message);
    return fine ? EXIT_SUCCESS : EXIT_FAILURE;
}
