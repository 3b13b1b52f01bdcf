// Input past each limit is refused by name.
#include <stdio.h>
#include <unistd.h>

#include "support/text.h"
#include "tests/unit/language/fixture.h"

// The middle is repeated, with each `#` its number and each `$` the next.
typedef struct repetition {
    const char *start, *middle;
    int count;
    const char *end, *message;
} repetition;

static const repetition excesses[] = {
    {"", "// A comment.\n", 80000, "", "larger than the limit of 1 MiB"},
    {"fn f = ", "(", 100000, "", "nests deeper than the limit of 200"},
    {"fn f = ", "-", 300, "1;", "nests deeper than the limit of 200"},
    {"fn f = 1", " + 1", 100000, ";", "nests deeper than the limit of 200"},
    {"pattern p(x) = x", " | x", 300, ";", "nests deeper than the limit of 200"},
    {"", "fn f# = f$;", 1000, "fn f1000 = 1;", "nests deeper than the limit of 400"},
    {"", "fn f# = f$ + f$;", 40, "fn f40 = 1;", "more parts than the limit of 1000000"},
    {"", "pattern p#(x) = p$(x) | p$(x);", 40, "pattern p40(x) = Neg(x);",
     "more steps than the limit of 20000"},
    {"rule r {", "for A# in (Neg, Abs);", 11, "match A0(_); }", "stands at most 1024 times"},
    {"op A(", "a#: int, ", 33, ") -> (y: T);", "at most 32 each of parameters"},
    {"", "op A since $ (a#: int) -> (y: T);", 33, "", "have more than 32 parameters"},
    {"", "op A since $ () -> (y: T);", 65, "", "more versions than the limit of 64"},
    {"", "phase p#;", 256, "", "more phases than the limit of 256"},
};

static const rw_pack *compile_repetition(repetition parts) {
    static char buffer[4 << 20];
    rw_text text = rw_text_over(buffer, sizeof buffer);
    rw_text_add(&text, parts.start);
    for (int i = 0; i < parts.count; i++) {
        for (const char *at = parts.middle; *at; at++) {
            if (*at == '#' || *at == '$')
                rw_text_format(&text, "%d", i + (*at == '$'));
            else
                rw_text_add(&text, (char[]){*at, '\0'});
        }
    }
    rw_text_add(&text, parts.end);
    ck_assert_uint_lt(text.length, sizeof buffer);
    return compile_rules(buffer);
}

START_TEST(refuses_excess) {
    ck_assert(!compile_repetition(excesses[_i]));
    assert_contains(error.message, excesses[_i].message);
    ck_assert_int_eq(error.status, RW_ERROR_LIMIT);
    ck_assert_uint_lt(strlen(diagnostics()), 1500);
}
END_TEST

START_TEST(compiles_a_long_pasted_graph) {
    const rw_pack *pack = compile_repetition(
        (repetition){"rule r { match {", "t$: f32[B, 4] = Neg(t#);", 1000, "} }", NULL});
    ck_assert_str_eq(diagnostics(), "");
    ck_assert_uint_eq(pack->steps->nodes_left, 1000);
}
END_TEST

START_TEST(bounds_the_diagnostics) {
    ck_assert(!compile_repetition((repetition){"", "fn f# = unknown;\n", 1000, "", NULL}));
    assert_contains(diagnostics(), "t.rw:21:");
    assert_contains(diagnostics(), "too many errors; stopping here\n");
    ck_assert(!strstr(diagnostics(), "t.rw:22:"));
    ck_assert(compile_repetition(
        (repetition){"", "rule r# { match x - #; rewrite 0; }\n", 1000, "", NULL}));
    assert_contains(diagnostics(), "further warnings are not shown\n");
    ck_assert(!strstr(diagnostics(), "t.rw:52:"));
}
END_TEST

START_TEST(refuses_too_many_files) {
    for (int i = 0; i <= 256; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d.rw", i);
        rw_compiler_add_text(compiler, name, "", 0);
    }
    ck_assert(!rw_compiler_run(compiler, &error));
    assert_contains(error.message, "more files than the limit of 256");
}
END_TEST

START_TEST(refuses_a_long_chain_of_imports) {
    const char *folder = new_folder();
    char paths[34][256];
    for (int i = 0; i < 34; i++) {
        snprintf(paths[i], sizeof paths[i], "%s/f%d.rw", folder, i);
        FILE *out = fopen(paths[i], "w");
        fprintf(out, "import f%d;", i + 1);
        fclose(out);
    }
    rw_compiler_add_file(compiler, paths[0]);
    const rw_pack *pack = rw_compiler_run(compiler, &error);
    for (int i = 0; i < 34; i++)
        unlink(paths[i]);
    rmdir(folder);
    ck_assert(!pack);
    assert_contains(error.message, "f32.rw:1:8: error[limit]: imports nest deeper than the limit");
}
END_TEST

Suite *test_suite(void) {
    TCase *tests;
    Suite *suite = new_suite("limits", &tests);
    add_table_test(tests, refuses_excess, excesses);
    tcase_add_test(tests, compiles_a_long_pasted_graph);
    tcase_add_test(tests, bounds_the_diagnostics);
    tcase_add_test(tests, refuses_too_many_files);
    tcase_add_test(tests, refuses_a_long_chain_of_imports);
    return suite;
}
