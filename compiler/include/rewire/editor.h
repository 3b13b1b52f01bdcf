// What an editor asks of the compiler. All that it is handed lives until the compiler is freed, and
// its structs may gain members at their end.
#ifndef REWIRE_EDITOR_H
#define REWIRE_EDITOR_H

#include <stdint.h>

#include "rewire/compiler.h"

// Has the compiler take this text wherever it would read this path, as for a file that is not
// saved. Paths are compared as they are spelled. It copies its arguments, and cannot fail.
RW_API void rw_compiler_overlay(rw_compiler *compiler, const char *path, const char *text,
                                size_t size);

// A part of a file. Its members stay as they are.
typedef struct rw_place {
    const char *file;    // NULL if it is nowhere
    const char *text;    // all of the file, with no byte order mark or CR; NULL if it was not read
    uint32_t start, end; // in bytes of `text`
} rw_place;

typedef struct rw_remark {
    bool is_error; // or else a warning
    const char *code, *message;
    rw_place place;
    rw_place reached_from; // the call whose body has the fault, if any
} rw_remark;

// The diagnostics of the last rw_compiler_run, one by one. NULL past the last.
RW_API const rw_remark *rw_compiler_remark(const rw_compiler *compiler, size_t index);

typedef struct rw_outline_item {
    // "file", "type", "parameter", or the keyword that declares it, such as "op" or "pattern".
    const char *kind;
    const char *name;
    const char *doc; // its `///` comment, or ""
    rw_place place;  // its name
    rw_place head;   // all of it but its body
    bool is_shipped;
} rw_outline_item;

typedef void rw_outline_lister(void *payload, const rw_outline_item *item);

// Lists the element types, and each file that the last run could parse, even if that run failed. A
// file comes before those it imports. It is followed by its declarations, and each of those by its
// parameters. The struct lasts until the lister returns.
RW_API bool rw_compiler_outline(rw_compiler *compiler, rw_outline_lister *lister, void *payload,
                                rw_error *error);

#endif
