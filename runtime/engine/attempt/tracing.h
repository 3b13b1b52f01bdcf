// How the engine reports to tracers. An attempt may fail in many ways as it backtracks; the one
// that got furthest is kept, and sent when the attempt ends.
#pragma once

#include "runtime/engine/attempt/attempt.h"

// The parts of a miss that its reporter fills in.
typedef struct rw_miss {
    rw_text expected, found;
    const char *message;
    const rw_node *node, *other_user;
} rw_miss;

rw_tracing *rw_tracing_new(rw_model *model,
                           const rw_options *options); // NULL if there is no tracer

// If not, the rules that cannot match at a node need not be tried there. `tracing` may be NULL.
bool rw_traces_misses(const rw_tracing *tracing);

rw_miss *rw_trace_miss(rw_attempt *attempt, rw_cause cause, rw_index span);

// Returns a miss to fill in, or NULL if nothing is tracing or the attempt has got further before.
static inline rw_miss *rw_miss_at(rw_attempt *attempt, rw_cause cause, rw_index span) {
    return attempt->tracing ? rw_trace_miss(attempt, cause, span) : NULL;
}

// Reports the failure of the attempt's current step, by reading it again.
void rw_trace_step_miss(rw_attempt *attempt, rw_truth verdict);

// Reports a condition that was not proved, with the names that it reads.
void rw_trace_guard_miss(rw_attempt *attempt, const rw_table_expr *condition, const char *message,
                         rw_cause cause);

void rw_trace_print_target(rw_text *text, const rw_attempt *attempt);

void rw_trace_phase(rw_tracing *tracing, const char *phase);
void rw_trace_only_rewrites(rw_tracing *tracing); // from now on
void rw_trace_begin(rw_attempt *attempt);
void rw_trace_send(rw_attempt *attempt, rw_event_kind kind);

// If the miss being kept is that `value` has another operator than expected, adds one more to
// those.
bool rw_trace_widen_miss(rw_attempt *attempt, const rw_value *value, const rw_op *op);
