// Between TensorProto and rw_tensor.
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/io/file.h"
#include "runtime/io/message.h"
#include "runtime/io/wire.h"

static const char *name_of(const rw_tensor *tensor) {
    return rw_or_empty(tensor->proto->name);
}

static void expect(rw_model *model, const rw_tensor *tensor, uint64_t found, uint64_t needed,
                   const char *unit) {
    if (found != needed)
        rw_fail(&model->trap, RW_ERROR_MODEL,
                "the data of tensor \"%s\" does not fit its dimensions: it has %" PRIu64
                " %s, and needs %" PRIu64,
                name_of(tensor), found, unit, needed);
}

// Whether the size of its data follows from its type and dimensions.
static bool has_layout(const rw_tensor *tensor) {
    return rw_type_bits(tensor->type) && !tensor->proto->segment;
}

// ---- External data

static const char *external_entry(const Onnx__TensorProto *proto, const char *key) {
    for (size_t i = proto->n_external_data; i-- > 0;)
        if (strcmp(rw_or_empty(proto->external_data[i]->key), key) == 0)
            return rw_or_empty(proto->external_data[i]->value);
    return NULL;
}

static uint64_t external_number(rw_model *model, const rw_tensor *tensor, const char *key) {
    const char *text = external_entry(tensor->proto, key);
    if (!text)
        return 0;
    char *end = NULL;
    errno = 0;
    long long number = strtoll(text, &end, 10);
    if (errno || *end || number < 0)
        rw_fail(&model->trap, RW_ERROR_MODEL,
                "the external data of tensor \"%s\" has the invalid %s \"%s\"", name_of(tensor),
                key, text);
    return (uint64_t)number;
}

static void find_external_data(rw_model *model, const rw_tensor *tensor) {
    Onnx__TensorProto *proto = tensor->proto;
    const char *location = external_entry(proto, "location");
    if (!location || !*location)
        rw_fail(&model->trap, RW_ERROR_MODEL, "the external data of tensor \"%s\" has no location",
                name_of(tensor));
    uint64_t offset = external_number(model, tensor, "offset");
    uint64_t length = external_number(model, tensor, "length");
    rw_file *file = rw_data_file(model, location);
    uint64_t rest = offset < file->size ? file->size - offset : 0;
    if (length == 0)
        length = has_layout(tensor) ? tensor->size : rest;
    if (offset > file->size || length > rest)
        rw_fail(&model->trap, RW_ERROR_MODEL,
                "the external data %s is too short: it has %" PRIu64
                " bytes, and tensor \"%s\" ends at %" PRIu64,
                file->name, file->size, name_of(tensor), offset + length);
    rw_payload payload = {rw_file_range(model, file, offset, length), RW_FIELD_RAW_DATA,
                          RW_FROM_EXTERNAL_DATA};
    rw_payload_attach(model, &model->arena, &proto->base, payload);
    proto->n_external_data = 0;
    proto->has_raw_data = proto->has_data_location = false;
    proto->data_location = ONNX__TENSOR_PROTO__DATA_LOCATION__DEFAULT;
}

// ---- Data

static uint32_t floating_field(rw_type type) {
    if (type == RW_F32 || type == RW_C64)
        return RW_FIELD_FLOAT_DATA;
    return type == RW_F64 || type == RW_C128 ? RW_FIELD_DOUBLE_DATA : 0;
}

static void use_payload(rw_model *model, rw_tensor *tensor, rw_payload payload) {
    bool usable =
        payload.field == RW_FIELD_RAW_DATA || payload.field == floating_field(tensor->type);
    expect(model, tensor, usable ? payload.bytes->size : 0, tensor->size, "bytes");
    if (tensor->size <= RW_SMALL_TENSOR) {
        tensor->data = rw_tensor_bytes(model, payload.bytes, &model->arena);
        return;
    }
    tensor->storage = RW_IN_FILE;
    tensor->backing = &rw_file_backing;
    tensor->file = payload.bytes->file;
    tensor->offset = payload.bytes->offset;
}

static void use_array(rw_model *model, rw_tensor *tensor, const void *data, size_t size) {
    expect(model, tensor, size, tensor->size, "bytes");
    tensor->data = size ? data : rw_arena_take(&model->arena, 0, 1);
}

// Each item holds the next `bits` bits of the raw layout, at its low end.
static void use_narrowed(rw_model *model, rw_tensor *tensor, const void *items, size_t count,
                         size_t item_size, unsigned bits) {
    bool item_per_element = bits == rw_type_bits(tensor->type);
    expect(model, tensor, count, item_per_element ? tensor->count : tensor->size, "values");
    uint8_t *data = rw_arena_take(&model->arena, tensor->size, 1), *next = data;
    uint64_t pending = 0, pending_bits = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t item = 0;
        memcpy(&item, (const char *)items + i * item_size, sizeof item);
        if (tensor->type == RW_BOOL)
            item = item != 0;
        pending |= (item & (((uint64_t)1 << bits) - 1)) << pending_bits;
        for (pending_bits += bits; pending_bits >= 8; pending_bits -= 8, pending >>= 8)
            *next++ = (uint8_t)pending;
    }
    if (pending_bits)
        *next = (uint8_t)pending;
    tensor->data = data;
}

static void use_typed_field(rw_model *model, rw_tensor *tensor) {
    const Onnx__TensorProto *proto = tensor->proto;
    unsigned bits = rw_type_bits(tensor->type);
    if (floating_field(tensor->type) == RW_FIELD_FLOAT_DATA)
        use_array(model, tensor, proto->float_data, proto->n_float_data * sizeof(float));
    else if (floating_field(tensor->type) == RW_FIELD_DOUBLE_DATA)
        use_array(model, tensor, proto->double_data, proto->n_double_data * sizeof(double));
    else if (tensor->type == RW_I64)
        use_array(model, tensor, proto->int64_data, proto->n_int64_data * sizeof(int64_t));
    else if (tensor->type == RW_U64)
        use_array(model, tensor, proto->uint64_data, proto->n_uint64_data * sizeof(uint64_t));
    else if (tensor->type == RW_U32)
        use_narrowed(model, tensor, proto->uint64_data, proto->n_uint64_data, sizeof(uint64_t), 32);
    else // 2-bit and 4-bit elements come packed into bytes already
        use_narrowed(model, tensor, proto->int32_data, proto->n_int32_data, sizeof(int32_t),
                     bits <= 4 ? 8 : bits);
}

static void find_data(rw_model *model, rw_tensor *tensor) {
    const Onnx__TensorProto *proto = tensor->proto;
    rw_payload payload;
    if (proto->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL)
        find_external_data(model, tensor);
    if (!has_layout(tensor)) {
        if (tensor->type == RW_STRING && !proto->segment)
            expect(model, tensor, proto->n_string_data, tensor->count, "strings");
        tensor->storage = RW_OPAQUE;
    } else if (rw_payload_find(model, &proto->base, &payload)) {
        use_payload(model, tensor, payload);
    } else if (proto->has_raw_data) {
        use_array(model, tensor, proto->raw_data.data, proto->raw_data.len);
    } else {
        use_typed_field(model, tensor);
    }
}

static bool has_proto(const void *tensor, const void *proto) {
    return ((const rw_tensor *)tensor)->proto == proto;
}

const rw_tensor *rw_tensor_read(rw_model *model, Onnx__TensorProto *proto) {
    // A function's tensors are read again for each call that is inlined.
    rw_map *known = &model->io->large_tensors;
    uint64_t hash = rw_hash_mix(0, (uintptr_t)proto);
    rw_tensor *tensor = rw_map_find(known, hash, has_proto, proto);
    if (tensor)
        return tensor;
    tensor = RW_NEW(&model->arena, rw_tensor);
    tensor->proto = proto;
    tensor->type = (uint32_t)proto->data_type < RW_TYPE_COUNT ? proto->data_type : RW_UNKNOWN;
    tensor->rank = (int)proto->n_dims;
    tensor->dims = proto->dims ? proto->dims : rw_arena_take(&model->arena, 0, 1);
    if (!rw_tensor_measure(tensor))
        rw_fail(&model->trap, RW_ERROR_MODEL,
                "tensor \"%s\" has a negative dimension, or a size that overflows",
                name_of(tensor));
    find_data(model, tensor);
    if (tensor->rank > RW_MAX_RANK)
        tensor->storage = RW_OPAQUE;
    if (tensor->size > RW_SMALL_TENSOR)
        rw_map_add(known, &model->arena, hash, tensor);
    return tensor;
}

static void read_if_tensor(void *model, ProtobufCMessage *message) {
    Onnx__TensorProto *proto = RW_AS(Onnx__TensorProto, tensor_proto, message);
    if (proto)
        rw_tensor_read(model, proto);
}

void rw_tensors_read(rw_model *model, ProtobufCMessage *message) {
    rw_message_walk(message, read_if_tensor, model);
}

// ---- Constant nodes

static const rw_tensor *tensor_of_list(rw_arena *arena, rw_type type, int rank, int64_t count,
                                       const void *items) {
    void *data = NULL;
    const rw_tensor *tensor = rw_tensor_new(arena, type, rank, &count, &data);
    if (tensor->size)
        memcpy(data, items, tensor->size);
    return tensor;
}

static const rw_tensor *tensor_of_strings(rw_model *model, int rank, int64_t count,
                                          const char *const *strings) {
    Onnx__TensorProto *proto = RW_NEW(&model->arena, Onnx__TensorProto);
    onnx__tensor_proto__init(proto);
    proto->has_data_type = true;
    proto->data_type = RW_STRING;
    proto->n_dims = (size_t)rank;
    proto->dims = rw_arena_copy(&model->arena, &count, 1, sizeof count);
    proto->n_string_data = (size_t)count;
    proto->string_data = RW_ARRAY(&model->arena, ProtobufCBinaryData, proto->n_string_data);
    for (size_t i = 0; i < proto->n_string_data; i++)
        proto->string_data[i] = (ProtobufCBinaryData){strlen(strings[i]), (uint8_t *)strings[i]};
    return rw_tensor_read(model, proto);
}

const rw_tensor *rw_constant_node_tensor(const rw_node *node) {
    static const char *const names[] = {
        [RW_ATTRIBUTE_INT] = "value_int",       [RW_ATTRIBUTE_INTS] = "value_ints",
        [RW_ATTRIBUTE_FLOAT] = "value_float",   [RW_ATTRIBUTE_FLOATS] = "value_floats",
        [RW_ATTRIBUTE_STRING] = "value_string", [RW_ATTRIBUTE_STRINGS] = "value_strings",
        [RW_ATTRIBUTE_TENSOR] = "value",
    };
    if (node->input_count != 0 || node->output_count != 1 || node->attribute_count != 1)
        return NULL;
    const rw_attribute *value = node->attributes;
    if (value->kind >= RW_COUNT(names) || strcmp(value->name, names[value->kind]) != 0)
        return NULL;
    rw_model *model = node->graph->model;
    rw_arena *arena = &model->arena;
    switch (value->kind) {
    case RW_ATTRIBUTE_INT: return tensor_of_list(arena, RW_I64, 0, 1, &value->integer);
    case RW_ATTRIBUTE_INTS: return tensor_of_list(arena, RW_I64, 1, value->count, value->integers);
    case RW_ATTRIBUTE_FLOAT: return tensor_of_list(arena, RW_F32, 0, 1, &value->real);
    case RW_ATTRIBUTE_FLOATS: return tensor_of_list(arena, RW_F32, 1, value->count, value->reals);
    case RW_ATTRIBUTE_STRING: return tensor_of_strings(model, 0, 1, &value->string);
    case RW_ATTRIBUTE_STRINGS: return tensor_of_strings(model, 1, value->count, value->strings);
    default: return value->tensor;
    }
}

// ---- Saving

Onnx__TensorProto *rw_tensor_export(rw_model *model, const rw_tensor *tensor, const char *name) {
    rw_io *io = model->io;
    Onnx__TensorProto *proto = RW_NEW(&io->work, Onnx__TensorProto);
    if (tensor->proto) {
        *proto = *tensor->proto;
        proto->name = (char *)name;
        return proto;
    }
    onnx__tensor_proto__init(proto);
    proto->name = (char *)name;
    proto->has_data_type = true;
    proto->data_type = tensor->type;
    proto->n_dims = (size_t)tensor->rank;
    proto->dims = (int64_t *)tensor->dims;
    if (tensor->size <= RW_SMALL_TENSOR) {
        proto->has_raw_data = true;
        proto->raw_data.len = tensor->size;
        proto->raw_data.data = (uint8_t *)rw_tensor_bytes(model, tensor, &io->work);
    } else {
        rw_origin origin = io->data_files.count ? RW_FROM_EXTERNAL_DATA : RW_FROM_MESSAGE;
        rw_payload_attach(model, &io->work, &proto->base,
                          (rw_payload){tensor, RW_FIELD_RAW_DATA, origin});
    }
    return proto;
}
