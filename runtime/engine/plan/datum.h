// The values of the rule language, as the matcher's slots and the evaluator hold them.
#pragma once

#include "runtime/facts/dim.h"
#include "runtime/graph/graph.h"

typedef enum rw_datum_kind {
    RW_DATUM_UNBOUND,
    RW_DATUM_NONE,     // of an absent attribute, `items` may hold the list that is implied
    RW_DATUM_UNPROVED, // the facts do not settle it
    RW_DATUM_REFUSED,  // the rule does not apply, and the reason is already recorded
    RW_DATUM_BOOL,
    RW_DATUM_INT,
    RW_DATUM_FLOAT,
    RW_DATUM_STRING,
    RW_DATUM_TYPE,
    RW_DATUM_TENSOR,
    RW_DATUM_LIST,
    RW_DATUM_NODE,      // a matched node; with `count` as a mask of keys, what ..rest holds
    RW_DATUM_ATTRIBUTE, // one that rules can copy but not read
} rw_datum_kind;

typedef struct rw_bound_op rw_bound_op;

typedef struct rw_datum {
    uint8_t kind;
    uint8_t precision; // FLOAT: the rw_type it was stored as, or RW_UNKNOWN
    union {
        bool is_set;     // LIST: sorted, as its order means nothing
        bool is_missing; // UNPROVED: the `index` of an item that is proved not to be in the list
    };
    int8_t axis_rank; // INT: the rank of which it is an axis; -1 if that is unknown; 0 if it is no
                      // axis
    uint32_t count;
    union {
        bool truth;
        rw_dim dim;
        double real;
        const char *string;
        rw_type type;
        rw_value *value;
        const struct rw_datum *items;
        const rw_attribute *attribute;
        struct {
            rw_node *node;
            const rw_bound_op *op;
        };
    };
} rw_datum;

#define RW_NONE ((rw_datum){.kind = RW_DATUM_NONE})
#define RW_UNKNOWN_DATUM ((rw_datum){.kind = RW_DATUM_UNPROVED})
#define RW_REFUSED ((rw_datum){.kind = RW_DATUM_REFUSED})

static inline rw_datum rw_bool(bool truth) {
    return (rw_datum){.kind = RW_DATUM_BOOL, .truth = truth};
}

static inline rw_datum rw_verdict(rw_truth truth) {
    return truth == RW_UNPROVED ? RW_UNKNOWN_DATUM : rw_bool(truth == RW_TRUE);
}

static inline rw_datum rw_symbolic(rw_dim dim) {
    return (rw_datum){.kind = RW_DATUM_INT, .dim = dim};
}

static inline rw_datum rw_int(int64_t number) {
    return rw_symbolic(rw_dim_of(number));
}

static inline rw_datum rw_float(double real, rw_type precision) {
    return (rw_datum){.kind = RW_DATUM_FLOAT, .precision = (uint8_t)precision, .real = real};
}

static inline rw_datum rw_string(const char *string) {
    return (rw_datum){.kind = RW_DATUM_STRING, .string = string};
}

static inline rw_datum rw_type_datum(rw_type type) {
    return type ? (rw_datum){.kind = RW_DATUM_TYPE, .type = type} : RW_UNKNOWN_DATUM;
}

static inline rw_datum rw_tensor_datum(rw_value *value) {
    return value ? (rw_datum){.kind = RW_DATUM_TENSOR, .value = value} : RW_NONE;
}

static inline rw_datum rw_items_datum(const rw_datum *items, size_t count) {
    return (rw_datum){.kind = RW_DATUM_LIST, .count = (uint32_t)count, .items = items};
}

static inline bool rw_is_none(rw_datum datum) {
    return datum.kind <= RW_DATUM_NONE;
}

// Room for a list's items, which lasts until the attempt ends.
static inline rw_datum *rw_items(rw_model *model, size_t count) {
    return rw_arena_take(&model->scratch, count, sizeof(rw_datum));
}

// Each reads a number, or a constant tensor of one element, and fails on anything else.
bool rw_datum_integer(rw_datum datum, int64_t *number);
bool rw_datum_real(rw_datum datum, double *number);

// These are unproved unless the facts settle them.
rw_datum rw_shape_datum(rw_model *model, rw_datum tensor);
rw_datum rw_scalar_datum(rw_datum datum);                // a number, or a tensor's only element
rw_datum rw_list_datum(rw_model *model, rw_datum datum); // a list, or a tensor of rank 1 as one

rw_datum rw_sorted_datum(rw_model *model, rw_datum list); // unproved unless all are numbers

// A number or list equals a constant that holds it, and a negative axis the same one from the
// front.
rw_truth rw_datum_equal(rw_model *model, rw_datum a, rw_datum b, bool approximate);

void rw_datum_print(rw_text *text, rw_datum datum);
