#include "tests/unit/fold/nodes.h"

#define EXPECT(node, policy, expected)                                                             \
    ck_assert_int_eq(outcome(node, RW_FOLD_##policy), RW_##expected)

START_TEST(small_means_operands_and_results) {
    EXPECT(NODE(Neg, TENSOR(F32, 256)), SMALL, FOLDED);
    EXPECT(NODE(ReduceSum, TENSOR(F32, 257)), SMALL, FOLD_TOO_LARGE);
    EXPECT(NODE(ConstantOfShape, INTS(257)), SMALL, FOLD_TOO_LARGE);
    ck_assert_uint_eq(model->folded_growth, 0);
}
END_TEST

START_TEST(only_rules_may_expand) {
    rw_node *expand = NODE(Expand, REALS(F32, 1), INTS(400, 400));
    EXPECT(expand, IF_NO_LOSS, FOLD_TOO_LARGE);
    EXPECT(expand, ALWAYS, FOLDED);
    EXPECT(CAST(TENSOR(F16, 64, 64), F32), IF_NO_LOSS, FOLD_TOO_LARGE);
    EXPECT(CAST(TENSOR(F32, 64, 64), F16), IF_NO_LOSS, FOLDED);
    EXPECT(NODE(ConstantOfShape, INTS(1 << 15, 1 << 15)), ALWAYS, FOLD_TOO_LARGE);
}
END_TEST

START_TEST(a_shared_weight_is_not_duplicated) {
    rw_value *weight = TENSOR(F32, 100, 64);
    rw_node *transpose = NODE(Transpose, weight);
    rw_node *lookup = NODE(Gather, weight, rw_value_new(model->graph));
    EXPECT(transpose, IF_NO_LOSS, FOLD_TOO_LARGE);
    rw_node_remove(lookup, NULL, NULL);
    EXPECT(transpose, IF_NO_LOSS, FOLDED);
    weight->pinned = true;
    EXPECT(transpose, IF_NO_LOSS, FOLD_TOO_LARGE);
}
END_TEST

START_TEST(a_repeated_operand_is_freed_once) {
    rw_value *squared = TENSOR(F32, 100, 64), *doubled = TENSOR(F32, 100, 64);
    EXPECT(NODE(Mul, squared, squared), IF_NO_LOSS, FOLDED);
    EXPECT(with_int(NODE(Concat, doubled, doubled), "axis", 0), IF_NO_LOSS, FOLD_TOO_LARGE);
}
END_TEST

START_TEST(a_packed_weight_is_cut_into_its_parts) {
    rw_value *packed = TENSOR(F32, 300, 64);
    rw_node *parts[3];
    for (int i = 0; i < 3; i++)
        parts[i] = NODE(Slice, packed, INTS(100 * i), INTS(100 * i + 100));
    for (int i = 0; i < 3; i++)
        ck_assert_uint_eq(folded(parts[i], RW_FOLD_IF_NO_LOSS)->constant->count, 6400);
}
END_TEST

START_TEST(many_small_folds_add_little) {
    enum { FOLDS = 5000, BYTES = 1024 };
    rw_value *shape = INTS(BYTES / 4);
    size_t added = 0;
    for (int i = 0; i < FOLDS; i++)
        added += outcome(NODE(ConstantOfShape, shape), RW_FOLD_IF_NO_LOSS) == RW_FOLDED ? BYTES : 0;
    ck_assert_uint_ge(added, 32 << 10);
    ck_assert_uint_le(added, (32 << 10) + FOLDS * 128);
    model->folded_growth = UINT32_MAX;
    EXPECT(NODE(ConstantOfShape, INTS(4)), IF_NO_LOSS, FOLDED); // no larger than its node
}
END_TEST

START_TEST(a_weight_that_stays_is_not_read_without_end) {
    rw_value *weight = TENSOR(F32, 512, 512);
    weight->pinned = true;
    EXPECT(NODE(ReduceSum, weight), IF_NO_LOSS, FOLDED);
    ck_assert_uint_gt(model->folded_growth, 0);
    model->folded_growth = UINT32_MAX;
    EXPECT(NODE(ReduceSum, weight), IF_NO_LOSS, FOLD_TOO_LARGE);
    EXPECT(NODE(Shape, weight), IF_NO_LOSS, FOLDED);
}
END_TEST

START_TEST(products_are_bounded) {
    EXPECT(NODE(MatMul, TENSOR(F32, 512, 4), TENSOR(F32, 4, 4)), IF_NO_LOSS, FOLDED);
    EXPECT(NODE(MatMul, TENSOR(F32, 512, 512), TENSOR(F32, 512, 512)), IF_NO_LOSS, FOLD_TOO_LARGE);
    rw_value *square = folded(NODE(ConstantOfShape, INTS(4096, 4096)), RW_FOLD_ALWAYS);
    EXPECT(NODE(MatMul, square, square), ALWAYS, FOLD_TOO_LARGE);
}
END_TEST

// How many times a tensor can be negated, or added to itself, before folding stops.
static int longest_chain(bool doubling, rw_fold_policy policy) {
    rw_value *x = TENSOR(F32, 1024);
    for (int length = 0;; length++) {
        rw_node *node = doubling ? NODE(Add, x, x) : NODE(Neg, x);
        if (length == 1000 || outcome(node, policy) != RW_FOLDED)
            return length;
        x = folded(node, policy);
    }
}

START_TEST(chains_of_recipes_are_bounded) {
    ck_assert_int_eq(longest_chain(false, RW_FOLD_IF_NO_LOSS), 32);
    ck_assert_int_eq(longest_chain(false, RW_FOLD_ALWAYS), 64);
    ck_assert_int_lt(longest_chain(true, RW_FOLD_IF_NO_LOSS), 10);
    ck_assert_int_lt(longest_chain(true, RW_FOLD_ALWAYS), 22);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("fold budget");
    TCase *tests = case_with_model(suite);
    tcase_add_test(tests, small_means_operands_and_results);
    tcase_add_test(tests, only_rules_may_expand);
    tcase_add_test(tests, a_shared_weight_is_not_duplicated);
    tcase_add_test(tests, a_repeated_operand_is_freed_once);
    tcase_add_test(tests, a_packed_weight_is_cut_into_its_parts);
    tcase_add_test(tests, many_small_folds_add_little);
    tcase_add_test(tests, a_weight_that_stays_is_not_read_without_end);
    tcase_add_test(tests, products_are_bounded);
    tcase_add_test(tests, chains_of_recipes_are_bounded);
    return suite;
}
