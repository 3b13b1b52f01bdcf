// Operators that compute each element from the elements at the same position of their operands.
#include <math.h>
#include <string.h>

#include "runtime/fold/plan.h"

static const int64_t EXACT_IN_DOUBLE = (int64_t)1 << 53;

static rw_type operand_type(const rw_recipe *recipe) {
    return recipe->sources[0].tensor.type;
}

static bool read_pair(const rw_recipe *recipe, size_t first, size_t count, rw_lane *x, rw_lane *y) {
    return rw_lanes_read(&recipe->sources[0], first, count, x) &&
           rw_lanes_read(&recipe->sources[1], first, count, y);
}

// Plans a kernel whose operands all have one type.
static bool plan_uniform(rw_fold_plan *plan, rw_lane_kernel *kernel) {
    rw_recipe *recipe = &plan->recipe;
    if (!rw_plan_elementwise(plan, plan->node->input_count, kernel))
        return false;
    for (size_t i = 1; i < recipe->source_count; i++)
        if (recipe->sources[i].tensor.type != operand_type(recipe))
            return false;
    return true;
}

static bool unary(const rw_recipe *recipe, size_t first, size_t count, rw_lane *x) {
    return rw_lanes_read(recipe->sources, first, count, x) &&
           rw_lanes_unary(recipe->code, operand_type(recipe), x, count);
}

bool rw_plan_unary(rw_fold_plan *plan) {
    plan->recipe.total = plan->recipe.code != RW_OP_Sign && plan->recipe.code != RW_OP_Erf;
    if (plan->recipe.code == RW_OP_IsNaN)
        plan->recipe.type = RW_BOOL;
    return plan_uniform(plan, unary);
}

static bool binary(const rw_recipe *recipe, size_t first, size_t count, rw_lane *x) {
    rw_lane y[RW_BLOCK];
    if (!rw_lanes_read(recipe->sources, first, count, x))
        return false;
    for (size_t i = 1; i < recipe->source_count; i++)
        if (!rw_lanes_read(&recipe->sources[i], first, count, y) ||
            !rw_lanes_binary(recipe->code, operand_type(recipe), x, y, count))
            return false;
    return true;
}

bool rw_plan_binary(rw_fold_plan *plan) {
    rw_recipe *recipe = &plan->recipe;
    recipe->total = recipe->code == RW_OP_Div
                        ? rw_type_is_float(recipe->type)
                        : recipe->code != RW_OP_Min && recipe->code != RW_OP_Max;
    return plan_uniform(plan, binary);
}

bool rw_plan_comparison(rw_fold_plan *plan) {
    plan->recipe.type = RW_BOOL;
    return plan_uniform(plan, binary);
}

// Partial sums are rounded as ONNX Runtime's are, which keeps those of f16 in f32.
static bool sum(const rw_recipe *recipe, size_t first, size_t count, rw_lane *x) {
    rw_lane y[RW_BLOCK];
    rw_lanes_read(recipe->sources, first, count, x);
    for (size_t term = 1; term < recipe->source_count; term++) {
        rw_lanes_read(&recipe->sources[term], first, count, y);
        rw_lanes_binary(RW_OP_Add, recipe->type, x, y, count);
        for (size_t i = 0; recipe->type != RW_F64 && i < count; i++)
            x[i].real = (float)x[i].real;
    }
    for (size_t i = 0; recipe->code == RW_OP_Mean && i < count; i++)
        x[i].real /= (double)recipe->source_count;
    return true;
}

bool rw_plan_sum(rw_fold_plan *plan) {
    return plan_uniform(plan, sum);
}

static bool exact_in_double(int64_t number) {
    return number >= -EXACT_IN_DOUBLE && number <= EXACT_IN_DOUBLE;
}

static bool integer_mod(const rw_recipe *recipe, size_t first, size_t count, rw_lane *x) {
    rw_lane y[RW_BLOCK];
    bool like_fmod = recipe->settings[0];
    if (!read_pair(recipe, first, count, x, y))
        return false;
    for (size_t i = 0; like_fmod && i < count; i++) // ONNX Runtime does call fmod
        if (!exact_in_double(x[i].integer) || !exact_in_double(y[i].integer))
            return false;
    if (!rw_lanes_binary(RW_OP_Mod, recipe->type, x, y, count))
        return false;
    for (size_t i = 0; !like_fmod && i < count; i++)
        if (x[i].integer != 0 && (x[i].integer < 0) != (y[i].integer < 0))
            x[i].integer += y[i].integer;
    return true;
}

bool rw_plan_mod(rw_fold_plan *plan) {
    bool like_fmod = false;
    if (!rw_plan_flag(plan, "fmod", &like_fmod))
        return false;
    if (rw_type_is_float(plan->recipe.type))
        return like_fmod && plan_uniform(plan, binary);
    RW_PLAN_SETTINGS(plan, like_fmod);
    plan->recipe.total = false;
    return plan_uniform(plan, integer_mod);
}

// A power of an integer is agreed only if it is a whole number that a double holds exactly.
static bool integer_power(rw_type type, rw_lane *base, double exponent) {
    double power = pow((double)base->integer, exponent);
    if (exponent < 0 || exponent != floor(exponent) || !(fabs(power) < (double)EXACT_IN_DOUBLE))
        return false;
    base->integer = (int64_t)power;
    return rw_integer_fits(type, base->integer);
}

static bool power(const rw_recipe *recipe, size_t first, size_t count, rw_lane *x) {
    rw_lane y[RW_BLOCK];
    if (!read_pair(recipe, first, count, x, y))
        return false;
    bool real_base = rw_type_is_float(recipe->type);
    bool real_exponent = rw_type_is_float(recipe->sources[1].tensor.type);
    for (size_t i = 0; i < count; i++) {
        double exponent = real_exponent ? y[i].real : (double)y[i].integer;
        if (real_base)
            x[i].real = pow(x[i].real, exponent);
        else if (!integer_power(recipe->type, &x[i], exponent))
            return false;
    }
    return true;
}

bool rw_plan_pow(rw_fold_plan *plan) {
    plan->recipe.total = rw_type_is_float(plan->recipe.type);
    return rw_plan_operand(plan, 1)->type != RW_BOOL && rw_plan_elementwise(plan, 2, power);
}

static bool bit_shift(const rw_recipe *recipe, size_t first, size_t count, rw_lane *x) {
    rw_lane y[RW_BLOCK];
    bool left = recipe->settings[0];
    if (!read_pair(recipe, first, count, x, y))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (y[i].bits >= rw_type_bits(recipe->type))
            return false;
        if (left)
            x[i].bits <<= y[i].bits;
        else
            x[i].integer >>= y[i].bits;
    }
    return true;
}

bool rw_plan_bit_shift(rw_fold_plan *plan) {
    const rw_attribute *direction = rw_plan_attribute(plan, "direction", RW_ATTRIBUTE_STRING);
    if (!direction)
        return false;
    bool left = strcmp(direction->string, "LEFT") == 0;
    RW_PLAN_SETTINGS(plan, left);
    plan->recipe.total = false;
    return (left || strcmp(direction->string, "RIGHT") == 0) && plan_uniform(plan, bit_shift);
}

static bool is_inf(const rw_recipe *recipe, size_t first, size_t count, rw_lane *x) {
    rw_lanes_read(recipe->sources, first, count, x);
    for (size_t i = 0; i < count; i++)
        x[i].integer = isinf(x[i].real) && recipe->settings[x[i].real > 0];
    return true;
}

bool rw_plan_is_inf(rw_fold_plan *plan) {
    bool negative = true, positive = true;
    if (!rw_plan_flag(plan, "detect_negative", &negative) ||
        !rw_plan_flag(plan, "detect_positive", &positive))
        return false;
    RW_PLAN_SETTINGS(plan, negative, positive);
    plan->recipe.type = RW_BOOL;
    return plan_uniform(plan, is_inf);
}

// The settings are the operator that applies each bound that is present.
static bool clip(const rw_recipe *recipe, size_t first, size_t count, rw_lane *x) {
    rw_lane bound[RW_BLOCK];
    if (!rw_lanes_read(recipe->sources, first, count, x))
        return false;
    for (size_t i = 0; i < recipe->setting_count; i++)
        if (!rw_lanes_read(&recipe->sources[i + 1], first, count, bound) ||
            !rw_lanes_binary((rw_opcode)recipe->settings[i], recipe->type, x, bound, count))
            return false;
    // An omitted bound is infinite to some runtimes, and the largest number to others.
    bool unbounded = recipe->setting_count < 2 && rw_type_is_float(recipe->type);
    for (size_t i = 0; unbounded && i < count; i++)
        if (!isfinite(x[i].real))
            return false;
    return true;
}

bool rw_plan_clip(rw_fold_plan *plan) {
    int64_t steps[2];
    size_t count = 0;
    for (size_t i = 1; i <= 2; i++) {
        const rw_tensor *bound = rw_plan_operand(plan, i);
        if (!bound)
            continue;
        if (bound->count != 1 || bound->rank > 1 || bound->rank > rw_plan_operand(plan, 0)->rank)
            return false;
        steps[count++] = i == 1 ? RW_OP_Max : RW_OP_Min;
    }
    rw_plan_settings(plan, steps, count);
    plan->recipe.total = false;
    return plan_uniform(plan, clip);
}

static bool where(const rw_recipe *recipe, size_t first, size_t count, rw_lane *out) {
    rw_lane yes[RW_BLOCK], no[RW_BLOCK];
    if (!read_pair(recipe, first, count, out, yes) ||
        !rw_lanes_read(&recipe->sources[2], first, count, no))
        return false;
    bool real = rw_type_is_float(recipe->type);
    for (size_t i = 0; i < count; i++) {
        out[i] = out[i].integer ? yes[i] : no[i];
        if (real && out[i].real == 0 && signbit(out[i].real)) // ONNX Runtime may drop the sign
            return false;
    }
    return true;
}

bool rw_plan_where(rw_fold_plan *plan) {
    rw_recipe *recipe = &plan->recipe;
    recipe->type = rw_plan_operand(plan, 1)->type;
    recipe->total = !rw_type_is_float(recipe->type);
    return rw_plan_operand(plan, 2)->type == recipe->type && rw_plan_elementwise(plan, 3, where);
}
