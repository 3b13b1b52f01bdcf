// Local functions that a run adds to a model, so that any runtime can run a target's operators.
#pragma once

#include "runtime/graph/graph.h"

// A model of one node like this one, but without attributes, whose operands are its inputs. They
// keep their types and fixed sizes, and which of their other sizes are equal. NULL if out of
// memory.
rw_model *rw_probe_new(const rw_node *node);

// Whether a node calls a function that the model came with, other than one made as below.
bool rw_calls_own_function(const rw_node *node);

// Forgets the functions that an earlier run made for an operator.
void rw_undefine(rw_model *model, const rw_op *op);

// Makes a node call a function that does what its probe did when it was saved as `bytes`.
void rw_define(rw_node *node, const void *bytes, size_t size);
