#include "runtime/fold/lanes.h"

#include <string.h>

// The 16-bit conversions have no branches, so that the loops over weights are vectorized.

typedef union word {
    float real;
    uint32_t bits;
} word;

enum { F32_INFINITY = 0x7f800000, F16_INFINITY = 0x7c00, F16_NAN = 0x7e00, BF16_QUIET = 0x40 };

static uint32_t choose(bool condition, uint32_t yes, uint32_t no) {
    uint32_t mask = -(uint32_t)condition;
    return (yes & mask) | (no & ~mask);
}

static float from_f16(uint16_t half) {
    uint32_t magnitude = half & 0x7fffU, normal = (magnitude << 13) + ((127U - 15) << 23);
    word subnormal = {.real = (float)(int32_t)magnitude * 0x1p-24F};
    uint32_t bits = choose(magnitude < 0x400, subnormal.bits, normal);
    bits |= choose(magnitude >= F16_INFINITY, F32_INFINITY, 0);
    return (word){.bits = bits | (half & 0x8000U) << 16}.real;
}

// Drops low bits, rounding to nearest with ties to even.
static uint32_t round_off(uint32_t bits, unsigned dropped) {
    return (bits + (1U << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
}

static uint16_t to_f16(float number) {
    uint32_t bits = (word){.real = number}.bits, magnitude = bits & 0x7fffffff;
    uint32_t normal = round_off(magnitude - ((127U - 15) << 23), 13);
    // Beside 0.5, an f32's last place is that of a subnormal f16.
    word subnormal = {.real = (word){.bits = magnitude}.real + 0.5F};
    uint32_t half = choose(magnitude < (127U - 14) << 23, subnormal.bits & 0xffff, normal);
    half = choose(magnitude >= (127U + 16) << 23, F16_INFINITY, half);
    half = choose(magnitude > F32_INFINITY, F16_NAN, half);
    return (uint16_t)(half | (bits >> 16 & 0x8000));
}

static float from_bf16(uint16_t half) {
    return (word){.bits = (uint32_t)half << 16}.real;
}

static uint16_t to_bf16(float number) {
    uint32_t bits = (word){.real = number}.bits;
    bool is_nan = (bits & 0x7fffffff) > F32_INFINITY;
    return (uint16_t)choose(is_nan, bits >> 16 | BF16_QUIET, round_off(bits, 16));
}

#define WIDEN(element, member, convert)                                                            \
    for (size_t i = 0; i < count; i++)                                                             \
        lanes[i].member = convert(((const element *)data)[i]);                                     \
    break

static void widen(rw_type type, const void *restrict data, size_t count, rw_lane *restrict lanes) {
    switch (type) {
    case RW_F16: WIDEN(uint16_t, real, from_f16);
    case RW_BF16: WIDEN(uint16_t, real, from_bf16);
    case RW_F32: WIDEN(float, real, (double));
    case RW_BOOL: WIDEN(uint8_t, integer, (bool));
    case RW_I8: WIDEN(int8_t, integer, (int64_t));
    case RW_U16: WIDEN(uint16_t, integer, (int64_t));
    case RW_I16: WIDEN(int16_t, integer, (int64_t));
    case RW_U32: WIDEN(uint32_t, integer, (int64_t));
    case RW_I32: WIDEN(int32_t, integer, (int64_t));
    case RW_F64:
    case RW_U64:
    case RW_I64: memcpy(lanes, data, count * sizeof *lanes); break;
    default: WIDEN(uint8_t, integer, (int64_t)); // the code of a narrow type too
    }
}

bool rw_lanes_read(const rw_fold_source *source, size_t first, size_t count, rw_lane *lanes) {
    union { // as each type that `widen` reads, whether signed or not
        uint16_t halves[RW_BLOCK];
        uint32_t words[RW_BLOCK];
        float reals[RW_BLOCK];
        rw_lane lanes[RW_BLOCK];
    } elements;
    rw_type type = source->tensor.type;
    rw_view_copy(&source->view, source->tensor.data, rw_type_width(type), first, count, &elements);
    widen(type, &elements, count, lanes);
    for (size_t i = 0; type == RW_U64 && i < count; i++)
        if (lanes[i].integer < 0)
            return false;
    return true;
}

#define NARROW(element, value)                                                                     \
    for (size_t i = 0; i < count; i++)                                                             \
        ((element *)out)[i] = (element)(value);                                                    \
    break

void rw_lanes_store(rw_type type, const rw_lane *restrict lanes, size_t count, void *restrict out) {
    switch (type) {
    case RW_F16: NARROW(uint16_t, to_f16((float)lanes[i].real));
    case RW_BF16: NARROW(uint16_t, to_bf16((float)lanes[i].real));
    case RW_F32: NARROW(float, lanes[i].real);
    case RW_BOOL: NARROW(uint8_t, lanes[i].bits != 0);
    case RW_U16:
    case RW_I16: NARROW(uint16_t, lanes[i].bits);
    case RW_U32:
    case RW_I32: NARROW(uint32_t, lanes[i].bits);
    case RW_F64:
    case RW_U64:
    case RW_I64: memcpy(out, lanes, count * sizeof *lanes); break;
    default: NARROW(uint8_t, lanes[i].bits);
    }
}

static bool is_signed(rw_type type) {
    return rw_type_in(type, RW_SIGNED | 1 << RW_I4 | 1 << RW_I2);
}

int64_t rw_highest(rw_type type) {
    unsigned bits = rw_type_bits(type) - is_signed(type);
    return bits >= 63 ? INT64_MAX : ((int64_t)1 << bits) - 1;
}

int64_t rw_lowest(rw_type type) {
    return is_signed(type) ? -rw_highest(type) - 1 : 0;
}
