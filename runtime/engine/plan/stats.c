#include "runtime/engine/plan/stats.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/engine/plan/operators.h"
#include "runtime/print/print.h"

enum { NOTE_SIZE = 512 };

struct rw_stats {
    rw_arena *arena;
    RW_VECTOR(rw_operator_stats) operators; // by `id` until the end, and then by name
    const rw_plan *plan;
    size_t nodes_before, nodes_after;
    RW_VECTOR(const char *) notes;
    bool ended;
};

static void count_node(void *context, rw_node *node) {
    rw_stats *stats = context;
    const rw_op *op = node->op;
    if (!*op->domain && strcmp(op->name, "Constant") == 0)
        return;
    while (stats->operators.count <= op->id)
        RW_PUSH(stats->arena, &stats->operators, (rw_operator_stats){0});
    rw_operator_stats *counts = &stats->operators.items[op->id];
    counts->domain = op->domain;
    counts->name = op->name;
    ++*(stats->ended ? &counts->after : &counts->before);
    ++*(stats->ended ? &stats->nodes_after : &stats->nodes_before);
}

rw_stats *rw_stats_begin(rw_model *model) {
    rw_stats *stats = RW_NEW(&model->arena, rw_stats);
    stats->arena = &model->arena;
    rw_graph_walk(model->graph, count_node, stats);
    return stats;
}

static int by_name(const void *left, const void *right) {
    const rw_operator_stats *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->domain, b->domain);
}

static void add_note(rw_stats *stats, const char *line) {
    RW_PUSH(stats->arena, &stats->notes, rw_arena_format(stats->arena, "note: %s\n", line));
}

static void note_lacked(rw_stats *stats, const rw_model *model, const rw_plan *plan) {
    for (size_t i = 0; i < stats->operators.count; i++) {
        const rw_op *op = model->ops.items[i];
        size_t left = stats->operators.items[i].after;
        if (!left || !op->rules || !op->rules->is_lacked)
            continue;
        char buffer[NOTE_SIZE];
        rw_text line = rw_text_over(buffer, sizeof buffer);
        rw_text_add(&line, "the target ");
        rw_text_add_name(&line, plan->target);
        rw_text_add(&line, " lacks ");
        rw_print_op(&line, op);
        rw_text_format(&line, ", and %zu %s left", left, left == 1 ? "is" : "are");
        add_note(stats, buffer);
    }
}

static bool is_idle(const rw_plan *plan, const rw_pack *holder, const rw_table_clause *clause) {
    for (size_t i = 0; i < plan->packs.count; i++) {
        const rw_pack *tables = plan->packs.items[i]->tables;
        for (size_t j = 0; j < tables->rules_count; j++)
            if (rw_switch_names(holder, clause, tables, &tables->rules[j]))
                return false;
    }
    return true;
}

// A file cannot know which packs it will run with, so a slip in a rule's name shows only here.
static void note_idle_switches(rw_stats *stats, const rw_plan *plan, const rw_pack *holder) {
    for (size_t i = 0; i < holder->clauses_count; i++) {
        const rw_table_clause *clause = &holder->clauses[i];
        if (!rw_is_switch(clause) || clause->flags & RW_CLAUSE_SHIPPED ||
            !is_idle(plan, holder, clause))
            continue;
        const rw_table_span *span = &holder->spans[clause->span];
        char buffer[NOTE_SIZE];
        rw_text line = rw_text_over(buffer, sizeof buffer);
        rw_text_add(&line, "no rule is named ");
        rw_text_add_quoted(&line, holder->strings[clause->a]);
        rw_text_format(&line, ", at line %u of ", span->line);
        rw_text_add_quoted(&line, holder->strings[span->file]);
        add_note(stats, buffer);
    }
}

void rw_stats_end(rw_stats *stats, rw_model *model, const rw_plan *plan) {
    stats->ended = true;
    const char *note = rw_model_opset_note(model, stats->arena);
    if (note)
        RW_PUSH(stats->arena, &stats->notes, note);
    stats->plan = plan;
    rw_graph_walk(model->graph, count_node, stats);
    note_lacked(stats, model, plan);
    for (size_t i = 0; i < plan->packs.count; i++)
        note_idle_switches(stats, plan, plan->packs.items[i]->tables);
    size_t count = 0;
    for (size_t i = 0; i < stats->operators.count; i++)
        if (stats->operators.items[i].name)
            stats->operators.items[count++] = stats->operators.items[i];
    stats->operators.count = count;
    if (count)
        qsort(stats->operators.items, count, sizeof(rw_operator_stats), by_name);
}

const rw_rule_stats *rw_stats_rule(const rw_stats *stats, size_t index) {
    const rw_plan *plan = stats->plan;
    if (index < plan->opset_rules.count)
        return &plan->opset_rules.items[index]->stats;
    index -= plan->opset_rules.count;
    return index < plan->rules.count ? &plan->rules.items[index]->stats : NULL;
}

const rw_operator_stats *rw_stats_operator(const rw_stats *stats, size_t index) {
    return index < stats->operators.count ? &stats->operators.items[index] : NULL;
}

const char *rw_stats_note(const rw_stats *stats, size_t index) {
    return index < stats->notes.count ? stats->notes.items[index] : NULL;
}

size_t rw_stats_nodes_before(const rw_stats *stats) {
    return stats->nodes_before;
}

size_t rw_stats_nodes_after(const rw_stats *stats) {
    return stats->nodes_after;
}
