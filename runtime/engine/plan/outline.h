// What a rule's steps require of a graph, worked out without running them.
#pragma once

#include "runtime/engine/plan/plan.h"

enum { RW_MAX_TESTS = 8 };

typedef enum rw_test_kind {
    RW_TEST_OPERATOR,
    RW_TEST_CONSTANT,
    RW_TEST_NUMBER,
    RW_TEST_KINDS
} rw_test_kind;

// "Some operand of a node is made by this operator", "is a constant", or "is this number".
typedef struct rw_test {
    uint32_t parent; // 0 is the root, and N the node that the Nth test found
    rw_test_kind kind;
    uint64_t key; // the operator's `id`, 0, or an rw_number_key
} rw_test;

typedef struct rw_outline {
    const rw_bound_op *root; // may be NULL if something is awaited
    const rw_op *awaited;    // one that the model has not used, and without which this is no match
    rw_test tests[RW_MAX_TESTS];
    uint32_t test_count;
} rw_outline;

uint64_t rw_number_key(double number);

// Visits outlines such that every match of the form passes all the tests of at least one that
// awaits nothing, until the model uses an operator that one awaits.
typedef void rw_outline_visitor(void *context, const rw_outline *outline);
void rw_outline_form(rw_arena *scratch, const rw_bound_pack *pack, const rw_table_form *form,
                     rw_outline_visitor *visit, void *context);

// The number of nodes on the pattern's longest path.
uint32_t rw_form_depth(rw_arena *scratch, const rw_pack *tables, const rw_table_form *form);

static inline void rw_deepen(uint32_t *depth, uint32_t at_least) {
    *depth = at_least > *depth ? at_least : *depth;
}
