#include "runtime/engine/plan/options.h"

#include <stdlib.h>
#include <string.h>

rw_options *rw_options_new(void) {
    rw_options *options = calloc(1, sizeof *options);
    if (options)
        options->arena.trap = &options->trap;
    return options;
}

void rw_options_free(rw_options *options) {
    if (options)
        rw_arena_free(&options->arena);
    free(options);
}

static void store(rw_options *options, rw_option option) {
    if (option.text)
        option.text = rw_arena_string(&options->arena, option.text, strlen(option.text));
    RW_PUSH(&options->arena, &options->given, option);
}

static void add(rw_options *options, rw_option option) {
    if (!options)
        return;
    if (RW_CAUGHT(&options->trap, NULL))
        options->out_of_memory = true;
    else
        store(options, option);
}

void rw_options_add_pack(rw_options *options, const rw_pack *pack) {
    add(options, (rw_option){RW_OPTION_PACK, .pack = pack});
}

const rw_pack *rw_options_pack(const rw_options *options, size_t index) {
    if (options)
        RW_EACH_OPTION(option, options, RW_OPTION_PACK)
            if (!index--)
                return option->pack;
    return NULL;
}

void rw_options_set_target(rw_options *options, const char *target) {
    add(options, (rw_option){RW_OPTION_TARGET, .text = target});
}

void rw_options_set_opset(rw_options *options, int64_t opset) {
    add(options, (rw_option){RW_OPTION_OPSET, .number = opset});
}

void rw_options_assume(rw_options *options, const char *assumption) {
    add(options, (rw_option){RW_OPTION_ASSUME, .text = assumption});
}

void rw_options_only(rw_options *options, const char *glob) {
    add(options, (rw_option){RW_OPTION_ONLY, .text = glob});
}

void rw_options_disable(rw_options *options, const char *glob) {
    add(options, (rw_option){RW_OPTION_DISABLE, .text = glob});
}

void rw_options_enable(rw_options *options, const char *glob) {
    add(options, (rw_option){RW_OPTION_ENABLE, .text = glob});
}

void rw_options_stop_after(rw_options *options, const char *phase) {
    add(options, (rw_option){RW_OPTION_STOP_AFTER, .text = phase});
}

void rw_options_add_tracer(rw_options *options, rw_tracer *tracer, void *payload) {
    rw_options_add_tracer_for(options, RW_PHASES | RW_MISSES | RW_MATCHES | RW_REWRITES, NULL,
                              tracer, payload);
}

void rw_options_add_tracer_for(rw_options *options, unsigned events, const char *rules,
                               rw_tracer *tracer, void *payload) {
    add(options, (rw_option){RW_OPTION_TRACER, rules, .tracer = tracer, .events = events,
                             .payload = payload});
}

void rw_options_add_guard(rw_options *options, const char *name, rw_guard *guard, void *payload) {
    add(options, (rw_option){RW_OPTION_GUARD, .text = name, .guard = guard, .payload = payload});
}

void rw_options_set_with_bodies(rw_options *options, bool with_bodies) {
    if (options)
        options->bodies = with_bodies ? RW_BODIES_AS_FUNCTIONS : RW_BODIES_LEFT_OUT;
}

void rw_options_set_verify(rw_options *options, bool verify) {
    if (options)
        options->verify = verify;
}

void rw_options_dim(rw_options *options, const char *dim) {
    add(options, (rw_option){RW_OPTION_DIM, .text = dim});
}

void rw_options_shape(rw_options *options, const char *shape) {
    add(options, (rw_option){RW_OPTION_SHAPE, .text = shape});
}

void rw_options_keep(rw_options *options, const char *name) {
    add(options, (rw_option){RW_OPTION_KEEP, .text = name});
}

void rw_options_slice(rw_options *options, const char *slice) {
    add(options, (rw_option){RW_OPTION_SLICE, .text = slice});
}

void rw_options_set_freeze_defaults(rw_options *options, bool freeze) {
    if (options)
        options->freeze_defaults = freeze;
}

const rw_option *rw_option_next(const rw_options *options, rw_option_kind kind,
                                const rw_option *option) {
    size_t next = option ? (size_t)(option - options->given.items) + 1 : 0;
    for (; next < options->given.count; next++)
        if (options->given.items[next].kind == kind)
            return &options->given.items[next];
    return NULL;
}
