// The evaluator of guards and replacements. Recursion follows the expression, whose depth the
// compiler bounds.
#include "runtime/engine/attempt/evaluate.h"
#include "runtime/engine/attempt/build.h"
#include "runtime/engine/attempt/declared.h"
#include "runtime/engine/attempt/tracing.h"

enum { MAX_BUILTIN_ARGUMENTS = 3 };

// What a rule sees of a number that was not granted, as it goes on to learn whether it would fire.
enum { STAND_IN_SETTING = 2 };

static rw_index child_index(const rw_attempt *self, const rw_table_expr *expr, size_t index) {
    return self->tables->indices[expr->children.first + index];
}

static const rw_table_expr *child(const rw_attempt *self, const rw_table_expr *expr, size_t index) {
    return &self->tables->exprs[child_index(self, expr, index)];
}

static rw_datum read_slot(const rw_attempt *self, rw_index slot) {
    return rw_is_none(self->slots[slot]) ? RW_NONE : self->slots[slot];
}

// Half of all expressions are names and integers, which are not worth a call.
static inline rw_datum evaluate_child(rw_attempt *self, const rw_table_expr *expr, size_t index) {
    const rw_table_expr *leaf = child(self, expr, index);
    if (leaf->kind == RW_EXPR_SLOT)
        return read_slot(self, leaf->a);
    if (leaf->kind == RW_EXPR_INT)
        return rw_int(self->tables->integers[leaf->a]);
    return rw_evaluate(self, child_index(self, expr, index));
}

static bool is_refused(rw_datum datum) {
    return datum.kind == RW_DATUM_REFUSED;
}

static rw_datum unless_refused(rw_datum datum, rw_datum otherwise) {
    return is_refused(datum) ? datum : otherwise;
}

// ---- Lists

// Lists share their items, so one may cost far more to walk than it did to make.
static void burn_items(rw_attempt *self, rw_datum datum) {
    if (datum.kind != RW_DATUM_LIST)
        return;
    rw_burn(self, datum.count);
    for (size_t i = 0; i < datum.count; i++)
        burn_items(self, datum.items[i]);
}

static rw_datum evaluate_list(rw_attempt *self, const rw_table_expr *expr) {
    rw_datum *parts = rw_items(self->model, expr->children.count);
    size_t count = 0;
    bool spread = false;
    for (size_t i = 0; i < expr->children.count; i++) {
        parts[i] = evaluate_child(self, expr, i);
        bool is_spread = child(self, expr, i)->kind == RW_EXPR_SPREAD;
        if (is_refused(parts[i]) || (is_spread && parts[i].kind != RW_DATUM_LIST))
            return unless_refused(parts[i], RW_UNKNOWN_DATUM);
        burn_items(self, parts[i]);
        count += is_spread ? parts[i].count : 1;
        spread |= is_spread;
    }
    if (!spread)
        return rw_items_datum(parts, count);

    rw_datum *items = rw_items(self->model, count), *next = items;
    for (size_t i = 0; i < expr->children.count; i++) {
        if (child(self, expr, i)->kind != RW_EXPR_SPREAD)
            *next++ = parts[i];
        else
            for (size_t j = 0; j < parts[i].count; j++)
                *next++ = parts[i].items[j];
    }
    return rw_items_datum(items, count);
}

static rw_datum evaluate_for(rw_attempt *self, const rw_table_expr *expr) {
    rw_datum list = evaluate_child(self, expr, 0);
    if (list.kind != RW_DATUM_LIST)
        return unless_refused(list, RW_UNKNOWN_DATUM);
    rw_datum *items = rw_items(self->model, list.count);
    size_t count = 0;
    for (size_t i = 0; i < list.count; i++) {
        rw_burn(self, 1);
        rw_bind(self, expr->a, list.items[i]);
        rw_datum wanted = expr->children.count > 2 ? evaluate_child(self, expr, 2) : rw_bool(true);
        if (wanted.kind != RW_DATUM_BOOL)
            return unless_refused(wanted, RW_UNKNOWN_DATUM);
        if (!wanted.truth)
            continue;
        if (is_refused(items[count] = evaluate_child(self, expr, 1)))
            return RW_REFUSED;
        burn_items(self, items[count++]);
    }
    return rw_items_datum(items, count);
}

// ---- Calls

static rw_datum evaluate_logic(rw_attempt *self, const rw_table_expr *expr, bool decisive) {
    rw_datum result = rw_bool(!decisive);
    for (size_t i = 0; i < 2; i++) {
        rw_datum side = evaluate_child(self, expr, i);
        if (is_refused(side) || (side.kind == RW_DATUM_BOOL && side.truth == decisive))
            return side;
        if (side.kind != RW_DATUM_BOOL)
            result = RW_UNKNOWN_DATUM;
    }
    return result;
}

// `index(l, a) < 0` and its like ask whether the item is missing, so there its place is -1.
static void show_missing_item(const rw_attempt *self, const rw_table_expr *expr, rw_datum *sides) {
    for (size_t i = 0; i < 2; i++) {
        int64_t other = sides[1 - i].dim.offset;
        if (sides[i].kind == RW_DATUM_UNPROVED && sides[i].is_missing &&
            child(self, expr, 1 - i)->kind == RW_EXPR_INT && (other == 0 || other == -1))
            sides[i] = rw_int(-1);
    }
}

static rw_datum evaluate_builtin(rw_attempt *self, const rw_table_expr *expr) {
    if (expr->a == RW_BUILTIN_AND || expr->a == RW_BUILTIN_OR)
        return evaluate_logic(self, expr, expr->a == RW_BUILTIN_OR);
    if (expr->a == RW_BUILTIN_OTHERWISE) {
        rw_datum first = evaluate_child(self, expr, 0);
        return rw_is_none(first) ? evaluate_child(self, expr, 1) : first;
    }
    rw_datum arguments[MAX_BUILTIN_ARGUMENTS] = {0};
    bool walks =
        expr->a != RW_BUILTIN_LEN && expr->a != RW_BUILTIN_ITEM && expr->a != RW_BUILTIN_SLICE;
    for (size_t i = 0; i < expr->children.count && i < MAX_BUILTIN_ARGUMENTS; i++) {
        if (is_refused(arguments[i] = evaluate_child(self, expr, i)))
            return RW_REFUSED;
        if (walks)
            burn_items(self, arguments[i]);
    }
    if (expr->a >= RW_BUILTIN_EQUAL && expr->a <= RW_BUILTIN_AT_LEAST)
        show_missing_item(self, expr, arguments);
    return rw_builtin_apply(self, expr->a, arguments);
}

static rw_datum ask_host(rw_attempt *self, const rw_table_expr *expr) {
    const rw_value **values =
        RW_ARRAY(&self->model->scratch, const rw_value *, expr->children.count);
    for (size_t i = 0; i < expr->children.count; i++) {
        rw_datum argument = evaluate_child(self, expr, i);
        if (argument.kind == RW_DATUM_TENSOR)
            values[i] = argument.value;
        else if (!rw_is_none(argument))
            return unless_refused(argument, RW_UNKNOWN_DATUM);
    }
    const rw_option *host = rw_host_guard(self->options, self->tables->strings[expr->a]);
    return rw_bool(host->guard(host->payload, values, expr->children.count));
}

// ---- Control

static rw_datum evaluate_if(rw_attempt *self, const rw_table_expr *expr) {
    rw_datum condition = evaluate_child(self, expr, 0);
    if (condition.kind != RW_DATUM_BOOL)
        return unless_refused(condition, RW_UNKNOWN_DATUM);
    return evaluate_child(self, expr, condition.truth ? 1 : 2);
}

static rw_datum evaluate_first(rw_attempt *self, const rw_table_expr *expr) {
    size_t built = self->built.count, replaced = self->replacements.count;
    rw_withheld withheld = self->withheld;
    rw_datum result = RW_REFUSED;
    for (size_t i = 0; i < expr->children.count; i++) {
        result = evaluate_child(self, expr, i);
        if (!is_refused(result) && result.kind != RW_DATUM_UNPROVED)
            break;
        rw_build_undo(self, built);
        self->withheld = withheld;
        self->replacements.count = replaced;
    }
    return result;
}

static rw_datum evaluate_block(rw_attempt *self, const rw_table_expr *expr) {
    rw_datum last = RW_NONE;
    for (size_t i = 0; i < expr->children.count && !is_refused(last); i++)
        last = evaluate_child(self, expr, i);
    return last;
}

static rw_datum evaluate_where(rw_attempt *self, const rw_table_expr *expr) {
    rw_datum condition = evaluate_child(self, expr, 0);
    if (is_refused(condition) || (condition.kind == RW_DATUM_BOOL && condition.truth))
        return condition;
    if (self->tracing)
        rw_trace_guard_miss(self, expr,
                            expr->a == RW_NO_INDEX ? NULL : self->tables->strings[expr->a],
                            condition.kind == RW_DATUM_BOOL ? RW_CAUSE_GUARD : RW_CAUSE_UNPROVED);
    return RW_REFUSED;
}

static rw_datum evaluate_assumption(rw_attempt *self, const rw_table_expr *expr) {
    const char *name = self->tables->strings[expr->a];
    int64_t number = STAND_IN_SETTING;
    if (!rw_assumption_granted(self->options, name, &number) && !self->withheld.name)
        self->withheld = (rw_withheld){name, expr->span};
    return rw_int(number);
}

static rw_datum evaluate_fold(rw_attempt *self, const rw_table_expr *expr) {
    self->folding++;
    rw_datum result = evaluate_child(self, expr, 0);
    self->folding--;
    if (result.kind == RW_DATUM_TENSOR && !result.value->constant)
        result.value = rw_fold_steps(self, result.value);
    if (result.kind != RW_DATUM_TENSOR || result.value->constant)
        return result;
    rw_miss *miss = rw_miss_at(self, RW_CAUSE_REPLACEMENT, expr->span);
    if (miss) {
        rw_text_add(&miss->expected, "something that folds to a constant");
        rw_datum_print(&miss->found, result);
    }
    return RW_REFUSED;
}

static rw_datum replace(rw_attempt *self, const rw_table_expr *expr, rw_datum old,
                        rw_datum result) {
    if (is_refused(result) || old.kind != RW_DATUM_TENSOR)
        return result;
    rw_value *value = rw_convert_to_tensor(self, result, old.value->facts.type);
    if (!value) {
        rw_miss *miss = rw_miss_at(self, RW_CAUSE_UNPROVED, expr->span);
        if (miss) {
            rw_text_add(&miss->expected, "a replacement that can be computed");
            rw_datum_print(&miss->found, result);
        }
        return RW_REFUSED;
    }
    RW_PUSH(&self->model->arena, &self->replacements,
            (rw_substitution){old.value, value, expr->span});
    return rw_tensor_datum(value);
}

static rw_datum evaluate_replace(rw_attempt *self, const rw_table_expr *expr) {
    rw_datum result = evaluate_child(self, expr, 0), old = self->slots[expr->a];
    if (is_refused(result) || old.kind != RW_DATUM_LIST)
        return replace(self, expr, old, result);
    if (result.kind != RW_DATUM_LIST || result.count != old.count) {
        rw_miss *miss = rw_miss_at(
            self, result.kind == RW_DATUM_LIST ? RW_CAUSE_REPLACEMENT : RW_CAUSE_UNPROVED,
            expr->span);
        if (miss) {
            rw_text_format(&miss->expected, "a list of %u replacements", old.count);
            rw_datum_print(&miss->found, result);
        }
        return RW_REFUSED;
    }
    for (size_t i = 0; i < old.count; i++)
        if (is_refused(replace(self, expr, old.items[i], result.items[i])))
            return RW_REFUSED;
    return result;
}

rw_datum rw_evaluate(rw_attempt *attempt, rw_index index) {
    const rw_pack *tables = attempt->tables;
    const rw_table_expr *expr = &tables->exprs[index];
    rw_burn(attempt, 1);
    switch ((rw_expr_kind)expr->kind) {
    case RW_EXPR_NONE: return RW_NONE;
    case RW_EXPR_BOOL: return rw_bool(expr->a);
    case RW_EXPR_INT: return rw_int(tables->integers[expr->a]);
    case RW_EXPR_FLOAT: return rw_float(tables->floats[expr->a], RW_UNKNOWN);
    case RW_EXPR_STRING: return rw_string(tables->strings[expr->a]);
    case RW_EXPR_TYPE: return rw_type_datum(expr->a);
    case RW_EXPR_SLOT: return read_slot(attempt, expr->a);
    case RW_EXPR_LIST: return evaluate_list(attempt, expr);
    case RW_EXPR_SPREAD: return evaluate_child(attempt, expr, 0);
    case RW_EXPR_FOR: return evaluate_for(attempt, expr);
    case RW_EXPR_IF: return evaluate_if(attempt, expr);
    case RW_EXPR_FIRST: return evaluate_first(attempt, expr);
    case RW_EXPR_BUILTIN: return evaluate_builtin(attempt, expr);
    case RW_EXPR_HOST: return ask_host(attempt, expr);
    case RW_EXPR_NODE: return rw_build_node(attempt, expr);
    case RW_EXPR_FOLD: return evaluate_fold(attempt, expr);
    case RW_EXPR_OFFERED: return rw_bool(attempt->pack->ops[expr->a].emitting);
    case RW_EXPR_LOWERED: return rw_bool(rw_is_lowered(attempt, attempt->pack->ops[expr->a].op));
    case RW_EXPR_BLOCK: return evaluate_block(attempt, expr);
    case RW_EXPR_WHERE: return evaluate_where(attempt, expr);
    case RW_EXPR_SETTING:
    case RW_EXPR_ASSUME: return evaluate_assumption(attempt, expr);
    case RW_EXPR_REPLACE: return evaluate_replace(attempt, expr);
    case RW_EXPR_INPUT:
        if (!attempt->input)
            rw_fail(&attempt->model->trap, RW_ERROR_RULES,
                    "an example's input stands outside an example");
        return attempt->input(attempt, expr);
    case RW_EXPR_LET: {
        rw_datum datum = evaluate_child(attempt, expr, 0);
        rw_bind(attempt, expr->a, datum);
        return datum;
    }
    default:
        rw_fail(&attempt->model->trap, RW_ERROR_RULES, "the pack \"%s\" needs a newer Rewire",
                tables->name);
    }
}
