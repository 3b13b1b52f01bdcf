// Decides whether a planned fold is worth its bytes and its time. docs/folding.md has the limits.
#pragma once

#include "runtime/fold/plan.h"

// `plans` has one plan for each of the node's results. If the policy allows them, `*growth` is what
// the model's `folded_growth` becomes once they are folded.
bool rw_budget_allows(const rw_fold_plan *plans, rw_fold_policy policy, uint64_t *growth);
