// Other programs, for the commands alone.
#pragma once

#include "support/os.h"

// The resolved path of the running program.
bool rw_os_own_path(char path[RW_OS_PATH_SIZE]);

// Runs a program on this one's standard streams, and gives its exit status, or -1 if it cannot be
// started. `arguments` ends in NULL, and starts with a path or a name to look for in PATH. An
// interrupt ends only the program, which then gives 128 plus the signal.
int rw_os_run(const char *const *arguments);
