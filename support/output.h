// A file that takes its name only once it is whole. A device or a pipe is written in place.
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "rewire/error.h"

// All zeros is an output that is not open.
struct output {
    FILE *stream;
    const char *name;
    char *path, *temporary; // NULL if it is written in place
};

bool output_open(struct output *file, const char *name, rw_error *error);

// Both close the file, and do nothing if it is not open.
bool output_commit(struct output *file, rw_error *error);
void output_discard(struct output *file);

// Whether writing one would replace the other. Either may be NULL.
bool is_same_file(const char *name, const char *other);

bool write_file(const char *name, const void *bytes, size_t size, rw_error *error);
