// Matching: the machine that runs a form's steps.
#pragma once

#include "runtime/engine/attempt/attempt.h"

// ---- match.c

void rw_attempt_init(rw_attempt *attempt, rw_editor *editor, const rw_plan *plan,
                     const rw_options *options);

// Tries a rule at a node, and returns whether it rewrote the graph.
bool rw_attempt_run(rw_attempt *attempt, const rw_candidate *candidate, rw_node *root);

// An attempt of its own for one form or expression, untraced, in the model's scratch arena.
rw_attempt rw_attempt_aside(const rw_attempt *outer, const rw_bound_pack *pack,
                            const rw_table_form *form);

// Whether the form of such an attempt, which has no rewrites, matches at a node.
rw_truth rw_attempt_matches(rw_attempt *aside, rw_node *root);

// Runs steps until an ACCEPT or a NEXT passes, or only the oldest `choices` are left. With no step,
// it resumes at the newest choice.
bool rw_match_steps(rw_attempt *attempt, const rw_table_step *step, size_t choices);

// ---- repeat.c

void rw_match_gather(rw_attempt *attempt, const rw_table_step *step);
bool rw_match_each(rw_attempt *attempt, const rw_table_step *step);
