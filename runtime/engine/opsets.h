// Raising a model's standard opset, by the rules in the phases that are named `opset_N`.
#pragma once

#include "runtime/engine/attempt/attempt.h"

// Fails with RW_ERROR_ARGUMENT unless the plan's opset is one that the model may be raised to.
void rw_check_opset(rw_model *model, const rw_plan *plan);

// Raises a prepared model to the plan's opset, and makes the plan again for it. The model then has
// to be prepared again. Fails, naming the highest opset that works, if a node cannot be raised.
void rw_raise_opset(rw_attempt *attempt, rw_plan *plan);
