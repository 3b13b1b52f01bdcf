// What a model remembers of the message and the files that it came from.
#pragma once

#include "runtime/io/io.h"
#include "runtime/onnx-ml.pb-c.h"
#include "support/os.h"

// The most bytes that protobuf lets a message have.
#define RW_LARGEST_MESSAGE ((uint64_t)INT32_MAX)

// Bytes to read from: a file, or memory.
struct rw_file {
    const char *name; // a path that opens it, or what to call it in messages
    const uint8_t *memory;
    uint64_t size;
    int descriptor; // -1 while it is closed
    bool kept_open;
    rw_os_status status;
};

typedef enum rw_origin {
    RW_FROM_MESSAGE,       // a tensor's data that was inline
    RW_FROM_EXTERNAL_DATA, // or that was not, or is new in a model that has external data
    RW_FROM_TEXT,          // a string with a NUL in it, which protobuf-c would cut short
} rw_origin;

// A field that protobuf-c never sees. Its message holds a marker instead: see wire.h.
typedef struct rw_payload {
    const rw_tensor *bytes;
    uint32_t field;
    rw_origin origin;
} rw_payload;

// A local function that a run has made, and its bytes before it had an overload.
typedef struct rw_made_function {
    Onnx__FunctionProto *proto;
    uint8_t *bytes;
    size_t size;
} rw_made_function;

enum { RW_OPEN_FILES = 8, RW_MOST_OPSETS = 1024 };

struct rw_io {
    Onnx__ModelProto *proto;
    rw_arena work; // for one load or save

    rw_file *source;
    rw_file *spool;          // a copy of it that is being made
    const char *path;        // with its folder resolved; NULL unless it is a regular file
    const char *real_path;   // with a final link resolved too
    const char *folder;      // where external data is looked for, or NULL
    const char *real_folder; // the folder of `real_path`

    RW_VECTOR(rw_file *) data_files;
    rw_map data_file_names, locations;
    rw_file *open_files[RW_OPEN_FILES]; // a ring, of the data files that were opened last
    size_t open_count;

    RW_VECTOR(rw_payload) payloads;
    rw_map large_tensors; // by their protos

    RW_VECTOR(const char *) reserved_names; // that appear in what Rewire cannot edit
    rw_map functions, overloads;
    RW_VECTOR(rw_made_function) definitions;
    rw_map loaded_domains; // of the operators in the message that was loaded

    rw_progress *progress;
    void *progress_payload;
};

// protobuf-c gives NULL for a string that is absent.
static inline const char *rw_or_empty(const char *text) {
    return text ? text : "";
}
