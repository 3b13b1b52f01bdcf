// From the graph IR to messages. Nothing here changes the model: all that is made lives in the
// arena of the save.
#pragma once

#include "runtime/io/declarations.h"
#include "runtime/io/message.h"

// The message of a model that has been edited and sorted. (export.c)
Onnx__ModelProto *rw_export(rw_model *model);

// ---- Names (names.c)

typedef struct rw_graph_output {
    const char *name;
    bool copied; // the sink's operand has another name, so a node must copy it
} rw_graph_output;

// What a graph defines besides its inputs and its nodes' results.
typedef struct rw_graph_names {
    rw_graph_output *outputs;
    RW_VECTOR(const rw_value *) constants;
} rw_graph_names;

typedef struct rw_names {
    rw_model *model;
    const char **values;     // by id; NULL for what is not saved
    bool *is_output;         // by a value's id
    const char **nodes;      // by id
    rw_graph_names **graphs; // by the id of the sink
    rw_map taken_values, taken_nodes;
} rw_names;

rw_names rw_name_everything(rw_model *model);

// A name that no value has, made from `base`.
const char *rw_new_value_name(rw_names *names, const char *base);

// ---- Declarations (declarations.c)

// A copy of `old`, which may be NULL, that declares this instead, unless the type is unknown.
Onnx__ValueInfoProto *rw_declare(rw_arena *arena, const Onnx__ValueInfoProto *old,
                                 const rw_declaration *declaration);

// ---- Declared shapes (annotations.c)

typedef struct rw_annotator {
    rw_model *model;
    rw_map sizes; // by name
} rw_annotator;

rw_annotator rw_annotator_new(rw_model *model);

// A value's declaration, without the sizes that may be stale. An output of the model, a result,
// keeps its rank; and if no node reads it, every size that is not proved wrong.
Onnx__ValueInfoProto *rw_annotate(rw_annotator *self, Onnx__ValueInfoProto *info,
                                  const rw_value *value, bool is_result);

// ---- Imports and functions (imports.c)

typedef struct rw_needs {
    rw_model *model;
    rw_map domains;
    bool *functions; // by index
    RW_VECTOR(Onnx__FunctionProto *) bodies;
} rw_needs;

rw_needs rw_needs_new(rw_model *model);
void rw_need_node(rw_needs *needs, const Onnx__NodeProto *node);
void rw_need_nodes_in(rw_needs *needs, ProtobufCMessage *message);

// Gives a model's message the imports and functions that its nodes need.
void rw_needs_export(rw_needs *needs, Onnx__ModelProto *proto);
