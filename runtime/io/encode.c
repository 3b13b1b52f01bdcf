#include "runtime/io/encode.h"

#include <inttypes.h>
#include <string.h>

#include "runtime/io/file.h"
#include "runtime/io/message.h"

// A runtime can map a tensor that starts on a page, which pays only if the tensor is large.
enum { PAGE = 4096, SMALLEST_MAPPED = 16 * PAGE, ALIGNMENT = 64 };

typedef struct planner {
    rw_layout layout;
    rw_model *model;
    rw_placement placement;
    const char *location;
    rw_map placed;
} planner;

rw_file *rw_pack_skeleton(rw_model *model, const Onnx__ModelProto *proto) {
    size_t size = onnx__model_proto__get_packed_size(proto);
    if (size > RW_LARGEST_MESSAGE)
        rw_fail(&model->trap, RW_ERROR_LIMIT,
                "the model is past protobuf's limit of 2 GB even without its weights");
    uint8_t *bytes = rw_arena_take(&model->io->work, size, 1);
    return rw_file_in_memory(&model->io->work, bytes, onnx__model_proto__pack(proto, bytes));
}

// ---- Placing payloads

static bool goes_external(const planner *self, rw_payload payload) {
    if (self->placement == RW_ALL_INLINE || payload.origin == RW_FROM_TEXT)
        return false;
    // After edits a small tensor may serve as a shape, which inference can only read inline.
    if (payload.bytes->size <= RW_SMALL_TENSOR)
        return !self->model->edited;
    return payload.origin == RW_FROM_EXTERNAL_DATA || self->placement == RW_LARGE_EXTERNAL;
}

static bool holds_same_bytes(const void *external, const void *bytes) {
    const rw_tensor *a = ((const rw_external *)external)->bytes, *b = bytes;
    return a == b || (a->storage == RW_IN_FILE && b->storage == RW_IN_FILE && a->file == b->file &&
                      a->offset == b->offset && a->size == b->size);
}

// Tensors that shared a range of a file still do.
static uint64_t place(planner *self, const rw_tensor *bytes) {
    rw_arena *arena = &self->model->io->work;
    rw_layout *layout = &self->layout;
    uint64_t hash =
        bytes->storage == RW_IN_FILE
            ? rw_hash_mix(rw_hash_mix(bytes->size, (uintptr_t)bytes->file), bytes->offset)
            : rw_hash_mix(0, (uintptr_t)bytes);
    rw_external *external = rw_map_find(&self->placed, hash, holds_same_bytes, bytes);
    if (external)
        return external->offset;
    uint64_t alignment = bytes->size >= SMALLEST_MAPPED ? PAGE : ALIGNMENT;
    external = RW_NEW(arena, rw_external);
    *external = (rw_external){bytes, (layout->data_size + alignment - 1) / alignment * alignment};
    layout->data_size = external->offset + bytes->size;
    if (layout->data_size > INT64_MAX)
        rw_fail(&self->model->trap, RW_ERROR_LIMIT, "the size of the external data overflows");
    RW_PUSH(arena, &layout->externals, external);
    rw_map_add(&self->placed, arena, hash, external);
    return external->offset;
}

// The fields of a TensorProto that say where its data is.
static void refer_to_data(planner *self, const rw_tensor *bytes, rw_patch *patch) {
    rw_arena *arena = &self->model->io->work;
    char *keys[] = {"location", "offset", "length"};
    char *values[] = {(char *)self->location,
                      rw_arena_format(arena, "%" PRIu64, place(self, bytes)),
                      rw_arena_format(arena, "%zu", bytes->size)};
    Onnx__StringStringEntryProto entries[RW_COUNT(keys)], *pointers[RW_COUNT(keys)];
    for (size_t i = 0; i < RW_COUNT(keys); i++) {
        onnx__string_string_entry_proto__init(pointers[i] = &entries[i]);
        entries[i].key = keys[i];
        entries[i].value = values[i];
    }
    Onnx__TensorProto fields = ONNX__TENSOR_PROTO__INIT;
    fields.n_external_data = RW_COUNT(keys);
    fields.external_data = pointers;
    fields.has_data_location = true;
    fields.data_location = ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL;
    uint8_t *packed = rw_arena_take(arena, onnx__tensor_proto__get_packed_size(&fields), 1);
    patch->size = onnx__tensor_proto__pack(&fields, packed);
    patch->bytes = packed;
}

static void include_data(planner *self, rw_payload payload, rw_patch *patch) {
    uint8_t *header = rw_arena_take(&self->model->io->work, RW_LONGEST_HEADER, 1);
    uint8_t *end = rw_put_tag(header, payload.field, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
    patch->size = (size_t)(rw_put_varint(end, payload.bytes->size) - header);
    patch->bytes = header;
    patch->tensor = payload.bytes;
}

static void replace_marker(planner *self, const rw_field *field) {
    rw_wire *wire = &self->layout.message;
    rw_payload payload = rw_payload_at(self->model, wire->file->memory + field->value);
    rw_patch patch = {.start = field->start, .end = field->end};
    if (goes_external(self, payload))
        refer_to_data(self, payload.bytes, &patch);
    else
        include_data(self, payload, &patch);
    rw_wire_patch(wire, patch);
}

// Most nodes hold no marker, which is quicker to see from their bytes than from their fields.
static bool may_hold_markers(const planner *self, const rw_field *field) {
    uint8_t tag[RW_LONGEST_HEADER];
    rw_put_tag(tag, RW_FIELD_MARKER, PROTOBUF_C_WIRE_TYPE_64BIT);
    return memchr(self->layout.message.file->memory + field->value, tag[0],
                  field->end - field->value) != NULL;
}

static void replace_markers(planner *self, const ProtobufCMessageDescriptor *type, uint64_t start,
                            uint64_t end) {
    rw_wire *wire = &self->layout.message;
    rw_field field;
    for (; start < end && rw_wire_field(wire, start, end, &field) == RW_FRAMED; start = field.end) {
        const ProtobufCFieldDescriptor *known = rw_schema_of(type, &field);
        if (field.number == RW_FIELD_MARKER) {
            replace_marker(self, &field);
        } else if (known && known->type == PROTOBUF_C_TYPE_MESSAGE &&
                   may_hold_markers(self, &field)) {
            rw_wire_mark mark = rw_wire_enter(wire);
            replace_markers(self, known->descriptor, field.value, field.end);
            rw_wire_leave(wire, &field, mark);
        }
    }
}

rw_layout rw_lay_out(rw_model *model, rw_file *skeleton, rw_placement placement,
                     const char *location) {
    planner self = {.layout.message = rw_wire_over(model, skeleton),
                    .model = model,
                    .placement = placement,
                    .location = location};
    replace_markers(&self, &onnx__model_proto__descriptor, 0, skeleton->size);
    return self.layout;
}

// ---- Writing

void rw_write_message(const rw_layout *layout, rw_output *output) {
    const rw_file *skeleton = layout->message.file;
    uint64_t from = 0;
    for (size_t i = 0; i < layout->message.patches.count; i++) {
        const rw_patch *patch = &layout->message.patches.items[i];
        rw_output_bytes(output, skeleton->memory + from, patch->start - from);
        rw_output_bytes(output, patch->bytes, patch->size);
        if (patch->tensor)
            rw_output_tensor(output, patch->tensor);
        from = patch->end;
    }
    rw_output_bytes(output, skeleton->memory + from, skeleton->size - from);
    rw_output_flush(output);
}

void rw_write_external_data(const rw_layout *layout, rw_output *output) {
    static const uint8_t padding[PAGE];
    uint64_t end = 0;
    for (size_t i = 0; i < layout->externals.count; i++) {
        const rw_external *external = layout->externals.items[i];
        rw_output_bytes(output, padding, external->offset - end);
        rw_output_tensor(output, external->bytes);
        end = external->offset + external->bytes->size;
    }
    rw_output_flush(output);
}
