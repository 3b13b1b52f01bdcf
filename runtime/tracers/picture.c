// A match or a near miss, for Graphviz.
#include <string.h>

#include "runtime/tracers/findings.h"
#include "support/text.h"

enum { LABEL_COLUMNS = 48, LONGEST_LABEL = 400, MOST_OPERANDS = 8, MOST_NODES = 256 };

#define MATCHED_STYLE "fillcolor=\"#d9ead3\""
#define FAILED_STYLE "fillcolor=\"#f4cccc\", color=\"#cc0000\", penwidth=2"
#define OUTSIDE_STYLE "fillcolor=\"#fce5cd\", style=\"rounded,filled,dashed\""

typedef struct picture {
    rw_recorder *recorder;
    const rw_event *event;
    rw_text text;
    const rw_node *nodes[MOST_NODES + 2];
    size_t count;
} picture;

// Adds printable text to a quoted label, in lines that break at spaces.
static void add_label(rw_text *text, const char *label) {
    for (size_t column = 0, i = 0; label[i]; i++, column++) {
        if (i >= LONGEST_LABEL && (label[i] & 0xc0) != 0x80) {
            rw_text_add(text, "...");
            return;
        }
        if (label[i] == ' ' && column + strcspn(label + i + 1, " ") >= LABEL_COLUMNS) {
            rw_text_add(text, "\\n");
            column = 0;
        } else if (label[i] == '&') { // Graphviz reads entities even in plain labels
            rw_text_add(text, "&amp;");
        } else {
            rw_text_format(text, "%s%c", strchr("\"\\", label[i]) ? "\\" : "", label[i]);
        }
    }
}

static size_t index_of(const picture *self, const rw_node *node) {
    size_t index = 0;
    while (index < self->count && self->nodes[index] != node)
        index++;
    return index;
}

static void include(picture *self, const rw_node *node) {
    if (node && index_of(self, node) == self->count)
        self->nodes[self->count++] = node;
}

static void add_node(picture *self, size_t index) {
    const rw_node *node = self->nodes[index];
    const char *style = node == self->event->node         ? FAILED_STYLE
                        : node == self->event->other_user ? OUTSIDE_STYLE
                                                          : MATCHED_STYLE;
    rw_text_format(&self->text, "  n%zu [%s, label=\"", index, style);
    add_label(&self->text, rw_plain(self->recorder, rw_node_operator(node)));
    rw_text_add(&self->text, *rw_node_name(node) ? "\\n" : "");
    add_label(&self->text, rw_plain(self->recorder, rw_node_name(node)));
    rw_text_add(&self->text, "\"];\n");
}

// An operand that no pictured node makes stands beside its user, so that no edge has to travel.
static void add_operands(picture *self, size_t index) {
    const rw_node *node = self->nodes[index];
    for (size_t i = 0; i < rw_node_input_count(node) && i < MOST_OPERANDS; i++) {
        const rw_value *operand = rw_node_input(node, i);
        if (!operand)
            continue;
        const char *label = rw_value_text(self->recorder, operand);
        size_t source = index_of(self, rw_value_producer(operand));
        if (source < self->count) {
            const char *facts = strstr(*label == '`' ? strstr(label + 1, "`") : label, ": ");
            rw_text_format(&self->text, "  n%zu -> n%zu [label=\" ", source, index);
            add_label(&self->text, facts ? facts + 2 : "");
            rw_text_add(&self->text, "\"];\n");
        } else {
            rw_text_format(&self->text, "  v%zu_%zu [shape=plain, style=\"\", label=\"", index, i);
            add_label(&self->text, label);
            rw_text_format(&self->text, "\"];\n  v%zu_%zu -> n%zu;\n", index, i, index);
        }
    }
}

static void add_verdict(picture *self) {
    const rw_event *event = self->event;
    rw_recorder *recorder = self->recorder;
    rw_text_add(&self->text, "  label=\"");
    add_label(&self->text, rw_plain(recorder, event->rule));
    if (event->kind != RW_EVENT_MISS) {
        rw_text_add(&self->text, ": a match\\n \";\n");
        return;
    }
    rw_text_format(&self->text, ": %s, with %zu of %zu nodes matched\\n \";\n",
                   rw_miss_title(event), event->matched_count, event->pattern_count);
    rw_text_add(&self->text, "  why [shape=note, style=filled, " FAILED_STYLE ", label=\"");
    add_label(&self->text, rw_plain(recorder, event->span.file));
    rw_text_format(&self->text, ":%u\\n", event->span.line);
    add_label(&self->text, rw_miss_reason(recorder, event));
    size_t failed = index_of(self, event->node);
    rw_text_format(&self->text,
                   "\"];\n  { rank=same; n%zu -> why [color=\"#cc0000\", dir=none, minlen=2]; }\n",
                   failed);
}

// Each line is a note of its own, under the graph.
static void add_notes(rw_recorder *recorder, rw_text *text, const char *name, const char *lines) {
    for (size_t i = 0, length = 0; *lines; i++, lines += length + 1) {
        length = strcspn(lines, "\n");
        rw_text_format(text, "  { rank=sink; %s%zu [shape=note, style=\"\", fontsize=9, label=\"",
                       name, i);
        add_label(text, rw_arena_string(&recorder->scratch, lines, length));
        rw_text_add(text, "\"]; }\n");
    }
}

static void draw(picture *self) {
    add_notes(self->recorder, &self->text, "lost", rw_loss_text(self->recorder, self->event, ""));
    add_verdict(self);
    for (size_t i = 0; i < self->count; i++) {
        add_node(self, i);
        add_operands(self, i);
    }
}

static void listen(rw_recorder *recorder, const rw_event *event) {
    rw_outcome *outcome = rw_survey_note(recorder, event);
    if (!outcome)
        return;
    picture self = {.recorder = recorder, .event = event};
    for (size_t i = 0; i < event->matched_count && i < MOST_NODES; i++)
        include(&self, event->matched[i]);
    include(&self, event->node);
    include(&self, event->other_user);
    draw(&self); // only to measure
    size_t size = self.text.length + 1;
    self.text = rw_text_over(rw_arena_take(&recorder->arena, size, 1), size);
    draw(&self);
    outcome->text = self.text.buffer;
}

// The nearest miss if it is promising, or else a match, or else any miss.
static const rw_outcome *choose(const rw_recorder *self, const rw_survey *survey) {
    const rw_outcome *match = NULL, *miss = NULL;
    for (size_t i = 0; i < survey->rules.count; i++) {
        const rw_findings *rule = survey->rules.items[i];
        const rw_outcome *nearest = rule->misses.count ? rule->misses.items[0] : NULL;
        const rw_outcome *first = rule->matches.count ? rule->matches.items[0] : NULL;
        if (nearest && rw_miss_is_promising(nearest))
            return nearest;
        if (!miss && self->rules)
            miss = nearest;
        if (first && (!match || first->event.matched_count > match->event.matched_count))
            match = first;
    }
    return match ? match : miss;
}

static const char *draw_legend(rw_recorder *self, const char *drawn) {
    const char *lines = rw_legend_text(self, drawn, "");
    rw_text text = {0};
    add_notes(self, &text, "legend", lines);
    text = rw_text_over(rw_arena_take(&self->scratch, text.length + 1, 1), text.length + 1);
    add_notes(self, &text, "legend", lines);
    return text.buffer;
}

static void finish(rw_recorder *self, const rw_stats *stats) {
    const rw_survey *survey = rw_survey_conclude(self);
    const rw_outcome *chosen = choose(self, survey);
    (void)stats;
    rw_put_format(self,
                  "digraph {\n"
                  "  graph [fontname=Helvetica, labelloc=t, ranksep=0.25];\n"
                  "  node [fontname=Helvetica, fontsize=11, shape=box, style=\"rounded,filled\"];\n"
                  "  edge [fontname=Helvetica, fontsize=9];\n"
                  "%s%s}\n",
                  chosen ? chosen->text : "  label=\"no match and no near miss\";\n",
                  chosen ? draw_legend(self, chosen->text) : "");
}

const rw_record_kind rw_picture_record = {sizeof(rw_survey), RW_ATTEMPTS, listen, finish,
                                          rw_survey_overhear};
