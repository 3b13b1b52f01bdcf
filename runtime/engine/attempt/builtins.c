// The built-in functions of the language. An argument of the wrong kind is none or unproved, and
// makes the result unproved.
#include <math.h>
#include <string.h>

#include "runtime/engine/attempt/evaluate.h"

// ---- Numbers

static rw_datum integer_arithmetic(rw_dims *dims, rw_builtin builtin, rw_dim a, rw_dim b) {
    switch (builtin) {
    case RW_BUILTIN_ADD: return rw_symbolic(rw_dim_add(dims, a, b));
    case RW_BUILTIN_SUBTRACT: return rw_symbolic(rw_dim_subtract(dims, a, b));
    case RW_BUILTIN_MULTIPLY: return rw_symbolic(rw_dim_multiply(dims, a, b));
    case RW_BUILTIN_MIN: return rw_symbolic(rw_dim_min(dims, a, b));
    case RW_BUILTIN_MAX: return rw_symbolic(rw_dim_max(dims, a, b));
    case RW_BUILTIN_LESS: return rw_verdict(rw_dim_less(dims, a, b));
    default: break;
    }
    if (rw_dim_equal(dims, b, rw_dim_of(0)) != RW_FALSE)
        return RW_UNKNOWN_DATUM;
    rw_dim quotient = rw_dim_divide(dims, a, b);
    return rw_symbolic(builtin == RW_BUILTIN_DIVIDE
                           ? quotient
                           : rw_dim_subtract(dims, a, rw_dim_multiply(dims, quotient, b)));
}

static rw_datum arithmetic(rw_attempt *self, rw_builtin builtin, rw_datum a, rw_datum b) {
    if (a.kind == RW_DATUM_INT && b.kind == RW_DATUM_INT)
        return integer_arithmetic(self->model->dims, builtin, a.dim, b.dim);
    double x = 0, y = 0;
    if (!rw_datum_real(a, &x) || !rw_datum_real(b, &y) || isnan(x) || isnan(y))
        return RW_UNKNOWN_DATUM;
    switch (builtin) {
    case RW_BUILTIN_ADD: return rw_float(x + y, RW_UNKNOWN);
    case RW_BUILTIN_SUBTRACT: return rw_float(x - y, RW_UNKNOWN);
    case RW_BUILTIN_MULTIPLY: return rw_float(x * y, RW_UNKNOWN);
    case RW_BUILTIN_DIVIDE: return rw_float(x / y, RW_UNKNOWN);
    case RW_BUILTIN_MIN: return rw_float(fmin(x, y), RW_UNKNOWN);
    case RW_BUILTIN_MAX: return rw_float(fmax(x, y), RW_UNKNOWN);
    case RW_BUILTIN_LESS: return rw_bool(x < y);
    default: return RW_UNKNOWN_DATUM;
    }
}

static rw_datum negation(rw_datum truth) {
    return truth.kind == RW_DATUM_BOOL ? rw_bool(!truth.truth) : RW_UNKNOWN_DATUM;
}

static rw_datum real_function(rw_builtin builtin, rw_datum argument) {
    double number = 0;
    if (!rw_datum_real(argument, &number))
        return RW_UNKNOWN_DATUM;
    if (builtin == RW_BUILTIN_SQRT)
        return rw_float(sqrt(number), RW_UNKNOWN);
    return rw_float(number, rw_scalar_datum(argument).precision);
}

// ---- Lists

static rw_datum reduce(rw_attempt *self, rw_builtin builtin, rw_datum list, rw_datum total) {
    for (size_t i = 0; i < list.count; i++)
        total = arithmetic(self, builtin, total, list.items[i]);
    return total;
}

// Whether any item is `decisive`.
static rw_datum quantify(rw_datum list, bool decisive) {
    rw_datum result = rw_bool(!decisive);
    for (size_t i = 0; i < list.count; i++) {
        if (list.items[i].kind != RW_DATUM_BOOL)
            result = RW_UNKNOWN_DATUM;
        else if (list.items[i].truth == decisive)
            return list.items[i];
    }
    return result;
}

static rw_datum item_at(rw_datum list, rw_datum position) {
    int64_t index = 0, count = list.count;
    if (!rw_datum_integer(position, &index) || index < -count || index >= count)
        return RW_UNKNOWN_DATUM;
    return list.items[index < 0 ? index + count : index];
}

static size_t clamp_position(int64_t position, int64_t count) {
    position = position < 0 ? position + count : position;
    return (size_t)(position < 0 ? 0 : position > count ? count : position);
}

static rw_datum slice(rw_datum list, rw_datum from, rw_datum to) {
    int64_t start = 0, end = 0;
    if (!rw_datum_integer(from, &start) || !rw_datum_integer(to, &end))
        return RW_UNKNOWN_DATUM;
    size_t first = clamp_position(start, list.count), last = clamp_position(end, list.count);
    return first < last ? rw_items_datum(list.items + first, last - first)
                        : rw_items_datum(NULL, 0);
}

// The first place at which a list is proved to hold an item, or -1 if it is proved not to.
static rw_datum search(rw_attempt *self, rw_datum list, rw_datum item) {
    bool certain = true;
    for (size_t i = 0; i < list.count; i++) {
        rw_truth equal = rw_datum_equal(self->model, list.items[i], item, false);
        if (equal == RW_TRUE)
            return rw_int((int64_t)i);
        certain &= equal == RW_FALSE;
    }
    return certain ? rw_int(-1) : RW_UNKNOWN_DATUM;
}

// A -1 would pass for an axis, or for the last position in a list.
static rw_datum place(rw_attempt *self, rw_datum list, rw_datum item) {
    rw_datum found = search(self, list, item);
    return found.kind == RW_DATUM_INT && found.dim.offset < 0
               ? (rw_datum){.kind = RW_DATUM_UNPROVED, .is_missing = true}
               : found;
}

static rw_datum reversed(rw_attempt *self, rw_datum list) {
    rw_datum *items = rw_items(self->model, list.count);
    for (size_t i = 0; i < list.count; i++)
        items[i] = list.items[list.count - 1 - i];
    return rw_items_datum(items, list.count);
}

static rw_datum broadcast(rw_attempt *self, rw_datum a, rw_datum b) {
    if (b.kind != RW_DATUM_LIST)
        return RW_UNKNOWN_DATUM;
    size_t rank = a.count > b.count ? a.count : b.count;
    rw_datum *items = rw_items(self->model, rank);
    for (size_t back = 1; back <= rank; back++) {
        rw_datum x = back <= a.count ? a.items[a.count - back] : rw_int(1);
        rw_datum y = back <= b.count ? b.items[b.count - back] : rw_int(1);
        rw_dim size;
        if (x.kind != RW_DATUM_INT || y.kind != RW_DATUM_INT ||
            !rw_dim_broadcast(self->model->dims, x.dim, y.dim, &size))
            return RW_UNKNOWN_DATUM;
        items[rank - back] = rw_symbolic(size);
    }
    return rw_items_datum(items, rank);
}

static rw_datum list_function(rw_attempt *self, rw_builtin builtin, rw_datum list,
                              const rw_datum *others) {
    if (list.kind != RW_DATUM_LIST)
        return RW_UNKNOWN_DATUM;
    switch (builtin) {
    case RW_BUILTIN_LEN: return rw_int(list.count);
    case RW_BUILTIN_ITEM: return item_at(list, others[0]);
    case RW_BUILTIN_SLICE: return slice(list, others[0], others[1]);
    case RW_BUILTIN_SUM: return reduce(self, RW_BUILTIN_ADD, list, rw_int(0));
    case RW_BUILTIN_PRODUCT: return reduce(self, RW_BUILTIN_MULTIPLY, list, rw_int(1));
    case RW_BUILTIN_ALL: return quantify(list, false);
    case RW_BUILTIN_ANY: return quantify(list, true);
    case RW_BUILTIN_SORTED: return rw_sorted_datum(self->model, list);
    case RW_BUILTIN_REVERSED: return reversed(self, list);
    case RW_BUILTIN_BROADCAST: return broadcast(self, list, others[0]);
    case RW_BUILTIN_PLACE: return place(self, list, others[0]);
    default: return search(self, list, others[0]);
    }
}

static rw_datum range(rw_attempt *self, rw_datum end) {
    int64_t count = 0;
    if (!rw_datum_integer(end, &count))
        return RW_UNKNOWN_DATUM;
    count = count < 0 ? 0 : count;
    rw_burn(self, (size_t)count);
    rw_datum *items = rw_items(self->model, (size_t)count);
    for (int64_t i = 0; i < count; i++)
        items[i] = rw_int(i);
    return rw_items_datum(items, (size_t)count);
}

static rw_datum split(rw_attempt *self, rw_datum text, rw_datum separator) {
    if (text.kind != RW_DATUM_STRING || separator.kind != RW_DATUM_STRING)
        return RW_UNKNOWN_DATUM;
    size_t gap = strlen(separator.string), most = strlen(text.string) + 1, count = 0;
    rw_burn(self, most);
    rw_datum *items = rw_items(self->model, most);
    for (const char *next = text.string; next && (gap || *next);) {
        const char *end = gap ? strstr(next, separator.string) : next + 1;
        size_t length = end ? (size_t)(end - next) : strlen(next);
        items[count++] = rw_string(rw_arena_string(&self->model->scratch, next, length));
        next = end ? end + gap : NULL;
    }
    return rw_items_datum(items, count);
}

// ---- What is known

static bool is_known(rw_datum datum, bool as_number) {
    int64_t number = 0;
    switch (datum.kind) {
    case RW_DATUM_INT: return !as_number || rw_dim_number(datum.dim, &number);
    case RW_DATUM_TENSOR: return !as_number || datum.value->constant;
    case RW_DATUM_LIST:
        for (size_t i = 0; i < datum.count; i++)
            if (!is_known(datum.items[i], as_number))
                return false;
        return true;
    default: return datum.kind >= RW_DATUM_BOOL;
    }
}

rw_datum rw_builtin_apply(rw_attempt *attempt, rw_builtin builtin, const rw_datum *arguments) {
    rw_datum first = arguments[0];
    switch (builtin) {
    case RW_BUILTIN_ADD:
    case RW_BUILTIN_SUBTRACT:
    case RW_BUILTIN_MULTIPLY:
    case RW_BUILTIN_DIVIDE:
    case RW_BUILTIN_REMAINDER:
    case RW_BUILTIN_MIN:
    case RW_BUILTIN_MAX:
    case RW_BUILTIN_LESS: return arithmetic(attempt, builtin, first, arguments[1]);
    case RW_BUILTIN_NEGATE: return arithmetic(attempt, RW_BUILTIN_MULTIPLY, first, rw_int(-1));
    case RW_BUILTIN_GREATER: return arithmetic(attempt, RW_BUILTIN_LESS, arguments[1], first);
    case RW_BUILTIN_AT_MOST:
        return negation(arithmetic(attempt, RW_BUILTIN_LESS, arguments[1], first));
    case RW_BUILTIN_AT_LEAST:
        return negation(arithmetic(attempt, RW_BUILTIN_LESS, first, arguments[1]));
    case RW_BUILTIN_EQUAL:
        return rw_verdict(rw_datum_equal(attempt->model, first, arguments[1], false));
    case RW_BUILTIN_UNEQUAL:
        return negation(rw_verdict(rw_datum_equal(attempt->model, first, arguments[1], false)));
    case RW_BUILTIN_NOT: return negation(first);
    case RW_BUILTIN_SQRT:
    case RW_BUILTIN_FLOAT:
    case RW_BUILTIN_VALUE: return real_function(builtin, first);
    case RW_BUILTIN_IN:
        return arithmetic(attempt, RW_BUILTIN_LESS, rw_int(-1),
                          list_function(attempt, RW_BUILTIN_INDEX, arguments[1], &first));
    case RW_BUILTIN_ITEM:
    case RW_BUILTIN_SLICE:
    case RW_BUILTIN_LEN:
    case RW_BUILTIN_SUM:
    case RW_BUILTIN_PRODUCT:
    case RW_BUILTIN_ALL:
    case RW_BUILTIN_ANY:
    case RW_BUILTIN_SORTED:
    case RW_BUILTIN_REVERSED:
    case RW_BUILTIN_INDEX:
    case RW_BUILTIN_PLACE:
    case RW_BUILTIN_BROADCAST: return list_function(attempt, builtin, first, arguments + 1);
    case RW_BUILTIN_RANGE: return range(attempt, first);
    case RW_BUILTIN_SPLIT: return split(attempt, first, arguments[1]);
    case RW_BUILTIN_PROVED: return rw_bool(first.kind == RW_DATUM_BOOL && first.truth);
    case RW_BUILTIN_KNOWN: return rw_bool(is_known(first, false));
    case RW_BUILTIN_STATIC: return rw_bool(is_known(first, true));
    case RW_BUILTIN_OPSET: return rw_int(attempt->model->opset);
    default: return rw_tensor_builtin_apply(attempt, builtin, arguments);
    }
}
