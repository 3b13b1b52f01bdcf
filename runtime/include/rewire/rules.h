// What a pack of rules holds, and the examples that stand in its rules.
#ifndef REWIRE_RULES_H
#define REWIRE_RULES_H

#include "rewire/trace.h"

// ---- Listing

typedef enum rw_entry_kind {
    RW_ENTRY_PHASE,
    RW_ENTRY_RULE,
    RW_ENTRY_ASSUMPTION,
    RW_ENTRY_GUARD, // an `extern fn` that a rule calls, once for each call
    RW_ENTRY_TARGET,
    RW_ENTRY_DISABLE, // its name is a glob of rules, and its doc the reason
    RW_ENTRY_ENABLE,
} rw_entry_kind;

// Kinds and members may be added at the end. The text lasts as long as the pack.
typedef struct rw_entry {
    rw_entry_kind kind;
    const char *name;
    const char *doc; // its `///` comment, or ""

    // RW_ENTRY_RULE.
    const char *group, *phase;
    const char *off;          // why it ships switched off, or NULL
    const char *const *roots; // the operators that its pattern ends in, until the lister returns
    size_t root_count;

    // RW_ENTRY_ASSUMPTION.
    bool takes_number;

    // The target that a rule's phase is for, that a DISABLE or ENABLE stands in, or that a TARGET
    // extends. NULL if there is none.
    const char *target;

    // RW_ENTRY_RULE.
    bool is_on;          // under the options of rw_options_list; or else, whether it has no `off`
    const char *tunable; // the choice that it is part of, if it is a matter of speed; or NULL
    double tolerance;    // by which it says that it rounds differently, or 0
} rw_entry;

typedef void rw_lister(void *payload, const rw_entry *entry);

// Passes each entry to `lister`, kind by kind. With a glob in `rules`, it passes only the rules
// that this names. Fails if the library cannot read the pack's tables.
RW_API bool rw_pack_list(const rw_pack *pack, const char *rules, rw_lister *lister, void *payload,
                         rw_error *error);

// Passes to `lister` each rule that a run with these options has, or would have with
// rw_options_enable: not those that a later pack replaces, or that are for another target. Fails
// on a target or a glob that names nothing.
RW_API bool rw_options_list(const rw_options *options, rw_lister *lister, void *payload,
                            rw_error *error);

// A rule's file name and numbered lines, as far as the pack has kept them, which is not its
// examples. It is returned as by snprintf, and is empty if the pack has no such rule.
RW_API size_t rw_pack_source(const rw_pack *pack, const char *rule, char *buffer, size_t size);

// ---- Testing

typedef enum rw_test_result_kind {
    RW_RESULT_PASSED,        // an example fired, or refused, as it should
    RW_RESULT_FAILED,        // it did not, or could not be run
    RW_RESULT_UNTRIED_RULE,  // a rule has no `fires` example
    RW_RESULT_UNTRIED_GUARD, // no `refuses` example makes a guard fail
} rw_test_result_kind;

// Members may be added at the end. A result lasts until the listener returns.
typedef struct rw_test_result {
    rw_test_result_kind kind;
    const char *rule, *group;
    rw_source_span span;     // the example, the rule's name or the guard
    const char *problem;     // one line; "" if it passed
    const char *explanation; // what the rule of a failed example did, in whole lines; or ""

    // Of an example.
    bool fires;
    int64_t opset;
    const char *target;
    const char *const *assumptions; // each "NAME" or "NAME=N"
    size_t assumption_count;

    // With RW_WITH_MODELS, if they could be built: the example as an ONNX file, and, if it has
    // private operators, the same with their bodies in their place. Otherwise NULL.
    const void *model, *expanded;
    size_t model_size, expanded_size;

    double tolerance; // of the rule, or 0

    // Of a `fires` example that fired, unless it is too large: the graph that the rule left, as the
    // lines of a block. If the example failed, it states another. Otherwise NULL.
    const char *graph;
    bool states_graph;
    rw_source_span body_end, end; // the last braces of its body, and of all of it

    int64_t new_opset; // to which the rule raises the example, or 0
} rw_test_result;

typedef void rw_test_listener(void *payload, const rw_test_result *result);

enum { RW_WITH_MODELS = 1 };

// Runs the examples of the rules that the glob `rules` names, or of all if it is NULL, and then
// reports what they leave untried. A failed example is a result, and no error. The pack must have
// been compiled with rw_compiler_keep_examples. Every `extern fn` is taken to hold.
RW_API bool rw_pack_test(const rw_pack *pack, const char *rules, unsigned flags,
                         rw_test_listener *listener, void *payload, rw_error *error);

#endif
