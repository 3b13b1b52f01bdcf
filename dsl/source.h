// The text of a .rw file, and places in it.
#pragma once

#include <stdbool.h>

#include "support/arena.h"

enum { RW_MAX_SOURCE_BYTES = 1 << 20 };

typedef struct rw_source {
    const char *name;
    const char *recorded_name; // what compiled tables call the file
    const char *text;          // UTF-8 with no byte order mark; lines end in \n; terminated
    uint32_t size;
    uint32_t preamble_lines; // generated lines, after which the numbering starts
    RW_VECTOR(uint32_t) line_starts;
} rw_source;

typedef struct rw_span {
    const rw_source *source;
    uint32_t start, end;
} rw_span;

typedef struct rw_source_line {
    uint32_t number, start, length; // the first line is number 1
} rw_source_line;

typedef struct rw_diagnostics rw_diagnostics;

// Reports a file that is too large or is not UTF-8 text, and then returns NULL.
rw_source *rw_source_new(rw_diagnostics *diagnostics, const char *name, const char *bytes,
                         size_t size);

// The line on which a span starts.
rw_source_line rw_source_line_of(rw_span span);

// "file:line:column", where columns count characters.
const char *rw_source_position(rw_arena *arena, rw_span span);

// The text of the `///` lines just above a span, or "".
const char *rw_source_doc(rw_arena *arena, rw_span span);
