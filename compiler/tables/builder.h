// The tables of a pack while they grow.
#pragma once

#include "dsl/source.h"
#include "rewire/tables.h"
#include "support/map.h"

typedef RW_VECTOR(rw_index) rw_index_vector;

typedef struct rw_pack_builder {
    rw_arena *arena;
    rw_map string_map, span_map, line_map;
    RW_VECTOR(const char *) strings;
    RW_VECTOR(int64_t) integers;
    RW_VECTOR(double) floats;
    rw_index_vector indices, targets;
    RW_VECTOR(rw_table_span) spans;
    RW_VECTOR(rw_table_param) params;
    RW_VECTOR(rw_table_version) versions;
    RW_VECTOR(rw_table_op) ops;
    RW_VECTOR(rw_table_expr) exprs;
    RW_VECTOR(rw_table_step) steps;
    RW_VECTOR(rw_table_variable) variables;
    RW_VECTOR(rw_table_rewrite) rewrites;
    RW_VECTOR(rw_table_form) forms;
    RW_VECTOR(rw_table_example) examples;
    RW_VECTOR(rw_table_rule) rules;
    RW_VECTOR(rw_table_phase) phases;
    RW_VECTOR(rw_table_assumption) assumptions;
    RW_VECTOR(rw_table_meaning) meanings;
    RW_VECTOR(rw_table_clause) clauses;
    RW_VECTOR(rw_table_note) notes;
} rw_pack_builder;

// Adds a row to a table. The row is made first, as making it may add others.
#define RW_ADD_ROW(builder, table, ...)                                                            \
    do {                                                                                           \
        __typeof__(*(builder)->table.items) new_row = __VA_ARGS__;                                 \
        RW_PUSH((builder)->arena, &(builder)->table, new_row);                                     \
    } while (0)

// The rows of a table from `first` on.
#define RW_ROWS_SINCE(builder, table, first)                                                       \
    ((rw_range){(rw_index)(first), (rw_index)((builder)->table.count - (first))})

// The text must outlive the pack.
rw_index rw_pack_builder_string(rw_pack_builder *builder, const char *text);
rw_index rw_pack_builder_span(rw_pack_builder *builder, rw_span span);
rw_range rw_pack_builder_indices(rw_pack_builder *builder, const rw_index *indices, size_t count);

// A pack of the rows so far. Those added later are not part of it.
const rw_pack *rw_pack_builder_finish(rw_pack_builder *builder, const char *name);
