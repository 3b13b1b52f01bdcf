// What the shipped tracers share: their memory, their output, and text that is safe to put in it.
#pragma once

#include "rewire/trace.h"
#include "rewire/tracers.h"
#include "support/map.h"

typedef void rw_listener(rw_recorder *self, const rw_event *event);

// One kind of record. `state_size` zeroed bytes are the recorder's `state`.
typedef struct rw_record_kind {
    size_t state_size;
    unsigned events; // of the recorder's rules, for `listen`
    rw_listener *listen;
    void (*finish)(rw_recorder *self, const rw_stats *stats); // or NULL
    rw_listener *overhear; // first takes the rewrites of every rule; or NULL
} rw_record_kind;

enum { RW_ATTEMPTS = RW_MISSES | RW_MATCHES | RW_REWRITES };

extern const rw_record_kind rw_explanation_record, rw_picture_record, rw_matches_record,
    rw_rewrites_record, rw_report_record, rw_events_record, rw_page_record;

struct rw_recorder {
    rw_trap trap;
    rw_arena arena;
    rw_arena scratch; // rewound after each event
    rw_error error;   // a tracer cannot fail, so this waits for the end
    const rw_record_kind *kind;
    void *state;
    const rw_options *options;
    const rw_model *model;
    const char *rules; // a glob, or NULL
    bool heard;        // of such a rule, which may be a body, and so in no list
    bool is_copying;
    RW_VECTOR(char) copy;
    rw_writer *writer;
    void *payload;
};

// In a page, these escape what would be markup.
void rw_put(rw_recorder *self, const char *text);
void rw_put_format(rw_recorder *self, const char *format, ...) RW_PRINTF(2, 3);

// Keeps all that is put in between, for its legend. The copy lasts until the next is begun.
void rw_begin_copy(rw_recorder *self);
const char *rw_end_copy(rw_recorder *self);

// These return text in the scratch arena, with no control character and no broken UTF-8.
const char *rw_plain(rw_recorder *self, const char *text);
const char *rw_quoted(rw_recorder *self, const char *text);
const char *rw_node_text(rw_recorder *self, const rw_node *node);
const char *rw_value_text(rw_recorder *self, const rw_value *value);

// Whole lines that start with `margin`: why a miss's facts were lost, if they were; and the meaning
// of the names in `shown` that Rewire made up.
const char *rw_loss_text(rw_recorder *self, const rw_event *miss, const char *margin);
const char *rw_legend_text(rw_recorder *self, const char *shown, const char *margin);

// A copy that lasts as long as the recorder; NULL stays NULL.
const char *rw_recorder_keep(rw_recorder *self, const char *text);

// "1 node", "2 nodes": the ending of a regular plural.
static inline const char *rw_plural(size_t count) {
    return count == 1 ? "" : "s";
}

// Says why each rule that the glob names has no entry in `tried`, a map of names. (untried.c)
void rw_put_untried(rw_recorder *self, const rw_map *tried, const rw_stats *stats);
