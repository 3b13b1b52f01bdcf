// A constant tensor. Its elements may be in memory, still in a file, or not yet computed; this
// header reads them wherever they are. A tensor never changes its value.
#pragma once

#include <stdbool.h>

#include "rewire/rewire.h"
#include "rewire/tables.h"
#include "support/arena.h"

typedef struct rw_backing rw_backing;
typedef struct rw_file rw_file;     // defined by runtime/io
typedef struct rw_recipe rw_recipe; // defined by runtime/fold
struct Onnx__TensorProto;

// A tensor of at most this many bytes is always RW_IN_MEMORY, unless it is RW_OPAQUE.
enum { RW_SMALL_TENSOR = 1024 };

typedef enum rw_storage {
    RW_IN_MEMORY,
    RW_IN_FILE,
    RW_RECIPE, // computed whenever it is read
    RW_OPAQUE, // strings, or a type that is not known: it can only be saved, from `proto`
} rw_storage;

typedef struct rw_tensor {
    rw_type type;
    int rank;
    const int64_t *dims;
    size_t count; // elements
    size_t size;  // bytes, laid out as TensorProto.raw_data
    rw_storage storage;
    const void *data;          // RW_IN_MEMORY: aligned for the element type
    const rw_backing *backing; // RW_IN_FILE and RW_RECIPE
    rw_file *file;             // RW_IN_FILE
    uint64_t offset;
    const rw_recipe *recipe;         // RW_RECIPE
    struct Onnx__TensorProto *proto; // what it was loaded from, if anything
} rw_tensor;

const char *rw_type_name(rw_type type);
unsigned rw_type_bits(rw_type type);   // 0 for strings and unknown types
bool rw_type_is_float(rw_type type);   // f16, bf16, f32 or f64
bool rw_type_is_integer(rw_type type); // signed or unsigned, of 8 to 64 bits

// Sets `count` and `size` from the type and dimensions; false if one is negative or they overflow.
bool rw_tensor_measure(rw_tensor *tensor);

// A zeroed tensor in memory, for the caller to fill through `*data`.
rw_tensor *rw_tensor_new(rw_arena *arena, rw_type type, int rank, const int64_t *dims, void **data);

// One element of a float, integer or bool type. Integers wrap; floats round to nearest, ties to
// even.
double rw_element_float(rw_type type, const void *data, size_t index);
int64_t rw_element_int(rw_type type, const void *data, size_t index); // not for float types
void rw_element_set_float(rw_type type, void *data, size_t index, double number); // float types
void rw_element_set_int(rw_type type, void *data, size_t index, int64_t number);

// A number as a float type stores it. Any other type leaves it as it is.
double rw_rounded(double number, rw_type precision);

// Passes a tensor's bytes to `sink` in order, in pieces of whole elements, until it returns false.
// Returns whether it reached the end. The tensor must not be RW_OPAQUE.
typedef bool rw_tensor_sink(void *context, const void *bytes, size_t size);
bool rw_tensor_stream(rw_model *model, const rw_tensor *tensor, rw_tensor_sink *sink,
                      void *context);

// How runtime/io and runtime/fold give the bytes of a tensor that is not in memory.
struct rw_backing {
    bool (*stream)(rw_model *model, const rw_tensor *tensor, rw_tensor_sink *sink, void *context);
    void (*read)(rw_model *model, const rw_tensor *tensor, void *bytes); // all of them
    // These read no byte, so tensors that are not `equal` may still hold the same.
    uint64_t (*hash)(const rw_tensor *tensor);
    bool (*equal)(const rw_tensor *a, const rw_tensor *b);
};

// All of a tensor's bytes: its own if it is in memory, or else a copy in `arena`.
const void *rw_tensor_bytes(rw_model *model, const rw_tensor *tensor, rw_arena *arena);
