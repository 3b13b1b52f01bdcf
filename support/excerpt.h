#pragma once

#include "support/text.h"

// A part of a line of source. Offsets and lengths are in bytes.
typedef struct rw_excerpt {
    const char *line; // within terminated text
    size_t length;
    unsigned number;
    size_t start, width;
} rw_excerpt;

// Adds the line, and an unfinished line of carets that stand under the part on a terminal.
void rw_text_add_excerpt(rw_text *text, rw_excerpt excerpt);
