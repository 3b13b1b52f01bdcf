// The types that hold quantized weights, which only a rule's fold() computes with. In a recipe each
// element takes a byte, so a tensor of fewer bits is unpacked before, and a result packed after.
#pragma once

#include "runtime/fold/lanes.h"

enum {
    RW_NARROW_INTEGERS = 1 << RW_I4 | 1 << RW_U4 | 1 << RW_I2 | 1 << RW_U2,
    RW_NARROW_FLOATS = 1 << RW_F8E4M3FN | 1 << RW_F8E4M3FNUZ | 1 << RW_F8E5M2 | 1 << RW_F8E5M2FNUZ |
                       1 << RW_F4E2M1 | 1 << RW_F8E8M0,
    RW_NARROW_TYPES = RW_NARROW_INTEGERS | RW_NARROW_FLOATS,
    RW_PACKED_TYPES = RW_NARROW_INTEGERS | 1 << RW_F4E2M1,
};

// ---- Elements (narrow.c)

double rw_narrow_value(rw_type type, uint8_t code);

// Rounds to the nearest float, with ties to even. False where runtimes disagree: for a number that
// is not finite, one that overflows and may not `saturate`, and any f8e8m0.
bool rw_narrow_float(rw_type type, double number, bool saturate, uint64_t *code);

// ---- Tensors (packing.c)

const rw_tensor *rw_unpacked(rw_model *model, const rw_tensor *packed);
const rw_tensor *rw_packed(rw_model *model, const rw_tensor *unpacked);
