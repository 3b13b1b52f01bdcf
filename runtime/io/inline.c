// Replaces calls of local functions by their bodies. A call that cannot be replaced is left as it
// is, with its function, and is then an operator like any other that Rewire does not know.
#include <string.h>

#include "runtime/io/build.h"
#include "runtime/io/functions.h"

enum {
    MOST_NODES = 500 * 1000, // that inlining may add to a model
    MOST_BYTES = 128 << 20,
    MOST_DEFAULTS = 256,
    DEEPEST_GRAPH = 30, // protobuf's C++ parser reads no more
    LONGEST_PREFIX = 200,
};

// What inlining needs to know of a function's body.
typedef struct body {
    bool surveyed, movable, imported;
    int nesting;
    size_t size, reference_count, largest_default;
} body;

typedef struct inliner {
    rw_model *model;
    body *bodies;
    uint64_t nodes_left, bytes_left;
} inliner;

// ---- Which calls can be replaced

// Whatever pins a name would tie it to one call.
static void survey_message(void *context, ProtobufCMessage *message) {
    body *found = context;
    const Onnx__GraphProto *graph = RW_AS(Onnx__GraphProto, graph_proto, message);
    const Onnx__NodeProto *node = RW_AS(Onnx__NodeProto, node_proto, message);
    const Onnx__AttributeProto *attribute = RW_AS(Onnx__AttributeProto, attribute_proto, message);
    if ((graph && (graph->n_sparse_initializer || graph->n_quantization_annotation)) ||
        (node && node->n_device_configurations) || (attribute && rw_has_opaque_graphs(attribute)))
        found->movable = false;
    if (attribute && attribute->ref_attr_name)
        found->reference_count++;
}

static int nesting_of(Onnx__NodeProto **nodes, size_t count) {
    int deepest = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < nodes[i]->n_attribute; j++) {
            const Onnx__GraphProto *graph = nodes[i]->attribute[j]->g;
            int nesting = graph ? 1 + nesting_of(graph->node, graph->n_node) : 0;
            deepest = nesting > deepest ? nesting : deepest;
        }
    }
    return deepest;
}

static size_t larger_attribute(size_t size, const Onnx__AttributeProto *attribute) {
    size_t own = attribute ? onnx__attribute_proto__get_packed_size(attribute) : 0;
    return own > size ? own : size;
}

static body *survey(inliner *self, const rw_function *function) {
    body *found = &self->bodies[function->index];
    Onnx__FunctionProto *proto = function->proto;
    if (found->surveyed)
        return found;
    *found = (body){.surveyed = true,
                    .movable = proto->n_attribute_proto <= MOST_DEFAULTS,
                    .nesting = nesting_of(proto->node, proto->n_node),
                    .size = onnx__function_proto__get_packed_size(proto)};
    rw_message_walk(&proto->base, survey_message, found);
    for (size_t i = 0; i < proto->n_attribute_proto; i++) {
        found->movable &= !proto->attribute_proto[i]->g;
        found->largest_default =
            larger_attribute(found->largest_default, proto->attribute_proto[i]);
    }
    return found;
}

// A runtime prefers its own operator to a function of the same name.
static bool may_be_built_in(const rw_model *model, const rw_op *op) {
    if (op->is_offered_with_body)
        return true;
    if (!*op->domain)
        return op->code != RW_OP_UNKNOWN || model->opset < RW_OLDEST_OPSET ||
               model->opset > RW_NEWEST_OPSET;
    return strcmp(op->domain, RW_MICROSOFT_DOMAIN) == 0 || strcmp(op->domain, "ai.onnx.ml") == 0;
}

// Gives the model a function's imports, unless one conflicts with its own.
static bool import_opsets(rw_model *model, const Onnx__FunctionProto *function) {
    if (model->opsets.count + function->n_opset_import > RW_MOST_OPSETS)
        return false;
    for (size_t i = 0; i < function->n_opset_import; i++) {
        int64_t version = rw_model_opset(model, function->opset_import[i]->domain);
        if (version && version != function->opset_import[i]->version)
            return false;
    }
    for (size_t i = function->n_opset_import; i-- > 0;)
        rw_model_import(model, function->opset_import[i]->domain,
                        function->opset_import[i]->version);
    return true;
}

static int depth_of(const rw_graph *graph) {
    return graph->owner ? 1 + depth_of(graph->owner->graph) : 0;
}

// Takes what a call adds out of the budget, if there is enough.
static bool afford(inliner *self, const rw_node *call, const rw_function *function,
                   const body *found) {
    if (function->expanded_node_count > self->nodes_left)
        return false;
    size_t largest = found->largest_default;
    for (size_t i = 0; i < call->attribute_count; i++)
        largest = larger_attribute(largest, call->attributes[i].proto);
    uint64_t size = found->size + (uint64_t)found->reference_count * largest;
    if (size > self->bytes_left)
        return false;
    self->bytes_left -= size;
    self->nodes_left -= function->node_count;
    return true;
}

static bool can_inline(inliner *self, const rw_node *call, const rw_function *function) {
    const Onnx__FunctionProto *proto = function->proto;
    // A graph that is passed to a function reads the caller's names.
    for (size_t i = 0; i < call->proto->n_attribute; i++)
        if (call->proto->attribute[i]->g || call->proto->attribute[i]->n_graphs)
            return false;
    // Older releases of ONNX Runtime run the last function of a name, whatever the overload.
    if (rw_function_overloads(self->model, call->proto)->next_overload)
        return false;
    body *found = survey(self, function);
    if (found->movable && !found->imported)
        found->movable = found->imported = import_opsets(self->model, proto);
    return found->movable && !may_be_built_in(self->model, call->op) &&
           call->input_count <= proto->n_input && call->output_count <= proto->n_output &&
           depth_of(call->graph) + found->nesting <= DEEPEST_GRAPH &&
           afford(self, call, function, found);
}

// ---- Replacing

// The body will define the call's results themselves, so that they keep their names. False if a
// result would be an operand that is omitted, or would lose a pinned name.
static bool bind_interface(rw_io_scope *scope) {
    const rw_node *call = scope->call->node;
    const Onnx__FunctionProto *function = scope->call->function;
    for (size_t i = 0; i < function->n_input; i++) {
        if (rw_scope_value(scope, function->input[i]))
            return false;
        rw_scope_bind(scope, function->input[i], rw_operand(call, i));
    }
    for (size_t i = 0; i < call->output_count; i++) {
        if (!call->outputs[i])
            continue;
        const rw_io_binding *binding = rw_scope_value(scope, function->output[i]);
        if (!binding)
            rw_scope_bind(scope, function->output[i], call->outputs[i])->awaited = true;
        else if (!binding->value || call->outputs[i]->pinned)
            return false;
    }
    return true;
}

static void forward_results(const rw_io_scope *scope) {
    const rw_node *call = scope->call->node;
    const Onnx__FunctionProto *function = scope->call->function;
    for (size_t i = 0; i < call->output_count; i++) {
        if (!call->outputs[i])
            continue;
        const rw_io_binding *binding = rw_scope_value(scope, function->output[i]);
        if (binding->awaited)
            rw_fail(&call->graph->model->trap, RW_ERROR_MODEL,
                    "the output \"%s\" of the function \"%s\" is undefined", binding->name,
                    call->op->name);
        rw_value_replace(call->outputs[i], binding->value);
    }
}

static bool replace_call(rw_node *node, const Onnx__FunctionProto *function) {
    rw_graph *graph = node->graph;
    const char *prefix = *node->name ? node->name : node->op->name;
    rw_call call = {node, function, strlen(prefix) <= LONGEST_PREFIX ? prefix : "inlined"};
    rw_io_scope scope = {.graph = graph, .call = &call};
    if (!bind_interface(&scope))
        return false;
    rw_node *last = graph->last;
    rw_build_nodes(&scope, function->node, function->n_node);
    for (rw_node *made = last->next, *next; made; made = next) {
        next = made->next;
        rw_node_move_before(made, node);
    }
    forward_results(&scope);
    rw_node_remove(node, NULL, NULL);
    graph->model->edited = true;
    return true;
}

static bool try_inline(inliner *self, rw_node *node) {
    const rw_function *function = node->proto ? rw_function_called(self->model, node->proto) : NULL;
    if (!function || !can_inline(self, node, function))
        return false;
    rw_arena_mark mark = self->model->scratch;
    bool replaced = replace_call(node, function->proto);
    rw_arena_rewind(&self->model->scratch, mark);
    return replaced;
}

static void inline_in(inliner *self, rw_graph *graph) {
    for (rw_node *node = graph->first; node;) {
        rw_node *previous = node->previous;
        if (try_inline(self, node)) {
            node = previous ? previous->next : graph->first; // the body may have calls too
            continue;
        }
        for (size_t i = 0; i < node->attribute_count; i++)
            if (node->attributes[i].kind == RW_ATTRIBUTE_GRAPH)
                inline_in(self, node->attributes[i].graph);
        node = node->next;
    }
}

void rw_inline_functions(rw_model *model) {
    if (!model->io || !model->io->functions.count)
        return;
    rw_arena_mark mark = model->scratch;
    inliner self = {.model = model,
                    .bodies = RW_ARRAY(&model->scratch, body, model->io->functions.count),
                    .nodes_left = MOST_NODES,
                    .bytes_left = MOST_BYTES};
    inline_in(&self, model->graph);
    rw_arena_rewind(&model->scratch, mark);
}
