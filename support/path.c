#include "support/path.h"

#include <errno.h>
#include <string.h>

#include "support/os.h"

static bool is_separator(char letter) {
    return letter && strchr(RW_OS_SEPARATORS, letter);
}

// The length of "/" or, on Windows, of "C:/" or "C:", if the path starts with one.
static size_t root_length(const char *path) {
    size_t drive = is_separator(':') && path[0] && path[1] == ':' ? 2 : 0;
    return drive + is_separator(path[drive]);
}

const char *rw_path_name(const char *path) {
    const char *name = path + strlen(path);
    while (name > path && !is_separator(name[-1]))
        name--;
    return name;
}

const char *rw_path_folder(rw_arena *arena, const char *path) {
    size_t length = (size_t)(rw_path_name(path) - path);
    return length ? rw_arena_string(arena, path, length - (length > root_length(path))) : ".";
}

const char *rw_path_join(rw_arena *arena, const char *folder, const char *name) {
    return rw_arena_format(arena, "%s%s%s", folder, *rw_path_name(folder) ? "/" : "", name);
}

bool rw_path_is_absolute(const char *path) {
    return root_length(path) > 0;
}

bool rw_path_climbs_out(const char *path) {
    int64_t depth = 0;
    for (const char *part = path; *part && depth >= 0; part += strspn(part, RW_OS_SEPARATORS)) {
        size_t length = strcspn(part, RW_OS_SEPARATORS);
        if (length == 2 && strncmp(part, "..", 2) == 0)
            depth--;
        else if (length != 1 || *part != '.')
            depth++;
        part += length;
    }
    return depth < 0 || rw_path_is_absolute(path);
}

const char *rw_path_resolve(rw_arena *arena, const char *path) {
    char resolved[RW_OS_PATH_SIZE];
    if (!rw_os_resolve(path, resolved))
        return NULL;
    return rw_arena_string(arena, resolved, strlen(resolved));
}

const char *rw_path_entry(rw_arena *arena, const char *path) {
    const char *folder = rw_path_resolve(arena, rw_path_folder(arena, path));
    return folder ? rw_path_join(arena, folder, rw_path_name(path)) : NULL;
}

bool rw_path_is_inside(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 &&
           (!*rw_path_name(folder) || !path[length] || path[length] == '/');
}

const char *rw_path_of_data(rw_arena *arena, const char *model, int index) {
    return index ? rw_arena_format(arena, "%s.%d.data", model, index)
                 : rw_arena_format(arena, "%s.data", model);
}

int64_t rw_path_read(const char *path, void *buffer, size_t capacity) {
    int descriptor = rw_os_open(path, RW_OS_READ);
    if (descriptor < 0)
        return -1;
    size_t size = 0;
    int64_t got = 0;
    while (size < capacity &&
           (got = rw_os_read(descriptor, (char *)buffer + size, capacity - size)) > 0)
        size += (size_t)got;
    int reason = errno;
    rw_os_close(descriptor);
    errno = reason;
    return got < 0 ? -1 : (int64_t)size;
}
