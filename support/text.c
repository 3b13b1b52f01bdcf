#include "support/text.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

rw_text rw_text_over(char *buffer, size_t size) {
    if (size)
        buffer[0] = '\0';
    return (rw_text){.buffer = buffer, .size = size};
}

static void add_bytes(rw_text *text, const char *bytes, size_t count) {
    if (text->length + 1 < text->size) {
        size_t room = text->size - text->length - 1;
        size_t kept = count < room ? count : room;
        memcpy(text->buffer + text->length, bytes, kept);
        text->buffer[text->length + kept] = '\0';
    }
    text->length += count;
}

void rw_text_add(rw_text *text, const char *string) {
    add_bytes(text, string, strlen(string));
}

void rw_text_format(rw_text *text, const char *format, ...) {
    size_t room = text->length < text->size ? text->size - text->length : 0;
    va_list arguments;
    va_start(arguments, format);
    int added = vsnprintf(room ? text->buffer + text->length : NULL, room, format, arguments);
    va_end(arguments);
    text->length += added > 0 ? (size_t)added : 0;
}

size_t rw_utf8_length(const char *string) {
    const unsigned char *bytes = (const unsigned char *)string;
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4)
        return 0;
    size_t length = 2U + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    unsigned code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    static const unsigned smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < smallest[length] || code > 0x10ffff || surrogate ? 0 : length;
}

static bool is_control(const unsigned char *bytes) {
    return bytes[0] < 0x20 || bytes[0] == 0x7f || (bytes[0] == 0xc2 && bytes[1] < 0xa0);
}

static void add_escaped(rw_text *text, const char *string, const char *special) {
    while (*string) {
        size_t length = rw_utf8_length(string);
        if (!length || is_control((const unsigned char *)string)) {
            rw_text_format(text, "\\x%02x", (unsigned char)*string++);
            continue;
        }
        if (strchr(special, *string))
            rw_text_add(text, "\\");
        add_bytes(text, string, length);
        string += length;
    }
}

void rw_text_add_printable(rw_text *text, const char *string) {
    add_escaped(text, string, "");
}

void rw_text_add_quoted(rw_text *text, const char *string) {
    rw_text_add(text, "\"");
    add_escaped(text, string, "\"\\");
    rw_text_add(text, "\"");
}

static bool is_plain_name(const char *name) {
    static const char *const reserved[] = {
        "_",    "and", "assume", "const", "else", "false", "for",  "if",   "in",    "inf",
        "keep", "let", "nan",    "none",  "not",  "or",    "then", "true", "where",
    };
    for (size_t i = 0; i < RW_COUNT(reserved); i++)
        if (strcmp(name, reserved[i]) == 0)
            return false;
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
    return length > 0 && !name[length] && !(name[0] >= '0' && name[0] <= '9');
}

void rw_text_add_name(rw_text *text, const char *name) {
    const char *quote = is_plain_name(name) ? "" : "`";
    rw_text_add(text, quote);
    add_escaped(text, name, "`\\");
    rw_text_add(text, quote);
}

char *rw_string_duplicate(const char *string) {
    char *copy = string ? malloc(strlen(string) + 1) : NULL;
    if (copy)
        rw_put_string(copy, string);
    return copy;
}
