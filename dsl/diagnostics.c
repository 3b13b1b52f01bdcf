#include "dsl/diagnostics.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "support/excerpt.h"

enum { MAX_ERRORS = 20, MAX_WARNINGS = 50, MESSAGE_BYTES = 600, REPORT_BYTES = 8192 };

static const char *const code_names[] = {
#define X(constant, code) code,
    RW_ERROR_CODES(X) RW_WARNING_CODES(X)
#undef X
};

const char *rw_code_name(rw_code code) {
    return code_names[code];
}

static void append(rw_diagnostics *diagnostics, const char *text) {
    const char *before = diagnostics->text ? diagnostics->text : "";
    diagnostics->text = rw_arena_format(diagnostics->arena, "%s%s", before, text);
}

void rw_diagnostics_stop(rw_diagnostics *diagnostics) {
    rw_fail(diagnostics->arena->trap, diagnostics->status, "%s", diagnostics->first_error);
}

static rw_status status_of(rw_code code) {
    switch (code) {
    case RW_CODE_FILE: return RW_ERROR_FILE;
    case RW_CODE_LIMIT: return RW_ERROR_LIMIT;
    default: return RW_ERROR_RULES;
    }
}

static void add_excerpt(rw_text *text, rw_span span) {
    rw_source_line line = rw_source_line_of(span);
    rw_text_add_excerpt(text, (rw_excerpt){span.source->text + line.start, line.length, line.number,
                                           span.start - line.start, span.end - span.start});
    rw_text_add(text, "\n");
}

static void add_headline(rw_diagnostics *diagnostics, rw_text *report, rw_code code,
                         const char *place, const char *message) {
    bool is_error = code < RW_FIRST_WARNING;
    rw_text_add_printable(report, place);
    rw_text_format(report, ": %s[%s]: ", is_error ? "error" : "warning", code_names[code]);
    rw_text_add_printable(report, message);
    if (is_error && !diagnostics->first_error) {
        diagnostics->first_error = rw_arena_format(diagnostics->arena, "%s", report->buffer);
        diagnostics->status = status_of(code);
    }
    rw_text_add(report, "\n");
}

static void publish(rw_diagnostics *diagnostics, rw_code code, const rw_text *report) {
    append(diagnostics, report->buffer);
    if (code >= RW_FIRST_WARNING) {
        if (++diagnostics->warnings == MAX_WARNINGS)
            append(diagnostics, "further warnings are not shown\n");
    } else if (++diagnostics->errors == MAX_ERRORS) {
        append(diagnostics, "too many errors; stopping here\n");
        rw_diagnostics_stop(diagnostics);
    }
}

static bool was_shown(const rw_diagnostics *diagnostics, rw_code code, rw_span span) {
    for (size_t i = 0; i < diagnostics->shown.count; i++) {
        const rw_diagnostic *shown = &diagnostics->shown.items[i];
        if (shown->code == code && shown->span.source == span.source &&
            shown->span.start == span.start && shown->span.end == span.end)
            return true;
    }
    return false;
}

void rw_diagnose(rw_diagnostics *diagnostics, rw_code code, rw_span span, const char *format, ...) {
    if (code < RW_FIRST_WARNING)
        diagnostics->faults++;
    else if (diagnostics->warnings == MAX_WARNINGS)
        return;
    if (was_shown(diagnostics, code, span))
        return;
    rw_arena *arena = diagnostics->arena;
    char message[MESSAGE_BYTES], buffer[REPORT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    bool is_inlined = diagnostics->inlined_at && code < RW_FIRST_WARNING;
    RW_PUSH(arena, &diagnostics->shown,
            (rw_diagnostic){code, span, is_inlined ? *diagnostics->inlined_at : (rw_span){0},
                            span.source->name, rw_arena_format(arena, "%s", message)});
    rw_text report = rw_text_over(buffer, sizeof buffer);
    add_headline(diagnostics, &report, code, rw_source_position(arena, span), message);
    add_excerpt(&report, span);
    if (is_inlined) {
        rw_text_add_printable(&report, rw_source_position(arena, *diagnostics->inlined_at));
        rw_text_add(&report, ": note: reached from here\n");
        add_excerpt(&report, *diagnostics->inlined_at);
    }
    publish(diagnostics, code, &report);
}

void rw_diagnose_file(rw_diagnostics *diagnostics, rw_code code, const char *name,
                      const char *message) {
    char buffer[REPORT_BYTES];
    rw_text report = rw_text_over(buffer, sizeof buffer);
    diagnostics->faults++;
    RW_PUSH(diagnostics->arena, &diagnostics->shown,
            (rw_diagnostic){code, .file = name, .message = message});
    add_headline(diagnostics, &report, code, name, message);
    publish(diagnostics, code, &report);
}

enum { LONGEST_SPELLING = 48 };

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

// Insertions, deletions, changes and swaps of neighbours, ignoring the case of letters.
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    uint8_t cost[LONGEST_SPELLING + 1][LONGEST_SPELLING + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;
            if (i && j) {
                best = cost[i - 1][j - 1] + ((a[i - 1] | 0x20) != (b[j - 1] | 0x20));
                best = smaller(best, smaller(cost[i - 1][j], cost[i][j - 1]) + 1);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = smaller(best, cost[i - 2][j - 2] + 1U);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a_length][b_length];
}

static size_t spelling_length(const char *name) {
    const char *end = memchr(name, '\0', LONGEST_SPELLING);
    return end ? (size_t)(end - name) : LONGEST_SPELLING;
}

void rw_spelling_offer(rw_spelling *spelling, const char *name) {
    size_t length = spelling_length(name);
    size_t wrong_length = spelling_length(spelling->wrong);
    if (length == LONGEST_SPELLING || wrong_length == LONGEST_SPELLING ||
        strcmp(name, spelling->wrong) == 0)
        return;
    size_t distance = edit_distance(spelling->wrong, wrong_length, name, length);
    // An abbreviation such as LayerNorm is a likely slip, though it is many edits away.
    if (wrong_length >= 3 && strncmp(name, spelling->wrong, wrong_length) == 0)
        distance = smaller(distance, wrong_length / 3);
    if (distance <= wrong_length / 3 && (!spelling->closest || distance < spelling->distance)) {
        spelling->closest = name;
        spelling->distance = distance;
    }
}

const char *rw_spelling_hint(const rw_spelling *spelling, rw_arena *arena) {
    return spelling->closest ? rw_arena_format(arena, "; did you mean `%s`?", spelling->closest)
                             : "";
}
