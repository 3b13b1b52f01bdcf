// Symbolic integers, shapes, and the facts that are known of a value.
#pragma once

#include <stdbool.h>

#include "rewire/rewire.h"
#include "rewire/tables.h"
#include "support/text.h"

typedef struct rw_dims rw_dims;   // a model's symbols and polynomials, and what is proved of them
typedef struct rw_terms rw_terms; // an interned polynomial with no constant term

// A dimension, or an element of an integer tensor: `offset` plus `terms`.
typedef struct rw_dim {
    int64_t offset;
    const rw_terms *terms;
} rw_dim;

typedef enum rw_truth { RW_FALSE, RW_TRUE, RW_UNPROVED } rw_truth;

enum { RW_MAX_RANK = 32, RW_MAX_CONTENTS = 64 };

// Shapes never change. If the rank is unknown, the address is the identity: two values that point
// to the same shape have the same one.
typedef struct rw_shape {
    int rank; // -1 if unknown
    rw_dim dims[];
} rw_shape;

// All zeros means that nothing is known.
typedef struct rw_facts {
    rw_type type; // RW_UNKNOWN too for what is not a tensor
    uint32_t content_count;
    const rw_shape *shape;
    const rw_dim *contents; // of an integer or bool tensor of rank 0 or 1, if known
} rw_facts;

static inline rw_dim rw_dim_of(int64_t number) {
    return (rw_dim){.offset = number};
}

static inline int rw_facts_rank(const rw_facts *facts) {
    return facts->shape ? facts->shape->rank : -1;
}

rw_dims *rw_dims_new(rw_model *model);
uint32_t rw_dims_lessons(const rw_dims *dims); // it grows whenever something is learned

// Whether a dimension is a known number, which is then stored.
bool rw_dim_number(rw_dim dim, int64_t *number);

// The name that the model's inputs give this very size, or NULL.
const char *rw_dim_name(rw_dim dim);

// Arithmetic never fails: what overflows or cannot be expressed is a new unknown.
rw_dim rw_dim_add(rw_dims *dims, rw_dim a, rw_dim b);
rw_dim rw_dim_subtract(rw_dims *dims, rw_dim a, rw_dim b);
rw_dim rw_dim_multiply(rw_dims *dims, rw_dim a, rw_dim b);
rw_dim rw_dim_divide(rw_dims *dims, rw_dim a, rw_dim b); // rounds down
rw_dim rw_dim_min(rw_dims *dims, rw_dim a, rw_dim b);
rw_dim rw_dim_max(rw_dims *dims, rw_dim a, rw_dim b);

// False if the two sizes are known not to broadcast.
bool rw_dim_broadcast(rw_dims *dims, rw_dim a, rw_dim b, rw_dim *result);

rw_truth rw_dim_equal(rw_dims *dims, rw_dim a, rw_dim b);
rw_truth rw_dim_less(rw_dims *dims, rw_dim a, rw_dim b);
rw_truth rw_shape_equal(rw_dims *dims, const rw_shape *a, const rw_shape *b); // either may be NULL

// Whether `a` being 0 proves that `b` is.
bool rw_dim_zero_implies(rw_dims *dims, rw_dim a, rw_dim b);

// In .rw notation. Changes nothing, so that tracing cannot change a result.
void rw_dim_print(rw_text *text, rw_dim dim);
