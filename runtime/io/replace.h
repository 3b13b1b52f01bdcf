// Replaces a model file and its external data, so that they agree at every instant.
//
// Two files cannot be renamed at once. So the data takes a name that the old model does not use,
// the model is renamed last, and only then is the old data removed. From the choice of that name
// to the end, the folder is locked against other saves.
#pragma once

#include "runtime/io/draft.h"
#include "support/path.h"

typedef struct rw_data_name {
    const char *path;
    bool exists;
    bool is_own;       // the model being saved reads it
    bool of_old_model; // the file being replaced refers to it
    bool protected;    // something that stays may need it
} rw_data_name;

typedef struct rw_replacement {
    const char *path, *folder;
    const char *lock_path;
    int lock;      // -1 until it is held
    bool replaces; // a file was there at the start
    rw_os_status old;
    rw_data_name data_names[RW_DATA_NAMES];
    const char *data_path; // that the new model refers to
    bool data_published;
    rw_draft model, data;
} rw_replacement;

#define RW_NO_REPLACEMENT ((rw_replacement){.lock = -1, .model = RW_NO_DRAFT, .data = RW_NO_DRAFT})

// Opens `self->model`.
void rw_replacement_begin(rw_model *model, rw_replacement *self, const char *path);

// Opens `self->data`.
void rw_replacement_add_data(rw_model *model, rw_replacement *self);

// Sets `data_path`, once the data is written. If the old model has the very same, the new one will
// share its file: saving again then gives the same bytes, and not another name.
void rw_replacement_name_data(rw_model *model, rw_replacement *self);

void rw_replacement_commit(rw_model *model, rw_replacement *self);

// Unlocks the folder, and leaves it as it was unless the replacement is committed.
void rw_replacement_end(rw_replacement *self);
