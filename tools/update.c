#include "tools/update.h"

#include <string.h>

#include "support/output.h"
#include "tools/command.h"

enum { LINE_WIDTH = 100 };

void add_update(rw_arena *arena, graph_updates *updates, const char *path,
                const rw_test_result *example) {
    RW_PUSH(arena, updates,
            (graph_update){path, rw_arena_format(arena, "%s", example->graph), example->span.line,
                           example->body_end, example->end});
}

// A file that is read line by line, and copied as far as `copied`.
typedef struct editor {
    rw_arena *arena;
    const char *line, *copied;
    uint32_t number;    // of `line`
    const char *ending; // of the last line that was passed
    RW_VECTOR(char) result;
} editor;

static void put_bytes(editor *self, const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        RW_PUSH(self->arena, &self->result, bytes[i]);
}

static void put(editor *self, const char *text) {
    put_bytes(self, text, strlen(text));
}

static const char *ending_at(const char *end) {
    return *end != '\r' ? "\n" : end[1] == '\n' ? "\r\n" : "\r";
}

static void go_to_line(editor *self, uint32_t number) {
    for (;; self->number++) {
        const char *end = self->line + strcspn(self->line, "\r\n");
        if (*end)
            self->ending = ending_at(end);
        if (!*end || self->number >= number)
            return;
        self->line = end + strlen(self->ending);
    }
}

// The byte after a closing brace, or NULL if the line is no longer as it was compiled.
static const char *find_after(editor *self, rw_source_span brace) {
    go_to_line(self, brace.line);
    bool is_same =
        self->number == brace.line && strncmp(self->line, brace.text, brace.start + 1) == 0;
    return is_same ? self->line + brace.start + 1 : NULL;
}

static void put_block(editor *self, const char *graph, const char *indent, size_t column) {
    if (!strchr(graph, '\n') && column + strlen(" -> {  }") + strlen(graph) <= LINE_WIDTH) {
        put(self, rw_arena_format(self->arena, " -> { %s }", graph));
        return;
    }
    const char *step = strchr(indent, '\t') ? "\t" : "    ";
    put(self, " -> {");
    for (size_t length = 0; *graph; graph += length + (graph[length] != '\0')) {
        length = strcspn(graph, "\n");
        put(self, rw_arena_format(self->arena, "%s%s%s%.*s", self->ending, indent, step,
                                  (int)length, graph));
    }
    put(self, rw_arena_format(self->arena, "%s%s}", self->ending, indent));
}

static bool apply(editor *self, const graph_update *update) {
    go_to_line(self, update->first_line);
    const char *indent = rw_arena_string(self->arena, self->line, strspn(self->line, " \t"));
    const char *from = find_after(self, update->body_end), *to = find_after(self, update->end);
    if (!from || !to || from < self->copied)
        return false;
    put_bytes(self, self->copied, (size_t)(from - self->copied));
    put_block(self, update->graph, indent, update->body_end.start + 1);
    self->copied = to;
    return true;
}

static bool update_file(rw_arena *arena, const graph_update *first, const graph_update *end,
                        rw_error *error) {
    size_t size = 0;
    const char *text = read_rule_file(arena, first->path, &size, error);
    if (!text)
        return false;
    editor self = {arena, text, text, .number = 1, .ending = "\n"};
    if (strncmp(text, "\xef\xbb\xbf", 3) == 0)
        self.line += 3;
    for (const graph_update *update = first; update < end; update++) {
        if (!apply(&self, update)) {
            rw_error_set(error, RW_ERROR_FILE,
                         "cannot update %s, as it has changed since it was read", first->path);
            return false;
        }
    }
    put_bytes(&self, self.copied, size - (size_t)(self.copied - text));
    return write_file(first->path, self.result.items, self.result.count, error);
}

bool apply_updates(rw_arena *arena, graph_updates updates, rw_error *error) {
    for (size_t first = 0, end = 0; first < updates.count; first = end) {
        while (end < updates.count && updates.items[end].path == updates.items[first].path)
            end++;
        rw_arena_mark mark = *arena;
        if (!update_file(arena, updates.items + first, updates.items + end, error))
            return false;
        rw_arena_rewind(arena, mark);
    }
    return true;
}
