// A model's local functions, and what calls them.
#pragma once

#include "runtime/io/message.h"

typedef struct rw_function {
    Onnx__FunctionProto *proto;
    size_t index;                            // in the model's message
    RW_VECTOR(struct rw_function *) callees; // one for each call
    uint64_t node_count;                     // of its body, subgraphs included
    uint64_t expanded_node_count;            // with every call inlined; it saturates
    int call_depth;                          // 0 until it is known, and -1 while it is worked out
    struct rw_function *next_overload;
    bool is_dropped; // a run has made it again
} rw_function;

// Indexes the functions of the model's message. Fails if they are recursive.
void rw_functions_load(rw_model *model);

// The function that a node calls, or NULL.
rw_function *rw_function_called(const rw_model *model, const Onnx__NodeProto *node);

// The first of the functions that have a node's domain and name, whatever its overload.
rw_function *rw_function_overloads(const rw_model *model, const Onnx__NodeProto *node);

// Both spellings of the standard domain give "".
const char *rw_domain_of(const char *domain);
