// Operators whose result has the shape of their first operand, or of all their operands broadcast.
#include "runtime/facts/infer.h"

static void same(rw_inference *in) {
    in->y.shape = in->x->shape;
}

static void identity(rw_inference *in) {
    in->y = *in->x;
}

static void unary(rw_inference *in) {
    same(in);
    rw_compute_contents(in);
}

static void predicate(rw_inference *in) {
    in->y = (rw_facts){.type = RW_BOOL, .shape = in->x->shape};
}

static void cast(rw_inference *in) {
    in->y.type = rw_attribute_type(in, "to", RW_UNKNOWN);
    unary(in);
}

static void cast_like(rw_inference *in) {
    in->y.type = rw_input(in, 1)->type;
    unary(in);
}

static void like(rw_inference *in) {
    in->y = (rw_facts){.type = rw_attribute_type(in, "dtype", in->x->type), .shape = in->x->shape};
}

static void dropout(rw_inference *in) {
    same(in);
    rw_give(in, 1, in->model->opset < 10 ? in->x->type : RW_BOOL, in->x->shape);
}

// ---- Broadcasting

// Scalars and repeats leave a shape as it is, even one of unknown rank.
static const rw_shape *only_shape(const rw_inference *in) {
    const rw_shape *only = &rw_scalar_shape;
    for (size_t i = 0; only && i < in->node->input_count; i++) {
        const rw_shape *shape = rw_input(in, i)->shape;
        if (only->rank == 0)
            only = shape;
        else if (shape != only && rw_rank(in, i) != 0)
            only = NULL;
    }
    return only;
}

static void broadcast(rw_inference *in) {
    in->y.shape = only_shape(in);
    if (!in->y.shape) {
        rw_list sizes = rw_sizes(in, 0);
        for (size_t i = 1; i < in->node->input_count; i++) {
            rw_list other = rw_sizes(in, i);
            rw_broadcast_into(in, &sizes, &other);
        }
        in->y.shape = rw_shape_of(in, &sizes);
    }
    rw_compute_contents(in);
}

static rw_type common_type(const rw_inference *in, size_t first) {
    rw_type type = RW_UNKNOWN;
    for (size_t i = first; type == RW_UNKNOWN && i < in->node->input_count; i++)
        type = rw_input(in, i)->type;
    return type;
}

static void arithmetic(rw_inference *in) {
    in->y.type = common_type(in, 0);
    broadcast(in);
}

static void logic(rw_inference *in) {
    in->y.type = RW_BOOL;
    broadcast(in);
}

static void where(rw_inference *in) {
    in->y.type = common_type(in, 1);
    broadcast(in);
}

// ---- Quantization

static void quantize(rw_inference *in) {
    rw_type type = rw_operand(in->node, 2) ? rw_input(in, 2)->type : RW_U8;
    in->y.type = rw_attribute_type(in, "output_dtype", type);
    same(in);
}

static void dequantize(rw_inference *in) {
    in->y.type = rw_attribute_type(in, "output_dtype", rw_input(in, 1)->type);
    same(in);
}

static void dynamic_quantize(rw_inference *in) {
    in->y = (rw_facts){.type = RW_U8, .shape = in->x->shape};
    rw_give(in, 1, RW_F32, &rw_scalar_shape);
    rw_give(in, 2, RW_U8, &rw_scalar_shape);
}

// ---- Normalization

static void batch_norm(rw_inference *in) {
    same(in);
    for (size_t i = 1; i < in->node->output_count; i++)
        rw_give(in, i, rw_input(in, 3)->type, rw_input(in, 3)->shape);
}

static void give_statistics(rw_inference *in, size_t last) {
    if (in->node->output_count < 2)
        return;
    rw_list sizes = rw_sizes(in, 0);
    int axis = rw_attribute_axis(in, -1);
    for (int i = axis; axis >= 0 && i < sizes.count; i++)
        sizes.at[i] = rw_dim_of(1);
    const rw_shape *shape = axis < 0 ? NULL : rw_shape_of(in, &sizes);
    for (size_t i = 1; i <= last; i++)
        rw_give(in, i, rw_attribute_type(in, "stash_type", RW_F32), shape);
}

static void layer_norm(rw_inference *in) {
    same(in);
    give_statistics(in, 2);
}

static void rms_norm(rw_inference *in) {
    in->y = (rw_facts){.type = rw_input(in, 1)->type, .shape = in->x->shape};
    give_statistics(in, 1);
}

static void skip_layer_norm(rw_inference *in) {
    layer_norm(in);
    rw_give(in, 3, in->x->type, in->x->shape);
}

static void skip_group_norm(rw_inference *in) {
    same(in);
    rw_give(in, 1, in->x->type, in->x->shape);
}

// clang-format off
rw_inferrer *const rw_elementwise_operators[RW_OPCODE_COUNT] = {
    RW_INFER(Acos, same), RW_INFER(Acosh, same), RW_INFER(Asin, same), RW_INFER(Asinh, same),
    RW_INFER(Atan, same), RW_INFER(Atanh, same), RW_INFER(BitwiseNot, same), RW_INFER(Ceil, same),
    RW_INFER(Celu, same), RW_INFER(Clip, same), RW_INFER(Cos, same), RW_INFER(Cosh, same),
    RW_INFER(CumProd, same), RW_INFER(CumSum, same), RW_INFER(Elu, same), RW_INFER(Erf, same),
    RW_INFER(Exp, same), RW_INFER(Expm1, same), RW_INFER(Floor, same), RW_INFER(Gelu, same),
    RW_INFER(GroupNormalization, same), RW_INFER(HardSigmoid, same), RW_INFER(HardSwish, same),
    RW_INFER(Hardmax, same), RW_INFER(InstanceNormalization, same), RW_INFER(LRN, same),
    RW_INFER(LeakyRelu, same), RW_INFER(Log, same), RW_INFER(Log1p, same),
    RW_INFER(LogCumSumExp, same), RW_INFER(LogSoftmax, same), RW_INFER(LpNormalization, same),
    RW_INFER(MeanVarianceNormalization, same), RW_INFER(Mish, same), RW_INFER(Reciprocal, same),
    RW_INFER(Relu, same), RW_INFER(ReverseSequence, same), RW_INFER(RotaryEmbedding, same),
    RW_INFER(Round, same), RW_INFER(Scatter, same), RW_INFER(ScatterElements, same),
    RW_INFER(ScatterND, same), RW_INFER(Selu, same), RW_INFER(Shrink, same),
    RW_INFER(Sigmoid, same), RW_INFER(Sign, same), RW_INFER(Sin, same), RW_INFER(Sinh, same),
    RW_INFER(Softmax, same), RW_INFER(Softplus, same), RW_INFER(Softsign, same),
    RW_INFER(Sqrt, same), RW_INFER(Swish, same), RW_INFER(Tan, same), RW_INFER(Tanh, same),
    RW_INFER(TensorScatter, same), RW_INFER(ThresholdedRelu, same), RW_INFER(Trilu, same),
    RW_INFER(MsBiasGelu, same), RW_INFER(MsFastGelu, same), RW_INFER(MsGelu, same),
    RW_INFER(MsGroupNorm, same), RW_INFER(MsQuickGelu, same), RW_INFER(MsRotaryEmbedding, same),
    RW_INFER(Identity, identity), RW_INFER(Abs, unary), RW_INFER(Neg, unary), RW_INFER(Not, unary),
    RW_INFER(IsInf, predicate), RW_INFER(IsNaN, predicate), RW_INFER(RegexFullMatch, predicate),
    RW_INFER(Cast, cast), RW_INFER(BitCast, cast), RW_INFER(CastLike, cast_like),
    RW_INFER(Bernoulli, like), RW_INFER(EyeLike, like), RW_INFER(RandomNormalLike, like),
    RW_INFER(RandomUniformLike, like), RW_INFER(Dropout, dropout), RW_INFER(Pow, broadcast),
    RW_INFER(Add, arithmetic), RW_INFER(BitShift, arithmetic), RW_INFER(BitwiseAnd, arithmetic),
    RW_INFER(BitwiseOr, arithmetic), RW_INFER(BitwiseXor, arithmetic), RW_INFER(Div, arithmetic),
    RW_INFER(GeGLU, arithmetic), RW_INFER(Max, arithmetic), RW_INFER(Mean, arithmetic),
    RW_INFER(Min, arithmetic), RW_INFER(Mod, arithmetic), RW_INFER(Mul, arithmetic),
    RW_INFER(PRelu, arithmetic), RW_INFER(StringConcat, arithmetic), RW_INFER(Sub, arithmetic),
    RW_INFER(Sum, arithmetic), RW_INFER(SwiGLU, arithmetic), RW_INFER(And, logic),
    RW_INFER(Equal, logic), RW_INFER(Greater, logic), RW_INFER(GreaterOrEqual, logic),
    RW_INFER(Less, logic), RW_INFER(LessOrEqual, logic), RW_INFER(Or, logic), RW_INFER(Xor, logic),
    RW_INFER(Where, where), RW_INFER(QuantizeLinear, quantize),
    RW_INFER(DequantizeLinear, dequantize), RW_INFER(DynamicQuantizeLinear, dynamic_quantize),
    RW_INFER(BatchNormalization, batch_norm), RW_INFER(LayerNormalization, layer_norm),
    RW_INFER(RMSNormalization, rms_norm), RW_INFER(SimplifiedLayerNormalization, rms_norm),
    RW_INFER(MsSkipLayerNormalization, skip_layer_norm),
    RW_INFER(MsSkipSimplifiedLayerNormalization, skip_layer_norm),
    RW_INFER(MsSkipGroupNorm, skip_group_norm),
};
// clang-format on
