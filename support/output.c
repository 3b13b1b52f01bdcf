#include "support/output.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "support/os.h"
#include "support/path.h"
#include "support/text.h"

static bool give_up(struct output *file, rw_error *error) {
    rw_error_set(error, RW_ERROR_FILE, "cannot write %s: %s", file->name, strerror(errno));
    output_discard(file);
    return false;
}

// `old` is the file to replace, whose permissions and links are kept, or NULL.
static bool open_temporary(struct output *file, const rw_os_status *old) {
    char path[RW_OS_PATH_SIZE], temporary[RW_OS_PATH_SIZE + 32];
    if (old && !rw_os_resolve(file->name, path))
        return false;
    file->path = rw_string_duplicate(old ? path : file->name);
    if (!file->path)
        return false;
    snprintf(temporary, sizeof temporary, "%s.%lu.tmp", file->path, rw_os_process_id());
    char *name = rw_string_duplicate(temporary);
    int descriptor = name ? rw_os_create(name, old) : -1;
    if (descriptor < 0) {
        free(name);
        return false;
    }
    file->temporary = name;
    return (file->stream = rw_os_stream(descriptor));
}

static bool open_in_place(struct output *file) {
    int descriptor = rw_os_open(file->name, RW_OS_APPEND);
    return descriptor >= 0 && (file->stream = rw_os_stream(descriptor));
}

bool output_open(struct output *file, const char *name, rw_error *error) {
    *file = (struct output){.name = name};
    rw_os_status old;
    bool exists = rw_os_path_status(name, &old);
    if (exists && (old.kind != RW_OS_FILE || rw_os_names_descriptor(name)))
        return open_in_place(file) || give_up(file, error);
    return open_temporary(file, exists ? &old : NULL) || give_up(file, error);
}

bool output_commit(struct output *file, rw_error *error) {
    FILE *stream = file->stream;
    if (!stream)
        return true;
    file->stream = NULL;
    bool failed = ferror(stream);
    if (fclose(stream) != 0 || failed || (file->path && !rw_os_rename(file->temporary, file->path)))
        return give_up(file, error);
    free(file->temporary);
    file->temporary = NULL;
    output_discard(file);
    return true;
}

void output_discard(struct output *file) {
    if (file->stream)
        fclose(file->stream);
    if (file->temporary)
        rw_os_remove(file->temporary);
    free(file->temporary);
    free(file->path);
    *file = (struct output){0};
}

static bool folder_status(const char *path, rw_os_status *status) {
    char folder[RW_OS_PATH_SIZE];
    snprintf(folder, sizeof folder, "%.*s.", (int)(rw_path_name(path) - path), path);
    return rw_os_path_status(folder, status);
}

bool is_same_file(const char *name, const char *other) {
    rw_os_status a, b;
    if (!name || !other)
        return false;
    if (!rw_os_path_status(name, &a) || !rw_os_path_status(other, &b))
        return strcmp(rw_path_name(name), rw_path_name(other)) == 0 && folder_status(name, &a) &&
               folder_status(other, &b) && rw_os_same_file(&a, &b);
    return a.kind == RW_OS_FILE && rw_os_same_file(&a, &b);
}

bool write_file(const char *name, const void *bytes, size_t size, rw_error *error) {
    struct output file;
    if (!output_open(&file, name, error))
        return false;
    fwrite(bytes, 1, size, file.stream);
    return output_commit(&file, error);
}
