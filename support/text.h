// Text written into a caller's buffer, with the contract of snprintf: the result is cut to fit and
// always terminated, and `length` counts the whole of it.
#pragma once

#include <stddef.h>
#include <string.h>

#include "support/failure.h"

typedef struct rw_text {
    char *buffer;
    size_t size, length;
} rw_text;

rw_text rw_text_over(char *buffer, size_t size);
void rw_text_add(rw_text *text, const char *string);
void rw_text_format(rw_text *text, const char *format, ...) RW_PRINTF(2, 3);

// Adds a user's string so that it stays text on a terminal: control characters and bytes that are
// not UTF-8 become \xNN.
void rw_text_add_printable(rw_text *text, const char *string);

// As above, as a .rw string literal.
void rw_text_add_quoted(rw_text *text, const char *string);

// As above, as a .rw name: between backquotes unless it is a plain word that is not reserved.
void rw_text_add_name(rw_text *text, const char *name);

// The bytes in the well-formed UTF-8 character that starts a terminated string, or 0.
size_t rw_utf8_length(const char *string);

// As strdup, but NULL gives NULL.
char *rw_string_duplicate(const char *string);

// As mempcpy and stpcpy, which ISO C lacks: they return the end of what they wrote.
static inline void *rw_put_bytes(void *to, const void *bytes, size_t size) {
    return (char *)memcpy(to, bytes, size) + size;
}

static inline char *rw_put_string(char *to, const char *string) {
    return (char *)rw_put_bytes(to, string, strlen(string) + 1) - 1;
}
