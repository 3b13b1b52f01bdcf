// Operators whose result is a view of their operand.
#include "runtime/fold/plan.h"

// A transposition reads this many adjacent bytes at a time, as far as a band can hold the rows.
enum { TRANSPOSED_RUN = 256, LARGEST_BAND = 4 << 20 };

static bool copy_view(const rw_recipe *recipe, size_t first, size_t count, void *out) {
    const rw_fold_source *source = recipe->sources;
    rw_view_copy(&source->view, source->tensor.data, rw_type_width(recipe->type), first, count,
                 out);
    return true;
}

bool rw_plan_copy(rw_fold_plan *plan) {
    plan->recipe.bytes = copy_view;
    return true;
}

// Cuts a stored tensor down to the span that its view visits.
static void trim(rw_fold_source *source) {
    rw_tensor *tensor = &source->tensor;
    int64_t first = source->view.offset, last = first;
    for (int i = 0; i < source->view.rank; i++) {
        rw_fold_axis axis = source->view.axes[i];
        *(axis.step < 0 ? &first : &last) += (axis.size - 1) * axis.step;
    }
    size_t width = rw_type_width(tensor->type);
    if (tensor->storage == RW_IN_FILE)
        tensor->offset += (size_t)first * width;
    else
        tensor->data = (const char *)tensor->data + (size_t)first * width;
    tensor->count = (size_t)(last - first + 1);
    tensor->size = tensor->count * width;
    source->view.offset -= first;
}

void rw_plan_trim_copy(rw_fold_plan *plan) {
    rw_recipe *recipe = &plan->recipe;
    if (recipe->bytes != copy_view)
        return;
    rw_fold_source *source = recipe->sources;
    const rw_view *view = &source->view;
    if (source->tensor.storage != RW_RECIPE)
        trim(source);
    bool in_order = view->rank == 0 || (view->rank == 1 && view->axes[0].step == 1);
    if (in_order && source->tensor.count == recipe->count)
        recipe->bytes = NULL;
    if (rw_view_transposes(view)) {
        size_t row = (size_t)view->axes[view->rank - 1].size;
        size_t run = rw_smaller(TRANSPOSED_RUN, LARGEST_BAND / row);
        recipe->grain = row * (run / rw_type_width(recipe->type));
    }
}

static rw_view *view_of_data(rw_fold_plan *plan) {
    return &rw_plan_source(plan, rw_plan_operand(plan, 0))->view;
}

static bool copy_in_shape_of(rw_fold_plan *plan, const rw_view *view) {
    for (plan->rank = 0; plan->rank < view->rank; plan->rank++)
        plan->dims[plan->rank] = view->axes[plan->rank].size;
    return rw_plan_copy(plan);
}

bool rw_plan_transpose(rw_fold_plan *plan) {
    rw_view *view = view_of_data(plan);
    const rw_attribute *perm = rw_plan_attribute(plan, "perm", RW_ATTRIBUTE_INTS);
    if (perm && perm->count != (size_t)view->rank)
        return false;
    rw_fold_axis *permuted = view->axes + view->rank;
    uint64_t seen = 0;
    for (int i = 0; i < view->rank; i++) {
        int64_t axis = perm ? perm->integers[i] : view->rank - 1 - i;
        if (axis < 0 || axis >= view->rank || seen >> axis & 1)
            return false;
        seen |= (uint64_t)1 << axis;
        permuted[i] = view->axes[axis];
    }
    view->axes = permuted;
    return copy_in_shape_of(plan, view);
}

static int64_t clamp_bound(int64_t bound, int64_t size, int64_t lowest, int64_t highest) {
    if (bound < 0)
        bound += size;
    if (bound < lowest)
        bound = lowest;
    return bound > highest ? highest : bound;
}

static bool slice_axis(rw_view *view, rw_fold_axis *axis, int64_t start, int64_t end,
                       int64_t step) {
    bool backward = step < 0;
    // Going backward, ONNX Runtime takes these ends to mean "all the way", and ONNX "nothing".
    if (step == 0 || (backward && (end == INT64_MAX || end == INT32_MAX)))
        return false;
    start = clamp_bound(start, axis->size, 0, axis->size - backward);
    end = clamp_bound(end, axis->size, -backward, axis->size - backward);
    int64_t span = backward ? start - end : end - start;
    uint64_t stride = backward ? -(uint64_t)step : (uint64_t)step;
    axis->size = span > 0 ? (int64_t)((uint64_t)(span - 1) / stride) + 1 : 0;
    if (axis->size > 0)
        view->offset += start * axis->step;
    if (axis->size > 1)
        axis->step *= step;
    return true;
}

bool rw_plan_slice(rw_fold_plan *plan) {
    rw_view *view = view_of_data(plan);
    rw_int_list starts, ends, axes, steps;
    uint64_t sliced = 0;
    if (!rw_plan_moved_list(plan, "starts", 10, 1, &starts) ||
        !rw_plan_moved_list(plan, "ends", 10, 2, &ends) || !starts.present || !ends.present ||
        !rw_plan_moved_list(plan, "axes", 10, 3, &axes) || !rw_plan_list(plan, 4, &steps) ||
        !rw_axis_set(axes, view->rank, &sliced) || view->rank == 0)
        return false;
    if (ends.count != starts.count || (axes.present && axes.count != starts.count) ||
        (steps.present && steps.count != starts.count))
        return false;
    for (size_t i = 0; i < starts.count; i++) {
        int64_t axis = axes.present ? axes.items[i] : (int64_t)i;
        if (!rw_wrap_index(&axis, view->rank) ||
            !slice_axis(view, &view->axes[axis], starts.items[i], ends.items[i],
                        steps.present ? steps.items[i] : 1))
            return false;
    }
    return copy_in_shape_of(plan, view);
}

// The length of this result, which starts at `start` on an axis of `size`; negative if invalid.
static int64_t part_length(rw_fold_plan *plan, int64_t start, int64_t size) {
    int64_t parts = plan->node->output_count;
    rw_int_list lengths;
    if (!rw_plan_moved_list(plan, "split", 13, 1, &lengths))
        return -1;
    if (lengths.present)
        return lengths.count == (size_t)parts ? lengths.items[plan->index] : -1;
    if (plan->opset < 18)
        return size / parts;
    if (rw_plan_int(plan, "num_outputs", 0) != parts || start == size)
        return -1;
    int64_t length = (size - 1) / parts + 1;
    return length < size - start ? length : size - start;
}

bool rw_plan_split(rw_fold_plan *plan) {
    rw_view *view = view_of_data(plan);
    int64_t index = rw_plan_int(plan, "axis", 0);
    if (!rw_wrap_index(&index, view->rank))
        return false;
    rw_fold_axis *axis = &view->axes[index];
    int64_t start = plan->previous ? plan->previous->end : 0;
    int64_t length = part_length(plan, start, axis->size), rest = axis->size - start;
    bool last = plan->index + 1 == plan->node->output_count;
    if (length < 0 || length > rest || (last && length != rest))
        return false;
    plan->end = start + length;
    view->offset = start * axis->step;
    axis->size = length;
    return copy_in_shape_of(plan, view);
}

bool rw_plan_expand(rw_fold_plan *plan) {
    const rw_tensor *data = rw_plan_operand(plan, 0);
    rw_int_list shape;
    return rw_plan_list(plan, 1, &shape) && rw_plan_append(plan, shape.items, shape.count) &&
           rw_plan_broadcast(plan, data->dims, (size_t)data->rank) &&
           rw_plan_stretch(plan, rw_plan_source(plan, data), plan->dims, plan->rank) &&
           rw_plan_copy(plan);
}

bool rw_plan_tile(rw_fold_plan *plan) {
    rw_view *view = view_of_data(plan);
    rw_int_list repeats;
    if (!rw_plan_list(plan, 1, &repeats) || repeats.count != (size_t)view->rank)
        return false;
    for (size_t i = repeats.count; i-- > 0;) {
        rw_fold_axis axis = view->axes[i];
        if (repeats.items[i] < 0 ||
            __builtin_mul_overflow(axis.size, repeats.items[i], &plan->dims[i]))
            return false;
        view->axes[2 * i] = (rw_fold_axis){repeats.items[i], 0};
        view->axes[2 * i + 1] = axis;
    }
    plan->rank = view->rank;
    view->rank *= 2;
    return rw_plan_copy(plan);
}

bool rw_plan_constant_of_shape(rw_fold_plan *plan) {
    static const float zero = 0;
    const rw_attribute *given = rw_plan_attribute(plan, "value", RW_ATTRIBUTE_TENSOR);
    rw_tensor value = {.type = RW_F32, .count = 1, .size = sizeof zero, .data = &zero};
    if (given)
        value = *given->tensor;
    value.rank = 0;
    plan->recipe.type = value.type;
    rw_int_list shape;
    return value.storage == RW_IN_MEMORY && value.count == 1 && rw_plan_list(plan, 0, &shape) &&
           rw_plan_append(plan, shape.items, shape.count) &&
           rw_plan_stretch(plan, rw_plan_source(plan, &value), plan->dims, plan->rank) &&
           rw_plan_copy(plan);
}
