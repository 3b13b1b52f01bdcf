// The graph IR: models, graphs, nodes and values, and the edits that keep their links exact.
// Everything lives in the model's arena, so a pointer stays valid after its node is removed.
#pragma once

#include "rewire/rewire.h"
#include "runtime/graph/opcodes.h"
#include "runtime/graph/shape.h"
#include "support/map.h"

typedef struct rw_graph rw_graph;
typedef struct rw_io rw_io;             // defined by runtime/io
typedef struct rw_op_rules rw_op_rules; // defined by runtime/engine
struct Onnx__AttributeProto;
struct Onnx__GraphProto;
struct Onnx__NodeProto;
struct Onnx__ValueInfoProto;

// One for each domain and name in a model.
typedef struct rw_op {
    const char *domain, *name; // the standard domain is ""
    rw_opcode code;
    bool pure;
    bool is_used;                            // by some node, now or earlier
    size_t id;                               // its index in the model's `ops`
    const char *alias;                       // how .rw spells the domain, if a pack has said
    RW_VECTOR(const char *) type_attributes; // those that a pack has declared `as type`
    uint32_t number_operands; // a mask of the positions that rules see as numbers or lists
    RW_VECTOR(const char *) operand_names; // all of them, if a later version moves any
    bool is_private;
    bool is_offered_with_body; // so it outranks a local function of its name
    rw_op_rules *rules;
} rw_op;

typedef enum rw_attribute_kind {
    RW_ATTRIBUTE_INT,
    RW_ATTRIBUTE_FLOAT,
    RW_ATTRIBUTE_STRING,
    RW_ATTRIBUTE_INTS,
    RW_ATTRIBUTE_FLOATS,
    RW_ATTRIBUTE_STRINGS,
    RW_ATTRIBUTE_TENSOR,
    RW_ATTRIBUTE_GRAPH,
    RW_ATTRIBUTE_OPAQUE, // any other kind, or a string that holds a NUL: saved from `proto`
} rw_attribute_kind;

typedef struct rw_attribute {
    const char *name;
    rw_attribute_kind kind;
    uint32_t count; // of a list
    union {
        int64_t integer;
        float real;
        const char *string;
        const int64_t *integers;
        const float *reals;
        const char *const *strings;
        const rw_tensor *tensor;
        rw_graph *graph;
    };
    struct Onnx__AttributeProto *proto; // what it was loaded from, if anything
} rw_attribute;

// An operand, linked into its value's list of uses.
typedef struct rw_use {
    rw_value *value; // NULL if the operand is omitted
    rw_node *user;
    struct rw_use *previous, *next;
} rw_use;

struct rw_value {
    const char *name;  // NULL until it is saved, if a rule made it
    rw_node *producer; // NULL for an input or an initializer
    rw_graph *graph;   // a constant that rw_constant returned belongs to the main graph
    // NULL for an initializer that a caller can override.
    const rw_tensor *constant;
    rw_use *uses; // a subgraph's nodes and every sink count as users
    uint32_t use_count;
    uint32_t id; // unique, in order of creation
    rw_facts facts;
    rw_value *successor;                   // what replaced it
    struct Onnx__ValueInfoProto *declared; // as a graph's input, or else in its value_info
    bool is_input;
    bool named_in_subgraph; // it has its name from a value of one
    bool pinned;  // named by something that Rewire cannot edit, so it is never renamed or removed
    bool watched; // the engine waits for its users to change
};

struct rw_node {
    rw_op *op;
    rw_graph *graph;
    rw_node *previous, *next;
    rw_use *inputs;
    rw_value **outputs; // NULL where omitted
    rw_attribute *attributes;
    uint32_t input_count, output_count, attribute_count;
    uint32_t id;          // unique, in order of creation
    uint32_t order;       // never less than that of a node it depends on, in any graph of the model
    uint32_t visit;       // the last walk that reached it
    const char *name;     // if a rule made it, the name of the node it came from
    const char *rule;     // the rule that made it
    const char *overload; // of the local function that a run has made for it
    struct Onnx__NodeProto *proto;        // what it was loaded from, if anything
    const struct Onnx__NodeProto *origin; // if a rule made it, where its notes come from
    uint64_t hash;                        // its key in the model's `nodes`, if `listed`
    const struct rw_rule *preserver;      // no rule of this one's pack may replace it
    bool listed;
    bool removed;
    bool has_subgraphs;
    bool invalid; // the facts show that it cannot run
    bool stale;   // an operand's facts have changed
    bool settled; // it is the canonical way to compute some dimensions: no rule rewrites it
    bool queued;
    bool farsighted;    // a guard has looked further from it than its pattern reaches
    bool unseen;        // the rules that are new in this phase have not been tried on it
    bool withheld;      // it is counted among the matches that an assumption would allow
    uint8_t distance;   // while it is queued: how many nodes downstream of an edit it is
    uint8_t nearness;   // the same, of the edits that the current phase has not seen
    uint32_t edited_at; // the editor's clock when it was made, or an operand last changed
};

// Between sorts, the list of nodes need not be in order of dependence.
struct rw_graph {
    rw_model *model;
    rw_node *owner; // the node that has it as an attribute; NULL for the main graph
    rw_node *first, *last;
    rw_node *sink; // not in the list; the outputs take their names from `proto`, by position
    RW_VECTOR(rw_value *) inputs;
    RW_VECTOR(rw_value *) initializers; // as loaded
    struct Onnx__GraphProto *proto;
};

typedef struct rw_opset {
    const char *domain;
    int64_t version;
} rw_opset;

// What only the code that loaded a model can do for it.
typedef struct rw_loader {
    rw_declaration (*declaration)(const rw_value *value); // for one that has `declared`
    const rw_tensor *(*constant)(const rw_node *node);    // of a Constant, or NULL if it has none
    void (*close)(rw_io *io);
} rw_loader;

struct rw_model {
    rw_trap trap;
    rw_arena arena;
    rw_arena scratch; // a function that takes from it rewinds it before it returns
    rw_graph *graph;
    int64_t ir_version;
    int64_t opset; // of the standard domain, or 0
    RW_VECTOR(rw_opset) opsets;
    RW_VECTOR(rw_op *) ops;
    rw_map op_names, constants, nodes;
    uint32_t value_count, node_count, used_op_count, visit;
    rw_dims *dims;
    const rw_loader *loader; // NULL, like `io`, unless the model was loaded
    rw_io *io;
    rw_cancel *cancel;
    void *cancel_payload;
    uint64_t next_poll;     // by rw_os_nanoseconds
    uint64_t folded_growth; // the bytes that folding has added so far
    bool edited;            // if not, saving gives back the message that was loaded
    bool broken;            // an error interrupted an edit
};

#define RW_EACH_NODE(node, graph)                                                                  \
    for (rw_node * (node) = (graph)->first; (node); (node) = (node)->next)
#define RW_EACH_USE(use, value) for (rw_use * (use) = (value)->uses; (use); (use) = (use)->next)

// ---- Models (model.c)

// An empty model with no graph, or NULL if out of memory. Its trap is not armed.
rw_model *rw_model_new(void);

// Fails if the host has cancelled. Whatever may take long calls it often.
void rw_model_poll(rw_model *model);

// Both spellings of the standard domain mean the same. Import opsets before asking for operators.
int64_t rw_model_opset(const rw_model *model, const char *domain); // 0 if it is not imported

// A line that says why no standard operator is rewritten, or NULL if they are.
const char *rw_model_opset_note(const rw_model *model, rw_arena *arena);
void rw_model_import(rw_model *model, const char *domain, int64_t version);
rw_op *rw_model_op(rw_model *model, const char *domain, const char *name);

// ---- Building and editing (graph.c)

rw_graph *rw_graph_new(rw_model *model, rw_node *owner, size_t output_count);
rw_value *rw_value_new(rw_graph *graph);

// A node with all its operands and results omitted, at the end of the graph's list.
rw_node *rw_node_new(rw_graph *graph, rw_op *op, size_t input_count, size_t output_count);
void rw_node_set_input(rw_node *node, size_t index, rw_value *value);
void rw_node_set_output(rw_node *node, size_t index, rw_value *value);

// Moves a node and its results into the graph of `place`, just before it.
void rw_node_move_before(rw_node *node, rw_node *place);

// Takes a node out of its graph and drops its uses, and those of its subgraphs' nodes. If
// `released` is not NULL, it is called with each value after that lost a use.
typedef void rw_released(void *context, rw_value *value);
void rw_node_remove(rw_node *node, rw_released *released, void *context);

// Moves every use of one value to another. Order is the caller's to mend.
void rw_value_replace(rw_value *value, rw_value *replacement);

// Follows replacements. NULL if the value is no longer computed, or cannot be read in `graph`.
rw_value *rw_value_in(rw_value *value, const rw_graph *graph);

// Calls `visit` on a graph's nodes, each after those of its subgraphs. It may remove its node.
typedef void rw_node_visitor(void *context, rw_node *node);
void rw_graph_walk(rw_graph *graph, rw_node_visitor *visit, void *context);

// NULL if omitted or out of range.
static inline rw_value *rw_operand(const rw_node *node, size_t index) {
    return index < node->input_count ? node->inputs[index].value : NULL;
}

static inline rw_value *rw_result(const rw_node *node, size_t index) {
    return index < node->output_count ? node->outputs[index] : NULL;
}

const rw_attribute *rw_node_attribute(const rw_node *node, const char *name);

// These give `fallback` if the attribute is absent or of another kind.
int64_t rw_attribute_int(const rw_node *node, const char *name, int64_t fallback);
float rw_attribute_float(const rw_node *node, const char *name, float fallback);
const char *rw_attribute_string(const rw_node *node, const char *name, const char *fallback);

// ---- Order (order.c)

// Sorts every graph by dependence, moving as little as it can, and renumbers `order`. Fails on a
// cycle.
void rw_model_sort(rw_model *model);

// Whether computing `value` needs `node`.
bool rw_value_needs(const rw_value *value, const rw_node *node);

// Raises the `order` of a node to that of its operands, and of its dependents to its own.
void rw_node_mend_order(rw_node *node);

// ---- Sharing (merge.c)

// The one value of the model that holds this tensor, with its facts.
rw_value *rw_constant(rw_model *model, const rw_tensor *tensor);

// Returns a node of the same graph that computes the same results, or lists this one and returns
// it.
rw_node *rw_node_merge(rw_node *node);
rw_node *rw_node_twin(const rw_node *node); // only looks, and gives NULL if there is none
uint64_t rw_attributes_hash(const rw_node *node);

// ---- Checking (verify.c)

// Fails, naming `culprit`, unless every link, count, scope and order in the model is consistent.
void rw_model_verify(rw_model *model, const char *culprit);
