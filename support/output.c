#include "support/output.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/failure.h"

static bool give_up(struct output *file, rw_error *error) {
    rw_error_set(error, RW_ERROR_FILE, "cannot write %s: %s", file->name, strerror(errno));
    output_discard(file);
    return false;
}

// `old` is the file to replace, whose permissions and links are kept, or NULL.
static bool open_temporary(struct output *file, const struct stat *old) {
    char *temporary = NULL;
    file->path = old ? realpath(file->name, NULL) : strdup(file->name);
    if (!file->path || asprintf(&temporary, "%s.%ld.tmp", file->path, (long)getpid()) < 0)
        return false;
    file->stream = fopen(temporary, "wbx");
    if (!file->stream) {
        free(temporary);
        return false;
    }
    file->temporary = temporary;
    return !old || fchmod(fileno(file->stream), old->st_mode & 0777) == 0;
}

bool output_open(struct output *file, const char *name, rw_error *error) {
    *file = (struct output){.name = name};
    struct stat old;
    bool exists = stat(name, &old) == 0;
    if (exists && (!S_ISREG(old.st_mode) || strncmp(name, "/dev/", strlen("/dev/")) == 0))
        return (file->stream = fopen(name, "ab")) || give_up(file, error);
    return open_temporary(file, exists ? &old : NULL) || give_up(file, error);
}

bool output_commit(struct output *file, rw_error *error) {
    FILE *stream = file->stream;
    if (!stream)
        return true;
    file->stream = NULL;
    bool failed = ferror(stream);
    if (fclose(stream) != 0 || failed || (file->path && rename(file->temporary, file->path) != 0))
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
        unlink(file->temporary);
    free(file->temporary);
    free(file->path);
    *file = (struct output){0};
}

bool is_same_file(const char *name, const char *other) {
    struct stat a, b;
    if (!name || !other)
        return false;
    if (stat(name, &a) != 0 || stat(other, &b) != 0)
        return strcmp(name, other) == 0;
    return S_ISREG(a.st_mode) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool write_file(const char *name, const void *bytes, size_t size, rw_error *error) {
    struct output file;
    if (!output_open(&file, name, error))
        return false;
    fwrite(bytes, 1, size, file.stream);
    return output_commit(&file, error);
}
