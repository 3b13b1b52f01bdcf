#include "runtime/io/functions.h"

#include <string.h>

enum { DEEPEST_CALL = 256 };

const char *rw_domain_of(const char *domain) {
    return !domain || strcmp(domain, "ai.onnx") == 0 ? "" : domain;
}

typedef struct signature {
    const char *domain, *name, *overload;
} signature;

static signature signature_of(const char *domain, const char *name, const char *overload) {
    return (signature){rw_domain_of(domain), rw_or_empty(name), rw_or_empty(overload)};
}

static uint64_t hash_signature(const signature *key) {
    return rw_hash_mix(rw_hash_mix(rw_hash_string(key->domain), rw_hash_string(key->name)),
                       rw_hash_string(key->overload));
}

static bool has_name(const void *function, const void *key) {
    const Onnx__FunctionProto *proto = ((const rw_function *)function)->proto;
    const signature *wanted = key;
    return strcmp(rw_or_empty(proto->name), wanted->name) == 0 &&
           strcmp(rw_domain_of(proto->domain), wanted->domain) == 0;
}

static bool has_signature(const void *function, const void *key) {
    const Onnx__FunctionProto *proto = ((const rw_function *)function)->proto;
    const signature *wanted = key;
    return has_name(function, key) && strcmp(rw_or_empty(proto->overload), wanted->overload) == 0;
}

rw_function *rw_function_overloads(const rw_model *model, const Onnx__NodeProto *node) {
    if (!model->io->overloads.count)
        return NULL;
    signature key = signature_of(node->domain, node->op_type, NULL);
    return rw_map_find(&model->io->overloads, hash_signature(&key), has_name, &key);
}

rw_function *rw_function_called(const rw_model *model, const Onnx__NodeProto *node) {
    if (!model->io->functions.count)
        return NULL;
    signature key = signature_of(node->domain, node->op_type, node->overload);
    return rw_map_find(&model->io->functions, hash_signature(&key), has_signature, &key);
}

static void add_function(rw_model *model, rw_function *function) {
    const Onnx__FunctionProto *proto = function->proto;
    signature key = signature_of(proto->domain, proto->name, proto->overload);
    uint64_t hash = hash_signature(&key);
    if (rw_map_find(&model->io->functions, hash, has_signature, &key))
        rw_fail(&model->trap, RW_ERROR_MODEL, "the function \"%s\" is defined twice", key.name);
    rw_map_add(&model->io->functions, &model->arena, hash, function);

    key.overload = "";
    hash = hash_signature(&key);
    rw_function *first = rw_map_find(&model->io->overloads, hash, has_name, &key);
    if (first) {
        function->next_overload = first->next_overload;
        first->next_overload = function;
    } else {
        rw_map_add(&model->io->overloads, &model->arena, hash, function);
    }
}

typedef struct survey {
    rw_model *model;
    rw_function *function;
} survey;

static void note_call(void *context, ProtobufCMessage *message) {
    survey *self = context;
    const Onnx__NodeProto *node = RW_AS(Onnx__NodeProto, node_proto, message);
    if (!node)
        return;
    rw_set_add(&self->model->io->loaded_domains, &self->model->arena, rw_domain_of(node->domain));
    self->function->node_count++;
    rw_function *callee = rw_function_called(self->model, node);
    if (callee)
        RW_PUSH(&self->model->arena, &self->function->callees, callee);
}

static void measure(rw_model *model, rw_function *function, int depth) {
    const char *name = rw_or_empty(function->proto->name);
    if (function->call_depth < 0)
        rw_fail(&model->trap, RW_ERROR_MODEL, "the function \"%s\" is recursive", name);
    if (depth + function->call_depth > DEEPEST_CALL)
        rw_fail(&model->trap, RW_ERROR_LIMIT,
                "calls of the function \"%s\" are nested past the limit of %d", name, DEEPEST_CALL);
    if (function->call_depth)
        return;
    function->call_depth = -1;
    int deepest = 0;
    uint64_t count = function->node_count;
    for (size_t i = 0; i < function->callees.count; i++) {
        rw_function *callee = function->callees.items[i];
        measure(model, callee, depth + 1);
        deepest = callee->call_depth > deepest ? callee->call_depth : deepest;
        if (__builtin_add_overflow(count, callee->expanded_node_count, &count))
            count = UINT64_MAX;
    }
    function->call_depth = deepest + 1;
    function->expanded_node_count = count;
}

void rw_functions_load(rw_model *model) {
    const Onnx__ModelProto *proto = model->io->proto;
    rw_function *functions = RW_ARRAY(&model->arena, rw_function, proto->n_functions);
    for (size_t i = 0; i < proto->n_functions; i++) {
        functions[i] = (rw_function){.proto = proto->functions[i], .index = i};
        add_function(model, &functions[i]);
    }
    for (size_t i = 0; i < proto->n_functions; i++) {
        rw_tensors_read(model, &proto->functions[i]->base);
        rw_message_walk(&proto->functions[i]->base, note_call, &(survey){model, &functions[i]});
    }
    for (size_t i = 0; i < proto->n_functions; i++)
        measure(model, &functions[i], 0);
}
