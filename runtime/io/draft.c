#include "runtime/io/draft.h"

#include <errno.h>

#include "runtime/io/file.h"

// Creates the draft under a temporary name, or gives one to a draft that is open without.
static void take_temporary_name(rw_model *model, rw_draft *draft, const rw_os_status *like) {
    rw_arena *arena = &model->io->work;
    const char *folder = rw_path_folder(arena, draft->path);
    for (unsigned attempt = 0; !draft->named; attempt++) {
        const char *name =
            rw_arena_format(arena, ".rewire-%lu-%u.tmp", rw_os_process_id(), attempt);
        draft->temporary_path = rw_path_join(arena, folder, name);
        if (draft->descriptor >= 0) {
            draft->named = rw_os_give_name(draft->descriptor, draft->temporary_path);
        } else {
            draft->descriptor = rw_os_create(draft->temporary_path, like);
            draft->named = draft->descriptor >= 0;
        }
        if (!draft->named && errno != EEXIST)
            rw_fail_file(model, "write", draft->path);
    }
}

void rw_draft_open(rw_model *model, rw_draft *draft, const char *path, const rw_os_status *like) {
    draft->path = path;
    // A file with no name leaves nothing behind after a kill. Not every file system has them.
    draft->descriptor = rw_os_create_unnamed(rw_path_folder(&model->io->work, path), like);
    if (draft->descriptor < 0)
        take_temporary_name(model, draft, like);
}

void rw_draft_finish(rw_model *model, rw_draft *draft, bool durable) {
    if (durable && !rw_os_sync(draft->descriptor))
        rw_fail_file(model, "write", draft->path);
    take_temporary_name(model, draft, NULL);
    int descriptor = draft->descriptor;
    draft->descriptor = -1;
    if (!rw_os_close(descriptor))
        rw_fail_file(model, "write", draft->path);
}

bool rw_draft_publish(rw_draft *draft) {
    draft->named = !rw_os_rename(draft->temporary_path, draft->path);
    return !draft->named;
}

void rw_draft_discard(rw_draft *draft) {
    if (draft->descriptor >= 0)
        rw_os_close(draft->descriptor);
    if (draft->named)
        rw_os_remove(draft->temporary_path);
    *draft = RW_NO_DRAFT;
}
