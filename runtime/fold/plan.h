// Planning checks a node against its operator, and states one of its results as a shape and a
// recipe. It reads no large tensor, and all that it makes is in scratch memory.
#pragma once

#include "runtime/fold/lanes.h"

typedef struct rw_fold_plan {
    const rw_node *node;
    rw_arena *scratch;
    int64_t opset;
    bool asked;    // by a rule, so that quantized weights may be computed with
    bool unpacked; // operands and results of packed types have a byte for each element
    const struct rw_fold_plan *previous; // of the node's previous result
    size_t index;                        // of this result
    int64_t end;                         // of this result, along the axis that is being split
    // A node with an attribute that its planner did not read, as the right kind, is not folded.
    size_t attributes_read;

    int rank;
    int64_t dims[RW_MAX_RANK];
    rw_recipe recipe; // of the first operand's type, unless the planner changes that
    size_t size;      // of the result in bytes, once it is planned
} rw_fold_plan;

// Called with an allowed number of operands, of which the required ones are present. Returns
// whether the node is valid and can be folded.
typedef bool rw_planner(rw_fold_plan *plan);

rw_planner rw_plan_identity, rw_plan_shape, rw_plan_size, rw_plan_reshape, rw_plan_flatten,
    rw_plan_squeeze, rw_plan_unsqueeze; // reshape.c
rw_planner rw_plan_transpose, rw_plan_slice, rw_plan_split, rw_plan_expand, rw_plan_tile,
    rw_plan_constant_of_shape; // strided.c
rw_planner rw_plan_concat, rw_plan_gather, rw_plan_gather_elements, rw_plan_gather_nd,
    rw_plan_scatter_nd, rw_plan_pad, rw_plan_trilu; // pieces.c
rw_planner rw_plan_unary, rw_plan_binary, rw_plan_comparison, rw_plan_sum, rw_plan_mod, rw_plan_pow,
    rw_plan_bit_shift, rw_plan_is_inf, rw_plan_clip, rw_plan_where; // elementwise.c
rw_planner rw_plan_cast;                                            // cast.c
rw_planner rw_plan_quantize, rw_plan_dequantize;                    // quantize.c
rw_planner rw_plan_range;                                           // range.c
rw_planner rw_plan_resize;                                          // resize.c
rw_planner rw_plan_reduce, rw_plan_arg_extreme, rw_plan_cum_sum;    // reduce.c
rw_planner rw_plan_mat_mul, rw_plan_gemm;                           // matmul.c

// ---- Reading the node

static inline const rw_tensor *rw_plan_operand(const rw_fold_plan *plan, size_t index) {
    const rw_value *value = rw_operand(plan->node, index);
    return value ? value->constant : NULL;
}

// NULL if the attribute is absent or of another kind. Read each attribute only once.
const rw_attribute *rw_plan_attribute(rw_fold_plan *plan, const char *name, rw_attribute_kind kind);
int64_t rw_plan_int(rw_fold_plan *plan, const char *name, int64_t fallback);

// False if the attribute is neither 0 nor 1. `*flag` holds its default.
bool rw_plan_flag(rw_fold_plan *plan, const char *name, bool *flag);

typedef struct rw_int_list {
    const int64_t *items;
    size_t count;
    bool present;
} rw_int_list;

// Reads a list of integers that is in memory. An omitted operand is no failure.
bool rw_plan_list(rw_fold_plan *plan, size_t operand, rw_int_list *list);

// The same, for a list that was an attribute before an opset made it an operand.
bool rw_plan_moved_list(rw_fold_plan *plan, const char *name, int64_t opset, size_t operand,
                        rw_int_list *list);

// Reads an operand of one i64 or i32. If it is omitted, `*number` is left as it is.
bool rw_plan_scalar(const rw_fold_plan *plan, size_t operand, int64_t *number);

// Turns a position that may count from the end into one from the start; false if out of range.
bool rw_wrap_index(int64_t *index, int64_t size);

// Checks a list of distinct axes, and sets a bit for each.
bool rw_axis_set(rw_int_list axes, int rank, uint64_t *set);

// ---- Stating the result

// Adds dimensions to the result's; false if it would have too many.
bool rw_plan_append(rw_fold_plan *plan, const int64_t *dims, size_t count);

// Broadcasts the result's shape with another.
bool rw_plan_broadcast(rw_fold_plan *plan, const int64_t *dims, size_t rank);

// Adds a source, viewed in its own order. Its view has room for twice its rank.
rw_fold_source *rw_plan_source(rw_fold_plan *plan, const rw_tensor *tensor);

// Views a source that has its own order as broadcast to `dims`; false if it cannot be.
bool rw_plan_stretch(rw_fold_plan *plan, rw_fold_source *source, const int64_t *dims, int rank);

// Plans a kernel over the first `count` operands that are present, broadcast together.
bool rw_plan_elementwise(rw_fold_plan *plan, size_t count, rw_lane_kernel *kernel);

void rw_plan_settings(rw_fold_plan *plan, const int64_t *settings, size_t count);

#define RW_PLAN_SETTINGS(plan, ...)                                                                \
    rw_plan_settings(plan, (int64_t[]){__VA_ARGS__}, RW_COUNT(((int64_t[]){__VA_ARGS__})))

// Plans a Cast from or to a narrow type (quantize.c).
bool rw_plan_narrow_cast(rw_fold_plan *plan, rw_type to, bool saturate);

// Plans a copy of the only source's view (strided.c).
bool rw_plan_copy(rw_fold_plan *plan);

// For a copy whose views are simplified: reads no more of the source than it must (strided.c).
void rw_plan_trim_copy(rw_fold_plan *plan);
