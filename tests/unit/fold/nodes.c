#include "tests/unit/fold/nodes.h"

enum { MOST_ATTRIBUTES = 4, MOST_RESULTS = 4 };

rw_model *model;

static void set_up(void) {
    model = rw_model_new();
    rw_model_import(model, "", 18);
    model->graph = rw_graph_new(model, NULL, 0);
}

static void tear_down(void) {
    rw_model_free(model);
}

TCase *case_with_model(Suite *suite) {
    TCase *tests = tcase_create("all");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    suite_add_tcase(suite, tests);
    return tests;
}

rw_value *value_of(const rw_tensor *tensor) {
    rw_value *value = rw_value_new(model->graph);
    value->constant = tensor;
    value->facts.type = tensor->type;
    return value;
}

rw_value *counting(rw_type type, const int64_t *dims, size_t rank) {
    void *data = NULL;
    rw_tensor *tensor = rw_tensor_new(&model->arena, type, (int)rank, dims, &data);
    for (size_t i = 0; rw_type_bits(type) <= 64 && i < tensor->count; i++)
        rw_element_set_int(type, data, i, (int64_t)(i % 1021));
    return value_of(tensor);
}

rw_value *integers(rw_type type, const int64_t *numbers, size_t count) {
    rw_value *value = counting(type, &(int64_t){(int64_t)count}, 1);
    for (size_t i = 0; i < count; i++)
        rw_element_set_int(type, (void *)value->constant->data, i, numbers[i]);
    return value;
}

rw_value *reals(rw_type type, const double *numbers, size_t count) {
    rw_value *value = counting(type, &(int64_t){(int64_t)count}, 1);
    for (size_t i = 0; i < count; i++)
        rw_element_set_float(type, (void *)value->constant->data, i, numbers[i]);
    return value;
}

rw_node *node_of(const char *op, size_t result_count, rw_value *const *operands, size_t count) {
    rw_node *node = rw_node_new(model->graph, rw_model_op(model, "", op), count, result_count);
    node->attributes = RW_ARRAY(&model->arena, rw_attribute, MOST_ATTRIBUTES);
    for (size_t i = 0; i < count; i++)
        rw_node_set_input(node, i, operands[i]);
    for (size_t i = 0; i < result_count; i++)
        rw_node_set_output(node, i, rw_value_new(model->graph));
    return node;
}

rw_node *with(rw_node *node, rw_attribute attribute) {
    node->attributes[node->attribute_count++] = attribute;
    return node;
}

rw_node *with_int(rw_node *node, const char *name, int64_t number) {
    return with(node, (rw_attribute){.name = name, .kind = RW_ATTRIBUTE_INT, .integer = number});
}

rw_node *with_ints(rw_node *node, const char *name, const int64_t *numbers, size_t count) {
    return with(node, (rw_attribute){.name = name,
                                     .kind = RW_ATTRIBUTE_INTS,
                                     .count = (uint32_t)count,
                                     .integers = numbers});
}

static rw_fold_outcome fold(const rw_node *node, rw_fold_policy policy, const rw_tensor **results) {
    const char *before = model->scratch.next;
    rw_fold_outcome found = rw_fold(node, policy, results);
    ck_assert(model->scratch.next == before);
    return found;
}

rw_fold_outcome outcome(const rw_node *node, rw_fold_policy policy) {
    const rw_tensor *results[MOST_RESULTS];
    return fold(node, policy, results);
}

rw_value *folded(rw_node *node, rw_fold_policy policy) {
    const rw_tensor *results[MOST_RESULTS];
    ck_assert_msg(fold(node, policy, results) == RW_FOLDED, "%s did not fold", node->op->name);
    rw_node_remove(node, NULL, NULL);
    return value_of(results[0]);
}

const void *bytes_of(const rw_value *value) {
    return rw_tensor_bytes(model, value->constant, &model->arena);
}
