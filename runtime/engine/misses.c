// Says what a failed step or guard expected, and what it found. Only a traced run comes here.
#include <string.h>

#include "runtime/engine/tracing.h"
#include "runtime/graph/print.h"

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

// The node whose operand, attribute or result a step was testing, by tracing its slot back.
static const rw_node *node_under_test(const rw_attempt *attempt) {
    const rw_table_step *first = &attempt->tables->steps[attempt->form->steps.first];
    rw_index slot = attempt->step->a;
    for (const rw_table_step *step = attempt->step; attempt->slots[slot].kind != RW_DATUM_NODE;) {
        if (step-- == first)
            return attempt->root;
        if (writes(step, slot) && attempt->slots[step->a].kind != RW_DATUM_UNBOUND)
            slot = step->a;
    }
    return attempt->slots[slot].node;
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

static void describe_step(rw_miss *miss, rw_attempt *attempt, const rw_table_step *step) {
    rw_text *expected = &miss->expected, *found = &miss->found;
    rw_datum subject = attempt->slots[step->a];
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
        break;
    case RW_STEP_UNIFY:
        if (attempt->slots[step->c].kind == RW_DATUM_UNBOUND)
            rw_text_add(expected, "a known value, or an axis of a known rank");
        else
            rw_datum_print(expected, attempt->slots[step->c]);
        break;
    case RW_STEP_EQUAL:
        rw_text_add(expected, step->flags & RW_STEP_APPROXIMATE ? "~" : "");
        rw_datum_print(expected, attempt->expected);
        break;
    case RW_STEP_LIST:
        rw_text_format(expected, "%s%u item%s", step->d ? "at least " : "", step->b,
                       step->b == 1 ? "" : "s");
        break;
    case RW_STEP_SPLIT: rw_text_add(expected, "a longer list"); break;
    case RW_STEP_PRESENT: rw_text_add(expected, "a value"); break;
    case RW_STEP_CONSTANT: rw_text_add(expected, "a constant"); break;
    case RW_STEP_TYPE: rw_text_add(expected, "a known type"); break;
    default: rw_text_add(expected, "a known rank"); break;
    }
    rw_datum_print(found, subject);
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

// Lists the names that an expression reads, and notes an operator that it asks for in vain.
static void survey(const rw_attempt *attempt, const rw_table_expr *expr, rw_text *names,
                   const rw_op **lacking) {
    const char *name = expr->kind == RW_EXPR_SLOT ? variable_name(attempt, expr->a) : NULL;
    char label[64];
    rw_text text = rw_text_over(label, sizeof label);
    rw_text_format(&text, "%s = ", name ? name : "");
    if (name && !strstr(names->buffer, label)) {
        rw_text_add(names, names->length ? ", " : "");
        rw_text_add_printable(names, label);
        rw_datum_print(names, attempt->slots[expr->a]);
    }
    if (expr->kind == RW_EXPR_OFFERED && !attempt->pack->ops[expr->a].emitting)
        *lacking = attempt->pack->ops[expr->a].op;
    for (size_t i = 0; i < expr->children.count; i++)
        survey(attempt, &attempt->tables->exprs[attempt->tables->indices[expr->children.first + i]],
               names, lacking);
}

void rw_trace_guard_miss(rw_attempt *attempt, const rw_table_expr *condition, const char *message,
                         rw_cause cause) {
    if (attempt->options->failed_guards)
        attempt->options->failed_guards[condition - attempt->tables->exprs] = true;
    char buffer[256];
    rw_text names = rw_text_over(buffer, sizeof buffer);
    const rw_op *lacking = NULL;
    survey(attempt, condition, &names, &lacking);
    rw_miss *miss =
        rw_miss_at(attempt, lacking && !names.length ? RW_CAUSE_TARGET : cause, condition->span);
    if (!miss)
        return;
    miss->message = message;
    if (lacking && !names.length) {
        rw_text_add(&miss->expected, "a target with ");
        rw_print_op(&miss->expected, lacking);
        rw_trace_print_target(&miss->found, attempt);
    } else {
        rw_text_add(&miss->found, buffer);
    }
}

void rw_trace_print_target(rw_text *text, const rw_attempt *attempt) {
    rw_text_format(text, "target %s at opset %lld", attempt->plan->target,
                   (long long)attempt->model->opset);
}
