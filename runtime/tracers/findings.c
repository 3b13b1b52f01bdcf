#include "runtime/tracers/findings.h"

#include <stdlib.h>
#include <string.h>

// The last rule that rewrote a node, or that matched it and left it in place.
typedef struct taker {
    const rw_node *node;
    const char *rule;
} taker;

// ---- Listening

static uint64_t hash_pointers(const void *a, const void *b) {
    return rw_hash_mix(rw_hash_mix(0, (uintptr_t)a), (uintptr_t)b);
}

static bool is_taker_of(const void *item, const void *node) {
    return ((const taker *)item)->node == node;
}

static taker *find_taker(const rw_survey *survey, const rw_node *node) {
    return rw_map_find(&survey->takers, hash_pointers(node, NULL), is_taker_of, node);
}

void rw_survey_overhear(rw_recorder *self, const rw_event *event) {
    rw_survey *survey = self->state;
    const char *rule = rw_recorder_keep(self, event->rule);
    for (size_t i = 0; i < event->matched_count; i++) {
        taker *entry = find_taker(survey, event->matched[i]);
        if (!entry) {
            entry = RW_NEW(&self->arena, taker);
            entry->node = event->matched[i];
            rw_map_add(&survey->takers, &self->arena, hash_pointers(entry->node, NULL), entry);
        }
        entry->rule = rule;
    }
}

static rw_findings *findings_of(rw_recorder *self, const char *name) {
    rw_survey *survey = self->state;
    rw_findings *rule = rw_map_find_named(&survey->rule_names, name);
    if (!rule) {
        rule = RW_NEW(&self->arena, rw_findings);
        *rule = (rw_findings){.name = rw_recorder_keep(self, name), .order = survey->rules.count};
        rw_map_add_named(&survey->rule_names, &self->arena, rule);
        RW_PUSH(&self->arena, &survey->rules, rule);
    }
    return rule;
}

static bool is_same_attempt(const void *item, const void *key) {
    const rw_outcome *a = item, *b = key;
    return a->rule == b->rule && a->event.root == b->event.root;
}

bool rw_miss_is_hopeless(const rw_event *miss) {
    return miss->cause == RW_CAUSE_STRUCTURE && miss->matched_count <= 1 && miss->pattern_count > 1;
}

// A rule that stays active may try again after a later phase has taken its nearest miss apart.
static bool is_no_news(const rw_recorder *self, const rw_outcome *last, const rw_event *miss) {
    if (!last)
        return !self->rules && miss->matched_count <= 1;
    return last->event.kind == RW_EVENT_MISS && last->event.phase != miss->phase &&
           last->event.matched_count > miss->matched_count;
}

rw_outcome *rw_survey_note(rw_recorder *self, const rw_event *event) {
    rw_survey *survey = self->state;

    // A node may be tried again after an edit nearby, and only the last try counts.
    rw_outcome key = {.rule = findings_of(self, event->rule), .event = *event};
    uint64_t hash = hash_pointers(key.rule, event->root);
    rw_outcome *outcome = rw_map_find(&survey->last_outcomes, hash, is_same_attempt, &key);
    if (event->kind == RW_EVENT_MISS && is_no_news(self, outcome, event))
        return NULL;
    if (!outcome || outcome->event.kind == RW_EVENT_REWRITE) {
        if (outcome)
            rw_map_remove(&survey->last_outcomes, hash, outcome);
        outcome = RW_NEW(&self->arena, rw_outcome);
        rw_map_add(&survey->last_outcomes, &self->arena, hash, outcome);
        RW_PUSH(&self->arena, &survey->tried, outcome);
    }
    *outcome = key;
    outcome->event.matched =
        rw_arena_copy(&self->arena, event->matched, event->matched_count, sizeof(rw_node *));
    return outcome;
}

// ---- Concluding

// The rule that took the root away, if more than half of the matched nodes went too.
static const char *rewritten_by(const rw_survey *survey, const rw_event *miss) {
    size_t taken = 0;
    for (size_t i = 0; i < miss->matched_count; i++)
        taken += find_taker(survey, miss->matched[i]) != NULL;
    const taker *root = find_taker(survey, miss->root);
    return root && 2 * taken > miss->matched_count ? root->rule : NULL;
}

static bool is_same_kind(const void *item, const void *key) {
    const rw_outcome *a = item, *b = key;
    const rw_event *x = &a->event, *y = &b->event;
    return a->rule == b->rule && !a->rewritten_by == !b->rewritten_by && x->cause == y->cause &&
           x->span.text == y->span.text && x->span.line == y->span.line &&
           x->span.start == y->span.start && x->matched_count == y->matched_count &&
           rw_node_operator(x->node) == rw_node_operator(y->node);
}

static void file_miss(rw_recorder *self, rw_outcome *miss) {
    rw_survey *survey = self->state;
    miss->rewritten_by = rewritten_by(survey, &miss->event);
    if (miss->rewritten_by && strcmp(miss->rewritten_by, miss->rule->name) == 0)
        return;
    uint64_t hash = hash_pointers(miss->rule, miss->event.span.text);
    rw_outcome *first = rw_map_find(&survey->kinds, hash, is_same_kind, miss);
    if (!first) {
        first = miss;
        rw_map_add(&survey->kinds, &self->arena, hash, miss);
        RW_PUSH(&self->arena, &miss->rule->misses, miss);
    }
    first->alike++;
}

// Grows with the nodes matched and with their share of the pattern. What another rule dealt with
// comes after all the rest, and what is hopeless after that.
static double promise(const rw_outcome *miss) {
    const rw_event *event = &miss->event;
    double matched = (double)event->matched_count;
    double reach = matched * matched / (double)(event->pattern_count + 1);
    if (rw_miss_is_hopeless(event))
        return miss->rewritten_by ? -3 : -2;
    if (miss->rewritten_by)
        return -1 / (1 + reach);
    return event->cause == RW_CAUSE_STRUCTURE ? reach : reach * 1.25;
}

bool rw_miss_is_promising(const rw_outcome *miss) {
    const rw_event *event = &miss->event;
    bool whole = event->matched_count == event->pattern_count && event->cause != RW_CAUSE_STRUCTURE;
    return !miss->rewritten_by && event->matched_count >= (whole ? 2 : 3) &&
           2 * event->matched_count >= event->pattern_count;
}

static int descending(double a, double b) {
    return (a < b) - (a > b);
}

// qsort need not be stable, so ties are broken to the end.
static int by_promise(const void *left, const void *right) {
    const rw_outcome *a = *(rw_outcome *const *)left, *b = *(rw_outcome *const *)right;
    int order = descending(promise(a), promise(b));
    order = order ? order : descending((double)a->alike, (double)b->alike);
    return order ? order : strcmp(a->text, b->text);
}

static int by_best_miss(const void *left, const void *right) {
    const rw_findings *a = *(rw_findings *const *)left, *b = *(rw_findings *const *)right;
    int order = a->misses.count && b->misses.count
                    ? descending(promise(a->misses.items[0]), promise(b->misses.items[0]))
                    : descending(a->misses.count > 0, b->misses.count > 0);
    return order ? order : descending((double)b->order, (double)a->order);
}

// A miss that got less than half as far as the best, or as a match, is not near.
static void rank_misses(rw_findings *rule) {
    rw_outcomes *misses = &rule->misses;
    if (!misses->count)
        return;
    qsort(misses->items, misses->count, sizeof(rw_outcome *), by_promise);
    const rw_event *best = &(rule->matches.count ? rule->matches : *misses).items[0]->event;
    bool has_better = rule->matches.count || !rw_miss_is_hopeless(best);
    size_t count = 0;
    for (size_t i = 0; i < misses->count; i++) {
        rw_outcome *miss = misses->items[i];
        if (2 * miss->event.matched_count < best->matched_count ||
            (has_better && rw_miss_is_hopeless(&miss->event)))
            continue;
        misses->items[count++] = miss;
        rule->miss_count += miss->alike;
    }
    misses->count = count;
}

rw_survey *rw_survey_conclude(rw_recorder *self) {
    rw_survey *survey = self->state;
    for (size_t i = 0; i < survey->tried.count; i++) {
        rw_outcome *outcome = survey->tried.items[i];
        if (outcome->event.kind == RW_EVENT_MISS)
            file_miss(self, outcome);
        else
            RW_PUSH(&self->arena, &outcome->rule->matches, outcome);
    }
    survey->tried.count = 0;
    for (size_t i = 0; i < survey->rules.count; i++)
        rank_misses(survey->rules.items[i]);
    if (survey->rules.count)
        qsort(survey->rules.items, survey->rules.count, sizeof(rw_findings *), by_best_miss);
    return survey;
}
