// What packs declare of an operator: its shapes, its body, and what the target says of it.
#pragma once

#include "runtime/engine/attempt/attempt.h"

// ---- declared.c

// As rw_facts_infer, with what the packs declare of the node's operator. It is an editor's `infer`.
bool rw_infer(const void *attempt, rw_node *node, bool original);

// ---- bodies.c

// Gives the results of a node the facts of its body.
void rw_infer_from_body(const rw_attempt *outer, rw_node *node);

// Whether a private operator's body can be built for this node, and agrees with its facts.
bool rw_body_fits(const rw_attempt *outer, rw_node *node);

// ---- targets.c

bool rw_is_lowered(const rw_attempt *attempt, const rw_op *op);

// Reports a limit of the target that a new node is not proved to be within.
bool rw_is_within_limits(rw_attempt *attempt, rw_node *node, rw_index span);
