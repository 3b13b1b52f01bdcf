#include "runtime/tracers/recorder.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rewire/rules.h"
#include "support/text.h"

// ---- Text

static void put_html(const rw_recorder *self, const char *text) {
    for (;;) {
        size_t length = strcspn(text, "<&");
        self->writer(self->payload, text, length);
        if (!text[length])
            return;
        const char *entity = text[length] == '<' ? "&lt;" : "&amp;";
        self->writer(self->payload, entity, strlen(entity));
        text += length + 1;
    }
}

void rw_put(rw_recorder *self, const char *text) {
    if (self->kind == &rw_page_record)
        put_html(self, text);
    else
        self->writer(self->payload, text, strlen(text));
    for (; self->is_copying && *text; text++)
        RW_PUSH(&self->arena, &self->copy, *text);
}

void rw_begin_copy(rw_recorder *self) {
    self->is_copying = true;
    self->copy.count = 0;
}

const char *rw_end_copy(rw_recorder *self) {
    self->is_copying = false;
    RW_PUSH(&self->arena, &self->copy, '\0');
    return self->copy.items;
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

const char *rw_loss_text(rw_recorder *self, const rw_event *miss, const char *margin) {
    if (!miss->lost)
        return "";
    size_t size = rw_value_explain(miss->lost, NULL, 0) + 1;
    char *line = rw_arena_take(&self->scratch, size, 1);
    rw_value_explain(miss->lost, line, size);
    return rw_arena_format(&self->scratch, "%s%s\n", margin, line);
}

const char *rw_legend_text(rw_recorder *self, const char *shown, const char *margin) {
    size_t size = rw_model_legend(self->model, shown, NULL, 0) + 1, count = 0;
    char *lines = rw_arena_take(&self->scratch, size, 1);
    rw_model_legend(self->model, shown, lines, size);
    for (const char *at = lines; *at; at++)
        count += *at == '\n';
    size += count * strlen(margin);
    rw_text text = rw_text_over(rw_arena_take(&self->scratch, size, 1), size);
    for (size_t length = 0; *lines; lines += length) {
        length = strcspn(lines, "\n") + 1;
        rw_text_format(&text, "%s%.*s", margin, (int)length, lines);
    }
    return text.buffer;
}

const char *rw_recorder_keep(rw_recorder *self, const char *text) {
    return text ? rw_arena_string(&self->arena, text, strlen(text)) : NULL;
}

// ---- A recorder's life

static void pass(rw_recorder *self, rw_listener *listener, const rw_event *event) {
    if (self->error.status != RW_OK)
        return;
    if (RW_CAUGHT(&self->trap, &self->error))
        return;
    self->model = event->model;
    rw_arena_mark mark = self->scratch;
    listener(self, event);
    rw_arena_rewind(&self->scratch, mark);
}

static void trace(void *recorder, const rw_event *event) {
    rw_recorder *self = recorder;
    self->heard |= event->rule != NULL;
    pass(self, self->kind->listen, event);
}

static void trace_any_rule(void *recorder, const rw_event *event) {
    pass(recorder, ((rw_recorder *)recorder)->kind->overhear, event);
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
    static const rw_record_kind *const kinds[] = {
        &rw_explanation_record, &rw_picture_record, &rw_matches_record, &rw_rewrites_record,
        &rw_report_record,      &rw_events_record,  &rw_page_record};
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
    if (self->kind->overhear)
        rw_options_add_tracer_for(options, RW_REWRITES, NULL, trace_any_rule, self);
    rw_options_add_tracer_for(options, self->kind->events, rules, trace, self);
    return self;
}

static void count_entry(void *count, const rw_entry *entry) {
    (void)entry;
    ++*(size_t *)count;
}

static void check_glob(rw_recorder *self) {
    size_t count = 0;
    const rw_pack *pack = NULL;
    for (size_t i = 0; (pack = rw_options_pack(self->options, i)); i++)
        rw_pack_list(pack, self->rules, count_entry, &count, NULL);
    if (!count && !self->heard)
        rw_fail(&self->trap, RW_ERROR_ARGUMENT, "no rule is named \"%s\"", self->rules);
}

bool rw_recorder_finish(rw_recorder *recorder, const rw_model *model, const rw_stats *stats,
                        rw_error *error) {
    recorder->model = model;
    if (recorder->error.status != RW_OK) {
        if (error)
            *error = recorder->error;
        return false;
    }
    if (RW_CAUGHT(&recorder->trap, error))
        return false;
    if (recorder->rules)
        check_glob(recorder);
    if (recorder->kind->finish)
        recorder->kind->finish(recorder, stats);
    return true;
}

void rw_recorder_free(rw_recorder *recorder) {
    if (!recorder)
        return;
    rw_arena_free(&recorder->arena);
    rw_arena_free(&recorder->scratch);
    free(recorder);
}
