#include "runtime/engine/interface/request.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct parser {
    rw_model *model;
    const char *text, *example;
} parser;

static _Noreturn void refuse(const parser *self, const char *why) {
    rw_fail(&self->model->trap, RW_ERROR_ARGUMENT, "\"%s\" is not like \"%s\": %s", self->text,
            self->example, why);
}

static char *trimmed(const parser *self, const char *start, const char *end) {
    while (start < end && (*start == ' ' || *start == '\t'))
        start++;
    while (start < end && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    return rw_arena_string(&self->model->arena, start, (size_t)(end - start));
}

// Returns how many parts the separator makes, of which at most `capacity` are stored.
static int split(const parser *self, const char *text, char separator, char **parts, int capacity) {
    for (int count = 0;; count++) {
        const char *end = strchr(text, separator);
        if (count < capacity)
            parts[count] = trimmed(self, text, end ? end : text + strlen(text));
        if (!end)
            return count + 1;
        text = end + 1;
    }
}

static bool read_integer(const char *text, int64_t *number) {
    char *end = NULL;
    errno = 0;
    *number = strtoll(text, &end, 10);
    return *text && !*end && !errno;
}

// A name, and the items between the brackets that end the text. The name may hold brackets too.
typedef struct subscripted {
    char *name;
    int count;
    char *items[RW_MAX_RANK];
} subscripted;

static subscripted read_subscripted(const parser *self) {
    const char *text = trimmed(self, self->text, self->text + strlen(self->text));
    const char *opening = strrchr(text, '['), *closing = strrchr(text, ']');
    if (!opening || !closing || closing[1])
        refuse(self, "it must end in a list in square brackets");
    subscripted found = {.name = trimmed(self, text, opening)};
    const char *inside = trimmed(self, opening + 1, closing);
    found.count = *inside ? split(self, inside, ',', found.items, RW_MAX_RANK) : 0;
    if (found.count > RW_MAX_RANK)
        refuse(self, "it has too many axes");
    return found;
}

// ---- Sizes

rw_declared_size rw_parse_dim(rw_model *model, const char *text) {
    const parser self = {model, text, "batch=1"};
    const char *equals = strrchr(text, '=');
    if (!equals)
        refuse(&self, "it has no =");
    rw_declared_size size = {.name = trimmed(&self, text, equals)};
    if (!read_integer(trimmed(&self, equals + 1, text + strlen(text)), &size.number) ||
        size.number < 0)
        refuse(&self, "a size is a whole number, 0 or more");
    return size;
}

static rw_declared_size read_size(const parser *self, const char *item) {
    rw_declared_size size = RW_FREE_SIZE;
    if (strcmp(item, "?") == 0)
        return size;
    if (item[strspn(item, "0123456789+-.")])
        size.name = item;
    else if (!read_integer(item, &size.number) || size.number < 0)
        refuse(self, "a size is a name, a whole number, 0 or more, or ? to leave it as it is");
    return size;
}

rw_shape_request rw_parse_shape(rw_model *model, const char *text) {
    const parser self = {model, text, "input=[batch, 128]"};
    subscripted parts = read_subscripted(&self);
    const char *equals = strrchr(parts.name, '=');
    if (!equals || equals[1])
        refuse(&self, "it has no = before the shape");
    rw_shape_request request = {trimmed(&self, parts.name, equals), {.rank = parts.count}};
    for (int axis = 0; axis < parts.count; axis++)
        request.shape.sizes[axis] = read_size(&self, parts.items[axis]);
    return request;
}

// ---- Slices

static rw_axis_cut read_cut(const parser *self, const char *item, int axis) {
    enum { START, END, STEP, BOUNDS };
    rw_axis_cut cut = {axis, {0, INT64_MAX, 1}, false};
    char *bounds[BOUNDS];
    int count = split(self, item, ':', bounds, BOUNDS);
    if (count > BOUNDS)
        refuse(self, "an axis has a start, an end and a step at most");
    cut.is_index = count == 1;
    for (int i = 0; i < count; i++)
        if ((*bounds[i] || cut.is_index) && !read_integer(bounds[i], &cut.bounds[i]))
            refuse(self, "a bound is a whole number");
    if (cut.bounds[STEP] <= 0)
        refuse(self, "a step is 1 or more");
    if (cut.is_index && cut.bounds[START] != -1 && cut.bounds[START] != INT64_MAX)
        cut.bounds[END] = cut.bounds[START] + 1;
    return cut;
}

static bool takes_all(const rw_axis_cut *cut) {
    return cut->bounds[0] == 0 && cut->bounds[1] == INT64_MAX && cut->bounds[2] == 1;
}

rw_slice_request rw_parse_slice(rw_model *model, const char *text) {
    const parser self = {model, text, "logits[:, -1:]"};
    subscripted parts = read_subscripted(&self);
    if (!parts.count)
        refuse(&self, "it has no axes");
    rw_slice_request request = {.output = parts.name, .least_rank = parts.count};
    bool from_back = false;
    for (int i = 0; i < parts.count; i++) {
        if (strcmp(parts.items[i], "...") == 0) {
            if (from_back)
                refuse(&self, "it has ... twice");
            from_back = true;
            request.least_rank--;
            continue;
        }
        rw_axis_cut cut = read_cut(&self, parts.items[i], from_back ? i - parts.count : i);
        if (!takes_all(&cut))
            request.cuts[request.cut_count++] = cut;
    }
    return request;
}
