// One try of one rule at one node: the state that the matcher, the evaluator and the builder share.
#pragma once

#include "rewire/trace.h"
#include "runtime/engine/edit/edit.h"
#include "runtime/engine/plan/operators.h"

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
    // Evaluates an RW_EXPR_INPUT. NULL outside an example.
    rw_datum (*input)(struct rw_attempt *attempt, const rw_table_expr *expr);
    unsigned sketching; // how many bodies of private operators are being built, to be taken away
    bool for_facts;     // the node being sketched takes the facts of its body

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
