#pragma once

#include "runtime/engine/plan/options.h"

// Gives each node whose operator has a body a local function that computes it.
void rw_add_functions(rw_model *model, const rw_options *options);
