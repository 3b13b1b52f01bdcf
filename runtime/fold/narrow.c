#include "runtime/fold/narrow.h"

typedef struct float_format {
    int fraction_bits, bias;
    unsigned greatest;  // the code of the largest finite number
    bool has_infinity;  // at the next code. All others above are NaN
    bool unsigned_zero; // the code of -0 is NaN
} float_format;

static const float_format formats[RW_TYPE_COUNT] = {
    [RW_F8E4M3FN] = {3, 7, 0x7e},
    [RW_F8E4M3FNUZ] = {3, 8, 0x7f, .unsigned_zero = true},
    [RW_F8E5M2] = {2, 15, 0x7b, .has_infinity = true},
    [RW_F8E5M2FNUZ] = {2, 16, 0x7f, .unsigned_zero = true},
    [RW_F4E2M1] = {1, 1, 0x7},
};

enum { E8M0_BIAS = 127, E8M0_NAN = 0xff };

static unsigned sign_bit(rw_type type) {
    return 1U << (rw_type_bits(type) - 1);
}

static double magnitude_of(const float_format *format, unsigned code) {
    if (code > format->greatest)
        return format->has_infinity && code == format->greatest + 1 ? INFINITY : NAN;
    int exponent = (int)(code >> format->fraction_bits);
    unsigned one = 1U << format->fraction_bits, fraction = code & (one - 1);
    return ldexp(exponent ? one + fraction : 2 * fraction,
                 exponent - format->bias - format->fraction_bits);
}

double rw_narrow_value(rw_type type, uint8_t code) {
    unsigned sign = code & sign_bit(type), rest = code & (sign_bit(type) - 1);
    if (type == RW_U4 || type == RW_U2)
        return rest + sign;
    if (type == RW_I4 || type == RW_I2)
        return (double)rest - sign;
    if (type == RW_F8E8M0)
        return code == E8M0_NAN ? NAN : ldexp(1, code - E8M0_BIAS);
    if (sign && !rest && formats[type].unsigned_zero)
        return NAN;
    double magnitude = magnitude_of(&formats[type], rest);
    return sign ? -magnitude : magnitude;
}

bool rw_narrow_float(rw_type type, double number, bool saturate, uint64_t *code) {
    const float_format *format = &formats[type];
    if (!isfinite(number) || type == RW_F8E8M0)
        return false;
    int lowest = 1 - format->bias,
        exponent = fabs(number) < ldexp(1, lowest) ? lowest : ilogb(number);
    // The leading bit, and any carry out of the rounding, add into the exponent field.
    *code = ((uint64_t)(exponent - lowest) << format->fraction_bits) +
            (uint64_t)nearbyint(ldexp(fabs(number), format->fraction_bits - exponent));
    if (*code > format->greatest && !saturate)
        return false;
    *code = *code > format->greatest ? format->greatest : *code;
    if (signbit(number) && (*code || !format->unsigned_zero))
        *code |= sign_bit(type);
    return true;
}
