// What runtime/examples needs of the engine.
#pragma once

#include "rewire/rewire.h"
#include "rewire/tables.h"

// Builds an example of a rule as an ONNX file, in memory that the caller passes to free(). The
// options must hold the example's pack alone, and they gain a tracer: they serve for nothing after.
void *rw_example_build(rw_options *options, const rw_table_rule *rule,
                       const rw_table_example *example, size_t *size, rw_error *error);

// Has traced runs of one pack set `failed[i]` when the RW_EXPR_WHERE at index i is not proved.
void rw_options_watch_guards(rw_options *options, bool *failed);
