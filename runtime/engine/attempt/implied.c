// The defaults that ONNX gives only in prose, as they depend on the node: the lists of the
// convolutions and pools, which have an item or two for each spatial axis.
#include <string.h>

#include "runtime/engine/attempt/params.h"

enum { LEADING_AXES = 2 }; // the batch and the channels, or the two channel axes of a weight

static const rw_value *weight_of(const rw_node *node) {
    switch (node->op->code) {
    case RW_OP_Conv:
    case RW_OP_ConvInteger:
    case RW_OP_ConvTranspose:
    case RW_OP_DeformConv: return rw_operand(node, 1);
    case RW_OP_QLinearConv: return rw_operand(node, 3);
    default: return NULL;
    }
}

static bool is_pool(rw_opcode code) {
    return code == RW_OP_AveragePool || code == RW_OP_LpPool || code == RW_OP_MaxPool ||
           code == RW_OP_MaxUnpool;
}

static int spatial_rank(const rw_value *value) {
    return (value ? rw_facts_rank(&value->facts) : -1) - LEADING_AXES;
}

// 0 if nothing shows how many there are.
static size_t count_spatial_axes(const rw_node *node) {
    int count = spatial_rank(rw_operand(node, 0));
    if (count <= 0)
        count = spatial_rank(weight_of(node));
    if (count > 0)
        return (size_t)count;
    const rw_attribute *kernel = rw_node_attribute(node, "kernel_shape");
    return kernel && kernel->kind == RW_ATTRIBUTE_INTS ? kernel->count : 0;
}

static bool works_out_its_padding(const rw_node *node) {
    return strcmp(rw_attribute_string(node, "auto_pad", "NOTSET"), "NOTSET") != 0 ||
           rw_node_attribute(node, "output_shape");
}

static rw_datum repeated(rw_model *model, int64_t number, size_t count) {
    rw_datum *items = rw_items(model, count);
    for (size_t i = 0; i < count; i++)
        items[i] = rw_int(number);
    return count ? rw_items_datum(items, count) : RW_NONE;
}

static rw_datum kernel_of(rw_model *model, const rw_value *weight) {
    if (spatial_rank(weight) <= 0)
        return RW_NONE;
    size_t count = (size_t)spatial_rank(weight);
    rw_datum *items = rw_items(model, count);
    for (size_t i = 0; i < count; i++)
        items[i] = rw_symbolic(weight->facts.shape->dims[LEADING_AXES + i]);
    return rw_items_datum(items, count);
}

bool rw_is_implied_step(const char *name, rw_datum datum) {
    bool is_unit = datum.kind == RW_DATUM_LIST &&
                   (strcmp(name, "steps") == 0 || strcmp(name, "dilations") == 0);
    int64_t step = 0;
    for (size_t i = 0; is_unit && i < datum.count; i++)
        is_unit = rw_datum_integer(datum.items[i], &step) && step == 1;
    return is_unit;
}

rw_datum rw_implied_default(rw_model *model, const rw_node *node, const char *name) {
    if (!weight_of(node) && !is_pool(node->op->code))
        return RW_NONE;
    if (strcmp(name, "dilations") == 0 || strcmp(name, "strides") == 0)
        return repeated(model, 1, count_spatial_axes(node));
    if (strcmp(name, "output_padding") == 0)
        return repeated(model, 0, count_spatial_axes(node));
    if (strcmp(name, "pads") == 0 && !works_out_its_padding(node))
        return repeated(model, 0, 2 * count_spatial_axes(node));
    return strcmp(name, "kernel_shape") == 0 ? kernel_of(model, weight_of(node)) : RW_NONE;
}
