// Lowers patterns to steps: names, types, choices and comparisons.
#include "compiler/lower/lower.h"

typedef struct place {
    rw_lowering *lowering;
    rw_scope *scope;
    rw_span comprehension; // the last that was entered
} place;

// A shipped constant or set is a mere name in a user's pattern, so a later release can add more.
bool rw_lower_is_variable(rw_lowering *lowering, const rw_scope *scope, const rw_syntax *name) {
    if (rw_scope_find(scope, name))
        return rw_scope_variable(scope, name);
    if (name->kind != RW_SYNTAX_NAME || rw_lower_type_named(name))
        return false;
    const rw_definition *constant =
        rw_program_find(lowering->program, RW_SPACE_CALLABLE, scope->module, name);
    return !constant ||
           !(constant->syntax->marks & RW_MARK_CONST || constant->syntax->kind == RW_SYNTAX_SET) ||
           (constant->module->is_shipped && !scope->module->is_shipped &&
            !constant->module->folder);
}

static rw_scope_entry *enter_name(rw_lowering *lowering, rw_scope *scope, const rw_syntax *name) {
    rw_scope_entry *entry = rw_scope_find(scope, name);
    if (entry && entry->variable)
        return entry;
    while (scope->is_item)
        scope = scope->outer;
    rw_variable *variable = rw_lower_variable(lowering, RW_SCALAR(ANY), RW_IS_UNBOUND);
    variable->item_depth = scope->item_depth;
    variable->is_matched = true;
    return rw_scope_add(lowering, scope, name, variable);
}

rw_variable *rw_lower_mention(rw_lowering *lowering, rw_scope *scope, const rw_syntax *name) {
    rw_scope_entry *entry = enter_name(lowering, scope, name);
    entry->mentions++;
    if (name->kind == RW_SYNTAX_QUALIFIED)
        rw_scope_use(scope, name->left);
    return entry->variable;
}

static bool note_dimensions(const rw_syntax *syntax, void *context) {
    place *at = context;
    rw_lower_spend(at->lowering->program, syntax, 1);
    // A comprehension finds its own, once it has its names.
    if (syntax->span.start >= at->comprehension.start && syntax->span.end <= at->comprehension.end)
        return false;
    if (syntax->kind == RW_SYNTAX_FOR)
        at->comprehension = syntax->span;
    if (syntax->kind != RW_SYNTAX_TYPE || !syntax->right)
        return false;
    RW_EACH_ITEM(item, syntax->right) {
        const rw_syntax *name = item->kind == RW_SYNTAX_SPREAD ? item->left : item;
        if (!rw_lower_is_variable(at->lowering, at->scope, name))
            continue;
        rw_variable *variable = enter_name(at->lowering, at->scope, name)->variable;
        variable->is_dimension = true;
        if (rw_static_is(variable->kind, RW_BASE_ANY))
            variable->kind = name == item ? RW_SCALAR(INT) : RW_LIST_OF(INT);
    }
    return false;
}

void rw_lower_find_dimensions(rw_lowering *lowering, rw_scope *scope, const rw_syntax *pattern) {
    rw_syntax_any(pattern, note_dimensions, &(place){lowering, .scope = scope});
}

static bool may_be_tensor(rw_static_kind kind) {
    return rw_static_is_tensor(kind) || rw_static_is(kind, RW_BASE_ANY);
}

// Whether an operand of arithmetic is a plain value, which makes the arithmetic no pattern.
static bool is_plain(rw_lowering *lowering, const rw_scope *scope, const rw_syntax *syntax) {
    if (!rw_lower_is_variable(lowering, scope, syntax))
        return syntax->kind != RW_SYNTAX_APPROXIMATE && syntax->kind != RW_SYNTAX_LIST &&
               rw_lower_is_comparison(lowering, scope, syntax, RW_SCALAR(TENSOR));
    const rw_variable *variable = rw_scope_variable(scope, syntax);
    return variable && !may_be_tensor(variable->kind) &&
           (variable->state != RW_IS_UNBOUND || variable->is_dimension);
}

static bool is_closed_list(rw_lowering *lowering, const rw_scope *scope, const rw_syntax *list) {
    RW_EACH_ITEM(item, list)
        if (item->kind == RW_SYNTAX_SPREAD || item->kind == RW_SYNTAX_APPROXIMATE ||
            !rw_lower_is_comparison(lowering, scope, item, RW_SCALAR(INT)))
            return false;
    return true;
}

// A name that holds a number is compared with a constant's value, and the other way round.
static bool is_compared_name(const rw_variable *variable, rw_static_kind subject) {
    if (!variable || (variable->state == RW_IS_UNBOUND && !variable->is_dimension))
        return false;
    return rw_static_is_tensor(subject) && variable->kind.base != RW_BASE_ANY &&
           rw_static_is_data(variable->kind);
}

bool rw_lower_is_comparison(rw_lowering *lowering, const rw_scope *scope, const rw_syntax *pattern,
                            rw_static_kind subject) {
    rw_lower_spend(lowering->program, pattern, 1);
    switch (pattern->kind) {
    case RW_SYNTAX_WILDCARD:
    case RW_SYNTAX_ALTERNATIVE:
    case RW_SYNTAX_KEEP:
    case RW_SYNTAX_OPTIONAL:
    case RW_SYNTAX_BIND:
    case RW_SYNTAX_BLOCK: return false;
    case RW_SYNTAX_NAME:
    case RW_SYNTAX_QUALIFIED:
        return !rw_lower_is_variable(lowering, scope, pattern) ||
               is_compared_name(rw_scope_variable(scope, pattern), subject);
    case RW_SYNTAX_LIST:
        return !(subject.lists && subject.base == RW_BASE_TENSOR) &&
               is_closed_list(lowering, scope, pattern);
    case RW_SYNTAX_FOR:
        return !(subject.lists && subject.base == RW_BASE_TENSOR) ||
               pattern->left->kind == RW_SYNTAX_NAME ||
               rw_lower_is_comparison(lowering, scope, pattern->left, RW_SCALAR(TENSOR));
    case RW_SYNTAX_CALL: {
        rw_callee callee = rw_lower_find_callee(lowering, scope, pattern->left);
        return callee.is_builtin ||
               (callee.definition && callee.definition->syntax->kind != RW_SYNTAX_PATTERN);
    }
    case RW_SYNTAX_OPERATOR:
        return !may_be_tensor(subject) || !rw_lower_operator_type(pattern) ||
               (is_plain(lowering, scope, pattern->left) &&
                (!pattern->right || is_plain(lowering, scope, pattern->right)));
    default: return true;
    }
}

static bool may_be_bound_later(const rw_syntax *syntax, void *context) {
    const place *at = context;
    if (!rw_lower_is_variable(at->lowering, at->scope, syntax))
        return syntax->kind == RW_SYNTAX_QUALIFIED;
    const rw_variable *variable = rw_scope_variable(at->scope, syntax);
    return !variable || variable->state < RW_IS_BOUND;
}

static bool are_comparable(rw_static_kind subject, rw_static_kind value) {
    return rw_static_fits(value, subject) || rw_static_fits(subject, value) ||
           (rw_static_is_tensor(subject) && rw_static_is_data(value));
}

static bool is_type_set(rw_lowering *lowering, const rw_scope *scope, const rw_syntax *name) {
    if (name->kind != RW_SYNTAX_NAME || rw_scope_find(scope, name))
        return false;
    const rw_declared_set *set = rw_program_set(lowering->program, scope->module, name);
    return set && set->types;
}

// A type in the set is compared with itself and any other with the set, which a miss then shows.
static rw_lowered member_or_set(rw_lowering *lowering, const rw_syntax *name, rw_subject subject,
                                rw_lowered set) {
    rw_index type = rw_lower_leaf(lowering, name, RW_EXPR_SLOT, subject.slot);
    rw_index is_member = rw_lower_binary(lowering, name, RW_BUILTIN_IN, type, set.expr);
    return (rw_lowered){rw_lower_if(lowering, name, is_member, type, set.expr), RW_SCALAR(TYPE)};
}

static void emit_comparison(rw_lowering *lowering, rw_scope *scope, const rw_syntax *pattern,
                            rw_subject subject) {
    bool is_approximate = pattern->kind == RW_SYNTAX_APPROXIMATE;
    rw_lowered value = is_approximate
                           ? rw_lower_expecting(lowering, scope, pattern->left, RW_SCALAR(FLOAT))
                           : rw_lower_expression(lowering, scope, pattern);
    if (!subject.kind.lists && is_type_set(lowering, scope, pattern))
        value = member_or_set(lowering, pattern, subject, value);
    if (!are_comparable(subject.kind, value.kind) ||
        (subject.kind.base == RW_BASE_INT && pattern->kind == RW_SYNTAX_FLOAT))
        rw_lower_mismatch(lowering, pattern, subject.kind, value.kind);
    RW_EMIT(lowering, pattern, EQUAL, .a = subject.slot, .b = value.expr,
            .flags = is_approximate ? RW_STEP_APPROXIMATE : 0);
}

static void lower_comparison(rw_lowering *lowering, rw_scope *scope, const rw_syntax *pattern,
                             rw_subject subject) {
    if (!rw_syntax_any(pattern, may_be_bound_later, &(place){lowering, .scope = scope})) {
        emit_comparison(lowering, scope, pattern, subject);
        return;
    }
    rw_deferred_test test = {pattern, scope, subject, RW_NO_INDEX};
    // The subject cannot tell whether its branch was taken: it may be shared, or be none.
    if (lowering->branches) {
        test.marker = rw_lower_slot(lowering);
        RW_EMIT(lowering, pattern, LET, .b = rw_lower_leaf(lowering, pattern, RW_EXPR_BOOL, 1),
                .c = test.marker);
    }
    RW_PUSH(lowering->arena, &lowering->deferred, test);
}

void rw_lower_deferred_tests(rw_lowering *lowering) {
    for (size_t i = 0; i < lowering->deferred.count; i++) {
        rw_deferred_test test = lowering->deferred.items[i];
        rw_index skip = RW_NO_INDEX;
        if (test.marker != RW_NO_INDEX)
            skip = RW_EMIT(lowering, test.syntax, IF_NONE, .a = test.marker);
        emit_comparison(lowering, test.scope, test.syntax, test.subject);
        if (skip != RW_NO_INDEX)
            rw_lower_land(lowering, skip);
    }
    lowering->deferred.count = 0;
}

static void widen(rw_lowering *lowering, const rw_syntax *name, rw_variable *variable,
                  rw_static_kind kind) {
    rw_type_set before = variable->kind.types;
    if (!rw_static_join(&variable->kind, kind))
        RW_FAULT(lowering, KIND, name, "`%s` is %s here, but %s elsewhere", name->text,
                 rw_static_describe(kind), rw_static_describe(variable->kind));
    if (lowering->branches) {
        variable->kind.types = variable->state >= RW_IS_BOUND ? before : 0;
        return;
    }
    rw_lower_check_types(lowering, name, kind.types, before);
    variable->kind.types = before && kind.types ? before & kind.types : before | kind.types;
}

rw_variable *rw_lower_bind(rw_lowering *lowering, rw_scope *scope, const rw_syntax *name,
                           rw_subject subject) {
    rw_variable *variable = rw_lower_mention(lowering, scope, name);
    if (name->kind == RW_SYNTAX_WILDCARD)
        return variable;
    if (rw_static_is(subject.kind, RW_BASE_TYPE) && variable->is_matched &&
        rw_static_type_meant(name->text))
        RW_FAULT(lowering, UNKNOWN_NAME, name,
                 "`%s` would match every element type; did you mean `%s`?", name->text,
                 rw_static_type_name(rw_static_type_meant(name->text)));
    if (variable->fields && !variable->is_unknown)
        RW_FAULT(lowering, KIND, name, "`%s` is %s here, but a record elsewhere", name->text,
                 rw_static_describe(subject.kind));
    widen(lowering, name, variable, subject.kind);
    if (variable->slot != subject.slot)
        RW_EMIT(lowering, name, UNIFY, .a = subject.slot, .c = variable->slot);
    rw_lower_set_state(lowering, variable, subject.is_present ? RW_IS_PRESENT : RW_IS_BOUND);
    variable->is_kept |= lowering->keeps > 0;
    variable->is_main_root |= subject.slot == 0;
    variable->is_root |= subject.slot == 0;
    return variable;
}

static void lower_type(rw_lowering *lowering, rw_scope *scope, const rw_syntax *type,
                       rw_variable *variable, rw_subject subject) {
    if (!may_be_tensor(subject.kind))
        RW_FAULT(lowering, KIND, type, "only a tensor has a type, and this is %s",
                 rw_static_describe(subject.kind));
    if (type->marks & RW_MARK_CONST) {
        RW_EMIT(lowering, type, CONSTANT, .a = subject.slot);
        variable->is_constant |= !lowering->branches;
    }
    const rw_syntax *element = type->left;
    if (element && element->kind != RW_SYNTAX_WILDCARD) {
        if (!rw_scope_find(scope, element) && rw_lower_type_named(element)) {
            rw_type_set only = (rw_type_set)1 << rw_lower_type_named(element);
            rw_lower_check_types(lowering, element, variable->kind.types, only);
            if (!lowering->branches)
                variable->kind.types = only;
        }
        rw_subject its_type = {rw_lower_slot(lowering), RW_SCALAR(TYPE), .is_present = true};
        RW_EMIT(lowering, element, TYPE, .a = subject.slot, .c = its_type.slot);
        rw_lower_pattern(lowering, scope, element, its_type);
    }
    if (type->right) {
        rw_subject shape = {rw_lower_slot(lowering), RW_LIST_OF(INT), .is_present = true};
        RW_EMIT(lowering, type->right, SHAPE, .a = subject.slot, .c = shape.slot);
        rw_lower_pattern(lowering, scope, type->right, shape);
    }
}

bool rw_lower_matches_node(const rw_lowering *lowering, size_t first, rw_index slot) {
    for (size_t i = first; i < lowering->steps.count; i++)
        if (lowering->steps.items[i].kind == RW_STEP_NODE && lowering->steps.items[i].a == slot)
            return true;
    return false;
}

void rw_lower_description(rw_lowering *lowering, rw_scope *scope, const rw_syntax *bind,
                          rw_variable *variable, rw_subject subject) {
    if (bind->right) {
        size_t first = lowering->steps.count;
        rw_lower_pattern(lowering, scope, bind->right, subject);
        variable->is_result |= rw_lower_matches_node(lowering, first, subject.slot);
    }
    if (bind->left)
        lower_type(lowering, scope, bind->left, variable, subject);
}

static rw_variable *bind_present(rw_lowering *lowering, rw_scope *scope, const rw_syntax *name,
                                 rw_subject *subject) {
    if (!subject->is_present)
        RW_EMIT(lowering, name, PRESENT, .a = subject->slot);
    subject->is_present = true;
    return rw_lower_bind(lowering, scope, name, *subject);
}

static void lower_optional(rw_lowering *lowering, rw_scope *scope, const rw_syntax *optional,
                           rw_subject subject) {
    const rw_syntax *pattern = optional->left;
    bool is_bind = pattern->kind == RW_SYNTAX_BIND;
    rw_variable *variable = NULL;
    if (is_bind || (pattern->kind == RW_SYNTAX_NAME &&
                    !rw_lower_is_comparison(lowering, scope, pattern, subject.kind))) {
        variable = rw_lower_bind(lowering, scope, is_bind ? pattern->items : pattern, subject);
        if (!is_bind)
            return;
    }
    rw_index skip = RW_EMIT(lowering, optional, IF_NONE, .a = subject.slot);
    size_t branch = rw_lower_begin_branch(lowering);
    subject.is_present = true;
    if (is_bind)
        rw_lower_description(lowering, scope, pattern, variable, subject);
    else
        rw_lower_pattern(lowering, scope, pattern, subject);
    rw_lower_merge_branches(lowering, rw_lower_end_branch(lowering, branch), (rw_state_changes){0});
    rw_lower_land(lowering, skip);
}

static rw_state_changes lower_branch(rw_lowering *lowering, rw_scope *scope,
                                     const rw_syntax *pattern, rw_subject subject) {
    size_t branch = rw_lower_begin_branch(lowering);
    rw_lower_pattern(lowering, scope, pattern, subject);
    return rw_lower_end_branch(lowering, branch);
}

static void lower_alternatives(rw_lowering *lowering, rw_scope *scope, const rw_syntax *pattern,
                               rw_subject subject) {
    rw_index choice = RW_EMIT(lowering, pattern, CHOICE);
    rw_state_changes first = lower_branch(lowering, scope, pattern->left, subject);
    rw_index jump = RW_EMIT(lowering, pattern, JUMP);
    rw_lower_land(lowering, choice);
    rw_state_changes second = lower_branch(lowering, scope, pattern->right, subject);
    rw_lower_land(lowering, jump);
    rw_lower_merge_branches(lowering, first, second);
}

static void lower_structure(rw_lowering *lowering, rw_scope *scope, const rw_syntax *pattern,
                            rw_subject subject) {
    switch (pattern->kind) {
    case RW_SYNTAX_NAME:
    case RW_SYNTAX_QUALIFIED: bind_present(lowering, scope, pattern, &subject); break;
    case RW_SYNTAX_BIND: {
        rw_variable *variable = bind_present(lowering, scope, pattern->items, &subject);
        rw_lower_description(lowering, scope, pattern, variable, subject);
        break;
    }
    case RW_SYNTAX_OPTIONAL: lower_optional(lowering, scope, pattern, subject); break;
    case RW_SYNTAX_ALTERNATIVE: lower_alternatives(lowering, scope, pattern, subject); break;
    case RW_SYNTAX_KEEP:
        lowering->keeps++;
        rw_lower_pattern(lowering, scope, pattern->left, subject);
        lowering->keeps--;
        break;
    case RW_SYNTAX_BLOCK: rw_lower_block_pattern(lowering, scope, pattern, subject); break;
    case RW_SYNTAX_FOR: rw_lower_mapped_list(lowering, scope, pattern, subject); break;
    case RW_SYNTAX_LIST: rw_lower_list_pattern(lowering, scope, pattern, subject); break;
    case RW_SYNTAX_CALL:
    case RW_SYNTAX_OPERATOR: rw_lower_call_pattern(lowering, scope, pattern, subject); break;
    default: break;
    }
}

void rw_lower_pattern(rw_lowering *lowering, rw_scope *scope, const rw_syntax *pattern,
                      rw_subject subject) {
    rw_lower_enter(lowering, pattern);
    if (rw_lower_is_comparison(lowering, scope, pattern, subject.kind))
        lower_comparison(lowering, scope, pattern, subject);
    else
        lower_structure(lowering, scope, pattern, subject);
    rw_lower_leave(lowering);
}
