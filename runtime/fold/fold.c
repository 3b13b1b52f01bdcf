#include "runtime/fold/budget.h"
#include "runtime/fold/narrow.h"

typedef struct signature {
    rw_planner *plan;
    uint8_t required, most; // operands
    uint8_t since;          // the first opset at which it is folded, or 0 for all
    rw_type_set types;      // of the first operand
} signature;

enum { VARIADIC = UINT8_MAX };

#define ANY (~(rw_type_set)0)
#define CASTABLE (RW_LANE_TYPES | RW_NARROW_TYPES)

// clang-format off
static const signature signatures[RW_OPCODE_COUNT] = {
    [RW_OP_Identity]        = {rw_plan_identity,          1, 1,  0, ANY},
    [RW_OP_Shape]           = {rw_plan_shape,             1, 1,  0, ANY},
    [RW_OP_Size]            = {rw_plan_size,              1, 1,  0, ANY},
    [RW_OP_Reshape]         = {rw_plan_reshape,           2, 2,  0, ANY},
    [RW_OP_Flatten]         = {rw_plan_flatten,           1, 1,  0, ANY},
    [RW_OP_Squeeze]         = {rw_plan_squeeze,           1, 2,  0, ANY},
    [RW_OP_Unsqueeze]       = {rw_plan_unsqueeze,         1, 2,  0, ANY},

    [RW_OP_Transpose]       = {rw_plan_transpose,         1, 1,  0, ANY},
    [RW_OP_Slice]           = {rw_plan_slice,             1, 5,  0, ANY},
    [RW_OP_Split]           = {rw_plan_split,             1, 2,  0, ANY},
    [RW_OP_Expand]          = {rw_plan_expand,            2, 2,  0, ANY},
    [RW_OP_Tile]            = {rw_plan_tile,              2, 2,  0, ANY},
    [RW_OP_ConstantOfShape] = {rw_plan_constant_of_shape, 1, 1,  0, ANY},

    [RW_OP_Concat]          = {rw_plan_concat,     1, VARIADIC,  0, ANY},
    [RW_OP_Gather]          = {rw_plan_gather,            2, 2,  0, ANY},
    [RW_OP_GatherElements]  = {rw_plan_gather_elements,   2, 2,  0, ANY},
    [RW_OP_GatherND]        = {rw_plan_gather_nd,         2, 2,  0, ANY},
    [RW_OP_ScatterND]       = {rw_plan_scatter_nd,        3, 3,  0, ANY},
    [RW_OP_Pad]             = {rw_plan_pad,               1, 4,  0, RW_LANE_TYPES},
    [RW_OP_Trilu]           = {rw_plan_trilu,             1, 2, 14, RW_LANE_TYPES},

    [RW_OP_Abs]             = {rw_plan_unary,             1, 1,  0, RW_NUMBERS},
    [RW_OP_Acos]            = {rw_plan_unary,             1, 1,  0, RW_FLOATS},
    [RW_OP_Acosh]           = {rw_plan_unary,             1, 1,  0, RW_FLOATS},
    [RW_OP_Asin]            = {rw_plan_unary,             1, 1,  0, RW_FLOATS},
    [RW_OP_Asinh]           = {rw_plan_unary,             1, 1,  0, RW_FLOATS},
    [RW_OP_Atan]            = {rw_plan_unary,             1, 1,  0, RW_FLOATS},
    [RW_OP_Atanh]           = {rw_plan_unary,             1, 1,  0, RW_FLOATS},
    [RW_OP_BitwiseNot]      = {rw_plan_unary,             1, 1, 18, RW_INTEGERS},
    [RW_OP_Ceil]            = {rw_plan_unary,             1, 1,  0, RW_FLOATS},
    [RW_OP_Cos]             = {rw_plan_unary,             1, 1,  0, RW_FLOATS},
    [RW_OP_Cosh]            = {rw_plan_unary,             1, 1,  0, RW_FLOATS},
    [RW_OP_Erf]             = {rw_plan_unary,             1, 1,  0, RW_FLOATS},
    [RW_OP_Exp]             = {rw_plan_unary,             1, 1,  0, RW_FLOATS},
    [RW_OP_Floor]           = {rw_plan_unary,             1, 1,  0, RW_FLOATS},
    [RW_OP_IsInf]           = {rw_plan_is_inf,            1, 1,  0, RW_FLOATS},
    [RW_OP_IsNaN]           = {rw_plan_unary,             1, 1,  0, RW_FLOATS},
    [RW_OP_Log]             = {rw_plan_unary,             1, 1,  0, RW_FLOATS},
    [RW_OP_Neg]             = {rw_plan_unary,             1, 1,  0, RW_FLOATS | RW_SIGNED},
    [RW_OP_Not]             = {rw_plan_unary,             1, 1,  0, RW_BOOLS},
    [RW_OP_Reciprocal]      = {rw_plan_unary,             1, 1,  0, RW_FLOATS},
    [RW_OP_Relu]            = {rw_plan_unary,             1, 1,  0, RW_FLOATS | RW_SIGNED},
    [RW_OP_Round]           = {rw_plan_unary,             1, 1,  0, RW_FLOATS},
    [RW_OP_Sigmoid]         = {rw_plan_unary,             1, 1,  0, RW_FLOATS},
    [RW_OP_Sign]            = {rw_plan_unary,             1, 1,  0, RW_NUMBERS},
    [RW_OP_Sin]             = {rw_plan_unary,             1, 1,  0, RW_FLOATS},
    [RW_OP_Sinh]            = {rw_plan_unary,             1, 1,  0, RW_FLOATS},
    [RW_OP_Sqrt]            = {rw_plan_unary,             1, 1,  0, RW_FLOATS},
    [RW_OP_Tan]             = {rw_plan_unary,             1, 1,  0, RW_FLOATS},
    [RW_OP_Tanh]            = {rw_plan_unary,             1, 1,  0, RW_FLOATS},

    [RW_OP_Add]             = {rw_plan_binary,            2, 2,  0, RW_NUMBERS},
    [RW_OP_Sub]             = {rw_plan_binary,            2, 2,  0, RW_NUMBERS},
    [RW_OP_Mul]             = {rw_plan_binary,            2, 2,  0, RW_NUMBERS},
    [RW_OP_Div]             = {rw_plan_binary,            2, 2,  0, RW_NUMBERS},
    [RW_OP_Mod]             = {rw_plan_mod,               2, 2,  0, RW_NUMBERS},
    [RW_OP_Pow]             = {rw_plan_pow,               2, 2,  0, RW_FLOATS | RW_SIGNED},
    [RW_OP_Min]             = {rw_plan_binary,     1, VARIADIC,  0, RW_NUMBERS},
    [RW_OP_Max]             = {rw_plan_binary,     1, VARIADIC,  0, RW_NUMBERS},
    [RW_OP_Sum]             = {rw_plan_sum,        1, VARIADIC,  0, RW_FLOATS},
    [RW_OP_Mean]            = {rw_plan_sum,        1, VARIADIC,  0, RW_FLOATS},
    [RW_OP_And]             = {rw_plan_binary,            2, 2,  0, RW_BOOLS},
    [RW_OP_Or]              = {rw_plan_binary,            2, 2,  0, RW_BOOLS},
    [RW_OP_Xor]             = {rw_plan_binary,            2, 2,  0, RW_BOOLS},
    [RW_OP_BitwiseAnd]      = {rw_plan_binary,            2, 2, 18, RW_INTEGERS},
    [RW_OP_BitwiseOr]       = {rw_plan_binary,            2, 2, 18, RW_INTEGERS},
    [RW_OP_BitwiseXor]      = {rw_plan_binary,            2, 2, 18, RW_INTEGERS},
    [RW_OP_BitShift]        = {rw_plan_bit_shift,         2, 2,  0, RW_INTEGERS},
    [RW_OP_Equal]           = {rw_plan_comparison,        2, 2,  0, RW_LANE_TYPES},
    [RW_OP_Less]            = {rw_plan_comparison,        2, 2,  0, RW_NUMBERS},
    [RW_OP_LessOrEqual]     = {rw_plan_comparison,        2, 2, 12, RW_NUMBERS},
    [RW_OP_Greater]         = {rw_plan_comparison,        2, 2,  0, RW_NUMBERS},
    [RW_OP_GreaterOrEqual]  = {rw_plan_comparison,        2, 2, 12, RW_NUMBERS},
    [RW_OP_Clip]            = {rw_plan_clip,              1, 3,  0, RW_NUMBERS},
    [RW_OP_Where]           = {rw_plan_where,             3, 3,  0, RW_BOOLS},

    [RW_OP_Cast]            = {rw_plan_cast,              1, 1,  0, CASTABLE},
    [RW_OP_CastLike]        = {rw_plan_cast,              2, 2, 15, CASTABLE},
    [RW_OP_QuantizeLinear]  = {rw_plan_quantize,          2, 3,  0, RW_FLOATS},
    [RW_OP_DequantizeLinear] = {rw_plan_dequantize,       2, 3,  0, ANY},
    [RW_OP_Range]           = {rw_plan_range,             3, 3,  0, RW_FLOATS | RW_SIGNED},
    [RW_OP_Resize]          = {rw_plan_resize,            1, 4, 11, RW_FLOATS},

    [RW_OP_ReduceSum]       = {rw_plan_reduce,            1, 2,  0, RW_NUMBERS},
    [RW_OP_ReduceSumSquare] = {rw_plan_reduce,            1, 2,  0, RW_NUMBERS},
    [RW_OP_ReduceMean]      = {rw_plan_reduce,            1, 2,  0, RW_NUMBERS},
    [RW_OP_ReduceProd]      = {rw_plan_reduce,            1, 2,  0, RW_NUMBERS},
    [RW_OP_ReduceL1]        = {rw_plan_reduce,            1, 2,  0, RW_NUMBERS},
    [RW_OP_ReduceL2]        = {rw_plan_reduce,            1, 2,  0, RW_FLOATS},
    [RW_OP_ReduceMin]       = {rw_plan_reduce,            1, 2,  0, RW_LANE_TYPES},
    [RW_OP_ReduceMax]       = {rw_plan_reduce,            1, 2,  0, RW_LANE_TYPES},
    [RW_OP_ArgMin]          = {rw_plan_arg_extreme,       1, 1,  0, RW_NUMBERS},
    [RW_OP_ArgMax]          = {rw_plan_arg_extreme,       1, 1,  0, RW_NUMBERS},
    [RW_OP_CumSum]          = {rw_plan_cum_sum,           2, 2,  0, RW_NUMBERS},
    [RW_OP_MatMul]          = {rw_plan_mat_mul,           2, 2,  0, RW_NUMBERS},
    [RW_OP_Gemm]            = {rw_plan_gemm,              2, 3,  0, RW_FLOATS},
};
// clang-format on

static bool is_readable(const rw_tensor *tensor) {
    return tensor && tensor->storage != RW_OPAQUE && tensor->rank <= RW_MAX_RANK;
}

static bool has_signature(const rw_node *node, const signature *expected) {
    bool variadic = expected->most == VARIADIC;
    if (!expected->plan || node->graph->model->opset < expected->since ||
        node->input_count < expected->required || (!variadic && node->input_count > expected->most))
        return false;
    if (node->output_count != 1 && (node->op->code != RW_OP_Split || node->output_count == 0))
        return false;
    for (size_t i = 0; i < node->input_count; i++) {
        const rw_value *operand = node->inputs[i].value;
        bool type_only = node->op->code == RW_OP_CastLike && i == 1;
        if (operand ? !type_only && !is_readable(operand->constant)
                    : variadic || i < expected->required)
            return false;
    }
    const rw_value *first = rw_operand(node, 0);
    return first && rw_type_in(first->constant->type, expected->types);
}

// Checks what every planner leaves unchecked, and completes the recipe.
static bool finish(rw_fold_plan *plan) {
    rw_recipe *recipe = &plan->recipe;
    rw_tensor result = {.type = recipe->type, .rank = plan->rank, .dims = plan->dims};
    if (plan->attributes_read != plan->node->attribute_count || !rw_tensor_measure(&result))
        return false;
    bool unpacked = plan->unpacked && rw_type_in(recipe->type, RW_PACKED_TYPES);
    if (!rw_recipe_is_alias(recipe) && rw_type_bits(recipe->type) % 8 != 0 && !unpacked)
        return false;
    recipe->count = result.count;
    plan->size = unpacked ? result.count : result.size;
    if (result.count == 0)
        return true;
    for (size_t i = 0; i < recipe->source_count; i++)
        if (recipe->sources[i].tensor.count)
            rw_view_simplify(&recipe->sources[i].view);
    rw_plan_trim_copy(plan);
    rw_recipe_weigh(recipe);
    return true;
}

static bool plan_results(const rw_node *node, rw_fold_policy policy, bool unpacked,
                         rw_fold_plan *plans) {
    rw_model *model = node->graph->model;
    for (size_t i = 0; i < node->output_count; i++) {
        rw_fold_plan *plan = &plans[i];
        plan->node = node;
        plan->scratch = &model->scratch;
        plan->opset = model->opset;
        plan->asked = policy == RW_FOLD_ALWAYS;
        plan->unpacked = unpacked;
        plan->previous = i ? plan - 1 : NULL;
        plan->index = i;
        plan->attributes_read = 0;
        plan->rank = 0;
        plan->recipe = (rw_recipe){
            .code = node->op->code,
            .type = rw_plan_operand(plan, 0)->type,
            .sources = rw_arena_take(&model->scratch, node->input_count, sizeof(rw_fold_source)),
            .total = true,
        };
        if (!signatures[node->op->code].plan(plan) || !finish(plan))
            return false;
    }
    return true;
}

// NULL if the kernel refuses the data.
static const rw_tensor *make_result(rw_model *model, rw_fold_plan *plan) {
    rw_recipe *recipe = &plan->recipe;
    rw_tensor result = {.storage = RW_IN_MEMORY};
    if (plan->size <= RW_SMALL_TENSOR) {
        rw_arena_mark mark = model->scratch;
        void *data = rw_arena_take(&model->arena, plan->size, 1);
        bool computed = plan->size == 0 || rw_recipe_compute(model, recipe, data);
        rw_arena_rewind(&model->scratch, mark);
        if (!computed)
            return NULL;
        result.data = data;
    } else if (rw_recipe_is_alias(recipe)) {
        result = recipe->sources[0].tensor;
        result.proto = NULL;
    } else if (rw_recipe_check(model, recipe)) {
        rw_recipe_keep(model, recipe, &result);
    } else {
        return NULL;
    }
    result.type = recipe->type;
    result.rank = plan->rank;
    result.dims = rw_arena_copy(&model->arena, plan->dims, (size_t)plan->rank, sizeof(int64_t));
    result.count = recipe->count;
    result.size = plan->size;
    return rw_arena_copy(&model->arena, &result, 1, sizeof result);
}

static bool only_reshapes(rw_opcode code) {
    return code == RW_OP_Identity || code == RW_OP_Reshape || code == RW_OP_Flatten ||
           code == RW_OP_Squeeze || code == RW_OP_Unsqueeze || code == RW_OP_Shape ||
           code == RW_OP_Size;
}

// A stand-in for a node, to plan from: none of its operands is packed.
static const rw_node *with_operands_unpacked(const rw_node *node) {
    rw_model *model = node->graph->model;
    rw_node *copy = rw_arena_copy(&model->scratch, node, 1, sizeof *node);
    copy->inputs = rw_arena_copy(&model->scratch, node->inputs, node->input_count, sizeof(rw_use));
    for (size_t i = 0; i < node->input_count; i++) {
        const rw_tensor *tensor = rw_operand(node, i) ? rw_operand(node, i)->constant : NULL;
        if (!is_readable(tensor) || !rw_type_in(tensor->type, RW_PACKED_TYPES))
            continue;
        copy->inputs[i].value = RW_NEW(&model->scratch, rw_value);
        // Pinned, as folding frees nothing of it.
        *copy->inputs[i].value = (rw_value){.constant = rw_unpacked(model, tensor), .pinned = true};
    }
    return copy;
}

static rw_fold_outcome fold(const rw_node *node, rw_fold_policy policy, const rw_tensor **results) {
    rw_model *model = node->graph->model;
    if (!has_signature(node, &signatures[node->op->code]))
        return RW_FOLD_IMPOSSIBLE;
    bool unpacked = policy == RW_FOLD_ALWAYS && !only_reshapes(node->op->code);
    if (unpacked)
        node = with_operands_unpacked(node);
    rw_fold_plan *plans = rw_arena_take(&model->scratch, node->output_count, sizeof *plans);
    if (!plan_results(node, policy, unpacked, plans))
        return RW_FOLD_IMPOSSIBLE;
    uint64_t growth = 0;
    if (!rw_budget_allows(plans, policy, &growth))
        return RW_FOLD_TOO_LARGE;
    for (size_t i = 0; i < node->output_count; i++) {
        if (!node->outputs[i])
            continue;
        results[i] = make_result(model, &plans[i]);
        if (!results[i])
            return RW_FOLD_IMPOSSIBLE;
        if (unpacked && rw_type_in(results[i]->type, RW_PACKED_TYPES))
            results[i] = rw_packed(model, results[i]);
    }
    model->folded_growth = growth;
    return RW_FOLDED;
}

rw_fold_outcome rw_fold(const rw_node *node, rw_fold_policy policy, const rw_tensor **results) {
    rw_arena *scratch = &node->graph->model->scratch;
    rw_arena_mark mark = *scratch;
    rw_fold_outcome outcome = fold(node, policy, results);
    rw_arena_rewind(scratch, mark);
    return outcome;
}
