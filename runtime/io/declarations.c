#include "runtime/io/declarations.h"

#include "runtime/facts/dim.h"
#include "runtime/io/export.h"

#define DIM_CASE(name) ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_##name

enum { UNLISTED_CONSTANTS_IR = 4 };

// ---- Messages

static Onnx__TypeProto__Tensor *tensor_type(const Onnx__ValueInfoProto *info) {
    const Onnx__TypeProto *type = info ? info->type : NULL;
    return type && type->value_case == ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE ? type->tensor_type
                                                                           : NULL;
}

static rw_declaration read_message(const Onnx__ValueInfoProto *info) {
    const Onnx__TypeProto__Tensor *tensor = tensor_type(info);
    rw_declaration found = {.rank = -1};
    if (!tensor)
        return found;
    if (tensor->elem_type > 0 && tensor->elem_type < RW_TYPE_COUNT)
        found.type = (rw_type)tensor->elem_type;
    if (tensor->shape && tensor->shape->n_dim <= RW_MAX_RANK)
        found.rank = (int)tensor->shape->n_dim;
    for (int axis = 0; axis < found.rank; axis++) {
        const Onnx__TensorShapeProto__Dimension *dim = tensor->shape->dim[axis];
        found.sizes[axis] = RW_FREE_SIZE;
        if (dim->value_case == DIM_CASE(DIM_VALUE) && dim->dim_value >= 0)
            found.sizes[axis].number = dim->dim_value;
        else if (dim->value_case == DIM_CASE(DIM_PARAM) && *rw_or_empty(dim->dim_param))
            found.sizes[axis].name = dim->dim_param;
    }
    return found;
}

rw_declaration rw_declaration_as_written(const rw_value *value) {
    return read_message(value->declared);
}

static rw_declaration read_declaration(const Onnx__ValueInfoProto *info) {
    rw_declaration found = read_message(info);
    return found.type ? found : (rw_declaration){.rank = -1};
}

static Onnx__TensorShapeProto *write_shape(rw_arena *arena, const Onnx__TensorShapeProto *old,
                                           const rw_declaration *declaration) {
    Onnx__TensorShapeProto *shape = RW_DERIVE(arena, tensor_shape_proto, old);
    shape->n_dim = (size_t)declaration->rank;
    shape->dim = RW_ARRAY(arena, Onnx__TensorShapeProto__Dimension *, shape->n_dim);
    for (size_t axis = 0; axis < shape->n_dim; axis++) {
        rw_declared_size size = declaration->sizes[axis];
        Onnx__TensorShapeProto__Dimension *dim = shape->dim[axis] =
            RW_DERIVE(arena, tensor_shape_proto__dimension,
                      old && old->n_dim == shape->n_dim ? old->dim[axis] : NULL);
        dim->value_case = size.number >= 0 ? DIM_CASE(DIM_VALUE)
                          : size.name      ? DIM_CASE(DIM_PARAM)
                                           : DIM_CASE(_NOT_SET);
        if (size.number >= 0)
            dim->dim_value = size.number;
        else
            dim->dim_param = (char *)size.name;
    }
    return shape;
}

Onnx__ValueInfoProto *rw_declare(rw_arena *arena, const Onnx__ValueInfoProto *old,
                                 const rw_declaration *declaration) {
    Onnx__ValueInfoProto *info = RW_DERIVE(arena, value_info_proto, old);
    if (!declaration->type)
        return info;
    Onnx__TypeProto__Tensor *tensor = RW_DERIVE(arena, type_proto__tensor, tensor_type(old));
    tensor->has_elem_type = true;
    tensor->elem_type = (int32_t)declaration->type;
    tensor->shape = declaration->rank < 0 ? NULL : write_shape(arena, tensor->shape, declaration);
    info->type = RW_DERIVE(arena, type_proto, info->type);
    info->type->value_case = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    info->type->tensor_type = tensor;
    return info;
}

// ---- Values and outputs

rw_declaration rw_value_declaration(const rw_value *value) {
    return read_declaration(value->declared);
}

rw_declaration rw_output_declaration(const rw_model *model, size_t index) {
    return read_declaration(model->graph->proto->output[index]);
}

const char *rw_output_name(const rw_model *model, size_t index) {
    return rw_or_empty(model->graph->proto->output[index]->name);
}

rw_declaration rw_best_declaration(const rw_value *value, const rw_declaration *declared) {
    rw_declaration best = *declared;
    best.type = best.type ? best.type : value->facts.type;
    int rank = rw_facts_rank(&value->facts);
    for (int axis = 0; axis < rank; axis++) {
        rw_dim dim = value->facts.shape->dims[axis];
        rw_declared_size proved = {.name = rw_dim_name(dim)};
        if (!rw_dim_number(dim, &proved.number) || proved.number < 0)
            proved.number = -1;
        if (proved.number >= 0 || proved.name || rank != declared->rank)
            best.sizes[axis] = proved;
    }
    best.rank = rank < 0 ? best.rank : rank;
    return best;
}

void rw_declare_value(rw_value *value, const rw_declaration *declaration) {
    if (declaration->type)
        value->declared = rw_declare(&value->graph->model->arena, value->declared, declaration);
}

void rw_declare_output(rw_model *model, size_t index, const rw_declaration *declaration) {
    Onnx__ValueInfoProto **output = &model->graph->proto->output[index];
    *output = rw_declare(&model->arena, *output, declaration);
}

// The sizes in value_info are often stale, so a new output starts without them.
static Onnx__ValueInfoProto *output_for(const rw_graph *graph, const rw_value *value) {
    for (size_t i = 0; i < graph->proto->n_output; i++)
        if (rw_operand(graph->sink, i) == value)
            return graph->proto->output[i];
    rw_declaration declaration = rw_value_declaration(value);
    for (int axis = 0; axis < declaration.rank; axis++)
        declaration.sizes[axis] = RW_FREE_SIZE;
    Onnx__ValueInfoProto *info = rw_declare(&graph->model->arena, value->declared, &declaration);
    info->name = (char *)value->name;
    return info;
}

void rw_choose_outputs(rw_model *model, rw_value *const *values, size_t count) {
    rw_graph *graph = model->graph;
    rw_node *sink = graph->sink;
    Onnx__ValueInfoProto **outputs = RW_ARRAY(&model->arena, Onnx__ValueInfoProto *, count);
    for (size_t i = 0; i < count; i++)
        outputs[i] = output_for(graph, values[i]);
    for (size_t i = 0; i < sink->input_count; i++)
        rw_node_set_input(sink, i, NULL);
    sink->inputs = RW_ARRAY(&model->arena, rw_use, count);
    graph->proto->output = outputs;
    graph->proto->n_output = sink->input_count = (uint32_t)count;
    for (size_t i = 0; i < count; i++) {
        sink->inputs[i].user = sink;
        rw_node_set_input(sink, i, values[i]);
    }
}

// Every call of a function shares the messages of its subgraphs, so this changes a copy.
void rw_undeclare_output(rw_graph *graph, size_t index) {
    rw_arena *arena = &graph->model->arena;
    Onnx__GraphProto *proto = graph->proto = rw_arena_copy(arena, graph->proto, 1, sizeof *proto);
    proto->output = rw_arena_copy(arena, proto->output, proto->n_output, sizeof *proto->output);
    for (size_t i = index + 1; i < proto->n_output; i++)
        proto->output[i - 1] = proto->output[i];
    proto->n_output--;
}

// ---- Inputs

const rw_tensor *rw_input_default(const rw_value *input) {
    const rw_graph *graph = input->graph;
    for (size_t i = 0; i < graph->proto->n_initializer; i++)
        if (graph->initializers.items[i] == input)
            return rw_tensor_read(graph->model, graph->proto->initializer[i]);
    return NULL;
}

// The values that have ceased to be inputs leave the list, and their defaults become constants.
static void settle_inputs(rw_model *model) {
    rw_graph *graph = model->graph;
    for (size_t i = 0; i < graph->proto->n_initializer; i++) {
        rw_value *value = graph->initializers.items[i];
        if (!value->is_input && !value->constant && !value->pinned)
            value->constant = rw_tensor_read(model, graph->proto->initializer[i]);
    }
    size_t count = 0;
    for (size_t i = 0; i < graph->inputs.count; i++)
        if (graph->inputs.items[i]->is_input)
            graph->inputs.items[count++] = graph->inputs.items[i];
    graph->inputs.count = count;
}

void rw_freeze_defaults(rw_model *model) {
    for (size_t i = 0; i < model->graph->initializers.count; i++)
        model->graph->initializers.items[i]->is_input = false;
    settle_inputs(model);
    if (model->ir_version < UNLISTED_CONSTANTS_IR) {
        model->io->proto->ir_version = model->ir_version = UNLISTED_CONSTANTS_IR;
        model->io->proto->has_ir_version = true;
    }
}

void rw_drop_unread_inputs(rw_model *model) {
    for (size_t i = 0; i < model->graph->inputs.count; i++) {
        rw_value *input = model->graph->inputs.items[i];
        input->is_input = input->use_count || input->pinned;
    }
    settle_inputs(model);
}
