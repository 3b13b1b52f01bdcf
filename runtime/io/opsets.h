// What a change of the standard opset means for a model's message.
#pragma once

#include "runtime/graph/graph.h"

// Has the model and its local functions import this opset. No node changes.
void rw_set_opset(rw_model *model, int64_t opset);

// Raises the IR version to the one that came with the model's opset.
void rw_suit_ir_version(rw_model *model);

// Calls `visit` with each standard operator in what Rewire cannot edit: the local functions that a
// node still calls, and its opaque graphs.
typedef void rw_sealed_visitor(void *context, rw_node *holder, const rw_op *op);
void rw_walk_sealed_operators(rw_model *model, rw_sealed_visitor *visit, void *context);
