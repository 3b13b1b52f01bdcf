// Making the nodes and constants of a replacement.
#pragma once

#include "runtime/engine/attempt/attempt.h"

// ---- build.c and convert.c

// Evaluates an RW_EXPR_NODE.
rw_datum rw_build_node(rw_attempt *attempt, const rw_table_expr *expr);

// Takes back all but the first `kept` of the nodes in `built`.
void rw_build_undo(rw_attempt *attempt, size_t kept);

// The first result of a standard operator that computes dimensions. See rw_emitter.
rw_value *rw_build_for_dims(void *attempt, const char *op, rw_value *const *operands,
                            size_t operand_count, const rw_attribute *attributes,
                            size_t attribute_count);

// A tensor, or a number or list made into one. With RW_UNKNOWN, it has its natural type. NULL if
// the type cannot hold it, or a dimension in it cannot be computed.
rw_value *rw_convert_to_tensor(rw_attempt *attempt, rw_datum datum, rw_type type);
bool rw_convert_to_attribute(rw_attempt *attempt, rw_datum datum, rw_param_kind kind,
                             rw_attribute *attribute);

// ---- fold_steps.c

// The constant that a value comes to by folding the nodes in `built`, or else the value itself.
rw_value *rw_fold_steps(rw_attempt *attempt, rw_value *value);
