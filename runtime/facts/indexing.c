// Operators that select elements.
#include "runtime/facts/infer.h"

// ---- Slice

// A position this far out is beyond any size.
static const int64_t FAR = (int64_t)1 << 62;

// A position counted from the front, not yet clamped. False if its sign is not known.
static bool from_front(rw_inference *in, rw_dim *position, rw_dim size) {
    rw_interval range = rw_dim_range(*position);
    if (range.low >= FAR)
        *position = size;
    else if (range.high <= -FAR)
        *position = rw_dim_of(-1);
    else if (range.high < 0)
        *position = rw_dim_add(in->dims, *position, size);
    return range.low >= 0 || range.high < 0;
}

// The length of a slice along one axis. Stores the position of its first element.
static rw_dim slice_length(rw_inference *in, rw_dim size, rw_dim *start, rw_dim end, rw_dim step) {
    rw_dims *dims = in->dims;
    const rw_dim zero = rw_dim_of(0);
    // ONNX Runtime reads these two as "to the end" in either direction, unlike the specification.
    bool to_end = rw_dim_is(end, INT64_MAX) || rw_dim_is(end, INT32_MAX);
    if (step.terms || step.offset == 0 || step.offset < -FAR || step.offset > FAR ||
        (to_end && step.offset < 0) || !from_front(in, start, size) || !from_front(in, &end, size))
        return rw_unknown_size(in);
    *start = rw_dim_max(dims, *start, zero);
    rw_dim span;
    if (step.offset > 0) {
        span = rw_dim_subtract(dims, to_end ? size : rw_dim_min(dims, end, size), *start);
    } else {
        *start = rw_dim_min(dims, *start, rw_plus(in, size, -1));
        span = rw_dim_subtract(dims, *start, rw_dim_max(dims, end, rw_dim_of(-1)));
    }
    return rw_divide_up(in, rw_dim_max(dims, span, zero),
                        step.offset > 0 ? step.offset : -step.offset);
}

static void slice_contents(rw_inference *in, rw_dim start, rw_dim step) {
    rw_dim contents[RW_MAX_CONTENTS];
    int count = in->x->contents && !start.terms ? rw_content_count(&in->y) : -1;
    int64_t at = start.offset;
    for (int i = 0; i < count; i++, at += step.offset) {
        if (at < 0 || at >= in->x->content_count)
            return;
        contents[i] = in->x->contents[at];
    }
    rw_set_contents(in, &in->y, contents, count);
}

static void slice(rw_inference *in) {
    rw_list sizes = rw_sizes(in, 0), starts = rw_parameter_elements(in, "starts", 1);
    rw_list ends = rw_parameter_elements(in, "ends", 2), steps = rw_elements(in, 4);
    bool stepped = rw_operand(in->node, 4);
    int axes[RW_MAX_RANK], count = 0;
    if (!rw_choose_axes(rw_parameter_ints(in, "axes", 3), starts.count, sizes.count, axes,
                        &count)) {
        sizes = rw_unknown_sizes(in, sizes.count);
        count = 0;
    }
    bool known = starts.count == count && ends.count == count && (!stepped || steps.count == count);
    for (int i = 0; i < count; i++) {
        rw_dim *size = &sizes.at[axes[i]];
        steps.at[i] = stepped && known ? steps.at[i] : rw_dim_of(1);
        *size = known ? slice_length(in, *size, &starts.at[i], ends.at[i], steps.at[i])
                      : rw_unknown_size(in);
    }
    in->y.shape = rw_shape_of(in, &sizes);
    if (known && count == 1)
        slice_contents(in, starts.at[0], steps.at[0]);
}

// ---- Gathering

static void gather_contents(rw_inference *in) {
    rw_list contents = rw_contents(in, 1);
    for (int i = 0; i < contents.count; i++) {
        int at = rw_axis(contents.at[i].offset, (int)in->x->content_count);
        if (contents.at[i].terms || at < 0)
            return;
        contents.at[i] = in->x->contents[at];
    }
    rw_set_contents(in, &in->y, contents.at, contents.count);
}

static void gather(rw_inference *in) {
    rw_list data = rw_sizes(in, 0), indices = rw_sizes(in, 1), sizes = rw_list_of(NULL, 0);
    int axis = rw_attribute_axis(in, 0);
    rw_list_append(&sizes, &data, 0, axis);
    rw_list_append(&sizes, &indices, 0, indices.count);
    rw_list_append(&sizes, &data, axis + 1, data.count);
    in->y.shape = rw_shape_of(in, &sizes);
    if (in->x->contents)
        gather_contents(in);
}

static void gather_elements(rw_inference *in) {
    in->y.shape = rw_input(in, 1)->shape;
}

static void gather_nd(rw_inference *in) {
    rw_list data = rw_sizes(in, 0), sizes = rw_sizes(in, 1);
    rw_dim used = rw_plus(in, rw_size(in, 1, -1), rw_attribute_int(in->node, "batch_dims", 0));
    if (used.terms || used.offset < 0 || used.offset > data.count)
        return;
    rw_list_remove(&sizes, sizes.count - 1);
    rw_list_append(&sizes, &data, (int)used.offset, data.count);
    in->y.shape = rw_shape_of(in, &sizes);
}

static void top_k(rw_inference *in) {
    rw_dim count = rw_operand(in->node, 1) ? rw_scalar(in, 1) : rw_attribute_dim(in, "k");
    in->y.shape = rw_with_size(in, rw_attribute_axis(in, -1), count);
    rw_give(in, 1, RW_I64, in->y.shape);
}

static void one_hot(rw_inference *in) {
    rw_list sizes = rw_sizes(in, 0);
    int axis = rw_axis(rw_attribute_int(in->node, "axis", -1), sizes.count + 1);
    rw_list_insert(&sizes, axis, rw_scalar(in, 1));
    in->y = (rw_facts){.type = rw_input(in, 2)->type, .shape = rw_shape_of(in, &sizes)};
}

// ---- Results whose size depends on the data

static const rw_shape *some_along_axis(rw_inference *in, rw_dim count) {
    bool flat = !rw_node_attribute(in->node, "axis");
    return flat ? RW_SHAPE(in, count) : rw_with_size(in, rw_attribute_axis(in, 0), count);
}

static void compress(rw_inference *in) {
    in->y.shape = some_along_axis(in, rw_unknown_size(in));
}

static void unique(rw_inference *in) {
    rw_dim count = rw_unknown_size(in);
    in->y.shape = some_along_axis(in, count);
    rw_give(in, 1, RW_I64, RW_SHAPE(in, count));
    rw_give(in, 2, RW_I64, RW_SHAPE(in, rw_unknown_size(in)));
    rw_give(in, 3, RW_I64, RW_SHAPE(in, count));
}

// For a scalar, ONNX Runtime gives one row and the specification none.
static void non_zero(rw_inference *in) {
    int rank = rw_facts_rank(in->x);
    rw_dim rows = rank > 0 ? rw_dim_of(rank) : rw_unknown_size(in);
    in->y = (rw_facts){.type = RW_I64, .shape = RW_SHAPE(in, rows, rw_unknown_size(in))};
}

static void non_max_suppression(rw_inference *in) {
    in->y = (rw_facts){.type = RW_I64, .shape = RW_SHAPE(in, rw_unknown_size(in), rw_dim_of(3))};
}

static void filter_strings(rw_inference *in) {
    in->y.shape = rw_with_size(in, rw_axis(-1, rw_facts_rank(in->x)), rw_unknown_size(in));
}

static void tf_idf(rw_inference *in) {
    rw_ints columns = rw_attribute_ints(in, "ngram_indexes");
    int64_t last = -1;
    for (int64_t i = 0; i < columns.count; i++)
        last = columns.at[i] > last ? columns.at[i] : last;
    in->y.type = RW_F32;
    in->y.shape =
        rw_with_size(in, rw_axis(-1, rw_facts_rank(in->x)), rw_plus(in, rw_dim_of(last), 1));
}

static void string_split(rw_inference *in) {
    rw_list sizes = rw_sizes(in, 0);
    rw_list_push(&sizes, rw_unknown_size(in));
    in->y.shape = rw_shape_of(in, &sizes);
    rw_give(in, 1, RW_I64, in->x->shape);
}

// clang-format off
rw_inferrer *const rw_indexing_operators[RW_OPCODE_COUNT] = {
    RW_INFER(Slice, slice), RW_INFER(Gather, gather), RW_INFER(GatherElements, gather_elements),
    RW_INFER(GatherND, gather_nd), RW_INFER(TopK, top_k), RW_INFER(OneHot, one_hot),
    RW_INFER(Compress, compress), RW_INFER(Unique, unique), RW_INFER(NonZero, non_zero),
    RW_INFER(NonMaxSuppression, non_max_suppression), RW_INFER(StringNormalizer, filter_strings),
    RW_INFER(TfIdfVectorizer, tf_idf), RW_INFER(StringSplit, string_split),
};
// clang-format on
