// What nodes and values hold, for guards and tracers: attributes, constant data and metadata. Text
// lives as long as its model.
#ifndef REWIRE_CONTENTS_H
#define REWIRE_CONTENTS_H

#include "rewire/rewire.h"

// ---- Attributes, as they are written: one that is left at its default is absent

RW_API const char *rw_node_attribute_name(const rw_node *node, size_t index); // NULL past the last

// An AttributeProto.AttributeType; 0 if it is absent.
RW_API int rw_node_attribute_type(const rw_node *node, const char *name);

// These store up to `capacity` of the numbers of a scalar, a list or a tensor of at most 1 KB, and
// return how many it has: 0 if it is absent or of another kind. Integers can be read as floats.
RW_API size_t rw_node_attribute_ints(const rw_node *node, const char *name, int64_t *numbers,
                                     size_t capacity);
RW_API size_t rw_node_attribute_floats(const rw_node *node, const char *name, double *numbers,
                                       size_t capacity);

// A string, at index 0, or an item of a list of them. NULL if there is none.
RW_API const char *rw_node_attribute_text(const rw_node *node, const char *name, size_t index);

// ---- Constant data

// Stores up to `capacity` of a constant's first bytes, laid out as TensorProto.raw_data, and
// returns how many it has. It reads or computes no more of them than it must. Returns -1 if the
// value is no constant, holds strings, or cannot be read.
RW_API int64_t rw_value_data(const rw_value *value, void *buffer, size_t capacity, rw_error *error);

// ---- Metadata. These give NULL for a key that is absent, and past the last index.

RW_API const rw_model *rw_value_model(const rw_value *value);

RW_API const char *rw_model_metadata(const rw_model *model, const char *key);
RW_API const char *rw_model_metadata_key(const rw_model *model, size_t index);
RW_API const char *rw_node_metadata(const rw_node *node, const char *key);
RW_API const char *rw_node_metadata_key(const rw_node *node, size_t index);

#endif
