// support/os.h on Linux and macOS, but for the fast paths.
#define _GNU_SOURCE
#include "support/os/posix.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

// Repeats a call that a signal interrupted.
#define UNINTERRUPTED(result, call)                                                                \
    do                                                                                             \
        (result) = (call);                                                                         \
    while ((result) < 0 && errno == EINTR)

// ---- Names

bool rw_os_resolve(const char *path, char resolved[RW_OS_PATH_SIZE]) {
    _Static_assert(RW_OS_PATH_SIZE >= PATH_MAX, "realpath needs the room");
    return realpath(path, resolved);
}

static const char *after(const char *path, const char *folder) {
    return strncmp(path, folder, strlen(folder)) == 0 ? path + strlen(folder) : NULL;
}

bool rw_os_names_descriptor(const char *path) {
    const char *device = after(path, "/dev/");
    return after(path, "/proc/") || after(path, "/dev/fd/") || (device && !strchr(device, '/'));
}

bool rw_os_rename(const char *from, const char *to) {
    return rename(from, to) == 0;
}

bool rw_os_remove(const char *path) {
    return unlink(path) == 0;
}

bool rw_os_make_folder(const char *path) {
    return mkdir(path, RW_PERMISSIONS) == 0;
}

static void close_keeping_errno(int descriptor) {
    int reason = errno;
    close(descriptor);
    errno = reason;
}

bool rw_os_sync_folder(const char *path) {
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return errno == EACCES; // a folder that cannot be listed cannot be waited for
    bool synced = rw_os_sync(descriptor) || errno == EINVAL;
    close_keeping_errno(descriptor);
    return synced;
}

static bool translate(const struct stat *found, rw_os_status *status) {
    *status = (rw_os_status){.kind = S_ISREG(found->st_mode)    ? RW_OS_FILE
                                     : S_ISDIR(found->st_mode)  ? RW_OS_FOLDER
                                     : S_ISLNK(found->st_mode)  ? RW_OS_LINK
                                     : S_ISFIFO(found->st_mode) ? RW_OS_PIPE
                                                                : RW_OS_DEVICE,
                             .size = (uint64_t)found->st_size,
                             .volume = (uint64_t)found->st_dev,
                             .number = found->st_ino,
                             .permissions = found->st_mode & RW_PERMISSIONS,
                             .owner = found->st_uid,
                             .group = found->st_gid};
    return true;
}

bool rw_os_path_status(const char *path, rw_os_status *status) {
    struct stat found;
    return stat(path, &found) == 0 && translate(&found, status);
}

bool rw_os_entry_status(const char *path, rw_os_status *status) {
    struct stat found;
    return lstat(path, &found) == 0 && translate(&found, status);
}

bool rw_os_file_status(int descriptor, rw_os_status *status) {
    struct stat found;
    return fstat(descriptor, &found) == 0 && translate(&found, status);
}

// ---- Open files

int rw_os_open(const char *path, rw_os_access access) {
    static const int flags[] = {
        [RW_OS_READ] = O_RDONLY,
        [RW_OS_READ_RESOLVED] = O_RDONLY | O_NOFOLLOW | O_NONBLOCK,
        [RW_OS_APPEND] = O_WRONLY | O_APPEND,
    };
    return open(path, flags[access] | O_CLOEXEC);
}

int rw_posix_create(const char *path, int flags, const rw_os_status *like) {
    mode_t mode = like ? (mode_t)like->permissions : RW_READ_WRITE_FOR_ALL;
    int descriptor = open(path, flags | O_RDWR | O_CLOEXEC, mode);
    if (descriptor >= 0 && like) {
        // These fail where files have no owners or modes, and for all but root on another's file.
        (void)!fchown(descriptor, like->owner, like->group);
        (void)fchmod(descriptor, mode);
    }
    return descriptor;
}

int rw_os_create(const char *path, const rw_os_status *like) {
    return rw_posix_create(path, O_CREAT | O_EXCL, like);
}

int rw_os_create_scratch(void) {
#ifdef __linux__
    return memfd_create("rewire", MFD_CLOEXEC); // which needs no folder that can be written
#else
    FILE *stream = tmpfile();
    if (!stream)
        return -1;
    int descriptor = fcntl(fileno(stream), F_DUPFD_CLOEXEC, 0);
    fclose(stream);
    return descriptor;
#endif
}

// macOS refuses to move 2 GB at once.
static size_t one_step(size_t size) {
    enum { LARGEST_STEP = 1 << 30 };
    return size < LARGEST_STEP ? size : LARGEST_STEP;
}

int64_t rw_os_read(int descriptor, void *buffer, size_t size) {
    ssize_t moved;
    UNINTERRUPTED(moved, read(descriptor, buffer, one_step(size)));
    return moved;
}

int64_t rw_os_read_at(int descriptor, void *buffer, size_t size, uint64_t offset) {
    ssize_t moved;
    UNINTERRUPTED(moved, pread(descriptor, buffer, one_step(size), (off_t)offset));
    return moved;
}

int64_t rw_os_write(int descriptor, const void *bytes, size_t size) {
    ssize_t moved;
    UNINTERRUPTED(moved, write(descriptor, bytes, one_step(size)));
    return moved;
}

bool rw_os_sync(int descriptor) {
#ifdef F_FULLFSYNC // without it, macOS leaves the bytes in the disk's cache
    if (fcntl(descriptor, F_FULLFSYNC) == 0)
        return true;
#endif
    return fsync(descriptor) == 0;
}

bool rw_os_close(int descriptor) {
    return close(descriptor) == 0;
}

FILE *rw_os_stream(int descriptor) {
    FILE *stream = fdopen(descriptor, "w");
    if (!stream)
        close_keeping_errno(descriptor);
    return stream;
}

// NFS locks only what is open for writing, but another user's file may only be readable.
static int open_lock(const char *path) {
    for (;;) {
        int lock = rw_os_create(path, NULL);
        if (lock >= 0 || errno != EEXIST)
            return lock;
        lock = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
        if (lock < 0 && errno == EACCES)
            lock = rw_os_open(path, RW_OS_READ_RESOLVED);
        if (lock >= 0 || errno != ENOENT)
            return lock;
    }
}

// A holder removes the file before it lets go, so a lock counts only if its file still has the
// name.
int rw_os_lock(const char *path) {
    for (int lock, result; (lock = open_lock(path)) >= 0; close(lock)) {
        UNINTERRUPTED(result, flock(lock, LOCK_EX));
        if (result < 0 && errno != ESTALE)
            return lock; // this file system has no locks
        rw_os_status held, named;
        if (result == 0 && rw_os_file_status(lock, &held) && rw_os_entry_status(path, &named) &&
            rw_os_same_file(&held, &named))
            return lock;
    }
    return -1;
}

void rw_os_unlock(int lock, const char *path) {
    rw_os_status status;
    if (rw_os_entry_status(path, &status) && status.size == 0) // or else it is not just a lock
        unlink(path);
    flock(lock, LOCK_UN); // closing would not do, if another thread has forked
    close(lock);
}

// ---- What ISO C lacks

uint64_t rw_os_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

unsigned long rw_os_process_id(void) {
    return (unsigned long)getpid();
}

const char *rw_os_reason(int error_number, rw_os_words *buffer) {
#ifdef __GLIBC__
    return strerror_r(error_number, buffer->text, sizeof buffer->text);
#else
    strerror_r(error_number, buffer->text, sizeof buffer->text);
    return buffer->text;
#endif
}

bool rw_os_parse_number(const char *text, double *number) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return false;
    *number = strtod_l(text, NULL, plain);
    freelocale(plain);
    return true;
}

bool rw_os_glob_matches(const char *glob, const char *text) {
    return fnmatch(glob, text, 0) == 0;
}
