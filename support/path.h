// Paths, and small files by their paths.
#pragma once

#include <stdbool.h>

#include "support/arena.h"

// The parts of a path before and after its last separator. The folder of a bare name is ".".
const char *rw_path_folder(rw_arena *arena, const char *path);
const char *rw_path_name(const char *path);

const char *rw_path_join(rw_arena *arena, const char *folder, const char *name);

// Whether a path starts at a root or a drive, and not in the current folder.
bool rw_path_is_absolute(const char *path);

// Whether a path is absolute, or leaves the folder that it starts in.
bool rw_path_climbs_out(const char *path);

// As rw_os_resolve: NULL, with errno set, if the path leads nowhere.
const char *rw_path_resolve(rw_arena *arena, const char *path);

// The path with its folder resolved, but not its last part. NULL as above.
const char *rw_path_entry(rw_arena *arena, const char *path);

// Whether a resolved path is a resolved folder, or lies under it.
bool rw_path_is_inside(const char *path, const char *folder);

// The names that a save to `model` may give its external data: MODEL.data, MODEL.1.data, and so on.
enum { RW_DATA_NAMES = 4 };
const char *rw_path_of_data(rw_arena *arena, const char *model, int index);

// Reads the start of a file, and gives its size or `capacity`. -1, with errno set, if it cannot.
int64_t rw_path_read(const char *path, void *buffer, size_t capacity);
