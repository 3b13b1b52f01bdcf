// Matches and near misses, in words.
#include <string.h>

#include "runtime/tracers/findings.h"
#include "support/excerpt.h"
#include "support/text.h"

enum { MATCHES_NAMED = 3, MISSES_OF_ONE_RULE = 3, MISSES_RANKED = 5, OPERANDS_SHOWN = 4 };

// ---- One outcome

const char *rw_miss_title(const rw_event *miss) {
    static const char *const titles[] = {
        [RW_CAUSE_STRUCTURE] = "a different structure",
        [RW_CAUSE_GUARD] = "a failed guard",
        [RW_CAUSE_UNPROVED] = "a fact that could not be proved",
        [RW_CAUSE_SHARED] = "a value with another user",
        [RW_CAUSE_TARGET] = "an operator that the target lacks",
        [RW_CAUSE_ASSUMPTION] = "an assumption not granted",
        [RW_CAUSE_REPLACEMENT] = "a replacement that is not valid",
    };
    return titles[miss->cause];
}

const char *rw_miss_reason(rw_recorder *self, const rw_event *miss) {
    const char *message = miss->message ? rw_plain(self, miss->message) : NULL;
    const char *found = miss->found ? rw_plain(self, miss->found) : NULL;
    if (miss->cause == RW_CAUSE_ASSUMPTION)
        return rw_arena_format(&self->scratch, "needs --assume %s", message);
    if (miss->expected)
        return rw_arena_format(&self->scratch, "%s%sexpected %s%s%s", message ? message : "",
                               message ? ": " : "", rw_plain(self, miss->expected),
                               found ? ", found " : "", found ? found : "");
    const char *verdict = miss->cause == RW_CAUSE_UNPROVED ? "not proved" : "false";
    if (message && miss->cause == RW_CAUSE_UNPROVED)
        message = rw_arena_format(&self->scratch, "not ruled out: %s", message);
    return rw_arena_format(&self->scratch, "%s%s%s%s", message ? message : verdict,
                           found ? " (" : "", found ? found : "", found ? ")" : "");
}

static const char *source_lines(rw_recorder *self, rw_source_span span) {
    enum { EXCERPT_SIZE = 4096 }; // an excerpt keeps 240 bytes of its line
    size_t column = 1;
    for (size_t i = 0; i < span.start; i++)
        column += (span.text[i] & 0xc0) != 0x80;
    rw_text text = rw_text_over(rw_arena_take(&self->scratch, EXCERPT_SIZE, 1), EXCERPT_SIZE);
    rw_text_add_excerpt(
        &text, (rw_excerpt){span.text, strlen(span.text), span.line, span.start, span.width});
    return rw_arena_format(&self->scratch, "  --> %s:%u:%zu\n%s", rw_plain(self, span.file),
                           span.line, column, text.buffer);
}

// Its line, and the facts of the operands that the line only names.
static const char *node_lines(rw_recorder *self, const char *role, const rw_node *node) {
    const char *name = rw_node_name(node);
    const char *text =
        rw_arena_format(&self->scratch, "  %s%s%s:\n      %s\n", role, *name ? " " : "",
                        *name ? rw_quoted(self, name) : "", rw_node_text(self, node));
    for (size_t i = 0; i < rw_node_input_count(node) && i < OPERANDS_SHOWN; i++) {
        const rw_value *operand = rw_node_input(node, i);
        if (operand && rw_value_producer(operand) && (!i || operand != rw_node_input(node, i - 1)))
            text = rw_arena_format(&self->scratch, "%s      %s = %s(...)\n", text,
                                   rw_value_text(self, operand),
                                   rw_plain(self, rw_node_operator(rw_value_producer(operand))));
    }
    return text;
}

static const char *describe_miss(rw_recorder *self, const rw_event *miss) {
    return rw_arena_format(&self->scratch, "%s %s\n%s%s%s", source_lines(self, miss->span),
                           rw_miss_reason(self, miss), node_lines(self, "at node", miss->node),
                           miss->other_user
                               ? rw_arena_format(&self->scratch, "  the other user:\n      %s\n",
                                                 rw_node_text(self, miss->other_user))
                               : "",
                           rw_loss_text(self, miss, "  "));
}

const char *rw_place_of(rw_recorder *self, const rw_node *node) {
    const rw_value *result = rw_node_output(node, 0);
    const char *name = rw_node_name(node);
    return *name || !result ? rw_quoted(self, name) : rw_value_text(self, result);
}

static const char *describe_match(rw_recorder *self, const rw_event *match) {
    const char *text = rw_arena_format(&self->scratch, "at %s\n", rw_place_of(self, match->root));
    size_t size = strlen(text) + 1;
    const char **lines = RW_ARRAY(&self->scratch, const char *, match->binding_count);
    for (size_t i = 0; i < match->binding_count; i++) {
        lines[i] =
            rw_arena_format(&self->scratch, "  %s = %s\n", rw_plain(self, match->bindings[i].name),
                            rw_plain(self, match->bindings[i].text));
        size += strlen(lines[i]);
    }
    char *whole = rw_arena_take(&self->scratch, size, 1), *end = rw_put_string(whole, text);
    for (size_t i = 0; i < match->binding_count; i++)
        end = rw_put_string(end, lines[i]);
    return whole;
}

void rw_explain_event(rw_recorder *self, const rw_event *event) {
    rw_outcome *outcome = rw_survey_note(self, event);
    if (!outcome)
        return;
    const char *text = event->kind == RW_EVENT_MISS       ? describe_miss(self, event)
                       : self->kind == &rw_matches_record ? describe_match(self, event)
                                                          : rw_place_of(self, event->root);
    outcome->text = rw_recorder_keep(self, text);
    if (event->kind == RW_EVENT_MISS)
        outcome->reason = rw_recorder_keep(self, rw_miss_reason(self, event));
}

// ---- The whole

void rw_put_miss(rw_recorder *self, const rw_outcome *miss) {
    const rw_event *event = &miss->event;
    rw_put_format(self, "  %s, at %zu node%s, with %zu of %zu matched", rw_miss_title(event),
                  miss->alike, rw_plural(miss->alike), event->matched_count, event->pattern_count);
    if (miss->rewritten_by)
        rw_put_format(self, "; later rewritten by %s", rw_plain(self, miss->rewritten_by));
    rw_put_format(self, "\n%s%s", miss->text, rw_legend_text(self, miss->text, "  "));
}

static void put_counts(rw_recorder *self, const rw_findings *rule) {
    size_t matches = rule->matches.count, kinds = rule->misses.count;
    rw_put_format(self, "%zu match%s", matches, matches == 1 ? "" : "es");
    if (kinds) {
        const rw_event *best = &rule->misses.items[0]->event;
        rw_put_format(self, "; %zu %smiss%s of %zu kind%s, the best reaching %zu of %zu nodes",
                      rule->miss_count, rw_miss_is_hopeless(best) ? "" : "near ",
                      rule->miss_count == 1 ? "" : "es", kinds, rw_plural(kinds),
                      best->matched_count, best->pattern_count);
    }
    rw_put(self, "\n");
}

static void put_rule(rw_recorder *self, const rw_findings *rule, size_t most_misses) {
    rw_put_format(self, "%s: ", rw_plain(self, rule->name));
    put_counts(self, rule);
    size_t matches = rule->matches.count;
    rw_begin_copy(self);
    for (size_t i = 0; i < matches && i < MATCHES_NAMED; i++)
        rw_put_format(self, "%s%s", i ? ", " : "  matched at ", rule->matches.items[i]->text);
    if (matches > MATCHES_NAMED)
        rw_put_format(self, " and %zu more", matches - MATCHES_NAMED);
    rw_put(self, matches ? "\n" : "");
    rw_put(self, rw_legend_text(self, rw_end_copy(self), "  "));
    for (size_t i = 0; i < rule->misses.count && i < most_misses; i++) {
        rw_put(self, i ? "\n" : "");
        rw_put_miss(self, rule->misses.items[i]);
    }
    rw_put(self, rule->misses.count && most_misses ? "\n" : "");
}

// Of several rules, each shows its nearest miss, unless that is hopeless and another's is not.
static void put_chosen_rules(rw_recorder *self, const rw_survey *survey) {
    bool has_better = false;
    for (size_t i = 0; i < survey->rules.count; i++)
        has_better |= survey->rules.items[i]->matches.count > 0;
    for (size_t i = 0; i < survey->rules.count; i++) {
        const rw_findings *rule = survey->rules.items[i];
        bool near = rule->misses.count && !rw_miss_is_hopeless(&rule->misses.items[0]->event);
        has_better |= near;
        put_rule(self, rule, survey->rules.count == 1 ? MISSES_OF_ONE_RULE : near || !has_better);
    }
}

static void put_ranking(rw_recorder *self, const rw_survey *survey, const rw_stats *stats) {
    const rw_rule_stats *ran = NULL;
    for (size_t i = 0; (ran = rw_stats_rule(stats, i)); i++) {
        const rw_findings *rule = rw_map_find_named(&survey->rule_names, ran->name);
        if (rule && rule->matches.count)
            rw_put_format(self, "%7zu  %s\n", rule->matches.count, rw_plain(self, rule->name));
    }
    size_t shown = 0;
    for (size_t i = 0; i < survey->rules.count && shown < MISSES_RANKED; i++) {
        const rw_findings *rule = survey->rules.items[i];
        if (!rule->misses.count || !rw_miss_is_promising(rule->misses.items[0]))
            continue;
        rw_put_format(self, "%s\n%s:\n", shown++ ? "" : "\nThe most promising misses:\n",
                      rw_plain(self, rule->name));
        rw_put_miss(self, rule->misses.items[0]);
    }
    rw_put(self, shown ? "" : "No miss came near. Name a rule to see all of its misses.\n");
}

static void put_explanation(rw_recorder *self, const rw_stats *stats) {
    const rw_survey *survey = rw_survey_conclude(self);
    if (self->rules)
        put_chosen_rules(self, survey);
    else
        put_ranking(self, survey, stats);
    rw_put_untried(self, &survey->rule_names, stats);
}

static void put_matches(rw_recorder *self, const rw_stats *stats) {
    const rw_survey *survey = rw_survey_conclude(self);
    for (size_t i = 0; i < survey->rules.count; i++) {
        rw_findings rule = *survey->rules.items[i];
        for (size_t j = 0; j < rule.matches.count; j++) {
            const char *match = rule.matches.items[j]->text;
            rw_put_format(self, "%s%s", match, rw_legend_text(self, match, "  // "));
        }
        if (rule.matches.count)
            rule.misses.count = 0;
        put_counts(self, &rule);
        if (rule.misses.count)
            rw_put_miss(self, rule.misses.items[0]);
    }
    rw_put_untried(self, &survey->rule_names, stats);
}

const rw_record_kind rw_explanation_record = {sizeof(rw_survey), RW_ATTEMPTS, rw_explain_event,
                                              put_explanation, rw_survey_overhear};
const rw_record_kind rw_matches_record = {sizeof(rw_survey), RW_ATTEMPTS, rw_explain_event,
                                          put_matches, rw_survey_overhear};
