// From messages to the graph IR.
#pragma once

#include "runtime/io/message.h"

typedef struct rw_io_binding {
    const char *name;
    rw_value *value; // NULL for an operand that a call omits
    bool awaited;    // a result of a call, which the function's body has yet to define
} rw_io_binding;

// The call whose function is being built in its place.
typedef struct rw_call {
    const rw_node *node;
    const Onnx__FunctionProto *function;
    const char *prefix; // of the names of what is built
} rw_call;

// The names of one graph, or of one function's body.
typedef struct rw_io_scope {
    rw_graph *graph;
    const struct rw_io_scope *outer;
    const rw_call *call;
    rw_map bindings;
} rw_io_scope;

// ---- build.c. Scopes live in the model's scratch arena, which the caller rewinds.

void rw_build_main_graph(rw_model *model);

// Adds nodes, which need not be sorted, to the end of the scope's graph.
void rw_build_nodes(rw_io_scope *scope, Onnx__NodeProto **protos, size_t count);

rw_io_binding *rw_scope_bind(rw_io_scope *scope, const char *name, rw_value *value);
rw_io_binding *rw_scope_value(const rw_io_scope *scope, const char *name);

// ---- opaque.c: messages that name values, but that Rewire does not edit

// Checks the tensors in a message, and pins the values that it names.
void rw_opaque_keep(const rw_io_scope *scope, ProtobufCMessage *message);

// Pins the statistics of a BatchNormalization that is training, as ONNX Runtime updates them in
// place.
void rw_opaque_keep_statistics(const rw_io_scope *scope, const rw_node *node);

// The names that the opaque graphs among a node's attributes take from outside. They become
// operands, after the node's own, so that it stays behind their producers.
typedef RW_VECTOR(const char *) rw_name_list;
rw_name_list rw_opaque_captures(rw_model *model, const Onnx__NodeProto *node);

// Whether an attribute holds graphs that do not become part of the IR.
bool rw_has_opaque_graphs(const Onnx__AttributeProto *attribute);
