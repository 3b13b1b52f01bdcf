// Operators that rearrange, join, cut or repeat their operands.
#include "runtime/facts/infer.h"

static void same_elements(rw_inference *in, const rw_list *sizes) {
    in->y.shape = rw_shape_of(in, sizes);
    if (in->x->contents)
        rw_set_contents(in, &in->y, in->x->contents, (int)in->x->content_count);
}

static bool is_positive(rw_dim dim) {
    return rw_dim_range(dim).low >= 1;
}

// ---- Reshape

// The size that an entry other than a plain -1 asks for.
static rw_dim reshaped_size(rw_inference *in, rw_dim entry, int axis, bool beside_minus_one) {
    if (beside_minus_one)
        rw_require(in, entry, 0);
    else if (rw_dim_range(entry).low < 0)
        return rw_unknown_size(in);
    if (is_positive(entry) || rw_attribute_int(in->node, "allowzero", 0) == 1)
        return entry;
    int rank = rw_facts_rank(in->x);
    if (rank < 0)
        return rw_unknown_size(in);
    if (axis < rank)
        return rw_dim_fallback(in->dims, entry, rw_size(in, 0, axis));
    rw_require(in, entry, 1); // there is no size for a 0 to copy
    return entry;
}

// Drops the sizes that both sides have, so that what is left to multiply is small.
static void cancel(rw_list *a, rw_list *b, bool none_is_zero) {
    for (int i = b->count - 1; i >= 0; i--) {
        rw_dim size = rw_resolve(b->at[i]);
        for (int j = 0; j < a->count; j++) {
            if (rw_dim_same(rw_resolve(a->at[j]), size) && (none_is_zero || is_positive(size))) {
                rw_list_remove(a, j);
                rw_list_remove(b, i);
                break;
            }
        }
    }
}

static bool are_numbers(const rw_list *sizes) {
    for (int i = 0; i < sizes->count; i++)
        if (sizes->at[i].terms)
            return false;
    return true;
}

static bool are_positive(const rw_list *sizes) {
    for (int i = 0; i < sizes->count; i++)
        if (!is_positive(sizes->at[i]))
            return false;
    return sizes->count >= 0;
}

// Whether one of the sizes is `whole`, and the others are 1. If that is 0 and ONNX Runtime leaves
// it out, it divides 1 by the parts that are not, which gives 1 or fails.
static bool is_split_into(const rw_list *sizes, rw_dim whole) {
    int wholes = 0;
    for (int i = 0; i < sizes->count; i++) {
        rw_dim size = rw_resolve(sizes->at[i]);
        if (rw_dim_same(size, rw_resolve(whole)))
            wholes++;
        else if (!rw_dim_same(size, rw_dim_of(1)))
            return false;
    }
    return wholes == 1;
}

// Both shapes hold equally many elements, which settles the size at `open` if there is one.
// With `allowzero`, a 0 may stand beside it, and ONNX Runtime then leaves out every 0 on both
// sides.
static void balance(rw_inference *in, rw_list *sizes, int open) {
    rw_list before = rw_sizes(in, 0), after = rw_list_of(sizes->at, sizes->count);
    bool may_be_empty = false;
    if (open >= 0) {
        rw_list_remove(&after, open);
        may_be_empty = rw_attribute_int(in->node, "allowzero", 0) == 1 && !are_positive(&after);
        for (int i = 0; !may_be_empty && i < after.count; i++)
            rw_require(in, after.at[i], 1);
    } else if (before.count < 0 || !(in->proves || (are_numbers(&before) && are_numbers(&after)))) {
        return;
    }
    cancel(&before, &after, open >= 0);
    rw_dim had = rw_product(in, &before, 0, before.count);
    rw_dim has = rw_product(in, &after, 0, after.count);
    if (open < 0)
        rw_require_equal(in, had, has);
    else if (may_be_empty && !are_positive(&after))
        sizes->at[open] = is_split_into(&before, has) ? rw_dim_of(1) : rw_unknown_size(in);
    else
        sizes->at[open] = before.count < 0 ? had : rw_divide_exactly(in, had, has);
}

static void reshape(rw_inference *in) {
    rw_list sizes = rw_elements(in, 1);
    int open = -1;
    for (int i = 0; i < sizes.count; i++) {
        if (sizes.at[i].terms || sizes.at[i].offset >= 0)
            continue;
        if (open >= 0 || sizes.at[i].offset < -1)
            return;
        open = i;
    }
    for (int i = 0; i < sizes.count; i++)
        if (i != open)
            sizes.at[i] = reshaped_size(in, sizes.at[i], i, open >= 0);
    if (sizes.count >= 0)
        balance(in, &sizes, open);
    same_elements(in, &sizes);
}

static void flatten(rw_inference *in) {
    rw_list sizes = rw_sizes(in, 0);
    bool at_end = rw_attribute_int(in->node, "axis", 1) == sizes.count;
    int axis = at_end ? sizes.count : rw_attribute_axis(in, 1);
    rw_dim outer = rw_product(in, &sizes, 0, axis);
    in->y.shape = RW_SHAPE(in, outer, rw_product(in, &sizes, axis, sizes.count));
}

// ---- Axes

static void squeeze_every_one(rw_inference *in) {
    rw_list sizes = rw_sizes(in, 0);
    for (int i = sizes.count - 1; i >= 0; i--) {
        rw_truth is_one = rw_dim_equal(in->dims, sizes.at[i], rw_dim_of(1));
        if (is_one == RW_UNPROVED)
            return;
        if (is_one == RW_TRUE)
            rw_list_remove(&sizes, i);
    }
    same_elements(in, &sizes);
}

// The chosen axes as bits. ONNX Runtime and the specification disagree on an empty list.
static uint64_t axis_set(rw_ints given, int rank) {
    int axes[RW_MAX_RANK], count = 0;
    uint64_t set = 0;
    bool valid = rw_choose_axes(given, 0, rank, axes, &count);
    for (int i = 0; valid && i < count; i++)
        set |= (uint64_t)1 << axes[i];
    return set;
}

static void squeeze(rw_inference *in) {
    rw_ints axes = rw_parameter_ints(in, "axes", 1);
    if (axes.count == RW_ABSENT) {
        squeeze_every_one(in);
        return;
    }
    rw_list sizes = rw_sizes(in, 0);
    uint64_t chosen = axis_set(axes, sizes.count);
    for (int i = sizes.count - 1; i >= 0; i--) {
        if (chosen >> i & 1) {
            rw_require_equal(in, sizes.at[i], rw_dim_of(1));
            rw_list_remove(&sizes, i);
        }
    }
    if (chosen)
        same_elements(in, &sizes);
}

static void unsqueeze(rw_inference *in) {
    rw_ints axes = rw_parameter_ints(in, "axes", 1);
    rw_list sizes = rw_sizes(in, 0);
    int added = axes.count == RW_UNKNOWN_COUNT ? rw_content_count(rw_input(in, 1))
                : axes.count <= RW_MAX_RANK    ? (int)axes.count
                                               : -1;
    if (sizes.count < 0 || added < 0)
        return;
    int rank = sizes.count + added;
    uint64_t chosen = axis_set(axes, rank);
    for (int i = 0; chosen && i < rank; i++)
        if (chosen >> i & 1)
            rw_list_insert(&sizes, i, rw_dim_of(1));
    if (sizes.count != rank)
        sizes = rw_unknown_sizes(in, rank);
    same_elements(in, &sizes);
}

static void transpose(rw_inference *in) {
    rw_ints perm = rw_attribute_ints(in, "perm");
    rw_list sizes = rw_sizes(in, 0);
    if (sizes.count < 0 && perm.count > 0 && perm.count <= RW_MAX_RANK)
        sizes = rw_unknown_sizes(in, (int)perm.count);
    int axes[RW_MAX_RANK], rank = 0;
    if (!rw_choose_axes(perm, sizes.count, sizes.count, axes, &rank) || rank != sizes.count)
        return;
    rw_list moved = rw_list_of(NULL, 0);
    for (int i = 0; i < rank; i++)
        rw_list_push(&moved, sizes.at[perm.count == RW_ABSENT ? rank - 1 - i : axes[i]]);
    same_elements(in, &moved);
}

// ---- Joining and cutting

static bool has_elements(const rw_inference *in, size_t operand) {
    const rw_shape *shape = rw_input(in, operand)->shape;
    bool filled = rw_rank(in, operand) >= 0;
    for (int i = 0; filled && i < shape->rank; i++)
        filled = is_positive(shape->dims[i]);
    return filled;
}

// ONNX Runtime takes the other sizes from an operand that has elements, and does not check those of
// an operand that has none.
static rw_dim joined_size(rw_inference *in, int axis) {
    rw_dim size = rw_size(in, 0, axis);
    bool agreed = true, found = false;
    for (size_t i = 1; agreed && i < in->node->input_count; i++)
        agreed = rw_dim_equal(in->dims, size, rw_size(in, i, axis)) == RW_TRUE;
    for (size_t i = 0; !agreed && i < in->node->input_count; i++) {
        if (!has_elements(in, i))
            continue;
        if (found)
            rw_require_equal(in, size, rw_size(in, i, axis));
        if (!found || rw_dim_simpler(rw_size(in, i, axis), size))
            size = rw_size(in, i, axis);
        found = true;
    }
    return agreed || found ? size : rw_unknown_size(in);
}

static void concat(rw_inference *in) {
    int rank = -1;
    for (size_t i = 0; i < in->node->input_count; i++) {
        if (rank >= 0 && rw_rank(in, i) >= 0 && rw_rank(in, i) != rank)
            return;
        rank = rank < 0 ? rw_rank(in, i) : rank;
        in->y.type = in->y.type == RW_UNKNOWN ? rw_input(in, i)->type : in->y.type;
    }
    int axis = rw_axis(rw_attribute_int(in->node, "axis", INT64_MAX), rank);
    if (axis < 0)
        return;
    rw_list sizes = rw_list_of(NULL, 0), contents = rw_list_of(NULL, rank == 1 ? 0 : -1);
    for (int i = 0; i < rank; i++)
        rw_list_push(&sizes, i == axis ? rw_dim_of(0) : joined_size(in, i));
    for (size_t i = 0; i < in->node->input_count; i++) {
        sizes.at[axis] = rw_dim_add(in->dims, sizes.at[axis], rw_size(in, i, axis));
        rw_list part = rw_contents(in, i);
        rw_list_append(&contents, &part, 0, part.count);
    }
    in->y.shape = rw_shape_of(in, &sizes);
    rw_set_contents(in, &in->y, contents.at, contents.count);
}

static void cut_evenly(rw_inference *in, rw_dim whole, rw_dim *parts, int64_t count) {
    bool uneven = rw_node_attribute(in->node, "num_outputs");
    rw_dim part =
        uneven ? rw_divide_up(in, whole, count) : rw_divide_exactly(in, whole, rw_dim_of(count));
    for (int64_t i = 0; i < count; i++)
        parts[i] = part;
    if (uneven)
        parts[count - 1] = rw_dim_subtract(in->dims, whole, rw_times(in, part, count - 1));
}

static void cut_as_given(rw_inference *in, rw_ints given, rw_dim whole, rw_dim *parts,
                         int64_t count) {
    rw_list symbolic = given.count < 0 ? rw_elements(in, 1) : rw_list_of(NULL, RW_UNKNOWN_COUNT);
    rw_dim total = rw_dim_of(0);
    for (int64_t i = 0; i < count; i++) {
        parts[i] = given.count == count      ? rw_dim_of(given.at[i])
                   : symbolic.count == count ? symbolic.at[i]
                                             : rw_unknown_size(in);
        total = rw_dim_add(in->dims, total, parts[i]);
    }
    if (given.count == count || symbolic.count == count)
        rw_require_equal(in, total, whole);
}

static void split(rw_inference *in) {
    size_t count = in->node->output_count;
    rw_list sizes = rw_sizes(in, 0), contents = rw_contents(in, 0);
    int axis = count ? rw_attribute_axis(in, 0) : -1;
    rw_dim *parts = rw_arena_take(&in->model->scratch, count, sizeof *parts);
    rw_ints given = rw_parameter_ints(in, "split", 1);
    if (axis >= 0 && given.count == RW_ABSENT)
        cut_evenly(in, sizes.at[axis], parts, (int64_t)count);
    else if (axis >= 0)
        cut_as_given(in, given, sizes.at[axis], parts, (int64_t)count);

    for (size_t i = 0, start = 0; i < count; i++) {
        rw_facts piece = {.type = in->x->type};
        if (axis >= 0) {
            sizes.at[axis] = parts[i];
            piece.shape = rw_shape_of(in, &sizes);
        }
        int length = rw_content_count(&piece);
        if (length < 0 || (int)start + length > contents.count) {
            contents.count = RW_UNKNOWN_COUNT;
        } else {
            rw_set_contents(in, &piece, contents.at + start, length);
            start += (size_t)length;
        }
        rw_give_facts(in, i, piece);
    }
}

// ---- Repeating and padding

static void repeat_contents(rw_inference *in) {
    rw_dim contents[RW_MAX_CONTENTS];
    int count = in->x->content_count ? rw_content_count(&in->y) : -1;
    for (int i = 0; i < count; i++)
        contents[i] = in->x->contents[(uint32_t)i % in->x->content_count];
    rw_set_contents(in, &in->y, contents, count);
}

static void expand(rw_inference *in) {
    rw_list sizes = rw_sizes(in, 0), target = rw_elements(in, 1);
    for (int i = 0; i < target.count; i++)
        rw_require(in, target.at[i], 0);
    rw_broadcast_into(in, &sizes, &target);
    in->y.shape = target.count == 0 ? in->x->shape : rw_shape_of(in, &sizes);
    repeat_contents(in);
}

static void tile(rw_inference *in) {
    rw_list sizes = rw_sizes(in, 0), repeats = rw_elements(in, 1);
    if (sizes.count != repeats.count)
        sizes = rw_unknown_sizes(in, sizes.count < 0 ? repeats.count : sizes.count);
    else
        for (int i = 0; i < sizes.count; i++)
            sizes.at[i] = rw_dim_multiply(in->dims, sizes.at[i], repeats.at[i]);
    in->y.shape = rw_shape_of(in, &sizes);
    repeat_contents(in);
}

static void pad(rw_inference *in) {
    rw_list sizes = rw_sizes(in, 0), pads = rw_parameter_elements(in, "pads", 1);
    int axes[RW_MAX_RANK], count = 0;
    if (rw_choose_axes(rw_operand_ints(in, 3), sizes.count, sizes.count, axes, &count) &&
        pads.count == 2 * count) {
        for (int i = 0; i < pads.count; i++) {
            rw_dim *size = &sizes.at[axes[i % count]];
            *size = rw_dim_add(in->dims, *size, pads.at[i]);
        }
    } else {
        sizes = rw_unknown_sizes(in, sizes.count);
    }
    in->y.shape = rw_shape_of(in, &sizes);
}

static void center_crop_pad(rw_inference *in) {
    rw_list sizes = rw_sizes(in, 0), wanted = rw_elements(in, 1);
    int axes[RW_MAX_RANK], count = 0;
    if (!rw_choose_axes(rw_attribute_ints(in, "axes"), sizes.count, sizes.count, axes, &count))
        return;
    for (int i = 0; i < count; i++)
        sizes.at[axes[i]] = wanted.count == count ? wanted.at[i] : rw_unknown_size(in);
    in->y.shape = rw_shape_of(in, &sizes);
}

// ---- Packing

// Codes take a number of bits each, or else go in groups, as the digits of a number.
static rw_dim packed_bits(rw_inference *in, rw_dim codes) {
    if (rw_node_attribute(in->node, "bits"))
        return rw_dim_multiply(in->dims, codes, rw_attribute_dim(in, "bits"));
    int64_t radix = rw_attribute_int(in->node, "radix", 0), span = 1;
    int64_t group = rw_attribute_int(in->node, "group_size", 0);
    bool valid = radix >= 2 && group >= 1;
    for (int64_t i = 0; valid && i < group; i++)
        valid = !__builtin_mul_overflow(span, radix, &span);
    if (!valid)
        return rw_unknown_size(in);
    return rw_times(in, rw_divide_up(in, codes, group), 64 - __builtin_clzll((uint64_t)span - 1));
}

static void pack(rw_inference *in) {
    in->y.type = rw_attribute_type(in, "output_type", RW_U8);
    int axis = rw_attribute_axis(in, -1);
    rw_dim bits = packed_bits(in, rw_size(in, 0, axis));
    in->y.shape = rw_with_size(in, axis, rw_divide_up(in, bits, in->y.type == RW_U32 ? 32 : 8));
}

static void unpack(rw_inference *in) {
    in->y.type = RW_U8;
    in->y.shape = rw_with_size(in, rw_attribute_axis(in, -1), rw_scalar(in, 1));
}

static void bias_split_gelu(rw_inference *in) {
    in->y.shape = rw_with_size(in, rw_attribute_axis(in, -1),
                               rw_dim_divide(in->dims, rw_size(in, 0, -1), rw_dim_of(2)));
}

// clang-format off
rw_inferrer *const rw_layout_operators[RW_OPCODE_COUNT] = {
    RW_INFER(Reshape, reshape), RW_INFER(Flatten, flatten), RW_INFER(Squeeze, squeeze),
    RW_INFER(Unsqueeze, unsqueeze), RW_INFER(Transpose, transpose), RW_INFER(Concat, concat),
    RW_INFER(Split, split), RW_INFER(Expand, expand), RW_INFER(Tile, tile), RW_INFER(Pad, pad),
    RW_INFER(CenterCropPad, center_crop_pad), RW_INFER(Pack, pack), RW_INFER(Unpack, unpack),
    RW_INFER(MsBiasSplitGelu, bias_split_gelu),
};
// clang-format on
