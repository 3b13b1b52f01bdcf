#include "runtime/graph/graph.h"

static const rw_dim *contents_of(rw_model *model, const rw_tensor *tensor) {
    if (!(rw_type_is_integer(tensor->type) || tensor->type == RW_BOOL) || tensor->rank > 1 ||
        tensor->count > RW_MAX_CONTENTS || tensor->storage != RW_IN_MEMORY)
        return NULL;
    rw_dim *contents = rw_arena_take(&model->arena, tensor->count, sizeof *contents);
    for (size_t i = 0; i < tensor->count; i++) {
        contents[i] = rw_dim_of(rw_element_int(tensor->type, tensor->data, i));
        if (tensor->type == RW_U64 && contents[i].offset < 0)
            return NULL;
    }
    return contents;
}

rw_facts rw_facts_of_tensor(rw_model *model, const rw_tensor *tensor) {
    if (tensor->rank > RW_MAX_RANK)
        return (rw_facts){.type = tensor->type};
    rw_shape *shape =
        rw_arena_take(&model->arena, 1, sizeof *shape + (size_t)tensor->rank * sizeof(rw_dim));
    shape->rank = tensor->rank;
    for (int i = 0; i < tensor->rank; i++)
        shape->dims[i] = rw_dim_of(tensor->dims[i]);
    const rw_dim *contents = contents_of(model, tensor);
    return (rw_facts){tensor->type, contents ? (uint32_t)tensor->count : 0, shape, contents};
}
