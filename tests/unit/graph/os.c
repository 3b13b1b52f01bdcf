// What each system does its own way, behind support/os.h and support/path.h.
#include <errno.h>
#include <float.h>
#include <string.h>

#include "support/os.h"
#include "support/path.h"
#include "tests/unit/suite.h"

static const struct {
    const char *glob, *text;
    bool matches;
} globs[] = {
    {"", "", true},
    {"*", "", true},
    {"?", "", false},
    {"a", "A", false},
    {"a*b*c", "abbcbc", true},
    {"a*b*c", "abbcb", false},
    {"*.?", "group.x", true},
    {"[a-c]x", "bx", true},
    {"[!a-c]x", "bx", false},
    {"[^a-c]x", "dx", true},
    {"[]a]", "]", true},
    {"[a-]", "-", true},
    {"[[:digit:]_]*", "7up", true},
    {"[[:upper:]]", "a", false},
    {"[a", "[a", true},
    {"\\*", "*", true},
    {"\\*", "a", false},
};

START_TEST(globs_match_as_in_a_shell) {
    ck_assert_int_eq(rw_os_glob_matches(globs[_i].glob, globs[_i].text), globs[_i].matches);
}

static const struct {
    const char *path, *folder, *name;
    bool climbs_out;
} paths[] = {
    {"a", ".", "a", false},
    {"a/b/c", "a/b", "c", false},
    {"/a", "/", "a", true},
    {"a/../b", "a/..", "b", false},
    {"a/./../../b", "a/./../..", "b", true},
#ifdef _WIN32
    {"a\\..\\..\\b", "a\\..\\..", "b", true},
    {"C:\\a", "C:\\", "a", true},
    {"C:a", "C:", "a", true},
    {"\\\\server\\share\\a", "\\\\server\\share", "a", true},
#else
    {"..\\a", ".", "..\\a", false},
    {"C:a", ".", "C:a", false},
#endif
};

START_TEST(paths_split_at_the_systems_separators) {
    rw_arena arena = {0};
    ck_assert_str_eq(rw_path_folder(&arena, paths[_i].path), paths[_i].folder);
    ck_assert_str_eq(rw_path_name(paths[_i].path), paths[_i].name);
    ck_assert_int_eq(rw_path_climbs_out(paths[_i].path), paths[_i].climbs_out);
    rw_arena_free(&arena);
}

START_TEST(numbers_are_rounded_correctly) {
    static const struct {
        const char *text;
        double number;
    } cases[] = {{"0.1", 0.1},
                 {"9007199254740993.000000000000000001", 9007199254740994.0},
                 {"1.7976931348623157e308", DBL_MAX},
                 {"5e-324", 0x1p-1074}};
    for (size_t i = 0; i < RW_COUNT(cases); i++) {
        double number = 0;
        ck_assert(rw_os_parse_number(cases[i].text, &number) && number == cases[i].number);
    }
}

START_TEST(a_file_is_bytes_at_offsets_of_64_bits) {
    int file = rw_os_create_scratch();
    char text[8] = "";
    ck_assert_int_eq(rw_os_write(file, "a\r\n\x1a\n", 5), 5);
    ck_assert_int_eq(rw_os_read_at(file, text, sizeof text, 1), 4);
    ck_assert_str_eq(text, "\r\n\x1a\n");
    ck_assert_int_eq(rw_os_read_at(file, text, sizeof text, 1ULL << 32), 0);
    ck_assert(rw_os_close(file));
}

START_TEST(a_failure_has_a_reason_in_words) {
    ck_assert(!rw_os_remove("no/such/file"));
    ck_assert_str_eq(RW_REASON(errno), "No such file or directory");
}

Suite *test_suite(void) {
    TCase *tests = tcase_create("os");
    tcase_add_loop_test(tests, globs_match_as_in_a_shell, 0, RW_COUNT(globs));
    tcase_add_loop_test(tests, paths_split_at_the_systems_separators, 0, RW_COUNT(paths));
    tcase_add_test(tests, numbers_are_rounded_correctly);
    tcase_add_test(tests, a_file_is_bytes_at_offsets_of_64_bits);
    tcase_add_test(tests, a_failure_has_a_reason_in_words);
    Suite *suite = suite_create("os");
    suite_add_tcase(suite, tests);
    return suite;
}
