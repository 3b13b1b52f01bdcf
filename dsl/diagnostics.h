// Errors and warnings about .rw files, rendered as they are reported.
#pragma once

#include "dsl/source.h"

// X(constant, code). The codes are public: docs/language.md lists them.
// clang-format off
#define RW_ERROR_CODES(X)                                                                          \
    X(FILE, "file")                                                                                \
    X(ENCODING, "encoding")                                                                        \
    X(LIMIT, "limit")                                                                              \
    X(SYNTAX, "syntax")                                                                            \
    X(IMPORT, "import")                                                                            \
    X(DUPLICATE, "duplicate")                                                                      \
    X(DECLARATION, "declaration")                                                                  \
    X(UNKNOWN_OPERATOR, "unknown-operator")                                                        \
    X(UNKNOWN_PARAMETER, "unknown-parameter")                                                      \
    X(UNKNOWN_NAME, "unknown-name")                                                                \
    X(UNBOUND, "unbound")                                                                          \
    X(ARITY, "arity")                                                                              \
    X(KIND, "kind")                                                                                \
    X(ELEMENT_TYPE, "element-type")                                                                \
    X(MISPLACED, "misplaced")                                                                      \
    X(RECURSION, "recursion")                                                                      \
    X(ROOT, "root")                                                                                \
    X(DISCONNECTED, "disconnected")                                                                \
    X(REPLACEMENT, "replacement")
#define RW_WARNING_CODES(X)                                                                        \
    X(UNUSED, "unused")                                                                            \
    X(SPELLING, "spelling")                                                                        \
    X(HIDDEN, "hidden")

typedef enum rw_code {
#define X(constant, code) RW_CODE_##constant,
    RW_ERROR_CODES(X)
    RW_WARNING_CODES(X)
#undef X
    RW_FIRST_WARNING = RW_CODE_UNUSED
} rw_code;
// clang-format on

typedef struct rw_diagnostic {
    rw_code code;
    rw_span span, reached_from; // either may have no source
    const char *file, *message;
} rw_diagnostic;

struct rw_diagnostics {
    rw_arena *arena;
    const char *text;        // all that was reported, or NULL
    const char *first_error; // its headline, or NULL
    rw_status status;        // of the first error
    size_t errors, warnings;
    size_t faults; // errors, counting those that were not shown again
    RW_VECTOR(rw_diagnostic) shown;
    const rw_span *inlined_at; // the outermost call whose body is being compiled, or NULL
};

// Reports a fault once for each code and place. Too many errors end the run, as
// rw_diagnostics_stop.
void rw_diagnose(rw_diagnostics *diagnostics, rw_code code, rw_span span, const char *format, ...)
    RW_PRINTF(4, 5);
void rw_diagnose_file(rw_diagnostics *diagnostics, rw_code code, const char *name,
                      const char *message);

const char *rw_code_name(rw_code code);

// Springs the arena's trap with the first error.
_Noreturn void rw_diagnostics_stop(rw_diagnostics *diagnostics);

// Finds the closest of some names to a misspelt one.
typedef struct rw_spelling {
    const char *wrong, *closest;
    size_t distance;
} rw_spelling;

void rw_spelling_offer(rw_spelling *spelling, const char *name);

// "; did you mean `name`?", or "".
const char *rw_spelling_hint(const rw_spelling *spelling, rw_arena *arena);
