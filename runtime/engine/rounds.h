// What one pass over the phases leaves undone: a late phase may make what an early one matches, and
// the new nodes may prove more than the old. So the phases run again, on what has changed for them.
#pragma once

#include "runtime/engine/edit/edit.h"
#include "runtime/engine/plan/plan.h"

// A phase of the user's that has ended stays so, as later rules may count on that.
bool rw_rounds_may_repeat(const rw_plan *plan);

// Infers every node again, as if it had been loaded. If that teaches anything, queues them all as
// edited, and returns true.
bool rw_rounds_relearn(rw_editor *editor);

// Sets each node's `nearness` to the edits made when the editor's clock was `since` or later, and
// returns whether there were any.
bool rw_rounds_measure(rw_model *model, uint32_t since);
