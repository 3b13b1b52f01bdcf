#include "runtime/io/export.h"

#include <string.h>

#include "runtime/io/build.h"

#define KIND(name) ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__##name
#define RULE_KEY "rewire.rule"

// The first opsets at which Identity takes these.
enum { SEQUENCE_IDENTITY = 14, OPTIONAL_IDENTITY = 16 };

typedef struct exporter {
    rw_model *model;
    rw_arena *arena;
    rw_names names;
    rw_needs needs;
    rw_annotator annotator;
} exporter;

typedef RW_VECTOR(Onnx__NodeProto *) node_list;
typedef RW_VECTOR(Onnx__ValueInfoProto *) info_list;

static Onnx__GraphProto *export_graph(exporter *self, const rw_graph *graph);

#define DERIVE(self, name, original) RW_DERIVE((self)->arena, name, original)

static char *name_of(const exporter *self, const rw_value *value) {
    const char *name = value ? self->names.values[value->id] : "";
    if (!name)
        rw_fail(&self->model->trap, RW_ERROR_MODEL,
                "the value \"%s\" is read, but no longer defined", rw_or_empty(value->name));
    return (char *)name;
}

// ---- Attributes

static ProtobufCBinaryData bytes_of(const char *string) {
    return (ProtobufCBinaryData){strlen(string), (uint8_t *)string};
}

static void export_value(exporter *self, const rw_attribute *attribute,
                         Onnx__AttributeProto *proto) {
    switch (attribute->kind) {
    case RW_ATTRIBUTE_INT:
        proto->type = KIND(INT);
        proto->has_i = true;
        proto->i = attribute->integer;
        break;
    case RW_ATTRIBUTE_FLOAT:
        proto->type = KIND(FLOAT);
        proto->has_f = true;
        proto->f = attribute->real;
        break;
    case RW_ATTRIBUTE_STRING:
        proto->type = KIND(STRING);
        proto->has_s = true;
        proto->s = bytes_of(attribute->string);
        break;
    case RW_ATTRIBUTE_INTS:
        proto->type = KIND(INTS);
        proto->n_ints = attribute->count;
        proto->ints = (int64_t *)attribute->integers;
        break;
    case RW_ATTRIBUTE_FLOATS:
        proto->type = KIND(FLOATS);
        proto->n_floats = attribute->count;
        proto->floats = (float *)attribute->reals;
        break;
    case RW_ATTRIBUTE_STRINGS:
        proto->type = KIND(STRINGS);
        proto->n_strings = attribute->count;
        proto->strings = RW_ARRAY(self->arena, ProtobufCBinaryData, attribute->count);
        for (size_t i = 0; i < attribute->count; i++)
            proto->strings[i] = bytes_of(attribute->strings[i]);
        break;
    case RW_ATTRIBUTE_TENSOR:
        proto->type = KIND(TENSOR);
        proto->t = rw_tensor_export(self->model, attribute->tensor, NULL);
        break;
    case RW_ATTRIBUTE_GRAPH: proto->type = KIND(GRAPH); break;
    case RW_ATTRIBUTE_OPAQUE: break;
    }
    proto->has_type = true;
}

static Onnx__AttributeProto *export_attribute(exporter *self, const rw_node *node,
                                              const rw_attribute *attribute) {
    Onnx__AttributeProto *original =
        node->proto || attribute->kind == RW_ATTRIBUTE_OPAQUE ? attribute->proto : NULL;
    if (original && rw_has_opaque_graphs(original))
        rw_need_nodes_in(&self->needs, &original->base);
    if (original && original->name == attribute->name && attribute->kind != RW_ATTRIBUTE_GRAPH)
        return original;
    Onnx__AttributeProto *proto = DERIVE(self, attribute_proto, original);
    proto->name = (char *)attribute->name;
    if (!original)
        export_value(self, attribute, proto);
    if (attribute->kind == RW_ATTRIBUTE_GRAPH)
        proto->g = export_graph(self, attribute->graph);
    return proto;
}

// ---- Nodes

static void credit_rule(exporter *self, Onnx__NodeProto *proto, const char *rule) {
    RW_VECTOR(Onnx__StringStringEntryProto *) entries = {0};
    for (size_t i = 0; i < proto->n_metadata_props; i++)
        if (strcmp(rw_or_empty(proto->metadata_props[i]->key), RULE_KEY) != 0)
            RW_PUSH(self->arena, &entries, proto->metadata_props[i]);
    Onnx__StringStringEntryProto *entry = DERIVE(self, string_string_entry_proto, NULL);
    entry->key = RULE_KEY;
    entry->value = (char *)rule;
    RW_PUSH(self->arena, &entries, entry);
    proto->metadata_props = entries.items;
    proto->n_metadata_props = entries.count;
}

// Past these, a node's operands only stand for what its opaque graphs read.
static size_t operand_count(const rw_node *node) {
    for (size_t i = 0; node->proto && i < node->proto->n_attribute; i++)
        if (rw_has_opaque_graphs(node->proto->attribute[i]))
            return node->proto->n_input;
    return node->input_count;
}

static Onnx__NodeProto *export_node(exporter *self, const rw_node *node) {
    Onnx__NodeProto *proto = DERIVE(self, node_proto, node->proto);
    if (!node->proto) {
        proto->op_type = (char *)node->op->name;
        proto->domain = *node->op->domain ? (char *)node->op->domain : NULL;
    }
    if (node->overload)
        proto->overload = (char *)node->overload;
    if (node->origin) {
        proto->doc_string = node->origin->doc_string;
        proto->metadata_props = node->origin->metadata_props;
        proto->n_metadata_props = node->origin->n_metadata_props;
    }
    if (self->names.nodes[node->id])
        proto->name = (char *)self->names.nodes[node->id];
    proto->n_input = operand_count(node);
    proto->input = RW_ARRAY(self->arena, char *, proto->n_input);
    for (size_t i = 0; i < proto->n_input; i++)
        proto->input[i] = name_of(self, rw_operand(node, i));
    proto->n_output = node->output_count;
    proto->output = RW_ARRAY(self->arena, char *, proto->n_output);
    for (size_t i = 0; i < proto->n_output; i++)
        proto->output[i] = name_of(self, node->outputs[i]);
    proto->n_attribute = node->attribute_count;
    proto->attribute = RW_ARRAY(self->arena, Onnx__AttributeProto *, proto->n_attribute);
    for (size_t i = 0; i < proto->n_attribute; i++)
        proto->attribute[i] = export_attribute(self, node, &node->attributes[i]);
    if (node->rule && self->model->ir_version >= 10)
        credit_rule(self, proto, node->rule);
    rw_need_node(&self->needs, proto);
    return proto;
}

// ---- Copying a value to an output

// Operands that are NULL are left off.
static Onnx__NodeProto *add_node(exporter *self, node_list *nodes, const char *op,
                                 const char *result, const char *first, const char *second) {
    Onnx__NodeProto *proto = DERIVE(self, node_proto, NULL);
    const char *operands[] = {first, second};
    proto->op_type = (char *)op;
    proto->n_input = (size_t)(first != NULL) + (second != NULL);
    proto->input = rw_arena_copy(self->arena, operands, proto->n_input, sizeof first);
    proto->n_output = 1;
    proto->output = rw_arena_copy(self->arena, &result, 1, sizeof result);
    rw_need_node(&self->needs, proto);
    RW_PUSH(self->arena, nodes, proto);
    return proto;
}

// Appends an element, and takes it off again.
static void copy_sequence(exporter *self, node_list *nodes, int32_t element_type, const char *from,
                          const char *to) {
    static const int64_t no_elements[] = {0};
    rw_tensor empty = {.type = element_type, .rank = 1, .dims = no_elements, .data = no_elements};
    Onnx__AttributeProto *value = DERIVE(self, attribute_proto, NULL);
    value->name = "value";
    export_value(self, &(rw_attribute){.kind = RW_ATTRIBUTE_TENSOR, .tensor = &empty}, value);
    value->t->has_raw_data = false; // which a tensor of strings cannot have

    const char *element = rw_new_value_name(&self->names, "Constant");
    const char *longer = rw_new_value_name(&self->names, "SequenceInsert");
    Onnx__NodeProto *constant = add_node(self, nodes, "Constant", element, NULL, NULL);
    constant->n_attribute = 1;
    constant->attribute = rw_arena_copy(self->arena, &value, 1, sizeof value);
    add_node(self, nodes, "SequenceInsert", longer, from, element);
    add_node(self, nodes, "SequenceErase", to, longer, NULL);
}

// The element type of a sequence of tensors, or 0.
static int32_t sequence_element_type(const Onnx__TypeProto *type) {
    if (!type || type->value_case != ONNX__TYPE_PROTO__VALUE_SEQUENCE_TYPE)
        return 0;
    type = type->sequence_type->elem_type;
    bool of_tensors = type && type->value_case == ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    return of_tensors ? type->tensor_type->elem_type : 0;
}

static void copy_output(exporter *self, node_list *nodes, const char *from,
                        const Onnx__ValueInfoProto *output) {
    int64_t opset = self->model->opset;
    const Onnx__TypeProto *type = output->type;
    if (type && type->value_case == ONNX__TYPE_PROTO__VALUE_OPTIONAL_TYPE &&
        opset < OPTIONAL_IDENTITY)
        rw_fail(&self->model->trap, RW_ERROR_LIMIT,
                "the optional output \"%s\" needs a copy, which is impossible before opset %d",
                output->name, OPTIONAL_IDENTITY);
    if (sequence_element_type(type) && opset < SEQUENCE_IDENTITY)
        copy_sequence(self, nodes, sequence_element_type(type), from, output->name);
    else
        add_node(self, nodes, "Identity", output->name, from, NULL);
}

// ---- Graphs

static Onnx__ValueInfoProto *renamed(exporter *self, Onnx__ValueInfoProto *info, const char *name) {
    if (info->name == name)
        return info;
    info = DERIVE(self, value_info_proto, info);
    info->name = (char *)name;
    return info;
}

static Onnx__ValueInfoProto *declare_tensor(exporter *self, const Onnx__TensorProto *tensor) {
    Onnx__TensorShapeProto *shape = DERIVE(self, tensor_shape_proto, NULL);
    shape->n_dim = tensor->n_dims;
    shape->dim = RW_ARRAY(self->arena, Onnx__TensorShapeProto__Dimension *, shape->n_dim);
    for (size_t i = 0; i < shape->n_dim; i++) {
        shape->dim[i] = DERIVE(self, tensor_shape_proto__dimension, NULL);
        shape->dim[i]->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
        shape->dim[i]->dim_value = tensor->dims[i];
    }
    Onnx__ValueInfoProto *info = DERIVE(self, value_info_proto, NULL);
    info->name = tensor->name;
    info->type = DERIVE(self, type_proto, NULL);
    info->type->value_case = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    info->type->tensor_type = DERIVE(self, type_proto__tensor, NULL);
    info->type->tensor_type->has_elem_type = true;
    info->type->tensor_type->elem_type = tensor->data_type;
    info->type->tensor_type->shape = shape;
    return info;
}

static void export_initializers(exporter *self, const rw_graph *graph, Onnx__GraphProto *proto) {
    RW_VECTOR(Onnx__TensorProto *) tensors = {0};
    for (size_t i = 0; i < graph->proto->n_initializer; i++) {
        const rw_value *value = graph->initializers.items[i];
        if (value->constant)
            continue;
        Onnx__TensorProto *tensor = DERIVE(self, tensor_proto, graph->proto->initializer[i]);
        tensor->name = name_of(self, value);
        RW_PUSH(self->arena, &tensors, tensor);
    }
    const rw_graph_names *own = self->names.graphs[graph->sink->id];
    for (size_t i = 0; i < own->constants.count; i++) {
        const rw_value *value = own->constants.items[i];
        RW_PUSH(self->arena, &tensors,
                rw_tensor_export(self->model, value->constant, name_of(self, value)));
    }
    proto->initializer = tensors.items;
    proto->n_initializer = tensors.count;
}

static void export_inputs(exporter *self, const rw_graph *graph, Onnx__GraphProto *proto) {
    info_list inputs = {0};
    for (size_t i = 0; i < graph->inputs.count; i++) {
        const rw_value *value = graph->inputs.items[i];
        RW_PUSH(self->arena, &inputs, renamed(self, value->declared, name_of(self, value)));
    }
    for (size_t i = 0; self->model->ir_version < 4 && i < proto->n_initializer; i++)
        RW_PUSH(self->arena, &inputs, declare_tensor(self, proto->initializer[i]));
    proto->input = inputs.items;
    proto->n_input = inputs.count;
}

static void export_value_info(exporter *self, const rw_graph *graph, Onnx__GraphProto *proto) {
    info_list infos = {0};
    RW_EACH_NODE(node, graph) {
        for (size_t i = 0; i < node->output_count; i++) {
            const rw_value *value = node->outputs[i];
            if (!value || !value->declared || self->names.is_output[value->id])
                continue;
            Onnx__ValueInfoProto *info = renamed(self, value->declared, name_of(self, value));
            // A new node inherits a shape only where the facts can vet it.
            if (!node->proto && rw_facts_rank(&value->facts) < 0) {
                if (!value->facts.type)
                    continue;
                info =
                    rw_declare(self->arena, info, &(rw_declaration){value->facts.type, .rank = -1});
            }
            RW_PUSH(self->arena, &infos, rw_annotate(&self->annotator, info, value, false));
        }
    }
    proto->value_info = infos.items;
    proto->n_value_info = infos.count;
}

static Onnx__GraphProto *export_graph(exporter *self, const rw_graph *graph) {
    Onnx__GraphProto *proto = DERIVE(self, graph_proto, graph->proto);
    export_initializers(self, graph, proto);
    export_inputs(self, graph, proto);
    export_value_info(self, graph, proto);
    node_list nodes = {0};
    RW_EACH_NODE(node, graph)
        RW_PUSH(self->arena, &nodes, export_node(self, node));
    const rw_graph_output *outputs = self->names.graphs[graph->sink->id]->outputs;
    proto->output = RW_ARRAY(self->arena, Onnx__ValueInfoProto *, proto->n_output);
    for (size_t i = 0; i < proto->n_output; i++) {
        Onnx__ValueInfoProto *info = renamed(self, graph->proto->output[i], outputs[i].name);
        proto->output[i] =
            rw_annotate(&self->annotator, info, rw_operand(graph->sink, i), !graph->owner);
        if (outputs[i].copied)
            copy_output(self, &nodes, name_of(self, rw_operand(graph->sink, i)), proto->output[i]);
    }
    proto->node = nodes.items;
    proto->n_node = nodes.count;
    return proto;
}

Onnx__ModelProto *rw_export(rw_model *model) {
    exporter self = {model, &model->io->work, rw_name_everything(model), rw_needs_new(model),
                     rw_annotator_new(model)};
    Onnx__ModelProto *proto = DERIVE(&self, model_proto, model->io->proto);
    proto->graph = export_graph(&self, model->graph);
    rw_needs_export(&self.needs, proto);
    return proto;
}
