// Operators that piece their result together from runs of their operands' elements.
#include <math.h>
#include <string.h>

#include "runtime/fold/plan.h"

typedef struct run {
    const rw_fold_source *source; // NULL for zeros
    int64_t start, length;
    bool repeats; // the one element at `start`
} run;

// Finds the run that starts at a position of the result; false if an index is out of range.
typedef bool run_finder(const rw_recipe *recipe, int64_t position, run *found);

static bool copy_runs(const rw_recipe *recipe, run_finder *find, size_t first, size_t count,
                      char *out) {
    size_t width = rw_type_width(recipe->type);
    for (size_t done = 0, length = 0; done < count; done += length) {
        run next;
        if (!find(recipe, (int64_t)(first + done), &next))
            return false;
        length = rw_smaller((size_t)next.length, count - done);
        rw_view view = {next.start, 1, &(rw_fold_axis){next.length, !next.repeats}};
        if (next.source)
            rw_view_copy(&view, next.source->tensor.data, width, 0, length, out + done * width);
        else
            memset(out + done * width, 0, length * width);
    }
    return true;
}

#define KERNEL_OF_RUNS(name, finder)                                                               \
    static bool name(const rw_recipe *recipe, size_t first, size_t count, void *out) {             \
        return copy_runs(recipe, finder, first, count, out);                                       \
    }

// The elements in one step along an axis.
static int64_t inner_count(const rw_tensor *tensor, int64_t axis) {
    int64_t count = 1;
    for (int64_t i = axis + 1; i < tensor->rank; i++)
        count *= tensor->dims[i];
    return count;
}

// ---- Concat. The settings are where each source's part starts in a row, and the row's length.

static bool find_in_concat(const rw_recipe *recipe, int64_t position, run *found) {
    const int64_t *starts = recipe->settings;
    int64_t row = position / starts[recipe->source_count];
    int64_t column = position % starts[recipe->source_count];
    size_t low = 0, high = recipe->source_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(starts[middle] <= column ? &low : &high) = middle;
    }
    *found = (run){.source = &recipe->sources[low],
                   .start = row * (starts[high] - starts[low]) + column - starts[low],
                   .length = starts[high] - column};
    return true;
}

KERNEL_OF_RUNS(concat, find_in_concat)

bool rw_plan_concat(rw_fold_plan *plan) {
    const rw_tensor *first = rw_plan_operand(plan, 0);
    int64_t axis = rw_plan_int(plan, "axis", INT64_MAX);
    if (!rw_wrap_index(&axis, first->rank))
        return false;
    rw_plan_append(plan, first->dims, (size_t)first->rank);
    plan->dims[axis] = 0;
    size_t count = plan->node->input_count;
    int64_t *starts = RW_ARRAY(plan->scratch, int64_t, count + 1), inner = inner_count(first, axis);
    for (size_t i = 0; i < count; i++) {
        const rw_tensor *part = rw_plan_operand(plan, i);
        if (part->type != first->type || part->rank != first->rank)
            return false;
        for (int d = 0; d < part->rank; d++)
            if (d != axis && part->dims[d] != first->dims[d])
                return false;
        if (__builtin_add_overflow(plan->dims[axis], part->dims[axis], &plan->dims[axis]) ||
            __builtin_mul_overflow(plan->dims[axis], inner, &starts[i + 1]))
            return false;
        rw_plan_source(plan, part);
    }
    plan->recipe.settings = starts;
    plan->recipe.setting_count = count + 1;
    plan->recipe.bytes = concat;
    return true;
}

// ---- Indexing. The sources are the data and the indices.

enum { AXIS_SIZE, INNER };

static bool plan_indexing(rw_fold_plan *plan, rw_byte_kernel *kernel) {
    const rw_tensor *data = rw_plan_operand(plan, 0), *indices = rw_plan_operand(plan, 1);
    rw_plan_source(plan, data);
    rw_plan_source(plan, indices);
    plan->recipe.bytes = kernel;
    plan->recipe.total = false;
    // With empty data, no index would be checked.
    return data->count > 0 && (indices->type == RW_I64 || indices->type == RW_I32);
}

static bool read_index(const rw_recipe *recipe, int64_t position, int64_t size, int64_t *index) {
    const rw_tensor *indices = &recipe->sources[1].tensor;
    *index = rw_element_int(indices->type, indices->data, (size_t)position);
    return rw_wrap_index(index, size);
}

static bool find_in_gather(const rw_recipe *recipe, int64_t position, run *found) {
    int64_t size = recipe->settings[AXIS_SIZE], inner = recipe->settings[INNER];
    int64_t picks = (int64_t)recipe->sources[1].tensor.count;
    int64_t row = position / inner, column = position % inner, index = 0;
    if (!read_index(recipe, row % picks, size, &index))
        return false;
    *found = (run){.source = recipe->sources,
                   .start = (row / picks * size + index) * inner + column,
                   .length = inner - column};
    return true;
}

KERNEL_OF_RUNS(gather, find_in_gather)

bool rw_plan_gather(rw_fold_plan *plan) {
    const rw_tensor *data = rw_plan_operand(plan, 0), *indices = rw_plan_operand(plan, 1);
    int64_t axis = rw_plan_int(plan, "axis", 0), index = 0;
    if (!rw_wrap_index(&axis, data->rank) || !rw_plan_append(plan, data->dims, (size_t)axis) ||
        !rw_plan_append(plan, indices->dims, (size_t)indices->rank) ||
        !rw_plan_append(plan, data->dims + axis + 1, (size_t)(data->rank - axis - 1)))
        return false;
    if (!rw_plan_scalar(plan, 1, &index)) {
        RW_PLAN_SETTINGS(plan, data->dims[axis], inner_count(data, axis));
        return plan_indexing(plan, gather);
    }
    // One index makes a slice, which need not read a whole table.
    if (!rw_wrap_index(&index, data->dims[axis]))
        return false;
    rw_view *view = &rw_plan_source(plan, data)->view;
    view->offset = index * view->axes[axis].step;
    view->axes[axis].size = 1;
    return rw_plan_copy(plan);
}

static bool find_element(const rw_recipe *recipe, int64_t position, run *found) {
    int64_t index = 0;
    if (!read_index(recipe, position, recipe->settings[AXIS_SIZE], &index))
        return false;
    int64_t base = rw_view_locate(&recipe->sources[0].view, (size_t)position);
    *found = (run){
        .source = recipe->sources, .start = base + index * recipe->settings[INNER], .length = 1};
    return true;
}

KERNEL_OF_RUNS(gather_elements, find_element)

bool rw_plan_gather_elements(rw_fold_plan *plan) {
    const rw_tensor *data = rw_plan_operand(plan, 0), *indices = rw_plan_operand(plan, 1);
    int64_t axis = rw_plan_int(plan, "axis", 0);
    if (!rw_wrap_index(&axis, data->rank) || indices->rank != data->rank ||
        !plan_indexing(plan, gather_elements))
        return false;
    // The view finds the element that an index of 0 would pick.
    rw_fold_axis *axes = plan->recipe.sources[0].view.axes;
    RW_PLAN_SETTINGS(plan, axes[axis].size, axes[axis].step);
    axes[axis].step = 0;
    for (int i = 0; i < data->rank; i++) {
        if (i != axis && indices->dims[i] > data->dims[i])
            return false;
        axes[i].size = indices->dims[i];
    }
    return rw_plan_append(plan, indices->dims, (size_t)indices->rank);
}

// For GatherND and ScatterND, the settings are the dimensions that a tuple of indices addresses,
// and then the length of the slice that it picks.
static bool locate_slice(const rw_recipe *recipe, int64_t tuple, int64_t *start) {
    int64_t length = (int64_t)recipe->setting_count - 1, slice = 0;
    for (int64_t i = 0, index = 0; i < length; i++) {
        if (!read_index(recipe, tuple * length + i, recipe->settings[i], &index))
            return false;
        slice = slice * recipe->settings[i] + index;
    }
    *start = slice * recipe->settings[length];
    return true;
}

// Gives the result the shape of all the slices.
static bool plan_slices(rw_fold_plan *plan, rw_byte_kernel *kernel) {
    const rw_tensor *data = rw_plan_operand(plan, 0), *indices = rw_plan_operand(plan, 1);
    int64_t length = indices->rank ? indices->dims[indices->rank - 1] : 0;
    if (length < 1 || length > data->rank)
        return false;
    int64_t settings[RW_MAX_RANK + 1];
    memcpy(settings, data->dims, (size_t)length * sizeof *settings);
    settings[length] = inner_count(data, length - 1);
    rw_plan_settings(plan, settings, (size_t)length + 1);
    return plan_indexing(plan, kernel) &&
           rw_plan_append(plan, indices->dims, (size_t)indices->rank - 1) &&
           rw_plan_append(plan, data->dims + length, (size_t)(data->rank - length));
}

static bool find_in_slices(const rw_recipe *recipe, int64_t position, run *found) {
    int64_t inner = recipe->settings[recipe->setting_count - 1], start = 0;
    if (!locate_slice(recipe, position / inner, &start))
        return false;
    int64_t column = position % inner;
    *found = (run){.source = recipe->sources, .start = start + column, .length = inner - column};
    return true;
}

KERNEL_OF_RUNS(gather_nd, find_in_slices)

bool rw_plan_gather_nd(rw_fold_plan *plan) {
    return rw_plan_int(plan, "batch_dims", 0) == 0 && plan_slices(plan, gather_nd);
}

// Writing one place twice is undefined. Slices in rising order, which is how exporters assign to a
// part of a tensor, cannot do that.
static bool scatter_nd(const rw_recipe *recipe, size_t first, size_t count, void *out) {
    (void)first; // the grain is the whole result
    const rw_tensor *updates = &recipe->sources[2].tensor;
    size_t width = rw_type_width(recipe->type);
    size_t slice_size = (size_t)recipe->settings[recipe->setting_count - 1] * width;
    memcpy(out, recipe->sources[0].tensor.data, count * width);
    int64_t previous = -1, start = 0;
    for (size_t i = 0; i < updates->size / slice_size; i++, previous = start) {
        if (!locate_slice(recipe, (int64_t)i, &start) || start <= previous)
            return false;
        memcpy((char *)out + (size_t)start * width, (const char *)updates->data + i * slice_size,
               slice_size);
    }
    return true;
}

bool rw_plan_scatter_nd(rw_fold_plan *plan) {
    const rw_tensor *data = rw_plan_operand(plan, 0), *updates = rw_plan_operand(plan, 2);
    const rw_attribute *reduction = rw_plan_attribute(plan, "reduction", RW_ATTRIBUTE_STRING);
    if ((reduction && strcmp(reduction->string, "none") != 0) || !plan_slices(plan, scatter_nd) ||
        updates->type != data->type || updates->rank != plan->rank)
        return false;
    for (int i = 0; i < updates->rank; i++)
        if (updates->dims[i] != plan->dims[i])
            return false;
    rw_plan_source(plan, updates);
    plan->recipe.grain = data->count;
    plan->rank = 0;
    return rw_plan_append(plan, data->dims, (size_t)data->rank);
}

// ---- Pad. The settings are these three for each axis. A second source is the filler.

enum { BEFORE, OLD_SIZE, NEW_SIZE, PAD_SETTINGS };

static bool find_in_padding(const rw_recipe *recipe, int64_t position, run *found) {
    const int64_t *axis = recipe->settings + recipe->setting_count - PAD_SETTINGS;
    int64_t column = position % axis[NEW_SIZE], rest = axis[NEW_SIZE] - column;
    int64_t start = column - axis[BEFORE], step = axis[OLD_SIZE];
    bool inside = start >= 0 && start < step;
    int64_t until_edge = start < 0 ? -start : inside ? step - start : rest;
    while (inside && axis != recipe->settings) {
        position /= axis[NEW_SIZE];
        axis -= PAD_SETTINGS;
        int64_t index = position % axis[NEW_SIZE] - axis[BEFORE];
        inside = index >= 0 && index < axis[OLD_SIZE];
        start += inside ? index * step : 0;
        step *= axis[OLD_SIZE];
    }
    *found = (run){recipe->sources, start, until_edge < rest ? until_edge : rest, false};
    if (!inside)
        *found =
            (run){recipe->source_count > 1 ? recipe->sources + 1 : NULL, 0, found->length, true};
    return true;
}

KERNEL_OF_RUNS(pad, find_in_padding)

static bool pad_axis(int64_t *axis, int64_t before, int64_t after) {
    int64_t size = axis[OLD_SIZE];
    axis[BEFORE] = before;
    // Runtimes differ if negative pads leave nothing of the axis.
    if (before <= -size || after <= -size || (before < 0 && after < 0 && before + after <= -size))
        return false;
    return !__builtin_add_overflow(size, before, &size) &&
           !__builtin_add_overflow(size, after, &axis[NEW_SIZE]);
}

static bool plan_filler(rw_fold_plan *plan) {
    const rw_tensor *filler = rw_plan_operand(plan, 2);
    const rw_attribute *number =
        plan->opset < 11 ? rw_plan_attribute(plan, "value", RW_ATTRIBUTE_FLOAT) : NULL;
    if (number)
        return number->real == 0 && !signbit(number->real);
    if (filler)
        rw_plan_source(plan, filler);
    return !filler || (filler->type == plan->recipe.type && filler->count == 1);
}

bool rw_plan_pad(rw_fold_plan *plan) {
    const rw_tensor *data = rw_plan_operand(plan, 0);
    const rw_attribute *mode = rw_plan_attribute(plan, "mode", RW_ATTRIBUTE_STRING);
    rw_int_list pads, axes;
    uint64_t padded = 0;
    if ((mode && strcmp(mode->string, "constant") != 0) || data->rank == 0 ||
        !rw_plan_moved_list(plan, "pads", 11, 1, &pads) || !rw_plan_list(plan, 3, &axes) ||
        (axes.present && plan->opset < 18) || !rw_axis_set(axes, data->rank, &padded))
        return false;
    size_t rank = (size_t)data->rank, count = axes.present ? axes.count : rank;
    if (pads.count != 2 * count)
        return false;
    int64_t settings[RW_MAX_RANK * PAD_SETTINGS] = {0};
    for (size_t i = 0; i < rank; i++)
        settings[i * PAD_SETTINGS + OLD_SIZE] = settings[i * PAD_SETTINGS + NEW_SIZE] =
            data->dims[i];
    for (size_t i = 0; i < count; i++) {
        int64_t axis = axes.present ? axes.items[i] : (int64_t)i;
        rw_wrap_index(&axis, data->rank);
        if (!pad_axis(&settings[axis * PAD_SETTINGS], pads.items[i], pads.items[count + i]))
            return false;
    }
    for (size_t i = 0; i < rank; i++)
        plan->dims[plan->rank++] = settings[i * PAD_SETTINGS + NEW_SIZE];
    rw_plan_settings(plan, settings, rank * PAD_SETTINGS);
    rw_plan_source(plan, data);
    plan->recipe.bytes = pad;
    return plan_filler(plan);
}

// ---- Trilu

enum { ROWS, COLUMNS, DIAGONAL, UPPER };

static bool find_in_triangle(const rw_recipe *recipe, int64_t position, run *found) {
    const int64_t *settings = recipe->settings;
    int64_t columns = settings[COLUMNS], column = position % columns;
    int64_t edge = position / columns % settings[ROWS] + settings[DIAGONAL] + !settings[UPPER];
    bool kept = (column >= edge) == settings[UPPER];
    int64_t end = column < edge && edge < columns ? edge : columns;
    *found = (run){kept ? recipe->sources : NULL, position, end - column, false};
    return true;
}

KERNEL_OF_RUNS(trilu, find_in_triangle)

bool rw_plan_trilu(rw_fold_plan *plan) {
    const rw_tensor *data = rw_plan_operand(plan, 0);
    bool upper = true;
    int64_t diagonal = 0;
    if (data->rank < 2 || !rw_plan_flag(plan, "upper", &upper) ||
        !rw_plan_scalar(plan, 1, &diagonal) || diagonal < INT32_MIN || diagonal > INT32_MAX)
        return false;
    RW_PLAN_SETTINGS(plan, data->dims[data->rank - 2], data->dims[data->rank - 1], diagonal, upper);
    plan->recipe.bytes = trilu;
    return rw_plan_identity(plan);
}
