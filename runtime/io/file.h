// The files that a model reads: its own, and those of its external data.
#pragma once

#include "runtime/io/state.h"

// Fails with "cannot VERB PATH" and the reason in errno.
_Noreturn void rw_fail_file(rw_model *model, const char *verb, const char *path);

// The parts of a path before and after its last slash. The folder of a bare name is ".".
const char *rw_path_folder(rw_arena *arena, const char *path);
const char *rw_path_name(const char *path);

// As realpath(): NULL, with errno set, if the path leads nowhere.
const char *rw_path_resolve(rw_arena *arena, const char *path);

// The path with its folder resolved, but not its last part. NULL as above.
const char *rw_path_entry(rw_arena *arena, const char *path);

// Whether a result of rw_path_entry stands for an open descriptor, as /dev/stdout does.
bool rw_path_is_descriptor(const char *entry);

bool rw_same_file(const struct stat *a, const struct stat *b);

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
