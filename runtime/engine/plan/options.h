// What a caller asked of a run. Nothing is checked until the run is planned.
#pragma once

#include "rewire/trace.h"
#include "support/arena.h"

typedef enum rw_option_kind {
    RW_OPTION_PACK,
    RW_OPTION_TARGET,
    RW_OPTION_ASSUME,
    RW_OPTION_ONLY,
    RW_OPTION_DISABLE,
    RW_OPTION_ENABLE,
    RW_OPTION_STOP_AFTER,
    RW_OPTION_TRACER,
    RW_OPTION_GUARD,
    RW_OPTION_DIM,
    RW_OPTION_SHAPE,
    RW_OPTION_KEEP,
    RW_OPTION_SLICE,
    RW_OPTION_OPSET,
} rw_option_kind;

typedef struct rw_option {
    rw_option_kind kind;
    const char *text;
    const rw_pack *pack;
    rw_tracer *tracer;
    unsigned events; // that the tracer takes, of the rules that `text` names
    rw_guard *guard;
    void *payload;
    int64_t number;
} rw_option;

// What becomes of the bodies of operators that are not private.
typedef enum rw_bodies {
    RW_BODIES_LEFT_OUT,
    RW_BODIES_AS_FUNCTIONS,
    RW_BODIES_IN_PLACE, // of their nodes, and no rule runs
} rw_bodies;

struct rw_options {
    rw_trap trap;
    rw_arena arena;
    RW_VECTOR(rw_option) given; // in order
    bool *failed_guards;        // see rw_options_watch_guards
    rw_bodies bodies;
    bool verify;
    bool freeze_defaults;
    bool out_of_memory;
};

// The option of this kind after `option`, or the first if that is NULL. NULL after the last.
const rw_option *rw_option_next(const rw_options *options, rw_option_kind kind,
                                const rw_option *option);

#define RW_EACH_OPTION(option, options, kind)                                                      \
    for (const rw_option *(option) = NULL; ((option) = rw_option_next(options, kind, option));)
