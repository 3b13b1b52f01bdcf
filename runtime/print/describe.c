// The part of the public view of the graph that needs the facts' algebra.
#include "runtime/facts/dim.h"
#include "runtime/print/print.h"

int64_t rw_value_dim(const rw_value *value, int axis) {
    int64_t size = 0;
    return axis >= 0 && axis < rw_value_rank(value) &&
                   rw_dim_number(value->facts.shape->dims[axis], &size)
               ? size
               : -1;
}

size_t rw_node_describe(const rw_node *node, char *buffer, size_t size) {
    rw_text text = rw_text_over(buffer, size);
    rw_print_node(&text, node);
    return text.length;
}

size_t rw_value_describe(const rw_value *value, char *buffer, size_t size) {
    rw_text text = rw_text_over(buffer, size);
    rw_print_operand(&text, value);
    return text.length;
}

const char *rw_value_dim_name(const rw_value *value, int axis) {
    return axis >= 0 && axis < rw_value_rank(value) ? rw_dim_name(value->facts.shape->dims[axis])
                                                    : NULL;
}
