// The stage that changes a model's inputs and outputs as the options ask, and shows its outputs to
// rules. A name or value that does not fit the model fails the run with RW_ERROR_ARGUMENT.
#pragma once

#include "runtime/engine/edit/edit.h"
#include "runtime/engine/interface/request.h"
#include "runtime/engine/plan/index.h"
#include "runtime/engine/plan/options.h"

// An output that is cut, and the value that it was.
typedef struct rw_sliced_output {
    const char *text;
    rw_slice_request request;
    rw_value *whole;
} rw_sliced_output;

typedef struct rw_interface {
    rw_model *model;
    const rw_options *options;
    RW_VECTOR(rw_sliced_output) sliced;
    RW_VECTOR(size_t) new_outputs; // the places of those that are cut, or were inner values
} rw_interface;

// ---- The steps of a run (interface.c)

bool rw_interface_is_asked(const rw_options *options);

// Before the model is prepared, as its facts follow from its inputs and from the nodes that run.
void rw_interface_change(rw_interface *self);

// Once it is prepared.
void rw_interface_check(const rw_interface *self);

// After the last rule: drops the inputs that it freed, and declares what other tools cannot infer.
void rw_interface_finish(const rw_interface *self);

// ---- Inputs' sizes (sizes.c)

void rw_restate_sizes(rw_model *model, const rw_options *options);

// ---- Outputs (outputs.c)

void rw_keep_outputs(rw_interface *self);
void rw_slice_output(rw_interface *self, const char *text);
void rw_check_slice(rw_model *model, const rw_sliced_output *sliced);

// Puts an `Output` node before each output while a phase has a rule for one. Marking returns
// whether there is anything to unmark.
bool rw_mark_outputs(rw_editor *editor, const rw_rule_index *index);
void rw_unmark_outputs(rw_editor *editor);

// ---- Inner values (foreign.c)

void rw_declare_foreign_results(rw_model *model);

// ---- Refusals (choices.c)

// What the model has of some kind, for the message that refuses a name.
typedef struct rw_choices {
    rw_model *model;
    RW_VECTOR(const char *) names;
} rw_choices;

void rw_choices_add(rw_choices *choices, const char *name);
rw_choices rw_output_choices(rw_model *model);

// "the model has no WHAT "NAME"; its PLURAL are: ...".
_Noreturn void rw_refuse_name(const rw_choices *choices, const char *what, const char *name,
                              const char *plural);
