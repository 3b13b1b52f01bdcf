// The tracers that come with Rewire. A recorder listens to one run, and writes UTF-8 text about it.
// docs/command.md shows each kind of record.
#ifndef REWIRE_TRACERS_H
#define REWIRE_TRACERS_H

#include "rewire/rewire.h"

typedef struct rw_recorder rw_recorder;

typedef enum rw_record {
    RW_RECORD_EXPLANATION, // matches and nearest misses, by cause: rewire explain
    RW_RECORD_PICTURE,     // the first of those, for Graphviz: rewire explain --dot
    RW_RECORD_MATCHES,     // each match and its bindings, or else the nearest miss: rewire find
    RW_RECORD_REWRITES,    // each rewrite, as it happens: rewire optimize -v
    RW_RECORD_REPORT,      // counts and times, as JSON: --report
    RW_RECORD_EVENTS,      // each event as it happens, as a line of JSON: --trace
    RW_RECORD_PAGE,        // operators, rewrites and nearest misses, as HTML: --report FILE.html
} rw_record;

// Adds a recorder to the tracers of `options`, which then serve for one run. If `rules` is not
// NULL, only the rules that this glob names are recorded; without a wildcard, it also switches on a
// rule that ships off. Returns NULL if out of memory.
RW_API rw_recorder *rw_recorder_new(rw_options *options, rw_record record, const char *rules,
                                    rw_writer *writer, void *payload);

// Writes the rest of the record, after rw_optimize has returned `stats` for `model`. The options
// and their packs must still exist.
RW_API bool rw_recorder_finish(rw_recorder *recorder, const rw_model *model, const rw_stats *stats,
                               rw_error *error);

RW_API void rw_recorder_free(rw_recorder *recorder);

#endif
