// What the examples of `rewire test` leave untried.
#include <string.h>

#include "runtime/engine/plan/plan.h"
#include "support/excerpt.h"
#include "tools/examples.h"

// A sub-pattern's guard is copied to every place that uses it, and one failure covers them all.
typedef struct guard {
    const char *place;
    rw_index span;
    bool failed;
} guard;

typedef struct survey {
    struct session *session;
    const rw_pack *pack;
    const bool *failed_guards;
    bool *visited; // by expression
    rw_map places;
    RW_VECTOR(guard *) guards;
} survey;

bool is_tested(const rw_pack *pack, const rw_table_rule *rule, const char *glob) {
    return !(rule->flags & RW_RULE_EXPANSION) &&
           (!glob || rw_glob_names(glob, pack->strings[rule->group], pack->strings[rule->name]));
}

// Tables call a shipped file patterns/NAME.rw, wherever it was read from.
const char *given_path(const struct session *session, rw_index span) {
    const char *file = session->user_pack->strings[session->user_pack->spans[span].file];
    const char *namesake = NULL;
    for (size_t i = 0; i < session->rule_files.count; i++) {
        const char *path = session->rule_files.items[i];
        if (strcmp(path, file) == 0)
            return path;
        if (strcmp(basename(path), basename(file)) == 0)
            namesake = path;
    }
    return namesake;
}

void put_place(const struct session *session, rw_index span, const char *word) {
    const rw_pack *pack = session->user_pack;
    const char *path = given_path(session, span);
    put_text(stdout, path ? path : pack->strings[pack->spans[span].file]);
    printf(":%u: %s: ", pack->spans[span].line, word);
}

static void note_guard(survey *self, rw_index span, bool failed) {
    rw_arena *arena = &self->session->arena;
    const rw_table_span *at = &self->pack->spans[span];
    const char *place = rw_arena_format(arena, "%u:%u:%u", at->file, at->line, at->start);
    guard *entry = rw_map_find_named(&self->places, place);
    if (!entry) {
        entry = rw_arena_copy(arena, &(guard){place, span, false}, 1, sizeof *entry);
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
    if (expr->kind == RW_EXPR_WHERE && given_path(self->session, expr->span))
        note_guard(self, expr->span, self->failed_guards[index]);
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

static void put_gap(const struct session *session, rw_index index, const char *severity,
                    const char *gap) {
    const rw_table_span *span = &session->user_pack->spans[index];
    const char *line = session->user_pack->strings[span->text];
    char buffer[4096];
    rw_text text = rw_text_over(buffer, sizeof buffer);
    rw_text_add_excerpt(&text,
                        (rw_excerpt){line, strlen(line), span->line, span->start, span->width});
    put_place(session, index, severity);
    printf("%s\n%s\n", gap, buffer);
}

size_t report_gaps(struct session *session, const char *glob, const bool *failed_guards,
                   const char *severity) {
    const rw_pack *pack = session->user_pack;
    survey self = {session, pack, failed_guards,
                   .visited = RW_ARRAY(&session->arena, bool, pack->exprs_count)};
    size_t count = 0;
    for (const rw_table_rule *rule = pack->rules; rule < pack->rules + pack->rules_count; rule++) {
        if (!is_tested(pack, rule, glob))
            continue;
        for (size_t i = 0; i < rule->forms.count; i++)
            visit_form(&self, &pack->forms[rule->forms.first + i]);
        if (!has_firing_example(pack, rule)) {
            put_gap(session, rule->span, severity, "this rule has no `fires` example");
            count++;
        }
    }
    for (size_t i = 0; i < self.guards.count; i++) {
        if (!self.guards.items[i]->failed) {
            put_gap(session, self.guards.items[i]->span, severity,
                    "no `refuses` example makes this guard fail");
            count++;
        }
    }
    return count;
}
