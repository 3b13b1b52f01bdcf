// Changes a model's operators, operands, attributes, shapes and constants, since most changes of
// bytes get no further than the decoder.
#define _POSIX_C_SOURCE 200809L // for rand_r

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "rewire/packs.h"
#include "rewire/tables.h"
#include "runtime/io/message.h"
#include "tests/fuzz/target.h"

typedef struct mutator {
    rw_arena arena;
    unsigned seed;
    RW_VECTOR(ProtobufCMessage *) messages;
    RW_VECTOR(char *) values;
} mutator;

static size_t below(mutator *self, size_t limit) {
    return (size_t)rand_r(&self->seed) % limit;
}

#define ANY(self, items, count) ((items)[below(self, count)])

static int64_t any_integer(mutator *self) {
    static const int64_t edges[] = {32,        33,        65,        INT32_MAX,
                                    1LL << 32, 1LL << 62, INT64_MAX, INT64_MIN};
    return below(self, 4) ? (int64_t)below(self, 9) - 3 : ANY(self, edges, RW_COUNT(edges));
}

static float any_float(mutator *self) {
    static const float edges[] = {0,      -0.0F, 1,        -1,        0.5F, 2,
                                  1e-45F, 3e38F, INFINITY, -INFINITY, NAN};
    return ANY(self, edges, RW_COUNT(edges));
}

// Drops the last item of an array, repeats it, or leaves it alone.
static void *resize(mutator *self, void *items, size_t *count, size_t size) {
    size_t choice = below(self, 6);
    if (choice == 0 && *count)
        --*count;
    if (choice != 1 || !*count)
        return items;
    char *longer = rw_arena_take(&self->arena, *count + 1, size);
    memcpy(longer, items, *count * size);
    memcpy(longer + *count * size, longer + (*count - 1) * size, size);
    ++*count;
    return longer;
}

#define RESIZE(self, message, field)                                                               \
    ((message)->field = resize(self, (message)->field, &(message)->n_##field, sizeof(int64_t)))

static void change_operator(mutator *self, Onnx__NodeProto *node) {
    const rw_pack *pack = rw_shipped_pack();
    const rw_table_op *op = &ANY(self, pack->ops, pack->ops_count);
    node->op_type = (char *)pack->strings[op->name];
    node->domain = (char *)pack->strings[op->domain];
}

// Sharing a subgraph could put a node inside itself.
static bool has_subgraph(const Onnx__NodeProto *node) {
    for (size_t i = 0; i < node->n_attribute; i++)
        if (node->attribute[i]->g || node->attribute[i]->n_graphs)
            return true;
    return false;
}

static void change_node(mutator *self, Onnx__NodeProto *node) {
    const ProtobufCMessage *message = ANY(self, self->messages.items, self->messages.count);
    const Onnx__NodeProto *other = RW_AS(Onnx__NodeProto, node_proto, message);
    switch (below(self, 6)) {
    case 0: change_operator(self, node); break;
    case 1: node->op_type = other ? other->op_type : node->op_type; break;
    case 2:
        other = other && !has_subgraph(other) ? other : NULL;
        node->attribute = other ? other->attribute : NULL;
        node->n_attribute = other ? other->n_attribute : 0;
        break;
    case 3:
        RESIZE(self, node, output);
        if (node->n_output > 1)
            ANY(self, node->output, node->n_output) = below(self, 2) ? "" : "extra";
        break;
    default:
        RESIZE(self, node, input);
        if (node->n_input)
            ANY(self, node->input, node->n_input) =
                ANY(self, self->values.items, self->values.count);
    }
}

static void change_attribute(mutator *self, Onnx__AttributeProto *attribute) {
    attribute->i = any_integer(self);
    attribute->f = any_float(self);
    RESIZE(self, attribute, ints);
    if (attribute->n_ints)
        ANY(self, attribute->ints, attribute->n_ints) = any_integer(self);
    if (below(self, 8) == 0)
        attribute->type = below(self, 15);
}

static void change_element(mutator *self, Onnx__TensorProto *tensor) {
    int64_t integer = any_integer(self);
    float real = any_float(self);
    bool is_float = tensor->data_type == RW_F32;
    size_t size = is_float ? sizeof real : sizeof integer, count = tensor->raw_data.len / size;
    if (count)
        memcpy(tensor->raw_data.data + below(self, count) * size,
               is_float ? (void *)&real : (void *)&integer, size);
    if (tensor->n_int64_data)
        ANY(self, tensor->int64_data, tensor->n_int64_data) = integer;
    if (tensor->n_float_data)
        ANY(self, tensor->float_data, tensor->n_float_data) = real;
}

// Gives a tensor a new small shape, perhaps a new type, and data to fit.
static void remake_tensor(mutator *self, Onnx__TensorProto *tensor) {
    Onnx__TensorProto old = *tensor;
    onnx__tensor_proto__init(tensor);
    tensor->name = old.name;
    tensor->has_data_type = tensor->has_raw_data = true;
    tensor->data_type = below(self, 3) ? old.data_type : (int32_t)below(self, RW_TYPE_COUNT);
    tensor->n_dims = below(self, 2) ? old.n_dims % 6 : below(self, 4);
    tensor->dims = RW_ARRAY(&self->arena, int64_t, tensor->n_dims);
    size_t bits = rw_type_bits((uint32_t)tensor->data_type % RW_TYPE_COUNT);
    for (size_t i = 0; i < tensor->n_dims; i++) {
        tensor->dims[i] = (int64_t)below(self, 5);
        bits *= (size_t)tensor->dims[i];
    }
    tensor->raw_data.len = (bits + 7) / 8;
    tensor->raw_data.data = RW_ARRAY(&self->arena, uint8_t, tensor->raw_data.len);
    for (size_t i = 0; old.raw_data.len && i < tensor->raw_data.len; i++)
        tensor->raw_data.data[i] = old.raw_data.data[i % old.raw_data.len];
}

static void change_dim(mutator *self, Onnx__TensorShapeProto__Dimension *dim) {
    if (below(self, 2)) {
        dim->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
        dim->dim_value = any_integer(self);
    } else {
        dim->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM;
        dim->dim_param = ANY(self, ((char *[]){"", "B", "S", "N"}), 4);
    }
}

static void change_type(mutator *self, Onnx__TypeProto__Tensor *type) {
    if (type->shape && below(self, 2))
        RESIZE(self, type->shape, dim);
    else if (below(self, 4))
        type->elem_type = (int32_t)below(self, RW_TYPE_COUNT + 1);
    else
        type->shape = NULL;
}

static void add_output(mutator *self, Onnx__GraphProto *graph) {
    Onnx__ValueInfoProto *output = RW_NEW(&self->arena, Onnx__ValueInfoProto);
    onnx__value_info_proto__init(output);
    output->name = ANY(self, self->values.items, self->values.count);
    RESIZE(self, graph, output);
    if (graph->n_output)
        graph->output[graph->n_output - 1] = output;
}

static bool change(mutator *self, ProtobufCMessage *message) {
    const ProtobufCMessageDescriptor *kind = message->descriptor;
    void *any = message;
    if (kind == &onnx__node_proto__descriptor)
        change_node(self, any);
    else if (kind == &onnx__attribute_proto__descriptor)
        change_attribute(self, any);
    else if (kind == &onnx__tensor_proto__descriptor)
        (below(self, 2) ? change_element : remake_tensor)(self, any);
    else if (kind == &onnx__tensor_shape_proto__dimension__descriptor)
        change_dim(self, any);
    else if (kind == &onnx__type_proto__tensor__descriptor)
        change_type(self, any);
    else if (kind == &onnx__graph_proto__descriptor)
        add_output(self, any);
    else if (kind == &onnx__operator_set_id_proto__descriptor)
        ((Onnx__OperatorSetIdProto *)any)->version = (int64_t)below(self, 32);
    else
        return false;
    return true;
}

static void collect(void *context, ProtobufCMessage *message) {
    mutator *self = context;
    RW_PUSH(&self->arena, &self->messages, message);
    const Onnx__NodeProto *node = RW_AS(Onnx__NodeProto, node_proto, message);
    for (size_t i = 0; node && i < node->n_input; i++)
        RW_PUSH(&self->arena, &self->values, node->input[i]);
}

static void *take(void *arena, size_t size) {
    return rw_arena_take(arena, size, 1);
}

static void keep(void *arena, void *memory) {
    (void)arena;
    (void)memory;
}

// Returns the new size, or 0 if the bytes are no model or the result is too large.
static size_t change_model(mutator *self, uint8_t *data, size_t size, size_t capacity) {
    Onnx__ModelProto *model =
        onnx__model_proto__unpack(&(ProtobufCAllocator){take, keep, &self->arena}, size, data);
    if (!model)
        return 0;
    RW_PUSH(&self->arena, &self->values, "");
    rw_message_walk(&model->base, collect, self);
    for (int tries = 0; tries < 8; tries++)
        if (change(self, ANY(self, self->messages.items, self->messages.count)))
            break;
    return onnx__model_proto__get_packed_size(model) <= capacity
               ? onnx__model_proto__pack(model, data)
               : 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    mutator self = {.seed = seed};
    size_t changed = below(&self, 5) ? change_model(&self, data, size, capacity) : 0;
    rw_arena_free(&self.arena);
    return changed ? changed : LLVMFuzzerMutate(data, size, capacity);
}
