// What a value carries of its type, shape and contents. runtime/facts works them out.
#pragma once

#include "runtime/graph/tensor.h"

typedef struct rw_dims rw_dims;   // a model's symbols and polynomials, and what is proved of them
typedef struct rw_terms rw_terms; // an interned polynomial with no constant term

// A dimension, or an element of an integer tensor: `offset` plus `terms`.
typedef struct rw_dim {
    int64_t offset;
    const rw_terms *terms;
} rw_dim;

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

rw_facts rw_facts_of_tensor(rw_model *model, const rw_tensor *tensor);

// ---- What a model only declares

typedef struct rw_declared_size {
    int64_t number;   // -1 if the size is free
    const char *name; // of a free size; NULL if it has none
} rw_declared_size;

#define RW_FREE_SIZE ((rw_declared_size){.number = -1})

typedef struct rw_declaration {
    rw_type type; // RW_UNKNOWN if there is none, or it is not a tensor's
    int rank;     // -1 if there is no shape
    rw_declared_size sizes[RW_MAX_RANK];
} rw_declaration;
