// From a match to an edit.
#pragma once

#include "runtime/engine/attempt/attempt.h"

// Applies the first of the matched rule's rewrites that is valid, and returns whether there was
// one.
bool rw_rewrite(rw_attempt *attempt);
