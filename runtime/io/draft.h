// A file that is written out of sight, and then takes its name in one step.
#pragma once

#include "runtime/io/state.h"

typedef struct rw_draft {
    const char *path; // the name that it is to take
    const char *temporary_path;
    int descriptor; // -1 if there is none
    bool named;     // by `temporary_path`
} rw_draft;

#define RW_NO_DRAFT ((rw_draft){.descriptor = -1})

// It takes the permissions of `like`, and if allowed its owner, unless that is NULL.
void rw_draft_open(rw_model *model, rw_draft *draft, const char *path, const rw_os_status *like);

// Closes the draft, after the last chance of a write error. `durable` waits for the disk.
void rw_draft_finish(rw_model *model, rw_draft *draft, bool durable);

// Fails as rw_os_rename does.
bool rw_draft_publish(rw_draft *draft);

// Does nothing to a draft that is published.
void rw_draft_discard(rw_draft *draft);
