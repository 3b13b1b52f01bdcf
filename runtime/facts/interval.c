#include "runtime/facts/interval.h"

static int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static int64_t greatest(int64_t a, int64_t b) {
    return a > b ? a : b;
}

rw_interval rw_interval_negate(rw_interval a) {
    return (rw_interval){-a.high, -a.low};
}

static int64_t add_highs(int64_t a, int64_t b) {
    int64_t sum = 0;
    if (a == RW_ENDLESS || b == RW_ENDLESS)
        return RW_ENDLESS;
    if (__builtin_add_overflow(a, b, &sum) || sum == INT64_MIN)
        return a > 0 ? RW_ENDLESS : -RW_ENDLESS;
    return sum;
}

rw_interval rw_interval_add(rw_interval a, rw_interval b) {
    return (rw_interval){-add_highs(-a.low, -b.low), add_highs(a.high, b.high)};
}

static rw_interval scale(rw_interval range, int64_t factor) {
    int64_t ends[] = {range.low, range.high}, product = 0;
    for (int i = 0; i < 2; i++) {
        bool overflows = __builtin_mul_overflow(ends[i], factor, &product) || product == INT64_MIN;
        int64_t endless = (ends[i] < 0) == (factor < 0) ? RW_ENDLESS : -RW_ENDLESS;
        ends[i] = overflows ? endless : product;
    }
    return (rw_interval){least(ends[0], ends[1]), greatest(ends[0], ends[1])};
}

rw_interval rw_interval_multiply(rw_interval a, rw_interval b) {
    return rw_interval_hull(scale(a, b.low), scale(a, b.high));
}

rw_interval rw_interval_divide(rw_interval a, rw_interval b) {
    if (b.low < 0 || b.high < 1)
        return RW_ANY_INTEGER;
    int64_t smallest = greatest(b.low, 1), largest = b.high;
    rw_interval result = RW_ANY_INTEGER;
    if (a.low != -RW_ENDLESS)
        result.low = a.low >= 0 && largest == RW_ENDLESS
                         ? 0
                         : rw_floor_divide(a.low, a.low < 0 ? smallest : largest);
    if (a.high != RW_ENDLESS)
        result.high = rw_floor_divide(a.high, a.high < 0 ? largest : smallest);
    return result;
}

rw_interval rw_interval_min(rw_interval a, rw_interval b) {
    return (rw_interval){least(a.low, b.low), least(a.high, b.high)};
}

rw_interval rw_interval_max(rw_interval a, rw_interval b) {
    return (rw_interval){greatest(a.low, b.low), greatest(a.high, b.high)};
}

rw_interval rw_interval_hull(rw_interval a, rw_interval b) {
    return (rw_interval){least(a.low, b.low), greatest(a.high, b.high)};
}

rw_interval rw_interval_meet(rw_interval a, rw_interval b) {
    return (rw_interval){greatest(a.low, b.low), least(a.high, b.high)};
}

rw_interval rw_interval_unscale(rw_interval range, int64_t factor) {
    if (factor < 0)
        return rw_interval_unscale(rw_interval_negate(range), -factor);
    return (rw_interval){
        range.low == -RW_ENDLESS ? range.low : -rw_floor_divide(-range.low, factor),
        range.high == RW_ENDLESS ? range.high : rw_floor_divide(range.high, factor),
    };
}
