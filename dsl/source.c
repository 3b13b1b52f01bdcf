#include "dsl/source.h"

#include <string.h>

#include "dsl/diagnostics.h"
#include "support/text.h"

static bool starts_with(const char *bytes, size_t size, const char *prefix) {
    return size >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

static void copy_lines(rw_arena *arena, rw_source *source, const char *bytes, size_t size) {
    char *text = rw_arena_take(arena, size + 1, 1);
    RW_PUSH(arena, &source->line_starts, 0);
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == '\r' && i + 1 < size && bytes[i + 1] == '\n')
            continue;
        char byte = bytes[i] == '\r' ? '\n' : bytes[i];
        text[source->size++] = byte;
        if (byte == '\n')
            RW_PUSH(arena, &source->line_starts, source->size);
    }
    text[source->size] = '\0';
    source->text = text;
}

static bool check_encoding(rw_diagnostics *diagnostics, const rw_source *source) {
    for (uint32_t at = 0; at < source->size;) {
        unsigned char byte = (unsigned char)source->text[at];
        size_t length = byte < 0x80 ? byte != 0 : rw_utf8_length(source->text + at);
        if (length) {
            at += (uint32_t)length;
            continue;
        }
        rw_span span = {source, at, at + 1};
        if (byte)
            rw_diagnose(diagnostics, RW_CODE_ENCODING, span,
                        "byte 0x%02x is not UTF-8; save the file as UTF-8", byte);
        else
            rw_diagnose(diagnostics, RW_CODE_ENCODING, span,
                        "the file has a NUL byte: it is binary or UTF-16, not UTF-8 text");
        return false;
    }
    return true;
}

rw_source *rw_source_new(rw_diagnostics *diagnostics, const char *name, const char *bytes,
                         size_t size) {
    if (size > RW_MAX_SOURCE_BYTES) {
        rw_diagnose_file(diagnostics, RW_CODE_LIMIT, name,
                         "the file is larger than the limit of 1 MiB");
        return NULL;
    }
    if (starts_with(bytes, size, "\xff\xfe") || starts_with(bytes, size, "\xfe\xff")) {
        rw_diagnose_file(diagnostics, RW_CODE_ENCODING, name,
                         "the file is UTF-16; save it as UTF-8");
        return NULL;
    }
    if (starts_with(bytes, size, "\xef\xbb\xbf")) {
        bytes += 3;
        size -= 3;
    }
    rw_source *source = RW_NEW(diagnostics->arena, rw_source);
    source->name = source->recorded_name = name;
    copy_lines(diagnostics->arena, source, bytes, size);
    return check_encoding(diagnostics, source) ? source : NULL;
}

static rw_source_line line_numbered(const rw_source *source, size_t number) {
    const uint32_t *starts = source->line_starts.items;
    uint32_t end = number < source->line_starts.count ? starts[number] - 1 : source->size;
    return (rw_source_line){(uint32_t)number, starts[number - 1], end - starts[number - 1]};
}

rw_source_line rw_source_line_of(rw_span span) {
    size_t low = 1, high = span.source->line_starts.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (span.source->line_starts.items[middle] <= span.start)
            low = middle + 1;
        else
            high = middle;
    }
    rw_source_line line = line_numbered(span.source, low);
    line.number -= span.source->preamble_lines;
    return line;
}

const char *rw_source_position(rw_arena *arena, rw_span span) {
    rw_source_line line = rw_source_line_of(span);
    unsigned column = 1;
    for (uint32_t at = line.start; at < span.start; at++)
        column += (span.source->text[at] & 0xc0) != 0x80;
    return rw_arena_format(arena, "%s:%u:%u", span.source->name, line.number, column);
}

static const char *skip_blanks(const char *text) {
    while (*text == ' ' || *text == '\t')
        text++;
    return text;
}

// What follows the slashes on a line of documentation, or NULL on any other line.
static const char *doc_text(const rw_source *source, size_t number) {
    const char *text = skip_blanks(source->text + line_numbered(source, number).start);
    if (strncmp(text, "///", 3) != 0 || text[3] == '/')
        return NULL;
    return text + 3 + (text[3] == ' ');
}

const char *rw_source_doc(rw_arena *arena, rw_span span) {
    const rw_source *source = span.source;
    rw_source_line line = rw_source_line_of(span);
    uint32_t indent = span.start;
    while (indent > line.start && strchr(" \t", source->text[indent - 1]))
        indent--;
    size_t first = line.number;
    while (indent == line.start && first > 1 && doc_text(source, first - 1))
        first--;
    if (first == line.number)
        return "";
    char *doc = rw_arena_take(arena, line.start - line_numbered(source, first).start, 1);
    char *end = doc;
    for (size_t number = first; number < line.number; number++) {
        const char *text = doc_text(source, number);
        end = rw_put_bytes(end, text, strcspn(text, "\n") + 1);
    }
    end[-1] = '\0';
    return doc;
}
