// Says what a failed step or guard expected, and what it found. Only a traced run comes here.
#include <string.h>

#include "runtime/engine/attempt/params.h"
#include "runtime/engine/attempt/tracing.h"
#include "runtime/print/print.h"

static bool writes(const rw_table_step *step, rw_index slot) {
    switch (step->kind) {
    case RW_STEP_PAIR:
    case RW_STEP_SPLIT: return step->b == slot || step->c == slot;
    case RW_STEP_EQUAL:
    case RW_STEP_LET:
    case RW_STEP_GUARD: return false;
    default: return step->c == slot && slot != 0;
    }
}

// The step before `step` that bound a slot from another, or NULL.
static const rw_table_step *source_of(const rw_attempt *attempt, const rw_table_step *step,
                                      rw_index slot) {
    const rw_table_step *first = &attempt->tables->steps[attempt->form->steps.first];
    while (step != first)
        if (writes(--step, slot) && attempt->slots[step->a].kind != RW_DATUM_UNBOUND)
            return step;
    return NULL;
}

// The node whose operand, attribute or result a step was testing.
static const rw_node *node_under_test(const rw_attempt *attempt) {
    const rw_table_step *step = attempt->step;
    while (step && attempt->slots[step->a].kind != RW_DATUM_NODE)
        step = source_of(attempt, step, step->a);
    return step ? attempt->slots[step->a].node : attempt->root;
}

// The tensor whose shape, or a part of it, a step was testing, or NULL.
static const rw_value *shape_under_test(const rw_attempt *attempt) {
    const rw_table_step *step = attempt->step;
    while ((step = source_of(attempt, step, step->a)) && step->kind != RW_STEP_SHAPE)
        if (attempt->slots[step->a].kind != RW_DATUM_LIST)
            return NULL;
    const rw_datum *tensor = step ? &attempt->slots[step->a] : NULL;
    return tensor && tensor->kind == RW_DATUM_TENSOR ? tensor->value : NULL;
}

static void describe_producer(rw_miss *miss, const rw_attempt *attempt, rw_datum subject) {
    const rw_node *producer = subject.kind == RW_DATUM_TENSOR ? subject.value->producer : NULL;
    if (!producer) {
        if (subject.kind == RW_DATUM_TENSOR)
            rw_text_add(&miss->found, subject.value->constant ? "the constant " : "the input ");
        rw_datum_print(&miss->found, subject);
        return;
    }
    miss->node = producer;
    if (producer->outputs[0] != subject.value)
        rw_text_add(&miss->found, "a later result of ");
    rw_print_op(&miss->found, producer->op);
    if (producer->graph != attempt->root->graph)
        rw_text_add(&miss->found, " in an outer graph");
}

static const char *variable_name(const rw_attempt *attempt, rw_index slot) {
    rw_range variables = attempt->form->variables;
    for (size_t i = 0; i < variables.count; i++)
        if (attempt->tables->variables[variables.first + i].slot == slot)
            return attempt->tables->strings[attempt->tables->variables[variables.first + i].name];
    return NULL;
}

static void describe_binding(rw_text *text, const rw_attempt *attempt, rw_index slot) {
    const char *name = variable_name(attempt, slot);
    if (attempt->slots[slot].kind == RW_DATUM_UNBOUND) {
        rw_text_add(text, "a known value");
        return;
    }
    if (name) {
        rw_text_add_name(text, name);
        rw_text_add(text, " = ");
    }
    rw_datum_print(text, attempt->slots[slot]);
}

static void describe_length(rw_text *text, const rw_table_step *step, bool of_shape) {
    if (of_shape)
        rw_text_format(text, "rank %u%s", step->b, step->d ? " or more" : "");
    else
        rw_text_format(text, "%s%u item%s", step->d ? "at least " : "", step->b,
                       step->b == 1 ? "" : "s");
}

// A size is shown with the tensor that has it, and an axis says when its rank is missing.
static void describe_subject(rw_text *text, rw_datum subject, const rw_value *shaped) {
    if (!shaped || subject.kind != RW_DATUM_LIST)
        rw_datum_print(text, subject);
    if (shaped) {
        rw_text_add(text, subject.kind == RW_DATUM_LIST ? "" : " in ");
        rw_print_facts(text, &shaped->facts);
    }
    rw_datum axis = subject.kind == RW_DATUM_LIST && subject.count ? subject.items[0] : subject;
    if (axis.kind == RW_DATUM_INT && axis.axis_rank < 0)
        rw_text_add(text, " of an unknown rank");
}

static void describe_step(rw_miss *miss, rw_attempt *attempt, const rw_table_step *step) {
    rw_text *expected = &miss->expected, *found = &miss->found;
    rw_datum subject = attempt->slots[step->a];
    const rw_value *shaped = shape_under_test(attempt);
    switch (step->kind) {
    case RW_STEP_NODE:
        rw_print_op(expected, attempt->pack->ops[step->b].op);
        describe_producer(miss, attempt, subject);
        return;
    case RW_STEP_USER:
        rw_text_add(expected, "a further ");
        rw_print_op(expected, attempt->pack->ops[step->b].op);
        rw_text_add(expected, " that reads ");
        rw_datum_print(expected, subject);
        rw_text_add(found, "none");
        return;
    case RW_STEP_RESULT:
        rw_text_format(expected, "%u results", step->d);
        rw_text_format(found, "%u", subject.node->output_count);
        return;
    case RW_STEP_PAIR:
        rw_text_add(expected, "2 operands");
        rw_text_format(found, "%u", subject.node->input_count);
        return;
    case RW_STEP_OTHERS:
    case RW_STEP_REST:
        rw_text_add(expected, "nothing that the pattern does not mention");
        rw_text_add_printable(found, rw_param_stray(attempt, subject, step->b,
                                                    step->kind == RW_STEP_OTHERS, &subject));
        if (subject.kind == RW_DATUM_UNPROVED)
            return;
        rw_text_add(found, " = ");
        shaped = NULL;
        break;
    case RW_STEP_UNIFY: describe_binding(expected, attempt, step->c); break;
    case RW_STEP_EQUAL:
        rw_text_add(expected, step->flags & RW_STEP_APPROXIMATE ? "~" : "");
        rw_datum_print(expected, attempt->expected);
        break;
    case RW_STEP_LIST: describe_length(expected, step, shaped); break;
    case RW_STEP_SPLIT: rw_text_add(expected, "a longer list"); break;
    case RW_STEP_PRESENT: rw_text_add(expected, "a value"); break;
    case RW_STEP_CONSTANT: rw_text_add(expected, "a constant"); break;
    case RW_STEP_TYPE: rw_text_add(expected, "a known type"); break;
    default: rw_text_add(expected, "a known rank"); break;
    }
    describe_subject(found, subject, shaped);
}

void rw_trace_step_miss(rw_attempt *attempt, rw_truth verdict) {
    const rw_table_step *step = attempt->step;
    if (step->kind == RW_STEP_LET || step->kind == RW_STEP_GUARD || step->kind == RW_STEP_ACCEPT)
        return; // the expression that refused has said why
    rw_datum subject = attempt->slots[step->a];
    if (step->kind == RW_STEP_NODE && subject.kind == RW_DATUM_TENSOR &&
        rw_trace_widen_miss(attempt, subject.value, attempt->pack->ops[step->b].op))
        return;
    // A computed float where a literal was wanted is another structure, not a missing fact.
    bool computed = step->kind == RW_STEP_EQUAL && subject.kind == RW_DATUM_TENSOR &&
                    !rw_type_is_integer(subject.value->facts.type);
    rw_miss *miss = rw_miss_at(
        attempt, verdict == RW_UNPROVED && !computed ? RW_CAUSE_UNPROVED : RW_CAUSE_STRUCTURE,
        step->span);
    if (miss) {
        miss->node = node_under_test(attempt);
        describe_step(miss, attempt, step);
    }
}

// ---- Guards

enum { MOST_NAMES = 8 };

typedef struct survey {
    const rw_attempt *attempt;
    const rw_table_span *guard;
    rw_index slots[MOST_NAMES]; // those that are listed, or that only a comprehension binds
    size_t count;
    rw_text names;
    const rw_op *lacking; // an operator that the guard asks for in vain
} survey;

static bool is_new_slot(survey *self, rw_index slot) {
    for (size_t i = 0; i < self->count; i++)
        if (self->slots[i] == slot)
            return false;
    if (self->count == MOST_NAMES)
        return false;
    self->slots[self->count++] = slot;
    return true;
}

// A name is taken from the source, since a sub-pattern's own names are in no table. Those in the
// functions that the guard calls would mean nothing beside it.
static void list_name(survey *self, const rw_table_expr *expr) {
    const rw_pack *tables = self->attempt->tables;
    const rw_table_span *span = &tables->spans[expr->span];
    const char *name = variable_name(self->attempt, expr->a);
    bool in_guard = span->file == self->guard->file && span->line == self->guard->line;
    rw_datum datum = self->attempt->slots[expr->a];
    if (!(name || in_guard) || !is_new_slot(self, expr->a))
        return;
    rw_text_add(&self->names, self->names.length ? ", " : "");
    if (in_guard)
        rw_text_format(&self->names, "%.*s", (int)span->width,
                       tables->strings[span->text] + span->start);
    else
        rw_text_add_name(&self->names, name);
    bool computed = datum.kind == RW_DATUM_TENSOR && !datum.value->constant;
    rw_text_add(&self->names, computed ? ": " : " = ");
    if (computed)
        rw_print_facts(&self->names, &datum.value->facts);
    else
        rw_datum_print(&self->names, datum);
}

static void look_through(survey *self, const rw_table_expr *expr) {
    const rw_attempt *attempt = self->attempt;
    if (expr->kind == RW_EXPR_SLOT)
        list_name(self, expr);
    else if (expr->kind == RW_EXPR_FOR)
        is_new_slot(self, expr->a);
    else if (expr->kind == RW_EXPR_OFFERED && !attempt->pack->ops[expr->a].emitting)
        self->lacking = attempt->pack->ops[expr->a].op;
    for (size_t i = 0; i < expr->children.count; i++)
        look_through(self,
                     &attempt->tables->exprs[attempt->tables->indices[expr->children.first + i]]);
}

void rw_trace_guard_miss(rw_attempt *attempt, const rw_table_expr *condition, const char *message,
                         rw_cause cause) {
    if (attempt->options->failed_guards)
        attempt->options->failed_guards[condition - attempt->tables->exprs] = true;
    char buffer[256];
    survey guard = {attempt, &attempt->tables->spans[condition->span],
                    .names = rw_text_over(buffer, sizeof buffer)};
    look_through(&guard, condition);
    bool about_target = guard.lacking && !guard.names.length;
    rw_miss *miss = rw_miss_at(attempt, about_target ? RW_CAUSE_TARGET : cause, condition->span);
    if (!miss)
        return;
    miss->message = message;
    if (about_target) {
        rw_text_add(&miss->expected, "a target with ");
        rw_print_op(&miss->expected, guard.lacking);
        rw_trace_print_target(&miss->found, attempt);
    } else {
        rw_text_add(&miss->found, buffer);
        rw_text_add(&miss->found, guard.names.length < sizeof buffer ? "" : "...");
    }
}

void rw_trace_print_target(rw_text *text, const rw_attempt *attempt) {
    rw_text_format(text, "target %s at opset %lld", attempt->plan->target,
                   (long long)attempt->model->opset);
}
