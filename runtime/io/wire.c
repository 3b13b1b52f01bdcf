#include "runtime/io/wire.h"

enum { LONGEST_VARINT = 10, SHORTEST_READ = 256, LARGEST_FIELD_NUMBER = (1 << 29) - 1 };

rw_wire rw_wire_over(rw_model *model, rw_file *file) {
    rw_wire wire = {.model = model, .file = file, .size = file->size};
    if (file->memory) {
        wire.window = file->memory;
        wire.window_end = file->size;
    } else {
        wire.window = wire.buffer = rw_arena_take(&model->io->work, RW_WIRE_WINDOW, 1);
    }
    return wire;
}

// After a jump, what follows is most likely a few fields and then another weight to jump over.
void rw_wire_move_window(rw_wire *wire, uint64_t start, size_t size) {
    bool jumped = start < wire->window_start || start > wire->window_end;
    uint64_t wanted = size + (jumped ? SHORTEST_READ : 2 * (wire->window_end - wire->window_start));
    if (wanted > RW_WIRE_WINDOW)
        wanted = RW_WIRE_WINDOW;
    if (wanted > wire->file->size - start)
        wanted = wire->file->size - start;
    rw_file_read(wire->model, wire->file, start, wire->buffer, wanted);
    wire->window_start = start;
    wire->window_end = start + wanted;
}

static inline rw_framing get_varint(const uint8_t **at, const uint8_t *end, uint64_t *number) {
    *number = 0;
    for (unsigned i = 0; i < LONGEST_VARINT; i++) {
        if (*at == end)
            return RW_OVERRUN;
        uint8_t byte = *(*at)++;
        *number |= (uint64_t)(byte & 0x7f) << (7 * i);
        if (byte < 0x80)
            return RW_FRAMED;
    }
    return RW_MALFORMED;
}

rw_framing rw_wire_any_field(rw_wire *wire, uint64_t start, uint64_t end, rw_field *field) {
    size_t header_size = end - start < RW_LONGEST_HEADER ? end - start : RW_LONGEST_HEADER;
    const uint8_t *header = rw_wire_look(wire, start, header_size), *at = header;
    uint64_t tag = 0, size = 0;
    rw_framing framing = get_varint(&at, header + header_size, &tag);
    if (framing != RW_FRAMED)
        return framing;
    if (tag >> 3 == 0 || tag >> 3 > LARGEST_FIELD_NUMBER)
        return RW_MALFORMED;
    field->number = (uint32_t)(tag >> 3);
    field->type = (ProtobufCWireType)(tag & 7);
    field->start = start;
    field->tag_end = field->value = start + (uint64_t)(at - header);
    switch (field->type) {
    case PROTOBUF_C_WIRE_TYPE_VARINT:
        framing = get_varint(&at, header + header_size, &size);
        size = start + (uint64_t)(at - header) - field->value;
        break;
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
        framing = get_varint(&at, header + header_size, &size);
        field->value = start + (uint64_t)(at - header);
        break;
    case PROTOBUF_C_WIRE_TYPE_64BIT: size = 8; break;
    case PROTOBUF_C_WIRE_TYPE_32BIT: size = 4; break;
    default: return RW_MALFORMED;
    }
    field->end = field->value + size;
    return framing == RW_FRAMED && size > end - field->value ? RW_OVERRUN : framing;
}

static void resize(rw_wire *wire, const rw_patch *patch) {
    uint64_t added = patch->size + (patch->tensor ? patch->tensor->size : 0);
    if (__builtin_add_overflow(wire->size - (patch->end - patch->start), added, &wire->size))
        rw_fail(&wire->model->trap, RW_ERROR_LIMIT, "the size of the model overflows");
}

void rw_wire_patch(rw_wire *wire, rw_patch patch) {
    RW_PUSH(&wire->model->io->work, &wire->patches, patch);
    resize(wire, &patch);
}

rw_wire_mark rw_wire_enter(rw_wire *wire) {
    RW_PUSH(&wire->model->io->work, &wire->patches, (rw_patch){0});
    return (rw_wire_mark){.patch = wire->patches.count - 1, .size = wire->size};
}

void rw_wire_leave(rw_wire *wire, const rw_field *field, rw_wire_mark mark) {
    if (wire->patches.count == mark.patch + 1) {
        wire->patches.count--;
        return;
    }
    uint8_t *length = rw_arena_take(&wire->model->io->work, LONGEST_VARINT, 1);
    uint8_t *end = rw_put_varint(length, field->end - field->value + wire->size - mark.size);
    rw_patch *patch = &wire->patches.items[mark.patch];
    *patch = (rw_patch){field->tag_end, field->value, length, (size_t)(end - length), NULL};
    resize(wire, patch);
}

uint8_t *rw_put_varint(uint8_t *at, uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        *at++ = (uint8_t)(number | 0x80);
    *at++ = (uint8_t)number;
    return at;
}

uint8_t *rw_put_tag(uint8_t *at, uint32_t number, ProtobufCWireType type) {
    return rw_put_varint(at, (uint64_t)number << 3 | type);
}
