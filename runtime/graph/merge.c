// Equal constants and equal nodes exist once. Equality is of bits, so 0.0 and -0.0 stay apart.
#include <string.h>

#include "runtime/graph/graph.h"

static bool same_bytes(const void *a, const void *b, size_t size) {
    return size == 0 || memcmp(a, b, size) == 0;
}

static uint64_t hash_tensor(const rw_tensor *tensor) {
    uint64_t hash =
        rw_hash_bytes(tensor->type, tensor->dims, (size_t)tensor->rank * sizeof(int64_t));
    switch (tensor->storage) {
    case RW_IN_MEMORY: return rw_hash_bytes(hash, tensor->data, tensor->size);
    case RW_OPAQUE: return rw_hash_mix(hash, (uintptr_t)tensor);
    default: return rw_hash_mix(hash, tensor->backing->hash(tensor));
    }
}

static bool same_tensor(const rw_tensor *a, const rw_tensor *b) {
    if (a->type != b->type || a->rank != b->rank || a->storage != b->storage ||
        !same_bytes(a->dims, b->dims, (size_t)a->rank * sizeof(int64_t)))
        return false;
    switch (a->storage) {
    case RW_IN_MEMORY: return same_bytes(a->data, b->data, a->size);
    case RW_OPAQUE: return a == b;
    default: return a->backing->equal(a, b);
    }
}

static bool holds_tensor(const void *value, const void *tensor) {
    return same_tensor(((const rw_value *)value)->constant, tensor);
}

rw_value *rw_constant(rw_model *model, const rw_tensor *tensor) {
    uint64_t hash = hash_tensor(tensor);
    rw_value *value = rw_map_find(&model->constants, hash, holds_tensor, tensor);
    if (!value) {
        value = rw_value_new(model->graph);
        value->constant = tensor;
        value->facts = rw_facts_of_tensor(model, tensor);
        rw_map_add(&model->constants, &model->arena, hash, value);
    }
    return value;
}

// The bytes that stand for an attribute of a plain kind.
static const void *attribute_bytes(const rw_attribute *attribute, size_t *size) {
    switch (attribute->kind) {
    case RW_ATTRIBUTE_INT: *size = sizeof(int64_t); return &attribute->integer;
    case RW_ATTRIBUTE_FLOAT: *size = sizeof(float); return &attribute->real;
    case RW_ATTRIBUTE_STRING: *size = strlen(attribute->string); return attribute->string;
    case RW_ATTRIBUTE_INTS: *size = attribute->count * sizeof(int64_t); return attribute->integers;
    case RW_ATTRIBUTE_FLOATS: *size = attribute->count * sizeof(float); return attribute->reals;
    default: // only a node's own attribute is equal to it
        *size = sizeof *attribute;
        return attribute;
    }
}

static uint64_t hash_attribute(const rw_attribute *attribute) {
    if (attribute->kind == RW_ATTRIBUTE_TENSOR)
        return hash_tensor(attribute->tensor);
    size_t size = 0;
    const void *bytes = attribute_bytes(attribute, &size);
    return rw_hash_bytes((unsigned char)attribute->name[0], bytes, size);
}

static bool same_attribute(const rw_attribute *a, const rw_attribute *b) {
    if (!b || a->kind != b->kind)
        return false;
    if (a->kind == RW_ATTRIBUTE_TENSOR)
        return same_tensor(a->tensor, b->tensor);
    size_t a_size = 0, b_size = 0;
    const void *a_bytes = attribute_bytes(a, &a_size), *b_bytes = attribute_bytes(b, &b_size);
    return a_size == b_size && same_bytes(a_bytes, b_bytes, a_size);
}

uint64_t rw_attributes_hash(const rw_node *node) {
    uint64_t sum = 0; // as their order means nothing
    for (size_t i = 0; i < node->attribute_count; i++)
        sum += hash_attribute(&node->attributes[i]);
    return sum;
}

static uint64_t hash_node(const rw_node *node) {
    uint64_t hash = rw_hash_mix(node->op->id, (uintptr_t)node->graph);
    for (size_t i = 0; i < node->input_count; i++)
        hash = rw_hash_mix(hash, (uintptr_t)node->inputs[i].value);
    return rw_hash_mix(hash, rw_attributes_hash(node));
}

static bool same_node(const void *item, const void *key) {
    const rw_node *a = item, *b = key;
    if (a->op != b->op || a->graph != b->graph || a->input_count != b->input_count ||
        a->output_count != b->output_count || a->attribute_count != b->attribute_count)
        return false;
    for (size_t i = 0; i < a->input_count; i++)
        if (a->inputs[i].value != b->inputs[i].value)
            return false;
    for (size_t i = 0; i < a->output_count; i++)
        if (!a->outputs[i] != !b->outputs[i])
            return false;
    for (size_t i = 0; i < a->attribute_count; i++)
        if (!same_attribute(&a->attributes[i], rw_node_attribute(b, a->attributes[i].name)))
            return false;
    return true;
}

rw_node *rw_node_twin(const rw_node *node) {
    return rw_map_find(&node->graph->model->nodes, hash_node(node), same_node, node);
}

rw_node *rw_node_merge(rw_node *node) {
    if (node->listed || !node->op->pure)
        return node;
    rw_model *model = node->graph->model;
    node->hash = hash_node(node);
    rw_node *twin = rw_map_find(&model->nodes, node->hash, same_node, node);
    if (twin)
        return twin;
    rw_map_add(&model->nodes, &model->arena, node->hash, node);
    node->listed = true;
    return node;
}
