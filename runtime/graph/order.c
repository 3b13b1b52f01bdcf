// Dependence between nodes. A node depends on the producers of its operands and on everything in
// its subgraphs. Graphs can be a million nodes deep, so no walk here recurses along an edge.
#include "runtime/graph/graph.h"

enum { NEAREST_NEEDS = 64 };

typedef RW_VECTOR(rw_node *) node_stack;

// Pushes what a node depends on, so that the earliest is popped first.
static void push_dependencies(rw_arena *arena, node_stack *stack, const rw_node *node) {
    for (size_t i = node->attribute_count; node->has_subgraphs && i-- > 0;) {
        if (node->attributes[i].kind != RW_ATTRIBUTE_GRAPH)
            continue;
        const rw_graph *body = node->attributes[i].graph;
        RW_PUSH(arena, stack, body->sink);
        for (rw_node *inner = body->last; inner; inner = inner->previous)
            RW_PUSH(arena, stack, inner);
    }
    for (size_t i = node->input_count; i-- > 0;) {
        const rw_value *operand = node->inputs[i].value;
        if (operand && operand->producer)
            RW_PUSH(arena, stack, operand->producer);
    }
}

typedef struct sorter {
    rw_model *model;
    uint32_t open, done; // marks in `visit`
    node_stack pending, sorted;
} sorter;

static _Noreturn void fail_on_cycle(rw_model *model, const rw_node *node) {
    const rw_value *result = rw_result(node, 0);
    rw_fail(&model->trap, RW_ERROR_MODEL, "the graph has a cycle through \"%s\", a result of %s",
            result && result->name ? result->name : "", node->op->name);
}

// A NULL on the stack means that the node under it has all its dependencies sorted.
static void sort_from(sorter *self, rw_node *start) {
    rw_arena *arena = &self->model->scratch;
    RW_PUSH(arena, &self->pending, start);
    while (self->pending.count) {
        rw_node *node = self->pending.items[--self->pending.count];
        if (!node) {
            node = self->pending.items[--self->pending.count];
            node->visit = self->done;
            RW_PUSH(arena, &self->sorted, node);
        } else if (node->visit == self->open) {
            fail_on_cycle(self->model, node);
        } else if (node->visit != self->done) {
            node->visit = self->open;
            RW_PUSH(arena, &self->pending, node);
            RW_PUSH(arena, &self->pending, NULL);
            push_dependencies(arena, &self->pending, node);
        }
    }
}

void rw_model_sort(rw_model *model) {
    rw_arena_mark mark = model->scratch;
    sorter self = {.model = model, .open = model->visit + 1, .done = model->visit + 2};
    model->visit += 2;
    RW_EACH_NODE(node, model->graph)
        sort_from(&self, node);
    sort_from(&self, model->graph->sink);

    for (size_t i = 0; i < self.sorted.count; i++)
        self.sorted.items[i]->graph->first = self.sorted.items[i]->graph->last = NULL;
    for (size_t i = 0; i < self.sorted.count; i++) {
        rw_node *node = self.sorted.items[i];
        rw_graph *graph = node->graph;
        node->order = (uint32_t)i + 1;
        if (node == graph->sink)
            continue;
        node->previous = graph->last;
        node->next = NULL;
        *(graph->last ? &graph->last->next : &graph->first) = node;
        graph->last = node;
    }
    rw_arena_rewind(&model->scratch, mark);
}

// What a node needs cannot need it. Marking the nearest of those keeps a search out of the long
// chains of equal `order` that repeated rewrites in one place make.
static void mark_nearest_needs(const rw_node *node, uint32_t visit) {
    const rw_node *nearest[NEAREST_NEEDS] = {node};
    for (size_t next = 0, count = 1; next < count; next++) {
        for (size_t i = 0; i < nearest[next]->input_count && count < NEAREST_NEEDS; i++) {
            const rw_value *operand = nearest[next]->inputs[i].value;
            rw_node *producer = operand ? operand->producer : NULL;
            if (producer && producer->order == node->order && producer->visit != visit) {
                producer->visit = visit;
                nearest[count++] = producer;
            }
        }
    }
}

bool rw_value_needs(const rw_value *value, const rw_node *node) {
    if (!value->producer || value->producer->order < node->order)
        return false;
    rw_model *model = node->graph->model;
    rw_arena_mark mark = model->scratch;
    uint32_t visit = ++model->visit;
    mark_nearest_needs(node, visit);
    node_stack pending = {0};
    RW_PUSH(&model->scratch, &pending, value->producer);
    bool found = false;
    while (pending.count && !found) {
        rw_node *next = pending.items[--pending.count];
        found = next == node;
        if (next->visit != visit && next->order >= node->order)
            push_dependencies(&model->scratch, &pending, next);
        next->visit = visit;
    }
    rw_arena_rewind(&model->scratch, mark);
    return found;
}

static void raise_order(rw_node *node, uint32_t order, node_stack *raised) {
    if (node && node->order < order) {
        node->order = order;
        RW_PUSH(&node->graph->model->scratch, raised, node);
    }
}

void rw_node_mend_order(rw_node *node) {
    rw_model *model = node->graph->model;
    rw_arena_mark mark = model->scratch;
    uint32_t order = 0;
    for (size_t i = 0; i < node->input_count; i++) {
        const rw_value *operand = node->inputs[i].value;
        if (operand && operand->producer && operand->producer->order > order)
            order = operand->producer->order;
    }
    node_stack raised = {0};
    raise_order(node, order, &raised);
    while (raised.count) {
        const rw_node *next = raised.items[--raised.count];
        raise_order(next->graph->owner, order, &raised);
        for (size_t i = 0; i < next->output_count; i++)
            if (next->outputs[i])
                RW_EACH_USE(use, next->outputs[i])
                    raise_order(use->user, order, &raised);
    }
    rw_arena_rewind(&model->scratch, mark);
}
