#include <string.h>

#include "support/map.h"
#include "support/text.h"
#include "tests/unit/suite.h"

static rw_trap trap;
static rw_arena arena = {.trap = &trap};

static void tear_down(void) {
    rw_arena_free(&arena);
}

START_TEST(an_arena_aligns_and_rewinds) {
    char *kept = rw_arena_string(&arena, "kept and cut", 4);
    rw_arena_mark mark = arena;
    void *first = rw_arena_take(&arena, 3, 1);
    ck_assert_uint_eq((uintptr_t)first % 8, 0);
    const char *large = rw_arena_zeros(&arena, 3 << 20, 1);
    ck_assert_int_eq(large[(3 << 20) - 1], 0);
    rw_arena_rewind(&arena, mark);
    ck_assert_ptr_eq(rw_arena_take(&arena, 1, 1), first);
    ck_assert_str_eq(rw_arena_format(&arena, "%s %d", kept, 7), "kept 7");
}
END_TEST

START_TEST(an_overflowing_size_springs_the_trap) {
    static rw_error error;
    if (!(RW_CAUGHT(&trap, &error)))
        rw_arena_take(&arena, SIZE_MAX / 2 + 2, 2);
    ck_assert_int_eq(error.status, RW_ERROR_MEMORY);
}
END_TEST

START_TEST(a_vector_keeps_its_items_as_it_grows) {
    RW_VECTOR(int) numbers = {0};
    for (int i = 0; i < 100; i++)
        RW_PUSH(&arena, &numbers, i);
    ck_assert_uint_eq(numbers.count, 100);
    for (int i = 0; i < 100; i++)
        ck_assert_int_eq(numbers.items[i], i);
}
END_TEST

static bool is_same(const void *item, const void *key) {
    return item == key;
}

// These hashes all land in the table's last slots, so that their run wraps around its end.
static uint64_t crowded_hash(size_t i) {
    return UINT64_MAX - i % 5;
}

START_TEST(a_map_finds_what_is_left_after_removals) {
    static char items[200];
    rw_map map = {0};
    rw_map_remove(&map, 0, items);
    for (size_t i = 0; i < sizeof items; i++)
        rw_map_add(&map, &arena, crowded_hash(i), &items[i]);
    for (size_t i = 0; i < sizeof items; i += 2)
        rw_map_remove(&map, crowded_hash(i), &items[i]);
    rw_map_remove(&map, crowded_hash(0), items);
    ck_assert_uint_eq(map.count, sizeof items / 2);
    for (size_t i = 0; i < sizeof items; i++)
        ck_assert_ptr_eq(rw_map_find(&map, crowded_hash(i), is_same, &items[i]),
                         i % 2 ? &items[i] : NULL);
}
END_TEST

START_TEST(a_map_finds_items_by_name) {
    const char *item = "a name of some length";
    rw_map map = {0};
    ck_assert_ptr_null(rw_map_find_named(&map, item));
    rw_map_add_named(&map, &arena, &item);
    ck_assert_ptr_eq(rw_map_find_named(&map, rw_arena_string(&arena, item, strlen(item))), &item);
    ck_assert_ptr_null(rw_map_find_named(&map, "a name"));
}
END_TEST

START_TEST(text_is_cut_but_counted) {
    char buffer[6];
    rw_text text = rw_text_over(buffer, sizeof buffer);
    rw_text_add(&text, "abc");
    rw_text_format(&text, "%d", 12345);
    rw_text_add(&text, "xy");
    ck_assert_str_eq(buffer, "abc12");
    ck_assert_uint_eq(text.length, 10);
    text = rw_text_over(NULL, 0);
    rw_text_format(&text, "%s", "none");
    ck_assert_uint_eq(text.length, 4);
}
END_TEST

START_TEST(a_users_text_stays_text) {
    char buffer[64];
    rw_text text = rw_text_over(buffer, sizeof buffer);
    rw_text_add_printable(&text, "é\x1b[\n\xc2\x9b\xff");
    rw_text_add_quoted(&text, "a\"\\");
    ck_assert_str_eq(buffer, "é\\x1b[\\x0a\\xc2\\x9b\\xff\"a\\\"\\\\\"");
}
END_TEST

START_TEST(only_well_formed_utf8_has_a_length) {
    ck_assert_uint_eq(rw_utf8_length("€"), 3);
    ck_assert_uint_eq(rw_utf8_length("\xf4\x8f\xbf\xbf"), 4);
    ck_assert_uint_eq(rw_utf8_length("\xf4\x90\x80\x80"), 0); // past the last code point
    ck_assert_uint_eq(rw_utf8_length("\xe0\x80\xaf"), 0);     // overlong
    ck_assert_uint_eq(rw_utf8_length("\xed\xa0\x80"), 0);     // a surrogate
    ck_assert_uint_eq(rw_utf8_length("\xe2\x82"), 0);         // cut short
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("support");
    TCase *tests = tcase_create("all");
    tcase_add_checked_fixture(tests, NULL, tear_down);
    tcase_add_test(tests, an_arena_aligns_and_rewinds);
    tcase_add_test(tests, an_overflowing_size_springs_the_trap);
    tcase_add_test(tests, a_vector_keeps_its_items_as_it_grows);
    tcase_add_test(tests, a_map_finds_what_is_left_after_removals);
    tcase_add_test(tests, a_map_finds_items_by_name);
    tcase_add_test(tests, text_is_cut_but_counted);
    tcase_add_test(tests, a_users_text_stays_text);
    tcase_add_test(tests, only_well_formed_utf8_has_a_length);
    suite_add_tcase(suite, tests);
    return suite;
}
