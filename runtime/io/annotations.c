// Declared shapes are often left over from other input sizes. A runtime trusts them, and a
// rewritten graph can lean on one that the original did not, so only what the facts confirm is
// saved.
#include "runtime/facts/dim.h"
#include "runtime/io/export.h"

typedef Onnx__TensorShapeProto__Dimension declared_dim;

#define DIM_CASE(name) ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_##name

typedef struct named_size {
    const char *name;
    rw_dim size;
} named_size;

static const Onnx__TensorShapeProto *declared_shape(const Onnx__ValueInfoProto *info) {
    const Onnx__TypeProto *type = info->type;
    return type && type->value_case == ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE && type->tensor_type
               ? type->tensor_type->shape
               : NULL;
}

// A name stands for the first size that it is given to.
static bool is_confirmed(rw_annotator *self, const declared_dim *dim, rw_dim size) {
    if (dim->value_case == DIM_CASE(DIM_VALUE))
        return dim->dim_value < 0 ||
               rw_dim_equal(self->model->dims, size, rw_dim_of(dim->dim_value)) == RW_TRUE;
    if (dim->value_case != DIM_CASE(DIM_PARAM))
        return true;
    const named_size *known = rw_map_find_named(&self->sizes, dim->dim_param);
    if (known)
        return rw_dim_equal(self->model->dims, size, known->size) == RW_TRUE;
    rw_arena *arena = &self->model->io->work;
    rw_map_add_named(&self->sizes, arena,
                     rw_arena_copy(arena, &(named_size){dim->dim_param, size}, 1, sizeof *known));
    return true;
}

static bool is_refuted(const declared_dim *dim, rw_dim size) {
    int64_t number = 0;
    return dim->value_case == DIM_CASE(DIM_VALUE) && dim->dim_value >= 0 &&
           rw_dim_number(size, &number) && number != dim->dim_value;
}

rw_annotator rw_annotator_new(rw_model *model) {
    rw_annotator self = {.model = model};
    for (size_t i = 0; i < model->graph->inputs.count; i++) {
        const rw_value *input = model->graph->inputs.items[i];
        const Onnx__TensorShapeProto *shape = declared_shape(input->declared);
        for (int axis = 0; shape && axis < rw_facts_rank(&input->facts); axis++)
            if ((size_t)axis < shape->n_dim)
                is_confirmed(&self, shape->dim[axis], input->facts.shape->dims[axis]);
    }
    return self;
}

#define COPY(arena, message) rw_arena_copy(arena, message, 1, sizeof *(message))

static Onnx__ValueInfoProto *with_shape(rw_arena *arena, const Onnx__ValueInfoProto *original,
                                        Onnx__TensorShapeProto *shape) {
    Onnx__ValueInfoProto *info = COPY(arena, original);
    info->type = COPY(arena, info->type);
    info->type->tensor_type = COPY(arena, info->type->tensor_type);
    info->type->tensor_type->shape = shape;
    return info;
}

Onnx__ValueInfoProto *rw_annotate(rw_annotator *self, Onnx__ValueInfoProto *info,
                                  const rw_value *value, bool is_result) {
    rw_arena *arena = &self->model->io->work;
    const Onnx__TensorShapeProto *declared = declared_shape(info);
    int rank = rw_facts_rank(&value->facts);
    const rw_node *maker = value->producer;
    if (!declared || rank < 0 || (maker && maker->proto && maker->op->code == RW_OP_UNKNOWN))
        return info;
    if ((size_t)rank != declared->n_dim)
        return is_result ? info : with_shape(arena, info, NULL);

    bool feeds_nothing = is_result && value->use_count == 1;
    Onnx__TensorShapeProto *shape = NULL;
    for (int axis = 0; axis < rank; axis++) {
        const declared_dim *dim = declared->dim[axis];
        rw_dim size = value->facts.shape->dims[axis];
        if (feeds_nothing ? !is_refuted(dim, size) : is_confirmed(self, dim, size))
            continue;
        if (!shape) {
            shape = COPY(arena, declared);
            shape->dim = rw_arena_copy(arena, shape->dim, shape->n_dim, sizeof *shape->dim);
        }
        declared_dim *fixed = shape->dim[axis] = COPY(arena, dim);
        fixed->value_case =
            rw_dim_number(size, &fixed->dim_value) ? DIM_CASE(DIM_VALUE) : DIM_CASE(_NOT_SET);
    }
    return shape ? with_shape(arena, info, shape) : info;
}
