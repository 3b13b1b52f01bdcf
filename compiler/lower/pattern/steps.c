// Lays out a form's steps, and tracks which variables they have bound.
#include "compiler/lower/lower.h"

enum { MAX_STEPS = 20000 };

rw_index rw_lower_step(rw_lowering *lowering, const rw_syntax *syntax, rw_table_step step) {
    if (lowering->steps.count == MAX_STEPS) {
        RW_FAULT(lowering, LIMIT, syntax,
                 "with its sub-patterns spelled out, this rule has more steps than the limit of %d",
                 MAX_STEPS);
        rw_diagnostics_stop(lowering->program->diagnostics);
    }
    step.span = rw_pack_builder_span(lowering->tables, syntax->span);
    RW_PUSH(lowering->arena, &lowering->steps, step);
    return (rw_index)lowering->steps.count - 1;
}

rw_index rw_lower_slot(rw_lowering *lowering) {
    return lowering->slot_count++;
}

void rw_lower_land(rw_lowering *lowering, rw_index step) {
    lowering->steps.items[step].b = (rw_index)lowering->steps.count;
}

void rw_lower_set_state(rw_lowering *lowering, rw_variable *variable, rw_binding_state state) {
    if (state <= variable->state)
        return;
    RW_PUSH(lowering->arena, &lowering->trail, (rw_state_change){variable, variable->state});
    variable->state = state;
    if (!variable->order)
        variable->order = ++lowering->bindings;
}

size_t rw_lower_begin_branch(rw_lowering *lowering) {
    lowering->branches++;
    return lowering->trail.count;
}

rw_state_changes rw_lower_end_branch(rw_lowering *lowering, size_t branch) {
    rw_state_changes reached = {0};
    while (lowering->trail.count > branch) {
        rw_state_change undo = lowering->trail.items[--lowering->trail.count];
        RW_PUSH(lowering->arena, &reached, (rw_state_change){undo.variable, undo.variable->state});
        undo.variable->state = undo.state;
    }
    lowering->program->work += reached.count;
    lowering->branches--;
    return reached;
}

void rw_lower_merge_branches(rw_lowering *lowering, rw_state_changes first,
                             rw_state_changes second) {
    for (size_t i = 0; i < first.count; i++)
        if (first.items[i].state > first.items[i].variable->other_state)
            first.items[i].variable->other_state = first.items[i].state;
    for (size_t i = 0; i < second.count; i++) {
        rw_variable *variable = second.items[i].variable;
        rw_binding_state state = second.items[i].state;
        rw_lower_set_state(lowering, variable, RW_IS_MAYBE_BOUND);
        rw_lower_set_state(lowering, variable,
                           state < variable->other_state ? state : variable->other_state);
    }
    for (size_t i = 0; i < first.count; i++) {
        rw_lower_set_state(lowering, first.items[i].variable, RW_IS_MAYBE_BOUND);
        first.items[i].variable->other_state = RW_IS_UNBOUND;
    }
}

static bool may_jump(const rw_table_step *step) {
    return step->kind == RW_STEP_CHOICE || step->kind == RW_STEP_JUMP ||
           step->kind == RW_STEP_IF_NONE || step->kind == RW_STEP_GATHER ||
           step->kind == RW_STEP_EACH;
}

// The end of an item counts as a node, so that one that is left out is never the whole match.
static void count_nodes_left(rw_table_step *steps, size_t count) {
    for (size_t i = count - 1; i-- > 0;) {
        rw_table_step *step = &steps[i];
        uint16_t left = steps[i + 1].nodes_left;
        if (step->kind == RW_STEP_JUMP || (may_jump(step) && steps[step->b].nodes_left < left))
            left = steps[step->b].nodes_left;
        step->nodes_left = left + (step->kind == RW_STEP_NODE || step->kind == RW_STEP_NEXT);
    }
}

// The root is reached through slot 0 and the names bound to it, so its operators are those of the
// NODE steps on these slots. Every way to ACCEPT must pass one.
static rw_range find_roots(rw_lowering *lowering, const rw_syntax *root) {
    size_t count = lowering->steps.count;
    bool *holds_root = RW_ARRAY(lowering->arena, bool, lowering->slot_count);
    bool *lacks_root = RW_ARRAY(lowering->arena, bool, count + 1);
    rw_index_vector roots = {0};
    holds_root[0] = lacks_root[0] = true;
    for (size_t i = 0; i < count; i++) {
        const rw_table_step *step = &lowering->steps.items[i];
        if (step->kind == RW_STEP_UNIFY)
            holds_root[step->c] |= holds_root[step->a];
        if (step->kind == RW_STEP_NODE && holds_root[step->a]) {
            size_t at = 0;
            while (at < roots.count && roots.items[at] != step->b)
                at++;
            if (at == roots.count)
                RW_PUSH(lowering->arena, &roots, step->b);
            continue;
        }
        if (may_jump(step) && !(step->kind == RW_STEP_IF_NONE && holds_root[step->a] && step->a))
            lacks_root[step->b] |= lacks_root[i];
        if (step->kind != RW_STEP_JUMP)
            lacks_root[i + 1] |= lacks_root[i];
    }
    if (lacks_root[count] && !lowering->program->diagnostics->faults)
        RW_FAULT(lowering, ROOT, root,
                 "the root of a pattern must be an operator, in each of its alternatives");
    return rw_pack_builder_indices(lowering->tables, roots.items, roots.count);
}

// A record is listed as its fields, and one within it is left out.
static void add_variables(rw_lowering *lowering, const rw_scope *scope, const char *record) {
    for (size_t i = 0; i < scope->entries.count; i++) {
        const rw_scope_entry *entry = scope->entries.items[i];
        const rw_variable *variable = entry->variable;
        if (variable && variable->fields && !record)
            add_variables(lowering, variable->fields, entry->name);
        if (!variable || variable->fields)
            continue;
        const char *name =
            record ? rw_arena_format(lowering->arena, "%s.%s", record, entry->name) : entry->name;
        RW_ADD_ROW(lowering->tables, variables,
                   {rw_pack_builder_string(lowering->tables, name), variable->slot});
    }
}

rw_table_form rw_lower_finish_steps(rw_lowering *lowering, const rw_scope *scope,
                                    const rw_syntax *root) {
    rw_pack_builder *tables = lowering->tables;
    RW_EMIT(lowering, root, ACCEPT, .flags = lowering->accept_flags);
    count_nodes_left(lowering->steps.items, lowering->steps.count);
    rw_table_form form = {.roots = find_roots(lowering, root)};
    size_t first_step = tables->steps.count, first_variable = tables->variables.count;
    for (size_t i = 0; i < lowering->steps.count; i++)
        RW_ADD_ROW(tables, steps, lowering->steps.items[i]);
    add_variables(lowering, scope, NULL);
    form.steps = RW_ROWS_SINCE(tables, steps, first_step);
    form.variables = RW_ROWS_SINCE(tables, variables, first_variable);
    return form;
}
