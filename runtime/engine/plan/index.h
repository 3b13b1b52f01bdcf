// The rules that are active in a phase, indexed by their root's operator and then by what their
// patterns require below it, so that a rule that cannot match at a node costs nothing there.
#pragma once

#include "runtime/engine/plan/operators.h"

typedef struct rw_rule_index {
    rw_map branches;
    uint32_t depth, lasting_depth; // the greatest among the active rules, and among those that last
    bool lasting;                  // whether this phase's rules do
    RW_VECTOR(uint64_t) passed;    // a bit for each of an operator's candidates
} rw_rule_index;

// Drops every rule, for the phases to begin again.
void rw_index_clear(rw_rule_index *index, const rw_model *model);

// Drops the last phase's rules unless they are `always`, and adds this one's. Returns whether it
// has any.
bool rw_index_enter_phase(rw_rule_index *index, rw_model *model, const rw_plan *plan, size_t phase);

// Finds the candidates that might match at a node. It may leave out those that are not `distance`
// deep, unless they are of this phase and the node is `unseen`. With `keep_all`, it finds every
// one.
void rw_index_sift(rw_rule_index *index, const rw_node *node, uint32_t distance, bool unseen,
                   bool keep_all);

// Takes the first of the candidates found that is left, or returns NULL.
const rw_candidate *rw_index_take(rw_rule_index *index, const rw_node *node);
