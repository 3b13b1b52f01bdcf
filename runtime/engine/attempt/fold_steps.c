// fold() of steps that were built before it was called: named ones, and a function's arguments.
// Those are nodes by now. They stay as they are, and go at the commit if nothing else reads them.
#include "runtime/engine/attempt/build.h"
#include "runtime/engine/edit/simplify.h"
#include "runtime/fold/fold.h"

typedef struct folded {
    const rw_value *value;
    rw_value *constant;
} folded;

typedef struct folder {
    rw_attempt *attempt;
    RW_VECTOR(folded) values;
} folder;

static rw_value *constant_for(const folder *self, rw_value *value) {
    rw_burn(self->attempt, self->values.count);
    for (size_t i = 0; i < self->values.count; i++)
        if (self->values.items[i].value == value)
            return self->values.items[i].constant;
    return value;
}

// Folds a copy of the node, which reads the constants that its operands have come to.
static void fold_step(folder *self, const rw_node *node) {
    rw_model *model = self->attempt->model;
    rw_node *copy = rw_node_new(node->graph, node->op, node->input_count, node->output_count);
    copy->attributes = node->attributes;
    copy->attribute_count = node->attribute_count;
    copy->outputs = node->outputs;
    for (size_t i = 0; i < node->input_count; i++)
        rw_node_set_input(copy, i, constant_for(self, rw_operand(node, i)));
    const rw_tensor **tensors = RW_ARRAY(&model->scratch, const rw_tensor *, node->output_count);
    bool folds = rw_is_foldable(copy) && rw_fold(copy, RW_FOLD_ALWAYS, tensors) == RW_FOLDED;
    rw_node_remove(copy, NULL, NULL);
    for (size_t i = 0; folds && i < node->output_count; i++)
        if (node->outputs[i])
            RW_PUSH(&model->scratch, &self->values,
                    (folded){node->outputs[i], rw_constant(model, tensors[i])});
}

static void mark_producer(const rw_value *value, uint32_t visit) {
    if (value && value->producer)
        value->producer->visit = visit;
}

rw_value *rw_fold_steps(rw_attempt *attempt, rw_value *value) {
    // Each step follows those that it reads, so neither pass needs to recurse.
    const rw_built *steps = attempt->built.items;
    uint32_t needed = ++attempt->model->visit;
    mark_producer(value, needed);
    rw_burn(attempt, attempt->built.count);
    for (size_t i = attempt->built.count; i-- > 0;)
        for (size_t j = 0; steps[i].node->visit == needed && j < steps[i].node->input_count; j++)
            mark_producer(rw_operand(steps[i].node, j), needed);

    folder self = {.attempt = attempt};
    for (size_t i = 0; i < attempt->built.count; i++) {
        if (steps[i].node->visit != needed)
            continue;
        steps[i].node->visit = 0; // it may have been asked for twice
        fold_step(&self, steps[i].node);
    }
    return constant_for(&self, value);
}
