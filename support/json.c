#include "support/json.h"

#include <string.h>

#include "support/text.h"

const char *rw_json_string(rw_arena *arena, const char *text) {
    if (!text)
        return "null";
    size_t size = sizeof "\\uNNNN" * strlen(text) + sizeof "\"\"";
    rw_text json = rw_text_over(rw_arena_take(arena, size, 1), size);
    rw_text_add(&json, "\"");
    for (size_t length = 0; *text; text += length ? length : 1) {
        length = rw_utf8_length(text);
        unsigned char first = (unsigned char)*text;
        if (!length || first < 0x20 || first == 0x7f) {
            rw_text_format(&json, "\\u%04x", length ? first : 0xfffdU);
            continue;
        }
        if (first == '"' || first == '\\')
            rw_text_add(&json, "\\");
        memcpy(json.buffer + json.length, text, length);
        json.length += length;
    }
    rw_text_add(&json, "\"");
    return json.buffer;
}
