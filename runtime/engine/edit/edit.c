#include "runtime/engine/edit/edit.h"

#include "runtime/engine/plan/operators.h"
#include "runtime/facts/facts.h"

static void enqueue(rw_editor *editor, rw_node *node, uint8_t distance) {
    if (distance <= 1)
        node->edited_at = editor->clock;
    if (!node->queued || distance < node->distance)
        node->distance = distance;
    if (node->queued)
        return;
    node->queued = true;
    rw_queued entry = {(uint64_t)node->order << 32 | node->id, node};
    RW_PUSH(&editor->model->arena, &editor->heap, entry);
    rw_queued *heap = editor->heap.items;
    size_t at = editor->heap.count - 1;
    for (; at > 0 && heap[(at - 1) / 2].key > entry.key; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = entry;
}

void rw_editor_queue(rw_editor *editor, rw_node *node, uint8_t distance) {
    if (editor->queueing)
        enqueue(editor, node, distance);
}

static rw_node *pop(rw_editor *editor) {
    rw_queued *heap = editor->heap.items;
    rw_node *first = heap[0].node;
    size_t count = --editor->heap.count, at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1].key < heap[child].key;
        if (heap[count].key <= heap[child].key)
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return first;
}

rw_node *rw_editor_next(rw_editor *editor) {
    while (editor->heap.count) {
        rw_node *node = pop(editor);
        node->queued = false;
        if (!node->removed)
            return node;
    }
    return NULL;
}

void rw_editor_queue_users(rw_editor *editor, const rw_value *value, uint8_t distance) {
    RW_EACH_USE(use, value)
        rw_editor_queue(editor, use->user, distance);
}

void rw_editor_wake(rw_editor *editor, rw_value *value) {
    if (value->watched && value->use_count <= RW_MAX_SEARCHED_USERS) {
        value->watched = false;
        // Even the first pass must come back, as it is past the users that are waiting.
        RW_EACH_USE(use, value)
            enqueue(editor, use->user, 1);
        // A pattern may go from a node to the users of each of its results.
        if (value->producer && value->producer->output_count > 1)
            enqueue(editor, value->producer, 1);
    }
}

void rw_editor_watch_all(rw_editor *editor, rw_node *node) {
    if (node && !node->farsighted) {
        node->farsighted = true;
        RW_PUSH(&editor->model->arena, &editor->farsighted, node);
    }
}

void rw_editor_replace(rw_editor *editor, rw_value *old, rw_value *value) {
    bool informative = rw_facts_inherit(value, old) || value->constant;
    if (!value->name) {
        value->name = old->name;
        value->named_in_subgraph = old->graph->owner || old->named_in_subgraph;
        value->declared = value->graph == old->graph ? old->declared : NULL;
    }
    uint32_t moved = old->use_count;
    rw_value_replace(old, value);
    // The uses that moved now lead the list.
    for (rw_use *use = value->uses; moved--; use = use->next) {
        if (value->producer && value->producer->order > use->user->order)
            rw_node_mend_order(use->user);
        use->user->stale |= informative;
        rw_editor_queue(editor, use->user, 1);
    }
    rw_editor_wake(editor, value);
}

// An operator that nothing declares may be there for an effect of its own.
static bool is_needed(const rw_node *node) {
    const rw_op *op = node->op;
    if (*op->domain && op->code == RW_OP_UNKNOWN && !(op->rules && op->rules->declaration))
        return true;
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i] && (node->outputs[i]->use_count || node->outputs[i]->pinned))
            return true;
    return false;
}

static void release(void *context, rw_value *value) {
    rw_editor *editor = context;
    rw_editor_wake(editor, value);
    if (!value->use_count && value->producer)
        RW_PUSH(&editor->model->arena, &editor->dying, value->producer);
}

void rw_editor_prune(rw_editor *editor, rw_node *node) {
    RW_PUSH(&editor->model->arena, &editor->dying, node);
    while (editor->dying.count) {
        rw_node *next = editor->dying.items[--editor->dying.count];
        if (!next->removed && !is_needed(next))
            rw_node_remove(next, release, editor);
    }
}
