#include "runtime/io/build.h"

#include <string.h>

#define KIND(name) ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__##name

// Attributes are searched by name, one by one.
enum { MOST_ATTRIBUTES = 256 };

static rw_graph *build_graph(rw_model *model, rw_io_scope *scope, rw_node *owner,
                             Onnx__GraphProto *proto);

// ---- Names

rw_io_binding *rw_scope_value(const rw_io_scope *scope, const char *name) {
    rw_io_binding *binding = NULL;
    for (; scope && !binding; scope = scope->outer)
        binding = rw_map_find_named(&scope->bindings, name);
    return binding;
}

rw_io_binding *rw_scope_bind(rw_io_scope *scope, const char *name, rw_value *value) {
    rw_arena *scratch = &scope->graph->model->scratch;
    rw_io_binding *binding = RW_NEW(scratch, rw_io_binding);
    *binding = (rw_io_binding){.name = name, .value = value};
    rw_map_add_named(&scope->bindings, scratch, binding);
    return binding;
}

static const char *qualify(const rw_io_scope *scope, const char *name) {
    if (!scope->call || !*name)
        return name;
    return rw_arena_format(&scope->graph->model->arena, "%s/%s", scope->call->prefix, name);
}

static _Noreturn void fail_defined_twice(rw_model *model, const char *name) {
    rw_fail(&model->trap, RW_ERROR_MODEL, "the value \"%s\" is defined twice", name);
}

static rw_value *define(rw_io_scope *scope, const char *name) {
    rw_model *model = scope->graph->model;
    if (!name || !*name)
        rw_fail(&model->trap, RW_ERROR_MODEL, "a graph has an input or initializer with no name");
    bool added = false;
    rw_io_binding *binding =
        rw_named_item(&scope->bindings, &model->scratch, name, sizeof *binding, &added);
    if (added) {
        binding->value = rw_value_new(scope->graph);
        binding->value->name = qualify(scope, name);
    } else if (!binding->awaited) {
        fail_defined_twice(model, name);
    }
    binding->awaited = false;
    return binding->value;
}

static rw_value *own_value(const rw_io_scope *scope, const char *name) {
    const rw_io_binding *binding = rw_map_find_named(&scope->bindings, rw_or_empty(name));
    return binding ? binding->value : NULL;
}

static rw_value *find_operand(const rw_io_scope *scope, const rw_node *user, const char *name) {
    if (!*name)
        return NULL;
    const rw_io_binding *binding = rw_scope_value(scope, name);
    if (!binding || binding->awaited)
        rw_fail(&scope->graph->model->trap, RW_ERROR_MODEL,
                "the value \"%s\" is undefined, but the %s node \"%s\" reads it", name,
                user->op->name, user->name);
    return binding->value;
}

// ---- Attributes

// NULL if it holds a NUL.
static const char *read_string(rw_model *model, ProtobufCBinaryData bytes) {
    const char *string = rw_arena_string(&model->arena, (const char *)bytes.data, bytes.len);
    return strlen(string) == bytes.len ? string : NULL;
}

static const char *const *read_strings(rw_model *model, const Onnx__AttributeProto *proto) {
    const char **strings = RW_ARRAY(&model->arena, const char *, proto->n_strings);
    for (size_t i = 0; i < proto->n_strings; i++)
        if (!(strings[i] = read_string(model, proto->strings[i])))
            return NULL;
    return strings;
}

// Stores an attribute's value, if it is of a kind that the IR has.
static rw_attribute_kind read_value(rw_io_scope *scope, rw_node *node, rw_attribute *attribute) {
    rw_model *model = scope->graph->model;
    Onnx__AttributeProto *proto = attribute->proto;
    switch (proto->type) {
    case KIND(INT): attribute->integer = proto->i; return RW_ATTRIBUTE_INT;
    case KIND(FLOAT): attribute->real = proto->f; return RW_ATTRIBUTE_FLOAT;
    case KIND(STRING):
        attribute->string = read_string(model, proto->s);
        return attribute->string ? RW_ATTRIBUTE_STRING : RW_ATTRIBUTE_OPAQUE;
    case KIND(INTS):
        attribute->count = (uint32_t)proto->n_ints;
        attribute->integers = proto->ints ? proto->ints : RW_ARRAY(&model->arena, int64_t, 0);
        return RW_ATTRIBUTE_INTS;
    case KIND(FLOATS):
        attribute->count = (uint32_t)proto->n_floats;
        attribute->reals = proto->floats ? proto->floats : RW_ARRAY(&model->arena, float, 0);
        return RW_ATTRIBUTE_FLOATS;
    case KIND(STRINGS):
        attribute->count = (uint32_t)proto->n_strings;
        attribute->strings = read_strings(model, proto);
        return attribute->strings ? RW_ATTRIBUTE_STRINGS : RW_ATTRIBUTE_OPAQUE;
    case KIND(TENSOR):
        if (!proto->t)
            return RW_ATTRIBUTE_OPAQUE;
        attribute->tensor = rw_tensor_read(model, proto->t);
        return RW_ATTRIBUTE_TENSOR;
    case KIND(GRAPH):
        if (!proto->g)
            return RW_ATTRIBUTE_OPAQUE;
        attribute->graph =
            build_graph(model, &(rw_io_scope){.outer = scope, .call = scope->call}, node, proto->g);
        return RW_ATTRIBUTE_GRAPH;
    default: return RW_ATTRIBUTE_OPAQUE;
    }
}

static rw_attribute read_attribute(rw_io_scope *scope, rw_node *node, Onnx__AttributeProto *proto) {
    rw_attribute attribute = {.proto = proto};
    attribute.kind = read_value(scope, node, &attribute);
    if (rw_has_opaque_graphs(proto))
        rw_opaque_keep(scope, &proto->base);
    else if (attribute.kind == RW_ATTRIBUTE_OPAQUE)
        rw_tensors_read(scope->graph->model, &proto->base);
    return attribute;
}

// Finds what a function's body refers to: the call's attribute, or else the default.
static bool read_reference(rw_io_scope *scope, rw_node *node, const char *name,
                           rw_attribute *found) {
    const rw_attribute *given = rw_node_attribute(scope->call->node, name);
    if (given) {
        *found = *given;
        return true;
    }
    const Onnx__FunctionProto *function = scope->call->function;
    for (size_t i = 0; i < function->n_attribute_proto; i++) {
        if (strcmp(rw_or_empty(function->attribute_proto[i]->name), name) == 0) {
            *found = read_attribute(scope, node, function->attribute_proto[i]);
            return true;
        }
    }
    return false;
}

static void build_attributes(rw_io_scope *scope, rw_node *node) {
    rw_model *model = scope->graph->model;
    if (node->proto->n_attribute > MOST_ATTRIBUTES)
        rw_fail(&model->trap, RW_ERROR_LIMIT,
                "the %s node \"%s\" is past the limit of %d attributes", node->op->name, node->name,
                MOST_ATTRIBUTES);
    node->attributes = RW_ARRAY(&model->arena, rw_attribute, node->proto->n_attribute);
    for (size_t i = 0; i < node->proto->n_attribute; i++) {
        Onnx__AttributeProto *proto = node->proto->attribute[i];
        const char *name = rw_or_empty(proto->name), *reference = rw_or_empty(proto->ref_attr_name);
        if (rw_node_attribute(node, name))
            rw_fail(&model->trap, RW_ERROR_MODEL,
                    "the %s node \"%s\" has the attribute \"%s\" twice", node->op->name, node->name,
                    name);
        rw_attribute attribute;
        if (!scope->call || !*reference)
            attribute = read_attribute(scope, node, proto);
        else if (!read_reference(scope, node, reference, &attribute))
            continue;
        attribute.name = name;
        node->attributes[node->attribute_count++] = attribute;
    }
}

// ---- Nodes

static rw_node *declare_node(rw_io_scope *scope, Onnx__NodeProto *proto) {
    rw_model *model = scope->graph->model;
    rw_op *op = rw_model_op(model, proto->domain, rw_or_empty(proto->op_type));
    if (op->code == RW_OP_SINK)
        rw_fail(&model->trap, RW_ERROR_MODEL, "the operator \"%s\" is reserved", op->name);
    size_t input_count = proto->n_input + rw_opaque_captures(model, proto).count;
    rw_node *node = rw_node_new(scope->graph, op, input_count, proto->n_output);
    node->proto = proto;
    node->name = qualify(scope, rw_or_empty(proto->name));
    for (size_t i = 0; i < proto->n_output; i++)
        if (*proto->output[i])
            rw_node_set_output(node, i, define(scope, proto->output[i]));
    return node;
}

static void connect_node(rw_io_scope *scope, rw_node *node) {
    const Onnx__NodeProto *proto = node->proto;
    for (size_t i = 0; i < proto->n_input; i++)
        rw_node_set_input(node, i, find_operand(scope, node, proto->input[i]));
    if (node->input_count > proto->n_input) {
        rw_name_list captures = rw_opaque_captures(scope->graph->model, proto);
        for (size_t i = 0; i < captures.count; i++)
            rw_node_set_input(node, proto->n_input + i,
                              find_operand(scope, node, captures.items[i]));
    }
    build_attributes(scope, node);
    rw_opaque_keep_statistics(scope, node);
    for (size_t i = 0; i < proto->n_device_configurations; i++)
        rw_opaque_keep(scope, &proto->device_configurations[i]->base);
}

void rw_build_nodes(rw_io_scope *scope, Onnx__NodeProto **protos, size_t count) {
    rw_arena *scratch = &scope->graph->model->scratch;
    rw_map_reserve(&scope->bindings, scratch, scope->bindings.count + count);
    rw_node **nodes = RW_ARRAY(scratch, rw_node *, count);
    for (size_t i = 0; i < count; i++)
        nodes[i] = declare_node(scope, protos[i]);
    for (size_t i = 0; i < count; i++)
        connect_node(scope, nodes[i]);
}

// ---- Graphs

static void build_initializers(rw_io_scope *scope) {
    rw_graph *graph = scope->graph;
    rw_model *model = graph->model;
    for (size_t i = 0; i < graph->proto->n_initializer; i++) {
        Onnx__TensorProto *proto = graph->proto->initializer[i];
        rw_value *value = define(scope, proto->name);
        value->constant = rw_tensor_read(model, proto);
        RW_PUSH(&model->arena, &graph->initializers, value);
    }
    for (size_t i = 0; i < graph->proto->n_sparse_initializer; i++) {
        Onnx__SparseTensorProto *proto = graph->proto->sparse_initializer[i];
        rw_tensors_read(model, &proto->base);
        rw_value *value = define(scope, proto->values ? proto->values->name : NULL);
        value->pinned = true;
        RW_PUSH(&model->arena, &graph->initializers, value);
    }
}

static void build_inputs(rw_io_scope *scope) {
    rw_graph *graph = scope->graph;
    rw_model *model = graph->model;
    for (size_t i = 0; i < graph->proto->n_input; i++) {
        Onnx__ValueInfoProto *proto = graph->proto->input[i];
        rw_value *initializer = own_value(scope, proto->name);
        rw_value *value = initializer ? initializer : define(scope, proto->name);
        if (value->declared)
            fail_defined_twice(model, proto->name);
        value->declared = proto;
        if (initializer && model->ir_version < 4)
            continue;
        value->constant = NULL;
        value->is_input = true;
        RW_PUSH(&model->arena, &graph->inputs, value);
    }
}

static void build_outputs(rw_io_scope *scope) {
    rw_graph *graph = scope->graph;
    for (size_t i = 0; i < graph->proto->n_output; i++) {
        const char *name = rw_or_empty(graph->proto->output[i]->name);
        const rw_io_binding *binding = rw_scope_value(scope, name);
        if (!binding || !binding->value || binding->awaited)
            rw_fail(&graph->model->trap, RW_ERROR_MODEL, "the graph output \"%s\" is undefined",
                    name);
        rw_node_set_input(graph->sink, i, binding->value);
    }
}

static rw_graph *build_graph(rw_model *model, rw_io_scope *scope, rw_node *owner,
                             Onnx__GraphProto *proto) {
    scope->graph = rw_graph_new(model, owner, proto->n_output);
    scope->graph->proto = proto;
    build_initializers(scope);
    build_inputs(scope);
    rw_build_nodes(scope, proto->node, proto->n_node);
    build_outputs(scope);
    for (size_t i = 0; i < proto->n_value_info; i++) {
        rw_value *value = own_value(scope, proto->value_info[i]->name);
        if (value && !value->declared)
            value->declared = proto->value_info[i];
    }
    for (size_t i = 0; i < proto->n_quantization_annotation; i++)
        rw_opaque_keep(scope, &proto->quantization_annotation[i]->base);
    return scope->graph;
}

void rw_build_main_graph(rw_model *model) {
    const Onnx__ModelProto *proto = model->io->proto;
    rw_io_scope scope = {0};
    model->graph = build_graph(model, &scope, NULL, proto->graph);
    for (size_t i = 0; i < proto->n_training_info; i++)
        rw_opaque_keep(&scope, &proto->training_info[i]->base);
}
