// Arithmetic on ranges of integers. An end that overflows becomes open.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Both ends are included. An end of RW_ENDLESS, or of its negative, is open.
typedef struct rw_interval {
    int64_t low, high;
} rw_interval;

#define RW_ENDLESS INT64_MAX
#define RW_ANY_INTEGER ((rw_interval){-RW_ENDLESS, RW_ENDLESS})
#define RW_AT_LEAST(low) ((rw_interval){low, RW_ENDLESS})
#define RW_AT_MOST(high) ((rw_interval){-RW_ENDLESS, high})

static inline bool rw_is_endless(int64_t end) {
    return end == RW_ENDLESS || end <= -RW_ENDLESS;
}

static inline bool rw_interval_holds(rw_interval range, int64_t number) {
    return range.low <= number && number <= range.high;
}

static inline rw_interval rw_interval_of(int64_t number) {
    return number == INT64_MIN ? RW_AT_MOST(-RW_ENDLESS) : (rw_interval){number, number};
}

// Rounds down. `b` is not 0, and the quotient fits.
static inline int64_t rw_floor_divide(int64_t a, int64_t b) {
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

rw_interval rw_interval_negate(rw_interval a);
rw_interval rw_interval_add(rw_interval a, rw_interval b);
rw_interval rw_interval_multiply(rw_interval a, rw_interval b);
rw_interval rw_interval_divide(rw_interval a, rw_interval b); // rounds down
rw_interval rw_interval_min(rw_interval a, rw_interval b);
rw_interval rw_interval_max(rw_interval a, rw_interval b);
rw_interval rw_interval_hull(rw_interval a, rw_interval b);
rw_interval rw_interval_meet(rw_interval a, rw_interval b);

// The integers whose product with `factor` is in the range. The factor is not 0 or INT64_MIN.
rw_interval rw_interval_unscale(rw_interval range, int64_t factor);
