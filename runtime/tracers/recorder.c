#include "runtime/tracers/recorder.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/engine/plan/plan.h"

// ---- Text

void rw_put(rw_recorder *self, const char *text) {
    self->writer(self->payload, text, strlen(text));
}

void rw_put_format(rw_recorder *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = rw_arena_take(&self->scratch, size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    rw_put(self, text);
}

static const char *escaped(rw_recorder *self, void add(rw_text *, const char *), const char *text) {
    size_t size = sizeof "\\xNN" * strlen(text) + sizeof "\"\"";
    rw_text result = rw_text_over(rw_arena_take(&self->scratch, size, 1), size);
    add(&result, text);
    return result.buffer;
}

const char *rw_plain(rw_recorder *self, const char *text) {
    return escaped(self, rw_text_add_printable, text);
}

const char *rw_quoted(rw_recorder *self, const char *text) {
    return escaped(self, rw_text_add_quoted, text);
}

const char *rw_node_text(rw_recorder *self, const rw_node *node) {
    size_t size = rw_node_describe(node, NULL, 0) + 1;
    char *text = rw_arena_take(&self->scratch, size, 1);
    rw_node_describe(node, text, size);
    return text;
}

const char *rw_value_text(rw_recorder *self, const rw_value *value) {
    size_t size = rw_value_describe(value, NULL, 0) + 1;
    char *text = rw_arena_take(&self->scratch, size, 1);
    rw_value_describe(value, text, size);
    return text;
}

const char *rw_recorder_keep(rw_recorder *self, const char *text) {
    return text ? rw_arena_string(&self->arena, text, strlen(text)) : NULL;
}

// ---- A recorder's life

bool rw_recorder_wants(const rw_recorder *self, const rw_event *event) {
    return !self->rules || !event->rule || rw_glob_names(self->rules, event->group, event->rule);
}

static void trace(void *recorder, const rw_event *event) {
    rw_recorder *self = recorder;
    if (self->error.status != RW_OK)
        return;
    if (RW_CAUGHT(&self->trap, &self->error))
        return;
    rw_arena_mark mark = self->scratch;
    self->kind->listen(self, event);
    rw_arena_rewind(&self->scratch, mark);
}

static bool allocate(rw_recorder *self, const char *rules) {
    if (RW_CAUGHT(&self->trap, NULL))
        return false;
    self->state = rw_arena_zeros(&self->arena, 1, self->kind->state_size);
    self->rules = rw_recorder_keep(self, rules);
    rw_arena_take(&self->scratch, 1, 1); // holds a block, so that no event has to allocate one
    return true;
}

rw_recorder *rw_recorder_new(rw_options *options, rw_record record, const char *rules,
                             rw_writer *writer, void *payload) {
    static const rw_record_kind *const kinds[] = {&rw_explanation_record, &rw_picture_record,
                                                  &rw_matches_record,     &rw_rewrites_record,
                                                  &rw_report_record,      &rw_events_record};
    rw_recorder *self = options ? malloc(sizeof *self) : NULL;
    if (!self)
        return NULL;
    *self = (rw_recorder){.arena.trap = &self->trap,
                          .scratch.trap = &self->trap,
                          .options = options,
                          .writer = writer,
                          .payload = payload};
    if ((size_t)record >= RW_COUNT(kinds)) {
        rw_error_set(&self->error, RW_ERROR_ARGUMENT, "there is no record of kind %d", (int)record);
        return self;
    }
    self->kind = kinds[record];
    if (!allocate(self, rules)) {
        rw_recorder_free(self);
        return NULL;
    }
    if (rules && !strpbrk(rules, "*?["))
        rw_options_enable(options, rules);
    rw_options_add_tracer(options, trace, self);
    return self;
}

bool rw_recorder_finish(rw_recorder *recorder, const rw_model *model, const rw_stats *stats,
                        rw_error *error) {
    if (recorder->error.status != RW_OK) {
        if (error)
            *error = recorder->error;
        return false;
    }
    if (RW_CAUGHT(&recorder->trap, error))
        return false;
    if (recorder->rules)
        rw_check_glob(&recorder->trap, recorder->options, recorder->rules);
    if (recorder->kind->finish)
        recorder->kind->finish(recorder, model, stats);
    return true;
}

void rw_recorder_free(rw_recorder *recorder) {
    if (!recorder)
        return;
    rw_arena_free(&recorder->arena);
    rw_arena_free(&recorder->scratch);
    free(recorder);
}
