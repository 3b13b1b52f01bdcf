// Moves blocks of float, integer and bool elements between tensors and lanes, and does arithmetic
// on them. A sum, difference, product, quotient or square root that is computed as a double and
// then rounded to a narrower float is exactly what that float's own arithmetic gives.
#pragma once

#include <float.h>
#include <math.h>

#include "runtime/fold/recipe.h"

enum {
    RW_FLOATS = 1 << RW_F16 | 1 << RW_BF16 | 1 << RW_F32 | 1 << RW_F64,
    RW_SIGNED = 1 << RW_I8 | 1 << RW_I16 | 1 << RW_I32 | 1 << RW_I64,
    RW_INTEGERS = RW_SIGNED | 1 << RW_U8 | 1 << RW_U16 | 1 << RW_U32 | 1 << RW_U64,
    RW_NUMBERS = RW_FLOATS | RW_INTEGERS,
    RW_BOOLS = 1 << RW_BOOL,
    RW_LANE_TYPES = RW_NUMBERS | RW_BOOLS,
};

static inline bool rw_type_in(rw_type type, rw_type_set types) {
    return (unsigned)type < RW_TYPE_COUNT && (types >> type & 1);
}

// ---- Moving (lanes.c)

// Reads at most RW_BLOCK elements of a source's view. False if a u64 is too large for `integer`.
bool rw_lanes_read(const rw_fold_source *source, size_t first, size_t count, rw_lane *lanes);

// Integers wrap. f16 and bf16 are rounded by way of f32.
void rw_lanes_store(rw_type type, const rw_lane *lanes, size_t count, void *out);

// The range of an integer type, as far as a lane holds it.
int64_t rw_lowest(rw_type type);
int64_t rw_highest(rw_type type);

static inline bool rw_integer_fits(rw_type type, int64_t number) {
    return number >= rw_lowest(type) && number <= rw_highest(type);
}

// ---- Arithmetic (arithmetic.c)

// These apply an operator to lanes of the given type, leaving the result in `x`. They return false
// if it is undefined for some lane, or runtimes disagree on it. RW_OP_Mod is the remainder with
// the dividend's sign.
bool rw_lanes_unary(rw_opcode code, rw_type type, rw_lane *x, size_t count);
bool rw_lanes_binary(rw_opcode code, rw_type type, rw_lane *restrict x, const rw_lane *restrict y,
                     size_t count);

// Whether runtimes agree on the lesser and the greater of two numbers.
bool rw_order_is_agreed(rw_type type, rw_lane x, rw_lane y);

// Once a partial sum overflows, the result depends on the order of the terms. Runtimes add up
// 16-bit floats as f32.
static inline bool rw_sum_is_agreed(rw_type type, double sum) {
    return fabs(sum) <= (type == RW_F64 ? DBL_MAX : FLT_MAX);
}
