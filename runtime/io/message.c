#include "runtime/io/message.h"

#include <string.h>

#include "runtime/io/wire.h"

void rw_message_walk(ProtobufCMessage *message, rw_message_visitor *visit, void *context) {
    visit(context, message);
    const ProtobufCMessageDescriptor *descriptor = message->descriptor;
    for (size_t i = 0; i < descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &descriptor->fields[i];
        if (field->type != PROTOBUF_C_TYPE_MESSAGE)
            continue;
        void *member = (char *)message + field->offset;
        const void *quantifier = (char *)message + field->quantifier_offset;
        ProtobufCMessage **children = member;
        size_t count = 1;
        if (field->label == PROTOBUF_C_LABEL_REPEATED) {
            children = *(ProtobufCMessage ***)member;
            count = *(const size_t *)quantifier;
        } else if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) {
            count = *(const uint32_t *)quantifier == field->id;
        }
        for (size_t j = 0; j < count; j++)
            if (children[j])
                rw_message_walk(children[j], visit, context);
    }
}

void *rw_message_derive(rw_arena *arena, const ProtobufCMessageDescriptor *type,
                        const void *original) {
    if (original)
        return rw_arena_copy(arena, original, 1, type->sizeof_message);
    void *message = rw_arena_take(arena, 1, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

uint64_t rw_payload_add(rw_model *model, rw_payload payload) {
    RW_PUSH(&model->arena, &model->io->payloads, payload);
    return model->io->payloads.count - 1;
}

rw_payload rw_payload_at(rw_model *model, const void *index) {
    uint64_t position = 0;
    memcpy(&position, index, sizeof position);
    if (position >= model->io->payloads.count)
        rw_fail(&model->trap, RW_ERROR_FILE, "%s changed while it was read",
                model->io->source->name);
    return model->io->payloads.items[position];
}

static bool marks_data(rw_model *model, const ProtobufCMessageUnknownField *field) {
    return field->tag == RW_FIELD_MARKER && field->wire_type == PROTOBUF_C_WIRE_TYPE_64BIT &&
           rw_payload_at(model, field->data).origin != RW_FROM_TEXT;
}

bool rw_payload_find(rw_model *model, const ProtobufCMessage *message, rw_payload *payload) {
    for (size_t i = 0; i < message->n_unknown_fields; i++) {
        if (marks_data(model, &message->unknown_fields[i])) {
            *payload = rw_payload_at(model, message->unknown_fields[i].data);
            return true;
        }
    }
    return false;
}

void rw_payload_attach(rw_model *model, rw_arena *arena, ProtobufCMessage *message,
                       rw_payload payload) {
    ProtobufCMessageUnknownField *fields =
        RW_ARRAY(arena, ProtobufCMessageUnknownField, message->n_unknown_fields + 1);
    unsigned count = 0;
    for (size_t i = 0; i < message->n_unknown_fields; i++)
        if (!marks_data(model, &message->unknown_fields[i]))
            fields[count++] = message->unknown_fields[i];
    uint64_t index = rw_payload_add(model, payload);
    fields[count++] =
        (ProtobufCMessageUnknownField){RW_FIELD_MARKER, PROTOBUF_C_WIRE_TYPE_64BIT, sizeof index,
                                       rw_arena_copy(arena, &index, 1, sizeof index)};
    message->unknown_fields = fields;
    message->n_unknown_fields = count;
}

rw_tensor *rw_file_range(rw_model *model, rw_file *file, uint64_t offset, uint64_t size) {
    rw_tensor *range = RW_NEW(&model->arena, rw_tensor);
    *range = (rw_tensor){.type = RW_U8,
                         .count = size,
                         .size = size,
                         .storage = RW_IN_FILE,
                         .backing = &rw_file_backing,
                         .file = file,
                         .offset = offset};
    return range;
}

static bool has_name(const void *item, const void *name) {
    return strcmp(*(const char *const *)item, name) == 0;
}

void *rw_named_item(rw_map *map, rw_arena *arena, const char *name, size_t size, bool *added) {
    uint64_t hash = rw_hash_string(name);
    const char **item = rw_map_find(map, hash, has_name, name);
    *added = !item;
    if (*added) {
        item = rw_arena_zeros(arena, 1, size);
        *item = name;
        rw_map_add(map, arena, hash, item);
    }
    return item;
}

bool rw_set_has(const rw_map *set, const char *name) {
    return rw_map_find_named(set, name) != NULL;
}

bool rw_set_add(rw_map *set, rw_arena *arena, const char *name) {
    bool added = false;
    rw_named_item(set, arena, name, sizeof name, &added);
    return added;
}
