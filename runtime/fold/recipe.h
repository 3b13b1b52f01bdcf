// A recipe computes any range of a tensor's elements from other tensors. Every fold is planned as
// one: a small result is computed at once, and a large one keeps its recipe.
#pragma once

#include "runtime/fold/fold.h"
#include "runtime/fold/view.h"

typedef struct rw_fold_source {
    rw_tensor tensor; // RW_IN_MEMORY by the time that a kernel sees it
    rw_view view;
} rw_fold_source;

// Arithmetic is done on elements widened to 64 bits, a block at a time. Floats are `real`;
// integers and bools are `integer`, and wrap as `bits`.
typedef union rw_lane {
    double real;
    int64_t integer;
    uint64_t bits;
} rw_lane;

enum { RW_BLOCK = 256 };

// A kernel computes `count` elements, starting with number `first`: as bytes, or as at most
// RW_BLOCK lanes. It returns false on meeting data for which the result is not agreed.
typedef bool rw_byte_kernel(const rw_recipe *recipe, size_t first, size_t count, void *out);
typedef bool rw_lane_kernel(const rw_recipe *recipe, size_t first, size_t count, rw_lane *out);

struct rw_recipe {
    // With neither kernel, the result has the bytes of the first source.
    rw_byte_kernel *bytes;
    rw_lane_kernel *lanes;
    rw_opcode code;
    rw_type type;
    size_t count;
    rw_fold_source *sources;
    int64_t *settings; // whatever else the kernel needs
    size_t source_count, setting_count;

    size_t grain;     // if not 0, ranges start at multiples of this
    bool elementwise; // a source as long as the result is only read at the same positions
    bool total;       // the kernel never returns false
    uint64_t effort;  // operations for each element, beyond reading the sources once

    // Set by rw_recipe_weigh, and including the recipes of the sources.
    unsigned depth;
    uint64_t work; // bytes read and written, plus operations
    uint64_t peak; // the size of the largest tensor involved

    uint64_t hash;
};

// A recipe holds packed types unpacked: see narrow.h.
static inline size_t rw_type_width(rw_type type) {
    return (rw_type_bits(type) + 7) / 8;
}

static inline size_t rw_smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline uint64_t rw_larger(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static inline uint64_t rw_saturating_add(uint64_t a, uint64_t b) {
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static inline uint64_t rw_saturating_multiply(uint64_t a, uint64_t b) {
    uint64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static inline bool rw_recipe_is_alias(const rw_recipe *recipe) {
    return !recipe->bytes && !recipe->lanes;
}

void rw_recipe_weigh(rw_recipe *recipe);

// Whether the kernel accepts its data. Unless it is total, finding out takes a whole run.
bool rw_recipe_check(rw_model *model, const rw_recipe *recipe);

// Computes every element of a recipe that is about to be discarded: its sources are loaded into
// scratch memory, which the caller rewinds.
bool rw_recipe_compute(rw_model *model, rw_recipe *recipe, void *out);

// Makes a tensor an RW_RECIPE, with a copy of the recipe that lasts as long as the model.
void rw_recipe_keep(rw_model *model, const rw_recipe *recipe, rw_tensor *tensor);

// Equal recipes compute equal bytes.
bool rw_recipe_equal(const rw_recipe *a, const rw_recipe *b);
