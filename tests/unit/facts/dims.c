#include "tests/unit/facts/fixture.h"

#define N(number) rw_dim_of(number)
#define ADD(a, b) rw_dim_add(dims, a, b)
#define SUB(a, b) rw_dim_subtract(dims, a, b)
#define MUL(a, b) rw_dim_multiply(dims, a, b)
#define DIV(a, b) rw_dim_divide(dims, a, b)
#define LEAST(a, b) rw_dim_min(dims, a, b)
#define ASSERT_PRINTS(dim, text) ck_assert_str_eq(printed(dim), text)

static rw_dim batch, past, sequence, total;

static void set_up(void) {
    open_model();
    batch = size_named("batch", 0);
    past = size_named("past", 0);
    sequence = size_named("sequence", 0);
    total = size_named("total", 0);
}

static rw_dim broadcast(rw_dim a, rw_dim b) {
    rw_dim result;
    ck_assert(rw_dim_broadcast(dims, a, b, &result));
    return result;
}

START_TEST(prints_canonical_forms) {
    ASSERT_PRINTS(ADD(sequence, past), "past + sequence");
    ASSERT_PRINTS(MUL(batch, N(3)), "3 * batch");
    ASSERT_PRINTS(SUB(SUB(total, past), N(1)), "total - past - 1");
    ASSERT_PRINTS(LEAST(N(72), total), "min(total, 72)");
    ASSERT_PRINTS(ADD(DIV(SUB(total, N(1)), N(2)), N(1)), "(total + 1) / 2");
    ASSERT_PRINTS(DIV(DIV(total, N(2)), N(4)), "total / 8");
    ASSERT_PRINTS(SUB(N(0), DIV(total, N(2))), "-(total / 2)");
    ASSERT_PRINTS(DIV(MUL(MUL(batch, N(6)), ADD(past, sequence)), ADD(past, sequence)),
                  "6 * batch");
    ASSERT_PRINTS(N(INT64_MIN), "-9223372036854775808");
    ASSERT_PRINTS(size_named("in", 0), "`in`");
    ASSERT_PRINTS(size_named("a + `1`\n", 0), "`a + \\`1\\`\\x0a`");
}
END_TEST

START_TEST(proves_only_what_holds_for_every_size) {
    ck_assert_int_eq(rw_dim_equal(dims, past, total), RW_UNPROVED);
    ck_assert_int_eq(rw_dim_equal(dims, ADD(past, N(1)), N(0)), RW_FALSE);
    ck_assert_int_eq(rw_dim_less(dims, past, ADD(past, sequence)), RW_UNPROVED);
    ck_assert_int_eq(rw_dim_less(dims, total, DIV(total, N(2))), RW_FALSE);
    ck_assert_int_eq(rw_dim_less(dims, total, LEAST(total, past)), RW_FALSE);
    ck_assert(rw_dim_zero_implies(dims, batch, MUL(batch, past)));
    ck_assert(rw_dim_zero_implies(dims, ADD(past, sequence), past));
    ck_assert(!rw_dim_zero_implies(dims, MUL(batch, past), batch));
}
END_TEST

START_TEST(broadcasts) {
    rw_dim result;
    ck_assert(!rw_dim_broadcast(dims, N(0), N(3), &result));
    ASSERT_PRINTS(broadcast(batch, N(4)), "4");
    ASSERT_PRINTS(broadcast(sequence, LEAST(sequence, N(32))), "sequence");
    rw_dim both = broadcast(batch, past);
    ck_assert_int_eq(rw_dim_equal(dims, broadcast(both, batch), both), RW_TRUE);
    // A size of 1 against an empty one gives an empty result.
    result = broadcast(sequence, LEAST(sequence, total));
    ck_assert_int_eq(rw_dim_equal(dims, result, sequence), RW_UNPROVED);
}
END_TEST

START_TEST(old_dimensions_see_new_lessons) {
    rw_dim length = ADD(past, sequence), difference = SUB(total, past), quarter = DIV(batch, N(4));
    rw_dim rows = SUB(LEAST(length, N(72)), LEAST(past, N(72))), whole = MUL(quarter, N(4));
    rw_learn_equal(dims, total, length);
    ASSERT_PRINTS(difference, "sequence");
    rw_learn_equal(dims, LEAST(length, N(72)), length);
    ASSERT_PRINTS(rows, "sequence");
    ASSERT_PRINTS(whole, "4 * (batch / 4)");
    rw_learn_divisible(dims, batch, N(4));
    ASSERT_PRINTS(whole, "batch");
    rw_learn_equal(dims, MUL(sequence, N(3)), N(6));
    int64_t number = 0;
    ck_assert(rw_dim_number(difference, &number));
    ck_assert_int_eq(number, 2);
}
END_TEST

START_TEST(what_overflows_is_unknown) {
    int64_t number = 0;
    ck_assert(!rw_dim_number(ADD(N(INT64_MAX), N(1)), &number));
    ck_assert(!rw_dim_number(DIV(N(INT64_MIN), N(-1)), &number));
    ck_assert_int_eq(rw_dim_equal(dims, DIV(batch, N(0)), DIV(batch, N(0))), RW_UNPROVED);
    rw_dim grown = batch;
    for (int i = 0; i < 2000; i++)
        grown = LEAST(MUL(grown, ADD(grown, past)), total);
    ck_assert_uint_le(rw_dim_makeup(grown).weight, RW_MAX_WEIGHT);
}
END_TEST

static void check_verdicts(rw_dim a, rw_dim b) {
    int64_t x = evaluate(a), y = evaluate(b);
    rw_truth equal = rw_dim_equal(dims, a, b), less = rw_dim_less(dims, a, b);
    bool right = evaluate(rw_resolve(a)) == x && rw_interval_holds(rw_dim_range(a), x) &&
                 equal != (x == y ? RW_FALSE : RW_TRUE) && less != (x < y ? RW_FALSE : RW_TRUE) &&
                 (x != 0 || y == 0 || !rw_dim_zero_implies(dims, a, b));
    if (!right)
        ck_abort_msg("a false verdict on %s", printed(a));
}

static void learn_something_true(rw_dim a, rw_dim b) {
    int64_t x = evaluate(a), y = evaluate(b), slack = random_between(0, 1);
    if (x == y)
        rw_learn_equal(dims, a, b);
    else if (y != 0 && x % y == 0)
        rw_learn_divisible(dims, a, b);
    else
        rw_learn_range(dims, a, x < y ? RW_AT_MOST(x + slack) : RW_AT_LEAST(x - slack));
}

static void check_against_numbers(void) {
    rw_dim pool[40] = {batch, past, sequence, total, N(1), N(2), N(random_between(-3, 6))};
    pool[7] = rw_symbol(dims, RW_ATOM_UNKNOWN, NULL, RW_ANY_INTEGER, false);
    bind_symbol(pool[7], random_between(-4, 4));
    for (int i = 0; i < 4; i++)
        bind_symbol(pool[i], random_between(0, 4));
    for (int count = 8; count < (int)RW_COUNT(pool);) {
        rw_dim a = pool[random_between(0, count - 1)], b = pool[random_between(0, count - 1)];
        int64_t number = 0;
        if (random_between(0, 9) == 0)
            learn_something_true(a, b);
        check_verdicts(a, b);
        if (random_operation(a, b, &pool[count], &number) && evaluate(pool[count++]) != number)
            ck_abort_msg("%s has the wrong value", printed(pool[count - 1]));
    }
    for (size_t i = 1; i < RW_COUNT(pool); i++)
        check_verdicts(pool[i], pool[i - 1]);
}

START_TEST(agrees_with_numbers) {
    for (uint64_t seed = 0; seed < 5000; seed++) {
        close_model();
        set_up();
        seed_random(seed);
        check_against_numbers();
    }
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("dims");
    tcase_add_checked_fixture(tests, set_up, close_model);
    tcase_add_test(tests, prints_canonical_forms);
    tcase_add_test(tests, proves_only_what_holds_for_every_size);
    tcase_add_test(tests, broadcasts);
    tcase_add_test(tests, old_dimensions_see_new_lessons);
    tcase_add_test(tests, what_overflows_is_unknown);
    tcase_add_test(tests, agrees_with_numbers);
    Suite *suite = suite_create("dims");
    suite_add_tcase(suite, tests);
    return suite;
}
