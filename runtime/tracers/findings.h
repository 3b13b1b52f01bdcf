// What became of each rule at each node, boiled down to what a rule's author wants to hear.
#pragma once

#include "runtime/tracers/recorder.h"

typedef struct rw_findings rw_findings;

// The end of one attempt. Its text is written at once, as the graph will go on changing.
typedef struct rw_outcome {
    rw_findings *rule;
    rw_event event; // its matched nodes and `span` still hold; its other pointers may not
    const char *text;
    const char *reason;       // of a miss, if `text` is that of `rewire explain`
    const char *rewritten_by; // the rule that later took most of its nodes away
    size_t alike;             // misses that it stands for, itself included
} rw_outcome;

typedef RW_VECTOR(rw_outcome *) rw_outcomes;

struct rw_findings {
    const char *name;
    size_t order;        // in which rules were first tried
    rw_outcomes matches; // in order
    rw_outcomes misses;  // one of each kind, the most promising first
    size_t miss_count;
};

// A recorder's state.
typedef struct rw_survey {
    RW_VECTOR(rw_findings *) rules; // by their best miss, and then by `order`
    rw_map rule_names;
    rw_outcomes tried;
    rw_map last_outcomes, takers, kinds;
} rw_survey;

// Notes the nodes that a rewrite takes away.
void rw_survey_overhear(rw_recorder *self, const rw_event *event);

// Returns the event's outcome, for the caller to give its text, or NULL if it needs none.
rw_outcome *rw_survey_note(rw_recorder *self, const rw_event *event);

// Fills in each rule's misses, and ranks them.
rw_survey *rw_survey_conclude(rw_recorder *self);

// Whether nothing but the root's operator was right.
bool rw_miss_is_hopeless(const rw_event *miss);

// Whether a miss is worth showing to someone who did not ask about its rule.
bool rw_miss_is_promising(const rw_outcome *miss);

// ---- explain.c

// Notes an event, and gives its outcome the text that `rewire explain` shows.
void rw_explain_event(rw_recorder *self, const rw_event *event);
void rw_put_miss(rw_recorder *self, const rw_outcome *miss);

// A node's name, or if it has none, its result.
const char *rw_place_of(rw_recorder *self, const rw_node *node);

// What went wrong, in a few words and then in full.
const char *rw_miss_title(const rw_event *miss);
const char *rw_miss_reason(rw_recorder *self, const rw_event *miss);
