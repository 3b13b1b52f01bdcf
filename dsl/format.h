// Lays out a .rw file: spacing and indentation change, and tokens, comments and line breaks stay.
#pragma once

#include <stddef.h>

// The formatted text, or NULL with the rendered errors in `*diagnostics`. If both are NULL, memory
// ran out. The caller frees them.
char *rw_format(const char *name, const char *text, size_t size, char **diagnostics);
