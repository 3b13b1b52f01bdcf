// Evaluating guards and replacements.
#pragma once

#include "runtime/engine/attempt/attempt.h"

// ---- evaluate.c, builtins.c and tensor_builtins.c

rw_datum rw_evaluate(rw_attempt *attempt, rw_index index);

// Of all but `and`, `or` and `??`, which do not evaluate every argument.
rw_datum rw_builtin_apply(rw_attempt *attempt, rw_builtin builtin, const rw_datum *arguments);
rw_datum rw_tensor_builtin_apply(rw_attempt *attempt, rw_builtin builtin,
                                 const rw_datum *arguments);

// ---- surroundings.c. docs/language.md has the meanings.

rw_value *rw_nearest(rw_model *model, const rw_value *value, const char *name);
rw_datum rw_border(rw_model *model, rw_value *value, rw_datum operators);

// ---- zero_sign.c

// False only if no output can depend on the sign of a zero in `value`, but for the sign of a zero.
bool rw_zero_sign_matters(rw_model *model, const rw_value *value);
