// What a pack's examples leave untried.
#include "runtime/examples/tester.h"
#include "support/map.h"

// A sub-pattern's guard is copied to every place that uses it, and one failure covers them all.
typedef struct guard {
    const char *place;
    const rw_table_rule *rule;
    rw_index span;
    bool failed;
} guard;

typedef struct survey {
    rw_tester *tester;
    const rw_pack *pack;
    const rw_table_rule *rule;
    bool *visited; // by expression
    rw_map places;
    RW_VECTOR(guard *) guards;
} survey;

static void note_guard(survey *self, rw_index span, bool failed) {
    rw_arena *arena = &self->tester->arena;
    const rw_table_span *at = &self->pack->spans[span];
    const char *place = rw_arena_format(arena, "%u:%u:%u", at->file, at->line, at->start);
    guard *entry = rw_map_find_named(&self->places, place);
    if (!entry) {
        entry = rw_arena_copy(arena, &(guard){place, self->rule, span, false}, 1, sizeof *entry);
        rw_map_add_named(&self->places, arena, entry);
        RW_PUSH(arena, &self->guards, entry);
    }
    entry->failed |= failed;
}

// The compiler bounds the depth.
static void visit_expr(survey *self, rw_index index) {
    const rw_table_expr *expr = &self->pack->exprs[index];
    if (self->visited[index])
        return;
    self->visited[index] = true;
    if (expr->kind == RW_EXPR_WHERE)
        note_guard(self, expr->span, self->tester->failed_guards[index]);
    for (size_t i = 0; i < expr->children.count; i++)
        visit_expr(self, self->pack->indices[expr->children.first + i]);
}

static void visit_form(survey *self, const rw_table_form *form) {
    for (size_t i = 0; i < form->steps.count; i++) {
        const rw_table_step *step = &self->pack->steps[form->steps.first + i];
        if (step->kind == RW_STEP_GUARD || step->kind == RW_STEP_LET || step->kind == RW_STEP_EQUAL)
            visit_expr(self, step->b);
    }
    for (size_t i = 0; i < form->rewrites.count; i++)
        visit_expr(self, self->pack->rewrites[form->rewrites.first + i].expr);
}

static bool has_firing_example(const rw_pack *pack, const rw_table_rule *rule) {
    for (size_t i = 0; i < rule->examples.count; i++)
        if (pack->examples[rule->examples.first + i].fires)
            return true;
    return false;
}

static void report(const rw_tester *tester, rw_test_result_kind kind, const rw_table_rule *rule,
                   rw_index span, const char *problem) {
    rw_test_result result = rw_test_result_at(tester->pack, rule, span);
    result.kind = kind;
    result.problem = problem;
    tester->listener(tester->payload, &result);
}

// The forms of one arm stand together, and their last steps have one span.
static const rw_table_step *last_step(const rw_pack *pack, rw_index form) {
    rw_range steps = pack->forms[form].steps;
    return &pack->steps[steps.first + steps.count - 1];
}

void rw_note_fired_arm(rw_tester *tester, const rw_table_rule *rule, rw_source_span span) {
    for (rw_index form = rule->forms.first; form < rule->forms.first + rule->forms.count; form++) {
        const rw_table_span *arm = &tester->pack->spans[last_step(tester->pack, form)->span];
        tester->fired_forms[form] |= arm->line == span.line && arm->start == span.start;
    }
}

static void report_arms(const rw_tester *tester, const rw_table_rule *rule) {
    rw_index previous = RW_NO_INDEX;
    for (rw_index form = rule->forms.first; form < rule->forms.first + rule->forms.count; form++) {
        const rw_table_step *last = last_step(tester->pack, form);
        if (last->flags & RW_STEP_ARM && last->span != previous && !tester->fired_forms[form])
            report(tester, RW_RESULT_UNTRIED_RULE, rule, last->span,
                   "no example makes this arm fire");
        previous = last->span;
    }
}

void rw_report_untried(rw_tester *tester) {
    const rw_pack *pack = tester->pack;
    survey self = {tester, pack, .visited = RW_ARRAY(&tester->arena, bool, pack->exprs_count)};
    for (size_t i = 0; i < pack->rules_count; i++) {
        const rw_table_rule *rule = self.rule = &pack->rules[i];
        if (!rw_rule_is_listed(pack, rule, tester->rules))
            continue;
        for (size_t j = 0; j < rule->forms.count; j++)
            visit_form(&self, &pack->forms[rule->forms.first + j]);
        if (!has_firing_example(pack, rule))
            report(tester, RW_RESULT_UNTRIED_RULE, rule, rule->span,
                   "this rule has no `fires` example");
        else
            report_arms(tester, rule);
    }
    for (size_t i = 0; i < self.guards.count; i++) {
        const guard *each = self.guards.items[i];
        if (!each->failed)
            report(tester, RW_RESULT_UNTRIED_GUARD, each->rule, each->span,
                   "no `refuses` example makes this guard fail");
    }
}
