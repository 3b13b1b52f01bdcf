// Builds nodes over constants, in a model that lasts for one test.
#pragma once

#include "runtime/fold/fold.h"
#include "tests/unit/suite.h"

extern rw_model *model;

// A test case whose tests each start with an empty model at opset 18.
TCase *case_with_model(Suite *suite);

#define LIST(type, ...) (const type[]){__VA_ARGS__}, RW_COUNT(((const type[]){__VA_ARGS__}))

rw_value *value_of(const rw_tensor *tensor);

// Element number i is i % 1021, as far as the type holds it.
rw_value *counting(rw_type type, const int64_t *dims, size_t rank);
rw_value *integers(rw_type type, const int64_t *numbers, size_t count);
rw_value *reals(rw_type type, const double *numbers, size_t count);

#define TENSOR(type, ...) counting(RW_##type, LIST(int64_t, __VA_ARGS__))
#define INTEGERS(type, ...) integers(RW_##type, LIST(int64_t, __VA_ARGS__))
#define REALS(type, ...) reals(RW_##type, LIST(double, __VA_ARGS__))
#define INTS(...) INTEGERS(I64, __VA_ARGS__)

rw_node *node_of(const char *op, size_t result_count, rw_value *const *operands, size_t count);

#define NODE(op, ...)                                                                              \
    node_of(#op, 1, (rw_value *[]){__VA_ARGS__}, RW_COUNT(((rw_value *[]){__VA_ARGS__})))

rw_node *with(rw_node *node, rw_attribute attribute);
rw_node *with_int(rw_node *node, const char *name, int64_t number);
rw_node *with_ints(rw_node *node, const char *name, const int64_t *numbers, size_t count);

#define CAST(operand, type) with_int(NODE(Cast, operand), "to", RW_##type)

// These check that scratch memory is rewound. `folded` must succeed, and removes the node.
rw_fold_outcome outcome(const rw_node *node, rw_fold_policy policy);
rw_value *folded(rw_node *node, rw_fold_policy policy);

const void *bytes_of(const rw_value *value);
