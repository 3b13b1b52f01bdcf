// What the code for each family of operators shares. It is written for valid nodes: the helpers
// turn whatever is missing or out of range into an unknown.
#pragma once

#include "runtime/facts/algebra.h"
#include "runtime/facts/facts.h"

typedef struct rw_inference {
    rw_node *node;
    rw_model *model;
    rw_dims *dims;
    bool proves;         // the node ran, for every input that the model accepts
    bool impossible;     // something that it checks before it runs is proved false
    bool local;          // its unknowns belong to a subgraph
    bool changed;        // some result's facts did
    uint32_t old_serial; // later symbols were made for this node
    const rw_facts *x;   // of the first operand
    rw_facts y;          // of the first result; it starts with only the type of `x`
} rw_inference;

typedef void rw_inferrer(rw_inference *in);

#define RW_INFER(op, function) [RW_OP_##op] = function
extern rw_inferrer *const rw_attention_operators[RW_OPCODE_COUNT];
extern rw_inferrer *const rw_control_operators[RW_OPCODE_COUNT];
extern rw_inferrer *const rw_elementwise_operators[RW_OPCODE_COUNT];
extern rw_inferrer *const rw_generating_operators[RW_OPCODE_COUNT];
extern rw_inferrer *const rw_indexing_operators[RW_OPCODE_COUNT];
extern rw_inferrer *const rw_layout_operators[RW_OPCODE_COUNT];
extern rw_inferrer *const rw_reducing_operators[RW_OPCODE_COUNT];
extern rw_inferrer *const rw_spatial_operators[RW_OPCODE_COUNT];

enum { RW_UNKNOWN_COUNT = -1, RW_ABSENT = -2 };

// Sizes or elements. Once its count is unknown, it stays so.
typedef struct rw_list {
    int count;
    rw_dim at[RW_MAX_CONTENTS];
} rw_list;

typedef struct rw_ints {
    int64_t count; // or RW_UNKNOWN_COUNT, or RW_ABSENT
    const int64_t *at;
} rw_ints;

// ---- Lists

void rw_list_push(rw_list *list, rw_dim dim);

// Appends the items of `from` in [start, end).
void rw_list_append(rw_list *list, const rw_list *from, int start, int end);
void rw_list_insert(rw_list *list, int position, rw_dim dim);
void rw_list_remove(rw_list *list, int position);
rw_list rw_list_of(const rw_dim *dims, int count);
rw_list rw_unknown_sizes(rw_inference *in, int count);
rw_dim rw_product(rw_inference *in, const rw_list *list, int start, int end);

// ---- Reading a node

const rw_facts *rw_input(const rw_inference *in, size_t operand);
int rw_rank(const rw_inference *in, size_t operand);
rw_list rw_sizes_of(const rw_shape *shape);
rw_list rw_sizes(const rw_inference *in, size_t operand);
rw_dim rw_size(rw_inference *in, size_t operand, int axis); // the axis may be negative
rw_list rw_contents(const rw_inference *in, size_t operand);

// The elements of an operand that sizes or cuts a tensor, with a symbol for each that is not known.
rw_list rw_elements_of(rw_inference *in, const rw_value *value);
rw_list rw_elements(rw_inference *in, size_t operand);
rw_dim rw_scalar(rw_inference *in, size_t operand);

rw_ints rw_attribute_ints(const rw_inference *in, const char *name);
rw_ints rw_operand_ints(const rw_inference *in, size_t operand);

// A list that is an attribute in some opsets and an operand in others.
rw_ints rw_parameter_ints(const rw_inference *in, const char *name, size_t operand);
rw_list rw_parameter_elements(rw_inference *in, const char *name, size_t operand);

// The axes that an operator works on, counted from the front: all of `fallback` if they are absent.
// False if one is unknown, out of range or repeated.
bool rw_choose_axes(rw_ints given, int fallback, int rank, int axes[RW_MAX_RANK], int *count);

// Counted from the front; -1 if out of range.
int rw_axis(int64_t axis, int rank);
int rw_attribute_axis(const rw_inference *in, int64_t fallback);
rw_type rw_attribute_type(const rw_inference *in, const char *name, rw_type fallback);
rw_dim rw_attribute_dim(rw_inference *in, const char *name); // an unknown if it is absent
bool rw_attribute_is(const rw_inference *in, const char *name, const char *text);

// ---- Sizes

rw_dim rw_unknown_size(rw_inference *in);
rw_dim rw_plus(rw_inference *in, rw_dim dim, int64_t number);
rw_dim rw_times(rw_inference *in, rw_dim dim, int64_t number);
rw_dim rw_divide_up(rw_inference *in, rw_dim dim, int64_t divisor); // the divisor is positive

// These state what ONNX Runtime checks before it runs the node.
void rw_require(rw_inference *in, rw_dim dim, int64_t at_least);
void rw_require_equal(rw_inference *in, rw_dim a, rw_dim b);
rw_dim rw_divide_exactly(rw_inference *in, rw_dim a, rw_dim b);
void rw_broadcast_into(rw_inference *in, rw_list *sizes, const rw_list *other);

// ---- Results

const rw_shape *rw_shape_of(rw_inference *in, const rw_list *sizes); // NULL if they are not valid
const rw_shape *rw_shape_of_dims(rw_inference *in, const rw_dim *dims, int count);
#define RW_SHAPE(in, ...)                                                                          \
    rw_shape_of_dims(in, (rw_dim[]){__VA_ARGS__}, (int)RW_COUNT(((rw_dim[]){__VA_ARGS__})))
extern const rw_shape rw_scalar_shape;
extern const rw_facts rw_no_facts;

// The first operand's shape with another size on one axis, which is from rw_axis.
const rw_shape *rw_with_size(rw_inference *in, int axis, rw_dim size);

// The length of a result that is short enough to have contents, or -1.
int rw_content_count(const rw_facts *facts);

// Sets the contents if they fit the type and shape, which must have been set.
void rw_set_contents(rw_inference *in, rw_facts *facts, const rw_dim *contents, int count);

// For any result but the first.
void rw_give(rw_inference *in, size_t result, rw_type type, const rw_shape *shape);
void rw_give_facts(rw_inference *in, size_t result, rw_facts facts);

// ---- Across files

// Adds facts to a value's own. Returns whether it gained any (facts.c).
bool rw_refine(rw_value *value, rw_facts facts);

// What a value's declaration says, without the meaning of any name (facts.c).
rw_facts rw_declared_facts(rw_inference *in, const rw_value *value);

// Gives the inputs of a subgraph of `in->node` their facts (control.c).
void rw_enter_body(rw_inference *in, rw_graph *body);

// Computes the contents of an elementwise operator's result (contents.c).
void rw_compute_contents(rw_inference *in);
rw_dim rw_compute_binary(rw_inference *in, rw_dim a, rw_dim b);
bool rw_fits(rw_dim dim, rw_type type);

// Finds the contents of a result whose operands have none, from further back (elements.c).
void rw_trace_contents(rw_inference *in);
