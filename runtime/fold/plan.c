#include "runtime/fold/plan.h"

#include <string.h>

const rw_attribute *rw_plan_attribute(rw_fold_plan *plan, const char *name,
                                      rw_attribute_kind kind) {
    const rw_attribute *attribute = rw_node_attribute(plan->node, name);
    if (!attribute || attribute->kind != kind)
        return NULL;
    plan->attributes_read++;
    return attribute;
}

int64_t rw_plan_int(rw_fold_plan *plan, const char *name, int64_t fallback) {
    const rw_attribute *attribute = rw_plan_attribute(plan, name, RW_ATTRIBUTE_INT);
    return attribute ? attribute->integer : fallback;
}

bool rw_plan_flag(rw_fold_plan *plan, const char *name, bool *flag) {
    int64_t number = rw_plan_int(plan, name, *flag);
    *flag = number == 1;
    return number == 0 || number == 1;
}

static bool holds_indices(const rw_tensor *tensor) {
    return (tensor->type == RW_I64 || tensor->type == RW_I32) && tensor->storage == RW_IN_MEMORY;
}

bool rw_plan_list(rw_fold_plan *plan, size_t operand, rw_int_list *list) {
    const rw_tensor *tensor = rw_plan_operand(plan, operand);
    *list = (rw_int_list){0};
    if (!tensor)
        return true;
    rw_opcode code = plan->recipe.code;
    bool lone_axis = tensor->rank == 0 && code == RW_OP_Unsqueeze; // which runtimes accept
    bool takes_i32 = code == RW_OP_Slice || (code == RW_OP_Pad && operand == 3);
    if (!holds_indices(tensor) || (tensor->rank != 1 && !lone_axis) ||
        (tensor->type == RW_I32 && !takes_i32))
        return false;
    *list = (rw_int_list){tensor->data, tensor->count, true};
    if (tensor->type == RW_I32) {
        int64_t *items = rw_arena_take(plan->scratch, tensor->count, sizeof *items);
        for (size_t i = 0; i < tensor->count; i++)
            items[i] = rw_element_int(RW_I32, tensor->data, i);
        list->items = items;
    }
    return true;
}

bool rw_plan_moved_list(rw_fold_plan *plan, const char *name, int64_t opset, size_t operand,
                        rw_int_list *list) {
    if (plan->opset >= opset)
        return rw_plan_list(plan, operand, list);
    const rw_attribute *attribute = rw_plan_attribute(plan, name, RW_ATTRIBUTE_INTS);
    *list =
        attribute ? (rw_int_list){attribute->integers, attribute->count, true} : (rw_int_list){0};
    return plan->node->input_count == 1;
}

bool rw_plan_scalar(const rw_fold_plan *plan, size_t operand, int64_t *number) {
    const rw_tensor *tensor = rw_plan_operand(plan, operand);
    if (!tensor)
        return true;
    if (!holds_indices(tensor) || tensor->count != 1 || tensor->rank > 1)
        return false;
    *number = rw_element_int(tensor->type, tensor->data, 0);
    return true;
}

bool rw_wrap_index(int64_t *index, int64_t size) {
    if (*index < 0)
        *index += size;
    return *index >= 0 && *index < size;
}

bool rw_axis_set(rw_int_list axes, int rank, uint64_t *set) {
    *set = 0;
    for (size_t i = 0; i < axes.count; i++) {
        int64_t axis = axes.items[i];
        if (!rw_wrap_index(&axis, rank) || *set >> axis & 1)
            return false;
        *set |= (uint64_t)1 << axis;
    }
    return true;
}

bool rw_plan_append(rw_fold_plan *plan, const int64_t *dims, size_t count) {
    if (count > (size_t)(RW_MAX_RANK - plan->rank))
        return false;
    for (size_t i = 0; i < count; i++)
        plan->dims[plan->rank++] = dims[i];
    return true;
}

bool rw_plan_broadcast(rw_fold_plan *plan, const int64_t *dims, size_t rank) {
    if (rank > RW_MAX_RANK)
        return false;
    int added = (int)rank - plan->rank;
    if (added > 0) {
        memmove(plan->dims + added, plan->dims, (size_t)plan->rank * sizeof *dims);
        memcpy(plan->dims, dims, (size_t)added * sizeof *dims);
        plan->rank += added;
    }
    int64_t *aligned = plan->dims + plan->rank - rank;
    for (size_t i = 0; i < rank; i++) {
        if (aligned[i] == 1)
            aligned[i] = dims[i];
        else if (dims[i] != 1 && dims[i] != aligned[i])
            return false;
    }
    return true;
}

rw_fold_source *rw_plan_source(rw_fold_plan *plan, const rw_tensor *tensor) {
    rw_fold_axis *axes = rw_arena_take(plan->scratch, 2 * (size_t)tensor->rank, sizeof *axes);
    int64_t step = 1;
    for (int i = tensor->rank; i-- > 0; step *= tensor->dims[i])
        axes[i] = (rw_fold_axis){tensor->dims[i], step};
    rw_fold_source *source = &plan->recipe.sources[plan->recipe.source_count++];
    *source = (rw_fold_source){*tensor, {.rank = tensor->rank, .axes = axes}};
    return source;
}

bool rw_plan_stretch(rw_fold_plan *plan, rw_fold_source *source, const int64_t *dims, int rank) {
    int added = rank - source->view.rank;
    if (added < 0)
        return false;
    rw_fold_axis *axes = rw_arena_take(plan->scratch, (size_t)rank, sizeof *axes);
    for (int i = 0; i < rank; i++) {
        rw_fold_axis own = i < added ? (rw_fold_axis){1, 0} : source->view.axes[i - added];
        if (own.size != 1 && own.size != dims[i])
            return false;
        axes[i] = (rw_fold_axis){dims[i], own.size == 1 ? 0 : own.step};
    }
    source->view = (rw_view){.rank = rank, .axes = axes};
    return true;
}

bool rw_plan_elementwise(rw_fold_plan *plan, size_t count, rw_lane_kernel *kernel) {
    rw_recipe *recipe = &plan->recipe;
    for (size_t i = 0; i < count; i++) {
        const rw_tensor *operand = rw_plan_operand(plan, i);
        if (!operand)
            continue;
        if (!rw_type_in(operand->type, RW_LANE_TYPES) ||
            !rw_plan_broadcast(plan, operand->dims, (size_t)operand->rank))
            return false;
        rw_plan_source(plan, operand);
        recipe->total &= operand->type != RW_U64;
    }
    for (size_t i = 0; i < recipe->source_count; i++)
        rw_plan_stretch(plan, &recipe->sources[i], plan->dims, plan->rank);
    recipe->lanes = kernel;
    recipe->elementwise = true;
    recipe->effort = recipe->source_count;
    return true;
}

void rw_plan_settings(rw_fold_plan *plan, const int64_t *settings, size_t count) {
    plan->recipe.settings = rw_arena_copy(plan->scratch, settings, count, sizeof *settings);
    plan->recipe.setting_count = count;
}
