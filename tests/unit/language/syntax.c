// Encodings, tokens, precedence, and how diagnostics are drawn.
#include <stdio.h>

#include "tests/unit/language/fixture.h"

static const char *const same_files[] = {
    "// é\nimport onnx_operators;\n\trule r { match Rleu(_); }\n",
    "// é\r\nimport onnx_operators;\r\n\trule r { match Rleu(_); }\r\n",
    "// é\rimport onnx_operators;\r\trule r { match Rleu(_); }\r",
    "\xef\xbb\xbf// é\nimport onnx_operators;\n\trule r { match Rleu(_); }",
};

START_TEST(reads_a_file_however_it_was_saved) {
    ck_assert(!compile(same_files[_i]));
    ck_assert_str_eq(diagnostics(), "t.rw:3:17: error[unknown-operator]: unknown operator `Rleu`; "
                                    "did you mean `Relu`?\n"
                                    "    3 |     rule r { match Rleu(_); }\n"
                                    "      |                    ^^^^\n");
}
END_TEST

#define BYTES(literal) literal, sizeof literal - 1

static const struct {
    const char *bytes;
    size_t size;
    const char *report;
} bad_files[] = {
    {BYTES("\xff\xfei\0m\0"), "t.rw: error[encoding]: the file is UTF-16; save it as UTF-8\n"},
    {BYTES("i\0m\0"), "t.rw:1:2: error[encoding]: the file has a NUL byte: it is binary or UTF-16, "
                      "not UTF-8 text\n    1 | i\\x00m\\x00\n      |  ^^^^\n"},
    {BYTES("// caf\xe9"), "t.rw:1:7: error[encoding]: byte 0xe9 is not UTF-8; save the file as "
                          "UTF-8\n    1 | // caf\\xe9\n      |       ^^^^\n"},
    {BYTES("fn f = \"é日本\" @;"), "t.rw:1:14: error[syntax]: unexpected character `@`\n"
                                   "    1 | fn f = \"é日本\" @;\n      |                ^\n"},
    {BYTES("fn f = \x1b;"), "t.rw:1:8: error[syntax]: unexpected character `\\x1b`\n"
                            "    1 | fn f = \\x1b;\n      |        ^^^^\n"},
    {BYTES("fn f = 1\nfn g = 2;"), "t.rw:1:9: error[syntax]: expected `;`, found `fn`\n"
                                   "    1 | fn f = 1\n      |         ^\n"},
    {BYTES("fn f = \"\\x00\";"),
     "t.rw:1:9: error[syntax]: the escapes are \\\", \\`, \\\\, \\n, \\t and \\x01 to \\xff\n"
     "    1 | fn f = \"\\x00\";\n      |         ^^\n"},
    {BYTES("fn f = \"a"), "t.rw:1:8: error[syntax]: this string is not closed on its line\n"
                          "    1 | fn f = \"a\n      |        ^^\n"},
    {BYTES("fn f = 1e999;"),
     "t.rw:1:8: error[syntax]: this number is too large for a 64-bit float\n"
     "    1 | fn f = 1e999;\n      |        ^^^^^\n"},
    {BYTES("fn f =\n"),
     "t.rw:1:7: error[syntax]: expected an expression, found the end of the file\n"
     "    1 | fn f =\n      |       ^\n"},
};

START_TEST(names_what_is_wrong_with_a_file) {
    ck_assert(!compile_bytes(bad_files[_i].bytes, bad_files[_i].size));
    ck_assert_str_eq(diagnostics(), bad_files[_i].report);
}
END_TEST

START_TEST(recovers_from_syntax_errors) {
    ck_assert(!compile("rule a { match Neg(x; rewrite x; }\n"
                       "rule b { match { t = *; Neg(t) } rewrite x +; }\n"
                       "fn f( = 1;\n"
                       "rule c { mtach x; }\n"));
    static const char *const places[] = {
        "t.rw:1:21:", "t.rw:2:22:", "t.rw:2:45:", "t.rw:3:7:", "t.rw:4:10:"};
    const char *at = diagnostics();
    for (size_t i = 0; i < sizeof places / sizeof *places; i++, at++) {
        at = strstr(at, "t.rw:");
        ck_assert_msg(at && strncmp(at, places[i], strlen(places[i])) == 0, "%s", diagnostics());
    }
    ck_assert(!strstr(at, "t.rw:"));
}
END_TEST

static const char *const expressions[][2] = {
    {"1 + 2 * 3 - 4 < 5 % 2", "(< (- (+ 1 (* 2 3)) 4) (% 5 2))"},
    {"not 1 in [1,] or true and false", "(or (not (in 1 (list 1))) (and (bool 1) (bool 0)))"},
    {"none ?? 1 + 2 == -[3][0]", "(== (?? (none) (+ 1 2)) (-x ([] (list 3) 0)))"},
    {"if true then false else 1 > 2", "(if (bool 1) (bool 0) (> 1 2))"},
    {"[1.5, 2e3, -inf][:-1] != []", "(!= ([:] (list 1.5f 2000f -inff) 0 -1) (list))"},
    {"\"\\\"\\\\\\x41\\t\" == \"//\"", "(== '\"\\A\t' '//')"},
};

START_TEST(parses_expression) {
    char text[256];
    snprintf(text, sizeof text, "rule r { match Neg(_); where %s; }", expressions[_i][0]);
    const rw_pack *pack = compile_rules(text);
    ck_assert_str_eq(diagnostics(), "");
    const rw_table_expr *where = &pack->exprs[pack->steps[2].b];
    ck_assert_str_eq(list_expr(pack, NULL, pack->indices[where->children.first]),
                     expressions[_i][1]);
}
END_TEST

static const char *const names[] = {
    "always", "as",        "assumption", "before",  "commutative", "domain", "extern", "fires",
    "fn",     "import",    "like",       "match",   "off",         "op",     "opset",  "pattern",
    "phase",  "preserves", "private",    "refuses", "rewrite",     "rule",   "shape",  "since",
    "target", "type",      "until",      "version", "`if`",        "`f32`",  "`_`",    "`a\\`b`",
};

START_TEST(takes_word_as_a_name) {
    char text[256];
    const char *name = names[_i];
    snprintf(text, sizeof text, "rule %s { match Neg(%s); rewrite %s; }", name, name, name);
    const rw_pack *pack = compile_rules(text);
    ck_assert_str_eq(diagnostics(), "");
    ck_assert_uint_eq(pack->forms->variables.count, 1);
}
END_TEST

START_TEST(takes_any_keyword_as_a_parameter) {
    ck_assert(compile_rules("op A(in: T, if: int, none: int) -> (else: like in);"
                            "rule r { match A(in = x, if = 1, none = none); rewrite x; }"));
}
END_TEST

START_TEST(compiles_an_empty_file) {
    const rw_pack *pack = compile_bytes(NULL, 0);
    ck_assert(!pack->rules_count && pack->phases_count == 1 && pack->targets_count == 1);
}
END_TEST

Suite *test_suite(void) {
    TCase *tests;
    Suite *suite = new_suite("syntax", &tests);
    add_table_test(tests, reads_a_file_however_it_was_saved, same_files);
    add_table_test(tests, names_what_is_wrong_with_a_file, bad_files);
    tcase_add_test(tests, recovers_from_syntax_errors);
    add_table_test(tests, parses_expression, expressions);
    add_table_test(tests, takes_word_as_a_name, names);
    tcase_add_test(tests, takes_any_keyword_as_a_parameter);
    tcase_add_test(tests, compiles_an_empty_file);
    return suite;
}
