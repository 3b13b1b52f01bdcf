// The files that a model reads: its own, and those of its external data.
#pragma once

#include "runtime/io/state.h"
#include "support/path.h"

// Fails with "cannot VERB PATH" and the reason in errno.
_Noreturn void rw_fail_file(rw_model *model, const char *verb, const char *path);

rw_file *rw_file_new(rw_arena *arena, const char *name);
rw_file *rw_file_in_memory(rw_arena *arena, const void *bytes, size_t size);

// These set the model's `source`, and its folders.
void rw_source_open(rw_model *model, const char *path);
void rw_source_borrow(rw_model *model, const void *bytes, size_t size, const char *folder);

// Has the model read a private copy of its source from now on, and closes the original.
void rw_source_detach(rw_model *model);

// Whether the path that the source was opened by now leads to another file. `io` may be NULL.
bool rw_source_is_replaced(const rw_io *io);

// The file that an external tensor's `location` names.
rw_file *rw_data_file(rw_model *model, const char *location);

// The data file that a path leads to, or NULL.
rw_file *rw_data_file_at(const rw_model *model, const char *path);

// Valid until another file's descriptor is asked for.
int rw_file_descriptor(rw_model *model, rw_file *file);

// Keeps a file readable after its name is gone.
void rw_file_keep_open(rw_model *model, rw_file *file);
void rw_file_try_to_keep_open(rw_file *file);
