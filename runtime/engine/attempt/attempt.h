// One try of one rule at one node: the state that the matcher, the evaluator and the builder share.
#pragma once

#include "rewire/trace.h"
#include "runtime/engine/edit/edit.h"
#include "runtime/engine/plan/index.h"

typedef struct rw_choice rw_choice;   // defined by match.c
typedef struct rw_tracing rw_tracing; // defined by tracing.c

typedef struct rw_matched {
    rw_node *node;
    rw_index span;
    bool kept;
} rw_matched;

typedef struct rw_substitution {
    rw_value *old, *value;
    rw_index span;
} rw_substitution;

// A node that the replacement asked for.
typedef struct rw_built {
    rw_node *node;
    bool is_new;   // if not, it is an equal node that was there already
    bool for_dims; // it computes dimensions, and is `settled` if the rewrite commits
} rw_built;

// An assumption that a match needs and does not have.
typedef struct rw_withheld {
    const char *name; // NULL if there is none
    rw_index span;
} rw_withheld;

typedef struct rw_attempt {
    // For the whole run.
    rw_model *model;
    const rw_options *options;
    const rw_plan *plan;
    rw_editor *editor;
    rw_tracing *tracing; // NULL if there is no tracer
    bool verbatim;       // make nodes as they are written, unmerged and unfolded, as examples need
    unsigned sketching;  // how many bodies of private operators are being built, to be taken away
    bool for_facts;      // the node being sketched takes the facts of its body

    rw_rule *rule;
    const rw_bound_pack *pack;
    const rw_pack *tables;
    const rw_table_form *form;
    rw_node *root; // new nodes go just before it
    size_t fuel;

    // Sized once, from the plan. Between attempts, every slot is unbound.
    rw_datum *slots;
    rw_index *trail; // the slots that are bound, oldest first
    rw_matched *matched;
    rw_choice *choices;
    size_t trail_count, matched_count, choice_count;
    size_t matched_capacity; // which only a match of siblings outgrows
    const rw_table_step *step;
    size_t steps_passed;
    bool doubted;      // some step was neither proved nor refuted
    rw_datum expected; // by the last RW_STEP_EQUAL

    rw_withheld withheld;
    unsigned folding;          // how many fold() calls enclose the expression being built
    RW_VECTOR(rw_built) built; // each after those that it reads
    RW_VECTOR(rw_node *) made; // while a rewrite commits: the new nodes that stay
    RW_VECTOR(rw_substitution) replacements;
} rw_attempt;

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

static inline void rw_unbind_to(rw_attempt *attempt, size_t trail_count) {
    while (attempt->trail_count > trail_count)
        attempt->slots[attempt->trail[--attempt->trail_count]].kind = RW_DATUM_UNBOUND;
}

static inline void rw_bind(rw_attempt *attempt, rw_index slot, rw_datum datum) {
    if (attempt->slots[slot].kind == RW_DATUM_UNBOUND)
        attempt->trail[attempt->trail_count++] = slot;
    attempt->slots[slot] = datum.kind == RW_DATUM_UNBOUND ? RW_NONE : datum;
}

// Charges for work, and fails once one attempt has done too much.
_Noreturn void rw_fail_on_fuel(const rw_attempt *attempt);
static inline void rw_burn(rw_attempt *attempt, size_t fuel) {
    if (fuel > attempt->fuel)
        rw_fail_on_fuel(attempt);
    attempt->fuel -= fuel;
}

// ---- repeat.c

void rw_match_gather(rw_attempt *attempt, const rw_table_step *step);
bool rw_match_each(rw_attempt *attempt, const rw_table_step *step);

// ---- params.c

// A node's parameter as it is written, or none.
rw_datum rw_param_given(rw_attempt *attempt, rw_datum node, const rw_table_param *param);
rw_datum rw_param_default(rw_attempt *attempt, const rw_bound_op *op, rw_index key);

// A node's parameter as rules see it: with its default, and its axes counted from the front. One
// that has only an implied default is none, and carries that list for rw_spelled_out.
rw_datum rw_param_read(rw_attempt *attempt, rw_datum node, rw_index key);

static inline rw_datum rw_spelled_out(rw_datum datum) {
    return datum.kind == RW_DATUM_NONE && datum.count ? rw_items_datum(datum.items, datum.count)
                                                      : datum;
}

bool rw_param_is_at_default(rw_attempt *attempt, rw_datum node, const rw_table_param *param,
                            rw_datum *found);

// The name of something a node has that is not declared, or if `strict`, that is outside the keys
// in `mentioned` and not at its default. NULL if there is none.
const char *rw_param_stray(rw_attempt *attempt, rw_datum node, uint32_t mentioned, bool strict,
                           rw_datum *found);

// ---- implied.c

// The list that an attribute stands for when it is absent, if that depends on the node; or none.
rw_datum rw_implied_default(rw_model *model, const rw_node *node, const char *name);

// ---- fold_steps.c

// The constant that a value comes to by folding the nodes in `built`, or else the value itself.
rw_value *rw_fold_steps(rw_attempt *attempt, rw_value *value);

// ---- evaluate.c, builtins.c and tensor_builtins.c

rw_datum rw_evaluate(rw_attempt *attempt, rw_index index);

// Of all but `and`, `or` and `??`, which do not evaluate every argument.
rw_datum rw_builtin_apply(rw_attempt *attempt, rw_builtin builtin, const rw_datum *arguments);
rw_datum rw_tensor_builtin_apply(rw_attempt *attempt, rw_builtin builtin,
                                 const rw_datum *arguments);

// ---- zero_sign.c

// False only if no output can depend on the sign of a zero in `value`, but for the sign of a zero.
bool rw_zero_sign_matters(rw_model *model, const rw_value *value);

// ---- build.c and convert.c

// Evaluates an RW_EXPR_NODE.
rw_datum rw_build_node(rw_attempt *attempt, const rw_table_expr *expr);

// Takes back all but the first `kept` of the nodes in `built`.
void rw_build_undo(rw_attempt *attempt, size_t kept);

// The first result of a standard operator that computes dimensions. See rw_emitter.
rw_value *rw_build_for_dims(void *attempt, const char *op, rw_value *const *operands,
                            size_t operand_count, const rw_attribute *attributes,
                            size_t attribute_count);

// A tensor, or a number or list made into one. With RW_UNKNOWN, it has its natural type. NULL if
// the type cannot hold it, or a dimension in it cannot be computed.
rw_value *rw_convert_to_tensor(rw_attempt *attempt, rw_datum datum, rw_type type);
bool rw_convert_to_attribute(rw_attempt *attempt, rw_datum datum, rw_param_kind kind,
                             rw_attribute *attribute);

// ---- rewrite.c

// Applies the first of the matched rule's rewrites that is valid, and returns whether there was
// one.
bool rw_rewrite(rw_attempt *attempt);

// ---- targets.c

bool rw_is_lowered(const rw_attempt *attempt, const rw_op *op);

// Reports a limit of the target that a new node is not proved to be within.
bool rw_is_within_limits(rw_attempt *attempt, rw_node *node, rw_index span);

// ---- declared.c

// As rw_facts_infer, with what the packs declare of the node's operator.
bool rw_infer(const rw_attempt *outer, rw_node *node, bool original);

// ---- bodies.c

// Gives the results of a node the facts of its body.
void rw_infer_from_body(const rw_attempt *outer, rw_node *node);

// Whether a private operator's body can be built for this node, and agrees with its facts.
bool rw_body_fits(const rw_attempt *outer, rw_node *node);

// ---- example.c

// Evaluates an RW_EXPR_INPUT.
rw_datum rw_example_input(rw_attempt *attempt, const rw_table_expr *expr);
