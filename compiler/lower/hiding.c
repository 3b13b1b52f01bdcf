// Warns of a rule that an earlier one forestalls. Patterns are compared as they are written, and
// whatever is in doubt counts as no overlap.
#include <string.h>

#include "compiler/lower/lower.h"

// Comparing rules in pairs is quadratic, so the search ends after this much work.
enum { MAX_COMPARISONS = 2000000, FIRST_OPSET = 7 };

// Of one arm.
typedef struct summary {
    const rw_syntax *name, *pattern, *rewrite; // its first rewrite
    const rw_syntax *place; // the rule's name, or the `match` of one of several arms
    rw_scope scope;
    rw_index phase;
    const char *target; // that its phase is for, or else the default one
    bool is_conditional;
} summary;

// A name of the general pattern, and the part of the special one that it stands for.
typedef struct pairing {
    const rw_syntax *name, *part;
} pairing;

typedef struct comparison {
    rw_lowering *lowering;
    const summary *general, *special;
    RW_VECTOR(pairing) pairings;
    size_t work;
} comparison;

static bool covers(comparison *of, const rw_syntax *general, const rw_syntax *special);

static bool have_same_text(const rw_syntax *a, const rw_syntax *b) {
    return strcmp(a->text, b->text) == 0;
}

static bool is_variable(comparison *of, const summary *rule, const rw_syntax *name) {
    return rw_lower_is_variable(of->lowering, &rule->scope, name) &&
           !rw_program_find(of->lowering->program, RW_SPACE_ASSUMPTION, rule->scope.module, name);
}

static bool have_same_meaning(comparison *of, const rw_syntax *general, const rw_syntax *special) {
    rw_callee a = rw_lower_find_callee(of->lowering, &of->general->scope, general);
    rw_callee b = rw_lower_find_callee(of->lowering, &of->special->scope, special);
    return have_same_text(general, special) && a.op == b.op && a.definition == b.definition;
}

static bool is_doubtful(const rw_syntax *syntax) {
    return syntax->kind == RW_SYNTAX_WILDCARD || syntax->kind == RW_SYNTAX_OPTIONAL ||
           syntax->kind == RW_SYNTAX_NONE || syntax->kind == RW_SYNTAX_ALTERNATIVE ||
           syntax->kind == RW_SYNTAX_BLOCK || syntax->kind == RW_SYNTAX_KEEP ||
           syntax->kind == RW_SYNTAX_IF;
}

static bool name_covers(comparison *of, const rw_syntax *name, const rw_syntax *special) {
    const rw_syntax *part = special->kind == RW_SYNTAX_BIND ? special->items : special;
    if (!is_variable(of, of->general, name))
        return special->kind == RW_SYNTAX_NAME && !is_variable(of, of->special, special) &&
               have_same_meaning(of, name, special);
    if (is_doubtful(part))
        return false;
    for (size_t i = 0; i < of->pairings.count; i++, of->work++) {
        const pairing *first = &of->pairings.items[i];
        if (have_same_text(first->name, name))
            return first->part->kind == RW_SYNTAX_NAME && is_variable(of, of->special, part) &&
                   have_same_text(first->part, part);
    }
    RW_PUSH(of->lowering->arena, &of->pairings, (pairing){name, part});
    return true;
}

static bool items_cover(comparison *of, const rw_syntax *general, const rw_syntax *special) {
    const rw_syntax *other = special->items;
    RW_EACH_ITEM(item, general) {
        if (item->kind == RW_SYNTAX_REST && item->left->kind == RW_SYNTAX_WILDCARD && !item->next)
            return true;
        if (!other || !covers(of, item, other))
            return false;
        other = other->next;
    }
    return !other;
}

// A part that the general pattern leaves out constrains nothing.
static bool part_covers(comparison *of, const rw_syntax *general, const rw_syntax *special) {
    return !general || (special && covers(of, general, special));
}

static bool parts_cover(comparison *of, const rw_syntax *general, const rw_syntax *special) {
    return items_cover(of, general, special) && part_covers(of, general->left, special->left) &&
           part_covers(of, general->right, special->right) &&
           part_covers(of, general->third, special->third);
}

static bool operator_covers(comparison *of, const rw_syntax *general, const rw_syntax *special) {
    size_t pairings = of->pairings.count;
    if (!have_same_text(general, special))
        return false;
    if (parts_cover(of, general, special))
        return true;
    of->pairings.count = pairings;
    return (rw_syntax_is_operator(general, "+") || rw_syntax_is_operator(general, "*")) &&
           covers(of, general->left, special->right) && covers(of, general->right, special->left);
}

static bool like_covers(comparison *of, const rw_syntax *general, const rw_syntax *special) {
    switch (general->kind) {
    case RW_SYNTAX_BOOL:
    case RW_SYNTAX_INT: return general->magnitude == special->magnitude;
    case RW_SYNTAX_FLOAT: return general->number == special->number;
    case RW_SYNTAX_STRING: return have_same_text(general, special);
    case RW_SYNTAX_OPERATOR: return operator_covers(of, general, special);
    case RW_SYNTAX_CALL:
        return have_same_meaning(of, general->left, special->left) &&
               items_cover(of, general, special);
    case RW_SYNTAX_NAMED:
        return have_same_text(general->left, special->left) &&
               covers(of, general->right, special->right);
    case RW_SYNTAX_TYPE:
        return general->marks <= special->marks && parts_cover(of, general, special);
    case RW_SYNTAX_FOR:
    case RW_SYNTAX_QUALIFIED:
    case RW_SYNTAX_WHERE:
    case RW_SYNTAX_ASSUME: return false;
    default: return parts_cover(of, general, special);
    }
}

static bool covers(comparison *of, const rw_syntax *general, const rw_syntax *special) {
    if (++of->work > MAX_COMPARISONS)
        return false;
    bool is_one_value = special->kind != RW_SYNTAX_NAMED && special->kind != RW_SYNTAX_REST &&
                        special->kind != RW_SYNTAX_SPREAD;
    if (general->kind == RW_SYNTAX_WILDCARD)
        return is_one_value;
    if (general->kind == RW_SYNTAX_NAME)
        return is_one_value && name_covers(of, general, special);
    if (general->kind == special->kind)
        return like_covers(of, general, special);
    if (general->kind != RW_SYNTAX_ALTERNATIVE)
        return false;
    size_t pairings = of->pairings.count;
    if (covers(of, general->left, special))
        return true;
    of->pairings.count = pairings;
    return covers(of, general->right, special);
}

static bool is_in_every_opset(const rw_declared_op *op, const rw_syntax *call) {
    bool is_early = false;
    for (size_t i = 0; i < op->versions.count; i++) {
        const rw_declared_version *version = op->versions.items[i];
        size_t known = 0;
        RW_EACH_ITEM(argument, call)
            for (size_t at = 0; at < version->params.count; at++)
                known +=
                    argument->kind == RW_SYNTAX_NAMED
                        ? have_same_text(argument->left, version->params.items[at].syntax->left)
                        : !at;
        if (version->target || version->until || known != rw_syntax_count(call))
            return false;
        is_early |= version->since <= FIRST_OPSET;
    }
    return is_early && !*op->domain;
}

// Whether part of the general rule's rewrite could fail where the special rule's would not.
static bool may_be_refused(const rw_syntax *syntax, void *context) {
    comparison *of = context;
    const rw_syntax *other = of->special->rewrite;
    of->work++;
    if (syntax->kind == RW_SYNTAX_NAME)
        return !rw_lower_type_named(syntax) && !is_variable(of, of->general, syntax);
    if (syntax->kind != RW_SYNTAX_CALL)
        return syntax->kind == RW_SYNTAX_IF || syntax->kind == RW_SYNTAX_WHERE ||
               syntax->kind == RW_SYNTAX_ASSUME;
    const rw_declared_op *op =
        rw_lower_find_callee(of->lowering, &of->general->scope, syntax->left).op;
    bool is_shared =
        other->kind == RW_SYNTAX_CALL && have_same_meaning(of, syntax->left, other->left);
    return !op || !(is_shared || is_in_every_opset(op, syntax));
}

static bool is_assignment(const rw_syntax *syntax, void *context) {
    ((comparison *)context)->work++;
    return syntax->kind == RW_SYNTAX_BIND && syntax->right;
}

static bool hides(comparison *of) {
    const summary *general = of->general, *special = of->special;
    of->pairings.count = 0;
    of->work++;
    if (general->phase != special->phase || general->is_conditional ||
        strcmp(general->target, special->target) != 0 ||
        !covers(of, general->pattern, special->pattern))
        return false;
    // A rule that replaces inner values too applies where their other users block the first.
    bool replaces_more = rw_syntax_any(special->pattern, is_assignment, of) &&
                         rw_syntax_any(special->rewrite, is_assignment, of);
    return !replaces_more && !rw_syntax_any(general->rewrite, may_be_refused, of);
}

static summary summarize(const rw_definition *rule, const rw_table_rule *row, const rw_arm *arm) {
    summary result = {.name = rule->syntax->left,
                      .pattern = arm->match->left,
                      .rewrite = arm->rewrite->left,
                      .place = arm->is_alone ? rule->syntax->left : arm->match,
                      .scope = {.module = rule->module},
                      .phase = row->phase,
                      .target = rw_lower_rule_target(rule->module, rule->syntax),
                      .is_conditional = row->off != RW_NO_INDEX};
    for (size_t i = 0; i < arm->clauses.count; i++)
        result.is_conditional |= rw_syntax_is_guard(arm->clauses.items[i]);
    return result;
}

static void report_hidden(rw_program *program, const summary *special, const summary *general) {
    RW_REPORT(
        program, HIDDEN, special->place,
        "%srule `%s` is hidden by %s`%s` at %s, which is tried first and matches all that it does",
        special->place == special->name ? "" : "this arm of ", special->name->text,
        general->place == general->name ? "" : "the arm of ", general->name->text,
        rw_source_position(program->arena, general->place->span));
}

void rw_program_find_hidden_rules(rw_program *program) {
    rw_lowering lowering = rw_lower_begin(program);
    comparison of = {.lowering = &lowering};
    RW_VECTOR(summary) earlier = {0};
    for (size_t i = 0; i < program->definitions[RW_SPACE_RULE].count; i++) {
        const rw_definition *rule = program->definitions[RW_SPACE_RULE].items[i];
        rw_arms arms = rw_lower_arms(program, rule->syntax);
        for (const rw_arm *arm = arms.items; arm < arms.items + arms.count; arm++) {
            if (arm->loops.count || !arm->rewrite)
                continue;
            summary special = summarize(rule, &program->tables.rules.items[i], arm);
            of.special = &special;
            for (size_t at = 0; at < earlier.count && of.work < MAX_COMPARISONS; at++) {
                of.general = &earlier.items[at];
                if (hides(&of))
                    report_hidden(program, &special, of.general);
            }
            RW_PUSH(program->arena, &earlier, special);
        }
    }
}
