#include "runtime/engine/attempt/tracing.h"

#include <string.h>

#include "runtime/engine/plan/entries.h"
#include "runtime/print/origins.h"
#include "runtime/print/print.h"
#include "support/os.h"

enum { TEXT_SIZE = 320 };

struct rw_tracing {
    rw_model *model;
    const rw_options *options;
    unsigned events; // that some tracer takes
    const char *phase;

    // The last attempt, if it missed.
    const rw_rule *rule;
    const rw_node *root;
    const rw_table_form *form;
    uint64_t start; // in nanoseconds

    // The furthest miss of the current attempt.
    uint64_t progress;
    rw_cause cause;
    rw_index span;
    rw_miss miss;
    const rw_value *wrong_operator; // the value whose producer was not the one expected, if so
    RW_VECTOR(const rw_node *) matched;
    size_t pattern_count;
    char expected[TEXT_SIZE], found[TEXT_SIZE];
};

const char *rw_cause_name(rw_cause cause) {
    static const char *const names[] = {"structure", "guard",      "unproved",   "shared",
                                        "target",    "assumption", "replacement"};
    return (size_t)cause < RW_COUNT(names) ? names[cause] : "";
}

rw_tracing *rw_tracing_new(rw_model *model, const rw_options *options) {
    if (!rw_option_next(options, RW_OPTION_TRACER, NULL))
        return NULL;
    rw_tracing *tracing = RW_NEW(&model->arena, rw_tracing);
    tracing->model = model;
    tracing->options = options;
    RW_EACH_OPTION(option, options, RW_OPTION_TRACER)
        tracing->events |= option->events;
    return tracing;
}

bool rw_traces_misses(const rw_tracing *tracing) {
    return tracing && tracing->events & RW_MISSES;
}

static bool takes(const rw_option *tracer, const rw_event *event) {
    return tracer->events >> event->kind & 1 &&
           (!tracer->text || !event->rule ||
            rw_glob_names(tracer->text, event->group, event->rule));
}

static void send(const rw_tracing *tracing, rw_event *event) {
    event->phase = tracing->phase;
    event->model = tracing->model;
    rw_trace_origins(tracing->model);
    RW_EACH_OPTION(option, tracing->options, RW_OPTION_TRACER)
        if (takes(option, event))
            option->tracer(option->payload, event);
}

void rw_trace_phase(rw_tracing *tracing, const char *phase) {
    tracing->phase = phase;
    if (tracing->events >> RW_EVENT_PHASE & 1)
        send(tracing, &(rw_event){.kind = RW_EVENT_PHASE});
}

void rw_trace_only_rewrites(rw_tracing *tracing) {
    tracing->events &= 1U << RW_EVENT_REWRITE;
}

void rw_trace_begin(rw_attempt *attempt) {
    rw_tracing *tracing = attempt->tracing;
    // The forms of a rule are tried one after another, and the furthest miss of them all counts.
    if (tracing->root != attempt->root || tracing->rule != attempt->rule ||
        tracing->form >= attempt->form)
        tracing->progress = 0;
    tracing->rule = attempt->rule;
    tracing->root = attempt->root;
    tracing->form = attempt->form;
    attempt->tracing->start = rw_os_nanoseconds();
}

// One node can stand for several parts of a pattern, and is listed once.
static void note_matched(const rw_attempt *attempt) {
    rw_tracing *tracing = attempt->tracing;
    tracing->matched.count = 0;
    for (size_t i = 0; i < attempt->matched_count; i++) {
        size_t at = 0;
        while (at < tracing->matched.count &&
               tracing->matched.items[at] != attempt->matched[i].node)
            at++;
        if (at == tracing->matched.count)
            RW_PUSH(&attempt->model->arena, &tracing->matched, attempt->matched[i].node);
    }
    tracing->pattern_count = tracing->matched.count + attempt->step->nodes_left;
}

// A whole match that is refused is nearer than any part of one. Of its rewrites, the one that lacks
// only an assumption says most, and one that the target cannot emit says least.
static uint64_t progress_of(const rw_attempt *attempt, rw_cause cause) {
    uint8_t kind = attempt->step->kind;
    bool whole =
        attempt->step->nodes_left == 0 && (kind == RW_STEP_ACCEPT || kind == RW_STEP_GUARD);
    uint64_t weight = cause == RW_CAUSE_ASSUMPTION ? 3 : cause == RW_CAUSE_TARGET ? 1 : 2;
    return (uint64_t)whole << 62 | (uint64_t)attempt->matched_count << 32 |
           attempt->steps_passed << 2 | weight;
}

rw_miss *rw_trace_miss(rw_attempt *attempt, rw_cause cause, rw_index span) {
    rw_tracing *tracing = attempt->tracing;
    uint64_t progress = progress_of(attempt, cause);
    if (progress <= tracing->progress || !rw_traces_misses(tracing))
        return NULL;
    tracing->progress = progress;
    tracing->cause = cause;
    tracing->span = span;
    const rw_datum *subject = &attempt->slots[attempt->step->a];
    tracing->wrong_operator =
        attempt->step->kind == RW_STEP_NODE && subject->kind == RW_DATUM_TENSOR ? subject->value
                                                                                : NULL;
    tracing->miss = (rw_miss){rw_text_over(tracing->expected, TEXT_SIZE),
                              rw_text_over(tracing->found, TEXT_SIZE), .node = attempt->root};
    note_matched(attempt);
    return &tracing->miss;
}

static bool is_listed(const char *words, const char *word) {
    size_t length = strlen(word);
    for (const char *at = words; (at = strstr(at, word)); at++)
        if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return true;
    return false;
}

bool rw_trace_widen_miss(rw_attempt *attempt, const rw_value *value, const rw_op *op) {
    rw_tracing *tracing = attempt->tracing;
    if (tracing->wrong_operator != value || tracing->progress >> 32 != attempt->matched_count ||
        !tracing->progress)
        return false;
    char name[TEXT_SIZE];
    rw_text text = rw_text_over(name, sizeof name);
    rw_print_op(&text, op);
    if (!is_listed(tracing->expected, name))
        rw_text_format(&tracing->miss.expected, " or %s", name);
    return true;
}

static const rw_value *lost_at(const rw_node *node) {
    for (size_t i = 0; i < node->input_count + node->output_count; i++) {
        const rw_value *value =
            i < node->input_count ? rw_operand(node, i) : rw_result(node, i - node->input_count);
        if (rw_facts_are_lost(value))
            return value;
    }
    return NULL;
}

static const rw_value *find_lost(const rw_tracing *tracing) {
    const rw_value *lost = lost_at(tracing->miss.node);
    for (size_t i = 0; !lost && i < tracing->matched.count; i++)
        lost = lost_at(tracing->matched.items[i]);
    return lost;
}

static void describe_miss(const rw_attempt *attempt, rw_event *event) {
    const rw_tracing *tracing = attempt->tracing;
    event->span = rw_pack_span(attempt->tables, tracing->span);
    event->cause = tracing->cause;
    event->node = tracing->miss.node;
    event->other_user = tracing->miss.other_user;
    event->expected = *tracing->expected ? tracing->expected : NULL;
    event->found = *tracing->found ? tracing->found : NULL;
    event->message = tracing->miss.message;
    event->lost = tracing->cause == RW_CAUSE_UNPROVED ? find_lost(tracing) : NULL;
}

static void describe_match(const rw_attempt *attempt, rw_event *event) {
    rw_arena *scratch = &attempt->model->scratch;
    rw_range variables = attempt->form->variables;
    rw_binding *bindings = RW_ARRAY(scratch, rw_binding, variables.count);
    for (size_t i = 0; i < variables.count; i++) {
        const rw_table_variable *variable = &attempt->tables->variables[variables.first + i];
        rw_datum datum = attempt->slots[variable->slot];
        rw_text text = rw_text_over(rw_arena_take(scratch, TEXT_SIZE, 1), TEXT_SIZE);
        rw_datum_print(&text, datum);
        bindings[i] = (rw_binding){attempt->tables->strings[variable->name], text.buffer,
                                   datum.kind == RW_DATUM_TENSOR ? datum.value : NULL};
    }
    event->bindings = bindings;
    event->binding_count = variables.count;
}

static void describe_rewrite(const rw_attempt *attempt, rw_event *event) {
    size_t count = attempt->replacements.count;
    const rw_value **values = RW_ARRAY(&attempt->model->scratch, const rw_value *, 2 * count);
    for (size_t i = 0; i < count; i++) {
        values[i] = attempt->replacements.items[i].old;
        values[count + i] = attempt->replacements.items[i].value;
    }
    event->old_values = values;
    event->new_values = values + count;
    event->value_count = count;
    event->made = (const rw_node *const *)attempt->made.items;
    event->made_count = attempt->made.count;
}

void rw_trace_send(rw_attempt *attempt, rw_event_kind kind) {
    rw_tracing *tracing = attempt->tracing;
    if (kind != RW_EVENT_MISS)
        tracing->root = NULL;
    if (!(tracing->events >> kind & 1))
        return;
    uint64_t now = rw_os_nanoseconds();
    if (kind != RW_EVENT_MISS)
        note_matched(attempt);
    rw_event event = {
        .kind = kind,
        .rule = attempt->rule->stats.name,
        .group = attempt->tables->strings[attempt->rule->table->group],
        .span = rw_pack_span(attempt->tables, attempt->step->flags & RW_STEP_ARM
                                                  ? attempt->step->span
                                                  : attempt->rule->table->span),
        .root = attempt->root,
        .matched = tracing->matched.items,
        .matched_count = tracing->matched.count,
        .pattern_count = tracing->pattern_count,
        .seconds = (double)(now - tracing->start) / 1e9,
    };
    if (kind == RW_EVENT_MISS)
        describe_miss(attempt, &event);
    else if (kind == RW_EVENT_MATCH)
        describe_match(attempt, &event);
    else
        describe_rewrite(attempt, &event);
    send(tracing, &event);
}
