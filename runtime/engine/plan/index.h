// The rules of a run, indexed by their root's operator, by their phase and then by what their
// patterns require below the root, so that a rule that cannot match at a node costs nothing there.
#pragma once

#include "runtime/engine/plan/operators.h"

typedef struct rw_rule_index {
    rw_map branches;
    size_t phase;               // the current one
    uint32_t *depths;           // by phase: the greatest among its rules, or 0 if it has none
    uint32_t depth;             // the greatest among the active rules
    RW_VECTOR(uint64_t) passed; // a bit for each of an operator's candidates
} rw_rule_index;

void rw_index_make(rw_rule_index *index, rw_model *model, const rw_plan *plan);

// Makes a phase's rules active, beside those of the earlier phases that are `always`.
void rw_index_enter_phase(rw_rule_index *index, const rw_plan *plan, size_t phase);

// The greatest depth among the current phase's own rules at an operator, or 0 if it has none.
uint32_t rw_index_depth_at(const rw_rule_index *index, const rw_op *op);

// Whether any active rule has this operator for its root.
bool rw_index_has_root(const rw_rule_index *index, const rw_op *op);

// Finds the active candidates that might match at a node, or with `keep_all` every one. Those of
// the current phase must be at least `own_depth` deep, and the others `depth`.
void rw_index_sift(rw_rule_index *index, const rw_node *node, uint32_t depth, uint32_t own_depth,
                   bool keep_all);

// Takes the first of the candidates found that is left, or returns NULL.
const rw_candidate *rw_index_take(rw_rule_index *index, const rw_node *node);
