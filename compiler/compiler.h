// What rwc needs beyond the public header.
#pragma once

#include "rewire/compiler.h"

// The paths of the files that the last run read, ending in NULL.
const char *const *rw_compiler_files_read(const rw_compiler *compiler);

// Keeps absolute paths, and those that leave the current folder, out of the tables.
void rw_compiler_hide_folders(rw_compiler *compiler);
