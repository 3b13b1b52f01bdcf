// Why a rule sent no event. No event can tell, so this reads the packs.
#include <string.h>

#include "rewire/rules.h"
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

static void put_roots(rw_recorder *self, const rw_entry *rule, const rw_stats *stats) {
    bool had_any = false;
    for (size_t i = 0; i < rule->root_count; i++) {
        rw_put_format(self, "%s%s", i ? " or " : "", rw_plain(self, rule->roots[i]));
        had_any |= model_had(stats, rule->roots[i]);
    }
    rw_put(self, ", which its pattern ends in\n");
    if (had_any)
        rw_put(self, "  the model's own are folded, dropped or rewritten before the rule's turn, "
                     "come after it, or only compute sizes\n");
}

typedef struct switch_search {
    rw_recorder *recorder;
    const rw_entry *rule, *disable;
} switch_search;

static void put_if_named(void *payload, const rw_entry *named) {
    const switch_search *self = payload;
    rw_recorder *out = self->recorder;
    const rw_entry *disable = self->disable;
    if (strcmp(named->name, self->rule->name) != 0)
        return;
    rw_put_format(out, "  a file disables it for %s",
                  disable->target ? rw_plain(out, disable->target) : "every target");
    rw_put_format(out, "%s%s\n", *disable->doc ? ": " : "", rw_plain(out, disable->doc));
}

static void list_packs(const rw_recorder *self, const char *rules, rw_lister *lister,
                       void *payload) {
    size_t count = 0;
    while (rw_options_pack(self->options, count))
        count++;
    while (count--) // as a run does, the last first
        rw_pack_list(rw_options_pack(self->options, count), rules, lister, payload, NULL);
}

static void put_if_disabling(void *payload, const rw_entry *entry) {
    switch_search *self = payload;
    self->disable = entry;
    if (entry->kind == RW_ENTRY_DISABLE)
        list_packs(self->recorder, entry->name, put_if_named, self);
}

static void put_reason(rw_recorder *self, const rw_entry *rule, const rw_stats *stats) {
    if (self->kind != &rw_matches_record)
        rw_put_format(self, "%s: ", rw_plain(self, rule->name));
    if (was_selected(stats, rule->name)) {
        rw_put(self, "0 matches; never tried, as it met no ");
        put_roots(self, rule, stats);
    } else if (rule->off) {
        rw_put_format(self, "did not run, as it is off: %s\n", rw_plain(self, rule->off));
    } else if (rule->target) {
        rw_put_format(self, "did not run, as it is only for %s, or the options leave it out\n",
                      rw_plain(self, rule->target));
    } else {
        rw_put(self, "did not run, as the options leave it out\n");
        list_packs(self, NULL, put_if_disabling, &(switch_search){self, .rule = rule});
    }
}

typedef struct inquiry {
    rw_recorder *recorder;
    const rw_map *tried;
    const rw_stats *stats;
    rw_map listed;
} inquiry;

static void inquire(void *payload, const rw_entry *rule) {
    inquiry *self = payload;
    rw_arena *scratch = &self->recorder->scratch;
    if (rw_map_find_named(&self->listed, rule->name))
        return;
    rw_map_add_named(&self->listed, scratch,
                     rw_arena_copy(scratch, &rule->name, 1, sizeof(char *)));
    if (!rw_map_find_named(self->tried, rule->name))
        put_reason(self->recorder, rule, self->stats);
}

void rw_put_untried(rw_recorder *self, const rw_map *tried, const rw_stats *stats) {
    if (self->rules)
        list_packs(self, self->rules, inquire, &(inquiry){self, tried, .stats = stats});
    const char *note = NULL;
    for (size_t i = 0; (note = rw_stats_note(stats, i)); i++)
        rw_put(self, note);
}
