// A model's nodes and links at one moment, to tell later whether edits have only led back to it.
#pragma once

#include "runtime/graph/graph.h"

typedef struct rw_snapshot {
    rw_model *model;
    RW_VECTOR(rw_node *) nodes;     // sinks too, each after those that it reads
    RW_VECTOR(rw_value *) operands; // of all those nodes, in order
} rw_snapshot;

// The model must be sorted.
rw_snapshot rw_snapshot_take(rw_model *model);

// Returns whether the model has the snapshot's graph again. If so, each node that was made anew
// gets the name, notes and place of the one that it equals, so that the model is saved as it would
// have been.
bool rw_snapshot_restore(const rw_snapshot *snapshot);
