// Operators that make a tensor from sizes, numbers or attributes.
#include "runtime/facts/infer.h"

static void constant(rw_inference *in) {
    const rw_loader *loader = in->model->loader;
    const rw_tensor *tensor = loader ? loader->constant(in->node) : NULL;
    if (tensor)
        in->y = rw_facts_of_tensor(in->model, tensor);
}

static int clamp_axis(int64_t axis, int rank) {
    return axis >= rank ? rank : axis <= -rank ? 0 : rw_axis(axis, rank);
}

static void shape(rw_inference *in) {
    int rank = rw_facts_rank(in->x);
    in->y.type = RW_I64;
    if (rank < 0) {
        in->y.shape = RW_SHAPE(in, rw_unknown_size(in));
        return;
    }
    int start = clamp_axis(rw_attribute_int(in->node, "start", 0), rank);
    int end = clamp_axis(rw_attribute_int(in->node, "end", rank), rank);
    int count = end > start ? end - start : 0;
    in->y.shape = RW_SHAPE(in, rw_dim_of(count));
    rw_set_contents(in, &in->y, in->x->shape->dims + start, count);
}

static void size(rw_inference *in) {
    rw_list sizes = rw_sizes(in, 0);
    rw_dim count = rw_product(in, &sizes, 0, sizes.count);
    in->y = (rw_facts){.type = RW_I64, .shape = &rw_scalar_shape};
    rw_set_contents(in, &in->y, &count, 1);
}

static void constant_of_shape(rw_inference *in) {
    const rw_attribute *value = rw_node_attribute(in->node, "value");
    rw_facts filling = {.type = value ? RW_UNKNOWN : RW_F32};
    if (value && value->kind == RW_ATTRIBUTE_TENSOR)
        filling = rw_facts_of_tensor(in->model, value->tensor);
    rw_list sizes = rw_elements(in, 0);
    in->y = (rw_facts){.type = filling.type, .shape = rw_shape_of(in, &sizes)};
    rw_dim contents[RW_MAX_CONTENTS];
    int count = filling.content_count == 1 ? rw_content_count(&in->y) : -1;
    for (int i = 0; i < count; i++)
        contents[i] = filling.contents[0];
    rw_set_contents(in, &in->y, contents, count);
}

static rw_dim range_length(rw_inference *in, rw_dim step) {
    if (step.terms || step.offset == 0 || step.offset == INT64_MIN)
        return rw_unknown_size(in);
    int64_t sign = step.offset > 0 ? 1 : -1;
    rw_dim start = rw_scalar(in, 0);
    rw_dim span = rw_times(in, rw_dim_subtract(in->dims, rw_scalar(in, 1), start), sign);
    return rw_divide_up(in, rw_dim_max(in->dims, span, rw_dim_of(0)), step.offset * sign);
}

static void range(rw_inference *in) {
    rw_dim step = rw_scalar(in, 2), contents[RW_MAX_CONTENTS];
    in->y.shape = RW_SHAPE(in, range_length(in, step));
    int count = in->x->content_count == 1 ? rw_content_count(&in->y) : -1;
    for (int i = 0; i < count; i++)
        contents[i] = i ? rw_dim_add(in->dims, contents[i - 1], step) : in->x->contents[0];
    // Symbolic elements would each take a node to compute.
    if (count >= 0 && (count <= 1 || !contents[0].terms))
        rw_set_contents(in, &in->y, contents, count);
}

static const rw_shape *attribute_shape(rw_inference *in) {
    rw_ints given = rw_attribute_ints(in, "shape");
    rw_list sizes = rw_list_of(NULL, given.count < 0 ? RW_UNKNOWN_COUNT : 0);
    for (int64_t i = 0; i < given.count; i++)
        rw_list_push(&sizes, rw_dim_of(given.at[i]));
    return rw_shape_of(in, &sizes);
}

static void random_tensor(rw_inference *in) {
    in->y =
        (rw_facts){.type = rw_attribute_type(in, "dtype", RW_F32), .shape = attribute_shape(in)};
}

static void dequantize_packed(rw_inference *in) {
    in->y.type = rw_attribute_type(in, "output_dtype", RW_F32);
    in->y.shape = attribute_shape(in);
}

static void multinomial(rw_inference *in) {
    rw_dim samples = rw_dim_of(rw_attribute_int(in->node, "sample_size", 1));
    in->y.type = rw_attribute_type(in, "dtype", RW_I32);
    in->y.shape = RW_SHAPE(in, rw_size(in, 0, 0), samples);
}

static void image_decoder(rw_inference *in) {
    rw_list sizes = rw_unknown_sizes(in, 2);
    rw_list_push(&sizes, rw_dim_of(rw_attribute_is(in, "pixel_format", "Grayscale") ? 1 : 3));
    in->y.shape = rw_shape_of(in, &sizes);
}

// ---- Signals

static rw_dim one_sided(rw_inference *in, rw_dim length) {
    return rw_plus(in, rw_dim_divide(in->dims, length, rw_dim_of(2)), 1);
}

static void window(rw_inference *in) {
    in->y.type = rw_attribute_type(in, "output_datatype", RW_F32);
    in->y.shape = RW_SHAPE(in, rw_scalar(in, 0));
}

static void mel_weight_matrix(rw_inference *in) {
    rw_dim bins = rw_scalar(in, 0);
    in->y.type = rw_attribute_type(in, "output_datatype", RW_F32);
    in->y.shape = RW_SHAPE(in, one_sided(in, rw_scalar(in, 1)), bins);
}

static void dft(rw_inference *in) {
    rw_list sizes = rw_sizes(in, 0);
    rw_ints given = rw_operand_ints(in, 2);
    int axis = given.count == RW_ABSENT ? rw_attribute_axis(in, in->model->opset < 20 ? 1 : -2)
               : given.count == 1       ? rw_axis(given.at[0], sizes.count)
                                        : -1;
    bool halved = rw_attribute_int(in->node, "onesided", 0);
    bool to_real = halved && rw_attribute_int(in->node, "inverse", 0);
    // ONNX Runtime and the specification disagree on the default length of a real result.
    if (axis < 0 || (to_real && !rw_operand(in->node, 1))) {
        sizes = rw_unknown_sizes(in, sizes.count);
    } else {
        rw_dim length = rw_operand(in->node, 1) ? rw_scalar(in, 1) : sizes.at[axis];
        sizes.at[axis] = halved && !to_real ? one_sided(in, length) : length;
        sizes.at[sizes.count - 1] = rw_dim_of(to_real ? 1 : 2);
    }
    in->y.shape = rw_shape_of(in, &sizes);
}

static void stft(rw_inference *in) {
    rw_dim length = rw_operand(in->node, 3) ? rw_scalar(in, 3) : rw_size(in, 2, 0);
    rw_dim slack = rw_dim_subtract(in->dims, rw_size(in, 0, 1), length);
    rw_dim frames = rw_plus(in, rw_dim_divide(in->dims, slack, rw_scalar(in, 1)), 1);
    rw_dim bins = rw_attribute_int(in->node, "onesided", 1) ? one_sided(in, length) : length;
    in->y.shape = RW_SHAPE(in, rw_size(in, 0, 0), frames, bins, rw_dim_of(2));
}

// clang-format off
rw_inferrer *const rw_generating_operators[RW_OPCODE_COUNT] = {
    RW_INFER(Constant, constant), RW_INFER(Shape, shape), RW_INFER(Size, size),
    RW_INFER(ConstantOfShape, constant_of_shape), RW_INFER(Range, range),
    RW_INFER(RandomNormal, random_tensor), RW_INFER(RandomUniform, random_tensor),
    RW_INFER(DequantizePacked, dequantize_packed), RW_INFER(Multinomial, multinomial),
    RW_INFER(ImageDecoder, image_decoder), RW_INFER(BlackmanWindow, window),
    RW_INFER(HammingWindow, window), RW_INFER(HannWindow, window),
    RW_INFER(MelWeightMatrix, mel_weight_matrix), RW_INFER(DFT, dft), RW_INFER(STFT, stft),
};
// clang-format on
