// QuantizeLinear, DequantizeLinear, and Cast from or to a narrow type. As in ONNX Runtime, a
// quotient has the precision of the scale, and a product that of f32.
#include "runtime/fold/narrow.h"
#include "runtime/fold/plan.h"

enum {
    SMALL_INTEGERS = 1 << RW_I8 | 1 << RW_U8 | 1 << RW_I16 | 1 << RW_U16,
    QUANTIZED_TYPES = SMALL_INTEGERS | (RW_NARROW_TYPES & ~(1 << RW_F8E8M0)),
    SCALE_TYPES = RW_FLOATS & ~(1 << RW_F64),
};

enum { DATA, SCALE, ZERO_POINT };                                   // the sources
enum { SATURATE, INNER, LENGTH, BLOCK, IS_BLOCKED, SETTING_COUNT }; // the settings

// ---- Elements

static bool read_reals(const rw_recipe *recipe, size_t first, size_t count, rw_lane *x) {
    rw_type type = recipe->sources[DATA].tensor.type;
    if (!rw_lanes_read(&recipe->sources[DATA], first, count, x))
        return false;
    bool narrow = rw_type_in(type, RW_NARROW_TYPES), real = rw_type_is_float(type);
    for (size_t i = 0; !real && i < count; i++)
        x[i].real = narrow ? rw_narrow_value(type, (uint8_t)x[i].bits) : (double)x[i].integer;
    return true;
}

static double element(const rw_tensor *tensor, size_t index) {
    return rw_type_in(tensor->type, RW_NARROW_TYPES)
               ? rw_narrow_value(tensor->type, ((const uint8_t *)tensor->data)[index])
               : rw_element_float(tensor->type, tensor->data, index);
}

// ---- Cast

static bool cast_lane(rw_type to, bool saturate, rw_lane *x) {
    double number = x->real;
    if (rw_type_is_float(to))
        return true;
    if (rw_type_in(to, RW_NARROW_FLOATS)) // ONNX Runtime would round by way of f32
        return number == (float)number && rw_narrow_float(to, number, saturate, &x->bits);
    if (to == RW_BOOL) {
        x->integer = number != 0;
        return !isnan(number);
    }
    if (!(fabs(number) < 0x1p53))
        return false;
    x->integer = (int64_t)number;
    // To a narrow integer, some runtimes round and others truncate.
    return rw_integer_fits(to, x->integer) &&
           (number == trunc(number) || !rw_type_in(to, RW_NARROW_INTEGERS));
}

static bool cast(const rw_recipe *recipe, size_t first, size_t count, rw_lane *x) {
    bool agreed = read_reals(recipe, first, count, x);
    for (size_t i = 0; agreed && i < count; i++)
        agreed = cast_lane(recipe->type, recipe->settings[SATURATE], &x[i]);
    return agreed;
}

static bool plan_kernel(rw_fold_plan *plan, rw_lane_kernel *kernel, rw_type type) {
    const rw_tensor *data = rw_plan_operand(plan, DATA);
    rw_recipe *recipe = &plan->recipe;
    recipe->lanes = kernel;
    recipe->type = type;
    recipe->elementwise = true;
    recipe->effort = 1;
    recipe->total = false;
    rw_plan_source(plan, data);
    return rw_plan_append(plan, data->dims, (size_t)data->rank);
}

bool rw_plan_narrow_cast(rw_fold_plan *plan, rw_type to, bool saturate) {
    RW_PLAN_SETTINGS(plan, saturate || to == RW_F4E2M1);
    bool planned = plan->asked && plan_kernel(plan, cast, to);
    plan->recipe.total = rw_type_is_float(to);
    return planned;
}

// ---- Scales and zero points

// Which scale each element has: it moves with the position along the axis, and if the scales are
// blocked, with every other position too.
typedef struct scale_walk {
    size_t inner, length, block;
    bool is_blocked;
    size_t before, along, within; // the position: before the axis, on it, and after it
} scale_walk;

static scale_walk walk_from(const rw_recipe *recipe, size_t first) {
    const int64_t *settings = recipe->settings;
    size_t inner = (size_t)settings[INNER], length = (size_t)settings[LENGTH];
    return (scale_walk){inner,
                        length,
                        (size_t)settings[BLOCK],
                        settings[IS_BLOCKED],
                        first / inner / length,
                        first / inner % length,
                        first % inner};
}

static size_t next_scale(scale_walk *walk) {
    size_t index = walk->along;
    if (walk->is_blocked) {
        size_t blocks = (walk->length + walk->block - 1) / walk->block;
        index = (walk->before * blocks + walk->along / walk->block) * walk->inner + walk->within;
    }
    if (++walk->within == walk->inner) {
        walk->within = 0;
        if (++walk->along == walk->length) {
            walk->along = 0;
            walk->before++;
        }
    }
    return index;
}

typedef bool conversion(const rw_recipe *recipe, float scale, double zero, rw_lane *x);

static bool convert(const rw_recipe *recipe, size_t first, size_t count, rw_lane *x,
                    conversion *apply) {
    const rw_tensor *zeros =
        recipe->source_count > ZERO_POINT ? &recipe->sources[ZERO_POINT].tensor : NULL;
    bool agreed = read_reals(recipe, first, count, x);
    scale_walk walk = walk_from(recipe, first);
    float scale = 0;
    double zero = 0;
    for (size_t i = 0, last = SIZE_MAX; agreed && i < count; i++) {
        size_t index = next_scale(&walk);
        if (index != last) {
            scale = (float)element(&recipe->sources[SCALE].tensor, index);
            zero = zeros ? element(zeros, index) : 0;
            // Runtimes ignore or reject the zero point of a float or an i32.
            agreed =
                !zeros || zero == 0 || rw_type_in(zeros->type, SMALL_INTEGERS | RW_NARROW_INTEGERS);
            last = index;
        }
        agreed = agreed && apply(recipe, scale, zero, &x[i]);
    }
    return agreed;
}

static bool has_dims(const rw_tensor *tensor, const int64_t *dims, int rank) {
    bool same = tensor->rank == rank;
    for (int i = 0; same && i < rank; i++)
        same = tensor->dims[i] == dims[i];
    return same;
}

static bool is_single(const rw_tensor *tensor) {
    return tensor->count == 1 && tensor->rank <= 1;
}

// Checks the shapes of the scale and the zero point, and adds them as sources.
static bool plan_scales(rw_fold_plan *plan, bool saturate) {
    const rw_tensor *scale = rw_plan_operand(plan, SCALE),
                    *zero = rw_plan_operand(plan, ZERO_POINT);
    int64_t axis = rw_plan_int(plan, "axis", 1), block = rw_plan_int(plan, "block_size", 0);
    int64_t settings[SETTING_COUNT] = {saturate, 1, 1, block, block > 0};
    if (block != 0 || !is_single(scale)) {
        if (block < 0 || block > INT32_MAX || !rw_wrap_index(&axis, plan->rank))
            return false;
        int64_t length = settings[LENGTH] = plan->dims[axis], blocked[RW_MAX_RANK];
        for (int i = 0; i < plan->rank; i++) {
            blocked[i] = i == axis && block ? (length + block - 1) / block : plan->dims[i];
            settings[INNER] *= i > axis ? plan->dims[i] : 1;
        }
        if (!(block ? has_dims(scale, blocked, plan->rank) : has_dims(scale, &length, 1)))
            return false;
    }
    rw_plan_settings(plan, settings, SETTING_COUNT);
    rw_plan_source(plan, scale);
    if (zero)
        rw_plan_source(plan, zero);
    return !zero || has_dims(zero, scale->dims, scale->rank) ||
           (is_single(zero) && is_single(scale));
}

// ---- The two operators

static bool dequantize_lane(const rw_recipe *recipe, float scale, double zero, rw_lane *x) {
    (void)recipe;
    x->real = (float)(x->real - zero) * scale;
    return true;
}

static bool dequantize(const rw_recipe *recipe, size_t first, size_t count, rw_lane *x) {
    return convert(recipe, first, count, x, dequantize_lane);
}

// The `output_dtype` if there is one. RW_UNKNOWN if it is no type.
static rw_type output_type(rw_fold_plan *plan, rw_type otherwise) {
    int64_t type = rw_plan_int(plan, "output_dtype", RW_UNKNOWN);
    return !type ? otherwise : type > 0 && type < RW_TYPE_COUNT ? (rw_type)type : RW_UNKNOWN;
}

bool rw_plan_dequantize(rw_fold_plan *plan) {
    const rw_tensor *scale = rw_plan_operand(plan, SCALE),
                    *zero = rw_plan_operand(plan, ZERO_POINT);
    rw_type from = plan->recipe.type, to = output_type(plan, scale->type);
    if (!plan->asked || !rw_type_in(from, QUANTIZED_TYPES | 1 << RW_I32) ||
        !rw_type_in(scale->type, SCALE_TYPES | 1 << RW_F8E8M0) || !rw_type_in(to, SCALE_TYPES) ||
        (zero && zero->type != from) || !plan_kernel(plan, dequantize, to))
        return false;
    plan->recipe.total = !zero || rw_type_in(from, SMALL_INTEGERS | RW_NARROW_INTEGERS);
    return plan_scales(plan, false);
}

static bool quantize_lane(const rw_recipe *recipe, float scale, double zero, rw_lane *x) {
    rw_type to = recipe->type;
    double quotient = rw_rounded(x->real / scale, recipe->sources[SCALE].tensor.type);
    if (rw_type_in(to, RW_NARROW_FLOATS))
        return rw_narrow_float(to, quotient, recipe->settings[SATURATE], &x->bits);
    // Past this, some kernels convert to i32 before they saturate.
    if (!(fabs(x->real / scale) < 0x1p30))
        return false;
    double whole = nearbyint(quotient) + zero;
    x->integer = (int64_t)fmin(fmax(whole, (double)rw_lowest(to)), (double)rw_highest(to));
    return true;
}

static bool quantize(const rw_recipe *recipe, size_t first, size_t count, rw_lane *x) {
    return convert(recipe, first, count, x, quantize_lane);
}

bool rw_plan_quantize(rw_fold_plan *plan) {
    const rw_tensor *scale = rw_plan_operand(plan, SCALE),
                    *zero = rw_plan_operand(plan, ZERO_POINT);
    rw_type to = output_type(plan, zero ? zero->type : RW_U8);
    int64_t precision = rw_plan_int(plan, "precision", RW_UNKNOWN);
    bool saturate = true;
    return plan->asked && rw_type_in(scale->type, SCALE_TYPES) &&
           scale->type == plan->recipe.type && (!precision || precision == scale->type) &&
           rw_type_in(to, QUANTIZED_TYPES) && (!zero || zero->type == to) &&
           rw_plan_flag(plan, "saturate", &saturate) && plan_kernel(plan, quantize, to) &&
           plan_scales(plan, saturate || to == RW_F4E2M1);
}
