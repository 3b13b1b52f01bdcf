// Follows one element of a small integer tensor back through the nodes that made it. That finds
// what the contents of its operands cannot hold: a matrix, a list that is known only in part, and
// sizes that pass through i32.
#include "runtime/facts/infer.h"

enum { MAX_STEPS = 48 }; // for one element

// ---- Places in a tensor of fixed shape

typedef struct place {
    int rank, count;
    int sizes[RW_MAX_RANK], at[RW_MAX_RANK];
} place;

// False unless the value is a few integers.
static bool measure(const rw_value *value, place *where) {
    where->rank = value && rw_type_is_integer(value->facts.type) && value->facts.type != RW_U64
                      ? rw_facts_rank(&value->facts)
                      : -1;
    where->count = 1;
    for (int i = 0; i < where->rank; i++) {
        int64_t size = 0;
        if (!rw_dim_number(value->facts.shape->dims[i], &size) || size < 0 ||
            size > RW_MAX_CONTENTS || size * where->count > RW_MAX_CONTENTS)
            return false;
        where->sizes[i] = (int)size;
        where->count *= (int)size;
    }
    return where->rank >= 0;
}

static bool locate(const rw_value *value, int index, place *where) {
    if (!measure(value, where) || index < 0 || index >= where->count)
        return false;
    for (int i = where->rank - 1; i >= 0; i--) {
        where->at[i] = index % where->sizes[i];
        index /= where->sizes[i];
    }
    return true;
}

// The index in `from` of these coordinates, or -1.
static int index_in(const rw_value *from, const place *where) {
    place bounds;
    if (!measure(from, &bounds) || bounds.rank != where->rank)
        return -1;
    int index = 0;
    for (int i = 0; i < bounds.rank; i++) {
        if (where->at[i] < 0 || where->at[i] >= bounds.sizes[i])
            return -1;
        index = index * bounds.sizes[i] + where->at[i];
    }
    return index;
}

// ---- Nodes that copy

typedef struct element {
    const rw_value *value; // NULL if there is none
    int index;
    rw_dim symbol;
} element;

static element element_at(const rw_value *value, int index) {
    return (element){.value = index < 0 ? NULL : value, .index = index};
}

static element before_concat(const rw_inference *maker, place where) {
    int axis = rw_axis(rw_attribute_int(maker->node, "axis", INT64_MAX), where.rank);
    for (size_t i = 0; axis >= 0 && i < maker->node->input_count && i < RW_MAX_CONTENTS; i++) {
        const rw_value *part = rw_operand(maker->node, i);
        place bounds;
        if (!measure(part, &bounds) || bounds.rank != where.rank)
            break;
        if (where.at[axis] < bounds.sizes[axis])
            return element_at(part, index_in(part, &where));
        where.at[axis] -= bounds.sizes[axis];
    }
    return (element){0};
}

static int before_transpose(const rw_inference *maker, const place *where) {
    rw_ints perm = rw_attribute_ints(maker, "perm");
    int axes[RW_MAX_RANK], count = 0;
    if (!rw_choose_axes(perm, where->rank, where->rank, axes, &count) || count != where->rank)
        return -1;
    place source = *where;
    for (int i = 0; i < count; i++)
        source.at[perm.count == RW_ABSENT ? count - 1 - i : axes[i]] = where->at[i];
    return index_in(rw_operand(maker->node, 0), &source);
}

static int before_slice(const rw_inference *maker, place where) {
    rw_ints starts = rw_parameter_ints(maker, "starts", 1), steps = rw_operand_ints(maker, 4);
    int axes[RW_MAX_RANK], count = 0;
    place bounds;
    if (!measure(rw_operand(maker->node, 0), &bounds) || bounds.rank != where.rank ||
        starts.count < 0 || (steps.count != RW_ABSENT && steps.count != starts.count) ||
        !rw_choose_axes(rw_parameter_ints(maker, "axes", 3), (int)starts.count, where.rank, axes,
                        &count) ||
        count != starts.count)
        return -1;
    for (int i = 0; i < count; i++) {
        int64_t size = bounds.sizes[axes[i]], step = steps.count == RW_ABSENT ? 1 : steps.at[i];
        int64_t start = starts.at[i] < 0 ? starts.at[i] + size : starts.at[i];
        if (step < -RW_MAX_CONTENTS || step > RW_MAX_CONTENTS)
            return -1;
        start = start < 0 ? 0 : start < size ? start : size - 1;
        where.at[axes[i]] = (int)(start + where.at[axes[i]] * step);
    }
    return index_in(rw_operand(maker->node, 0), &where);
}

static int before_gather(const rw_inference *maker, int index) {
    rw_list positions = rw_contents(maker, 1);
    if (rw_facts_rank(maker->x) != 1 || index >= positions.count || positions.at[index].terms)
        return -1;
    return rw_axis(positions.at[index].offset, rw_content_count(maker->x));
}

static rw_inference view_of(const rw_inference *in, rw_node *node) {
    rw_inference maker = *in;
    maker.node = node;
    maker.proves = false;
    maker.x = rw_input(&maker, 0);
    return maker;
}

// The element of an operand that a node copies to this one of its result, which has these facts.
static element copied_from(const rw_inference *maker, const rw_facts *result, int index) {
    const rw_value *first = rw_operand(maker->node, 0);
    place where, bounds;
    if (!locate(&(rw_value){.facts = *result}, index, &where))
        return (element){0};
    switch (maker->node->op->code) {
    case RW_OP_Cast:
    case RW_OP_Flatten:
    case RW_OP_Identity:
    case RW_OP_Reshape:
    case RW_OP_Squeeze:
    case RW_OP_Unsqueeze:
        return element_at(first, measure(first, &bounds) && index < bounds.count ? index : -1);
    case RW_OP_Concat: return before_concat(maker, where);
    case RW_OP_Transpose: return element_at(first, before_transpose(maker, &where));
    case RW_OP_Slice: return element_at(first, before_slice(maker, where));
    case RW_OP_Gather: return element_at(first, before_gather(maker, index));
    default: return (element){0};
    }
}

// ---- Tracing

typedef struct tracer {
    rw_inference *in;
    bool as_size; // the element is to size or cut a tensor, and so is taken not to overflow an i32
    int steps;
} tracer;

static rw_dim trace(tracer *self, const rw_value *value, int index);

static rw_dim trace_arithmetic(tracer *self, rw_inference *maker, int index) {
    rw_dim operands[2];
    for (size_t i = 0; i < RW_COUNT(operands); i++) {
        int count = maker->node->input_count == 2 ? rw_content_count(rw_input(maker, i)) : -1;
        operands[i] =
            count < 1 ? RW_NO_DIM : trace(self, rw_operand(maker->node, i), count == 1 ? 0 : index);
        if (rw_dim_failed(operands[i]))
            return RW_NO_DIM;
    }
    return rw_compute_binary(maker, operands[0], operands[1]);
}

static rw_dim trace_product(tracer *self, rw_inference *maker, const rw_facts *result) {
    int count = rw_content_count(result) == 1 ? rw_content_count(maker->x) : -1;
    rw_dim product = count < 1 ? RW_NO_DIM : rw_dim_of(1);
    for (int i = 0; i < count; i++)
        product =
            rw_poly_multiply(maker->dims, product, trace(self, rw_operand(maker->node, 0), i));
    return product;
}

static rw_dim trace_node(tracer *self, rw_node *node, const rw_facts *result, int index) {
    rw_inference maker = view_of(self->in, node);
    rw_dim dim;
    switch (node->op->code) {
    case RW_OP_Add:
    case RW_OP_Sub:
    case RW_OP_Mul:
    case RW_OP_Div:
    case RW_OP_Mod:
    case RW_OP_Min:
    case RW_OP_Max: dim = trace_arithmetic(self, &maker, index); break;
    case RW_OP_ReduceProd: dim = trace_product(self, &maker, result); break;
    default: {
        element source = copied_from(&maker, result, index);
        dim = trace(self, source.value, source.index);
    }
    }
    if (rw_dim_failed(dim))
        return dim;
    bool taken_to_fit = self->as_size && result->type == RW_I32 && dim.terms;
    return taken_to_fit || rw_fits(dim, result->type) ? dim : RW_NO_DIM;
}

static rw_dim trace(tracer *self, const rw_value *value, int index) {
    place where;
    if (!value || !self->steps || !locate(value, index, &where))
        return RW_NO_DIM;
    self->steps--;
    const rw_tensor *tensor = value->constant;
    if (value->facts.contents)
        return rw_resolve(value->facts.contents[index]);
    if (tensor && tensor->storage == RW_IN_MEMORY)
        return rw_dim_of(rw_element_int(tensor->type, tensor->data, (size_t)index));
    return value->producer ? trace_node(self, value->producer, &value->facts, index) : RW_NO_DIM;
}

void rw_trace_contents(rw_inference *in) {
    int count = rw_type_is_integer(in->y.type) && !in->y.contents ? rw_content_count(&in->y) : -1;
    rw_dim contents[RW_MAX_CONTENTS];
    for (int i = 0; i < count; i++) {
        contents[i] = trace_node(&(tracer){in, .steps = MAX_STEPS}, in->node, &in->y, i);
        if (rw_dim_failed(contents[i]))
            return;
    }
    if (count > 0)
        rw_set_contents(in, &in->y, contents, count);
}

// ---- Elements that are not known

static bool same_element(const void *item, const void *key) {
    const element *a = item, *b = key;
    return a->value == b->value && a->index == b->index;
}

// All copies of an element share one symbol, unless a Cast may have changed it.
static rw_dim element_symbol(rw_inference *in, element key) {
    for (int steps = 0; steps < MAX_STEPS && key.value->producer; steps++) {
        rw_inference maker = view_of(in, key.value->producer);
        element source = copied_from(&maker, &key.value->facts, key.index);
        rw_type type = key.value->facts.type;
        if (!source.value || (source.value->facts.type != type && type != RW_I64))
            break;
        key = source;
    }
    uint64_t hash = rw_hash_mix(rw_hash_mix(0, key.value->id), (uint64_t)key.index);
    element *found = rw_map_find(&in->dims->elements, hash, same_element, &key);
    if (!found) {
        key.symbol =
            rw_symbol(in->dims, RW_ATOM_UNKNOWN, NULL, RW_ANY_INTEGER, key.value->graph->owner);
        found = rw_arena_copy(&in->model->arena, &key, 1, sizeof key);
        rw_map_add(&in->dims->elements, &in->model->arena, hash, found);
    }
    return rw_resolve(found->symbol);
}

rw_list rw_elements_of(rw_inference *in, const rw_value *value) {
    rw_list list;
    bool integral = value && rw_type_is_integer(value->facts.type);
    list.count = integral ? rw_content_count(&value->facts) : RW_UNKNOWN_COUNT;
    for (int i = 0; i < list.count; i++) {
        list.at[i] = value->facts.contents
                         ? rw_resolve(value->facts.contents[i])
                         : trace(&(tracer){in, .as_size = true, .steps = MAX_STEPS}, value, i);
        if (rw_dim_failed(list.at[i]))
            list.at[i] = element_symbol(in, element_at(value, i));
    }
    return list;
}
