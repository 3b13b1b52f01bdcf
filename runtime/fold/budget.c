#include "runtime/fold/budget.h"

enum {
    NODE_BYTES = 64,        // about what a node takes in a file
    FOLD_GROWTH = 4 << 10,  // the most that one fold may add
    BASE_GROWTH = 32 << 10, // what all folds may add, besides NODE_BYTES for each node
    WORK_FOR_A_BYTE = 1024, // reading a constant that stays is charged as growth at this rate
    WORK_FACTOR = 64,       // times the largest tensor involved
    MAX_SLICES = 64,
};

typedef struct limits {
    unsigned depth;
    uint64_t spare_work;
} limits;

// Rules have room to build on any recipe that clean-up made.
static const limits clean_up_limits = {32, 1 << 20}, rule_limits = {64, (uint64_t)1 << 32};
static const uint64_t RULE_GROWTH = 1 << 30;

typedef struct cost {
    uint64_t size, work, peak;
    unsigned depth;
    bool all_small;
} cost;

static cost cost_of(const rw_fold_plan *plans) {
    cost total = {.all_small = true};
    for (size_t i = 0; i < plans->node->output_count; i++) {
        if (!plans->node->outputs[i])
            continue;
        const rw_recipe *recipe = &plans[i].recipe;
        total.size = rw_saturating_add(total.size, plans[i].size);
        total.all_small &= plans[i].size <= RW_SMALL_TENSOR;
        if (!plans[i].size || (rw_recipe_is_alias(recipe) && plans[i].size > RW_SMALL_TENSOR))
            continue;
        total.work = rw_saturating_add(total.work, recipe->work);
        total.peak = rw_larger(total.peak, recipe->peak);
        total.depth = (unsigned)rw_larger(total.depth, recipe->depth);
    }
    return total;
}

static bool within(cost total, limits most) {
    uint64_t work = rw_saturating_multiply(rw_larger(total.peak, total.size), WORK_FACTOR);
    return total.depth <= most.depth && total.work <= rw_saturating_add(work, most.spare_work);
}

static bool is_constant_slice(const rw_node *node) {
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i].value && !node->inputs[i].value->constant)
            return false;
    return node->op->code == RW_OP_Slice || node->op->code == RW_OP_Gather;
}

// The bytes of an operand that folding its user frees.
static uint64_t freed_by(const rw_use *use) {
    const rw_value *value = use->value;
    if (value->pinned)
        return 0;
    // A packed weight that is cut into a few parts goes with the last of them: each frees a share.
    bool only_sliced = value->use_count <= MAX_SLICES;
    for (const rw_use *other = value->uses; other && only_sliced; other = other->next)
        only_sliced = is_constant_slice(other->user);
    if (only_sliced)
        return value->constant->size / value->use_count;
    if (value->uses != use) // a repeated operand counts once
        return 0;
    RW_EACH_USE(other, value) {
        if (other->user != use->user)
            return 0;
    }
    return value->constant->size;
}

typedef struct operands {
    uint64_t size, freed;
    bool all_small;
    bool large_one_stays;
} operands;

static operands operands_of(const rw_node *node) {
    operands total = {.all_small = true};
    uint64_t large = 0, large_freed = 0;
    size_t count = node->op->code == RW_OP_CastLike ? 1 : node->input_count;
    for (size_t i = 0; i < count; i++) {
        if (!node->inputs[i].value)
            continue;
        uint64_t size = node->inputs[i].value->constant->size, freed = freed_by(&node->inputs[i]);
        total.size = rw_saturating_add(total.size, size);
        total.freed = rw_saturating_add(total.freed, freed);
        if (size > RW_SMALL_TENSOR) {
            large = rw_larger(large, size);
            large_freed = rw_larger(large_freed, freed ? size : 0);
        }
    }
    total.all_small = large == 0;
    total.large_one_stays = large > large_freed;
    return total;
}

static bool fits_growth(const rw_model *model, cost total, operands given, uint64_t *growth) {
    uint64_t freed = rw_saturating_add(given.freed, NODE_BYTES), added = total.size;
    if (added > rw_saturating_add(freed, FOLD_GROWTH))
        return false;
    // A constant that stays can be read by any number of folds, so their time must be bounded too.
    if (given.large_one_stays)
        added = rw_saturating_add(added, total.work / WORK_FOR_A_BYTE);
    if (added <= freed) {
        *growth -= rw_smaller(*growth, given.freed - rw_smaller(given.freed, added));
        return true;
    }
    *growth = rw_saturating_add(*growth, added - freed);
    return *growth <= BASE_GROWTH + (uint64_t)NODE_BYTES * model->node_count;
}

bool rw_budget_allows(const rw_fold_plan *plans, rw_fold_policy policy, uint64_t *growth) {
    const rw_model *model = plans->node->graph->model;
    cost total = cost_of(plans);
    operands given = operands_of(plans->node);
    *growth = model->folded_growth;
    switch (policy) {
    case RW_FOLD_SMALL: return total.all_small && given.all_small;
    case RW_FOLD_IF_NO_LOSS:
        return within(total, clean_up_limits) && fits_growth(model, total, given, growth);
    default:
        return within(total, rule_limits) &&
               total.size <= rw_saturating_add(rw_saturating_multiply(given.size, 2), RULE_GROWTH);
    }
}
