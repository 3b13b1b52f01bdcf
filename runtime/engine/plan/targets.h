// The target of a run: its ancestors, and what the packs say of them.
#pragma once

#include "rewire/tables.h"
#include "runtime/engine/plan/options.h"

#define RW_UNRELATED SIZE_MAX

typedef struct rw_lineage {
    RW_VECTOR(const char *) names; // the target, and then its ancestors
    bool is_bare;                  // it is declared without `extends`
} rw_lineage;

// A pack of any ABI that this library reads, with no rows in the tables that it lacks.
rw_pack rw_pack_widened(const rw_pack *pack);

// Fails if no pack of the options declares the target.
rw_lineage rw_lineage_of(rw_arena *arena, const rw_options *options, const char *target);

// How many generations up a target is, or RW_UNRELATED.
size_t rw_lineage_distance(const rw_lineage *lineage, const char *target);

// Whether the limits in the shipped files bind other rules than the shipped ones.
bool rw_lineage_limits_all(const rw_lineage *lineage);

// The target that a rule's phase is for, or NULL.
const char *rw_rule_target(const rw_pack *tables, const rw_table_rule *rule);

// Whether a rule of `tables` is in a phase for some other target.
bool rw_lineage_excludes(const rw_lineage *lineage, const rw_pack *tables,
                         const rw_table_rule *rule);

static inline bool rw_is_switch(const rw_table_clause *clause) {
    return clause->kind == RW_CLAUSE_DISABLE || clause->kind == RW_CLAUSE_ENABLE;
}

// Whether a DISABLE or ENABLE of `holder` names a rule of `tables`.
bool rw_switch_names(const rw_pack *holder, const rw_table_clause *clause, const rw_pack *tables,
                     const rw_table_rule *rule);

// Whether a rule is on before the options have their say.
bool rw_lineage_enables(const rw_lineage *lineage, const rw_options *options, const rw_pack *tables,
                        const rw_table_rule *rule);
