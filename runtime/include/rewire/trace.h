// The events that a run sends to its tracers. An event, and the text and arrays that it points to,
// last until the tracer returns. A tracer may read the graph, and never changes the result.
#ifndef REWIRE_TRACE_H
#define REWIRE_TRACE_H

#include "rewire/rewire.h"

typedef enum rw_event_kind {
    RW_EVENT_PHASE,   // a phase begins
    RW_EVENT_MISS,    // a rule was tried at a node; this is the furthest that it got
    RW_EVENT_MATCH,   // a rule that has no `rewrite` matched
    RW_EVENT_REWRITE, // a rule is about to fire: the old and the new nodes are both in the graph
} rw_event_kind;

typedef enum rw_cause {
    RW_CAUSE_STRUCTURE,   // another operator, operand, attribute, type or shape
    RW_CAUSE_GUARD,       // a `where` is false
    RW_CAUSE_UNPROVED,    // it may be true, but the facts do not show it
    RW_CAUSE_SHARED,      // a value inside the match has another user
    RW_CAUSE_TARGET,      // the target and opset lack an operator, or this form of it
    RW_CAUSE_ASSUMPTION,  // an assumption was not granted
    RW_CAUSE_REPLACEMENT, // the replacement would change a type or shape, or nothing, or loop
} rw_cause;

typedef struct rw_source_span {
    const char *file;
    const char *text;      // the whole line, without its ending
    uint32_t line;         // from 1
    uint32_t start, width; // in bytes of `text`, from 0
} rw_source_span;

typedef struct rw_binding {
    const char *name;
    const char *text;      // in .rw notation
    const rw_value *value; // NULL unless it is a tensor
} rw_binding;

// Members may be added at the end.
struct rw_event {
    rw_event_kind kind;
    const char *phase;

    // Every kind but RW_EVENT_PHASE.
    const char *rule, *group;
    rw_source_span span; // the step that failed, or the rule's name
    const rw_node *root;
    const rw_node *const *matched;
    size_t matched_count;
    size_t pattern_count; // the nodes in the pattern, if the match had gone on by the shortest way
    double seconds;

    // RW_EVENT_MISS. Text is NULL where it does not apply.
    rw_cause cause;
    const rw_node *node;       // where it failed
    const rw_node *other_user; // for RW_CAUSE_SHARED; NULL if that user is the graph's output
    const char *expected, *found;
    const char *message; // a guard's, or the assumption's name

    // RW_EVENT_MATCH.
    const rw_binding *bindings;
    size_t binding_count;

    // RW_EVENT_REWRITE.
    const rw_node *const *made;
    size_t made_count;
    const rw_value *const *old_values, *const *new_values;
    size_t value_count;

    const rw_model *model;
    const rw_value *lost; // for RW_CAUSE_UNPROVED: a value there of unknown type or rank, or NULL
};

// One line that names the node where a value's type or rank was lost, and why; nothing if both are
// known. It is returned as by snprintf.
RW_API size_t rw_value_explain(const rw_value *value, char *buffer, size_t size);

// The meaning of the names that Rewire made up, such as `_d12`, in text that it has `shown` of a
// model during a traced run. It is whole lines, returned as by snprintf.
RW_API size_t rw_model_legend(const rw_model *model, const char *shown, char *buffer, size_t size);

// Sets of kinds of event.
enum {
    RW_PHASES = 1 << RW_EVENT_PHASE,
    RW_MISSES = 1 << RW_EVENT_MISS,
    RW_MATCHES = 1 << RW_EVENT_MATCH,
    RW_REWRITES = 1 << RW_EVENT_REWRITE,
};

// As rw_options_add_tracer, for some kinds of event and, unless `rules` is NULL, for the rules that
// this glob names. Misses are costly: to find them, a run must try every rule at every node.
RW_API void rw_options_add_tracer_for(rw_options *options, unsigned events, const char *rules,
                                      rw_tracer *tracer, void *payload);

// "structure", "guard", "unproved", "shared", "target", "assumption" or "replacement".
RW_API const char *rw_cause_name(rw_cause cause);

#endif
