// Edge cases. tests/python/test_folding.py compares ordinary results with ONNX Runtime's.
#include <math.h>
#include <string.h>

#include "tests/unit/fold/nodes.h"

#define REFUSES(node) ck_assert_int_eq(outcome(node, RW_FOLD_ALWAYS), RW_FOLD_IMPOSSIBLE)
#define GIVES(node, expected) ck_assert(same(folded(node, RW_FOLD_ALWAYS), expected))
// Only a rule's fold() computes it.
#define WAITS(node, expected)                                                                      \
    ck_assert_int_eq(outcome(node, RW_FOLD_IF_NO_LOSS), RW_FOLD_IMPOSSIBLE);                       \
    GIVES(node, expected)

static bool same(const rw_value *a, const rw_value *b) {
    return a->constant->type == b->constant->type && a->constant->size == b->constant->size &&
           memcmp(bytes_of(a), bytes_of(b), a->constant->size) == 0;
}

START_TEST(malformed_nodes_are_refused) {
    rw_value *x = TENSOR(F32, 2, 3);
    REFUSES(node_of("Neg", 1, NULL, 0));
    REFUSES(node_of("Neg", 2, &x, 1));
    REFUSES(node_of("Split", 0, &x, 1));
    REFUSES(NODE(Neg, x, x));
    REFUSES(NODE(Add, x, NULL));
    REFUSES(NODE(Sum, x, NULL, x));
    REFUSES(NODE(Add, x, TENSOR(F64, 2, 3)));
    REFUSES(NODE(Add, x, TENSOR(F32, 2)));
    REFUSES(NODE(Sqrt, INTS(4)));
    REFUSES(NODE(Where, x, x, x));
    REFUSES(NODE(Clip, x, x));
    REFUSES(with_int(NODE(Add, x, x), "broadcast", 1));
    REFUSES(with_int(NODE(Transpose, x), "perm", 1));
    REFUSES(with_int(NODE(Cast, x), "to", ((int64_t)1 << 32) + RW_F32));
    REFUSES(NODE(Identity, value_of(&(rw_tensor){.type = RW_STRING, .storage = RW_OPAQUE})));
}
END_TEST

START_TEST(bad_axes_and_shapes_are_refused) {
    rw_value *x = TENSOR(F32, 2, 3);
    REFUSES(with_ints(NODE(Transpose, x), "perm", LIST(int64_t, 0, 0)));
    REFUSES(with_ints(NODE(Transpose, x), "perm", LIST(int64_t, 0, 2)));
    REFUSES(with_ints(NODE(Transpose, x), "perm", LIST(int64_t, 0)));
    REFUSES(NODE(Concat, x, x));
    REFUSES(with_int(NODE(Concat, x, TENSOR(F32, 2, 2)), "axis", 0));
    REFUSES(with_int(NODE(Flatten, x), "axis", INT64_MIN));
    REFUSES(NODE(Reshape, x, INTS(-1, -1)));
    REFUSES(NODE(Reshape, x, INTS(4, -1)));
    REFUSES(NODE(Reshape, x, INTS(2, 3, 0)));
    REFUSES(NODE(Reshape, x, INTEGERS(I32, 6)));
    REFUSES(NODE(Squeeze, x, INTS(0)));
    REFUSES(NODE(Unsqueeze, x, INTS(0, -4)));
    REFUSES(NODE(Slice, x, INTS(0), INTS(1), INTS(0), INTS(0)));
    REFUSES(NODE(Slice, x, INTS(0, 0), INTS(1)));
    REFUSES(node_of("Split", 2, (rw_value *[]){x, INTS(1, 2)}, 2));
    REFUSES(NODE(Expand, x, INTS(3, 3)));
    REFUSES(NODE(Tile, x, INTS(-1, 1)));
    REFUSES(NODE(Pad, x, INTS(-3, 0, 0, 0)));
    REFUSES(NODE(ReduceSum, x, INTS(2)));
    REFUSES(NODE(MatMul, x, x));
    REFUSES(NODE(Gemm, x, TENSOR(F32, 3, 2), x));
}
END_TEST

START_TEST(sizes_cannot_overflow) {
    rw_value *x = TENSOR(F32, 2, 3), *huge = TENSOR(U8, 0, INT64_MAX / 8);
    REFUSES(NODE(Reshape, x, INTS(INT64_MAX, INT64_MAX, -1)));
    REFUSES(NODE(ConstantOfShape, INTS(INT64_MAX, 2)));
    REFUSES(NODE(ConstantOfShape, INTS(-1)));
    REFUSES(NODE(Tile, x, INTS(INT64_MAX, 1)));
    REFUSES(NODE(Pad, x, INTS(INT64_MAX, 0, INT64_MAX, 0)));
    REFUSES(with_int(NODE(Concat, huge, huge), "axis", 1));
    REFUSES(NODE(Range, INTS(INT64_MIN), INTS(INT64_MAX), INTS(1)));
    REFUSES(NODE(ConstantOfShape, TENSOR(I64, RW_MAX_RANK + 1)));
    REFUSES(NODE(Unsqueeze, x, TENSOR(I64, RW_MAX_RANK - 1)));
    GIVES(NODE(Unsqueeze, x, TENSOR(I64, RW_MAX_RANK - 2)), x);
    GIVES(NODE(Slice, INTS(5, 6), INTS(INT64_MAX), INTS(INT64_MIN), NULL, INTS(INT64_MIN)),
          INTS(6));
}
END_TEST

START_TEST(indices_must_be_in_range) {
    rw_value *x = INTS(5, 6, 7);
    GIVES(NODE(Gather, x, INTS(-3, 2)), INTS(5, 7));
    REFUSES(NODE(Gather, x, INTS(3)));
    REFUSES(NODE(Gather, x, INTS(0, -4)));
    REFUSES(NODE(Gather, x, REALS(F32, 0, 1)));
    REFUSES(NODE(GatherElements, x, INTS(0, INT64_MIN)));
    REFUSES(NODE(GatherND, x, INTS(3)));
    rw_value *twice = folded(NODE(Reshape, INTS(1, -2), INTS(2, 1)), RW_FOLD_SMALL);
    REFUSES(NODE(ScatterND, x, twice, INTS(8, 9)));
}
END_TEST

START_TEST(integers_divide_exactly) {
    rw_value *x = INTS(7, -7, 7, INT64_MAX), *y = INTS(2, 2, -2, 10);
    GIVES(NODE(Div, x, y), INTS(3, -3, -3, INT64_MAX / 10));
    GIVES(NODE(Mod, x, y), INTS(1, 1, -1, 7));
    GIVES(with_int(NODE(Mod, INTS(-7, 7), INTS(2, -2)), "fmod", 1), INTS(-1, 1));
    REFUSES(NODE(Div, x, INTS(0)));
    REFUSES(NODE(Mod, x, INTS(0)));
    REFUSES(NODE(Div, INTS(INT64_MIN), INTS(-1)));
    REFUSES(NODE(Mod, INTEGERS(I32, INT32_MIN), INTEGERS(I32, -1)));
}
END_TEST

START_TEST(what_runtimes_disagree_on_is_refused) {
    REFUSES(CAST(REALS(F32, NAN), I32));
    REFUSES(CAST(REALS(F32, 0x1p31), I32));
    REFUSES(CAST(REALS(F64, 0x1p63), I64));
    REFUSES(CAST(REALS(F32, -1), U8));
    REFUSES(CAST(REALS(F64, 1 + 0x1p-11 + 0x1p-30), F16));
    REFUSES(NODE(Min, REALS(F32, NAN), REALS(F32, 1)));
    REFUSES(NODE(Max, REALS(F32, 0), REALS(F32, -0.0)));
    REFUSES(NODE(Max, INTS(1), INTS((int64_t)1 << 31)));
    REFUSES(NODE(Clip, REALS(F32, INFINITY), REALS(F32, 0)));
    REFUSES(NODE(Where, INTEGERS(BOOL, 1), REALS(F32, -0.0), REALS(F32, 1)));
    REFUSES(NODE(ReduceMax, REALS(F32, 1, NAN)));
    REFUSES(NODE(ReduceMax, TENSOR(F32, 0)));
    REFUSES(NODE(ReduceMean, INTS(1, 2)));
    REFUSES(NODE(ReduceSum, INTEGERS(I32, INT32_MAX, 1)));
    REFUSES(NODE(MatMul, REALS(F32, 3e38, 3e38), REALS(F32, 2, -2)));
    REFUSES(NODE(Pow, INTS(3), INTS(39)));
    REFUSES(NODE(Pow, INTS(2), INTS(-1)));
    REFUSES(with_int(NODE(Mod, INTS(INT64_MAX), INTS(7)), "fmod", 1));
    REFUSES(NODE(Range, REALS(F32, 0), REALS(F32, 2.05), REALS(F32, 0.1)));
    REFUSES(NODE(Range, INTS(0), INTS(1), INTS(0)));
    REFUSES(NODE(Squeeze, TENSOR(F32, 1), TENSOR(I64, 0)));
    REFUSES(NODE(Slice, INTS(1, 2), INTS(-1), INTS(INT64_MAX), INTS(0), INTS(-1)));
}
END_TEST

START_TEST(quantized_and_random_values_stay) {
    WAITS(NODE(DequantizeLinear, INTEGERS(I8, 1), REALS(F32, 0.5)), REALS(F32, 0.5));
    WAITS(NODE(QuantizeLinear, REALS(F32, 1), REALS(F32, 0.5)), INTEGERS(U8, 2));
    REFUSES(NODE(RandomUniformLike, REALS(F32, 1)));
}
END_TEST

START_TEST(opsets_decide_the_form) {
    rw_value *x = TENSOR(F32, 1, 2);
    REFUSES(with_ints(NODE(Squeeze, x), "axes", LIST(int64_t, 0)));
    model->opset = 12;
    GIVES(with_ints(NODE(Squeeze, x), "axes", LIST(int64_t, 0)), x);
    REFUSES(NODE(Squeeze, x, INTS(0)));
    REFUSES(with_int(NODE(Shape, x), "start", 1));
    REFUSES(NODE(Trilu, x));
}
END_TEST

START_TEST(cast_like_needs_only_a_type) {
    rw_value *like = rw_value_new(model->graph);
    REFUSES(NODE(CastLike, INTS(3), like));
    like->facts.type = RW_BF16;
    GIVES(NODE(CastLike, INTS(3), like), REALS(BF16, 3));
}
END_TEST

START_TEST(layout_takes_any_whole_byte_type) {
    GIVES(NODE(Transpose, TENSOR(F8E5M2, 2, 2)), INTEGERS(F8E5M2, 0, 2, 1, 3));
    GIVES(NODE(Tile, TENSOR(C128, 2), INTS(3)), TENSOR(C128, 6));
    GIVES(NODE(Reshape, TENSOR(I4, 3, 1), INTS(3)), TENSOR(I4, 3));
    ck_assert_int_eq(outcome(NODE(Transpose, TENSOR(I4, 2, 2)), RW_FOLD_IF_NO_LOSS),
                     RW_FOLD_IMPOSSIBLE);
}
END_TEST

// The loops over weights have conversions of their own, which must agree with tensor.c's: at each
// 16-bit float, halfway to the next, and just either side of that.
START_TEST(halves_convert_as_single_elements_do) {
    rw_type type = _i ? RW_BF16 : RW_F16;
    enum { PATTERNS = 1 << 16, PROBES = 4 };
    rw_value *halves = counting(type, LIST(int64_t, PATTERNS));
    uint16_t *bits = (uint16_t *)halves->constant->data;
    for (size_t i = 0; i < PATTERNS; i++)
        bits[i] = (uint16_t)i;
    const float *wide = bytes_of(folded(CAST(halves, F32), RW_FOLD_ALWAYS));
    rw_value *singles = TENSOR(F32, PATTERNS, PROBES);
    float *probes = (float *)singles->constant->data;
    size_t wrong = 0;
    for (size_t i = 0; i < PATTERNS; i++) {
        float exact = (float)rw_element_float(type, bits, i);
        bool same = exact == wide[i] && !signbit(exact) == !signbit(wide[i]);
        wrong += isnan(exact) ? !isnan(wide[i]) : !same;
        float next = wide[(i + 1) % PATTERNS];
        float tie = exact + (isinf(next) ? exact - wide[i - 1] : next - exact) / 2;
        float around[] = {exact, tie, nextafterf(tie, 0), nextafterf(tie, 2 * tie)};
        memcpy(probes + i * PROBES, around, sizeof around);
    }
    const uint16_t *narrow =
        bytes_of(folded(with_int(NODE(Cast, singles), "to", type), RW_FOLD_ALWAYS));
    for (size_t i = 0; i < PATTERNS * PROBES; i++) {
        uint16_t expected = 0;
        rw_element_set_float(type, &expected, 0, probes[i]);
        wrong +=
            isnan(probes[i]) ? !isnan(rw_element_float(type, narrow, i)) : narrow[i] != expected;
    }
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("fold kernels");
    TCase *tests = case_with_model(suite);
    tcase_add_test(tests, malformed_nodes_are_refused);
    tcase_add_test(tests, bad_axes_and_shapes_are_refused);
    tcase_add_test(tests, sizes_cannot_overflow);
    tcase_add_test(tests, indices_must_be_in_range);
    tcase_add_test(tests, integers_divide_exactly);
    tcase_add_test(tests, what_runtimes_disagree_on_is_refused);
    tcase_add_test(tests, quantized_and_random_values_stay);
    tcase_add_test(tests, opsets_decide_the_form);
    tcase_add_test(tests, cast_like_needs_only_a_type);
    tcase_add_test(tests, layout_takes_any_whole_byte_type);
    tcase_add_loop_test(tests, halves_convert_as_single_elements_do, 0, 2);
    return suite;
}
