#include "runtime/facts/infer.h"

#include <string.h>

const rw_shape rw_scalar_shape = {0};
const rw_facts rw_no_facts = {0};

// ---- Lists

void rw_list_push(rw_list *list, rw_dim dim) {
    if (list->count < 0 || list->count == RW_MAX_CONTENTS)
        list->count = RW_UNKNOWN_COUNT;
    else
        list->at[list->count++] = dim;
}

void rw_list_append(rw_list *list, const rw_list *from, int start, int end) {
    if (start < 0 || start > end || end > from->count)
        list->count = RW_UNKNOWN_COUNT;
    for (int i = start; list->count >= 0 && i < end; i++)
        rw_list_push(list, from->at[i]);
}

void rw_list_insert(rw_list *list, int position, rw_dim dim) {
    if (position < 0 || position > list->count)
        list->count = RW_UNKNOWN_COUNT;
    rw_list_push(list, dim);
    for (int i = list->count - 1; i > position && i > 0; i--) {
        list->at[i] = list->at[i - 1];
        list->at[i - 1] = dim;
    }
}

void rw_list_remove(rw_list *list, int position) {
    list->count = position < 0 || position >= list->count ? RW_UNKNOWN_COUNT : list->count - 1;
    for (int i = position; i >= 0 && i < list->count; i++)
        list->at[i] = list->at[i + 1];
}

rw_list rw_list_of(const rw_dim *dims, int count) {
    rw_list list;
    list.count = count;
    for (int i = 0; i < count; i++)
        list.at[i] = rw_resolve(dims[i]);
    return list;
}

rw_list rw_unknown_sizes(rw_inference *in, int count) {
    rw_list list = rw_list_of(NULL, count < 0 ? RW_UNKNOWN_COUNT : 0);
    for (int i = 0; i < count; i++)
        rw_list_push(&list, rw_unknown_size(in));
    return list;
}

rw_dim rw_product(rw_inference *in, const rw_list *list, int start, int end) {
    if (start < 0 || start > end || end > list->count)
        return rw_unknown_size(in);
    rw_dim product = rw_dim_of(1);
    for (int i = start; i < end; i++)
        product = rw_dim_multiply(in->dims, product, list->at[i]);
    return product;
}

// ---- Reading a node

const rw_facts *rw_input(const rw_inference *in, size_t operand) {
    const rw_value *value = rw_operand(in->node, operand);
    return value ? &value->facts : &rw_no_facts;
}

int rw_rank(const rw_inference *in, size_t operand) {
    return rw_facts_rank(rw_input(in, operand));
}

rw_list rw_sizes_of(const rw_shape *shape) {
    return shape ? rw_list_of(shape->dims, shape->rank) : rw_list_of(NULL, RW_UNKNOWN_COUNT);
}

rw_list rw_sizes(const rw_inference *in, size_t operand) {
    return rw_sizes_of(rw_input(in, operand)->shape);
}

rw_dim rw_size(rw_inference *in, size_t operand, int axis) {
    axis = rw_axis(axis, rw_rank(in, operand));
    return axis < 0 ? rw_unknown_size(in) : rw_resolve(rw_input(in, operand)->shape->dims[axis]);
}

rw_list rw_contents(const rw_inference *in, size_t operand) {
    const rw_facts *facts = rw_input(in, operand);
    return rw_list_of(facts->contents, facts->contents ? (int)facts->content_count : -1);
}

rw_list rw_elements(rw_inference *in, size_t operand) {
    return rw_elements_of(in, rw_operand(in->node, operand));
}

// A float constant that is a whole number, small enough for arithmetic on it to be exact.
static bool is_whole(const rw_tensor *tensor, int64_t *whole) {
    if (!tensor || !rw_type_is_float(tensor->type) || tensor->count != 1 ||
        tensor->storage != RW_IN_MEMORY)
        return false;
    double number = rw_element_float(tensor->type, tensor->data, 0);
    double limit = rw_type_bits(tensor->type) == 16 ? 1 << 7 : 1 << 22;
    *whole = number >= -limit && number <= limit ? (int64_t)number : 0;
    return (double)*whole == number;
}

rw_dim rw_scalar(rw_inference *in, size_t operand) {
    const rw_value *value = rw_operand(in->node, operand);
    int64_t whole = 0;
    if (value && is_whole(value->constant, &whole))
        return rw_dim_of(whole);
    rw_list elements = rw_elements(in, operand);
    if (elements.count == 1)
        return elements.at[0];
    return rw_symbol(in->dims, RW_ATOM_UNKNOWN, NULL, RW_ANY_INTEGER, in->local);
}

rw_ints rw_attribute_ints(const rw_inference *in, const char *name) {
    const rw_attribute *attribute = rw_node_attribute(in->node, name);
    if (!attribute || attribute->kind != RW_ATTRIBUTE_INTS)
        return (rw_ints){.count = attribute ? RW_UNKNOWN_COUNT : RW_ABSENT};
    return (rw_ints){attribute->count, attribute->integers};
}

rw_ints rw_operand_ints(const rw_inference *in, size_t operand) {
    const rw_value *value = rw_operand(in->node, operand);
    if (!value)
        return (rw_ints){.count = RW_ABSENT};
    const rw_tensor *tensor = value->constant;
    if (tensor && tensor->type == RW_I64 && tensor->storage == RW_IN_MEMORY && tensor->rank <= 1)
        return (rw_ints){(int64_t)tensor->count, tensor->data};
    const rw_facts *facts = &value->facts;
    size_t count = facts->contents ? facts->content_count : 0;
    int64_t *numbers = rw_arena_take(&in->model->scratch, count, sizeof *numbers);
    bool known = facts->contents || rw_content_count(facts) == 0;
    for (size_t i = 0; known && i < count; i++)
        known = rw_dim_number(facts->contents[i], &numbers[i]);
    return (rw_ints){known ? (int64_t)count : RW_UNKNOWN_COUNT, numbers};
}

rw_ints rw_parameter_ints(const rw_inference *in, const char *name, size_t operand) {
    return rw_operand(in->node, operand) ? rw_operand_ints(in, operand)
                                         : rw_attribute_ints(in, name);
}

rw_list rw_parameter_elements(rw_inference *in, const char *name, size_t operand) {
    rw_ints written = rw_attribute_ints(in, name);
    if (written.count < 0)
        return rw_elements(in, operand);
    rw_list list = rw_list_of(NULL, 0);
    for (int64_t i = 0; i < written.count; i++)
        rw_list_push(&list, rw_dim_of(written.at[i]));
    return list;
}

bool rw_choose_axes(rw_ints given, int fallback, int rank, int axes[RW_MAX_RANK], int *count) {
    int64_t wanted = given.count == RW_ABSENT ? fallback : given.count;
    if (wanted < 0 || wanted > rank || rank > RW_MAX_RANK)
        return false;
    uint64_t seen = 0;
    for (*count = 0; *count < wanted; ++*count) {
        int axis = given.count == RW_ABSENT ? *count : rw_axis(given.at[*count], rank);
        if (axis < 0 || seen >> axis & 1)
            return false;
        seen |= (uint64_t)1 << axis;
        axes[*count] = axis;
    }
    return true;
}

int rw_axis(int64_t axis, int rank) {
    return axis < -rank || axis >= rank ? -1 : (int)(axis < 0 ? axis + rank : axis);
}

int rw_attribute_axis(const rw_inference *in, int64_t fallback) {
    return rw_axis(rw_attribute_int(in->node, "axis", fallback), rw_facts_rank(in->x));
}

rw_type rw_attribute_type(const rw_inference *in, const char *name, rw_type fallback) {
    int64_t type = rw_attribute_int(in->node, name, RW_UNKNOWN);
    return type == RW_UNKNOWN ? fallback : type > 0 && type < RW_TYPE_COUNT ? type : RW_UNKNOWN;
}

rw_dim rw_attribute_dim(rw_inference *in, const char *name) {
    int64_t number = rw_attribute_int(in->node, name, -1);
    return number < 0 ? rw_unknown_size(in) : rw_dim_of(number);
}

bool rw_attribute_is(const rw_inference *in, const char *name, const char *text) {
    return strcmp(rw_attribute_string(in->node, name, ""), text) == 0;
}

// ---- Sizes

rw_dim rw_unknown_size(rw_inference *in) {
    return rw_symbol(in->dims, RW_ATOM_UNKNOWN, NULL, RW_AT_LEAST(0), in->local);
}

rw_dim rw_plus(rw_inference *in, rw_dim dim, int64_t number) {
    return rw_dim_add(in->dims, dim, rw_dim_of(number));
}

rw_dim rw_times(rw_inference *in, rw_dim dim, int64_t number) {
    return rw_dim_multiply(in->dims, dim, rw_dim_of(number));
}

rw_dim rw_divide_up(rw_inference *in, rw_dim dim, int64_t divisor) {
    return rw_dim_divide(in->dims, rw_plus(in, dim, divisor - 1), rw_dim_of(divisor));
}

void rw_require(rw_inference *in, rw_dim dim, int64_t at_least) {
    if (!dim.terms)
        in->impossible |= dim.offset < at_least;
    else if (in->proves)
        rw_learn_range(in->dims, dim, RW_AT_LEAST(at_least));
}

void rw_require_equal(rw_inference *in, rw_dim a, rw_dim b) {
    if (in->proves)
        rw_learn_equal(in->dims, a, b);
    else
        in->impossible |= rw_dim_equal(in->dims, a, b) == RW_FALSE;
}

rw_dim rw_divide_exactly(rw_inference *in, rw_dim a, rw_dim b) {
    if (!a.terms && !b.terms && (b.offset <= 0 || a.offset % b.offset != 0)) {
        in->impossible |= b.offset > 0;
        return rw_unknown_size(in);
    }
    if (in->proves)
        rw_learn_divisible(in->dims, a, b);
    return rw_dim_divide(in->dims, a, b);
}

// An operand's size is the result's, or else 1.
static void learn_broadcast(rw_dims *dims, rw_dim size, rw_dim result) {
    if (rw_dim_same(size, result) || rw_dim_is(size, 1))
        return;
    if (rw_implies(dims, size, result, 1))
        rw_learn_equal(dims, size, result);
    else
        rw_learn_range(dims, size, rw_interval_hull(rw_dim_range(result), rw_interval_of(1)));
}

void rw_broadcast_into(rw_inference *in, rw_list *sizes, const rw_list *other) {
    if (other->count < 0)
        sizes->count = RW_UNKNOWN_COUNT;
    while (sizes->count >= 0 && sizes->count < other->count)
        rw_list_insert(sizes, 0, rw_dim_of(1));
    for (int i = 1; sizes->count >= 0 && i <= other->count; i++) {
        rw_dim *size = &sizes->at[sizes->count - i], a = *size, b = other->at[other->count - i];
        if (!rw_dim_broadcast(in->dims, a, b, size)) {
            sizes->count = RW_UNKNOWN_COUNT;
            in->impossible = true;
        } else if (in->proves) {
            learn_broadcast(in->dims, a, *size);
            learn_broadcast(in->dims, b, *size);
        }
    }
}

// ---- Results

static bool has_dims(const rw_shape *shape, const rw_dim *dims, int count) {
    bool same = shape && shape->rank == count;
    for (int i = 0; same && i < count; i++)
        same = rw_dim_same(shape->dims[i], dims[i]);
    return same;
}

const rw_shape *rw_shape_of_dims(rw_inference *in, const rw_dim *dims, int count) {
    if (count <= 0 || count > RW_MAX_RANK)
        return count == 0 ? &rw_scalar_shape : NULL;
    if (has_dims(in->x->shape, dims, count))
        return in->x->shape;
    rw_shape *shape =
        rw_arena_take(&in->model->arena, 1, sizeof *shape + (size_t)count * sizeof *dims);
    shape->rank = count;
    for (int i = 0; i < count; i++) {
        if (!dims[i].terms && dims[i].offset < 0)
            return NULL;
        rw_require(in, dims[i], 0);
        shape->dims[i] = rw_resolve(dims[i]);
    }
    return shape;
}

const rw_shape *rw_shape_of(rw_inference *in, const rw_list *sizes) {
    return rw_shape_of_dims(in, sizes->at, sizes->count);
}

const rw_shape *rw_with_size(rw_inference *in, int axis, rw_dim size) {
    rw_list sizes = rw_sizes(in, 0);
    if (axis < 0)
        return NULL;
    sizes.at[axis] = size;
    return rw_shape_of(in, &sizes);
}

int rw_content_count(const rw_facts *facts) {
    int rank = rw_facts_rank(facts);
    rw_dim count = rank == 1 ? rw_resolve(facts->shape->dims[0]) : rw_dim_of(rank == 0 ? 1 : -1);
    return count.terms || count.offset < 0 || count.offset > RW_MAX_CONTENTS ? -1
                                                                             : (int)count.offset;
}

void rw_set_contents(rw_inference *in, rw_facts *facts, const rw_dim *contents, int count) {
    if (count < 0 || count != rw_content_count(facts) ||
        !(rw_type_is_integer(facts->type) || facts->type == RW_BOOL))
        return;
    // A new unknown is what is left of arithmetic that failed: nothing can compute it.
    for (int i = 0; i < count; i++)
        if (rw_dim_makeup(contents[i]).newest_unknown > in->old_serial ||
            !rw_fits(contents[i], facts->type))
            return;
    facts->content_count = (uint32_t)count;
    facts->contents = contents == in->x->contents ? contents
                                                  : rw_arena_copy(&in->model->arena, contents,
                                                                  (size_t)count, sizeof *contents);
}

void rw_give_facts(rw_inference *in, size_t result, rw_facts facts) {
    rw_value *value = rw_result(in->node, result);
    if (value)
        in->changed |= rw_refine(value, facts);
}

void rw_give(rw_inference *in, size_t result, rw_type type, const rw_shape *shape) {
    rw_give_facts(in, result, (rw_facts){.type = type, .shape = shape});
}
