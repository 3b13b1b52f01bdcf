#include "runtime/engine/plan/stats.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/engine/plan/index.h"

struct rw_stats {
    rw_arena *arena;
    RW_VECTOR(rw_operator_stats) operators; // by `id` until the end, and then by name
    rw_rule *const *rules;
    size_t rule_count;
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

static void note_lacked(rw_stats *stats, const rw_model *model, const rw_plan *plan) {
    for (size_t i = 0; i < stats->operators.count; i++) {
        const rw_op *op = model->ops.items[i];
        size_t left = stats->operators.items[i].after;
        if (left && op->rules && op->rules->is_lacked)
            RW_PUSH(stats->arena, &stats->notes,
                    rw_arena_format(stats->arena,
                                    "note: the target %s lacks %s%s%s, and %zu %s left\n",
                                    plan->target, op->domain, *op->domain ? "." : "", op->name,
                                    left, left == 1 ? "is" : "are"));
    }
}

void rw_stats_end(rw_stats *stats, rw_model *model, const rw_plan *plan) {
    stats->ended = true;
    const char *note = rw_model_opset_note(model, stats->arena);
    if (note)
        RW_PUSH(stats->arena, &stats->notes, note);
    stats->rules = plan->rules.items;
    stats->rule_count = plan->rules.count;
    rw_graph_walk(model->graph, count_node, stats);
    note_lacked(stats, model, plan);
    size_t count = 0;
    for (size_t i = 0; i < stats->operators.count; i++)
        if (stats->operators.items[i].name)
            stats->operators.items[count++] = stats->operators.items[i];
    stats->operators.count = count;
    if (count)
        qsort(stats->operators.items, count, sizeof(rw_operator_stats), by_name);
}

const rw_rule_stats *rw_stats_rule(const rw_stats *stats, size_t index) {
    return index < stats->rule_count ? &stats->rules[index]->stats : NULL;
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
