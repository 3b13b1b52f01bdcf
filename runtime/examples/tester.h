// One call of rw_pack_test.
#pragma once

#include "runtime/engine/plan/entries.h"
#include "support/arena.h"

typedef struct rw_tester {
    rw_trap trap;
    rw_arena arena;
    const rw_pack *pack;
    const char *rules; // a glob, or NULL
    unsigned flags;
    rw_test_listener *listener;
    void *payload;
    bool *failed_guards; // by expression
    bool *fired_forms;

    // What the example in hand has allocated.
    rw_options *options;
    rw_model *model;
    struct rw_recorder *recorder;
    void *bytes, *expanded, *kept;
} rw_tester;

// A result that says only whose it is, and where.
rw_test_result rw_test_result_at(const rw_pack *pack, const rw_table_rule *rule, rw_index span);

// Notes that a rule has fired at the span of its event, which is that of the arm.
void rw_note_fired_arm(rw_tester *tester, const rw_table_rule *rule, rw_source_span span);

// Reports each rule or arm that has no firing example, and each guard that no example has made
// fail.
void rw_report_untried(rw_tester *tester);

typedef RW_VECTOR(const char *) rw_input_names;

// A graph as the lines of a block over these inputs, or NULL if it is too large to state.
const char *rw_graph_text(rw_arena *arena, const rw_model *model, rw_input_names inputs);
