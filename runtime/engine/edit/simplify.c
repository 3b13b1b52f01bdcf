#include "runtime/engine/edit/simplify.h"

#include "runtime/engine/edit/loops.h"
#include "runtime/engine/plan/datum.h"
#include "runtime/facts/facts.h"
#include "runtime/fold/fold.h"
#include "runtime/io/io.h"

// ---- Ways in which a node can go

static bool has_pinned_result(const rw_node *node) {
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i] && node->outputs[i]->pinned)
            return true;
    return false;
}

static bool give_way(rw_editor *editor, rw_node *node, rw_value *value) {
    rw_editor_replace(editor, node->outputs[0], value);
    rw_editor_prune(editor, node);
    return true;
}

bool rw_is_foldable(const rw_node *node) {
    size_t needed = node->op->code == RW_OP_CastLike ? 1 : node->input_count;
    for (size_t i = 0; i < needed; i++)
        if (rw_operand(node, i) && !rw_operand(node, i)->constant)
            return false;
    return node->op->pure && node->op->code != RW_OP_UNKNOWN;
}

static bool fold(rw_editor *editor, rw_node *node) {
    if (!rw_is_foldable(node))
        return false;
    rw_model *model = editor->model;
    rw_arena_mark mark = model->scratch;
    const rw_tensor **results = RW_ARRAY(&model->scratch, const rw_tensor *, node->output_count);
    rw_fold_outcome outcome = rw_fold(node, RW_FOLD_IF_NO_LOSS, results);
    for (size_t i = 0; outcome == RW_FOLDED && i < node->output_count; i++)
        if (node->outputs[i])
            rw_editor_replace(editor, node->outputs[i], rw_constant(model, results[i]));
    rw_arena_rewind(&model->scratch, mark);
    for (size_t i = 0; outcome == RW_FOLD_TOO_LARGE && i < node->input_count; i++)
        if (node->inputs[i].value && node->inputs[i].value->constant &&
            node->inputs[i].value->constant->size > RW_SMALL_TENSOR)
            node->inputs[i].value->watched = true;
    if (outcome == RW_FOLDED)
        rw_editor_prune(editor, node);
    return outcome == RW_FOLDED;
}

// The facts may give all of a value, though not all of the operands are constants.
static bool fold_by_facts(rw_editor *editor, rw_node *node) {
    const rw_value *value = node->output_count == 1 ? node->outputs[0] : NULL;
    if (!value || !value->facts.contents || !node->op->pure)
        return false;
    const rw_facts *facts = &value->facts;
    int64_t numbers[RW_MAX_CONTENTS], length = facts->content_count;
    for (size_t i = 0; i < facts->content_count; i++)
        if (!rw_dim_number(facts->contents[i], &numbers[i]))
            return false;
    void *data = NULL;
    const rw_tensor *tensor =
        rw_tensor_new(&editor->model->arena, facts->type, facts->shape->rank, &length, &data);
    for (size_t i = 0; i < facts->content_count; i++)
        rw_element_set_int(facts->type, data, i, numbers[i]);
    return give_way(editor, node, rw_constant(editor->model, tensor));
}

static bool merge(rw_editor *editor, rw_node *node) {
    const rw_node *twin = rw_node_merge(node);
    if (twin == node)
        return false;
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i])
            rw_editor_replace(editor, node->outputs[i], twin->outputs[i]);
    rw_editor_prune(editor, node);
    return true;
}

static void lift_initializers(rw_editor *editor, rw_graph *graph) {
    for (size_t i = 0; i < graph->initializers.count; i++) {
        rw_value *value = graph->initializers.items[i];
        if (value->constant && value->pinned)
            value->facts = rw_facts_of_tensor(editor->model, value->constant);
        else if (value->constant && value->use_count)
            rw_editor_replace(editor, value, rw_constant(editor->model, value->constant));
    }
}

// The branch that an If always takes, if it can stand in the If's place.
static rw_graph *certain_branch(const rw_node *node) {
    const rw_value *condition = rw_operand(node, 0);
    int64_t taken = 0;
    if (!condition || condition->facts.type != RW_BOOL ||
        !rw_datum_integer(rw_tensor_datum(rw_operand(node, 0)), &taken))
        return NULL;
    const rw_attribute *chosen = rw_node_attribute(node, taken ? "then_branch" : "else_branch");
    if (!chosen || chosen->kind != RW_ATTRIBUTE_GRAPH)
        return NULL;
    rw_graph *branch = chosen->graph;
    if (branch->inputs.count || branch->sink->input_count != node->output_count)
        return NULL;
    for (size_t i = 0; i < branch->initializers.count; i++)
        if (branch->initializers.items[i]->pinned)
            return NULL;
    for (size_t i = 0; i < node->output_count; i++)
        if (!rw_operand(branch->sink, i))
            return NULL;
    RW_EACH_NODE(inner, branch)
        if (has_pinned_result(inner))
            return NULL;
    return branch;
}

static bool inline_branch(rw_editor *editor, rw_node *node) {
    rw_graph *branch = certain_branch(node);
    if (!branch)
        return false;
    while (branch->first) {
        rw_editor_queue(editor, branch->first, 0);
        rw_node_move_before(branch->first, node);
    }
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i])
            rw_editor_replace(editor, node->outputs[i], rw_operand(branch->sink, i));
    rw_editor_prune(editor, node);
    return true;
}

// What needs no facts of the node's own results.
static bool dissolve(rw_editor *editor, rw_node *node) {
    bool single = node->output_count == 1 && node->outputs[0];
    switch (node->op->code) {
    case RW_OP_Identity:
        return single && node->input_count == 1 && rw_operand(node, 0) &&
               give_way(editor, node, rw_operand(node, 0));
    case RW_OP_Constant: {
        const rw_tensor *tensor = single ? rw_constant_node_tensor(node) : NULL;
        return tensor && give_way(editor, node, rw_constant(editor->model, tensor));
    }
    case RW_OP_If: return inline_branch(editor, node);
    default: return fold(editor, node) || merge(editor, node);
    }
}

void rw_simplify_node(rw_editor *editor, rw_node *node) {
    if (node->op->code == RW_OP_SINK) {
        if (node->graph->owner && node->stale) {
            node->graph->owner->stale = true;
            rw_editor_queue(editor, node->graph->owner, 1);
        }
        node->stale = false;
        return;
    }
    if (has_pinned_result(node) || dissolve(editor, node))
        return;
    if (node->stale && editor->infer(editor->inference, node, false)) {
        for (size_t i = 0; i < node->output_count; i++) {
            if (!node->outputs[i])
                continue;
            RW_EACH_USE(use, node->outputs[i])
                use->user->stale = true;
            rw_editor_queue_users(editor, node->outputs[i], 1);
        }
    }
    node->stale = false;
    fold_by_facts(editor, node);
}

// ---- The first pass

static void prepare_graph(rw_editor *editor, rw_graph *graph);

static void prepare_node(rw_editor *editor, rw_node *node);

static void prepare_subgraphs(rw_editor *editor, const rw_node *node) {
    for (size_t i = 0; node->has_subgraphs && i < node->attribute_count; i++)
        if (node->attributes[i].kind == RW_ATTRIBUTE_GRAPH)
            prepare_graph(editor, node->attributes[i].graph);
}

// Returns whether the Loop is gone.
static bool prepare_loop(rw_editor *editor, rw_node *loop) {
    if (rw_loop_drop_invariants(editor, loop) && !loop->removed)
        prepare_subgraphs(editor, loop);
    rw_node_list copies = {0};
    if (!loop->removed && rw_loop_unroll(editor, loop, &copies))
        for (size_t i = 0; i < copies.count; i++)
            if (!copies.items[i]->removed)
                prepare_node(editor, copies.items[i]);
    return loop->removed;
}

static void prepare_node(rw_editor *editor, rw_node *node) {
    prepare_subgraphs(editor, node);
    bool movable = !has_pinned_result(node);
    if (movable && node->op->code == RW_OP_Loop && prepare_loop(editor, node))
        return;
    if (movable && dissolve(editor, node))
        return;
    editor->infer(editor->inference, node, true);
    node->stale = false;
    if (movable)
        fold_by_facts(editor, node);
}

static void prepare_graph(rw_editor *editor, rw_graph *graph) {
    lift_initializers(editor, graph);
    rw_facts_enter(graph);
    RW_EACH_NODE(node, graph)
        if (!node->removed)
            prepare_node(editor, node);
}

static void prune(void *editor, rw_node *node) {
    rw_editor_prune(editor, node);
}

void rw_prepare(rw_editor *editor) {
    rw_model *model = editor->model;
    rw_inline_functions(model);
    rw_model_sort(model);
    // A dead node may never run, and so must not prove anything.
    rw_graph_walk(model->graph, prune, editor);
    if (!model->dims)
        model->dims = rw_dims_new(model);
    rw_map_reserve(&model->nodes, &model->arena, model->node_count / 2);
    prepare_graph(editor, model->graph);
    editor->queueing = true;
}
