#include "runtime/io/definitions.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/facts/dim.h"
#include "runtime/io/declarations.h"
#include "runtime/io/export.h"
#include "runtime/io/functions.h"

#define OVERLOAD_PREFIX "rewire."

enum { OVERLOADS_IR_VERSION = 10 };

static char *operand_name(rw_arena *arena, size_t position) {
    return rw_arena_format(arena, "operand_%zu", position);
}

static char *result_name(rw_arena *arena, size_t position) {
    return rw_arena_format(arena, "result_%zu", position);
}

// ---- Probes

typedef RW_VECTOR(rw_dim) dim_list;

static rw_declared_size abstract_size(rw_model *model, rw_dim dim, dim_list *seen) {
    rw_declared_size size = RW_FREE_SIZE;
    if (rw_dim_number(dim, &size.number))
        return size;
    size_t at = 0;
    while (at < seen->count && rw_dim_equal(model->dims, seen->items[at], dim) != RW_TRUE)
        at++;
    if (at == seen->count)
        RW_PUSH(&model->scratch, seen, dim);
    return (rw_declared_size){-1, rw_arena_format(&model->scratch, "size_%zu", at)};
}

static Onnx__ValueInfoProto *named_info(rw_arena *arena, char *name) {
    Onnx__ValueInfoProto *info = RW_DERIVE(arena, value_info_proto, NULL);
    info->name = name;
    return info;
}

static Onnx__ValueInfoProto *probe_input(const rw_value *value, char *name, dim_list *seen) {
    rw_model *model = value->graph->model;
    rw_declaration declaration = {value->facts.type, .rank = rw_facts_rank(&value->facts)};
    for (int i = 0; i < declaration.rank; i++)
        declaration.sizes[i] = abstract_size(model, value->facts.shape->dims[i], seen);
    Onnx__ValueInfoProto *info = named_info(&model->scratch, name);
    return declaration.type ? rw_declare(&model->scratch, info, &declaration) : info;
}

static Onnx__GraphProto *probe_graph(const rw_node *node) {
    rw_arena *arena = &node->graph->model->scratch;
    Onnx__GraphProto *graph = RW_DERIVE(arena, graph_proto, NULL);
    Onnx__NodeProto *call = RW_DERIVE(arena, node_proto, NULL);
    call->op_type = (char *)node->op->name;
    call->domain = (char *)node->op->domain;
    call->input = RW_ARRAY(arena, char *, call->n_input = node->input_count);
    call->output = RW_ARRAY(arena, char *, call->n_output = node->output_count);
    graph->input = RW_ARRAY(arena, Onnx__ValueInfoProto *, node->input_count);
    graph->output = RW_ARRAY(arena, Onnx__ValueInfoProto *, node->output_count);
    graph->node = rw_arena_copy(arena, &call, graph->n_node = 1, sizeof call);
    dim_list seen = {0};
    for (size_t i = 0; i < node->input_count; i++) {
        call->input[i] = rw_operand(node, i) ? operand_name(arena, i) : "";
        if (rw_operand(node, i))
            graph->input[graph->n_input++] =
                probe_input(rw_operand(node, i), call->input[i], &seen);
    }
    for (size_t i = 0; i < node->output_count; i++) {
        call->output[i] = node->outputs[i] ? result_name(arena, i) : "";
        if (node->outputs[i])
            graph->output[graph->n_output++] = named_info(arena, call->output[i]);
    }
    return graph;
}

rw_model *rw_probe_new(const rw_node *node) {
    rw_model *model = node->graph->model;
    rw_arena *arena = &model->scratch;
    Onnx__ModelProto proto = ONNX__MODEL_PROTO__INIT;
    proto.has_ir_version = true;
    proto.ir_version = OVERLOADS_IR_VERSION;
    proto.graph = probe_graph(node);
    proto.opset_import = RW_ARRAY(arena, Onnx__OperatorSetIdProto *, model->opsets.count);
    for (; proto.n_opset_import < model->opsets.count; proto.n_opset_import++) {
        Onnx__OperatorSetIdProto *import = RW_DERIVE(arena, operator_set_id_proto, NULL);
        import->domain = (char *)model->opsets.items[proto.n_opset_import].domain;
        import->has_version = true;
        import->version = model->opsets.items[proto.n_opset_import].version;
        proto.opset_import[proto.n_opset_import] = import;
    }
    uint8_t *bytes = rw_arena_take(arena, onnx__model_proto__get_packed_size(&proto), 1);
    return rw_model_load_memory(bytes, onnx__model_proto__pack(&proto, bytes), NULL, NULL);
}

// ---- Functions

static bool is_made(const char *overload) {
    return overload && strncmp(overload, OVERLOAD_PREFIX, strlen(OVERLOAD_PREFIX)) == 0;
}

static bool is_for(const Onnx__FunctionProto *function, const rw_op *op) {
    return strcmp(rw_or_empty(function->name), op->name) == 0 &&
           strcmp(rw_domain_of(function->domain), op->domain) == 0;
}

bool rw_calls_own_function(const rw_node *node) {
    return node->proto && !is_made(node->proto->overload) &&
           rw_function_called(node->graph->model, node->proto);
}

void rw_undefine(rw_model *model, const rw_op *op) {
    const Onnx__NodeProto call = {.op_type = (char *)op->name, .domain = (char *)op->domain};
    for (rw_function *at = rw_function_overloads(model, &call); at; at = at->next_overload)
        at->is_dropped = is_made(at->proto->overload);
    rw_io *io = model->io;
    size_t count = 0;
    for (size_t i = 0; i < io->definitions.count; i++)
        if (!is_for(io->definitions.items[i].proto, op))
            io->definitions.items[count++] = io->definitions.items[i];
    io->definitions.count = count;
}

typedef RW_VECTOR(Onnx__NodeProto *) node_list;

static Onnx__NodeProto *add_node(rw_arena *arena, node_list *nodes, char *op, char *result) {
    Onnx__NodeProto *node = RW_DERIVE(arena, node_proto, NULL);
    node->op_type = op;
    node->output = rw_arena_copy(arena, &result, node->n_output = 1, sizeof result);
    RW_PUSH(arena, nodes, node);
    return node;
}

// A function has no initializers.
static void add_constant(rw_arena *arena, node_list *nodes, Onnx__TensorProto *tensor) {
    Onnx__AttributeProto *value = RW_DERIVE(arena, attribute_proto, NULL);
    value->name = "value";
    value->has_type = true;
    value->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__TENSOR;
    value->t = tensor;
    Onnx__NodeProto *node = add_node(arena, nodes, "Constant", tensor->name);
    node->attribute = rw_arena_copy(arena, &value, node->n_attribute = 1, sizeof value);
}

static void set_nodes(rw_arena *arena, Onnx__FunctionProto *function, const Onnx__GraphProto *graph,
                      const rw_node *call) {
    node_list nodes = {0};
    for (size_t i = 0; i < graph->n_initializer; i++)
        add_constant(arena, &nodes, graph->initializer[i]);
    for (size_t i = 0; i < graph->n_node; i++) {
        graph->node[i]->name = NULL;
        graph->node[i]->n_metadata_props = 0;
        RW_PUSH(arena, &nodes, graph->node[i]);
    }
    // A result that the call leaves out still has its place.
    for (size_t i = 0; i < call->output_count; i++) {
        if (call->outputs[i])
            continue;
        Onnx__NodeProto *filler = add_node(arena, &nodes, "Identity", function->output[i]);
        filler->n_input = 1;
        filler->input = &graph->output[0]->name;
    }
    function->node = nodes.items;
    function->n_node = nodes.count;
}

static int by_text(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void set_signature(rw_arena *arena, Onnx__FunctionProto *function, const rw_node *call) {
    function->name = (char *)call->op->name;
    function->domain = (char *)call->op->domain;
    function->input = RW_ARRAY(arena, char *, function->n_input = call->input_count);
    for (size_t i = 0; i < call->input_count; i++)
        function->input[i] = operand_name(arena, i);
    function->output = RW_ARRAY(arena, char *, function->n_output = call->output_count);
    for (size_t i = 0; i < call->output_count; i++)
        function->output[i] = result_name(arena, i);
    function->attribute = RW_ARRAY(arena, char *, function->n_attribute = call->attribute_count);
    for (size_t i = 0; i < call->attribute_count; i++)
        function->attribute[i] = (char *)call->attributes[i].name;
    if (call->attribute_count)
        qsort(function->attribute, call->attribute_count, sizeof(char *), by_text);
}

// The probe has all of the model's imports, most of which are not the function's.
static void set_imports(rw_arena *arena, Onnx__FunctionProto *function,
                        const Onnx__ModelProto *probe) {
    rw_map used = {0};
    for (size_t i = 0; i < function->n_node; i++)
        rw_set_add(&used, arena, rw_domain_of(function->node[i]->domain));
    function->opset_import = probe->opset_import;
    for (size_t i = 0; i < probe->n_opset_import; i++)
        if (rw_set_has(&used, rw_domain_of(probe->opset_import[i]->domain)))
            function->opset_import[function->n_opset_import++] = probe->opset_import[i];
}

static void *take(void *arena, size_t size) {
    return rw_arena_take(arena, size, 1);
}

static void leave(void *arena, void *memory) {
    (void)arena;
    (void)memory;
}

static Onnx__FunctionProto *function_of(rw_arena *arena, const rw_node *call, const void *bytes,
                                        size_t size) {
    const Onnx__ModelProto *probe =
        onnx__model_proto__unpack(&(ProtobufCAllocator){take, leave, arena}, size, bytes);
    if (!probe)
        rw_fail(arena->trap, RW_ERROR_LIMIT, "the body of %s is too large", call->op->name);
    Onnx__FunctionProto *function = RW_DERIVE(arena, function_proto, NULL);
    set_signature(arena, function, call);
    set_nodes(arena, function, probe->graph, call);
    set_imports(arena, function, probe);
    return function;
}

// Nodes share a function wherever their bodies come out the same.
void rw_define(rw_node *node, const void *bytes, size_t size) {
    rw_model *model = node->graph->model;
    rw_io *io = model->io;
    rw_arena_mark mark = model->arena;
    rw_made_function made = {.proto = function_of(&model->arena, node, bytes, size)};
    made.size = onnx__function_proto__get_packed_size(made.proto);
    made.bytes = rw_arena_take(&model->arena, made.size, 1);
    onnx__function_proto__pack(made.proto, made.bytes);
    size_t others = 0;
    for (size_t i = 0; i < io->definitions.count; i++) {
        const rw_made_function *known = &io->definitions.items[i];
        if (known->size == made.size && memcmp(known->bytes, made.bytes, made.size) == 0) {
            node->overload = known->proto->overload;
            rw_arena_rewind(&model->arena, mark);
            return;
        }
        others += is_for(known->proto, node->op);
    }
    node->overload = made.proto->overload =
        rw_arena_format(&model->arena, OVERLOAD_PREFIX "%zu", others + 1);
    RW_PUSH(&model->arena, &io->definitions, made);
    for (size_t i = 0; i < made.proto->n_opset_import; i++)
        rw_model_import(model, made.proto->opset_import[i]->domain,
                        made.proto->opset_import[i]->version);
    if (model->ir_version < OVERLOADS_IR_VERSION)
        io->proto->ir_version = model->ir_version = OVERLOADS_IR_VERSION;
}
