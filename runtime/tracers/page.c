// A whole run, as one HTML page that has no script and loads nothing.
#include <string.h>

#include "rewire/rules.h"
#include "runtime/tracers/findings.h"

enum { REWRITES_OF_ONE_RULE = 500, MISSES_SHOWN = 20 };

static const char head[] =
    "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
    "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
    "style-src 'unsafe-inline'\">\n"
    "<meta name=viewport content='width=device-width'>\n<title>Rewire report</title>\n<style>\n"
    ":root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif }\n"
    "body { max-width: 76em; margin: 2em auto; padding: 0 1em }\n"
    "h1 { margin-bottom: .2em } h2 { margin-top: 1.8em } h3 { font-size: 1em; margin: 1em 0 .3em "
    "}\n"
    "nav a { margin-right: 1em } small, .gone { color: GrayText; font-size: inherit }\n"
    "table { border-collapse: collapse; width: 100%; table-layout: fixed }\n"
    "th, td { padding: .1em .6em; text-align: right; width: 4em; border-bottom: 1px solid #8883 }\n"
    "tr > :first-child { text-align: left; width: 22em; overflow-wrap: anywhere }\n"
    "tr > :last-child { width: auto }\n"
    "td div { height: 5px; margin: 2px 0; background: #8888 } td div + div { background: #2a8 }\n"
    "#rewrites [open] small { display: none }\n"
    "details { border-bottom: 1px solid #8883; padding: .25em 0 }\n"
    "summary { cursor: pointer; overflow: hidden; text-overflow: ellipsis; white-space: nowrap }\n"
    "summary span { display: inline-block; width: 3em; margin-right: .6em; text-align: right }\n"
    "pre { margin: .3em 0; padding: .5em; font-size: 12.5px; background: #8881; overflow: auto }\n"
    "article { content-visibility: auto; contain-intrinsic-size: auto 8em }\n"
    "article div { display: grid; grid-template-columns: 1fr 1fr; gap: .5em }\n"
    "article pre, #misses pre, h3, p { white-space: pre-wrap; overflow-wrap: anywhere }\n"
    ".old { background: #e442 } .new { background: #2a82 }\n"
    "</style>\n";

typedef struct rewrite {
    const char *place, *old_nodes, *new_nodes;
} rewrite;

typedef struct fired_rule {
    const char *name;
    RW_VECTOR(rewrite) rewrites;
} fired_rule;

typedef struct page {
    rw_survey survey; // first, as the survey takes it for its own state
    rw_map fired;
} page;

// All else is put as text, and escaped.
static void put_markup(rw_recorder *self, const char *markup) {
    self->writer(self->payload, markup, strlen(markup));
}

static void put_element(rw_recorder *self, const char *opening, const char *text,
                        const char *closing) {
    put_markup(self, opening);
    rw_put(self, text);
    put_markup(self, closing);
}

static const char *number(rw_recorder *self, size_t count) {
    return rw_arena_format(&self->scratch, "%zu", count);
}

// ---- Listening

static const char *joined(rw_recorder *self, const char *text, const char *line) {
    return rw_arena_format(&self->scratch, "%s%s\n", text, line);
}

static void keep_rewrite(rw_recorder *self, const rw_event *event) {
    page *state = self->state;
    fired_rule *rule = rw_map_find_named(&state->fired, event->rule);
    if (!rule) {
        rule = RW_NEW(&self->arena, fired_rule);
        rule->name = rw_recorder_keep(self, event->rule);
        rw_map_add_named(&state->fired, &self->arena, rule);
    }
    if (rule->rewrites.count == REWRITES_OF_ONE_RULE)
        return;
    const char *old_nodes = "", *new_nodes = "";
    for (size_t i = event->matched_count; i-- > 0;)
        old_nodes = joined(self, old_nodes, rw_node_text(self, event->matched[i]));
    for (size_t i = 0; i < event->made_count; i++)
        new_nodes = joined(self, new_nodes, rw_node_text(self, event->made[i]));
    for (size_t i = 0; i < event->value_count; i++)
        new_nodes = rw_arena_format(&self->scratch, "%s%s  becomes  %s\n", new_nodes,
                                    rw_value_text(self, event->old_values[i]),
                                    rw_value_text(self, event->new_values[i]));
    RW_PUSH(&self->arena, &rule->rewrites,
            (rewrite){rw_recorder_keep(self, rw_place_of(self, event->root)),
                      rw_recorder_keep(self, old_nodes), rw_recorder_keep(self, new_nodes)});
}

static void listen(rw_recorder *self, const rw_event *event) {
    if (event->kind == RW_EVENT_REWRITE)
        keep_rewrite(self, event);
    rw_explain_event(self, event);
}

// ---- The summary

static void put_summary(rw_recorder *self, const rw_stats *stats) {
    put_markup(self, "<h1>");
    rw_put_format(self, "%zu node%s \xe2\x86\x92 %zu", rw_stats_nodes_before(stats),
                  rw_plural(rw_stats_nodes_before(stats)), rw_stats_nodes_after(stats));
    put_markup(self, "</h1>\n<nav><a href=#operators>Operators</a><a href=#rewrites>Rewrites</a>"
                     "<a href=#misses>Nearest misses</a></nav>\n");
    const char *note = NULL;
    for (size_t i = 0; (note = rw_stats_note(stats, i)); i++)
        put_element(self, "<p>", note, "</p>\n");
}

static void put_bar(rw_recorder *self, size_t count, size_t most) {
    size_t percent = (count * 100 + most - 1) / most;
    put_element(self, "<div style='width:", number(self, percent), "%'></div>");
}

static void put_operators(rw_recorder *self, const rw_stats *stats) {
    const rw_operator_stats *op = NULL;
    size_t most = 1;
    for (size_t i = 0; (op = rw_stats_operator(stats, i)); i++) {
        most = op->before > most ? op->before : most;
        most = op->after > most ? op->after : most;
    }
    put_markup(self, "<section id=operators><h2>Operators</h2>\n"
                     "<table><tr><th>Operator<th>Before<th>After<th>\n");
    for (size_t i = 0; (op = rw_stats_operator(stats, i)); i++) {
        put_markup(self, op->after ? "<tr><td>" : "<tr class=gone><td>");
        rw_put_format(self, "%s%s%s", rw_plain(self, op->domain), *op->domain ? "." : "",
                      rw_plain(self, op->name));
        put_element(self, "<td>", number(self, op->before), "<td>");
        put_element(self, "", number(self, op->after), "<td>");
        put_bar(self, op->before, most);
        put_bar(self, op->after, most);
        put_markup(self, "\n");
    }
    put_markup(self, "</table></section>\n");
}

// ---- Rewrites

typedef struct definition {
    const char *name, *doc;
    const rw_pack *pack, *searched;
} definition;

static void note_definition(void *payload, const rw_entry *rule) {
    definition *found = payload;
    if (strcmp(rule->name, found->name) == 0)
        *found = (definition){found->name, rule->doc, found->searched, found->searched};
}

// A later pack's rule replaces an earlier one's. The body of a private operator is in no list.
static definition find_definition(const rw_recorder *self, const char *name) {
    definition found = {name,
                        .doc = "Puts its body in the place of a private operator that is left."};
    for (size_t i = 0; (found.searched = rw_options_pack(self->options, i)); i++)
        rw_pack_list(found.searched, "*", note_definition, &found, NULL);
    return found;
}

static void put_heading(rw_recorder *self, const rw_rule_stats *rule) {
    definition found = find_definition(self, rule->name);
    char *doc = rw_arena_format(&self->scratch, "%s", found.doc);
    for (char *at = doc; (at = strchr(at, '\n'));)
        *at = ' ';
    put_element(self, "<details><summary><span>", number(self, rule->rewrites), "</span> ");
    put_element(self, "<b>", rw_plain(self, rule->name), "</b> ");
    put_element(self, "<small>", rw_plain(self, doc), "</small></summary>\n");
    if (!found.pack)
        return;
    size_t size = rw_pack_source(found.pack, rule->name, NULL, 0) + 1;
    char *source = rw_arena_take(&self->scratch, size, 1);
    rw_pack_source(found.pack, rule->name, source, size);
    put_element(self, "<p>", rw_plain(self, doc), "</p>\n");
    put_element(self, "<pre class=source>", source, "</pre>\n");
}

static void put_rule(rw_recorder *self, const rw_rule_stats *rule, const fired_rule *fired) {
    put_heading(self, rule);
    rw_begin_copy(self);
    for (size_t i = 0; i < fired->rewrites.count; i++) {
        const rewrite *each = &fired->rewrites.items[i];
        put_element(self, "<article><h3>at ", each->place, "</h3><div>");
        put_element(self, "<pre class=old>", each->old_nodes, "</pre>");
        put_element(self, "<pre class=new>", each->new_nodes, "</pre></div></article>\n");
    }
    const char *legend = rw_legend_text(self, rw_end_copy(self), "");
    if (rule->rewrites > fired->rewrites.count)
        put_element(self, "<p>and ", number(self, rule->rewrites - fired->rewrites.count),
                    " more, which --verbose lists</p>");
    if (*legend)
        put_element(self, "<p class=gone>", legend, "</p>");
    put_markup(self, "</details>\n");
}

static void put_rewrites(rw_recorder *self, const rw_stats *stats) {
    const page *state = self->state;
    put_markup(self, "<section id=rewrites><h2>Rewrites</h2>\n");
    const rw_rule_stats *rule = NULL;
    for (size_t i = 0; (rule = rw_stats_rule(stats, i)); i++) {
        const fired_rule *fired = rw_map_find_named(&state->fired, rule->name);
        if (fired && rule->rewrites)
            put_rule(self, rule, fired);
    }
    put_markup(self, state->fired.count ? "</section>\n" : "<p>No rule fired.</section>\n");
}

// ---- Misses

static void put_misses(rw_recorder *self) {
    const rw_survey *survey = rw_survey_conclude(self);
    put_markup(self, "<section id=misses><h2>Nearest misses</h2>\n");
    size_t shown = 0;
    for (size_t i = 0; i < survey->rules.count && shown < MISSES_SHOWN; i++) {
        const rw_findings *rule = survey->rules.items[i];
        const rw_outcome *miss = rule->misses.count ? rule->misses.items[0] : NULL;
        if (!miss || !rw_miss_is_promising(miss))
            continue;
        put_markup(self, shown++ ? "<details>" : "<details open>");
        put_element(self, "<summary><span>", number(self, miss->alike), "</span> ");
        put_element(self, "<b>", rw_plain(self, rule->name), "</b> ");
        put_element(self, "<small>", miss->reason, "</small></summary><pre>");
        rw_put_miss(self, miss);
        put_markup(self, "</pre></details>\n");
    }
    put_markup(self, shown ? "</section>\n" : "<p>No miss came near.</section>\n");
}

static void finish(rw_recorder *self, const rw_stats *stats) {
    put_markup(self, head);
    put_summary(self, stats);
    put_operators(self, stats);
    put_rewrites(self, stats);
    put_misses(self);
}

const rw_record_kind rw_page_record = {sizeof(page), RW_ATTEMPTS, listen, finish,
                                       rw_survey_overhear};
