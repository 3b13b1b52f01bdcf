// Arithmetic and proofs on symbolic integers.
#pragma once

#include "runtime/graph/shape.h"
#include "support/text.h"

typedef enum rw_truth { RW_FALSE, RW_TRUE, RW_UNPROVED } rw_truth;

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
