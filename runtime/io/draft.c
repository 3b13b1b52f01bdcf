#include "runtime/io/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "runtime/io/file.h"

#define DESCRIPTORS "/proc/self/fd"

enum { READ_WRITE_FOR_ALL = 0666, PERMISSIONS = 0777 };

// Creates the draft under a temporary name, or gives one to a draft that is open without.
static void take_temporary_name(rw_model *model, rw_draft *draft, mode_t mode) {
    rw_arena *arena = &model->io->work;
    const char *folder = rw_path_folder(arena, draft->path);
    const char *unnamed = rw_arena_format(arena, DESCRIPTORS "/%d", draft->descriptor);
    for (unsigned attempt = 0; !draft->named; attempt++) {
        const char *path =
            rw_arena_format(arena, "%s/.rewire-%d-%u.tmp", folder, getpid(), attempt);
        draft->temporary_path = path;
        if (draft->descriptor >= 0) {
            draft->named = linkat(AT_FDCWD, unnamed, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
        } else {
            draft->descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
            draft->named = draft->descriptor >= 0;
        }
        if (!draft->named && errno != EEXIST)
            rw_fail_file(model, "write", draft->path);
    }
}

void rw_draft_open(rw_model *model, rw_draft *draft, const char *path, const struct stat *like) {
    mode_t mode = like ? like->st_mode & PERMISSIONS : READ_WRITE_FOR_ALL;
    draft->path = path;
    // A file with no name leaves nothing behind after a kill. Not every file system has them.
    if (access(DESCRIPTORS, F_OK) == 0)
        draft->descriptor =
            open(rw_path_folder(&model->io->work, path), O_RDWR | O_TMPFILE | O_CLOEXEC, mode);
    if (draft->descriptor < 0)
        take_temporary_name(model, draft, mode);
    if (!like)
        return;
    // These fail where files have no owners or modes, and for all but root on another's file.
    (void)!fchown(draft->descriptor, like->st_uid, like->st_gid);
    (void)fchmod(draft->descriptor, mode);
}

void rw_draft_finish(rw_model *model, rw_draft *draft, bool durable) {
    if (durable && fsync(draft->descriptor) != 0)
        rw_fail_file(model, "write", draft->path);
    take_temporary_name(model, draft, 0);
    int descriptor = draft->descriptor;
    draft->descriptor = -1;
    if (close(descriptor) != 0)
        rw_fail_file(model, "write", draft->path);
}

void rw_draft_publish(rw_model *model, rw_draft *draft) {
    if (rename(draft->temporary_path, draft->path) != 0)
        rw_fail_file(model, "write", draft->path);
    draft->named = false;
}

void rw_draft_discard(rw_draft *draft) {
    if (draft->descriptor >= 0)
        close(draft->descriptor);
    if (draft->named)
        unlink(draft->temporary_path);
    *draft = RW_NO_DRAFT;
}

bool rw_folder_sync(const char *folder) {
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return errno == EACCES; // a folder that cannot be listed cannot be waited for
    bool synced = fsync(descriptor) == 0 || errno == EINVAL;
    int reason = errno;
    close(descriptor);
    errno = reason;
    return synced;
}
