// Recipes between ONNX's packing, in which the first element has a byte's lowest bits, and a byte
// for each element.
#include "runtime/fold/narrow.h"

static bool unpack(const rw_recipe *recipe, size_t first, size_t count, void *out) {
    const uint8_t *packed = recipe->sources[0].tensor.data;
    size_t bits = rw_type_bits(recipe->sources[0].tensor.type);
    for (size_t i = 0, at = first * bits; i < count; i++, at += bits)
        ((uint8_t *)out)[i] = packed[at / 8] >> at % 8 & ((1U << bits) - 1);
    return true;
}

static bool pack(const rw_recipe *recipe, size_t first, size_t count, void *out) {
    const rw_tensor *source = &recipe->sources[0].tensor;
    const uint8_t *codes = source->data;
    unsigned bits = rw_type_bits(source->type);
    size_t next = first * (8 / bits);
    for (size_t i = 0; i < count; i++) {
        unsigned byte = 0;
        for (unsigned at = 0; at < 8 && next < source->count; at += bits)
            byte |= (codes[next++] & ((1U << bits) - 1)) << at;
        ((uint8_t *)out)[i] = (uint8_t)byte;
    }
    return true;
}

// The same elements as `size` bytes, which `kernel` computes.
static rw_tensor *recoded(rw_model *model, const rw_tensor *source, rw_opcode code,
                          rw_byte_kernel *kernel, size_t size) {
    rw_recipe recipe = {.bytes = kernel,
                        .code = code,
                        .type = RW_U8,
                        .count = size,
                        .sources = &(rw_fold_source){.tensor = *source},
                        .source_count = 1,
                        .total = true};
    rw_recipe_weigh(&recipe);
    rw_tensor result = {.type = source->type,
                        .rank = source->rank,
                        .dims = source->dims,
                        .count = source->count,
                        .size = size};
    rw_recipe_keep(model, &recipe, &result);
    if (size <= RW_SMALL_TENSOR) {
        result.data = size ? rw_tensor_bytes(model, &result, &model->arena) : "";
        result.storage = RW_IN_MEMORY;
    }
    return rw_arena_copy(&model->arena, &result, 1, sizeof result);
}

const rw_tensor *rw_unpacked(rw_model *model, const rw_tensor *packed) {
    // A chain of steps need not pack and unpack between each two.
    if (packed->storage != RW_RECIPE || packed->recipe->bytes != pack)
        return recoded(model, packed, RW_OP_Unpack, unpack, packed->count);
    rw_tensor unpacked = packed->recipe->sources[0].tensor;
    unpacked.rank = packed->rank;
    unpacked.dims = packed->dims;
    return rw_arena_copy(&model->arena, &unpacked, 1, sizeof unpacked);
}

const rw_tensor *rw_packed(rw_model *model, const rw_tensor *unpacked) {
    size_t each = 8 / rw_type_bits(unpacked->type);
    return recoded(model, unpacked, RW_OP_Pack, pack, (unpacked->count + each - 1) / each);
}
