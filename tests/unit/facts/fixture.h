// A model with no file behind it, and numbers for its symbols.
#pragma once

#include "runtime/facts/infer.h"
#include "tests/unit/suite.h"

extern rw_model *model;
extern rw_dims *dims;

void open_model(void); // at opset 18
void close_model(void);

void seed_random(uint64_t seed);
int64_t random_between(int64_t low, int64_t high);

// An input's size, which `evaluate` takes to be `number`.
rw_dim size_named(const char *name, int64_t number);
void bind_symbol(rw_dim symbol, int64_t number);
int64_t evaluate(rw_dim dim);

// A dimension made by a random operation from two others, whose number is stored. False if the
// operation is not defined on their numbers.
bool random_operation(rw_dim a, rw_dim b, rw_dim *result, int64_t *number);

const char *printed(rw_dim dim);

rw_value *input_of(rw_type type, int rank, const rw_dim *sizes);
#define INPUT(...) input_of(RW_F32, RW_COUNT(((rw_dim[]){__VA_ARGS__})), (rw_dim[]){__VA_ARGS__})

// A node with one result and no facts yet.
rw_node *node_of(const char *op, rw_value *const *operands, size_t count);
