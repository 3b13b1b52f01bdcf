#include "runtime/engine/rounds.h"

#include "runtime/facts/facts.h"

bool rw_rounds_may_repeat(const rw_plan *plan) {
    for (size_t i = 0; i < plan->rules.count; i++) {
        const rw_rule *rule = plan->rules.items[i];
        if (!plan->phases.items[rule->phase].always &&
            !(rule->table->flags & (RW_RULE_EXPANSION | RW_RULE_SHIPPED)))
            return false;
    }
    return true;
}

typedef struct inference {
    const rw_editor *editor;
    bool changed;
} inference;

static void infer_again(void *context, rw_node *node) {
    inference *self = context;
    self->changed |= self->editor->infer(self->editor->inference, node, true);
}

static void reopen(void *editor, rw_node *node) {
    node->settled = false;
    node->stale = true;
    rw_editor_queue(editor, node, 1);
}

static bool learn_once(const rw_editor *editor) {
    rw_model *model = editor->model;
    uint32_t lessons = rw_dims_lessons(model->dims);
    inference again = {.editor = editor};
    rw_graph_walk(model->graph, infer_again, &again);
    rw_facts_learn_refinements(model);
    return again.changed || rw_dims_lessons(model->dims) != lessons;
}

bool rw_rounds_relearn(rw_editor *editor) {
    if (!learn_once(editor))
        return false;
    learn_once(editor); // what a late node proves may let an early one prove more
    rw_graph_walk(editor->model->graph, reopen, editor);
    return true;
}

typedef struct measure {
    uint32_t since;
    bool any;
} measure;

static void measure_node(void *context, rw_node *node) {
    measure *self = context;
    bool edited = node->edited_at >= self->since;
    self->any |= edited;
    node->nearness = edited ? 1 : RW_FAR;
    for (size_t i = 0; !edited && i < node->input_count; i++) {
        const rw_node *producer = node->inputs[i].value ? node->inputs[i].value->producer : NULL;
        if (producer && producer->nearness < node->nearness)
            node->nearness = producer->nearness + 1;
    }
}

bool rw_rounds_measure(rw_model *model, uint32_t since) {
    measure self = {.since = since};
    rw_graph_walk(model->graph, measure_node, &self);
    return self.any;
}
