#pragma once

#include "runtime/engine/plan/plan.h"

// Counts the operators of a model that is about to be rewritten.
rw_stats *rw_stats_begin(rw_model *model);
void rw_stats_end(rw_stats *stats, rw_model *model, const rw_plan *plan);
