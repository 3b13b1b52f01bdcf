#include "support/excerpt.h"

#include <stdint.h>
#include <string.h>

enum { TAB_WIDTH = 4, CONTEXT_BYTES = 120 };

// wcwidth() would follow the host program's locale, so the common blocks are listed here.
static const struct {
    uint32_t first, last, width;
} unusual_widths[] = {
    {0x0300, 0x036f, 0},   {0x1100, 0x115f, 2}, {0x1ab0, 0x1aff, 0}, {0x1dc0, 0x1dff, 0},
    {0x200b, 0x200f, 0},   {0x20d0, 0x20ff, 0}, {0x3099, 0x309a, 0}, {0x2e80, 0xa4cf, 2},
    {0xac00, 0xd7a3, 2},   {0xf900, 0xfaff, 2}, {0xfe00, 0xfe0f, 0}, {0xfe30, 0xfe6f, 2},
    {0xfeff, 0xfeff, 0},   {0xff01, 0xff60, 2}, {0xffe0, 0xffe6, 2}, {0x1f300, 0x1faff, 2},
    {0x20000, 0x3fffd, 2},
};

static size_t character_width(const char *character, size_t length) {
    uint32_t code = (unsigned char)character[0] & (0xffU >> length);
    for (size_t i = 1; i < length; i++)
        code = code << 6 | (character[i] & 0x3fU);
    for (size_t i = 0; i < RW_COUNT(unusual_widths); i++)
        if (code >= unusual_widths[i].first && code <= unusual_widths[i].last)
            return unusual_widths[i].width;
    return 1;
}

// Adds the character at `*at`, which moves past it, and gives the columns that it takes.
static size_t add_character(rw_text *text, const char **at, size_t column) {
    char character[5] = {0};
    size_t length = rw_utf8_length(*at), before = text->length;
    memcpy(character, *at, length ? length : 1);
    *at += length ? length : 1;
    if (character[0] == '\t')
        rw_text_format(text, "%*s", (int)(TAB_WIDTH - column % TAB_WIDTH), "");
    else if (character[0] == '\0')
        rw_text_add(text, "\\x00");
    else
        rw_text_add_printable(text, character);
    size_t added = text->length - before;
    return added == length ? character_width(character, length) : added;
}

void rw_text_add_excerpt(rw_text *text, rw_excerpt excerpt) {
    const char *at = excerpt.line, *line_end = at + excerpt.length;
    const char *start = at + excerpt.start, *end = start + excerpt.width;
    size_t column = 0, indent = 0, carets = 0;
    rw_text_format(text, "%5u | ", excerpt.number);
    if (start - at > CONTEXT_BYTES) {
        for (at = start - CONTEXT_BYTES; at < start && (*at & 0xc0) == 0x80;)
            at++;
        rw_text_add(text, "...");
        column = indent = 3;
    }
    while (at < line_end && at - start < CONTEXT_BYTES) {
        const char *character = at;
        size_t width = add_character(text, &at, column);
        column += width;
        if (character < start)
            indent += width;
        else if (character < end)
            carets += width;
    }
    rw_text_format(text, "%s\n      | %*s^", at < line_end ? "..." : "", (int)indent, "");
    for (; carets > 1; carets--)
        rw_text_add(text, "^");
}
