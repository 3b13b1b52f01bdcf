// The commands that the Python package carries out.
#pragma once

#include "tools/command.h"

extern const command verify_command, check_command, tune_command, lsp_command;

// Runs `python -m rewire.MODULE ARGUMENT...` with the first Python that has the package, and gives
// its exit status. If none has, or what the module needs is missing, it says what to install, and
// gives EXIT_USAGE.
int run_python(struct session *session, const char *module, const char *const *arguments,
               size_t count);
