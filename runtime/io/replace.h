// Replaces a model file and its external data, so that they agree at every instant.
//
// Two files cannot be renamed at once. So the data takes a name that the old model does not use,
// the model is renamed last, and only then is the old data removed.
#pragma once

#include "runtime/io/draft.h"

// OUT.data, OUT.1.data, and so on.
enum { RW_DATA_NAMES = 4 };

typedef struct rw_data_name {
    const char *path;
    bool exists;
    bool of_old_model; // the file being replaced refers to it
    bool protected;    // something that stays may need it
} rw_data_name;

typedef struct rw_replacement {
    const char *path, *folder;
    bool replaces; // a file is there already
    rw_os_status old;
    rw_data_name data_names[RW_DATA_NAMES];
    const char *data_path; // that the new model refers to
    bool data_published;
    rw_draft model, data;
} rw_replacement;

#define RW_NO_REPLACEMENT ((rw_replacement){.model = RW_NO_DRAFT, .data = RW_NO_DRAFT})

// Opens `self->model`.
void rw_replacement_begin(rw_model *model, rw_replacement *self, const char *path);

// Opens `self->data`, and sets `data_path`.
void rw_replacement_add_data(rw_model *model, rw_replacement *self);

// Once the data is written: if the old model has the very same, the new one will share its file.
// Saving again then gives the same bytes, and not another name.
void rw_replacement_reuse_data(rw_model *model, rw_replacement *self);

void rw_replacement_commit(rw_model *model, rw_replacement *self);

// Leaves the folder as it was, unless the replacement is committed.
void rw_replacement_abandon(rw_replacement *self);
