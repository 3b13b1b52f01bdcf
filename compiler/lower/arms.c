// Shares out a rule's clauses among its arms.
#include <string.h>

#include "compiler/lower/lower.h"

static bool names_operator(const rw_syntax *syntax, void *name) {
    const rw_syntax *word = syntax->kind == RW_SYNTAX_CALL ? syntax->left : syntax;
    return word->kind == RW_SYNTAX_NAME && strcmp(word->text, name) == 0;
}

static size_t size_of(const rw_syntax *clause) {
    return clause->span.end - clause->span.start;
}

static bool uses(rw_program *program, const rw_arm *arm, const rw_syntax *loop) {
    for (size_t i = 0; i < arm->clauses.count; i++) {
        const rw_syntax *clause = arm->clauses.items[i];
        rw_lower_spend(program, clause, 1 + size_of(clause->left ? clause->left : clause) / 64);
        if (rw_syntax_any(clause, names_operator, (void *)loop->left->text))
            return true;
    }
    return false;
}

static bool is_superseded(rw_program *program, const rw_syntax *loop, const rw_syntax *match) {
    for (const rw_syntax *later = loop->next; later != match; later = later->next) {
        rw_lower_spend(program, later, 1);
        if (later->kind == RW_SYNTAX_FOR_OPS && strcmp(later->left->text, loop->left->text) == 0)
            return true;
    }
    return false;
}

// Gives a `for` to the arms after it that use its name, and returns whether there is one.
static bool share_loop(rw_program *program, rw_arms arms, const rw_syntax *loop) {
    bool is_used = false;
    for (rw_arm *arm = arms.items; arm < arms.items + arms.count; arm++) {
        if (arm->is_alone ||
            (arm->match->span.start > loop->span.start &&
             !is_superseded(program, loop, arm->match) && uses(program, arm, loop))) {
            RW_PUSH(program->arena, &arm->loops, loop);
            is_used = true;
        }
    }
    return is_used;
}

static bool is_part_of_arm(const rw_syntax *clause) {
    return rw_syntax_is_guard(clause) || clause->kind == RW_SYNTAX_MATCH ||
           clause->kind == RW_SYNTAX_REWRITE || clause->kind == RW_SYNTAX_PRESERVES ||
           clause->kind == RW_SYNTAX_PRESERVES_MATCH;
}

static void add_clause(rw_program *program, rw_arm *arm, const rw_syntax *clause) {
    rw_lower_spend(program, clause, 1);
    RW_PUSH(program->arena, &arm->clauses, clause);
    if (clause->kind == RW_SYNTAX_REWRITE && !arm->rewrite)
        arm->rewrite = clause;
    arm->preserves_shape |= clause->kind == RW_SYNTAX_PRESERVES;
    arm->preserves_match |= clause->kind == RW_SYNTAX_PRESERVES_MATCH;
    if (arm->rewrite && arm->preserves_match &&
        (clause == arm->rewrite || clause->kind == RW_SYNTAX_PRESERVES_MATCH))
        RW_REPORT(program, REPLACEMENT, clause, "a match cannot be both preserved and rewritten");
}

// An arm that only reported its matches would hide that its author meant `|`.
static void check_rewrites(rw_program *program, rw_arms arms) {
    bool rewrites = false;
    for (size_t i = 0; i < arms.count; i++)
        rewrites |= arms.items[i].rewrite != NULL;
    for (size_t i = 0; rewrites && i < arms.count; i++)
        if (!arms.items[i].rewrite)
            RW_REPORT(program, REPLACEMENT, arms.items[i].match,
                      "this arm has no `rewrite`; to share one, join the patterns with `|`");
}

rw_arms rw_lower_arms(rw_program *program, const rw_syntax *rule) {
    rw_arms arms = {0};
    rw_arm common = {0}, *arm = &common;
    RW_EACH_ITEM(clause, rule) {
        if (clause->kind == RW_SYNTAX_MATCH) {
            RW_PUSH(program->arena, &arms, (rw_arm){.match = clause});
            arm = &arms.items[arms.count - 1];
            for (size_t i = 0; i < common.clauses.count; i++)
                add_clause(program, arm, common.clauses.items[i]);
        }
        if (is_part_of_arm(clause))
            add_clause(program, arm, clause);
    }
    if (arms.count == 1)
        arm->is_alone = true;
    if (!arms.count)
        RW_REPORT(program, ROOT, rule->left, "this rule has no `match`");
    RW_EACH_ITEM(clause, rule)
        if (clause->kind == RW_SYNTAX_FOR_OPS && arms.count && !share_loop(program, arms, clause))
            RW_REPORT(program, UNUSED, clause->left, "no arm after this uses `%s`",
                      clause->left->text);
    check_rewrites(program, arms);
    return arms;
}
