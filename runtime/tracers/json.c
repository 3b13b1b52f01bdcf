// The records for programs: every event as a line, and a report of counts and times.
#include <inttypes.h>
#include <string.h>

#include "runtime/tracers/recorder.h"
#include "support/json.h"

enum { CAUSE_COUNT = RW_CAUSE_REPLACEMENT + 1 };

static const char *string(rw_recorder *self, const char *text) {
    return rw_json_string(&self->scratch, text);
}

static void put_member(rw_recorder *self, const char *name, const char *text) {
    rw_put_format(self, ", \"%s\": %s", name, string(self, text));
}

// Written as integers, since %f would follow the host program's locale.
static void put_seconds(rw_recorder *self, double seconds) {
    uint64_t nanoseconds = (uint64_t)(seconds * 1e9 + 0.5);
    rw_put_format(self, ", \"seconds\": %" PRIu64 ".%09" PRIu64, nanoseconds / 1000000000,
                  nanoseconds % 1000000000);
}

// ---- Events

static void put_nodes(rw_recorder *self, const char *name, const rw_node *const *nodes,
                      size_t count) {
    rw_put_format(self, ", \"%s\": [", name);
    for (size_t i = 0; i < count; i++)
        rw_put_format(self, "%s{\"name\": %s, \"text\": %s}", i ? ", " : "",
                      string(self, rw_node_name(nodes[i])),
                      string(self, rw_node_text(self, nodes[i])));
    rw_put(self, "]");
}

static void put_notes(rw_recorder *self, const rw_event *event, const char *shown) {
    char *lines = rw_arena_format(&self->scratch, "%s%s", rw_loss_text(self, event, ""),
                                  rw_legend_text(self, shown, ""));
    rw_put(self, ", \"notes\": [");
    for (char *line = lines, *end = NULL; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        rw_put_format(self, "%s%s", line == lines ? "" : ", ", string(self, line));
    }
    rw_put(self, "]");
}

static void put_miss(rw_recorder *self, const rw_event *event) {
    rw_put_format(self, ", \"matched_count\": %zu, \"pattern_count\": %zu", event->matched_count,
                  event->pattern_count);
    put_member(self, "cause", rw_cause_name(event->cause));
    put_member(self, "node", rw_node_name(event->node));
    put_member(self, "expected", event->expected);
    put_member(self, "found", event->found);
    put_member(self, "message", event->message);
    put_member(self, "other_user", event->other_user ? rw_node_name(event->other_user) : NULL);
}

static void put_bindings(rw_recorder *self, const rw_event *event) {
    rw_put(self, ", \"bindings\": {");
    for (size_t i = 0; i < event->binding_count; i++)
        rw_put_format(self, "%s%s: %s", i ? ", " : "", string(self, event->bindings[i].name),
                      string(self, event->bindings[i].text));
    rw_put(self, "}");
}

static void put_replacements(rw_recorder *self, const rw_event *event) {
    put_nodes(self, "made", event->made, event->made_count);
    rw_put(self, ", \"values\": [");
    for (size_t i = 0; i < event->value_count; i++)
        rw_put_format(self, "%s{\"old\": %s, \"new\": %s}", i ? ", " : "",
                      string(self, rw_value_text(self, event->old_values[i])),
                      string(self, rw_value_text(self, event->new_values[i])));
    rw_put(self, "]");
}

static void put_attempt(rw_recorder *self, const rw_event *event) {
    put_member(self, "rule", event->rule);
    put_member(self, "group", event->group);
    put_member(self, "file", event->span.file);
    rw_put_format(self, ", \"line\": %" PRIu32, event->span.line);
    put_member(self, "root", rw_node_name(event->root));
    put_seconds(self, event->seconds);
    if (event->kind == RW_EVENT_MISS) {
        put_miss(self, event);
        return;
    }
    put_nodes(self, "matched", event->matched, event->matched_count);
    (event->kind == RW_EVENT_MATCH ? put_bindings : put_replacements)(self, event);
}

static void put_event(rw_recorder *self, const rw_event *event) {
    static const char *const kinds[] = {"phase", "miss", "match", "rewrite"};
    rw_put_format(self, "{\"event\": \"%s\"", kinds[event->kind]);
    put_member(self, "phase", event->phase);
    if (event->kind != RW_EVENT_PHASE) {
        rw_begin_copy(self);
        put_attempt(self, event);
        put_notes(self, event, rw_end_copy(self));
    }
    rw_put(self, "}\n");
}

const rw_record_kind rw_events_record = {.events = RW_PHASES | RW_ATTEMPTS, .listen = put_event};

// ---- The report

typedef struct tally {
    const char *name;
    size_t attempts, matches, failures[CAUSE_COUNT];
    double seconds;
} tally;

static void count_event(rw_recorder *self, const rw_event *event) {
    tally *rule = rw_map_find_named(self->state, event->rule);
    if (!rule) {
        rule = RW_NEW(&self->arena, tally);
        rule->name = rw_recorder_keep(self, event->rule);
        rw_map_add_named(self->state, &self->arena, rule);
    }
    rule->attempts++;
    rule->seconds += event->seconds;
    ++*(event->kind == RW_EVENT_MISS ? &rule->failures[event->cause] : &rule->matches);
}

static void put_tally(rw_recorder *self, const tally *rule) {
    rw_put_format(self, "{\"name\": %s, \"attempts\": %zu, \"matches\": %zu, \"failures\": {",
                  string(self, rule->name), rule->attempts, rule->matches);
    for (rw_cause cause = 0; cause <= RW_CAUSE_REPLACEMENT; cause++)
        rw_put_format(self, "%s\"%s\": %zu", cause ? ", " : "", rw_cause_name(cause),
                      rule->failures[cause]);
    rw_put(self, "}");
    put_seconds(self, rule->seconds);
    rw_put(self, "}");
}

static void put_report(rw_recorder *self, const rw_stats *stats) {
    rw_put_format(self, "{\n  \"nodes\": {\"before\": %zu, \"after\": %zu},\n  \"rules\": [",
                  rw_stats_nodes_before(stats), rw_stats_nodes_after(stats));
    const rw_rule_stats *rule = NULL;
    for (size_t i = 0, listed = 0; (rule = rw_stats_rule(stats, i)); i++) {
        const tally *counted = rw_map_find_named(self->state, rule->name);
        if (!counted && self->rules)
            continue;
        rw_put(self, listed++ ? ",\n    " : "\n    ");
        put_tally(self, counted ? counted : &(tally){.name = rule->name});
    }
    rw_put(self, "\n  ],\n  \"operators\": [");
    const rw_operator_stats *op = NULL;
    for (size_t i = 0; (op = rw_stats_operator(stats, i)); i++)
        rw_put_format(
            self, "%s\n    {\"domain\": %s, \"name\": %s, \"before\": %zu, \"after\": %zu}",
            i ? "," : "", string(self, op->domain), string(self, op->name), op->before, op->after);
    rw_put(self, "\n  ]\n}\n");
}

const rw_record_kind rw_report_record = {sizeof(rw_map), RW_ATTEMPTS, count_event,
                                         .finish = put_report};
