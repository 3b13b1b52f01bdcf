// Bytes on their way to a descriptor or to memory.
#pragma once

#include "runtime/io/state.h"

typedef struct rw_output {
    rw_model *model;
    const char *name;
    int descriptor; // -1 for memory: then `buffer` has room for everything
    uint8_t *buffer;
    size_t used, capacity;
    uint64_t done, total; // for reports of progress
} rw_output;

rw_output rw_output_to_file(rw_model *model, int descriptor, const char *name, uint64_t total);
rw_output rw_output_to_memory(rw_model *model, void *memory, size_t size);

void rw_output_bytes(rw_output *output, const void *bytes, size_t size);
void rw_output_tensor(rw_output *output, const rw_tensor *tensor);
void rw_output_flush(rw_output *output);
