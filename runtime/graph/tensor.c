#include "runtime/graph/tensor.h"

#include <math.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tensors are used as ONNX stores them");

static const struct {
    const char *name;
    unsigned bits;
} types[] = {
#define X(constant, name, bits) {name, bits},
    RW_TYPES(X)
#undef X
};

const char *rw_type_name(rw_type type) {
    return types[(unsigned)type < RW_TYPE_COUNT ? type : RW_UNKNOWN].name;
}

unsigned rw_type_bits(rw_type type) {
    return types[(unsigned)type < RW_TYPE_COUNT ? type : RW_UNKNOWN].bits;
}

bool rw_type_is_float(rw_type type) {
    return type == RW_F32 || type == RW_F16 || type == RW_BF16 || type == RW_F64;
}

bool rw_type_is_integer(rw_type type) {
    return (type >= RW_U8 && type <= RW_I64) || type == RW_U32 || type == RW_U64;
}

bool rw_tensor_measure(rw_tensor *tensor) {
    // Sizes are multiplied as if no dimension were 0, so that every partial product fits too.
    int64_t count = 1, bits = 0;
    bool empty = false;
    for (int i = 0; i < tensor->rank; i++) {
        empty |= tensor->dims[i] == 0;
        if (tensor->dims[i] < 0 ||
            (tensor->dims[i] && __builtin_mul_overflow(count, tensor->dims[i], &count)))
            return false;
    }
    if (__builtin_mul_overflow(count, (int64_t)rw_type_bits(tensor->type), &bits))
        return false;
    tensor->count = empty ? 0 : (size_t)count;
    tensor->size = empty ? 0 : ((size_t)bits + 7) / 8;
    return true;
}

rw_tensor *rw_tensor_new(rw_arena *arena, rw_type type, int rank, const int64_t *dims,
                         void **data) {
    rw_tensor *tensor = RW_NEW(arena, rw_tensor);
    tensor->type = type;
    tensor->rank = rank;
    tensor->dims = rw_arena_copy(arena, dims, (size_t)rank, sizeof *dims);
    if (!rw_tensor_measure(tensor))
        rw_fail_memory(arena->trap);
    tensor->data = *data = rw_arena_zeros(arena, tensor->size, 1);
    return tensor;
}

// f16 and bf16 differ only in how they divide 15 bits between exponent and fraction.
static int fraction_bits(rw_type type) {
    return type == RW_F16 ? 10 : 7;
}

static double widen(uint16_t bits, int fraction_width) {
    int top = 0x7fff >> fraction_width, bias = top / 2;
    int exponent = (bits & 0x7fff) >> fraction_width, fraction = bits & ((1 << fraction_width) - 1);
    double magnitude = fraction ? NAN : INFINITY;
    if (exponent == 0)
        magnitude = ldexp(fraction, 1 - bias - fraction_width);
    else if (exponent != top)
        magnitude = ldexp(fraction + (1 << fraction_width), exponent - bias - fraction_width);
    return bits & 0x8000 ? -magnitude : magnitude;
}

static uint16_t narrow(double number, int fraction_width) {
    int top = 0x7fff >> fraction_width, bias = top / 2, infinity = top << fraction_width;
    int sign = signbit(number) ? 0x8000 : 0;
    if (isnan(number))
        return (uint16_t)(sign | infinity | 1 << (fraction_width - 1));
    int exponent = ilogb(number);
    if (exponent > bias)
        return (uint16_t)(sign | infinity);
    if (exponent < 1 - bias)
        exponent = 1 - bias;
    // The leading bit, and any carry out of the rounding, add into the exponent field.
    int significand = (int)nearbyint(ldexp(fabs(number), fraction_width - exponent));
    return (uint16_t)(sign | (((exponent + bias - 1) << fraction_width) + significand));
}

int64_t rw_element_int(rw_type type, const void *data, size_t index) {
    switch (type) {
    case RW_BOOL: return ((const uint8_t *)data)[index] != 0;
    case RW_U8: return ((const uint8_t *)data)[index];
    case RW_I8: return ((const int8_t *)data)[index];
    case RW_U16: return ((const uint16_t *)data)[index];
    case RW_I16: return ((const int16_t *)data)[index];
    case RW_U32: return ((const uint32_t *)data)[index];
    case RW_I32: return ((const int32_t *)data)[index];
    default: return ((const int64_t *)data)[index];
    }
}

double rw_element_float(rw_type type, const void *data, size_t index) {
    switch (type) {
    case RW_F32: return ((const float *)data)[index];
    case RW_F64: return ((const double *)data)[index];
    case RW_F16:
    case RW_BF16: return widen(((const uint16_t *)data)[index], fraction_bits(type));
    case RW_U64: return (double)((const uint64_t *)data)[index];
    default: return (double)rw_element_int(type, data, index);
    }
}

void rw_element_set_float(rw_type type, void *data, size_t index, double number) {
    if (type == RW_F32)
        ((float *)data)[index] = (float)number;
    else if (type == RW_F64)
        ((double *)data)[index] = number;
    else
        ((uint16_t *)data)[index] = narrow(number, fraction_bits(type));
}

void rw_element_set_int(rw_type type, void *data, size_t index, int64_t number) {
    size_t width = rw_type_bits(type) / 8;
    if (type == RW_F32) // by way of a double, it would be rounded twice
        ((float *)data)[index] = (float)number;
    else if (rw_type_is_float(type))
        rw_element_set_float(type, data, index, (double)number);
    else if (type == RW_BOOL)
        ((uint8_t *)data)[index] = number != 0;
    else
        memcpy((char *)data + index * width, &number, width);
}

bool rw_tensor_stream(rw_model *model, const rw_tensor *tensor, rw_tensor_sink *sink,
                      void *context) {
    if (tensor->storage == RW_IN_MEMORY)
        return sink(context, tensor->data, tensor->size);
    return tensor->backing->stream(model, tensor, sink, context);
}

const void *rw_tensor_bytes(rw_model *model, const rw_tensor *tensor, rw_arena *arena) {
    if (tensor->storage == RW_IN_MEMORY)
        return tensor->data;
    void *bytes = rw_arena_take(arena, tensor->size, 1);
    tensor->backing->read(model, tensor, bytes);
    return bytes;
}

double rw_rounded(double number, rw_type precision) {
    if (!rw_type_is_float(precision))
        return number;
    union {
        uint16_t half;
        float single;
        double wide;
    } cell = {0};
    rw_element_set_float(precision, &cell, 0, number);
    return rw_element_float(precision, &cell, 0);
}
