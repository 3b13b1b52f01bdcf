// From a file to a message. The framing is checked before protobuf-c sees it, since protobuf-c
// recurses without limit, copies weights, and does not say what is wrong.
#include <inttypes.h>
#include <string.h>

#include "runtime/io/message.h"
#include "runtime/io/wire.h"
#include "support/text.h"

enum { DEEPEST_MESSAGE = 256 };

#define SIGNATURE(offset, bytes, what)                                                             \
    { offset, sizeof(bytes) - 1, bytes, what }
static const struct {
    size_t offset, size;
    const char *bytes, *what;
} other_formats[] = {
    SIGNATURE(0, "version https://git-lfs", "a Git LFS pointer (fetch it with `git lfs pull`)"),
    SIGNATURE(0, "PK\3\4", "a zip archive, such as a PyTorch checkpoint"),
    SIGNATURE(0, "\x1f\x8b", "gzip-compressed"),
    SIGNATURE(0, "GGUF", "a GGUF file"),
    SIGNATURE(0, "\x89HDF", "an HDF5 file"),
    SIGNATURE(0, "\x93NUMPY", "a NumPy array"),
    SIGNATURE(4, "ORTM", "in ONNX Runtime's .ort format"),
    SIGNATURE(4, "TFL3", "a TensorFlow Lite model"),
    SIGNATURE(5, "\0\0\0{", "a safetensors file"),
    SIGNATURE(0, "<", "text, such as HTML or ONNX's textual syntax"),
    SIGNATURE(0, "{", "text, such as JSON"),
    SIGNATURE(0, "ir_version", "in protobuf's text format"),
};

static bool has_bytes(rw_wire *wire, size_t offset, const char *bytes, size_t size) {
    return offset + size <= wire->file->size &&
           memcmp(rw_wire_look(wire, offset, size), bytes, size) == 0;
}

static _Noreturn void refuse(rw_wire *wire, const char *reason) {
    rw_trap *trap = &wire->model->trap;
    for (size_t i = 0; i < RW_COUNT(other_formats); i++)
        if (has_bytes(wire, other_formats[i].offset, other_formats[i].bytes, other_formats[i].size))
            rw_fail(trap, RW_ERROR_MODEL, "%s is not a binary ONNX model: it is %s",
                    wire->file->name, other_formats[i].what);
    rw_fail(trap, RW_ERROR_MODEL, "%s is not a valid ONNX model: %s", wire->file->name, reason);
}

static _Noreturn void refuse_at(rw_wire *wire, uint64_t offset, const char *reason) {
    refuse(wire, rw_arena_format(&wire->model->io->work, "%s at byte %" PRIu64, reason, offset));
}

static inline rw_field next_field(rw_wire *wire, uint64_t start, uint64_t end, int depth) {
    rw_field field;
    rw_framing framing = rw_wire_field(wire, start, end, &field);
    // Every writer starts a model with its IR version.
    if (framing == RW_OVERRUN && depth == 0 && has_bytes(wire, 0, "\x08", 1))
        refuse_at(wire, end, "it is truncated");
    if (framing != RW_FRAMED || field.number == RW_FIELD_MARKER)
        refuse_at(wire, start, "it has a malformed protobuf field");
    return field;
}

static void set_aside(rw_wire *wire, const rw_field *field, rw_origin origin) {
    rw_model *model = wire->model;
    rw_tensor *range = rw_file_range(model, wire->file, field->value, field->end - field->value);
    uint64_t index = rw_payload_add(model, (rw_payload){range, field->number, origin});
    uint8_t *marker = rw_arena_take(&model->io->work, RW_LONGEST_HEADER, 1);
    uint8_t *end = rw_put_tag(marker, RW_FIELD_MARKER, PROTOBUF_C_WIRE_TYPE_64BIT);
    end = rw_put_bytes(end, &index, sizeof index);
    rw_wire_patch(wire, (rw_patch){field->start, field->end, marker, (size_t)(end - marker), NULL});
}

static bool holds_nul(rw_wire *wire, const rw_field *field) {
    for (uint64_t at = field->value; at < field->end; at += RW_WIRE_WINDOW) {
        size_t size = field->end - at < RW_WIRE_WINDOW ? field->end - at : RW_WIRE_WINDOW;
        if (memchr(rw_wire_look(wire, at, size), 0, size))
            return true;
    }
    return false;
}

// Free text may hold anything, but a name is a C string.
static void check_string(rw_wire *wire, const rw_field *field, const char *field_name) {
    if (!holds_nul(wire, field))
        return;
    if (strcmp(field_name, "doc_string") != 0 && strcmp(field_name, "value") != 0)
        refuse_at(wire, field->start, "a name holds a NUL character");
    set_aside(wire, field, RW_FROM_TEXT);
}

// Where a tensor's data starts, if it is large, in one piece and in raw layout; or else `end`.
static uint64_t find_payload(rw_wire *wire, uint64_t start, uint64_t end, int depth) {
    uint64_t found = end;
    while (start < end) {
        rw_field field = next_field(wire, start, end, depth);
        if (field.number == RW_FIELD_RAW_DATA || field.number == RW_FIELD_FLOAT_DATA ||
            field.number == RW_FIELD_DOUBLE_DATA) {
            if (found != end || field.end - field.value <= RW_SMALL_TENSOR)
                return end;
            found = start;
        }
        start = field.end;
    }
    return found;
}

static void walk(rw_wire *wire, const ProtobufCMessageDescriptor *type, uint64_t start,
                 uint64_t end, int depth) {
    if (depth > DEEPEST_MESSAGE)
        rw_fail(&wire->model->trap, RW_ERROR_LIMIT,
                "%s has subgraphs or types nested past the limit of %d messages", wire->file->name,
                DEEPEST_MESSAGE);
    bool large_tensor = type == &onnx__tensor_proto__descriptor && end - start > RW_SMALL_TENSOR;
    uint64_t payload = large_tensor ? find_payload(wire, start, end, depth) : end;
    uint64_t seen = 0;
    while (start < end) {
        rw_field field = next_field(wire, start, end, depth);
        start = field.end;
        if (field.type != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
            continue;
        const ProtobufCFieldDescriptor *known = rw_schema_of(type, &field);
        if (field.start == payload) {
            set_aside(wire, &field, RW_FROM_MESSAGE);
        } else if (known && known->type == PROTOBUF_C_TYPE_STRING) {
            check_string(wire, &field, known->name);
        } else if (known && known->type == PROTOBUF_C_TYPE_MESSAGE) {
            // protobuf-c would merge the two, in quadratic time and losing unknown fields.
            uint64_t bit = (uint64_t)1 << (known - type->fields) % 64;
            if (known->label != PROTOBUF_C_LABEL_REPEATED && (seen & bit))
                refuse_at(wire, field.start, "a message is given twice");
            seen |= bit;
            rw_wire_mark mark = rw_wire_enter(wire);
            walk(wire, known->descriptor, field.value, field.end, depth + 1);
            rw_wire_leave(wire, &field, mark);
        }
    }
}

static uint8_t *copy_range(rw_wire *wire, uint8_t *to, uint64_t start, uint64_t end) {
    size_t size = end - start;
    if (size <= RW_SMALL_TENSOR)
        return rw_put_bytes(to, rw_wire_look(wire, start, size), size);
    rw_file_read(wire->model, wire->file, start, to, size);
    return to + size;
}

static const uint8_t *make_skeleton(rw_wire *wire) {
    if (wire->size > RW_LARGEST_MESSAGE)
        rw_fail(&wire->model->trap, RW_ERROR_LIMIT, "%s is past protobuf's limit of 2 GB",
                wire->file->name);
    uint8_t *skeleton = rw_arena_take(&wire->model->io->work, wire->size, 1), *to = skeleton;
    uint64_t from = 0;
    for (size_t i = 0; i < wire->patches.count; i++) {
        const rw_patch *patch = &wire->patches.items[i];
        to = rw_put_bytes(copy_range(wire, to, from, patch->start), patch->bytes, patch->size);
        from = patch->end;
    }
    copy_range(wire, to, from, wire->file->size);
    return skeleton;
}

static void *take(void *arena, size_t size) {
    return rw_arena_take(arena, size, 1);
}

static void leave_in_arena(void *arena, void *memory) {
    (void)arena;
    (void)memory;
}

Onnx__ModelProto *rw_decode(rw_model *model) {
    rw_file *source = model->io->source;
    if (source->size == 0)
        rw_fail(&model->trap, RW_ERROR_MODEL, "%s is empty", source->name);
    rw_wire wire = rw_wire_over(model, source);
    walk(&wire, &onnx__model_proto__descriptor, 0, source->size, 0);
    ProtobufCAllocator allocator = {take, leave_in_arena, &model->arena};
    Onnx__ModelProto *proto =
        onnx__model_proto__unpack(&allocator, wire.size, make_skeleton(&wire));
    if (!proto)
        refuse(&wire, "its fields are not those of a ModelProto");
    if (proto->ir_version <= 0)
        refuse(&wire, "it has no IR version");
    if (!proto->graph)
        refuse(&wire, "it has no graph, and may be truncated");
    if (proto->ir_version >= 3 && proto->n_opset_import == 0)
        refuse(&wire, "it imports no opset, and may be truncated");
    return proto;
}
