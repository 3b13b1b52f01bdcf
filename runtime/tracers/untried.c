// Why a rule sent no event. No event can tell, so this reads the packs.
#include <string.h>

#include "runtime/engine/plan/plan.h"
#include "runtime/tracers/recorder.h"

static bool was_selected(const rw_stats *stats, const char *name) {
    const rw_rule_stats *rule = NULL;
    for (size_t i = 0; (rule = rw_stats_rule(stats, i)); i++)
        if (strcmp(rule->name, name) == 0)
            return true;
    return false;
}

static bool model_had(const rw_stats *stats, const char *name) {
    const rw_operator_stats *op = NULL;
    for (size_t i = 0; (op = rw_stats_operator(stats, i)); i++)
        if (strcmp(op->name, name) == 0 && op->before + op->after)
            return true;
    return false;
}

static void put_roots(rw_recorder *self, const rw_pack *pack, const rw_table_rule *rule,
                      const rw_stats *stats) {
    bool had_any = false, *listed = RW_ARRAY(&self->scratch, bool, pack->ops_count);
    size_t count = 0;
    for (size_t i = 0; i < rule->forms.count; i++) {
        rw_range roots = pack->forms[rule->forms.first + i].roots;
        for (size_t j = 0; j < roots.count; j++) {
            rw_index op = pack->indices[roots.first + j];
            if (!listed[op])
                rw_put_format(self, "%s%s", count++ ? " or " : "",
                              rw_plain(self, pack->strings[pack->ops[op].name]));
            listed[op] = true;
            had_any |= model_had(stats, pack->strings[pack->ops[op].name]);
        }
    }
    rw_put(self, ", which its pattern ends in\n");
    if (had_any)
        rw_put(self, "  the model's own are folded, dropped or rewritten before the rule's turn, "
                     "come after it, or only compute sizes\n");
}

static void put_reason(rw_recorder *self, const rw_pack *pack, const rw_table_rule *rule,
                       const rw_stats *stats) {
    const char *name = pack->strings[rule->name];
    if (self->kind != &rw_matches_record)
        rw_put_format(self, "%s: ", rw_plain(self, name));
    if (was_selected(stats, name)) {
        rw_put(self, "0 matches; never tried, as it met no ");
        put_roots(self, pack, rule, stats);
    } else if (rule->off != RW_NO_INDEX) {
        rw_put_format(self, "did not run, as it is off: %s\n",
                      rw_plain(self, pack->strings[rule->off]));
    } else {
        rw_put(self, "did not run, as the options leave it out\n");
    }
}

// Goes through the packs as a run does, the last first.
static void put_reasons(rw_recorder *self, const rw_map *tried, const rw_stats *stats) {
    rw_map listed = {0};
    for (size_t i = self->options->given.count; i-- > 0;) {
        const rw_pack *pack = self->options->given.items[i].pack;
        for (size_t j = 0; pack && j < pack->rules_count; j++) {
            const rw_table_rule *rule = &pack->rules[j];
            const char *const *name = &pack->strings[rule->name];
            if (rule->flags & RW_RULE_EXPANSION || rw_map_find_named(&listed, *name) ||
                !rw_glob_names(self->rules, pack->strings[rule->group], *name))
                continue;
            rw_map_add_named(&listed, &self->scratch, (void *)name);
            if (!rw_map_find_named(tried, *name))
                put_reason(self, pack, rule, stats);
        }
    }
}

void rw_put_untried(rw_recorder *self, const rw_map *tried, const rw_model *model,
                    const rw_stats *stats) {
    if (self->rules)
        put_reasons(self, tried, stats);
    const char *note = rw_model_opset_note(model, &self->scratch);
    if (note)
        rw_put(self, note);
}
