// Facts that a declaration states, for operators that the runtime does not know.
#include "runtime/facts/infer.h"

bool rw_facts_state(rw_node *node, size_t result, const rw_stated_size *stated, size_t rank) {
    rw_model *model = node->graph->model;
    rw_inference in = {.node = node, .model = model, .dims = model->dims, .x = &rw_no_facts};
    in.local = node->graph->owner;
    if (rank > RW_MAX_RANK)
        return false;
    rw_dim sizes[RW_MAX_RANK];
    for (size_t i = 0; i < rank; i++)
        sizes[i] = stated[i].is_known ? stated[i].dim : rw_unknown_size(&in);
    const rw_shape *shape = rw_shape_of_dims(&in, sizes, (int)rank);
    node->invalid |= !shape;
    if (shape)
        rw_give(&in, result, RW_UNKNOWN, shape);
    return in.changed;
}
