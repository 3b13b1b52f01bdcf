// Where the facts were lost: the node behind each size that has no name, and behind each type or
// rank that is unknown.
#pragma once

#include "runtime/graph/graph.h"
#include "support/text.h"

// Traces the sizes that are new since the last call, while the nodes that gave them are still
// there.
void rw_trace_origins(rw_model *model);

// Whether a value is of an unknown type or rank, and is a tensor as far as anyone can tell.
bool rw_facts_are_lost(const rw_value *value);

// A line, which starts with `margin`, for the names in `shown` that Rewire made up.
void rw_print_legend(rw_text *text, const rw_model *model, const char *shown, const char *margin);
