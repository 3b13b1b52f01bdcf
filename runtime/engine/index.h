// The rules that are active in a phase, indexed by their root's operator and then by what their
// patterns require below it, so that a rule that cannot match at a node costs nothing there.
#pragma once

#include "runtime/engine/plan.h"

typedef struct rw_sieve rw_sieve;

typedef struct rw_candidate {
    rw_rule *rule;
    const rw_table_form *form;
    uint32_t depth; // the nodes on the pattern's longest path
} rw_candidate;

struct rw_op_rules {
    const rw_bound_op *declaration;
    RW_VECTOR(rw_candidate) candidates; // in the order in which they are tried
    size_t lasting;                     // how many of those stay active in later phases
    rw_sieve *sieves[2]; // for the rules that last, and for those of this phase alone
};

typedef struct rw_rule_index {
    rw_map branches;
    uint32_t depth, lasting_depth; // the greatest among the active rules, and among those that last
    RW_VECTOR(uint32_t) passed;
} rw_rule_index;

// Drops the last phase's rules unless they are `always`, and adds this one's. Returns whether it
// has any.
bool rw_index_enter_phase(rw_rule_index *index, rw_model *model, const rw_plan *plan, size_t phase);

// Fills `index->passed` with the places, in order, of the candidates that might match at a node.
void rw_index_sift(rw_rule_index *index, const rw_node *node, bool keep_all);
