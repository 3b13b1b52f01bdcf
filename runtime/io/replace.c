#include "runtime/io/replace.h"

#include <errno.h>
#include <string.h>

#include "runtime/io/file.h"

static bool is_in_place(rw_model *model, const char *path) {
    rw_io *io = model->io;
    const char *entry = rw_path_entry(&io->work, path);
    return entry && io->path && (strcmp(entry, io->path) == 0 || strcmp(entry, io->real_path) == 0);
}

static void ask_old_model(rw_replacement *self) {
    rw_os_status entry;
    bool is_link = !rw_os_entry_status(self->path, &entry) || entry.kind == RW_OS_LINK;
    rw_model *old = rw_model_load(self->path, NULL);
    for (rw_data_name *name = self->data_names; name < self->data_names + RW_DATA_NAMES; name++) {
        name->of_old_model = old && rw_data_file_at(old, name->path);
        // What a link leads to outlives it, and a model that cannot be read may need anything.
        name->protected |= old ? name->of_old_model && is_link : name->exists;
    }
    rw_model_free(old);
}

// Whether a path leads to the model's own file, or to a folder that its files may be in.
static bool leads_to_source(const rw_model *model, const char *path) {
    rw_os_status status;
    return rw_os_path_status(path, &status) &&
           (status.kind == RW_OS_FOLDER || rw_os_same_file(&status, &model->io->source->status));
}

// What this learns stays true only while no other save is at work in the folder.
static void lock_and_survey(rw_model *model, rw_replacement *self) {
    self->lock = rw_os_lock(self->lock_path);
    if (self->lock < 0)
        rw_fail_file(model, "write", self->lock_path);
    bool in_place = is_in_place(model, self->path), any_exists = false;
    rw_os_status status;
    for (rw_data_name *name = self->data_names; name < self->data_names + RW_DATA_NAMES; name++) {
        name->exists = rw_os_entry_status(name->path, &status);
        // On Windows, a file that is removed while it is open may hold on to its name.
        name->protected = !name->exists && errno == EACCES;
        if (!name->exists)
            continue;
        any_exists = true;
        rw_file *own = rw_data_file_at(model, name->path);
        if (own)
            rw_file_keep_open(model, own); // for the next save
        name->is_own = own;
        name->protected = (own && !in_place) || leads_to_source(model, name->path);
    }
    if (any_exists && rw_os_path_status(self->path, &status))
        ask_old_model(self);
}

void rw_replacement_begin(rw_model *model, rw_replacement *self, const char *path) {
    rw_arena *arena = &model->io->work;
    self->path = path;
    self->folder = rw_path_folder(arena, path);
    self->lock_path = rw_path_join(arena, self->folder, ".rewire.lock");
    for (int i = 0; i < RW_DATA_NAMES; i++)
        self->data_names[i].path = rw_path_of_data(arena, path, i);
    self->replaces = rw_os_path_status(path, &self->old);
    rw_draft_open(model, &self->model, path, self->replaces ? &self->old : NULL);
}

void rw_replacement_add_data(rw_model *model, rw_replacement *self) {
    rw_draft_open(model, &self->data, self->data_names[0].path, self->replaces ? &self->old : NULL);
}

static bool has_same_bytes(rw_model *model, int descriptor, const char *path) {
    enum { PIECE = 128 << 10 };
    char *ours = rw_arena_take(&model->io->work, 2, PIECE), *theirs = ours + PIECE;
    rw_os_status our_status, their_status;
    if (!rw_os_file_status(descriptor, &our_status) || !rw_os_path_status(path, &their_status) ||
        our_status.size != their_status.size)
        return false;
    int other = rw_os_open(path, RW_OS_READ);
    if (other < 0)
        return false;
    bool same = true;
    for (int64_t offset = 0, size = 0; same && (uint64_t)offset < our_status.size; offset += size) {
        size = rw_os_read_at(descriptor, ours, PIECE, offset);
        same = size > 0 && rw_os_read_at(other, theirs, PIECE, offset) == size &&
               memcmp(ours, theirs, (size_t)size) == 0;
    }
    rw_os_close(other);
    return same;
}

void rw_replacement_name_data(rw_model *model, rw_replacement *self) {
    lock_and_survey(model, self);
    for (rw_data_name *name = self->data_names; name < self->data_names + RW_DATA_NAMES; name++) {
        if (name->protected)
            continue;
        if (name->of_old_model && has_same_bytes(model, self->data.descriptor, name->path)) {
            rw_draft_discard(&self->data);
            self->data_path = name->path;
            return;
        }
        if (!name->of_old_model && !name->is_own && !self->data_path)
            self->data.path = self->data_path = name->path;
    }
    if (!self->data_path)
        rw_fail(&model->trap, RW_ERROR_FILE,
                "cannot write %s: every name for its external data, from %s on, is in use",
                self->path, self->data_names[0].path);
}

static void remove_superseded_data(const rw_replacement *self) {
    for (int i = 0; i < RW_DATA_NAMES; i++) {
        const rw_data_name *name = &self->data_names[i];
        if (name->of_old_model && !name->protected && name->path != self->data_path &&
            rw_os_sync_folder(self->folder))
            rw_os_remove(name->path);
    }
}

// Some of Windows' file systems cannot replace a file that is open, as the model's own is.
static void publish_model(rw_model *model, rw_replacement *self) {
    if (rw_draft_publish(&self->model))
        return;
    if (errno == EBUSY && leads_to_source(model, self->path)) {
        rw_source_detach(model);
        if (rw_draft_publish(&self->model))
            return;
    }
    rw_fail_file(model, "write", self->path);
}

// Waiting for the disk takes milliseconds, and is needed only if there is an old model to lose.
void rw_replacement_commit(rw_model *model, rw_replacement *self) {
    bool has_data = self->data.descriptor >= 0;
    if (has_data)
        rw_draft_finish(model, &self->data, self->replaces);
    rw_draft_finish(model, &self->model, self->replaces);
    if (self->lock < 0)
        lock_and_survey(model, self);
    if (has_data) {
        self->data_published = rw_draft_publish(&self->data);
        if (!self->data_published || (self->replaces && !rw_os_sync_folder(self->folder)))
            rw_fail_file(model, "write", self->data_path);
    }
    publish_model(model, self);
    self->data_published = false;
    remove_superseded_data(self);
}

void rw_replacement_end(rw_replacement *self) {
    rw_draft_discard(&self->model);
    rw_draft_discard(&self->data);
    if (self->data_published)
        rw_os_remove(self->data_path);
    if (self->lock >= 0)
        rw_os_unlock(self->lock, self->lock_path);
}
