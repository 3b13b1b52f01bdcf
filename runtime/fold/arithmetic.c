#include <math.h>

#include "runtime/fold/lanes.h"

// Sets a member of every lane of x, unless some lane is not `agreed`.
#define EACH_IF(agreed, member, value)                                                             \
    for (size_t i = 0; i < count; i++) {                                                           \
        if (!(agreed))                                                                             \
            return false;                                                                          \
        x[i].member = (value);                                                                     \
    }                                                                                              \
    return true

#define EACH(member, value) EACH_IF(true, member, value)

bool rw_order_is_agreed(rw_type type, rw_lane x, rw_lane y) {
    // NaNs have no order, nor have the two zeros.
    if (rw_type_is_float(type))
        return x.real < y.real || x.real > y.real || (x.bits == y.bits && !isnan(x.real));
    // ONNX Runtime's vector code compares the low halves of 64-bit integers as if they had a sign.
    return rw_type_bits(type) < 64 || (x.bits ^ y.bits) >> 31 != 1;
}

#define X x[i].real
#define Y y[i].real

static bool unary_on_reals(rw_opcode code, rw_lane *x, size_t count) {
    switch (code) {
    case RW_OP_Abs: EACH(real, fabs(X));
    case RW_OP_Acos: EACH(real, acos(X));
    case RW_OP_Acosh: EACH(real, acosh(X));
    case RW_OP_Asin: EACH(real, asin(X));
    case RW_OP_Asinh: EACH(real, asinh(X));
    case RW_OP_Atan: EACH(real, atan(X));
    case RW_OP_Atanh: EACH(real, atanh(X));
    case RW_OP_Ceil: EACH(real, ceil(X));
    case RW_OP_Cos: EACH(real, cos(X));
    case RW_OP_Cosh: EACH(real, cosh(X));
    case RW_OP_Erf: EACH_IF(!isnan(X), real, erf(X)); // ONNX Runtime's f16 loses a NaN
    case RW_OP_Exp: EACH(real, exp(X));
    case RW_OP_Floor: EACH(real, floor(X));
    case RW_OP_IsNaN: EACH(integer, isnan(X) != 0);
    case RW_OP_Log: EACH(real, log(X));
    case RW_OP_Neg: EACH(real, -X);
    case RW_OP_Reciprocal: EACH(real, 1 / X);
    case RW_OP_Relu: EACH(real, X < 0 ? 0 : X);
    case RW_OP_Round: EACH(real, nearbyint(X));
    case RW_OP_Sigmoid: EACH(real, 1 / (1 + exp(-X)));
    case RW_OP_Sign: EACH_IF(!isnan(X), real, (X > 0) - (X < 0));
    case RW_OP_Sin: EACH(real, sin(X));
    case RW_OP_Sinh: EACH(real, sinh(X));
    case RW_OP_Sqrt: EACH(real, sqrt(X));
    case RW_OP_Tan: EACH(real, tan(X));
    case RW_OP_Tanh: EACH(real, tanh(X));
    default: return false;
    }
}

static bool binary_on_reals(rw_opcode code, rw_type type, rw_lane *restrict x,
                            const rw_lane *restrict y, size_t count) {
    switch (code) {
    case RW_OP_Add: EACH(real, X + Y);
    case RW_OP_Sub: EACH(real, X - Y);
    case RW_OP_Mul: EACH(real, X * Y);
    case RW_OP_Div: EACH(real, X / Y);
    case RW_OP_Mod: EACH(real, fmod(X, Y));
    case RW_OP_Min: EACH_IF(rw_order_is_agreed(type, x[i], y[i]), real, X < Y ? X : Y);
    case RW_OP_Max: EACH_IF(rw_order_is_agreed(type, x[i], y[i]), real, X > Y ? X : Y);
    case RW_OP_Equal: EACH(integer, X == Y);
    case RW_OP_Less: EACH(integer, X < Y);
    case RW_OP_LessOrEqual: EACH(integer, X <= Y);
    case RW_OP_Greater: EACH(integer, X > Y);
    case RW_OP_GreaterOrEqual: EACH(integer, X >= Y);
    default: return false;
    }
}

#undef X
#undef Y
#define X x[i].integer
#define Y y[i].integer

static bool unary_on_integers(rw_opcode code, rw_lane *x, size_t count) {
    switch (code) {
    case RW_OP_Abs: EACH(bits, X < 0 ? -x[i].bits : x[i].bits);
    case RW_OP_BitwiseNot: EACH(bits, ~x[i].bits);
    case RW_OP_Neg: EACH(bits, -x[i].bits);
    case RW_OP_Not: EACH(integer, !X);
    case RW_OP_Relu: EACH(integer, X < 0 ? 0 : X);
    case RW_OP_Sign: EACH(integer, (X > 0) - (X < 0));
    default: return false;
    }
}

static bool can_divide(rw_type type, int64_t dividend, int64_t divisor) {
    return divisor != 0 && (divisor != -1 || dividend != rw_lowest(type));
}

static bool binary_on_integers(rw_opcode code, rw_type type, rw_lane *restrict x,
                               const rw_lane *restrict y, size_t count) {
    switch (code) {
    case RW_OP_Add: EACH(bits, x[i].bits + y[i].bits);
    case RW_OP_Sub: EACH(bits, x[i].bits - y[i].bits);
    case RW_OP_Mul: EACH(bits, x[i].bits * y[i].bits);
    case RW_OP_Div: EACH_IF(can_divide(type, X, Y), integer, X / Y);
    case RW_OP_Mod: EACH_IF(can_divide(type, X, Y), integer, X % Y);
    case RW_OP_Min: EACH_IF(rw_order_is_agreed(type, x[i], y[i]), integer, X < Y ? X : Y);
    case RW_OP_Max: EACH_IF(rw_order_is_agreed(type, x[i], y[i]), integer, X > Y ? X : Y);
    case RW_OP_And:
    case RW_OP_BitwiseAnd: EACH(integer, X & Y);
    case RW_OP_Or:
    case RW_OP_BitwiseOr: EACH(integer, X | Y);
    case RW_OP_Xor:
    case RW_OP_BitwiseXor: EACH(integer, X ^ Y);
    case RW_OP_Equal: EACH(integer, X == Y);
    case RW_OP_Less: EACH(integer, X < Y);
    case RW_OP_LessOrEqual: EACH(integer, X <= Y);
    case RW_OP_Greater: EACH(integer, X > Y);
    case RW_OP_GreaterOrEqual: EACH(integer, X >= Y);
    default: return false;
    }
}

bool rw_lanes_unary(rw_opcode code, rw_type type, rw_lane *x, size_t count) {
    return rw_type_is_float(type) ? unary_on_reals(code, x, count)
                                  : unary_on_integers(code, x, count);
}

bool rw_lanes_binary(rw_opcode code, rw_type type, rw_lane *restrict x, const rw_lane *restrict y,
                     size_t count) {
    return rw_type_is_float(type) ? binary_on_reals(code, type, x, y, count)
                                  : binary_on_integers(code, type, x, y, count);
}
