// Seeded random nodes, mostly invalid: under the sanitizers, this checks the planners' validation.
#include <stdlib.h>

#include "tests/unit/fold/nodes.h"

enum { NODES_PER_OPERATOR = 1000 };

static const char *const operators[] = {
#define X(name) #name,
    RW_PURE_OPERATORS(X)
#undef X
};

static uint64_t seed;

static size_t below(size_t limit) {
    return (seed = rw_hash_mix(seed, 1)) / 16 % limit;
}

static int64_t any_number(void) {
    static const int64_t extremes[] = {INT64_MIN, INT64_MAX, INT32_MIN, INT32_MAX, 1LL << 59, 40};
    return below(12) ? (int64_t)below(5) - (below(3) ? 0 : 3) : extremes[below(RW_COUNT(extremes))];
}

static rw_value *any_operand(rw_type type, size_t rank) {
    static const int64_t sizes[] = {0, 1, 1, 1, 2, 2, 2, 2, 3, 4};
    int64_t dims[4];
    for (size_t i = 0; i < rank; i++)
        dims[i] = sizes[below(RW_COUNT(sizes))];
    if (rank >= 2 && dims[0] == 0 && below(2))
        dims[1] = 1LL << 50;
    rw_value *value = counting(type, dims, rank);
    for (size_t i = 0; i < value->constant->count; i++)
        rw_element_set_int(type, (void *)value->constant->data, i, any_number());
    return value;
}

static rw_node *any_node(const char *op) {
    static const rw_type types[] = {RW_F32, RW_F16, RW_I64, RW_I64, RW_I32, RW_U64, RW_BOOL, RW_I4};
    static const char *const names[] = {"axis", "axis", "axis", "to", "reverse", "transB"};
    rw_type type = types[below(RW_COUNT(types))];
    rw_value *operands[5] = {any_operand(type, below(4))};
    size_t count = 1 + below(below(3) ? 3 : 5);
    for (size_t i = 1; i < count; i++)
        if (below(10))
            operands[i] = below(2) ? any_operand(RW_I64, 1) : any_operand(type, below(4));
    rw_node *node = node_of(op, below(8) ? 1 : 2, operands, count);
    return below(3) ? node : with_int(node, names[below(RW_COUNT(names))], any_number());
}

static bool count_bytes(void *total, const void *bytes, size_t size) {
    (void)bytes;
    *(size_t *)total += size;
    return true;
}

START_TEST(whatever_folds_is_a_whole_tensor) {
    size_t folds = 0, wrong = 0;
    for (size_t i = 0; i < RW_COUNT(operators) * NODES_PER_OPERATOR; i++) {
        rw_node *node = any_node(operators[i % RW_COUNT(operators)]);
        const rw_tensor *results[2];
        model->opset = RW_OLDEST_OPSET + (int64_t)below(RW_NEWEST_OPSET - RW_OLDEST_OPSET + 1);
        if (rw_fold(node, RW_FOLD_IF_NO_LOSS, results) != RW_FOLDED)
            continue;
        rw_tensor measured = *results[0];
        size_t streamed = 0;
        rw_tensor_stream(model, results[0], count_bytes, &streamed);
        wrong += !rw_tensor_measure(&measured) || measured.size != streamed ||
                 measured.count != results[0]->count;
        folds++;
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_gt(folds, NODES_PER_OPERATOR);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("fold random nodes");
    tcase_add_test(case_with_model(suite), whatever_folds_is_a_whole_tensor);
    return suite;
}
