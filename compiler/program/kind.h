// What the compiler knows of a value before there is a model.
#pragma once

#include <stdbool.h>

#include "rewire/tables.h"
#include "support/arena.h"

typedef enum rw_base_kind {
    RW_BASE_ANY, // `none`, an empty list's items, or what an error left unknown: it fits anywhere
    RW_BASE_BOOL,
    RW_BASE_INT,
    RW_BASE_FLOAT,
    RW_BASE_STRING,
    RW_BASE_TYPE,
    RW_BASE_TENSOR,
    RW_BASE_OPERAND, // a tensor, or a number or list that can become one
    RW_BASE_REST,
    RW_BASE_OTHER,
    RW_BASE_NOTHING, // of a block with no final expression
} rw_base_kind;

typedef struct rw_static_kind {
    rw_base_kind base;
    uint32_t lists;    // how many lists deep the base is
    rw_type_set types; // the element types that a tensor may have, or 0 if that is not known
} rw_static_kind;

#define RW_SCALAR(name) ((rw_static_kind){.base = RW_BASE_##name})
#define RW_LIST_OF(name) ((rw_static_kind){.base = RW_BASE_##name, .lists = 1})

bool rw_static_is(rw_static_kind kind, rw_base_kind base);
bool rw_static_is_list(rw_static_kind kind); // or may be one
bool rw_static_is_tensor(rw_static_kind kind);
bool rw_static_is_data(rw_static_kind kind); // it can become a constant
rw_static_kind rw_static_item(rw_static_kind list);

// Whether a value of one kind will do where another is expected.
bool rw_static_fits(rw_static_kind kind, rw_static_kind expected);

// Widens `*kind` to hold `other` too, or returns false.
bool rw_static_join(rw_static_kind *kind, rw_static_kind other);

const char *rw_static_describe(rw_static_kind kind);

// The element type that .rw spells so, or RW_UNKNOWN.
rw_type rw_static_type_named(const char *name);
rw_type rw_static_type_meant(const char *spelling); // by others' names too: FLOAT, fp16, int64
const char *rw_static_type_name(rw_type type);
const char *rw_static_describe_types(rw_arena *arena, rw_type_set types);
