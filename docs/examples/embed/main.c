// A tool with one rule built in. Usage: embed IN.onnx OUT.onnx
#include <stdio.h>
#include <stdlib.h>

#include <rewire/rewire.h>
#include <rewire/trace.h>

#include "swish.h" // written by rwc; declares swish_pack

// The guard that swish.rw declares.
static bool has_kernel(void *payload, const rw_value *const *values, size_t count) {
    (void)payload;
    (void)count;
    int rank = rw_value_rank(values[0]);
    return rank > 0 && rw_value_dim(values[0], rank - 1) % 8 == 0;
}

static void trace(void *stream, const rw_event *event) {
    char node[256];
    if (event->kind == RW_EVENT_REWRITE) {
        rw_node_describe(event->made[0], node, sizeof node);
        fprintf(stream, "%s made %s\n", event->rule, node);
    } else if (event->kind == RW_EVENT_MISS && event->cause == RW_CAUSE_GUARD) {
        rw_node_describe(event->root, node, sizeof node);
        fprintf(stream, "%s left %s: %s\n", event->rule, node, event->message);
    }
}

// Returns NULL on failure.
static const rw_stats *fuse(rw_model *model, rw_error *error) {
    rw_options *options = rw_options_new();
    if (!options) {
        *error = (rw_error){RW_ERROR_MEMORY, "out of memory"};
        return NULL;
    }
    rw_options_add_pack(options, &swish_pack);
    rw_options_add_guard(options, "has_kernel", has_kernel, NULL);
    rw_options_add_tracer(options, trace, stdout);
    const rw_stats *stats = rw_optimize(model, options, error);
    rw_options_free(options);
    return stats;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: embed IN.onnx OUT.onnx\n", stderr);
        return 2;
    }
    rw_error error;
    rw_model *model = rw_model_load(argv[1], &error);
    const rw_stats *stats = model ? fuse(model, &error) : NULL;
    bool saved = stats && rw_model_save(model, argv[2], &error);
    if (saved)
        printf("%zu nodes became %zu\n", rw_stats_nodes_before(stats), rw_stats_nodes_after(stats));
    else
        fprintf(stderr, "embed: %s\n", error.message);
    rw_model_free(model);
    return saved ? EXIT_SUCCESS : EXIT_FAILURE;
}
