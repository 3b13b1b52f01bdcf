// Compiles .rw files to a pack of rules in memory. Link with rewire-compiler.
#ifndef REWIRE_COMPILER_H
#define REWIRE_COMPILER_H

#include <stdbool.h>
#include <stddef.h>

#include "rewire/error.h"

typedef struct rw_compiler rw_compiler;
typedef struct rw_pack rw_pack;

// NULL if memory runs out. The other functions accept that NULL, and rw_compiler_run reports it.
RW_API rw_compiler *rw_compiler_new(void);
RW_API void rw_compiler_free(rw_compiler *compiler);

// These copy their arguments and cannot fail: rw_compiler_run reports what went wrong.
RW_API void rw_compiler_add_file(rw_compiler *compiler, const char *path);
RW_API void rw_compiler_add_text(rw_compiler *compiler, const char *name, const char *text,
                                 size_t size);
RW_API void rw_compiler_add_import_folder(rw_compiler *compiler, const char *folder);

// Adds a rule named RW_FINDER that only reports the matches of `pattern`, the inside of a `match`
// block. It may use all that the shipped and the added files declare. If `after` names a phase, the
// rule is in a phase of its own name that follows it; if it is NULL, in the first.
#define RW_FINDER "_find"
RW_API void rw_compiler_set_pattern(rw_compiler *compiler, const char *pattern, const char *after);

// Examples are always checked, but are only put in the pack on request.
RW_API void rw_compiler_keep_examples(rw_compiler *compiler, bool keep);

// Keeps absolute paths, and those that leave the current folder, out of the pack.
RW_API void rw_compiler_hide_folders(rw_compiler *compiler);

// The rules of all that was added, in a pack that lives until the compiler is freed. On failure it
// returns NULL, and the error has the first fault.
RW_API const rw_pack *rw_compiler_run(rw_compiler *compiler, rw_error *error);

// The errors and warnings of the last run, with their source lines; "" if there were none.
RW_API const char *rw_compiler_diagnostics(const rw_compiler *compiler);

// The paths of the files that the last run read, if it succeeded, and then NULL.
RW_API const char *const *rw_compiler_files_read(const rw_compiler *compiler);

// Lays out the text of a .rw file, as `rewire fmt` does, in memory that lives until the next
// such call. It counts as a run: if it returns NULL, the diagnostics say why.
RW_API const char *rw_compiler_format(rw_compiler *compiler, const char *name, const char *text,
                                      size_t size, rw_error *error);

// A pack as a C file that defines `const rw_pack SYMBOL`, returned as by snprintf. The symbol must
// be a C identifier.
RW_API size_t rw_pack_to_c(const rw_pack *pack, const char *symbol, char *buffer, size_t size);

#endif
