// The public view of attributes, constant data and metadata.
#include "rewire/contents.h"

#include <string.h>

#include "runtime/graph/graph.h"
#include "runtime/io/state.h"
#include "support/text.h"

// ---- Attributes

#define TYPE(name) ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__##name

const char *rw_node_attribute_name(const rw_node *node, size_t index) {
    return index < node->attribute_count ? node->attributes[index].name : NULL;
}

int rw_node_attribute_type(const rw_node *node, const char *name) {
    static const int types[] = {
        [RW_ATTRIBUTE_INT] = TYPE(INT),       [RW_ATTRIBUTE_INTS] = TYPE(INTS),
        [RW_ATTRIBUTE_FLOAT] = TYPE(FLOAT),   [RW_ATTRIBUTE_FLOATS] = TYPE(FLOATS),
        [RW_ATTRIBUTE_STRING] = TYPE(STRING), [RW_ATTRIBUTE_STRINGS] = TYPE(STRINGS),
        [RW_ATTRIBUTE_TENSOR] = TYPE(TENSOR), [RW_ATTRIBUTE_GRAPH] = TYPE(GRAPH),
    };
    const rw_attribute *attribute = rw_node_attribute(node, name);
    if (!attribute)
        return TYPE(UNDEFINED);
    return attribute->kind == RW_ATTRIBUTE_OPAQUE ? (int)attribute->proto->type
                                                  : types[attribute->kind];
}

// Only the type, count and data are filled in. It is empty unless the attribute holds numbers.
static rw_tensor numbers_of(const rw_attribute *given) {
    switch (given ? given->kind : RW_ATTRIBUTE_OPAQUE) {
    case RW_ATTRIBUTE_INT: return (rw_tensor){RW_I64, .count = 1, .data = &given->integer};
    case RW_ATTRIBUTE_FLOAT: return (rw_tensor){RW_F32, .count = 1, .data = &given->real};
    case RW_ATTRIBUTE_INTS:
        return (rw_tensor){RW_I64, .count = given->count, .data = given->integers};
    case RW_ATTRIBUTE_FLOATS:
        return (rw_tensor){RW_F32, .count = given->count, .data = given->reals};
    case RW_ATTRIBUTE_TENSOR: {
        rw_type type = given->tensor->type;
        bool readable = rw_type_is_float(type) || rw_type_is_integer(type) || type == RW_BOOL;
        return readable && given->tensor->storage == RW_IN_MEMORY &&
                       given->tensor->size <= RW_SMALL_TENSOR
                   ? *given->tensor
                   : (rw_tensor){0};
    }
    default: return (rw_tensor){0};
    }
}

size_t rw_node_attribute_ints(const rw_node *node, const char *name, int64_t *numbers,
                              size_t capacity) {
    rw_tensor held = numbers_of(rw_node_attribute(node, name));
    size_t count = rw_type_is_float(held.type) ? 0 : held.count;
    for (size_t i = 0; i < count && i < capacity; i++)
        numbers[i] = rw_element_int(held.type, held.data, i);
    return count;
}

size_t rw_node_attribute_floats(const rw_node *node, const char *name, double *numbers,
                                size_t capacity) {
    rw_tensor held = numbers_of(rw_node_attribute(node, name));
    for (size_t i = 0; i < held.count && i < capacity; i++)
        numbers[i] = rw_element_float(held.type, held.data, i);
    return held.count;
}

const char *rw_node_attribute_text(const rw_node *node, const char *name, size_t index) {
    const rw_attribute *given = rw_node_attribute(node, name);
    if (given && given->kind == RW_ATTRIBUTE_STRINGS)
        return index < given->count ? given->strings[index] : NULL;
    return index ? NULL : rw_attribute_string(node, name, NULL);
}

// ---- Constant data

typedef struct room {
    char *next;
    size_t size;
} room;

static bool take_piece(void *context, const void *bytes, size_t size) {
    room *left = context;
    size = size < left->size ? size : left->size;
    *left = (room){rw_put_bytes(left->next, bytes, size), left->size - size};
    return left->size;
}

static bool try_read(rw_model *model, const rw_tensor *tensor, room *left, rw_error *error) {
    if (RW_CAUGHT(&model->trap, error))
        return false;
    rw_tensor_stream(model, tensor, take_piece, left);
    return true;
}

int64_t rw_value_data(const rw_value *value, void *buffer, size_t capacity, rw_error *error) {
    const rw_tensor *tensor = value->constant;
    if (!tensor || tensor->storage == RW_OPAQUE) {
        rw_error_set(error, RW_ERROR_ARGUMENT, "\"%s\" is no constant that holds numbers",
                     rw_value_name(value));
        return -1;
    }
    // A failure must not unwind through the guard that called.
    rw_model *model = value->graph->model;
    const rw_trap of_run = model->trap;
    rw_arena_mark mark = model->scratch;
    bool read = !capacity || try_read(model, tensor, &(room){buffer, capacity}, error);
    rw_arena_rewind(&model->scratch, mark);
    model->trap = of_run;
    return read ? (int64_t)tensor->size : -1;
}

// ---- Metadata

typedef struct metadata {
    Onnx__StringStringEntryProto *const *entries;
    size_t count;
} metadata;

static metadata of_model(const rw_model *model) {
    return (metadata){model->io->proto->metadata_props, model->io->proto->n_metadata_props};
}

static metadata of_node(const rw_node *node) {
    const Onnx__NodeProto *proto = node->proto ? node->proto : node->origin;
    return proto ? (metadata){proto->metadata_props, proto->n_metadata_props} : (metadata){0};
}

static const char *key_at(metadata all, size_t index) {
    return index < all.count ? rw_or_empty(all.entries[index]->key) : NULL;
}

static const char *look_up(metadata all, const char *key) {
    for (size_t i = all.count; i-- > 0;)
        if (strcmp(key_at(all, i), key) == 0)
            return rw_or_empty(all.entries[i]->value);
    return NULL;
}

const rw_model *rw_value_model(const rw_value *value) {
    return value->graph->model;
}

const char *rw_model_metadata(const rw_model *model, const char *key) {
    return look_up(of_model(model), key);
}

const char *rw_model_metadata_key(const rw_model *model, size_t index) {
    return key_at(of_model(model), index);
}

const char *rw_node_metadata(const rw_node *node, const char *key) {
    return look_up(of_node(node), key);
}

const char *rw_node_metadata_key(const rw_node *node, size_t index) {
    return key_at(of_node(node), index);
}
