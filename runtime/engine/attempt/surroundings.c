// The built-in functions that search the graph around a value, further than a pattern reaches.
#include <string.h>

#include "runtime/engine/attempt/evaluate.h"

enum { MAX_UPSTREAM_NODES = 256, MAX_REGION_OPERANDS = 512 };

// `name` is as `made_by` gives it.
static bool has_name(const rw_op *op, const char *name) {
    size_t length = strlen(op->domain);
    if (length && (strncmp(name, op->domain, length) != 0 || name[length++] != '.'))
        return false;
    return strcmp(name + length, op->name) == 0;
}

static const rw_op *used_op(const rw_model *model, const char *name) {
    for (size_t i = 0; i < model->ops.count; i++)
        if (model->ops.items[i]->is_used && has_name(model->ops.items[i], name))
            return model->ops.items[i];
    return NULL;
}

// The search is breadth first, and gives up after a few layers' worth of nodes.
rw_value *rw_nearest(rw_model *model, const rw_value *value, const char *name) {
    const rw_op *op = used_op(model, name);
    if (!op)
        return NULL;
    rw_node **reached = rw_arena_take(&model->scratch, MAX_UPSTREAM_NODES, sizeof *reached);
    uint32_t visit = ++model->visit;
    size_t count = 0;
    if (value->producer)
        reached[count++] = value->producer;
    for (size_t next = 0; next < count; next++) {
        const rw_node *node = reached[next];
        if (node->op == op)
            return rw_result(node, 0);
        for (size_t i = 0; i < node->input_count && count < MAX_UPSTREAM_NODES; i++) {
            rw_node *producer = rw_operand(node, i) ? rw_operand(node, i)->producer : NULL;
            if (producer && producer->visit != visit) {
                producer->visit = visit;
                reached[count++] = producer;
            }
        }
    }
    return NULL;
}

typedef struct region {
    rw_model *model;
    rw_datum operators;
    uint32_t visit;
    size_t followed;
    RW_VECTOR(rw_node *) pending;
    RW_VECTOR(rw_datum) border;
} region;

// Returns whether the node belongs to the region.
static bool take_in(region *self, rw_node *node) {
    self->followed++;
    if (!node || node->visit == self->visit)
        return node != NULL;
    for (size_t i = 0; i < self->operators.count; i++) {
        rw_datum name = self->operators.items[i];
        if (name.kind == RW_DATUM_STRING && has_name(node->op, name.string)) {
            node->visit = self->visit;
            RW_PUSH(&self->model->scratch, &self->pending, node);
            return true;
        }
    }
    return false;
}

static void add_to_border(region *self, rw_value *value) {
    RW_PUSH(&self->model->scratch, &self->border, rw_tensor_datum(value));
}

static void follow_users(region *self, rw_value *value) {
    RW_EACH_USE(use, value) {
        if (self->followed > MAX_REGION_OPERANDS)
            return;
        if (!take_in(self, use->user))
            add_to_border(self, rw_result(use->user, 0) ? rw_result(use->user, 0) : value);
    }
}

rw_datum rw_border(rw_model *model, rw_value *value, rw_datum operators) {
    region self = {.model = model, .operators = operators, .visit = ++model->visit};
    follow_users(&self, value);
    while (self.pending.count && self.followed <= MAX_REGION_OPERANDS) {
        const rw_node *node = self.pending.items[--self.pending.count];
        for (size_t i = 0; i < node->input_count; i++)
            if (rw_operand(node, i) && !take_in(&self, rw_operand(node, i)->producer))
                add_to_border(&self, rw_operand(node, i));
        for (size_t i = 0; i < node->output_count; i++)
            if (node->outputs[i])
                follow_users(&self, node->outputs[i]);
    }
    return self.followed > MAX_REGION_OPERANDS
               ? RW_UNKNOWN_DATUM
               : rw_items_datum(self.border.items, self.border.count);
}
