#include "runtime/engine/plan/datum.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/print/print.h"

static bool is_readable(const rw_tensor *tensor) {
    return tensor && tensor->storage == RW_IN_MEMORY &&
           (rw_type_is_float(tensor->type) || rw_type_is_integer(tensor->type) ||
            tensor->type == RW_BOOL);
}

static rw_datum element(const rw_tensor *tensor, size_t index) {
    if (rw_type_is_float(tensor->type))
        return rw_float(rw_element_float(tensor->type, tensor->data, index), tensor->type);
    int64_t number = rw_element_int(tensor->type, tensor->data, index);
    return tensor->type == RW_U64 && number < 0 ? RW_UNKNOWN_DATUM : rw_int(number);
}

rw_datum rw_scalar_datum(rw_datum datum) {
    if (datum.kind == RW_DATUM_BOOL)
        return rw_int(datum.truth);
    if (datum.kind == RW_DATUM_INT || datum.kind == RW_DATUM_FLOAT)
        return datum;
    if (datum.kind != RW_DATUM_TENSOR)
        return RW_UNKNOWN_DATUM;
    const rw_value *value = datum.value;
    if (is_readable(value->constant) && value->constant->count == 1)
        return element(value->constant, 0);
    if (value->facts.contents && value->facts.content_count == 1)
        return rw_symbolic(value->facts.contents[0]);
    return RW_UNKNOWN_DATUM;
}

bool rw_datum_integer(rw_datum datum, int64_t *number) {
    datum = rw_scalar_datum(datum);
    return datum.kind == RW_DATUM_INT && rw_dim_number(datum.dim, number);
}

bool rw_datum_real(rw_datum datum, double *number) {
    static const int64_t LARGEST_EXACT = INT64_C(1) << 53;
    datum = rw_scalar_datum(datum);
    int64_t integer = 0;
    if (datum.kind == RW_DATUM_FLOAT)
        *number = datum.real;
    else if (rw_datum_integer(datum, &integer) && integer >= -LARGEST_EXACT &&
             integer <= LARGEST_EXACT)
        *number = (double)integer;
    else
        return false;
    return true;
}

static rw_datum list_of_dims(rw_model *model, const rw_dim *dims, size_t count) {
    rw_datum *items = rw_items(model, count);
    for (size_t i = 0; i < count; i++)
        items[i] = rw_symbolic(dims[i]);
    return rw_items_datum(items, count);
}

rw_datum rw_shape_datum(rw_model *model, rw_datum tensor) {
    if (tensor.kind == RW_DATUM_INT || tensor.kind == RW_DATUM_FLOAT) // an attribute at this opset
        return rw_items_datum(NULL, 0);
    if (tensor.kind != RW_DATUM_TENSOR || rw_facts_rank(&tensor.value->facts) < 0)
        return RW_UNKNOWN_DATUM;
    const rw_shape *shape = tensor.value->facts.shape;
    return list_of_dims(model, shape->dims, (size_t)shape->rank);
}

rw_datum rw_list_datum(rw_model *model, rw_datum datum) {
    if (datum.kind == RW_DATUM_LIST)
        return datum;
    if (datum.kind != RW_DATUM_TENSOR || rw_facts_rank(&datum.value->facts) != 1)
        return RW_UNKNOWN_DATUM;
    const rw_value *value = datum.value;
    if (value->facts.contents)
        return list_of_dims(model, value->facts.contents, value->facts.content_count);
    if (!is_readable(value->constant) || value->constant->size > RW_SMALL_TENSOR)
        return RW_UNKNOWN_DATUM;
    rw_datum *items = rw_items(model, value->constant->count);
    for (size_t i = 0; i < value->constant->count; i++)
        items[i] = element(value->constant, i);
    return rw_items_datum(items, value->constant->count);
}

static int compare_numbers(const void *a, const void *b) {
    int64_t x = ((const rw_datum *)a)->dim.offset, y = ((const rw_datum *)b)->dim.offset;
    return (x > y) - (x < y);
}

rw_datum rw_sorted_datum(rw_model *model, rw_datum list) {
    rw_datum *items = rw_items(model, list.count);
    for (size_t i = 0; i < list.count; i++) {
        int64_t number = 0;
        if (list.items[i].kind != RW_DATUM_INT || !rw_datum_integer(list.items[i], &number))
            return RW_UNKNOWN_DATUM;
        items[i] = list.items[i];
        items[i].dim = rw_dim_of(number);
    }
    qsort(items, list.count, sizeof *items, compare_numbers);
    return rw_items_datum(items, list.count);
}

// ---- Equality

static rw_truth truth_of(bool truth) {
    return truth ? RW_TRUE : RW_FALSE;
}

// Wide enough for a constant that was written with five digits, or rounded twice.
static double tolerance(rw_type type) {
    switch (type) {
    case RW_F16: return 0x1p-10;
    case RW_BF16: return 0x1p-7;
    case RW_F32: return 2e-5;
    default: return 1e-7;
    }
}

// A number that the type would flush to zero or infinity is left as it is, and so equals nothing.
static double as_stored(double number, rw_type type) {
    double stored = rw_rounded(number, type);
    return stored == 0 || isinf(stored) ? number : stored;
}

static rw_truth floats_equal(rw_datum a, rw_datum b, bool approximate) {
    double x = 0, y = 0;
    if (!rw_datum_real(a, &x) || !rw_datum_real(b, &y))
        return RW_UNPROVED;
    if (approximate && a.precision && isfinite(y))
        return truth_of(fabs(x - y) <= tolerance(a.precision) * fabs(y));
    if (!b.precision)
        y = as_stored(y, a.precision);
    if (!a.precision)
        x = as_stored(x, b.precision);
    return truth_of(x == y);
}

static rw_datum from_front(rw_datum axis, int rank) {
    if (axis.kind == RW_DATUM_INT && !axis.dim.terms && axis.dim.offset < 0 && rank > 0)
        axis.dim.offset += rank;
    return axis;
}

static rw_truth numbers_equal(rw_model *model, rw_datum a, rw_datum b, bool approximate) {
    if (a.kind == RW_DATUM_UNPROVED || b.kind == RW_DATUM_UNPROVED)
        return RW_UNPROVED;
    if (a.kind == RW_DATUM_FLOAT || b.kind == RW_DATUM_FLOAT)
        return floats_equal(a, b, approximate);
    int rank = a.axis_rank ? a.axis_rank : b.axis_rank;
    if (rank < 0 && (a.dim.offset < 0) != (b.dim.offset < 0))
        return RW_UNPROVED;
    return rw_dim_equal(model->dims, from_front(a, rank).dim, from_front(b, rank).dim);
}

static rw_datum in_order_of_set(rw_model *model, rw_datum list, rw_datum set) {
    rw_datum *items = rw_items(model, list.count);
    for (size_t i = 0; i < list.count; i++)
        items[i] = from_front(list.items[i], set.items[0].axis_rank);
    return rw_sorted_datum(model, rw_items_datum(items, list.count));
}

static rw_truth lists_equal(rw_model *model, rw_datum a, rw_datum b, bool approximate) {
    if (a.kind == RW_DATUM_LIST && b.kind == RW_DATUM_LIST && a.count != b.count)
        return RW_FALSE;
    if (a.is_set && !b.is_set && b.count > 1)
        b = in_order_of_set(model, b, a);
    else if (b.is_set && !a.is_set && a.count > 1)
        a = in_order_of_set(model, a, b);
    if (a.kind != RW_DATUM_LIST || b.kind != RW_DATUM_LIST)
        return RW_UNPROVED;
    rw_truth all = RW_TRUE;
    for (size_t i = 0; i < a.count && all != RW_FALSE; i++) {
        rw_truth item = rw_datum_equal(model, a.items[i], b.items[i], approximate);
        all = item == RW_TRUE ? all : item;
    }
    return all;
}

static bool is_number(rw_datum datum) {
    return datum.kind >= RW_DATUM_BOOL && datum.kind <= RW_DATUM_FLOAT;
}

// A tensor whose elements the facts do not give is simply not that literal.
static rw_truth tensor_equals(rw_model *model, rw_datum tensor, rw_datum other, bool approximate) {
    if (other.kind == RW_DATUM_TENSOR)
        return truth_of(tensor.value == other.value);
    rw_datum held = is_number(other) ? rw_scalar_datum(tensor) : rw_list_datum(model, tensor);
    if (held.kind == RW_DATUM_UNPROVED)
        return tensor.value->constant ? RW_FALSE : RW_UNPROVED;
    return rw_datum_equal(model, held, other, approximate);
}

rw_truth rw_datum_equal(rw_model *model, rw_datum a, rw_datum b, bool approximate) {
    if (a.kind == RW_DATUM_UNPROVED || b.kind == RW_DATUM_UNPROVED)
        return RW_UNPROVED;
    if (rw_is_none(a) || rw_is_none(b))
        return truth_of(rw_is_none(a) && rw_is_none(b));
    if (a.kind == RW_DATUM_TENSOR)
        return tensor_equals(model, a, b, approximate);
    if (b.kind == RW_DATUM_TENSOR)
        return tensor_equals(model, b, a, approximate);
    if (is_number(a) && is_number(b))
        return numbers_equal(model, rw_scalar_datum(a), rw_scalar_datum(b), approximate);
    if (a.kind != b.kind)
        return RW_FALSE;
    switch (a.kind) {
    case RW_DATUM_LIST: return lists_equal(model, a, b, approximate);
    case RW_DATUM_STRING: return truth_of(strcmp(a.string, b.string) == 0);
    case RW_DATUM_TYPE: return truth_of(a.type == b.type);
    default: return RW_UNPROVED;
    }
}

// ---- Printing

void rw_datum_print(rw_text *text, rw_datum datum) {
    switch ((rw_datum_kind)datum.kind) {
    case RW_DATUM_UNBOUND:
    case RW_DATUM_NONE: rw_text_add(text, "none"); break;
    case RW_DATUM_UNPROVED:
    case RW_DATUM_REFUSED: rw_text_add(text, "unknown"); break;
    case RW_DATUM_BOOL: rw_text_add(text, datum.truth ? "true" : "false"); break;
    case RW_DATUM_INT: rw_dim_print(text, datum.dim); break;
    case RW_DATUM_FLOAT: rw_print_float(text, datum.real, datum.precision); break;
    case RW_DATUM_STRING: rw_text_add_quoted(text, datum.string); break;
    case RW_DATUM_TYPE: rw_text_add(text, rw_type_name(datum.type)); break;
    case RW_DATUM_TENSOR: rw_print_operand(text, datum.value); break;
    case RW_DATUM_NODE: rw_text_format(text, "the rest of %s", datum.node->op->name); break;
    case RW_DATUM_ATTRIBUTE: rw_text_add(text, "_"); break;
    case RW_DATUM_LIST:
        rw_text_add(text, "[");
        for (size_t i = 0; i < datum.count; i++) {
            rw_text_add(text, i ? ", " : "");
            rw_datum_print(text, datum.items[i]);
        }
        rw_text_add(text, "]");
        break;
    }
}
