// Errors unwind to the public function that was called, as in Lua. All memory and every open file
// belongs to an object that the caller frees, so the code in between has nothing to release.
#pragma once

#include <setjmp.h>

#include "rewire/error.h"

// To MinGW, "printf" means Microsoft's, which has no %zu; it links one of its own that has.
#if defined(__MINGW32__) && !defined(__clang__)
#define RW_PRINTF(string, first) __attribute__((format(gnu_printf, string, first)))
#else
#define RW_PRINTF(string, first) __attribute__((format(printf, string, first)))
#endif

#define RW_COUNT(array) (sizeof(array) / sizeof((array)[0]))

typedef struct rw_trap {
    jmp_buf landing;
    rw_error *error; // may be NULL
} rw_trap;

// Arms a trap: `if (RW_CAUGHT(trap, error)) return false;`. The function that arms it must be the
// one that is still running when it springs.
#define RW_CAUGHT(trap, into) setjmp(rw_trap_arm(trap, into)->landing) != 0

rw_trap *rw_trap_arm(rw_trap *trap, rw_error *error);

// Fills in the trap's error and unwinds. Control characters in the message are escaped.
_Noreturn void rw_fail(rw_trap *trap, rw_status status, const char *format, ...) RW_PRINTF(3, 4);
_Noreturn void rw_fail_memory(rw_trap *trap);

// Fills in an error, which may be NULL, without unwinding.
void rw_error_set(rw_error *error, rw_status status, const char *format, ...) RW_PRINTF(3, 4);
