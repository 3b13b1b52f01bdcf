// Every call to the operating system: all other code is ISO C. Paths are UTF-8 on every system. A
// call that fails returns false, -1 or NULL, and leaves its reason in errno.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

// ---- Names

// What ends a folder's name in a path. Every system takes the slash.
#ifdef _WIN32
#define RW_OS_SEPARATORS "/\\:"
#else
#define RW_OS_SEPARATORS "/"
#endif

enum { RW_OS_PATH_SIZE = 4096 };

// The absolute path of what exists, with no links in it, and slashes as its separators.
bool rw_os_resolve(const char *path, char resolved[RW_OS_PATH_SIZE]);

// Whether a path in a resolved folder stands for a file that is open already. Every system knows
// /dev/stdin, /dev/stdout and /dev/stderr.
bool rw_os_names_descriptor(const char *path);

// Replaces `to` in one step. Fails with EBUSY where that cannot be done while `to` is open.
bool rw_os_rename(const char *from, const char *to);
bool rw_os_remove(const char *path);
bool rw_os_make_folder(const char *path);

// Waits until the disk has a folder's entries.
bool rw_os_sync_folder(const char *path);

typedef enum rw_os_kind {
    RW_OS_FILE,
    RW_OS_FOLDER,
    RW_OS_LINK,
    RW_OS_PIPE,
    RW_OS_DEVICE
} rw_os_kind;

typedef struct rw_os_status {
    rw_os_kind kind;
    uint64_t size;
    uint64_t volume, number;
    uint32_t permissions, owner, group;
} rw_os_status;

bool rw_os_path_status(const char *path, rw_os_status *status);
bool rw_os_entry_status(const char *path, rw_os_status *status); // of a link, and not its target
bool rw_os_file_status(int descriptor, rw_os_status *status);

static inline bool rw_os_same_file(const rw_os_status *a, const rw_os_status *b) {
    return a->volume == b->volume && a->number == b->number;
}

// ---- Open files, which are binary and which no child process inherits

enum { RW_OS_STANDARD_OUTPUT = 1 };

typedef enum rw_os_access {
    RW_OS_READ,
    RW_OS_READ_RESOLVED, // of a resolved path: where it can, it refuses a link and waits for no
                         // pipe
    RW_OS_APPEND,
} rw_os_access;

int rw_os_open(const char *path, rw_os_access access);

// Fails with EEXIST if the name is taken. Unless `like` is NULL, the file takes its permissions,
// and if allowed its owner.
int rw_os_create(const char *path, const rw_os_status *like);

// A file that is gone once it is closed.
int rw_os_create_scratch(void);

// These give the bytes that they moved, which may be fewer than `size`. A read gives 0 at the end.
// After reading at an offset, a file's position is unknown.
int64_t rw_os_read(int descriptor, void *buffer, size_t size);
int64_t rw_os_read_at(int descriptor, void *buffer, size_t size, uint64_t offset);
int64_t rw_os_write(int descriptor, const void *bytes, size_t size);

bool rw_os_sync(int descriptor);
bool rw_os_close(int descriptor);

// A stream that writes to a descriptor, and owns it.
FILE *rw_os_stream(int descriptor);

// Waits until no other thread or process holds the lock of this name, which is a file for as long
// as it is held. A process that dies lets go of it.
int rw_os_lock(const char *path);
void rw_os_unlock(int lock, const char *path);

// ---- Fast paths. Only Linux has them, so a caller must do without one that fails.

// As rw_os_create, but the file has no name until it is given one.
int rw_os_create_unnamed(const char *folder, const rw_os_status *like);
bool rw_os_give_name(int descriptor, const char *path);

// As rw_os_read_at and then rw_os_write, within the kernel.
int64_t rw_os_copy(int from, uint64_t offset, int to, size_t size);

// As malloc, but in huge pages if it can.
void *rw_os_allocate(size_t size);

// ---- What ISO C has only with global state, or not at all

// From an arbitrary start, by a clock that is never set.
uint64_t rw_os_nanoseconds(void);

unsigned long rw_os_process_id(void);

// As strerror. The result lasts as long as `buffer`.
typedef struct rw_os_words {
    char text[128];
} rw_os_words;
const char *rw_os_reason(int error_number, rw_os_words *buffer);
#define RW_REASON(error_number) rw_os_reason(error_number, &(rw_os_words){{0}})

// As strtod, whatever the host program's locale. Fails only for lack of memory.
bool rw_os_parse_number(const char *text, double *number);

// As fnmatch with no flags.
bool rw_os_glob_matches(const char *glob, const char *text);

// ---- For the commands. These change the whole process, so the libraries lack them.

// The first call in main. Makes the arguments UTF-8, the standard streams binary, and passing a
// limit on file size a write error, which can be reported and cleaned up after.
void rw_os_start_command(int *argc, char ***argv);

// Makes a closed pipe a write error too.
void rw_os_outlive_pipes(void);

bool rw_os_is_terminal(FILE *stream);

// The resolved path of the running program.
bool rw_os_own_path(char path[RW_OS_PATH_SIZE]);

// Runs a program on this one's standard streams, and gives its exit status, or -1 if it cannot be
// started. `arguments` ends in NULL, and starts with a path or a name to look for in PATH. An
// interrupt ends only the program, which then gives 128 plus the signal.
int rw_os_run(const char *const *arguments);

// Passes the name of each entry of a folder to `take`, in any order, but for "." and "..".
typedef void rw_os_name_taker(void *payload, const char *name);
bool rw_os_list_folder(const char *path, rw_os_name_taker *take, void *payload);
