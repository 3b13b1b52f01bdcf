// Resize of floats, with no antialiasing or cropping. Each element of the result is a weighted sum
// of up to four neighbours along each axis.
#include <string.h>

#include "runtime/fold/plan.h"

typedef enum interpolation { NEAREST, LINEAR, CUBIC } interpolation;
typedef enum mapping { HALF_PIXEL, PYTORCH_HALF_PIXEL, ASYMMETRIC, ALIGN_CORNERS } mapping;
typedef enum rounding { PREFER_FLOOR, PREFER_CEIL, FLOOR, CEIL } rounding;

// The settings: these, and then AXIS_SETTINGS for each axis.
enum { INTERPOLATION, MAPPING, ROUNDING, CUBIC_A, EXCLUDES_OUTSIDE, RANK, FIRST_AXIS };
enum { FROM, TO, SCALE, AXIS_SETTINGS };

enum { MAX_TAPS = 4, MAX_INTERPOLATED_AXES = 3, LONGEST_AXIS = 1 << 16 };

static double real_of(int64_t setting) {
    return (rw_lane){.integer = setting}.real;
}

static int64_t setting_of(double real) {
    return (rw_lane){.real = real}.integer;
}

// ---- One axis

typedef struct taps {
    int count; // 0 if runtimes may choose different neighbours
    int64_t at[MAX_TAPS];
    double weights[MAX_TAPS];
} taps;

// Where a place of the result lies in the source, in the single precision that runtimes use.
static float origin(mapping map, const int64_t *axis, int64_t place) {
    float scale = (float)real_of(axis[SCALE]);
    if (map == ASYMMETRIC)
        return (float)place / scale;
    if (axis[TO] == 1 && map != HALF_PIXEL)
        return 0;
    if (map == ALIGN_CORNERS)
        return (float)place * (float)(axis[FROM] - 1) / (float)(axis[TO] - 1);
    return ((float)place + 0.5F) / scale - 0.5F;
}

static taps nearest(rounding mode, double x, bool exact) {
    double edge = mode == FLOOR || mode == CEIL ? x : x + 0.5;
    double distance = fabs(edge - round(edge));
    if (distance < 1e-3 && (distance > 0 || !(exact || x == 0)))
        return (taps){0};
    double chosen = mode == CEIL ? ceil(x) : mode == PREFER_FLOOR ? ceil(x - 0.5) : floor(edge);
    return (taps){1, {(int64_t)chosen}, {1}};
}

// Keys' kernel, at a distance of at most 2.
static double cubic_weight(double a, double distance) {
    return distance <= 1 ? ((a + 2) * distance - (a + 3)) * distance * distance + 1
                         : a * (((distance - 5) * distance + 8) * distance - 4);
}

static taps cubic(const int64_t *settings, int64_t size, double x) {
    taps found = {.count = MAX_TAPS};
    double total = 0;
    for (int i = 0; i < MAX_TAPS; i++) {
        found.at[i] = (int64_t)floor(x) - 1 + i;
        if (!settings[EXCLUDES_OUTSIDE] || (found.at[i] >= 0 && found.at[i] < size))
            found.weights[i] =
                cubic_weight(real_of(settings[CUBIC_A]), fabs(x - (double)found.at[i]));
        total += found.weights[i];
    }
    for (int i = 0; i < MAX_TAPS; i++)
        found.weights[i] /= total;
    return found;
}

static taps taps_along(const int64_t *settings, const int64_t *axis, int64_t place) {
    if (axis[FROM] == axis[TO])
        return (taps){1, {place}, {1}};
    double x = origin((mapping)settings[MAPPING], axis, place), below = floor(x);
    if (settings[INTERPOLATION] == CUBIC)
        return cubic(settings, axis[FROM], x);
    if (settings[INTERPOLATION] == LINEAR)
        return (taps){2, {(int64_t)below, (int64_t)below + 1}, {1 - (x - below), x - below}};
    double scale = real_of(axis[SCALE]);
    return nearest((rounding)settings[ROUNDING], x,
                   settings[MAPPING] == ALIGN_CORNERS || scale == (float)scale);
}

// ---- The kernel

static double blend(const rw_recipe *recipe, const taps *all, int axis, int64_t outer) {
    const rw_tensor *source = &recipe->sources[0].tensor;
    if (axis == recipe->settings[RANK])
        return rw_element_float(source->type, source->data, (size_t)outer);
    int64_t size = recipe->settings[FIRST_AXIS + (ptrdiff_t)axis * AXIS_SETTINGS + FROM];
    double sum = -0.0;
    for (int i = 0; i < all[axis].count; i++) {
        int64_t at = all[axis].at[i] < 0 ? 0 : all[axis].at[i] < size ? all[axis].at[i] : size - 1;
        sum += all[axis].weights[i] * blend(recipe, all, axis + 1, outer * size + at);
    }
    return sum;
}

static bool resize(const rw_recipe *recipe, size_t first, size_t count, rw_lane *out) {
    taps all[RW_MAX_RANK] = {0};
    for (size_t i = 0; i < count; i++) {
        int64_t rest = (int64_t)(first + i);
        for (int64_t n = recipe->settings[RANK] - 1; n >= 0; n--) {
            const int64_t *axis = &recipe->settings[FIRST_AXIS + n * AXIS_SETTINGS];
            all[n] = taps_along(recipe->settings, axis, rest % axis[TO]);
            rest /= axis[TO];
            if (!all[n].count)
                return false;
        }
        out[i].real = blend(recipe, all, 0, 0);
        if (!rw_sum_is_agreed(recipe->type, out[i].real))
            return false;
    }
    return true;
}

// ---- Planning

// The position of an attribute's text among the names, of which the first is its default; or -1.
static int64_t choice(rw_fold_plan *plan, const char *attribute, const char *const *names) {
    const rw_attribute *given = rw_plan_attribute(plan, attribute, RW_ATTRIBUTE_STRING);
    for (int64_t i = 0; names[i]; i++)
        if (!given || strcmp(given->string, names[i]) == 0)
            return i;
    return -1;
}

#define CHOICE(plan, attribute, ...) choice(plan, attribute, (const char *[]){__VA_ARGS__, NULL})

static bool read_modes(rw_fold_plan *plan, int64_t *settings) {
    settings[INTERPOLATION] = CHOICE(plan, "mode", "nearest", "linear", "cubic");
    settings[MAPPING] = CHOICE(plan, "coordinate_transformation_mode", "half_pixel",
                               "pytorch_half_pixel", "asymmetric", "align_corners");
    settings[ROUNDING] =
        CHOICE(plan, "nearest_mode", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil");
    const rw_attribute *a = rw_plan_attribute(plan, "cubic_coeff_a", RW_ATTRIBUTE_FLOAT);
    settings[CUBIC_A] = setting_of(a ? a->real : -0.75);
    settings[EXCLUDES_OUTSIDE] = rw_plan_int(plan, "exclude_outside", 0);
    rw_plan_attribute(plan, "extrapolation_value", RW_ATTRIBUTE_FLOAT); // it is only for cropping
    return settings[INTERPOLATION] >= 0 && settings[MAPPING] >= 0 && settings[ROUNDING] >= 0 &&
           rw_plan_int(plan, "antialias", 0) == 0 &&
           CHOICE(plan, "keep_aspect_ratio_policy", "stretch") == 0;
}

static bool scale_axis(const int64_t *settings, int64_t *axis, float scale) {
    double exact = (double)axis[FROM] * scale;
    if (!(exact >= 1 && exact <= LONGEST_AXIS) || floorf((float)axis[FROM] * scale) != floor(exact))
        return false;
    axis[TO] = (int64_t)exact;
    axis[SCALE] = setting_of(scale);
    // Runtimes differ on whether these use the size before it is rounded.
    return exact == floor(exact) || (axis[TO] != axis[FROM] && settings[MAPPING] != ALIGN_CORNERS);
}

static bool read_sizes(rw_fold_plan *plan, int64_t *settings) {
    const rw_attribute *axes = rw_plan_attribute(plan, "axes", RW_ATTRIBUTE_INTS);
    const rw_tensor *scales = rw_plan_operand(plan, 2);
    size_t count = axes ? axes->count : (size_t)settings[RANK];
    bool scaled = scales && scales->count;
    rw_int_list sizes;
    uint64_t chosen = 0;
    if (!rw_plan_list(plan, 3, &sizes) || sizes.count != (scaled ? 0 : count) ||
        (scaled &&
         (scales->count != count || scales->type != RW_F32 || scales->storage != RW_IN_MEMORY)) ||
        (axes &&
         !rw_axis_set((rw_int_list){axes->integers, count, true}, (int)settings[RANK], &chosen)))
        return false;
    for (size_t i = 0; i < count; i++) {
        int64_t n = axes ? axes->integers[i] : (int64_t)i;
        rw_wrap_index(&n, settings[RANK]);
        int64_t *axis = &settings[FIRST_AXIS + n * AXIS_SETTINGS];
        if (!scaled) {
            axis[TO] = sizes.items[i];
            axis[SCALE] = setting_of((double)axis[TO] / (double)axis[FROM]);
        } else if (!scale_axis(settings, axis, (float)rw_element_float(RW_F32, scales->data, i))) {
            return false;
        }
    }
    return true;
}

bool rw_plan_resize(rw_fold_plan *plan) {
    const rw_tensor *source = rw_plan_operand(plan, 0);
    int64_t settings[FIRST_AXIS + RW_MAX_RANK * AXIS_SETTINGS] = {[RANK] = source->rank};
    int64_t *axes = &settings[FIRST_AXIS];
    for (ptrdiff_t n = 0; n < source->rank; n++)
        axes[n * AXIS_SETTINGS + FROM] = axes[n * AXIS_SETTINGS + TO] = source->dims[n];
    if (!source->count || !read_modes(plan, settings) || !read_sizes(plan, settings))
        return false;
    int interpolated = 0;
    for (const int64_t *axis = axes; plan->rank < source->rank; axis += AXIS_SETTINGS) {
        bool changes = axis[TO] != axis[FROM];
        // The specification and ONNX Runtime take a lone cubic sample at different places.
        int64_t least = settings[INTERPOLATION] == CUBIC ? 2 : 1;
        if (changes && (axis[TO] < least || axis[TO] > LONGEST_AXIS || axis[FROM] > LONGEST_AXIS))
            return false;
        interpolated += changes && settings[INTERPOLATION] != NEAREST;
        plan->dims[plan->rank++] = axis[TO];
    }
    if (interpolated > MAX_INTERPOLATED_AXES)
        return false;
    rw_plan_source(plan, source);
    rw_plan_settings(plan, settings, FIRST_AXIS + (size_t)source->rank * AXIS_SETTINGS);
    plan->recipe.lanes = resize;
    plan->recipe.total = false;
    plan->recipe.effort = (uint64_t)1 << interpolated * (settings[INTERPOLATION] == CUBIC ? 2 : 1);
    return true;
}
