#include "runtime/graph/tensor.h"

#include <math.h>

#include "tests/unit/suite.h"

static const struct {
    rw_type type;
    uint16_t one, infinity;
    double smallest, largest, last_place_of_one;
} formats[] = {
    {RW_F16, 0x3c00, 0x7c00, 0x1p-24, 65504, 0x1p-10},
    {RW_BF16, 0x3f80, 0x7f80, 0x1p-133, 0x1.fep127, 0x1p-7},
};

static double widened(rw_type type, unsigned bits) {
    return rw_element_float(type, &(uint16_t){(uint16_t)bits}, 0);
}

static unsigned narrowed(rw_type type, double number) {
    uint16_t bits = 0;
    rw_element_set_float(type, &bits, 0, number);
    return bits;
}

START_TEST(halves_have_their_known_values) {
    rw_type type = formats[_i].type;
    ck_assert(widened(type, 1) == formats[_i].smallest);
    ck_assert(widened(type, formats[_i].one) == 1);
    ck_assert(widened(type, formats[_i].one + 1U) == 1 + formats[_i].last_place_of_one);
    ck_assert(widened(type, formats[_i].infinity - 1U) == formats[_i].largest);
    ck_assert(widened(type, formats[_i].infinity | 0x8000U) == -INFINITY);
    ck_assert_uint_eq(narrowed(type, 1e300), formats[_i].infinity);
    ck_assert_uint_eq(narrowed(type, -1e-300), 0x8000);
}
END_TEST

START_TEST(every_half_survives_a_round_trip) {
    rw_type type = formats[_i].type;
    unsigned wrong = 0;
    for (unsigned bits = 0; bits <= UINT16_MAX; bits++) {
        unsigned again = narrowed(type, widened(type, bits));
        bool is_nan = (bits & 0x7fff) > formats[_i].infinity;
        wrong += is_nan ? !isnan(widened(type, again)) : again != bits;
    }
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

START_TEST(every_tie_goes_to_even) {
    rw_type type = formats[_i].type;
    unsigned wrong = 0;
    for (unsigned bits = 0; bits < formats[_i].infinity; bits++) {
        double low = widened(type, bits), high = widened(type, bits + 1);
        double tie = low + (isinf(high) ? low - widened(type, bits - 1) : high - low) / 2;
        wrong += narrowed(type, tie) != bits + bits % 2;
        wrong += narrowed(type, -tie) != (0x8000 | (bits + bits % 2));
        wrong += narrowed(type, nextafter(tie, 0)) != bits;
        wrong += narrowed(type, nextafter(tie, INFINITY)) != bits + 1;
    }
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

START_TEST(integers_wrap_and_round_once) {
    int8_t byte = 0;
    rw_element_set_int(RW_I8, &byte, 0, 200);
    ck_assert_int_eq(rw_element_int(RW_I8, &byte, 0), -56);
    ck_assert_int_eq(rw_element_int(RW_BOOL, &byte, 0), 1);
    float single = 0;
    rw_element_set_int(RW_F32, &single, 0, ((int64_t)1 << 60) + ((int64_t)1 << 36) + 1);
    ck_assert(single == 0x1p60F + 0x1p37F);
}
END_TEST

static bool measure(rw_tensor *tensor, rw_type type, int64_t rows, int64_t columns) {
    *tensor = (rw_tensor){.type = type, .rank = 2, .dims = (int64_t[]){rows, columns}};
    return rw_tensor_measure(tensor);
}

START_TEST(sizes_are_checked) {
    rw_tensor tensor;
    ck_assert(measure(&tensor, RW_I4, 3, 3) && tensor.count == 9 && tensor.size == 5);
    ck_assert(measure(&tensor, RW_F32, 0, 3) && tensor.count == 0 && tensor.size == 0);
    ck_assert(!measure(&tensor, RW_F32, -1, 0));
    ck_assert(!measure(&tensor, RW_F32, INT64_MAX, 2));
    ck_assert(!measure(&tensor, RW_F32, 0, INT64_MAX));
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("tensor");
    TCase *tests = tcase_create("all");
    tcase_add_loop_test(tests, halves_have_their_known_values, 0, RW_COUNT(formats));
    tcase_add_loop_test(tests, every_half_survives_a_round_trip, 0, RW_COUNT(formats));
    tcase_add_loop_test(tests, every_tie_goes_to_even, 0, RW_COUNT(formats));
    tcase_add_test(tests, integers_wrap_and_round_once);
    tcase_add_test(tests, sizes_are_checked);
    suite_add_tcase(suite, tests);
    return suite;
}
