// Protobuf's framing, and patches to it.
//
// protobuf-c copies every field, so it is given a skeleton: the message with a marker in the place
// of each payload. Loading patches a file into a skeleton, and saving patches a skeleton back.
#pragma once

#include "runtime/io/state.h"

enum {
    RW_FIELD_FLOAT_DATA = 4,
    RW_FIELD_RAW_DATA = 9,
    RW_FIELD_DOUBLE_DATA = 10,
    // A 64-bit index into the model's payloads. Protobuf lets no schema use this number.
    RW_FIELD_MARKER = 19000,
};

enum { RW_WIRE_WINDOW = 32 << 10, RW_LONGEST_HEADER = 20 };

typedef struct rw_field {
    uint32_t number;
    ProtobufCWireType type;
    uint64_t start, tag_end, value, end; // a length, if it has one, is from `tag_end` to `value`
} rw_field;

// Replaces a range by some bytes, followed by those of a tensor if there is one.
typedef struct rw_patch {
    uint64_t start, end;
    const void *bytes;
    size_t size;
    const rw_tensor *tensor;
} rw_patch;

typedef struct rw_wire {
    rw_model *model;
    rw_file *file;
    uint8_t *buffer;
    const uint8_t *window;
    uint64_t window_start, window_end;
    RW_VECTOR(rw_patch) patches; // in order
    uint64_t size;               // of the file with its patches
} rw_wire;

rw_wire rw_wire_over(rw_model *model, rw_file *file);

void rw_wire_move_window(rw_wire *wire, uint64_t start, size_t size);

// Up to RW_WIRE_WINDOW bytes of the file, valid until the next call on the wire.
static inline const uint8_t *rw_wire_look(rw_wire *wire, uint64_t start, size_t size) {
    if (start < wire->window_start || start + size > wire->window_end)
        rw_wire_move_window(wire, start, size);
    return wire->window + (start - wire->window_start);
}

typedef enum rw_framing { RW_FRAMED, RW_OVERRUN, RW_MALFORMED } rw_framing;

rw_framing rw_wire_any_field(rw_wire *wire, uint64_t start, uint64_t end, rw_field *field);

// Reads the field at `start`, in a message that stops at `end`.
static inline rw_framing rw_wire_field(rw_wire *wire, uint64_t start, uint64_t end,
                                       rw_field *field) {
    // Most fields have a tag of one byte, and then a length or a number of one byte.
    if (end - start >= 2) {
        const uint8_t *header = rw_wire_look(wire, start, 2);
        uint32_t number = header[0] >> 3;
        ProtobufCWireType type = header[0] & 7;
        bool prefixed = type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
        if ((header[0] | header[1]) < 0x80 && number &&
            (prefixed || type == PROTOBUF_C_WIRE_TYPE_VARINT)) {
            *field = (rw_field){number,
                                type,
                                start,
                                start + 1,
                                start + 1 + prefixed,
                                start + 2 + (prefixed ? header[1] : 0)};
            return field->end <= end ? RW_FRAMED : RW_OVERRUN;
        }
    }
    return rw_wire_any_field(wire, start, end, field);
}

// NULL for an unknown field.
static inline const ProtobufCFieldDescriptor *rw_schema_of(const ProtobufCMessageDescriptor *type,
                                                           const rw_field *field) {
    if (field->number <= type->n_fields && type->fields[field->number - 1].id == field->number)
        return &type->fields[field->number - 1];
    return protobuf_c_message_descriptor_get_field(type, field->number);
}

void rw_wire_patch(rw_wire *wire, rw_patch patch);

// Patches made between these two calls are inside `field`, whose length is patched to match.
typedef struct rw_wire_mark {
    size_t patch;
    uint64_t size;
} rw_wire_mark;
rw_wire_mark rw_wire_enter(rw_wire *wire);
void rw_wire_leave(rw_wire *wire, const rw_field *field, rw_wire_mark mark);

// These return the end of what they wrote.
uint8_t *rw_put_varint(uint8_t *at, uint64_t number);
uint8_t *rw_put_tag(uint8_t *at, uint32_t number, ProtobufCWireType type);
