// What the main graph declares of its inputs, outputs and inner values, for a run that is asked to
// change that.
#pragma once

#include "runtime/graph/graph.h"

rw_declaration rw_value_declaration(const rw_value *value);
rw_declaration rw_output_declaration(const rw_model *model, size_t index);
const char *rw_output_name(const rw_model *model, size_t index);
const rw_tensor *rw_input_default(const rw_value *input); // NULL if it has none

// What the facts say of a value, in numbers and the names of the inputs' sizes. Where they say
// nothing, `declared` stands.
rw_declaration rw_best_declaration(const rw_value *value, const rw_declaration *declared);

// These keep the rest of a declaration, such as its doc string, and do nothing if the type is
// unknown.
void rw_declare_value(rw_value *value, const rw_declaration *declaration);
void rw_declare_output(rw_model *model, size_t index, const rw_declaration *declaration);

// Makes these named values of the main graph its only outputs.
void rw_choose_outputs(rw_model *model, rw_value *const *values, size_t count);

// Forgets what a subgraph declares of one of its outputs. Its sink is the caller's to mend.
void rw_undeclare_output(rw_graph *graph, size_t index);

// Takes inputs off the main graph: those that have a default, which becomes a constant, or those
// that nothing reads.
void rw_freeze_defaults(rw_model *model);
void rw_drop_unread_inputs(rw_model *model);
