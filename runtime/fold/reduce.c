// Reductions. The source is viewed with the reduced axes last, so that each result comes from a
// line of consecutive positions, whose length is the first setting. Floats add up as doubles.
#include <math.h>

#include "runtime/fold/plan.h"

enum { LENGTH, LAST_INDEX, EXCLUSIVE = LAST_INDEX };

// Runtimes differ on an integer total that leaves its type: some wrap and some saturate.
static bool accumulate_integer(rw_opcode code, rw_type type, int64_t *total, int64_t term) {
    int64_t factor = code == RW_OP_ReduceSumSquare        ? term
                     : code == RW_OP_ReduceL1 && term < 0 ? -1
                                                          : 1;
    if (__builtin_mul_overflow(term, factor, &term))
        return false;
    bool overflow = code == RW_OP_ReduceProd ? __builtin_mul_overflow(*total, term, total)
                                             : __builtin_add_overflow(*total, term, total);
    return !overflow && rw_integer_fits(type, *total);
}

static double accumulate_real(rw_opcode code, double total, double term) {
    switch (code) {
    case RW_OP_ReduceProd: return total * term;
    case RW_OP_ReduceL1: return total + fabs(term);
    case RW_OP_ReduceL2:
    case RW_OP_ReduceSumSquare: return total + term * term;
    default: return total + term;
    }
}

static bool accumulate(const rw_recipe *recipe, rw_lane *total, rw_lane term) {
    if (!rw_type_is_float(recipe->type))
        return accumulate_integer(recipe->code, recipe->type, &total->integer, term.integer);
    total->real = accumulate_real(recipe->code, total->real, term.real);
    return rw_sum_is_agreed(recipe->type, total->real);
}

// Reads a line one element at a time.
typedef struct reader {
    const rw_fold_source *source;
    size_t position, end, next, filled;
    rw_lane lanes[RW_BLOCK];
} reader;

static void start_reading(reader *r, const rw_recipe *recipe, size_t line, size_t line_count) {
    size_t length = (size_t)recipe->settings[LENGTH];
    r->source = recipe->sources;
    r->position = line * length;
    r->end = (line + line_count) * length;
    r->next = r->filled = 0;
}

static bool read_next(reader *r, rw_lane *lane) {
    if (r->next == r->filled) {
        r->next = 0;
        r->filled = rw_smaller(RW_BLOCK, r->end - r->position);
        if (!rw_lanes_read(r->source, r->position, r->filled, r->lanes))
            return false;
        r->position += r->filled;
    }
    *lane = r->lanes[r->next++];
    return true;
}

static bool total_of_line(const rw_recipe *recipe, reader *r, rw_lane *total) {
    int64_t length = recipe->settings[LENGTH];
    bool real = rw_type_is_float(recipe->type), product = recipe->code == RW_OP_ReduceProd;
    *total = real ? (rw_lane){.real = product ? 1 : -0.0} : (rw_lane){.integer = product};
    rw_lane term;
    for (int64_t i = 0; i < length; i++)
        if (!read_next(r, &term) || !accumulate(recipe, total, term))
            return false;
    if (recipe->code == RW_OP_ReduceL2)
        total->real = sqrt(total->real);
    if (recipe->code != RW_OP_ReduceMean)
        return true;
    if (real)
        total->real /= (double)length;
    else if (total->integer % length == 0) // how to round is not specified
        total->integer /= length;
    else
        return false;
    return true;
}

static bool extreme_of_line(const rw_recipe *recipe, reader *r, rw_lane *out) {
    rw_type type = recipe->sources[0].tensor.type;
    rw_opcode code = recipe->code;
    bool real = rw_type_is_float(type), greatest = code == RW_OP_ReduceMax || code == RW_OP_ArgMax;
    rw_lane best = {0}, next;
    int64_t index = 0;
    for (int64_t i = 0; i < recipe->settings[LENGTH]; i++) {
        if (!read_next(r, &next) || !rw_order_is_agreed(type, i ? best : next, next))
            return false;
        bool greater = real ? next.real > best.real : next.integer > best.integer;
        if (i == 0 ||
            (next.bits == best.bits ? recipe->settings[LAST_INDEX] : greater == greatest)) {
            best = next;
            index = i;
        }
    }
    *out = code == RW_OP_ArgMax || code == RW_OP_ArgMin ? (rw_lane){.integer = index} : best;
    return true;
}

static bool reduce(const rw_recipe *recipe, size_t first, size_t count, rw_lane *out) {
    rw_opcode code = recipe->code;
    bool extreme = code == RW_OP_ReduceMax || code == RW_OP_ReduceMin || code == RW_OP_ArgMax ||
                   code == RW_OP_ArgMin;
    reader r;
    start_reading(&r, recipe, first, count);
    for (size_t i = 0; i < count; i++)
        if (!(extreme ? extreme_of_line : total_of_line)(recipe, &r, &out[i]))
            return false;
    return true;
}

// Adds the data as a source with the axes in `set` last, and returns the length of a line.
static int64_t plan_lines(rw_fold_plan *plan, uint64_t set) {
    rw_view *view = &rw_plan_source(plan, rw_plan_operand(plan, 0))->view;
    rw_fold_axis *sorted = view->axes + view->rank, *next = sorted;
    int64_t length = 1;
    for (int i = 0; i < view->rank; i++)
        if (!(set >> i & 1))
            *next++ = view->axes[i];
    for (int i = 0; i < view->rank; i++) {
        if (set >> i & 1) {
            *next++ = view->axes[i];
            length *= view->axes[i].size;
        }
    }
    view->axes = sorted;
    plan->recipe.total = false;
    return length;
}

static bool plan_reduction(rw_fold_plan *plan, uint64_t set, bool last_index) {
    const rw_tensor *data = rw_plan_operand(plan, 0);
    bool keep = true;
    if (data->count == 0 || !rw_plan_flag(plan, "keepdims", &keep))
        return false;
    for (int i = 0; i < data->rank; i++)
        if (keep || !(set >> i & 1))
            plan->dims[plan->rank++] = set >> i & 1 ? 1 : data->dims[i];
    int64_t length = plan_lines(plan, set);
    RW_PLAN_SETTINGS(plan, length, last_index);
    plan->recipe.lanes = reduce;
    return true;
}

bool rw_plan_reduce(rw_fold_plan *plan) {
    int64_t since = plan->recipe.code == RW_OP_ReduceSum ? 13 : 18;
    rw_int_list axes;
    uint64_t set = 0;
    bool none_if_empty = false;
    if (!rw_plan_moved_list(plan, "axes", since, 1, &axes) ||
        !rw_axis_set(axes, rw_plan_operand(plan, 0)->rank, &set) ||
        (plan->opset >= since && !rw_plan_flag(plan, "noop_with_empty_axes", &none_if_empty)))
        return false;
    return plan_reduction(plan, set || none_if_empty ? set : UINT64_MAX, false);
}

bool rw_plan_arg_extreme(rw_fold_plan *plan) {
    int64_t axis = rw_plan_int(plan, "axis", 0);
    bool last_index = false;
    plan->recipe.type = RW_I64;
    return rw_wrap_index(&axis, rw_plan_operand(plan, 0)->rank) &&
           (plan->opset < 12 || rw_plan_flag(plan, "select_last_index", &last_index)) &&
           plan_reduction(plan, (uint64_t)1 << axis, last_index);
}

// Each sum is stored where its last term was read, and is rounded as ONNX Runtime rounds it.
static bool cum_sum(const rw_recipe *recipe, size_t first, size_t count, void *out) {
    size_t length = (size_t)recipe->settings[LENGTH], width = rw_type_width(recipe->type);
    bool real = rw_type_is_float(recipe->type), exclusive = recipe->settings[EXCLUSIVE];
    reader r;
    start_reading(&r, recipe, first, count / length); // the grain is the whole result
    rw_lane total = {0}, term;
    for (size_t i = 0; i < count; i++) {
        if (i % length == 0)
            total = real && !exclusive ? (rw_lane){.real = -0.0} : (rw_lane){0};
        rw_lane before = total;
        if (!read_next(&r, &term) || !accumulate(recipe, &total, term))
            return false;
        if (real && recipe->type != RW_F64)
            total.real = (float)total.real;
        size_t place = (size_t)rw_view_locate(&recipe->sources[0].view, i);
        rw_lanes_store(recipe->type, exclusive ? &before : &total, 1, (char *)out + place * width);
    }
    return true;
}

bool rw_plan_cum_sum(rw_fold_plan *plan) {
    const rw_tensor *data = rw_plan_operand(plan, 0);
    int64_t axis = 0;
    bool exclusive = false, reverse = false;
    if (!rw_plan_scalar(plan, 1, &axis) || !rw_wrap_index(&axis, data->rank) ||
        !rw_plan_flag(plan, "exclusive", &exclusive) || !rw_plan_flag(plan, "reverse", &reverse))
        return false;
    int64_t length = plan_lines(plan, (uint64_t)1 << axis);
    if (reverse) {
        rw_view *view = &plan->recipe.sources[0].view;
        rw_fold_axis *line = &view->axes[view->rank - 1];
        view->offset = (length - 1) * line->step;
        line->step = -line->step;
    }
    RW_PLAN_SETTINGS(plan, length, exclusive);
    plan->recipe.bytes = cum_sum;
    plan->recipe.grain = data->count;
    return rw_plan_append(plan, data->dims, (size_t)data->rank);
}
