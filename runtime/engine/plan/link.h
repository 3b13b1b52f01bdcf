// Copies versions of operators from one pack's tables into another's.
#pragma once

#include "rewire/tables.h"
#include "support/arena.h"

// The tables that a version has rows in. They are the pack's own until they first grow.
#define RW_LINKED_TABLES(X)                                                                        \
    X(const char *, strings)                                                                       \
    X(int64_t, integers)                                                                           \
    X(double, floats)                                                                              \
    X(rw_index, indices)                                                                           \
    X(rw_table_expr, exprs) X(rw_table_param, params) X(rw_table_version, versions)

typedef struct rw_linker {
    rw_arena *arena;
    rw_pack *pack; // it is kept up to date, and its rows may move
#define X(type, member) RW_VECTOR(type) member;
    RW_LINKED_TABLES(X)
#undef X
} rw_linker;

rw_linker rw_linker_new(rw_arena *arena, rw_pack *pack);

// Gives the index of the copy, whose parameters have the keys that `op` gives their names. It is
// RW_NO_INDEX if there are not enough keys.
rw_index rw_link_version(rw_linker *linker, const rw_table_op *op, const rw_pack *source,
                         const rw_table_version *version);
