// Makes a model of an example, by evaluating its body as a replacement in an empty graph.
#include "runtime/engine/example.h"

#include <string.h>

#include "runtime/engine/attempt/build.h"
#include "runtime/engine/attempt/evaluate.h"
#include "runtime/engine/attempt/match.h"
#include "runtime/engine/attempt/tracing.h"
#include "runtime/facts/facts.h"
#include "runtime/io/state.h"

enum { LARGEST_CONSTANT = 64 << 20, MISS_SIZE = 768 };

#define DIMENSION(name) ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_##name

// ---- Declarations

static void *new_message(rw_model *model, const ProtobufCMessageDescriptor *type) {
    void *message = rw_arena_take(&model->arena, 1, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

#define NEW_MESSAGE(model, name) new_message(model, &onnx__##name##__descriptor)

// Each dimension is a number, a symbol's name, or anything else if it is unknown.
static Onnx__TensorShapeProto *declare_shape(rw_model *model, rw_datum dims) {
    Onnx__TensorShapeProto *shape = NEW_MESSAGE(model, tensor_shape_proto);
    shape->n_dim = dims.count;
    shape->dim = RW_ARRAY(&model->arena, Onnx__TensorShapeProto__Dimension *, dims.count);
    for (size_t i = 0; i < dims.count; i++) {
        Onnx__TensorShapeProto__Dimension *dim = NEW_MESSAGE(model, tensor_shape_proto__dimension);
        int64_t size = 0;
        if (dims.items[i].kind == RW_DATUM_STRING) {
            dim->value_case = DIMENSION(DIM_PARAM);
            dim->dim_param = (char *)dims.items[i].string;
        } else if (rw_datum_integer(dims.items[i], &size)) {
            dim->value_case = DIMENSION(DIM_VALUE);
            dim->dim_value = size;
        }
        shape->dim[i] = dim;
    }
    return shape;
}

static Onnx__ValueInfoProto *declare(rw_model *model, const char *name, rw_type type,
                                     rw_datum dims) {
    Onnx__ValueInfoProto *info = NEW_MESSAGE(model, value_info_proto);
    info->name = (char *)name;
    if (!type)
        return info;
    Onnx__TypeProto__Tensor *tensor = NEW_MESSAGE(model, type_proto__tensor);
    tensor->has_elem_type = true;
    tensor->elem_type = (int32_t)type;
    tensor->shape = dims.kind == RW_DATUM_LIST ? declare_shape(model, dims) : NULL;
    info->type = NEW_MESSAGE(model, type_proto);
    info->type->value_case = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    info->type->tensor_type = tensor;
    return info;
}

// ---- Inputs

// The code of a number near 1 in a type of at most 8 bits that has no arithmetic here.
static unsigned narrow_code(rw_type type, uint64_t bits) {
    switch (rw_type_bits(type)) {
    case 2: return 1;
    case 4: return 1 + bits % 3;
    case 8: return (type == RW_F8E8M0 ? 0x7c : 0x38) + bits % 6;
    default: return 0;
    }
}

// Positive and away from zero, so that any of them can be a variance or a divisor.
static void fill(rw_type type, void *data, size_t count, uint64_t seed) {
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = rw_hash_mix(rw_hash_mix(seed, i), seed) >> 11;
        if (rw_type_is_float(type))
            rw_element_set_float(type, data, i, 0.25 + (double)bits * 0x1p-53);
        else if (rw_type_is_integer(type) || type == RW_BOOL)
            rw_element_set_int(type, data, i, (int64_t)(type == RW_BOOL ? bits % 2 : 1 + bits % 3));
        else if (rw_type_bits(type) <= 8)
            ((uint8_t *)data)[i * rw_type_bits(type) / 8] |= narrow_code(type, bits)
                                                             << i * rw_type_bits(type) % 8;
    }
}

static rw_value *seeded_constant(rw_model *model, const char *name, rw_type type, rw_datum dims) {
    int64_t *sizes = RW_ARRAY(&model->scratch, int64_t, dims.count);
    bool sized = dims.kind == RW_DATUM_LIST && dims.count <= RW_MAX_RANK && rw_type_bits(type);
    for (size_t i = 0; sized && i < dims.count; i++)
        sized = rw_datum_integer(dims.items[i], &sizes[i]);
    rw_tensor measured = {.type = type, .rank = (int)dims.count, .dims = sizes};
    if (!sized || !rw_tensor_measure(&measured) || measured.size > LARGEST_CONSTANT)
        rw_fail(&model->trap, RW_ERROR_RULES,
                "the constant %s needs a numeric type, and numbers for sizes, within %d MB", name,
                LARGEST_CONSTANT >> 20);
    void *data = NULL;
    const rw_tensor *tensor = rw_tensor_new(&model->arena, type, measured.rank, sizes, &data);
    fill(type, data, tensor->count, rw_hash_string(name));
    return rw_constant(model, tensor);
}

static rw_value *new_input(rw_model *model, const char *name, rw_type type, rw_datum dims) {
    rw_value *value = rw_value_new(model->graph);
    value->is_input = true;
    value->declared = declare(model, name, type, dims);
    RW_PUSH(&model->arena, &model->graph->inputs, value);
    rw_facts_enter(model->graph);
    return value;
}

static rw_datum evaluate_input(rw_attempt *attempt, const rw_table_expr *expr) {
    rw_model *model = attempt->model;
    const char *name = attempt->tables->strings[expr->a];
    const rw_index *children = &attempt->tables->indices[expr->children.first];
    rw_datum type = rw_evaluate(attempt, children[0]), dims = rw_evaluate(attempt, children[1]);
    if (type.kind != RW_DATUM_TYPE)
        rw_fail(&model->trap, RW_ERROR_RULES, "the input %s needs an element type", name);
    rw_value *value = (expr->b ? seeded_constant : new_input)(model, name, type.type, dims);
    if (!value->name)
        value->name = name;
    return rw_tensor_datum(value);
}

// ---- Outputs

static void set_outputs(rw_attempt *attempt, rw_datum body) {
    rw_model *model = attempt->model;
    rw_graph *graph = model->graph;
    rw_datum outputs = body.kind == RW_DATUM_LIST ? body : rw_items_datum(&body, 1);
    if (!outputs.count)
        rw_fail(&model->trap, RW_ERROR_RULES, "the example has no output");
    rw_node *sink = graph->sink;
    sink->inputs = RW_ARRAY(&model->arena, rw_use, outputs.count);
    graph->proto->output = RW_ARRAY(&model->arena, Onnx__ValueInfoProto *, outputs.count);
    graph->proto->n_output = sink->input_count = outputs.count;
    for (size_t i = 0; i < outputs.count; i++) {
        rw_value *value = rw_convert_to_tensor(attempt, outputs.items[i], RW_UNKNOWN);
        if (!value)
            rw_fail(&model->trap, RW_ERROR_RULES, "the example's output %zu is not a tensor", i);
        sink->inputs[i].user = sink;
        rw_node_set_input(sink, i, value);

        // Only the rank is declared: the sizes are for a runtime to find out.
        int rank = rw_facts_rank(&value->facts);
        rw_datum dims =
            rank < 0 ? RW_NONE
                     : rw_items_datum(RW_ARRAY(&model->scratch, rw_datum, rank), (size_t)rank);
        const char *name = rw_arena_format(&model->arena, "_out%zu", i);
        graph->proto->output[i] = declare(model, name, value->facts.type, dims);
    }
}

// ---- The model

static void note_refusal(void *buffer, const rw_event *event) {
    rw_text text = rw_text_over(buffer, MISS_SIZE);
    rw_text_format(&text, "%.*s cannot be built", (int)event->span.width,
                   event->span.text + event->span.start);
    if (event->message)
        rw_text_format(&text, ": %s", event->message);
    if (event->expected)
        rw_text_format(&text, ": expected %s", event->expected);
    if (event->found)
        rw_text_format(&text, ", found %s", event->found);
}

// An example stands for a model that was loaded, so it may hold what the target cannot emit.
static void offer_every_operator(const rw_bound_pack *pack) {
    for (size_t i = 0; i < pack->tables->ops_count; i++)
        if (!pack->ops[i].emitting)
            pack->ops[i].emitting = pack->ops[i].matching;
}

static void build(rw_model *model, const rw_options *options, const rw_table_rule *table,
                  const rw_table_example *example, const char *refusal) {
    rw_plan plan;
    rw_plan_make(&plan, model, options);
    plan.most_slots += example->slot_count;
    const rw_bound_pack *pack = plan.packs.items[0];
    offer_every_operator(pack);
    model->dims = rw_dims_new(model);
    model->edited = true;

    rw_attempt attempt;
    rw_attempt_init(&attempt, &(rw_editor){.model = model}, &plan, options);
    rw_rule rule = {.stats.name = pack->tables->strings[table->name], .pack = pack, .table = table};
    attempt.verbatim = true;
    attempt.input = evaluate_input;
    attempt.rule = &rule;
    attempt.pack = pack;
    attempt.tables = pack->tables;
    attempt.form = &(rw_table_form){0};
    attempt.step = &(rw_table_step){.kind = RW_STEP_ACCEPT};
    attempt.root = model->graph->sink;

    rw_datum body = rw_evaluate(&attempt, example->expr);
    if (body.kind == RW_DATUM_REFUSED) {
        rw_trace_send(&attempt, RW_EVENT_MISS);
        rw_fail(&model->trap, RW_ERROR_RULES, "%s", refusal);
    }
    set_outputs(&attempt, body);
    RW_EACH_NODE(node, model->graph)
        if (*node->op->domain)
            rw_model_import(model, node->op->domain, node->op->rules->declaration->table->opset);
}

static bool try_build(rw_model *model, rw_options *options, const rw_table_rule *rule,
                      const rw_table_example *example, rw_error *error) {
    char refusal[MISS_SIZE] = "";
    rw_options_add_tracer(options, note_refusal, refusal);
    if (RW_CAUGHT(&model->trap, error))
        return false;
    build(model, options, rule, example, refusal);
    return true;
}

// Writes a model with an empty graph, and returns its size.
static size_t pack_empty_model(uint32_t opset, uint8_t *bytes) {
    Onnx__OperatorSetIdProto import = ONNX__OPERATOR_SET_ID_PROTO__INIT;
    import.has_version = true;
    import.version = opset;
    Onnx__GraphProto graph = ONNX__GRAPH_PROTO__INIT;
    graph.name = "example";
    Onnx__ModelProto model = ONNX__MODEL_PROTO__INIT;
    model.has_ir_version = true;
    // Opsets 23 to 25 each came with an IR version, and with element types that need it.
    model.ir_version = opset < 23 ? 10 : opset < 25 ? opset - 12 : 13;
    model.n_opset_import = 1;
    model.opset_import = &(Onnx__OperatorSetIdProto *){&import};
    model.graph = &graph;
    return onnx__model_proto__pack(&model, bytes);
}

void *rw_example_build(rw_options *options, const rw_table_rule *rule,
                       const rw_table_example *example, size_t *size, rw_error *error) {
    uint8_t empty[64];
    rw_model *model =
        rw_model_load_memory(empty, pack_empty_model(example->opset, empty), NULL, error);
    void *bytes = model && try_build(model, options, rule, example, error)
                      ? rw_model_save_memory(model, size, error)
                      : NULL;
    rw_model_free(model);
    return bytes;
}

void rw_options_watch_guards(rw_options *options, bool *failed) {
    options->failed_guards = failed;
}
