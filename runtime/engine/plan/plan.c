#include "runtime/engine/plan/plan.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/engine/plan/operators.h"
#include "support/os.h"

typedef struct planner {
    rw_plan *plan;
    rw_model *model;
    const rw_options *options;
} planner;

static const char *keep(rw_model *model, const char *text) {
    return rw_arena_string(&model->arena, text, strlen(text));
}

static void add_choice(rw_text *choices, const char *name) {
    rw_text_format(choices, "%s%s", choices->length ? ", " : "", name);
}

// ---- Phases

static size_t phase_index(const rw_plan *plan, const char *name) {
    size_t index = 0;
    while (index < plan->phases.count && strcmp(plan->phases.items[index].name, name) != 0)
        index++;
    return index;
}

static int64_t opset_of_phase(const char *name) {
    static const char prefix[] = RW_OPSET_PHASE;
    if (strncmp(name, prefix, sizeof prefix - 1) != 0)
        return 0;
    char *end = NULL;
    int64_t opset = strtoll(name + sizeof prefix - 1, &end, 10);
    return opset > 0 && !*end ? opset : 0;
}

int64_t rw_rule_opset(const rw_pack *tables, const rw_table_rule *rule) {
    return rule->flags & RW_RULE_EXPANSION
               ? 0
               : opset_of_phase(tables->strings[tables->phases[rule->phase].name]);
}

// A phase that is new goes just before the next one of its pack that is known, or else last.
static void merge_phases(const planner *self, const rw_pack *tables) {
    rw_plan *plan = self->plan;
    size_t place = plan->phases.count;
    for (size_t i = tables->phases_count; i-- > 0;) {
        rw_phase phase = {tables->strings[tables->phases[i].name], tables->phases[i].always};
        if (opset_of_phase(phase.name))
            continue;
        size_t known = phase_index(plan, phase.name);
        if (known < plan->phases.count) {
            place = known;
            continue;
        }
        RW_PUSH(&self->model->arena, &plan->phases, phase);
        rw_phase *slot = &plan->phases.items[place];
        memmove(slot + 1, slot, (plan->phases.count - 1 - place) * sizeof phase);
        *slot = phase;
    }
}

static void choose_last_phase(const planner *self) {
    rw_plan *plan = self->plan;
    plan->last_phase = plan->phases.count - 1;
    RW_EACH_OPTION(option, self->options, RW_OPTION_STOP_AFTER) {
        plan->last_phase = phase_index(plan, option->text);
        if (plan->last_phase < plan->phases.count)
            continue;
        char buffer[512];
        rw_text choices = rw_text_over(buffer, sizeof buffer);
        for (size_t i = 0; i < plan->phases.count; i++)
            if (plan->phases.items[i].name[0] != '_')
                add_choice(&choices, plan->phases.items[i].name);
        rw_fail(&self->model->trap, RW_ERROR_ARGUMENT, "there is no phase \"%s\"; there are: %s",
                option->text, buffer);
    }
}

// ---- Rules

bool rw_glob_names(const char *glob, const char *group, const char *name) {
    if (!strchr(glob, '.'))
        return rw_os_glob_matches(glob, name);
    char qualified[512];
    rw_text text = rw_text_over(qualified, sizeof qualified);
    rw_text_format(&text, "%s.%s", group, name);
    return rw_os_glob_matches(glob, qualified);
}

static bool glob_names(const char *glob, const rw_pack *tables, const rw_table_rule *rule) {
    return rw_glob_names(glob, tables->strings[rule->group], tables->strings[rule->name]);
}

bool rw_rule_is_selected(const rw_options *options, const rw_lineage *lineage,
                         const rw_pack *tables, const rw_table_rule *rule) {
    if (rule->flags & RW_RULE_EXPANSION || rw_rule_opset(tables, rule))
        return true;
    bool on = rw_lineage_enables(lineage, options, tables, rule);
    bool listed = !rw_option_next(options, RW_OPTION_ONLY, NULL);
    RW_EACH_OPTION(option, options, RW_OPTION_ONLY) {
        if (glob_names(option->text, tables, rule)) {
            listed = true;
            on |= !strpbrk(option->text, "*?[");
        }
    }
    RW_EACH_OPTION(option, options, RW_OPTION_ENABLE)
        on |= glob_names(option->text, tables, rule);
    RW_EACH_OPTION(option, options, RW_OPTION_DISABLE)
        on &= !glob_names(option->text, tables, rule);
    return on && listed;
}

static void add_rules(const planner *self, const rw_bound_pack *pack, rw_map *names) {
    rw_plan *plan = self->plan;
    rw_arena *arena = &self->model->arena;
    const rw_pack *tables = pack->tables;
    for (size_t i = 0; i < tables->rules_count; i++) {
        const rw_table_rule *table = &tables->rules[i];
        bool expansion = table->flags & RW_RULE_EXPANSION;
        if (!expansion && (rw_lineage_excludes(&plan->lineage, tables, table) ||
                           rw_map_find_named(names, tables->strings[table->name])))
            continue;
        rw_rule *rule = RW_NEW(arena, rw_rule);
        *rule = (rw_rule){.stats.name = keep(self->model, tables->strings[table->name]),
                          .pack = pack,
                          .table = table,
                          .opset = rw_rule_opset(tables, table)};
        rw_map_add_named(names, arena, rule);
        if (rule->opset && rw_option_next(self->options, RW_OPTION_OPSET, NULL))
            RW_PUSH(arena, &plan->opset_rules, rule);
        if (rule->opset || !rw_rule_is_selected(self->options, &plan->lineage, tables, table))
            continue;
        rule->phase = expansion
                          ? plan->phases.count - 1
                          : phase_index(plan, tables->strings[tables->phases[table->phase].name]);
        RW_PUSH(arena, &plan->rules, rule);
        plan->idle &= expansion;
        if (expansion) {
            const rw_table_form *form = &tables->forms[table->forms.first];
            rw_op_rules *rules = pack->ops[tables->indices[form->roots.first]].op->rules;
            RW_PUSH(arena, &rules->bodies, (rw_candidate){.rule = rule, .form = form, .depth = 1});
        }
    }
    for (size_t i = 0; i < tables->forms_count; i++) {
        const rw_table_form *form = &tables->forms[i];
        plan->most_slots =
            form->slot_count > plan->most_slots ? form->slot_count : plan->most_slots;
        plan->most_steps =
            form->steps.count > plan->most_steps ? form->steps.count : plan->most_steps;
    }
}

// ---- Options that must name something

void rw_check_glob(rw_trap *trap, const rw_options *options, const char *glob) {
    RW_EACH_OPTION(option, options, RW_OPTION_PACK)
        for (size_t i = 0; i < option->pack->rules_count; i++)
            if (glob_names(glob, option->pack, &option->pack->rules[i]))
                return;
    rw_fail(trap, RW_ERROR_ARGUMENT, "no rule is named \"%s\"", glob);
}

static bool grants(const char *given, const char *name) {
    size_t length = strcspn(given, "=");
    return strlen(name) == length && strncmp(given, name, length) == 0;
}

// The N of "NAME=N", or 0 if that is not a positive number.
static int64_t granted_number(const char *given) {
    const char *equals = strchr(given, '=');
    char *end = NULL;
    errno = 0;
    int64_t number = equals ? strtoll(equals + 1, &end, 10) : 0;
    return number > 0 && !errno && !*end ? number : 0;
}

bool rw_assumption_granted(const rw_options *options, const char *name, int64_t *number) {
    bool granted = false;
    RW_EACH_OPTION(option, options, RW_OPTION_ASSUME) {
        if (grants(option->text, name)) {
            granted = true;
            *number = granted_number(option->text);
        }
    }
    return granted;
}

static void check_assumption(const planner *self, const char *given) {
    rw_trap *trap = &self->model->trap;
    char buffer[512];
    rw_text choices = rw_text_over(buffer, sizeof buffer);
    RW_EACH_OPTION(option, self->options, RW_OPTION_PACK) {
        for (size_t i = 0; i < option->pack->assumptions_count; i++) {
            const rw_table_assumption *assumption = &option->pack->assumptions[i];
            const char *name = option->pack->strings[assumption->name];
            if (!strstr(buffer, name))
                add_choice(&choices, name);
            if (!grants(given, name))
                continue;
            if (assumption->takes_number && !granted_number(given))
                rw_fail(trap, RW_ERROR_ARGUMENT,
                        "the assumption %s needs a positive number, as in %s=4096", name, name);
            if (!assumption->takes_number && strchr(given, '='))
                rw_fail(trap, RW_ERROR_ARGUMENT, "the assumption %s takes no number", name);
            return;
        }
    }
    rw_fail(trap, RW_ERROR_ARGUMENT, "there is no assumption \"%s\"; there are: %s", given,
            *buffer ? buffer : "none");
}

const rw_option *rw_host_guard(const rw_options *options, const char *name) {
    const rw_option *found = NULL;
    RW_EACH_OPTION(option, options, RW_OPTION_GUARD)
        if (strcmp(option->text, name) == 0)
            found = option;
    return found;
}

static void check_pack(const planner *self, const rw_pack *tables) {
    rw_trap *trap = &self->model->trap;
    if (!tables)
        rw_fail(trap, RW_ERROR_ARGUMENT, "a pack is NULL");
    if (tables->abi < 1 || tables->abi > RW_TABLES_ABI)
        rw_fail(trap, RW_ERROR_RULES,
                "the pack \"%s\" has tables of ABI version %u, and this library reads 1 to %d",
                tables->name, tables->abi, RW_TABLES_ABI);
    for (size_t i = 0; i < tables->exprs_count; i++) {
        const rw_table_expr *expr = &tables->exprs[i];
        if (expr->kind == RW_EXPR_HOST && !rw_host_guard(self->options, tables->strings[expr->a]))
            rw_fail(trap, RW_ERROR_ARGUMENT,
                    "the rules need the guard \"%s\", which this program does not supply",
                    tables->strings[expr->a]);
    }
}

void rw_check_globs(rw_trap *trap, const rw_options *options) {
    for (size_t i = 0; i < options->given.count; i++) {
        const rw_option *option = &options->given.items[i];
        if (option->kind == RW_OPTION_ONLY || option->kind == RW_OPTION_DISABLE ||
            option->kind == RW_OPTION_ENABLE)
            rw_check_glob(trap, options, option->text);
    }
}

static void check_options(const planner *self) {
    const rw_options *options = self->options;
    if (options->out_of_memory)
        rw_fail_memory(&self->model->trap);
    RW_EACH_OPTION(option, options, RW_OPTION_PACK)
        check_pack(self, option->pack);
    self->plan->lineage = rw_lineage_of(&self->model->arena, options, self->plan->target);
    RW_EACH_OPTION(option, options, RW_OPTION_ASSUME)
        check_assumption(self, option->text);
    rw_check_globs(&self->model->trap, options);
}

void rw_plan_make(rw_plan *plan, rw_model *model, const rw_options *options) {
    *plan = (rw_plan){
        .target = RW_DEFAULT_TARGET, .opset = model->opset, .newest_opset = RW_NEWEST_OPSET};
    const planner self = {plan, model, options};
    RW_EACH_OPTION(option, options, RW_OPTION_TARGET)
        plan->target = option->text;
    RW_EACH_OPTION(option, options, RW_OPTION_OPSET)
        plan->opset = option->number;
    check_options(&self);

    rw_plan_bind_operators(plan, model, options);
    RW_PUSH(&model->arena, &plan->phases, (rw_phase){"start", true});
    RW_EACH_OPTION(option, options, RW_OPTION_PACK)
        merge_phases(&self, option->pack);
    choose_last_phase(&self);
    RW_PUSH(&model->arena, &plan->phases, (rw_phase){"expand", false});

    rw_map names = {0};
    plan->idle = rw_option_next(options, RW_OPTION_DISABLE, NULL);
    for (size_t i = plan->packs.count; i-- > 0;)
        add_rules(&self, plan->packs.items[i], &names);
}
