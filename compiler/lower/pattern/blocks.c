// Lowers the blocks of patterns: the root first, and then each statement once its name is bound.
#include <string.h>

#include "compiler/lower/lower.h"

typedef struct block {
    rw_lowering *lowering;
    rw_scope *scope;
    RW_VECTOR(const rw_syntax *) pending;
} block;

static bool names_results(const rw_syntax *statement) {
    return statement->kind == RW_SYNTAX_BIND &&
           (statement->items->next || statement->items->marks & RW_MARK_VARIADIC);
}

static void lower_results(rw_lowering *lowering, rw_scope *scope, const rw_syntax *statement,
                          rw_subject subject) {
    size_t first = lowering->steps.count;
    subject.results = statement;
    subject.results_scope = scope;
    rw_lower_pattern(lowering, scope, statement->right, subject);
    if (!rw_lower_matches_node(lowering, first, subject.slot))
        RW_FAULT(lowering, KIND, statement->right, "only an operator has several results");
}

void rw_lower_root_statement(rw_lowering *lowering, rw_scope *scope, const rw_syntax *statement,
                             rw_subject subject) {
    if (names_results(statement))
        lower_results(lowering, scope, statement, subject);
    else if (subject.slot == 0 && rw_lower_siblings_of(statement))
        rw_lower_root_siblings(lowering, scope, statement, subject);
    else
        rw_lower_pattern(lowering, scope, statement, subject);
}

// A list of results leads to its node through the first.
static rw_subject first_of(rw_lowering *lowering, const rw_syntax *name, rw_subject list) {
    rw_index opened = rw_lower_slot(lowering);
    if (!rw_static_fits(list.kind, RW_LIST_OF(TENSOR)))
        rw_lower_mismatch(lowering, name, RW_LIST_OF(TENSOR), list.kind);
    rw_subject first = {rw_lower_slot(lowering), RW_SCALAR(TENSOR), .result = list.result};
    RW_EMIT(lowering, name, LIST, .a = list.slot, .b = 1, .c = opened, .d = 1);
    RW_EMIT(lowering, name, ITEM, .a = opened, .c = first.slot);
    return first;
}

static void describe(block *in, const rw_syntax *statement, const rw_syntax *name,
                     rw_index position) {
    rw_lowering *lowering = in->lowering;
    rw_variable *variable = rw_scope_variable(in->scope, name);
    rw_subject subject = {variable->slot, variable->kind, .is_present = true, .result = position};
    if (name->marks & RW_MARK_VARIADIC)
        subject = first_of(lowering, name, subject);
    lowering->keeps += variable->is_kept;
    bool was_kept = variable->is_kept;
    if (names_results(statement))
        lower_results(lowering, in->scope, statement, subject);
    else
        rw_lower_description(lowering, in->scope, statement,
                             rw_lower_mention(lowering, in->scope, name), subject);
    lowering->keeps -= was_kept;
}

static rw_binding_state state_of(const block *in, const rw_syntax *name) {
    const rw_variable *variable = rw_scope_variable(in->scope, name);
    return variable ? variable->state : RW_IS_UNBOUND;
}

// A statement is matched through the first of its names that holds a value, if any does.
static void lower_statement(block *in, const rw_syntax *statement) {
    rw_lowering *lowering = in->lowering;
    rw_index position = 0;
    RW_EACH_ITEM(name, statement) {
        if (state_of(in, name) == RW_IS_PRESENT) {
            describe(in, statement, name, position);
            return;
        }
        position++;
    }
    rw_index_vector exits = {0};
    RW_VECTOR(rw_state_changes) outcomes = {0};
    position = 0;
    RW_EACH_ITEM(name, statement) {
        if (state_of(in, name) != RW_IS_UNBOUND) {
            rw_index skip =
                RW_EMIT(lowering, name, IF_NONE, .a = rw_scope_variable(in->scope, name)->slot);
            size_t branch = rw_lower_begin_branch(lowering);
            describe(in, statement, name, position);
            RW_PUSH(lowering->arena, &outcomes, rw_lower_end_branch(lowering, branch));
            if (name->next)
                RW_PUSH(lowering->arena, &exits, RW_EMIT(lowering, name, JUMP));
            rw_lower_land(lowering, skip);
        }
        position++;
    }
    for (size_t i = 0; i < exits.count; i++)
        rw_lower_land(lowering, exits.items[i]);
    for (size_t i = 0; i < outcomes.count; i++)
        rw_lower_merge_branches(lowering, outcomes.items[i], (rw_state_changes){0});
}

// The earliest bound of a statement's names that is at least in some state, or NULL.
static const rw_variable *bound_name(const block *in, const rw_syntax *statement,
                                     rw_binding_state state) {
    const rw_variable *earliest = NULL;
    if (statement->kind != RW_SYNTAX_BIND)
        return NULL;
    RW_EACH_ITEM(name, statement) {
        const rw_variable *variable = rw_scope_variable(in->scope, name);
        if (variable && variable->state >= state &&
            (!earliest || variable->order < earliest->order))
            earliest = variable;
    }
    return earliest;
}

typedef struct search {
    const rw_syntax *statement;
    size_t visited;
} search;

static bool is_name_of_statement(const rw_syntax *syntax, void *context) {
    search *for_names = context;
    RW_EACH_ITEM(name, for_names->statement) {
        for_names->visited++;
        if (syntax->kind == RW_SYNTAX_NAME && strcmp(syntax->text, name->text) == 0)
            return true;
    }
    return false;
}

static bool may_be_bound_later(const block *in, const rw_syntax *statement) {
    for (size_t i = 0; i < in->pending.count; i++) {
        const rw_syntax *other = in->pending.items[i];
        search for_names = {.statement = statement};
        bool is_used = other != statement &&
                       rw_syntax_any(other->kind == RW_SYNTAX_BIND ? other->right : other,
                                     is_name_of_statement, &for_names);
        rw_lower_spend(in->lowering->program, statement, 1 + for_names.visited / 16);
        if (is_used)
            return true;
    }
    return false;
}

static const rw_syntax *take(block *in, size_t index) {
    const rw_syntax **items = in->pending.items, *statement = items[index];
    memmove(items + index, items + index + 1, (--in->pending.count - index) * sizeof *items);
    return statement;
}

// Lowers the statement nearest the root whose name is in some state. A statement about a name that
// may be unbound would be skipped for good, so a `patient` one lets others bind that name first.
static bool lower_nearest(block *in, rw_binding_state state, bool patient) {
    const rw_variable *nearest = NULL;
    size_t index = 0;
    for (size_t i = 0; i < in->pending.count; i++) {
        const rw_variable *variable = bound_name(in, in->pending.items[i], state);
        if (variable && (!nearest || variable->order < nearest->order) &&
            !(patient && may_be_bound_later(in, in->pending.items[i]))) {
            nearest = variable;
            index = i;
        }
    }
    if (nearest)
        lower_statement(in, take(in, index));
    return nearest;
}

static bool lower_further_root(block *in) {
    rw_lowering *lowering = in->lowering;
    for (size_t i = 0; i < in->pending.count; i++) {
        const rw_syntax *statement = in->pending.items[i];
        bool is_bind = statement->kind == RW_SYNTAX_BIND;
        if ((is_bind && !statement->right) || bound_name(in, statement, RW_IS_MAYBE_BOUND))
            continue;
        if (rw_lower_siblings_of(statement) &&
            rw_lower_further_siblings(lowering, in->scope, statement))
            return take(in, i);
        rw_index slot = rw_lower_climb(lowering, in->scope, is_bind ? statement->right : statement);
        if (slot == RW_NO_INDEX)
            continue;
        rw_lower_root_statement(lowering, in->scope, take(in, i),
                                (rw_subject){slot, RW_SCALAR(TENSOR), .is_present = true});
        for (const rw_syntax *name = is_bind ? statement->items : NULL; name; name = name->next)
            if (rw_scope_variable(in->scope, name))
                rw_scope_variable(in->scope, name)->is_root = true;
        return true;
    }
    return false;
}

static void report_disconnected(block *in) {
    rw_lowering *lowering = in->lowering;
    const rw_syntax *statement = take(in, 0);
    if (statement->kind == RW_SYNTAX_BIND && !statement->right)
        RW_FAULT(lowering, DISCONNECTED, statement->items, "`%s` appears nowhere in the pattern",
                 statement->items->text);
    else
        RW_FAULT(lowering, DISCONNECTED, statement,
                 "the root does not lead to this, and it reads no tensor that is sure to be bound "
                 "and is not a constant");
    rw_static_kind kind = rw_lower_siblings_of(statement) ? RW_LIST_OF(TENSOR) : RW_SCALAR(ANY);
    rw_lower_root_statement(lowering, in->scope, statement,
                            (rw_subject){rw_lower_slot(lowering), kind, .result = 0});
}

static void lower_guard(rw_lowering *lowering, rw_scope *scope, const rw_syntax *guard) {
    if (guard->kind != RW_SYNTAX_LET) {
        RW_EMIT(lowering, guard->left, GUARD, .b = rw_lower_guard(lowering, scope, guard));
        return;
    }
    rw_lowered value = rw_lower_expecting(lowering, scope, guard->right, RW_SCALAR(ANY));
    rw_subject subject = {rw_lower_slot(lowering), value.kind, .is_present = false};
    RW_EMIT(lowering, guard->right, LET, .b = value.expr, .c = subject.slot);
    rw_lower_bind(lowering, scope, guard->left, subject);
}

void rw_lower_block_pattern(rw_lowering *lowering, rw_scope *scope, const rw_syntax *syntax,
                            rw_subject subject) {
    block in = {.lowering = lowering, .scope = scope};
    RW_EACH_ITEM(statement, syntax)
        if (!rw_syntax_is_guard(statement))
            RW_PUSH(lowering->arena, &in.pending, statement);
    if (!in.pending.count) {
        RW_FAULT(lowering, ROOT, syntax, "this block has no pattern to match");
        return;
    }
    rw_lower_root_statement(lowering, scope, take(&in, in.pending.count - 1), subject);
    while (in.pending.count) {
        rw_lower_spend(lowering->program, syntax, in.pending.count / 4);
        if (!lower_nearest(&in, RW_IS_BOUND, false) &&
            !lower_nearest(&in, RW_IS_MAYBE_BOUND, true) && !lower_further_root(&in) &&
            !lower_nearest(&in, RW_IS_MAYBE_BOUND, false))
            report_disconnected(&in);
    }
    RW_EACH_ITEM(statement, syntax)
        if (rw_syntax_is_guard(statement))
            lower_guard(lowering, scope, statement);
}
