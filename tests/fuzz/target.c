#include "tests/fuzz/target.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rewire/tracers.h"

enum { VARIANTS = 32 }; // most runs have no tracer, as tracing is slow

void give_up(const char *what, const char *detail) {
    fprintf(stderr, "%s: %s\n", what, detail);
    abort();
}

rw_options *options_for(const rw_pack *pack, const char *target) {
    rw_options *options = rw_options_new();
    rw_options_add_pack(options, pack);
    rw_options_set_target(options, target);
    rw_options_set_verify(options, true);
    return options;
}

static void check_text(void *payload, const char *text, size_t size) {
    (void)payload;
    if (size && memchr(text, '\x1b', size))
        give_up("a record", "it holds an escape code");
}

static void check_failure(const rw_error *error) {
    if (!*error->message || strpbrk(error->message, "\n\x1b"))
        give_up("an error is not one line of text", error->message);
    if (strstr(error->message, "the graph is broken"))
        give_up("the verifier", error->message);
}

static void save_and_reload(rw_model *model) {
    rw_error error;
    size_t size = 0;
    void *bytes = rw_model_save_memory(model, &size, &error);
    rw_model *again = bytes ? rw_model_load_memory(bytes, size, NULL, &error) : NULL;
    if (!again)
        check_failure(&error);
    if (bytes && !again && error.status == RW_ERROR_MODEL)
        give_up("the saved model does not load", error.message);
    rw_model_free(again);
    free(bytes);
}

// Rules that grow a graph for ever would take minutes to use up their budget, as each rewrite is
// verified. A run asks as each phase begins and 50 times a second, so this is a few seconds.
static bool has_run_long(void *asked) {
    return ++*(int *)asked == 250;
}

void exercise(const void *bytes, size_t size, rw_options *options, size_t variant) {
    rw_error error;
    rw_record record = variant % VARIANTS;
    rw_recorder *recorder = record <= RW_RECORD_EVENTS
                                ? rw_recorder_new(options, record, NULL, check_text, NULL)
                                : NULL;
    rw_model *model = rw_model_load_memory(bytes, size, NULL, &error);
    int asked = 0;
    if (model)
        rw_model_set_cancel(model, has_run_long, &asked);
    const rw_stats *stats = model ? rw_optimize(model, options, &error) : NULL;
    if (!stats || (recorder && !rw_recorder_finish(recorder, model, stats, &error)))
        check_failure(&error);
    else
        save_and_reload(model);
    rw_recorder_free(recorder);
    rw_model_free(model);
    rw_options_free(options);
}
