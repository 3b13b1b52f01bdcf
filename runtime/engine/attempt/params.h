// A node's operands and attributes, as rules see them.
#pragma once

#include "runtime/engine/attempt/attempt.h"

// ---- params.c

// A node's parameter as it is written, or none.
rw_datum rw_param_given(rw_attempt *attempt, rw_datum node, const rw_table_param *param);
rw_datum rw_param_default(rw_attempt *attempt, const rw_bound_op *op, rw_index key);

// A node's parameter as rules see it: with its default, and its axes counted from the front. One
// that has only an implied default is none, and carries that list for rw_spelled_out.
rw_datum rw_param_read(rw_attempt *attempt, rw_datum node, rw_index key);

static inline rw_datum rw_spelled_out(rw_datum datum) {
    return datum.kind == RW_DATUM_NONE && datum.count ? rw_items_datum(datum.items, datum.count)
                                                      : datum;
}

bool rw_param_is_at_default(rw_attempt *attempt, rw_datum node, const rw_table_param *param,
                            rw_datum *found);

// The name of something a node has that is not declared, or if `strict`, that is outside the keys
// in `mentioned` and not at its default. NULL if there is none.
const char *rw_param_stray(rw_attempt *attempt, rw_datum node, uint32_t mentioned, bool strict,
                           rw_datum *found);

// ---- implied.c

// The list that an attribute stands for when it is absent, if that depends on the node; or none.
rw_datum rw_implied_default(rw_model *model, const rw_node *node, const char *name);

// Whether a list of steps is all ones, as they are in the versions that have no such parameter.
bool rw_is_implied_step(const char *name, rw_datum datum);
