// The parts of `rewire optimize`.
#pragma once

#include "tools/command.h"

struct request {
    const char *input, *output, *report, *trace;
    const char *feeds, *tolerance; // for --verify
    bool dry_run, verbose, quiet, verify;
};

// These return the exit status.

// Rewrites one model with the session's options, which are those of the flags `given`.
// (optimize.c)
int optimize_model(struct session *session, const struct request *request, flags given);

// Does so for each model in a folder, and copies the other files. (folder.c)
int optimize_folder(struct session *session, const struct request *request);

// ---- Saving (saving.c)

// Shows progress on a terminal if it takes long, and stores how many bytes it wrote.
bool save_model(rw_model *model, const char *path, uint64_t *size, rw_error *error);

// Has the Python package compare the session's model with the one that it was loaded from.
int verify_model(struct session *session, const struct request *request, flags given);

// ---- The summary (summary.c, advice.c)

typedef RW_VECTOR(const char *) lines;

struct summary {
    const rw_stats *stats;
    uint64_t size_before, size_after; // 0 if unknown
    lines advice;
};

// What can be said only while the input is as it was, as a save may replace it.
struct summary begin_summary(struct session *session, const rw_stats *stats, flags given);
void print_summary(struct session *session, const struct summary *summary, FILE *stream);

// Runs the rules again under other flags, and says which of those would gain more.
lines find_advice(struct session *session, const rw_stats *stats, flags given);
