// ONNX messages as protobuf-c holds them.
#pragma once

#include "runtime/io/state.h"

// Reads the model's source into a skeleton, with its payloads set aside. (decode.c)
Onnx__ModelProto *rw_decode(rw_model *model);

// ---- Any message (message.c)

// Calls `visit` on a message and on every message inside it.
typedef void rw_message_visitor(void *context, ProtobufCMessage *message);
void rw_message_walk(ProtobufCMessage *message, rw_message_visitor *visit, void *context);

// The message as a `type *`, or NULL if it is not one: RW_AS(Onnx__NodeProto, node_proto, message).
#define RW_AS(type, name, message)                                                                 \
    ((message)->descriptor == &onnx__##name##__descriptor ? (type *)(message) : NULL)

// A shallow copy of `original`, or an empty message if that is NULL.
void *rw_message_derive(rw_arena *arena, const ProtobufCMessageDescriptor *type,
                        const void *original);
#define RW_DERIVE(arena, name, original)                                                           \
    rw_message_derive(arena, &onnx__##name##__descriptor, original)

// The index that a marker gives to a new payload.
uint64_t rw_payload_add(rw_model *model, rw_payload payload);
rw_payload rw_payload_at(rw_model *model, const void *index);

// Whether a message has a marker for a tensor's data, whose payload is then stored.
bool rw_payload_find(rw_model *model, const ProtobufCMessage *message, rw_payload *payload);

// Gives a message a marker for a new payload. It overrides any that the message has.
void rw_payload_attach(rw_model *model, rw_arena *arena, ProtobufCMessage *message,
                       rw_payload payload);

// A range of a file, as a tensor of bytes.
rw_tensor *rw_file_range(rw_model *model, rw_file *file, uint64_t offset, uint64_t size);

// Adds a zeroed item whose first member is `name`, unless the map has one. Returns either.
void *rw_named_item(rw_map *map, rw_arena *arena, const char *name, size_t size, bool *added);

// Sets of strings, which are not copied. Adding returns whether the string is new.
bool rw_set_add(rw_map *set, rw_arena *arena, const char *name);
bool rw_set_has(const rw_map *set, const char *name);

// ---- Tensors (tensors.c)

// Checks a tensor and finds its data. An external tensor's message is left with a marker instead.
const rw_tensor *rw_tensor_read(rw_model *model, Onnx__TensorProto *proto);

// Does so for every tensor inside a message.
void rw_tensors_read(rw_model *model, ProtobufCMessage *message);

// A message for a tensor, in the arena of the save. `name` may be NULL.
Onnx__TensorProto *rw_tensor_export(rw_model *model, const rw_tensor *tensor, const char *name);
