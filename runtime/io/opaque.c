#include "runtime/io/build.h"

bool rw_has_opaque_graphs(const Onnx__AttributeProto *attribute) {
    return attribute->n_graphs ||
           (attribute->g && attribute->type != ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__GRAPH);
}

// A pinned initializer is no constant: training may update it.
static void pin(const rw_io_scope *scope, const char *name) {
    rw_model *model = scope->graph->model;
    if (!name || !*name)
        return;
    RW_PUSH(&model->arena, &model->io->reserved_names, name);
    const rw_io_binding *binding = rw_scope_value(scope, name);
    if (binding && binding->value) {
        binding->value->pinned = true;
        binding->value->constant = NULL;
    }
}

// Any string is taken for a name: pinning too much is safe, and suits fields that ONNX adds later.
static void pin_strings(void *scope, ProtobufCMessage *message) {
    const ProtobufCMessageDescriptor *descriptor = message->descriptor;
    for (size_t i = 0; i < descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &descriptor->fields[i];
        if (field->type != PROTOBUF_C_TYPE_STRING || field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF)
            continue;
        void *member = (char *)message + field->offset;
        if (field->label != PROTOBUF_C_LABEL_REPEATED) {
            pin(scope, *(char **)member);
            continue;
        }
        size_t count = *(size_t *)((char *)message + field->quantifier_offset);
        for (size_t j = 0; j < count; j++)
            pin(scope, (*(char ***)member)[j]);
    }
}

void rw_opaque_keep(const rw_io_scope *scope, ProtobufCMessage *message) {
    rw_tensors_read(scope->graph->model, message);
    rw_message_walk(message, pin_strings, (void *)scope);
}

void rw_opaque_keep_statistics(const rw_io_scope *scope, const rw_node *node) {
    enum { MEAN = 3, VARIANCE };
    if (node->op->code != RW_OP_BatchNormalization || node->output_count == 1)
        return;
    for (size_t i = MEAN; i <= VARIANCE && i < node->proto->n_input; i++)
        pin(scope, node->proto->input[i]);
}

typedef struct mentions {
    rw_arena *arena;
    rw_name_list used;
    rw_map defined;
} mentions;

static void note_mentions(void *context, ProtobufCMessage *message) {
    mentions *self = context;
    const Onnx__GraphProto *graph = RW_AS(Onnx__GraphProto, graph_proto, message);
    const Onnx__NodeProto *node = RW_AS(Onnx__NodeProto, node_proto, message);
    const Onnx__TensorProto *tensor = RW_AS(Onnx__TensorProto, tensor_proto, message);
    for (size_t i = 0; graph && i < graph->n_input; i++)
        rw_set_add(&self->defined, self->arena, rw_or_empty(graph->input[i]->name));
    for (size_t i = 0; graph && i < graph->n_output; i++)
        RW_PUSH(self->arena, &self->used, rw_or_empty(graph->output[i]->name));
    for (size_t i = 0; node && i < node->n_input; i++)
        RW_PUSH(self->arena, &self->used, node->input[i]);
    for (size_t i = 0; node && i < node->n_output; i++)
        rw_set_add(&self->defined, self->arena, node->output[i]);
    if (tensor)
        rw_set_add(&self->defined, self->arena, rw_or_empty(tensor->name));
}

rw_name_list rw_opaque_captures(rw_model *model, const Onnx__NodeProto *node) {
    mentions found = {.arena = &model->scratch};
    for (size_t i = 0; i < node->n_attribute; i++)
        if (rw_has_opaque_graphs(node->attribute[i]))
            rw_message_walk(&node->attribute[i]->base, note_mentions, &found);
    rw_name_list captures = {0};
    for (size_t i = 0; i < found.used.count; i++)
        if (rw_set_add(&found.defined, found.arena, found.used.items[i]))
            RW_PUSH(found.arena, &captures, found.used.items[i]);
    return captures;
}
