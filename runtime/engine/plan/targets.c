#include "runtime/engine/plan/targets.h"

#include <string.h>

#include "runtime/engine/plan/plan.h"

rw_pack rw_pack_widened(const rw_pack *pack) {
    rw_pack wide = {0};
    memcpy(&wide, pack, pack->abi == 1 ? offsetof(rw_pack, meanings) : sizeof wide);
    return wide;
}

static size_t clause_count(const rw_pack *pack) {
    return pack->abi == 1 ? 0 : pack->clauses_count;
}

static bool is_text(const rw_pack *pack, rw_index string, const char *text) {
    return strcmp(pack->strings[string], text) == 0;
}

// ---- Descent

// The first pack that declares a target, or NULL.
static const rw_pack *lister_of(const rw_options *options, const char *target) {
    RW_EACH_OPTION(option, options, RW_OPTION_PACK)
        for (size_t i = 0; i < option->pack->targets_count; i++)
            if (is_text(option->pack, option->pack->targets[i], target))
                return option->pack;
    return NULL;
}

static bool is_built_in(const char *target) {
    return strcmp(target, RW_DEFAULT_TARGET) == 0 || strcmp(target, RW_ROOT_TARGET) == 0;
}

static _Noreturn void fail_on_target(rw_arena *arena, const rw_options *options,
                                     const char *target) {
    char buffer[512];
    rw_text choices = rw_text_over(buffer, sizeof buffer);
    rw_text_add(&choices, RW_DEFAULT_TARGET);
    RW_EACH_OPTION(option, options, RW_OPTION_PACK) {
        for (size_t i = 0; i < option->pack->targets_count; i++) {
            const char *name = option->pack->strings[option->pack->targets[i]];
            if (!is_built_in(name) && lister_of(options, name) == option->pack)
                rw_text_format(&choices, ", %s", name);
        }
    }
    rw_fail(arena->trap, RW_ERROR_ARGUMENT, "there is no target \"%s\"; there are: %s, %s", target,
            buffer, RW_ROOT_TARGET);
}

// What the last pack that says so has it extend, or NULL.
static const char *stated_parent(const rw_options *options, const char *target) {
    const char *parent = NULL;
    RW_EACH_OPTION(option, options, RW_OPTION_PACK) {
        const rw_pack *pack = option->pack;
        for (size_t i = 0; i < clause_count(pack); i++)
            if (pack->clauses[i].kind == RW_CLAUSE_EXTENDS &&
                is_text(pack, pack->clauses[i].target, target))
                parent = pack->strings[pack->clauses[i].a];
    }
    return parent;
}

rw_lineage rw_lineage_of(rw_arena *arena, const rw_options *options, const char *target) {
    bool listed = lister_of(options, target), is_default = strcmp(target, RW_DEFAULT_TARGET) == 0;
    if (!listed && !is_built_in(target))
        fail_on_target(arena, options, target);
    rw_lineage lineage = {.is_bare = listed && !is_default && !stated_parent(options, target)};
    if (lineage.is_bare) {
        RW_PUSH(arena, &lineage.names, target);
        target = RW_DEFAULT_TARGET;
    }
    while (!is_built_in(target)) {
        if (rw_lineage_distance(&lineage, target) != RW_UNRELATED)
            rw_fail(arena->trap, RW_ERROR_RULES,
                    "the packs make the target \"%s\" its own ancestor", target);
        RW_PUSH(arena, &lineage.names, target);
        const char *parent = stated_parent(options, target);
        target = parent ? parent : RW_DEFAULT_TARGET;
    }
    if (strcmp(target, RW_DEFAULT_TARGET) == 0)
        RW_PUSH(arena, &lineage.names, RW_DEFAULT_TARGET);
    RW_PUSH(arena, &lineage.names, RW_ROOT_TARGET);
    return lineage;
}

size_t rw_lineage_distance(const rw_lineage *lineage, const char *target) {
    for (size_t i = 0; i < lineage->names.count; i++)
        if (strcmp(lineage->names.items[i], target) == 0)
            return i;
    return RW_UNRELATED;
}

// Users wrote rules for these targets before they had limits, and those rules must keep firing.
bool rw_lineage_limits_all(const rw_lineage *lineage) {
    const char *target = lineage->names.items[0];
    return !lineage->is_bare && strcmp(target, RW_DEFAULT_TARGET) != 0 &&
           strcmp(target, "ort") != 0;
}

// ---- Rules

const char *rw_rule_target(const rw_pack *tables, const rw_table_rule *rule) {
    for (size_t i = 0; i < clause_count(tables); i++)
        if (tables->clauses[i].kind == RW_CLAUSE_OWNS && tables->clauses[i].a == rule->name)
            return tables->strings[tables->clauses[i].target];
    return NULL;
}

bool rw_lineage_excludes(const rw_lineage *lineage, const rw_pack *tables,
                         const rw_table_rule *rule) {
    const char *target = rw_rule_target(tables, rule);
    return target && rw_lineage_distance(lineage, target) == RW_UNRELATED;
}

// The shipped files cannot know a user's rules, whatever those are called.
bool rw_switch_names(const rw_pack *holder, const rw_table_clause *clause, const rw_pack *tables,
                     const rw_table_rule *rule) {
    return rw_is_switch(clause) &&
           (rule->flags & RW_RULE_SHIPPED || !(clause->flags & RW_CLAUSE_SHIPPED)) &&
           rw_glob_names(holder->strings[clause->a], tables->strings[rule->group],
                         tables->strings[rule->name]);
}

// The lowest decides: a switch for every target, then that of the nearest; a user's first.
static size_t precedence(const rw_lineage *lineage, const rw_pack *holder,
                         const rw_table_clause *clause) {
    size_t shipped = (clause->flags & RW_CLAUSE_SHIPPED) != 0;
    if (clause->target == RW_NO_INDEX)
        return shipped;
    size_t distance = rw_lineage_distance(lineage, holder->strings[clause->target]);
    return distance == RW_UNRELATED ? distance : 2 * (distance + 1) + shipped;
}

bool rw_lineage_enables(const rw_lineage *lineage, const rw_options *options, const rw_pack *tables,
                        const rw_table_rule *rule) {
    bool on = rule->off == RW_NO_INDEX;
    size_t best = RW_UNRELATED - 1;
    RW_EACH_OPTION(option, options, RW_OPTION_PACK) {
        for (size_t i = 0; i < clause_count(option->pack); i++) {
            const rw_table_clause *clause = &option->pack->clauses[i];
            if (!rw_is_switch(clause))
                continue;
            size_t rank = precedence(lineage, option->pack, clause);
            if (rank <= best && rw_switch_names(option->pack, clause, tables, rule)) {
                best = rank;
                on = clause->kind == RW_CLAUSE_ENABLE;
            }
        }
    }
    return on;
}
