// Writes into .rw files the graphs that their examples give.
#pragma once

#include "rewire/rules.h"
#include "support/arena.h"

typedef struct graph_update {
    const char *path, *graph;
    uint32_t first_line; // of the example
    rw_source_span body_end, end;
} graph_update;

// Those of one file stand together, in the order of the file.
typedef RW_VECTOR(graph_update) graph_updates;

void add_update(rw_arena *arena, graph_updates *updates, const char *path,
                const rw_test_result *example);

// Changes no byte outside the graphs, and writes them with the file's own line endings.
bool apply_updates(rw_arena *arena, graph_updates updates, rw_error *error);
