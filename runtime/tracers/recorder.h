// What the shipped tracers share: their memory, their output, and text that is safe to put in it.
#pragma once

#include "rewire/trace.h"
#include "rewire/tracers.h"
#include "support/map.h"

// One kind of record. `state_size` zeroed bytes are the recorder's `state`.
typedef struct rw_record_kind {
    size_t state_size;
    void (*listen)(rw_recorder *self, const rw_event *event);
    void (*finish)(rw_recorder *self, const rw_model *model, const rw_stats *stats); // or NULL
} rw_record_kind;

extern const rw_record_kind rw_explanation_record, rw_picture_record, rw_matches_record,
    rw_rewrites_record, rw_report_record, rw_events_record;

struct rw_recorder {
    rw_trap trap;
    rw_arena arena;
    rw_arena scratch; // rewound after each event
    rw_error error;   // a tracer cannot fail, so this waits for the end
    const rw_record_kind *kind;
    void *state;
    const rw_options *options;
    const char *rules; // a glob, or NULL
    rw_writer *writer;
    void *payload;
};

// Whether the recorder's glob admits an event.
bool rw_recorder_wants(const rw_recorder *self, const rw_event *event);

void rw_put(rw_recorder *self, const char *text);
void rw_put_format(rw_recorder *self, const char *format, ...) RW_PRINTF(2, 3);

// These return text in the scratch arena, with no control character and no broken UTF-8.
const char *rw_plain(rw_recorder *self, const char *text);
const char *rw_quoted(rw_recorder *self, const char *text);
const char *rw_node_text(rw_recorder *self, const rw_node *node);
const char *rw_value_text(rw_recorder *self, const rw_value *value);

// Text as a JSON string, or `null`. A byte that is not UTF-8 becomes U+FFFD.
const char *rw_json_string(rw_arena *arena, const char *text);

// A copy that lasts as long as the recorder; NULL stays NULL.
const char *rw_recorder_keep(rw_recorder *self, const char *text);

// "1 node", "2 nodes": the ending of a regular plural.
static inline const char *rw_plural(size_t count) {
    return count == 1 ? "" : "s";
}

// Says why each rule that the glob names has no entry in `tried`, a map of names. (untried.c)
void rw_put_untried(rw_recorder *self, const rw_map *tried, const rw_model *model,
                    const rw_stats *stats);
