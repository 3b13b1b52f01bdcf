#include "runtime/io/replace.h"

#include <string.h>

#include "runtime/io/file.h"

// The data file of a model that a path leads to, or NULL.
static rw_file *data_file_at(const rw_model *model, const char *path) {
    rw_os_status status;
    if (!rw_os_path_status(path, &status))
        return NULL;
    for (size_t i = 0; i < model->io->data_files.count; i++)
        if (rw_os_same_file(&model->io->data_files.items[i]->status, &status))
            return model->io->data_files.items[i];
    return NULL;
}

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
        name->of_old_model = old && data_file_at(old, name->path);
        // What a link leads to outlives it, and a model that cannot be read may need anything.
        name->protected |= old ? name->of_old_model && is_link : name->exists;
    }
    rw_model_free(old);
}

static void survey_data_names(rw_model *model, rw_replacement *self) {
    rw_io *io = model->io;
    bool in_place = is_in_place(model, self->path), any_exists = false;
    for (int i = 0; i < RW_DATA_NAMES; i++) {
        rw_data_name *name = &self->data_names[i];
        name->path = i ? rw_arena_format(&io->work, "%s.%d.data", self->path, i)
                       : rw_arena_format(&io->work, "%s.data", self->path);
        rw_os_status status;
        name->exists = rw_os_entry_status(name->path, &status);
        if (!name->exists)
            continue;
        any_exists = true;
        rw_file *own = data_file_at(model, name->path);
        if (own)
            rw_file_keep_open(model, own); // for the next save
        name->protected = (own && !in_place) || rw_os_same_file(&status, &io->source->status) ||
                          status.kind == RW_OS_FOLDER;
    }
    if (any_exists && self->replaces)
        ask_old_model(self);
}

void rw_replacement_begin(rw_model *model, rw_replacement *self, const char *path) {
    if (data_file_at(model, path))
        rw_fail(&model->trap, RW_ERROR_FILE, "cannot write %s: it is the model's external data",
                path);
    self->path = path;
    self->folder = rw_path_folder(&model->io->work, path);
    self->replaces = rw_os_path_status(path, &self->old);
    survey_data_names(model, self);
    rw_draft_open(model, &self->model, path, self->replaces ? &self->old : NULL);
}

void rw_replacement_add_data(rw_model *model, rw_replacement *self) {
    for (int i = 0; i < RW_DATA_NAMES && !self->data_path; i++)
        if (!self->data_names[i].of_old_model && !self->data_names[i].protected)
            self->data_path = self->data_names[i].path;
    if (!self->data_path)
        rw_fail(&model->trap, RW_ERROR_FILE,
                "cannot write %s: every name for its external data, from %s on, is in use",
                self->path, self->data_names[0].path);
    rw_draft_open(model, &self->data, self->data_path, self->replaces ? &self->old : NULL);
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

void rw_replacement_reuse_data(rw_model *model, rw_replacement *self) {
    for (int i = 0; i < RW_DATA_NAMES; i++) {
        const rw_data_name *name = &self->data_names[i];
        if (name->of_old_model && !name->protected &&
            has_same_bytes(model, self->data.descriptor, name->path)) {
            rw_draft_discard(&self->data);
            self->data_path = name->path;
            return;
        }
    }
}

static void remove_superseded_data(const rw_replacement *self) {
    for (int i = 0; i < RW_DATA_NAMES; i++) {
        const rw_data_name *name = &self->data_names[i];
        if (name->of_old_model && !name->protected && name->path != self->data_path &&
            rw_os_sync_folder(self->folder))
            rw_os_remove(name->path);
    }
}

// Waiting for the disk takes milliseconds, and is needed only if there is an old model to lose.
void rw_replacement_commit(rw_model *model, rw_replacement *self) {
    bool has_data = self->data.descriptor >= 0;
    if (has_data)
        rw_draft_finish(model, &self->data, self->replaces);
    rw_draft_finish(model, &self->model, self->replaces);
    if (has_data) {
        rw_draft_publish(model, &self->data);
        self->data_published = true;
        if (self->replaces && !rw_os_sync_folder(self->folder))
            rw_fail_file(model, "write", self->data_path);
    }
    rw_draft_publish(model, &self->model);
    self->data_published = false;
    remove_superseded_data(self);
}

void rw_replacement_abandon(rw_replacement *self) {
    rw_draft_discard(&self->model);
    rw_draft_discard(&self->data);
    if (self->data_published)
        rw_os_remove(self->data_path);
}
