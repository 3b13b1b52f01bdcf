// The operators whose meaning the runtime knows. Rules can use any declared operator; only facts,
// folding and merging depend on this list.
#pragma once

// Standard operators are known at these opsets, and are left alone at any other.
enum { RW_OLDEST_OPSET = 7, RW_NEWEST_OPSET = 29 };

#define RW_MICROSOFT_DOMAIN "com.microsoft"

// clang-format off

// Equal operands give equal results.
#define RW_PURE_OPERATORS(X) \
    X(Abs) X(Acos) X(Acosh) X(Add) X(AffineGrid) X(And) X(ArgMax) X(ArgMin) X(Asin) X(Asinh) \
    X(Atan) X(Atanh) X(Attention) X(AveragePool) X(BatchNormalization) X(BitCast) X(BitShift) \
    X(BitwiseAnd) X(BitwiseNot) X(BitwiseOr) X(BitwiseXor) X(BlackmanWindow) X(Cast) X(CastLike) \
    X(CausalConvWithState) X(Ceil) X(Celu) X(CenterCropPad) X(Clip) X(Col2Im) X(Compress) \
    X(Concat) X(ConcatFromSequence) X(Constant) X(ConstantOfShape) X(Conv) X(ConvInteger) \
    X(ConvTranspose) X(Cos) X(Cosh) X(CumProd) X(CumSum) X(DFT) X(DeformConv) X(DepthToSpace) \
    X(DequantizeLinear) X(DequantizePacked) X(Det) X(Div) X(DynamicQuantizeLinear) X(Einsum) \
    X(Elu) X(Equal) X(Erf) X(Exp) X(Expand) X(Expm1) X(EyeLike) X(Flatten) X(Floor) X(GRU) \
    X(Gather) X(GatherElements) X(GatherND) X(GeGLU) X(Gelu) X(Gemm) X(GlobalAveragePool) \
    X(GlobalLpPool) X(GlobalMaxPool) X(Greater) X(GreaterOrEqual) X(GridSample) \
    X(GroupNormalization) X(GroupedMatMul) X(HammingWindow) X(HannWindow) X(HardSigmoid) \
    X(HardSwish) X(Hardmax) X(Identity) X(ImageDecoder) X(InstanceNormalization) X(IsInf) \
    X(IsNaN) X(LRN) X(LSTM) X(LayerNormalization) X(LeakyRelu) X(Less) X(LessOrEqual) \
    X(LinearAttention) X(Log) X(Log1p) X(LogCumSumExp) X(LogSoftmax) X(LpNormalization) X(LpPool) \
    X(MatMul) X(MatMulInteger) X(Max) X(MaxPool) X(MaxRoiPool) X(MaxUnpool) X(Mean) \
    X(MeanVarianceNormalization) X(MelWeightMatrix) X(Min) X(Mish) X(Mod) X(Mul) X(Neg) \
    X(NegativeLogLikelihoodLoss) X(NonMaxSuppression) X(NonZero) X(Not) X(OneHot) X(Optional) \
    X(OptionalGetElement) X(OptionalHasElement) X(Or) X(PRelu) X(Pack) X(Pad) X(Pow) \
    X(QLinearConv) X(QLinearMatMul) X(QuantizeLinear) X(RMSNormalization) X(RNN) X(Range) \
    X(Reciprocal) X(ReduceL1) X(ReduceL2) X(ReduceLogSum) X(ReduceLogSumExp) X(ReduceMax) \
    X(ReduceMean) X(ReduceMin) X(ReduceProd) X(ReduceSum) X(ReduceSumSquare) X(RegexFullMatch) \
    X(Relu) X(Reshape) X(Resize) X(ReverseSequence) X(RoiAlign) X(RotaryEmbedding) X(Round) \
    X(STFT) X(Scatter) X(ScatterElements) X(ScatterND) X(Selu) X(SequenceAt) X(SequenceConstruct) \
    X(SequenceEmpty) X(SequenceErase) X(SequenceInsert) X(SequenceLength) X(Shape) X(Shrink) \
    X(Sigmoid) X(Sign) X(SimplifiedLayerNormalization) X(Sin) X(Sinh) X(Size) X(Slice) X(Softmax) \
    X(SoftmaxCrossEntropyLoss) X(Softplus) X(Softsign) X(SpaceToDepth) X(Split) \
    X(SplitToSequence) X(Sqrt) X(Squeeze) X(StringConcat) X(StringNormalizer) X(StringSplit) \
    X(Sub) X(Sum) X(SwiGLU) X(Swish) X(Tan) X(Tanh) X(TensorScatter) X(TfIdfVectorizer) \
    X(ThresholdedRelu) X(Tile) X(TopK) X(Transpose) X(Trilu) X(Unique) X(Unpack) X(Unsqueeze) \
    X(Upsample) X(Where) X(Xor)

// These draw random numbers, or run a subgraph that may.
#define RW_IMPURE_OPERATORS(X) \
    X(Bernoulli) X(Dropout) X(If) X(Loop) X(Multinomial) X(RandomNormal) X(RandomNormalLike) \
    X(RandomUniform) X(RandomUniformLike) X(Scan) X(SequenceMap)

// Pure operators of RW_MICROSOFT_DOMAIN, at its opset 1.
#define RW_MICROSOFT_OPERATORS(X) \
    X(Attention) X(BiasGelu) X(BiasSplitGelu) X(EmbedLayerNormalization) X(FastGelu) \
    X(FusedMatMul) X(Gelu) X(GemmFastGelu) X(GroupNorm) X(GroupQueryAttention) \
    X(MultiHeadAttention) X(NhwcConv) X(QuickGelu) X(RotaryEmbedding) X(SkipGroupNorm) \
    X(SkipLayerNormalization) X(SkipSimplifiedLayerNormalization)

typedef enum rw_opcode {
    RW_OP_UNKNOWN,
    RW_OP_SINK, // the node whose operands are a graph's outputs
#define X(name) RW_OP_##name,
    RW_PURE_OPERATORS(X)
    RW_IMPURE_OPERATORS(X)
#undef X
#define X(name) RW_OP_Ms##name,
    RW_MICROSOFT_OPERATORS(X)
#undef X
    RW_OPCODE_COUNT
} rw_opcode;

// clang-format on
