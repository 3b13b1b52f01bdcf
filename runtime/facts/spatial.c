// Operators on images: a batch, channels, and then any number of spatial axes.
#include <math.h>

#include "runtime/facts/infer.h"

// How a kernel moves along one spatial axis.
typedef struct window {
    rw_dim extent; // of the dilated kernel
    int64_t stride, dilation, before, after, extra;
    bool same; // padding is added to keep the size, but for the stride
} window;

// An item of a list attribute; negative if it is invalid, or too large to compute with.
static int64_t item(const rw_inference *in, const char *name, int index, int count,
                    int64_t fallback) {
    rw_ints list = rw_attribute_ints(in, name);
    if (list.count == RW_ABSENT || list.count == 0)
        return fallback;
    return list.count == count && list.at[index] <= INT32_MAX ? list.at[index] : -1;
}

// `kernel` holds the spatial sizes of the weights, if they are known.
static bool read_window(rw_inference *in, const rw_list *kernel, int axis, int count, window *w) {
    *w = (window){
        .stride = item(in, "strides", axis, count, 1),
        .dilation = item(in, "dilations", axis, count, 1),
        .before = item(in, "pads", axis, 2 * count, 0),
        .after = item(in, "pads", count + axis, 2 * count, 0),
        .extra = item(in, "output_padding", axis, count, 0),
        .same = rw_attribute_is(in, "auto_pad", "SAME_UPPER") ||
                rw_attribute_is(in, "auto_pad", "SAME_LOWER"),
    };
    int64_t stated = item(in, "kernel_shape", axis, count, 0);
    bool automatic = w->same || rw_attribute_is(in, "auto_pad", "VALID");
    if (w->stride < 1 || w->dilation < 1 || w->before < 0 || w->after < 0 || w->extra < 0 ||
        (automatic && (w->before || w->after)) || (stated < 1 && kernel->count != count))
        return false;
    rw_dim size = stated >= 1 ? rw_dim_of(stated) : kernel->at[axis];
    w->extent = rw_plus(in, rw_times(in, size, w->dilation), 1 - w->dilation);
    return true;
}

// How far the kernel can move.
static rw_dim slack(rw_inference *in, rw_dim size, const window *w) {
    return rw_dim_subtract(in->dims, rw_plus(in, size, w->before + w->after), w->extent);
}

typedef rw_dim sliding(rw_inference *in, rw_dim size, const window *w);

static rw_dim convolved(rw_inference *in, rw_dim size, const window *w) {
    if (w->same)
        return w->dilation == 1 ? rw_divide_up(in, size, w->stride) : rw_unknown_size(in);
    rw_dim room = slack(in, size, w);
    if (in->node->op->code == RW_OP_Conv)
        rw_require(in, room, 0);
    return rw_divide_up(in, rw_plus(in, room, 1), w->stride);
}

static rw_dim pooled(rw_inference *in, rw_dim size, const window *w) {
    rw_dim room = slack(in, size, w);
    // Where the kernel does not fit, ONNX Runtime rounds towards zero and the specification down.
    if (!w->same && w->stride > 1 && rw_dim_range(room).low < 0)
        return rw_unknown_size(in);
    if (w->same || !rw_attribute_int(in->node, "ceil_mode", 0))
        return convolved(in, size, w);
    rw_dim steps = rw_divide_up(in, room, w->stride);
    // ONNX Runtime drops a window that starts in the padding, as the specification does from 22 on.
    rw_dim inside = rw_dim_divide(in->dims, rw_plus(in, size, w->before - 1), rw_dim_of(w->stride));
    if (rw_attribute_is(in, "auto_pad", "VALID"))
        return rw_unknown_size(in);
    if (w->extent.offset - w->after >= w->stride ||
        rw_dim_less(in->dims, inside, steps) == RW_FALSE)
        return rw_plus(in, steps, 1);
    return in->model->opset >= 22 ? rw_plus(in, rw_dim_min(in->dims, steps, inside), 1)
                                  : rw_unknown_size(in);
}

static rw_dim spread(rw_inference *in, rw_dim size, const window *w) {
    rw_dim scaled = rw_times(in, size, w->stride);
    rw_dim overlap = rw_plus(in, w->extent, w->extra - w->stride);
    if (w->same) // ONNX Runtime never pads by less than nothing
        return rw_dim_range(overlap).low >= 0 ? scaled : rw_unknown_size(in);
    return rw_plus(in, rw_dim_add(in->dims, scaled, overlap), -w->before - w->after);
}

// The sizes of the image, whose rank may be known only from the weights or the attributes.
static rw_list image_sizes(rw_inference *in, int weight_rank) {
    if (rw_facts_rank(in->x) >= 0)
        return rw_sizes(in, 0);
    int64_t spatial = rw_attribute_ints(in, "kernel_shape").count;
    return rw_unknown_sizes(in,
                            spatial > 0 && spatial < RW_MAX_RANK ? (int)spatial + 2 : weight_rank);
}

// Slides along the spatial axes, which start at `first` in both the image and the weights.
static void slide(rw_inference *in, rw_list *sizes, const rw_list *weights, int first,
                  sliding *along) {
    int count = sizes->count - 2;
    rw_list kernel = rw_list_of(NULL, 0);
    rw_list_append(&kernel, weights, first, first + count);
    for (int i = 0; i < count; i++) {
        window w;
        rw_dim *size = &sizes->at[first + i];
        *size = read_window(in, &kernel, i, count, &w) ? along(in, *size, &w) : rw_unknown_size(in);
    }
    if (count >= 1)
        in->y.shape = rw_shape_of(in, sizes);
}

// ---- Convolution

static void convolve(rw_inference *in, size_t operand, bool channels_last) {
    rw_list weights = rw_sizes(in, operand), sizes = image_sizes(in, weights.count);
    if (sizes.count < 3)
        return;
    int channels = channels_last ? sizes.count - 1 : 1;
    rw_dim group = rw_dim_of(rw_attribute_int(in->node, "group", 1));
    if (weights.count == sizes.count)
        rw_require_equal(in, sizes.at[channels],
                         rw_dim_multiply(in->dims, weights.at[channels], group));
    else
        in->impossible |= weights.count >= 0;
    sizes.at[channels] = rw_size(in, operand, 0);
    if (!sizes.at[channels].terms)
        rw_divide_exactly(in, sizes.at[channels], group);
    rw_list bias = rw_sizes(in, operand == 1 ? 2 : 8);
    if (bias.count == 1 && in->node->op->code != RW_OP_ConvInteger)
        in->impossible |= rw_dim_equal(in->dims, bias.at[0], sizes.at[channels]) == RW_FALSE;
    slide(in, &sizes, &weights, channels_last ? 1 : 2, convolved);
}

static void conv(rw_inference *in) {
    convolve(in, 1, in->node->op->code == RW_OP_MsNhwcConv);
}

static void conv_integer(rw_inference *in) {
    in->y.type = RW_I32;
    convolve(in, 1, false);
}

static void quantized_conv(rw_inference *in) {
    in->y.type = rw_input(in, 7)->type;
    convolve(in, 3, false);
}

static void conv_transpose(rw_inference *in) {
    rw_list weights = rw_sizes(in, 1), sizes = image_sizes(in, weights.count);
    if (sizes.count < 3)
        return;
    if (weights.count == sizes.count)
        in->impossible |= rw_dim_equal(in->dims, sizes.at[1], weights.at[0]) == RW_FALSE;
    sizes.at[1] = rw_times(in, rw_size(in, 1, 1), rw_attribute_int(in->node, "group", 1));
    rw_ints stated = rw_attribute_ints(in, "output_shape");
    if (stated.count == RW_ABSENT) {
        slide(in, &sizes, &weights, 2, spread);
        return;
    }
    for (int i = 2; i < sizes.count; i++)
        sizes.at[i] = stated.count == sizes.count - 2 && stated.at[i - 2] > 0
                          ? rw_dim_of(stated.at[i - 2])
                          : rw_unknown_size(in);
    in->y.shape = rw_shape_of(in, &sizes);
}

static void causal_conv(rw_inference *in) {
    rw_dim reach = rw_plus(in, rw_size(in, 1, 2), -1);
    rw_list state = rw_sizes(in, 0);
    rw_list_remove(&state, 2);
    rw_list_push(&state, rw_times(in, reach, rw_attribute_int(in->node, "dilation", 1)));
    in->y.shape = in->x->shape;
    rw_give(in, 1, in->x->type, rw_shape_of(in, &state));
}

// ---- Pooling

static void pool_with(rw_inference *in, sliding *along) {
    rw_list no_weights = rw_sizes_of(NULL), sizes = image_sizes(in, RW_UNKNOWN_COUNT);
    slide(in, &sizes, &no_weights, 2, along);
}

static void pool(rw_inference *in) {
    pool_with(in, pooled);
    rw_give(in, 1, RW_I64, in->y.shape);
}

static void max_unpool(rw_inference *in) {
    if (!rw_operand(in->node, 2)) {
        pool_with(in, spread);
        return;
    }
    rw_list sizes = rw_elements(in, 2);
    in->y.shape = rw_shape_of(in, &sizes);
}

static void global_pool(rw_inference *in) {
    rw_list sizes = rw_sizes(in, 0);
    for (int i = 2; i < sizes.count; i++)
        sizes.at[i] = rw_dim_of(1);
    in->y.shape = rw_shape_of(in, &sizes);
}

static void pool_regions(rw_inference *in, int64_t height, int64_t width) {
    rw_dim regions = rw_size(in, 1, 0);
    in->y.shape = RW_SHAPE(in, regions, rw_size(in, 0, 1), rw_dim_of(height), rw_dim_of(width));
}

static void roi_align(rw_inference *in) {
    pool_regions(in, rw_attribute_int(in->node, "output_height", 1),
                 rw_attribute_int(in->node, "output_width", 1));
}

static void max_roi_pool(rw_inference *in) {
    pool_regions(in, item(in, "pooled_shape", 0, 2, -1), item(in, "pooled_shape", 1, 2, -1));
}

// ---- Resampling

// ONNX Runtime multiplies in single precision and the specification exactly.
static rw_dim scaled_size(rw_inference *in, rw_dim size, float scale) {
    const float largest = 1 << 24;
    if (!(scale >= 1 / largest && scale <= largest))
        return rw_unknown_size(in);
    int exponent = 0;
    if (scale == floorf(scale))
        return rw_times(in, size, (int64_t)scale);
    if (frexpf(scale, &exponent) == 0.5F)
        return rw_dim_divide(in->dims, size, rw_dim_of((int64_t)1 << (1 - exponent)));
    float rounded = (float)size.offset * scale;
    double exact = floor((double)size.offset * scale);
    bool agreed = !size.terms && exact >= 0 && exact <= largest && floorf(rounded) == exact;
    return agreed ? rw_dim_of((int64_t)exact) : rw_unknown_size(in);
}

static const float *constant_scales(const rw_inference *in, int count) {
    const rw_attribute *listed = rw_node_attribute(in->node, "scales");
    if (listed && listed->kind == RW_ATTRIBUTE_FLOATS)
        return listed->count == (size_t)count ? listed->reals : NULL;
    bool has_roi = in->node->op->code == RW_OP_Resize && in->model->opset >= 11;
    const rw_value *value = rw_operand(in->node, has_roi ? 2 : 1);
    const rw_tensor *tensor = value ? value->constant : NULL;
    bool usable = tensor && tensor->type == RW_F32 && tensor->storage == RW_IN_MEMORY &&
                  tensor->count == (size_t)count &&
                  !rw_attribute_is(in, "coordinate_transformation_mode", "tf_crop_and_resize");
    return usable ? tensor->data : NULL;
}

static void resize(rw_inference *in) {
    rw_list sizes = rw_sizes(in, 0), wanted = rw_elements(in, 3);
    int axes[RW_MAX_RANK], count = 0;
    if (!rw_choose_axes(rw_attribute_ints(in, "axes"), sizes.count, sizes.count, axes, &count))
        return;
    const float *scales = constant_scales(in, count);
    bool stretches = !rw_node_attribute(in->node, "keep_aspect_ratio_policy") ||
                     rw_attribute_is(in, "keep_aspect_ratio_policy", "stretch");
    for (int i = 0; i < count; i++) {
        rw_dim *size = &sizes.at[axes[i]];
        if (wanted.count == count && stretches)
            *size = wanted.at[i];
        else
            *size = scales ? scaled_size(in, *size, scales[i]) : rw_unknown_size(in);
    }
    in->y.shape = rw_shape_of(in, &sizes);
}

static void grid_sample(rw_inference *in) {
    rw_list sizes = rw_sizes(in, 1);
    rw_list_remove(&sizes, sizes.count - 1);
    rw_list_insert(&sizes, 1, rw_size(in, 0, 1));
    in->y.shape = rw_shape_of(in, &sizes);
}

static void affine_grid(rw_inference *in) {
    rw_list sizes = rw_elements(in, 1);
    rw_list_remove(&sizes, 1);
    rw_list_push(&sizes, rw_dim_of(sizes.count - 1));
    if (sizes.count > 0)
        sizes.at[0] = rw_size(in, 0, 0);
    in->y.shape = rw_shape_of(in, &sizes);
}

// ---- Blocks

static void move_blocks(rw_inference *in) {
    rw_list sizes = image_sizes(in, 4);
    rw_dim block = rw_attribute_dim(in, "blocksize");
    if (sizes.count != 4)
        return;
    for (int i = 1; i < 4; i++) {
        rw_dim by = i == 1 ? rw_dim_multiply(in->dims, block, block) : block;
        bool shrinks = (i == 1) == (in->node->op->code == RW_OP_DepthToSpace);
        sizes.at[i] = shrinks ? rw_divide_exactly(in, sizes.at[i], by)
                              : rw_dim_multiply(in->dims, sizes.at[i], by);
    }
    in->y.shape = rw_shape_of(in, &sizes);
}

static void col_to_im(rw_inference *in) {
    rw_list sizes = rw_elements(in, 1), block = rw_elements(in, 2);
    rw_dim area = rw_product(in, &block, 0, block.count);
    rw_list_insert(&sizes, 0, rw_dim_divide(in->dims, rw_size(in, 0, 1), area));
    rw_list_insert(&sizes, 0, rw_size(in, 0, 0));
    in->y.shape = rw_shape_of(in, &sizes);
}

// clang-format off
rw_inferrer *const rw_spatial_operators[RW_OPCODE_COUNT] = {
    RW_INFER(Conv, conv), RW_INFER(DeformConv, conv), RW_INFER(MsNhwcConv, conv),
    RW_INFER(ConvInteger, conv_integer), RW_INFER(QLinearConv, quantized_conv),
    RW_INFER(ConvTranspose, conv_transpose), RW_INFER(CausalConvWithState, causal_conv),
    RW_INFER(AveragePool, pool), RW_INFER(LpPool, pool), RW_INFER(MaxPool, pool),
    RW_INFER(MaxUnpool, max_unpool), RW_INFER(GlobalAveragePool, global_pool),
    RW_INFER(GlobalLpPool, global_pool), RW_INFER(GlobalMaxPool, global_pool),
    RW_INFER(RoiAlign, roi_align), RW_INFER(MaxRoiPool, max_roi_pool), RW_INFER(Resize, resize),
    RW_INFER(Upsample, resize), RW_INFER(GridSample, grid_sample),
    RW_INFER(AffineGrid, affine_grid), RW_INFER(DepthToSpace, move_blocks),
    RW_INFER(SpaceToDepth, move_blocks), RW_INFER(Col2Im, col_to_im),
};
// clang-format on
