#include <string.h>

#include "runtime/fold/recipe.h"
#include "runtime/io/file.h"
#include "tests/unit/fold/nodes.h"

#define FOLD(node) folded(node, RW_FOLD_ALWAYS)

static rw_value *stored(const rw_value *value) {
    rw_tensor *tensor = rw_arena_copy(&model->arena, value->constant, 1, sizeof *tensor);
    tensor->storage = RW_IN_FILE;
    tensor->backing = &rw_file_backing;
    tensor->file = rw_file_in_memory(&model->arena, tensor->data, tensor->size);
    tensor->data = NULL;
    return value_of(tensor);
}

START_TEST(only_large_results_wait) {
    ck_assert_int_eq(FOLD(NODE(Neg, TENSOR(F32, 256)))->constant->storage, RW_IN_MEMORY);
    ck_assert_int_eq(FOLD(NODE(Neg, TENSOR(F32, 257)))->constant->storage, RW_RECIPE);
    rw_value *row = FOLD(NODE(Gather, stored(TENSOR(F32, 100, 8)), INTS(2)));
    ck_assert_int_eq(row->constant->storage, RW_IN_MEMORY);
    ck_assert_float_eq(((const float *)row->constant->data)[7], 23);
}
END_TEST

START_TEST(reshapes_and_row_slices_stay_in_the_file) {
    rw_value *weight = stored(TENSOR(F32, 100, 64));
    const rw_tensor *flat = FOLD(NODE(Reshape, weight, INTS(-1)))->constant;
    ck_assert(flat->storage == RW_IN_FILE && flat->offset == 0 && flat->dims[0] == 6400);
    const rw_tensor *rows = FOLD(NODE(Slice, weight, INTS(10), INTS(20)))->constant;
    ck_assert(rows->storage == RW_IN_FILE && rows->offset == 2560 && rows->size == 2560);
}
END_TEST

START_TEST(transposes_cross_tiles_and_bands) {
    static const rw_type types[] = {RW_U8, RW_I16, RW_F32, RW_I64};
    enum { BATCH = 3, ROWS = 301, COLUMNS = 407 };
    rw_type type = types[_i];
    rw_value *x = counting(type, LIST(int64_t, BATCH, ROWS, COLUMNS));
    rw_node *node = with_ints(NODE(Transpose, stored(x)), "perm", LIST(int64_t, 0, 2, 1));
    const void *result = bytes_of(FOLD(node));
    size_t wrong = 0, at = 0;
    for (size_t b = 0; b < BATCH; b++)
        for (size_t c = 0; c < COLUMNS; c++)
            for (size_t r = 0; r < ROWS; r++)
                wrong += rw_element_float(type, result, at++) !=
                         rw_element_float(type, x->constant->data, (b * ROWS + r) * COLUMNS + c);
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

START_TEST(a_recipe_outlives_its_node) {
    rw_node *node = NODE(Sub, stored(TENSOR(F32, 400, 300)), TENSOR(F32, 300));
    rw_value *difference = FOLD(node);
    memset(node->inputs, 0, node->input_count * sizeof *node->inputs);
    const float *result = bytes_of(FOLD(NODE(Neg, difference)));
    int wrong = 0;
    for (int i = 0; i < 400 * 300; i++)
        wrong += result[i] != (float)(i % 300 - i % 1021);
    ck_assert_int_eq(wrong, 0);
    ck_assert_ptr_null(model->scratch.newest);
}
END_TEST

static bool take_two_pieces(void *pieces, const void *bytes, size_t size) {
    (void)bytes;
    ck_assert_uint_le(size, 1 << 20);
    return ++*(int *)pieces < 2;
}

START_TEST(streams_come_in_pieces_and_can_stop) {
    rw_value *table = FOLD(NODE(Neg, FOLD(NODE(Range, INTS(0), INTS(100000000), INTS(1)))));
    int pieces = 0;
    ck_assert(!rw_tensor_stream(model, table->constant, take_two_pieces, &pieces));
    ck_assert_int_eq(pieces, 2);
}
END_TEST

START_TEST(large_data_is_checked_when_it_is_folded) {
    rw_value *indices = TENSOR(I64, 1021);
    rw_node *gather = NODE(Gather, TENSOR(F32, 1020), stored(indices));
    ck_assert_int_eq(outcome(gather, RW_FOLD_ALWAYS), RW_FOLD_IMPOSSIBLE);
    ck_assert_int_eq(outcome(NODE(Div, indices, indices), RW_FOLD_ALWAYS), RW_FOLD_IMPOSSIBLE);

    rw_value *picked = FOLD(NODE(Gather, TENSOR(F32, 1021), stored(indices)));
    ((int64_t *)indices->constant->data)[5] = 1021;
    static rw_error error;
    if (!(RW_CAUGHT(&model->trap, &error)))
        bytes_of(picked);
    ck_assert_int_eq(error.status, RW_ERROR_FILE);
}
END_TEST

static const rw_recipe *scaled_transpose(rw_value *weight, double scale) {
    return FOLD(NODE(Mul, FOLD(NODE(Transpose, weight)), REALS(F32, scale)))->constant->recipe;
}

START_TEST(equal_recipes_are_recognized) {
    rw_value *weight = stored(TENSOR(F32, 40, 40)), *other = stored(TENSOR(F32, 40, 40));
    const rw_recipe *first = scaled_transpose(weight, 0), *again = scaled_transpose(weight, 0);
    ck_assert(rw_recipe_equal(first, again));
    ck_assert_uint_eq(first->hash, again->hash);
    ck_assert(!rw_recipe_equal(first, scaled_transpose(weight, -0.0)));
    ck_assert(!rw_recipe_equal(first, scaled_transpose(other, 0)));
    ck_assert(!rw_recipe_equal(FOLD(NODE(Add, weight, TENSOR(F32, 40, 1)))->constant->recipe,
                               FOLD(NODE(Add, weight, TENSOR(F32, 1, 40)))->constant->recipe));
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("fold recipes");
    TCase *tests = case_with_model(suite);
    tcase_add_test(tests, only_large_results_wait);
    tcase_add_test(tests, reshapes_and_row_slices_stay_in_the_file);
    tcase_add_loop_test(tests, transposes_cross_tiles_and_bands, 0, 4);
    tcase_add_test(tests, a_recipe_outlives_its_node);
    tcase_add_test(tests, streams_come_in_pieces_and_can_stop);
    tcase_add_test(tests, large_data_is_checked_when_it_is_folded);
    tcase_add_test(tests, equal_recipes_are_recognized);
    return suite;
}
