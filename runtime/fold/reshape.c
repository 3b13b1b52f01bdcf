// Operators that read only a shape, or change only a shape.
#include "runtime/fold/plan.h"

static bool keep_bytes(rw_fold_plan *plan) {
    rw_plan_source(plan, rw_plan_operand(plan, 0));
    return true;
}

bool rw_plan_identity(rw_fold_plan *plan) {
    const rw_tensor *data = rw_plan_operand(plan, 0);
    return rw_plan_append(plan, data->dims, (size_t)data->rank) && keep_bytes(plan);
}

// The result is small, so it is copied before the numbers go away.
static bool give_numbers(rw_fold_plan *plan, const int64_t *numbers, size_t count) {
    plan->recipe.type = RW_I64;
    rw_tensor literal = {
        .type = RW_I64,
        .count = count,
        .size = count * sizeof *numbers,
        .data = rw_arena_copy(plan->scratch, numbers, count, sizeof *numbers),
    };
    rw_plan_source(plan, &literal);
    return true;
}

static int64_t clamp_to_rank(int64_t position, int rank) {
    if (position < 0)
        position += rank;
    return position < 0 ? 0 : position > rank ? rank : position;
}

bool rw_plan_shape(rw_fold_plan *plan) {
    const rw_tensor *data = rw_plan_operand(plan, 0);
    int64_t start = 0, end = data->rank;
    if (plan->opset >= 15) {
        start = clamp_to_rank(rw_plan_int(plan, "start", start), data->rank);
        end = clamp_to_rank(rw_plan_int(plan, "end", end), data->rank);
    }
    int64_t count = end > start ? end - start : 0;
    return rw_plan_append(plan, &count, 1) &&
           give_numbers(plan, count ? data->dims + start : NULL, (size_t)count);
}

bool rw_plan_size(rw_fold_plan *plan) {
    int64_t count = (int64_t)rw_plan_operand(plan, 0)->count;
    return give_numbers(plan, &count, 1);
}

bool rw_plan_reshape(rw_fold_plan *plan) {
    const rw_tensor *data = rw_plan_operand(plan, 0);
    rw_int_list shape;
    bool allow_zero = false;
    if ((plan->opset >= 14 && !rw_plan_flag(plan, "allowzero", &allow_zero)) ||
        !rw_plan_list(plan, 1, &shape) || !rw_plan_append(plan, shape.items, shape.count))
        return false;
    int64_t *inferred = NULL, known = 1, count = (int64_t)data->count;
    for (int i = 0; i < plan->rank; i++) {
        int64_t *dim = &plan->dims[i];
        if (*dim == 0 && !allow_zero) {
            if (i >= data->rank)
                return false;
            *dim = data->dims[i];
        }
        if (*dim == -1 && !inferred)
            inferred = dim;
        else if (*dim < 0 || __builtin_mul_overflow(known, *dim, &known))
            return false;
    }
    if (!inferred)
        return known == count && keep_bytes(plan);
    if (known == 0 || count % known != 0)
        return false;
    *inferred = count / known;
    return keep_bytes(plan);
}

bool rw_plan_flatten(rw_fold_plan *plan) {
    const rw_tensor *data = rw_plan_operand(plan, 0);
    int64_t axis = rw_plan_int(plan, "axis", 1);
    if (axis != data->rank && !rw_wrap_index(&axis, data->rank))
        return false;
    int64_t dims[] = {1, 1};
    for (int i = 0; i < data->rank; i++)
        dims[i >= axis] *= data->dims[i];
    return rw_plan_append(plan, dims, 2) && keep_bytes(plan);
}

bool rw_plan_squeeze(rw_fold_plan *plan) {
    const rw_tensor *data = rw_plan_operand(plan, 0);
    rw_int_list axes;
    uint64_t dropped = 0;
    if (!rw_plan_moved_list(plan, "axes", 13, 1, &axes) || !rw_axis_set(axes, data->rank, &dropped))
        return false;
    if (axes.present && axes.count == 0) // every axis to some runtimes, and none to others
        return false;
    for (int i = 0; i < data->rank; i++) {
        if (axes.present ? !(dropped >> i & 1) : data->dims[i] != 1)
            plan->dims[plan->rank++] = data->dims[i];
        else if (data->dims[i] != 1)
            return false;
    }
    return keep_bytes(plan);
}

bool rw_plan_unsqueeze(rw_fold_plan *plan) {
    const rw_tensor *data = rw_plan_operand(plan, 0);
    rw_int_list axes;
    uint64_t added = 0;
    if (!rw_plan_moved_list(plan, "axes", 13, 1, &axes) || !axes.present ||
        axes.count > (size_t)(RW_MAX_RANK - data->rank))
        return false;
    plan->rank = data->rank + (int)axes.count;
    if (!rw_axis_set(axes, plan->rank, &added))
        return false;
    for (int i = 0, next = 0; i < plan->rank; i++)
        plan->dims[i] = added >> i & 1 ? 1 : data->dims[next++];
    return keep_bytes(plan);
}
