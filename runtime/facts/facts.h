// What is proved of each value: its type, its shape, and the contents of small integer tensors.
#pragma once

#include "runtime/facts/dim.h"
#include "runtime/graph/graph.h"

// Gives a graph's inputs their facts: those of the main graph from their declarations, those of a
// body from its owner's operands, which must have their facts already.
void rw_facts_enter(rw_graph *graph);

// Works out the facts of a node's results, after those of its operands and subgraphs. Facts are
// only ever refined, and unknowns keep their identity. Returns whether any changed. A node
// whose operands are proved not to suit it is marked `invalid`.
//
// `original` says that the node is in the model as loaded, and live: what its running proves is
// then remembered, and value_info is believed if the operator is unknown.
bool rw_facts_infer(rw_node *node, bool original);

typedef struct rw_stated_size {
    bool is_known;
    rw_dim dim;
} rw_stated_size;

// Gives a result the shape that its operator's declaration states. Returns whether it gained facts.
bool rw_facts_state(rw_node *node, size_t result, const rw_stated_size *stated, size_t rank);

// Adds to the facts of `value` those of an equal value that it is about to replace. Returns whether
// the users of `old` will then know more than they did.
bool rw_facts_inherit(rw_value *value, const rw_value *old);

// Where a value's size has given way to a simpler one, learns that the two are equal everywhere.
void rw_facts_learn_refinements(rw_model *model);

// How dimensions are computed at run time. `make` returns the first result of a standard operator
// with its facts, and may return that of an equal node that exists.
typedef struct rw_emitter {
    rw_graph *graph;
    void *context;
    rw_value *(*make)(void *context, const char *op, rw_value *const *operands,
                      size_t operand_count, const rw_attribute *attributes, size_t attribute_count);
} rw_emitter;

// An i64 tensor that holds `dims`, of rank 1, or of rank 0 if `scalar`. The same dimensions always
// give the same nodes, reading the earliest values that have them. Returns NULL, having made
// nothing, if a dimension cannot be read in the emitter's graph.
rw_value *rw_dims_emit(const rw_emitter *emitter, const rw_dim *dims, size_t count, bool scalar);
