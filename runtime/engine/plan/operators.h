// What a run holds for each operator: what its packs declare of it, and the rules rooted at it.
#pragma once

#include "runtime/engine/plan/plan.h"

typedef struct rw_shelf rw_shelf; // the candidates of one phase; defined by index.c

typedef struct rw_candidate {
    rw_rule *rule;
    const rw_table_form *form;
    uint32_t depth; // the nodes on the pattern's longest path
} rw_candidate;

typedef struct rw_bound_clause {
    const rw_bound_pack *pack;
    const rw_table_clause *table;
    size_t distance; // of its target from the run's
} rw_bound_clause;

struct rw_op_rules {
    const rw_bound_op *declaration;
    const rw_bound_op *stating; // the declaration that states `shapes`, or NULL
    const rw_table_meaning *shapes;
    RW_VECTOR(rw_candidate) bodies; // the first that can be built applies
    RW_VECTOR(rw_bound_clause) limits, lowerings;
    bool is_lacked;

    RW_VECTOR(rw_candidate) candidates; // in the order in which they are tried
    rw_shelf *shelves;                  // the latest phase first
};
