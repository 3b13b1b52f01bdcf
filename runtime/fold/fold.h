// Constant folding: the values of operators whose operands are constants.
#pragma once

#include "runtime/graph/graph.h"

typedef enum rw_fold_policy {
    RW_FOLD_SMALL,      // only if operands and results are all small tensors
    RW_FOLD_IF_NO_LOSS, // within the growth budget, counting operands that have no other user
    RW_FOLD_ALWAYS,     // whatever the size, as a rule's fold() asks
} rw_fold_policy;

typedef enum rw_fold_outcome { RW_FOLDED, RW_FOLD_IMPOSSIBLE, RW_FOLD_TOO_LARGE } rw_fold_outcome;

// Stores a tensor for each of a node's results that is not omitted, and edits nothing. Large
// results are recipes. A node that is invalid, or on which runtimes disagree, is
// RW_FOLD_IMPOSSIBLE.
rw_fold_outcome rw_fold(const rw_node *node, rw_fold_policy policy, const rw_tensor **results);
