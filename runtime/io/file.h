// The files that a model reads: its own, and those of its external data.
#pragma once

#include "runtime/io/state.h"
#include "support/path.h"

// Fails with "cannot VERB PATH" and the reason in errno.
_Noreturn void rw_fail_file(rw_model *model, const char *verb, const char *path);

rw_file *rw_file_in_memory(rw_arena *arena, const void *bytes, size_t size);

// These set the model's `source`, and its folders.
void rw_source_open(rw_model *model, const char *path);
void rw_source_borrow(rw_model *model, const void *bytes, size_t size, const char *folder);

// The file that an external tensor's `location` names.
rw_file *rw_data_file(rw_model *model, const char *location);

// Valid until another file's descriptor is asked for.
int rw_file_descriptor(rw_model *model, rw_file *file);

// Keeps a file readable after its name is gone.
void rw_file_keep_open(rw_model *model, rw_file *file);
