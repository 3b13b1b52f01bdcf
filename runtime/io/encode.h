// From a message to bytes: where each payload goes, and writing it there.
#pragma once

#include "runtime/io/output.h"
#include "runtime/io/wire.h"

typedef enum rw_placement {
    RW_ALL_INLINE,
    RW_AS_LOADED,
    RW_LARGE_EXTERNAL,
} rw_placement;

typedef struct rw_external {
    const rw_tensor *bytes;
    uint64_t offset;
} rw_external;

typedef struct rw_layout {
    rw_wire message; // a skeleton, and the patches that complete it
    RW_VECTOR(rw_external *) externals;
    uint64_t data_size;
} rw_layout;

rw_file *rw_pack_skeleton(rw_model *model, const Onnx__ModelProto *proto);

// Reads no weights. The external data does not depend on `location`, the name of its file.
rw_layout rw_lay_out(rw_model *model, rw_file *skeleton, rw_placement placement,
                     const char *location);

void rw_write_message(const rw_layout *layout, rw_output *output);
void rw_write_external_data(const rw_layout *layout, rw_output *output);
