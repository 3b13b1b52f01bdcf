// Packs and options, bound to one model: which rules run in which phase, and what each operator in
// the tables is at the model's opsets.
#pragma once

#include "runtime/engine/plan/datum.h"
#include "runtime/engine/plan/targets.h"

typedef struct rw_bound_pack rw_bound_pack;

struct rw_bound_op {
    rw_op *op;
    const rw_bound_pack *pack;
    const rw_table_op *table;
    const rw_table_version *matching; // NULL if the operator is not declared at the model's opset
    const rw_table_version *emitting; // NULL if the target lacks it too
};

struct rw_bound_pack {
    rw_pack *tables; // a copy, with the versions that it takes from other packs
    rw_bound_op *ops;
    const rw_bound_pack *neutral; // the same pack, free of what the target lacks or adds
};

typedef struct rw_rule {
    rw_rule_stats stats; // first, so that rules are found by name
    const rw_bound_pack *pack;
    const rw_table_rule *table;
    size_t phase;
    int64_t opset;       // the N of a phase `opset_N`, which is not among the plan's; or 0
    size_t last_rewrite; // the run's count of rewrites when it last fired
} rw_rule;

typedef struct rw_phase {
    const char *name;
    bool always;
} rw_phase;

typedef struct rw_plan {
    const char *target;
    rw_lineage lineage;
    RW_VECTOR(rw_bound_pack *) packs;
    RW_VECTOR(rw_phase) phases; // the last is for the bodies of private operators
    RW_VECTOR(rw_rule *) rules; // those selected, in the order in which a phase tries them
    size_t last_phase;          // to run, before that of private operators
    bool idle;                  // every rule is disabled, so the model is left exactly as it is
    size_t most_slots, most_steps;

    int64_t opset;                    // that the model is to have
    int64_t newest_opset;             // of the target
    RW_VECTOR(rw_rule *) opset_rules; // none unless the options name an opset
} rw_plan;

// Fails, before anything is edited, on an option that names nothing or tables that cannot be used.
void rw_plan_make(rw_plan *plan, rw_model *model, const rw_options *options);

// The part of that which binds the packs and their operators (operators.c).
void rw_plan_bind_operators(rw_plan *plan, rw_model *model, const rw_options *options);

// Adds to the last phase the bodies that must take their nodes' places (operators.c).
void rw_plan_add_bodies(rw_plan *plan, rw_model *model, rw_bodies bodies);

// A view of a pack in which standard operators match as they are at another opset (operators.c).
const rw_bound_pack *rw_pack_matching_at(rw_model *model, const rw_bound_pack *pack, int64_t opset);

// The N of a rule in a phase `opset_N`, or 0.
int64_t rw_rule_opset(const rw_pack *tables, const rw_table_rule *rule);

// Whether a glob matches a rule's name or, if it has a dot, GROUP.NAME.
bool rw_glob_names(const char *glob, const char *group, const char *name);

// Fails unless a glob names some rule of the options' packs.
void rw_check_glob(rw_trap *trap, const rw_options *options, const char *glob);

// NULL if that version of the operator has no such parameter.
const rw_table_param *rw_param_by_key(const rw_bound_op *op, const rw_table_version *version,
                                      rw_index key);

// Whether an assumption is granted, and with what number.
bool rw_assumption_granted(const rw_options *options, const char *name, int64_t *number);

const rw_option *rw_host_guard(const rw_options *options, const char *name);

// As rw_check_glob, of each that chooses rules.
void rw_check_globs(rw_trap *trap, const rw_options *options);

bool rw_rule_is_selected(const rw_options *options, const rw_lineage *lineage,
                         const rw_pack *tables, const rw_table_rule *rule);
