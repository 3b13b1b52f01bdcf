// Lowers `[p for a, b in as, bs]` as a pattern: over the items of a list, or over the users of a
// tensor. The names after `for` are each item's own, and all others are shared.
#include "compiler/lower/lower.h"

// One pass over a list.
typedef struct mapping {
    const rw_syntax *syntax;
    rw_subject list;
    bool skips;  // an item that does not match is left out
    bool climbs; // an item is the first name's, and what must match is one of its users
} mapping;

bool rw_lower_check_lists(rw_lowering *lowering, const rw_syntax *comprehension) {
    size_t names = rw_syntax_count(comprehension), lists = rw_syntax_count(comprehension->right);
    if (names != lists)
        RW_FAULT(lowering, ARITY, comprehension->right, "expected %zu list%s, one for each name",
                 names, names == 1 ? "" : "s");
    return names == lists;
}

// The scope of one item, which lasts until `end_item`.
static rw_scope *begin_item(rw_lowering *lowering, rw_scope *outer, const rw_syntax *syntax) {
    lowering->item_depth++;
    rw_scope *scope = rw_scope_new(lowering, outer->module, outer);
    scope->is_item = true;
    RW_EACH_ITEM(name, syntax) {
        rw_variable *variable = rw_lower_variable(lowering, RW_SCALAR(ANY), RW_IS_UNBOUND);
        variable->is_matched = true;
        rw_scope_add(lowering, scope, name, variable);
    }
    rw_lower_find_dimensions(lowering, scope, syntax->left);
    return scope;
}

static void end_item(rw_lowering *lowering) {
    lowering->item_depth--;
}

// An item's comparisons cannot wait for the rest of the pattern, as its names are gone by then.
static void match_item(rw_lowering *lowering, rw_scope *scope, const rw_syntax *syntax,
                       rw_subject item) {
    rw_deferred_tests outer = lowering->deferred;
    lowering->deferred = (rw_deferred_tests){0};
    rw_lower_pattern(lowering, scope, syntax->left, item);
    rw_lower_deferred_tests(lowering);
    lowering->deferred = outer;
    if (syntax->third) {
        rw_syntax guard = {RW_SYNTAX_WHERE, .span = syntax->third->span, .left = syntax->third};
        RW_EMIT(lowering, syntax->third, GUARD, .b = rw_lower_guard(lowering, scope, &guard));
    }
    RW_EACH_ITEM(name, syntax) {
        const rw_variable *variable = rw_scope_variable(scope, name);
        if (!variable || variable->state == RW_IS_UNBOUND)
            RW_FAULT(lowering, UNBOUND, name, "the pattern before `for` never binds `%s`",
                     name->text);
        else if (variable->fields)
            RW_FAULT(lowering, KIND, name, "there are no lists of records; list its fields");
    }
}

static void report_unreached(rw_lowering *lowering, const rw_syntax *syntax) {
    RW_FAULT(lowering, DISCONNECTED, syntax->left,
             "siblings must read a tensor that is sure to be bound and is not a constant");
}

static rw_subject climb_from_item(rw_lowering *lowering, rw_scope *scope, const rw_syntax *syntax,
                                  rw_subject item) {
    RW_EMIT(lowering, syntax->items, PRESENT, .a = item.slot);
    item.is_present = true;
    rw_lower_bind(lowering, scope, syntax->items, item);
    rw_index user = rw_lower_climb(lowering, scope, syntax->left);
    if (user == RW_NO_INDEX)
        report_unreached(lowering, syntax);
    return (rw_subject){user == RW_NO_INDEX ? item.slot : user, RW_SCALAR(TENSOR),
                        .is_present = true};
}

// Keeps, of what an item has bound, the variables from outside it.
static void share(rw_lowering *lowering, const rw_syntax *syntax, rw_state_changes changes) {
    size_t count = 0;
    for (size_t i = 0; i < changes.count; i++) {
        if (changes.items[i].variable->item_depth > lowering->item_depth)
            continue;
        RW_EMIT(lowering, syntax, SHARE, .a = changes.items[i].variable->slot);
        changes.items[count++] = changes.items[i];
    }
    changes.count = count;
    rw_lower_merge_branches(lowering, changes, (rw_state_changes){0});
}

static rw_subject collect(rw_lowering *lowering, const rw_syntax *syntax, rw_index slot,
                          rw_static_kind kind) {
    kind.lists++;
    rw_subject list = {rw_lower_slot(lowering), kind, .is_present = true};
    RW_EMIT(lowering, syntax, COLLECT, .a = slot, .c = list.slot);
    return list;
}

static void bind_lists(rw_lowering *lowering, rw_scope *outer, const rw_scope *scope,
                       const rw_syntax *syntax, const rw_subject *lists) {
    const rw_syntax *list = syntax->right->items;
    RW_EACH_ITEM(name, syntax) {
        rw_lower_pattern(lowering, outer, list, *lists++);
        const rw_variable *item = rw_scope_variable(scope, name);
        rw_variable *whole = rw_scope_variable(outer, list);
        if (item && whole)
            whole->is_result |= item->is_result;
        list = list->next;
    }
}

// Gives the list of the values that matched.
static rw_subject map(rw_lowering *lowering, rw_scope *outer, mapping pass) {
    const rw_syntax *syntax = pass.syntax;
    rw_subject item = {rw_lower_slot(lowering), rw_static_item(pass.list.kind),
                       .is_present = pass.skips};
    rw_index each = RW_EMIT(lowering, syntax, EACH, .a = pass.list.slot, .c = item.slot,
                            .flags = pass.skips ? RW_STEP_SKIPS : 0);
    size_t branch = rw_lower_begin_branch(lowering);
    rw_scope *scope = begin_item(lowering, outer, syntax);
    if (pass.climbs)
        item = climb_from_item(lowering, scope, syntax, item);
    match_item(lowering, scope, syntax, item);
    end_item(lowering);
    rw_state_changes changes = rw_lower_end_branch(lowering, branch);
    rw_index next = RW_EMIT(lowering, syntax, NEXT);
    lowering->steps.items[each].d = next;

    share(lowering, syntax, changes);
    rw_subject matched = collect(lowering, syntax, item.slot, item.kind);
    RW_VECTOR(rw_subject) lists = {0};
    RW_EACH_ITEM(name, syntax) {
        const rw_variable *variable = rw_scope_variable(scope, name);
        RW_PUSH(lowering->arena, &lists,
                variable ? collect(lowering, name, variable->slot, variable->kind) : matched);
    }
    rw_lower_land(lowering, each);
    if (rw_lower_check_lists(lowering, syntax))
        bind_lists(lowering, outer, scope, syntax, lists.items);
    return matched;
}

static rw_subject open_list(rw_lowering *lowering, const rw_syntax *syntax, rw_subject subject,
                            rw_index fewest) {
    rw_subject list = {rw_lower_slot(lowering), subject.kind, .is_present = true};
    RW_EMIT(lowering, syntax, LIST, .a = subject.slot, .b = fewest, .c = list.slot, .d = 1);
    return list;
}

void rw_lower_mapped_list(rw_lowering *lowering, rw_scope *scope, const rw_syntax *pattern,
                          rw_subject subject) {
    map(lowering, scope, (mapping){pattern, .list = open_list(lowering, pattern, subject, 0)});
}

// ---- Siblings

const rw_syntax *rw_lower_siblings_of(const rw_syntax *statement) {
    bool is_named = statement->kind == RW_SYNTAX_BIND && statement->right && !statement->left &&
                    !statement->items->next && !(statement->items->marks & RW_MARK_VARIADIC);
    const rw_syntax *pattern = is_named ? statement->right : statement;
    return pattern->kind == RW_SYNTAX_FOR ? pattern : NULL;
}

// The slot of the list of candidates, or RW_NO_INDEX, with no steps added, if there is no way up.
static rw_index gather(rw_lowering *lowering, rw_scope *outer, const rw_syntax *syntax,
                       bool takes_matched) {
    rw_index list = rw_lower_slot(lowering), first = RW_EMIT(lowering, syntax, GATHER, .c = list);
    rw_index user = rw_lower_climb(lowering, begin_item(lowering, outer, syntax), syntax->left);
    end_item(lowering);
    if (user == RW_NO_INDEX) {
        lowering->steps.count = first;
        return RW_NO_INDEX;
    }
    for (rw_table_step *step = &lowering->steps.items[first];
         step < lowering->steps.items + lowering->steps.count; step++)
        if (step->kind == RW_STEP_USER)
            step->flags = RW_STEP_GATHERS | (takes_matched ? RW_STEP_TAKES_MATCHED : 0);
    RW_EMIT(lowering, syntax, NEXT, .a = user, .c = list);
    rw_lower_land(lowering, first);
    return list;
}

static void name_siblings(rw_lowering *lowering, rw_scope *scope, const rw_syntax *statement,
                          rw_subject siblings, bool has_main_root) {
    if (statement->kind != RW_SYNTAX_BIND)
        return;
    rw_variable *variable = rw_lower_bind(lowering, scope, statement->items, siblings);
    variable->is_result = variable->is_root = true;
    variable->is_main_root |= has_main_root;
}

static mapping over_candidates(const rw_syntax *syntax, rw_index slot) {
    return (mapping){syntax, {slot, RW_LIST_OF(TENSOR), .is_present = true}, .skips = true};
}

// The root is matched alone first, to bind the names that its siblings must agree on.
void rw_lower_root_siblings(rw_lowering *lowering, rw_scope *scope, const rw_syntax *statement,
                            rw_subject root) {
    const rw_syntax *syntax = rw_lower_siblings_of(statement);
    match_item(lowering, begin_item(lowering, scope, syntax), syntax, root);
    end_item(lowering);
    size_t faults = lowering->program->diagnostics->faults;
    rw_index candidates = gather(lowering, scope, syntax, true);
    if (candidates == RW_NO_INDEX && !faults)
        report_unreached(lowering, syntax);
    rw_subject siblings =
        map(lowering, scope, over_candidates(syntax, candidates == RW_NO_INDEX ? 0 : candidates));
    name_siblings(lowering, scope, statement, open_list(lowering, syntax, siblings, 1), true);
}

bool rw_lower_further_siblings(rw_lowering *lowering, rw_scope *scope, const rw_syntax *statement) {
    const rw_syntax *syntax = rw_lower_siblings_of(statement), *first = syntax->right->items;
    const rw_variable *given = rw_scope_variable(scope, first);
    mapping pass = {syntax, .climbs = true};
    if (given && given->state != RW_IS_UNBOUND) {
        if (!rw_static_fits(given->kind, RW_LIST_OF(TENSOR)))
            rw_lower_mismatch(lowering, first, RW_LIST_OF(TENSOR), given->kind);
        pass.list =
            open_list(lowering, first, (rw_subject){given->slot, .kind = RW_LIST_OF(TENSOR)}, 0);
    } else {
        pass = over_candidates(syntax, gather(lowering, scope, syntax, false));
        if (pass.list.slot == RW_NO_INDEX)
            return false;
    }
    name_siblings(lowering, scope, statement, map(lowering, scope, pass), false);
    return true;
}
