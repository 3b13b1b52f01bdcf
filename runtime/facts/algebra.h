// The inside of rw_dim: polynomials over atoms, their ranges, and what has been learned of them.
#pragma once

#include "runtime/facts/dim.h"
#include "runtime/facts/interval.h"
#include "runtime/graph/graph.h"

// What passes one of these limits becomes an unknown, or is not learned.
enum {
    RW_MAX_DEGREE = 6,
    RW_MAX_TERMS = 16,
    RW_MAX_WEIGHT = 96,
    RW_MAX_COMPOUNDS = 16,
    RW_MAX_DIM_NESTING = 48,
    RW_MAX_RELATIONS = 24,
    RW_MAX_LESSONS = 4096,
};

typedef enum rw_atom_kind {
    RW_ATOM_INPUT,   // a size of one of the model's inputs
    RW_ATOM_UNKNOWN, // any other symbol
    RW_ATOM_MIN,
    RW_ATOM_MAX,
    RW_ATOM_BROADCAST,
    RW_ATOM_QUOTIENT, // rounded down
    RW_ATOM_FALLBACK, // `a`, or `b` if `a` is 0
} rw_atom_kind;

// What an expression is made of, at any depth.
typedef struct rw_makeup {
    uint32_t newest_unknown, newest_input; // serial numbers, or 0
    uint32_t weight, compounds;            // all its atoms and the compound ones, counting repeats
    bool local;                            // it has a symbol that belongs to a subgraph
} rw_makeup;

typedef struct rw_atom {
    const char *name; // of an input's size, if it has one
    rw_atom_kind kind;
    uint32_t serial; // of a symbol
    rw_dim a, b;
    rw_dim self;
    rw_makeup makeup;
    uint64_t hash; // of its structure, so that it does not depend on when it was made
    bool exact;    // a quotient that is proved to leave no remainder
    bool replaced;
    rw_dim replacement;
} rw_atom;

typedef struct rw_term {
    int64_t coefficient;
    int degree;
    rw_atom *factors[RW_MAX_DEGREE]; // sorted
} rw_term;

// A value that has `dim` as one of its sizes.
typedef struct rw_dim_source {
    rw_value *value;
    int axis;
    rw_dim dim;
    struct rw_dim_source *next;
} rw_dim_source;

// The part of a polynomial that changes. A member with an epoch is a cache, valid in that epoch.
typedef struct rw_memo {
    rw_interval learned;
    uint32_t resolved_epoch, range_epoch, sources_epoch;
    rw_dim resolved;
    rw_interval range;
    rw_dim_source *first_source, *last_source;
} rw_memo;

struct rw_terms {
    rw_dims *dims;
    rw_memo *memo;
    uint64_t hash;
    rw_makeup makeup;
    int count;
    const rw_term *items; // the leading term first
};

typedef struct rw_origins rw_origins; // defined by runtime/print

struct rw_dims {
    rw_model *model;
    rw_map polynomials, atoms, names, elements;
    uint32_t serial; // of the newest symbol, or shape of unknown rank
    uint32_t epoch;  // advances with each thing learned
    int nesting;
    bool guessing; // the facts being inferred are a trial, and will be erased
    const rw_terms *relations[RW_MAX_RELATIONS]; // sums that have a learned range
    int relation_count;
    RW_VECTOR(rw_dim_source *) sources;
    size_t indexed_sources;
    uint32_t sources_epoch;
    rw_origins *origins;
};

// ---- Polynomials (terms.c)
//
// These take what has been learned into no account. They give RW_NO_DIM on passing a limit, and
// when they are given it.

extern const rw_terms rw_no_terms;
#define RW_NO_DIM ((rw_dim){.terms = &rw_no_terms})

static inline bool rw_dim_failed(rw_dim dim) {
    return dim.terms == &rw_no_terms;
}

static inline bool rw_dim_same(rw_dim a, rw_dim b) {
    return a.terms == b.terms && a.offset == b.offset;
}

static inline bool rw_dim_is(rw_dim dim, int64_t number) {
    return !dim.terms && dim.offset == number;
}

static inline rw_makeup rw_dim_makeup(rw_dim dim) {
    return dim.terms ? dim.terms->makeup : (rw_makeup){0};
}

static inline bool rw_atom_is_symbol(const rw_atom *atom) {
    return atom->kind <= RW_ATOM_UNKNOWN;
}

// A polynomial under construction. Its terms are sorted, and the constant is one of them.
typedef struct rw_sum {
    int count; // -1 once it has failed
    rw_term items[RW_MAX_TERMS + 1];
} rw_sum;

void rw_sum_add(rw_sum *sum, rw_dim dim, int64_t factor);

rw_dim rw_symbol(rw_dims *dims, rw_atom_kind kind, const char *name, rw_interval range, bool local);
rw_atom *rw_compound(rw_dims *dims, rw_atom_kind kind, rw_dim a, rw_dim b); // NULL if too large
rw_atom *rw_dim_atom(rw_dim dim); // the atom that it is, or NULL

rw_dim rw_term_dim(rw_dims *dims, const rw_term *term);
rw_term rw_term_without(const rw_term *term, int factor);
bool rw_term_divide(const rw_term *a, const rw_term *b, rw_term *quotient);

rw_dim rw_poly_add(rw_dims *dims, rw_dim a, rw_dim b, int64_t factor); // a + b * factor
rw_dim rw_poly_multiply(rw_dims *dims, rw_dim a, rw_dim b);
rw_dim rw_poly_divide(rw_dims *dims, rw_dim a, rw_dim b); // fails if it leaves a remainder
rw_dim rw_poly_common_factor(rw_dims *dims, rw_dim a, rw_dim b);

// A well-founded order: numbers, then what the inputs settle, then unknowns by age.
bool rw_dim_simpler(rw_dim a, rw_dim b);

// ---- Simplifying (simplify.c)

rw_dim rw_resolve_symbolic(rw_dim dim);

// The simplest form of a dimension, given all that has been learned. Makes no symbol.
static inline rw_dim rw_resolve(rw_dim dim) {
    return dim.terms ? rw_resolve_symbolic(dim) : dim;
}

// The simplest form of a compound atom of resolved operands.
rw_dim rw_simplify(rw_dims *dims, rw_atom_kind kind, rw_dim a, rw_dim b);

// ---- Ranges (range.c), of resolved dimensions

rw_interval rw_range_of(rw_dim dim);
bool rw_at_most(rw_dims *dims, rw_dim a, rw_dim b);

// Whether `a` being this number proves that `b` is too.
bool rw_implies(rw_dims *dims, rw_dim a, rw_dim b, int64_t number);

// Remembers that a dimension is within a range, for every input that the model accepts.
void rw_learn_range(rw_dims *dims, rw_dim dim, rw_interval range);

// ---- Learning equalities (learn.c)

void rw_learn_equal(rw_dims *dims, rw_dim a, rw_dim b);
void rw_learn_divisible(rw_dims *dims, rw_dim a, rw_dim b);

// ---- Beyond dim.h (dim.c)

rw_dim rw_dim_fallback(rw_dims *dims, rw_dim a, rw_dim b);
rw_interval rw_dim_range(rw_dim dim);

// rw_resolve for callers whose trap may not be armed: if memory runs out, it gives `dim` back.
rw_dim rw_resolve_safely(rw_dim dim);

// Notes where a value's sizes can be read at run time (emit.c).
void rw_note_sources(rw_value *value);
