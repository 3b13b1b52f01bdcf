#include "support/failure.h"

#include <stdarg.h>
#include <stdio.h>

#include "support/text.h"

static void set_error(rw_error *error, rw_status status, const char *format, va_list arguments) {
    if (!error)
        return;
    char raw[sizeof error->message];
    vsnprintf(raw, sizeof raw, format, arguments);
    rw_text message = rw_text_over(error->message, sizeof error->message);
    rw_text_add_printable(&message, raw);
    error->status = status;
}

rw_trap *rw_trap_arm(rw_trap *trap, rw_error *error) {
    trap->error = error;
    return trap;
}

void rw_error_set(rw_error *error, rw_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set_error(error, status, format, arguments);
    va_end(arguments);
}

void rw_fail(rw_trap *trap, rw_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set_error(trap->error, status, format, arguments);
    va_end(arguments);
    longjmp(trap->landing, 1);
}

void rw_fail_memory(rw_trap *trap) {
    rw_fail(trap, RW_ERROR_MEMORY, "out of memory");
}
