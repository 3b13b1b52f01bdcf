// Cast and CastLike, among floats, integers and bools.
#include <math.h>

#include "runtime/fold/narrow.h"
#include "runtime/fold/plan.h"

static bool real_to_integer(rw_type type, rw_lane *x) {
    double whole = trunc(x->real);
    if (!(whole >= -0x1p63 && whole < 0x1p63))
        return false;
    x->integer = (int64_t)whole;
    return rw_integer_fits(type, x->integer);
}

// ONNX Runtime rounds to f16 and bf16 by way of f32, where ONNX rounds once.
static bool may_round_twice(rw_type from, rw_type to) {
    return (to == RW_F16 || to == RW_BF16) && from != RW_F32 && rw_type_bits(from) >= 32;
}

static bool rounds_alike(rw_type type, double exact, double as_f32) {
    uint16_t halves[2];
    rw_element_set_float(type, halves, 0, exact);
    rw_element_set_float(type, halves, 1, as_f32);
    return halves[0] == halves[1];
}

static bool to_float(rw_type from, rw_type to, rw_lane *x, size_t count) {
    bool real = rw_type_is_float(from), twice = may_round_twice(from, to);
    for (size_t i = 0; (!real || twice) && i < count; i++) {
        double wide = real ? x[i].real : (double)x[i].integer;
        double narrow = real ? (float)x[i].real : (float)x[i].integer;
        if (twice && !rounds_alike(to, wide, narrow))
            return false;
        x[i].real = to == RW_F64 ? wide : narrow;
    }
    return true;
}

static bool cast(const rw_recipe *recipe, size_t first, size_t count, rw_lane *x) {
    rw_type from = recipe->sources[0].tensor.type, to = recipe->type;
    if (!rw_lanes_read(recipe->sources, first, count, x))
        return false;
    if (rw_type_is_float(to))
        return to_float(from, to, x, count);
    for (size_t i = 0; rw_type_is_float(from) && i < count; i++) {
        if (to == RW_BOOL)
            x[i].integer = x[i].real != 0;
        else if (!real_to_integer(to, &x[i]))
            return false;
    }
    return true;
}

static int64_t target_type(rw_fold_plan *plan) {
    if (plan->recipe.code == RW_OP_Cast)
        return rw_plan_int(plan, "to", RW_UNKNOWN);
    const rw_value *like = rw_operand(plan->node, 1);
    return like->constant ? like->constant->type : like->facts.type;
}

bool rw_plan_cast(rw_fold_plan *plan) {
    rw_recipe *recipe = &plan->recipe;
    // These two only concern 8-bit floats.
    bool saturate = rw_plan_int(plan, "saturate", 1);
    rw_plan_attribute(plan, "round_mode", RW_ATTRIBUTE_STRING);
    int64_t target = target_type(plan);
    if (target < 0 || target >= RW_TYPE_COUNT ||
        !rw_type_in((rw_type)target, RW_LANE_TYPES | RW_NARROW_TYPES))
        return false;
    rw_type from = recipe->type, to = (rw_type)target;
    if (from == to)
        return rw_plan_identity(plan);
    recipe->code = RW_OP_Cast;
    if (rw_type_in(from, RW_NARROW_TYPES) || rw_type_in(to, RW_NARROW_TYPES))
        return rw_plan_narrow_cast(plan, to, saturate);
    recipe->type = to;
    recipe->total =
        !may_round_twice(from, to) && !(rw_type_is_float(from) && rw_type_is_integer(to));
    return rw_plan_elementwise(plan, 1, cast);
}
