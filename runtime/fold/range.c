// Range. The settings are the lanes of its start and its step.
#include <math.h>

#include "runtime/fold/plan.h"

enum { START, LIMIT, DELTA, OPERANDS };

static bool integer_range(const rw_recipe *recipe, size_t first, size_t count, rw_lane *out) {
    for (size_t i = 0; i < count; i++)
        out[i].bits = (uint64_t)recipe->settings[0] + (first + i) * (uint64_t)recipe->settings[1];
    return true;
}

static double rounded(rw_type type, double number) {
    return type == RW_F32 ? (float)number : number;
}

// ONNX multiplies the step, where ONNX Runtime keeps adding it.
static bool real_range(const rw_recipe *recipe, size_t first, size_t count, rw_lane *out) {
    double start = (rw_lane){.integer = recipe->settings[0]}.real;
    double delta = (rw_lane){.integer = recipe->settings[1]}.real;
    for (size_t i = 0; i < count; i++) {
        size_t n = first + i;
        out[i].real = n ? rounded(recipe->type, start + (double)n * delta) : start;
        double next = rounded(recipe->type, start + (double)(n + 1) * delta);
        if (n + 1 < recipe->count && rounded(recipe->type, out[i].real + delta) != next)
            return false;
    }
    return true;
}

// Negative if runtimes may count differently, as some do it in the type and some in doubles.
static double length(rw_type type, const rw_lane *given) {
    if (rw_type_is_float(type)) {
        double span = given[LIMIT].real - given[START].real, delta = given[DELTA].real;
        double exact = ceil(span / delta), rough = ceil(rounded(type, rounded(type, span) / delta));
        return isfinite(exact) && exact == rough ? fmax(exact, 0) : -1;
    }
    for (int i = 0; i < OPERANDS; i++)
        if (fabs((double)given[i].integer) >= 0x1p52)
            return -1;
    int64_t span = given[LIMIT].integer - given[START].integer, delta = given[DELTA].integer;
    return delta && rw_integer_fits(type, span) ? fmax(ceil((double)span / (double)delta), 0) : -1;
}

bool rw_plan_range(rw_fold_plan *plan) {
    rw_recipe *recipe = &plan->recipe;
    rw_lane given[OPERANDS];
    for (size_t i = 0; i < OPERANDS; i++) {
        const rw_tensor *operand = rw_plan_operand(plan, i);
        if (operand->type != recipe->type || operand->count != 1 || operand->rank > 1)
            return false;
        rw_lanes_read(&(rw_fold_source){.tensor = *operand}, 0, 1, &given[i]);
    }
    bool real = rw_type_is_float(recipe->type);
    double count = length(recipe->type, given);
    if (count < 0 || count >= 0x1p62 || (real && rw_type_bits(recipe->type) < 32))
        return false;
    plan->dims[plan->rank++] = (int64_t)count;
    RW_PLAN_SETTINGS(plan, given[START].integer, given[DELTA].integer);
    recipe->lanes = real ? real_range : integer_range;
    recipe->total = !real;
    return true;
}
