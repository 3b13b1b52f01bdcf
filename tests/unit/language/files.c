// Imports, and files that are named more than once.
#include "tests/unit/language/fixture.h"

#define FOLDER "tests/unit/language/imports"

static const rw_pack *run_with(const char *name, const char *text) {
    rw_compiler_add_text(compiler, name, text, strlen(text));
    return rw_compiler_run(compiler, &error);
}

START_TEST(imports_all_but_rules_from_beside_a_file) {
    rw_compiler_add_file(compiler, FOLDER "/top.rw");
    const rw_pack *pack = rw_compiler_run(compiler, &error);
    ck_assert_uint_eq(pack->rules_count, 1);
    ck_assert_str_eq(pack->name, "top");
    ck_assert_str_eq(pack->strings[pack->spans[pack->steps->span].file], FOLDER "/middle.rw");
}
END_TEST

START_TEST(compiles_each_file_once) {
    rw_compiler_add_file(compiler, FOLDER "/top.rw");
    rw_compiler_add_file(compiler, FOLDER "/other/../top.rw");
    rw_compiler_add_file(compiler, FOLDER "/middle.rw");
    rw_compiler_add_file(compiler, "patterns/lib/onnx.rw");
    const rw_pack *pack = rw_compiler_run(compiler, &error);
    ck_assert_str_eq(diagnostics(), "");
    ck_assert_uint_eq(pack->rules_count, 2);
}
END_TEST

START_TEST(prefers_a_files_own_names) {
    rw_compiler_add_import_folder(compiler, FOLDER);
    const rw_pack *pack =
        run_with("t.rw", "import top; fn factor = 5; rule r { match _ - factor; }");
    assert_contains(list_steps(pack, pack->forms), " 5;");
}
END_TEST

START_TEST(refuses_a_name_from_two_imports) {
    rw_compiler_add_import_folder(compiler, FOLDER "/");
    rw_compiler_add_import_folder(compiler, FOLDER "/other");
    ck_assert(!run_with("t.rw", "import middle; import rival; fn f = factor;"));
    assert_contains(error.message, "`factor` is declared in both " FOLDER "/middle.rw and " FOLDER
                                   "/other/rival.rw");
}
END_TEST

START_TEST(sees_only_what_a_file_imports) {
    rw_compiler_add_file(compiler, FOLDER "/middle.rw");
    ck_assert(!run_with("t.rw", "rule r { match Neg(_); }"));
    assert_contains(error.message, "the standard ones come with `import onnx;`");
}
END_TEST

START_TEST(lets_a_file_share_a_shipped_name) {
    ck_assert(run_with("onnx.rw", "import onnx; rule r { match Neg(_); }"));
}
END_TEST

static const char *const bad_imports[][2] = {
    {"import ping;", "pong.rw:1:8: error[import]: imports form a cycle: " FOLDER "/ping.rw leads"},
    {"import onxn;", "t.rw:1:8: error[import]: there is no onxn.rw beside this file, in an import "
                     "folder or among the shipped files; did you mean `onnx`?"},
    {"import `other/rival`;", "error[import]: an import names a file, not a path"},
};

START_TEST(refuses_import) {
    rw_compiler_add_import_folder(compiler, FOLDER);
    ck_assert(!run_with("t.rw", bad_imports[_i][0]));
    assert_contains(error.message, bad_imports[_i][1]);
}
END_TEST

START_TEST(names_files_that_cannot_be_read) {
    rw_compiler_add_file(compiler, "no\nsuch.rw");
    rw_compiler_add_file(compiler, FOLDER);
    ck_assert(!rw_compiler_run(compiler, &error));
    ck_assert_int_eq(error.status, RW_ERROR_FILE);
    ck_assert_str_eq(diagnostics(),
                     "no\\x0asuch.rw: error[file]: cannot read the file: No such file or "
                     "directory\n" FOLDER ": error[file]: cannot read the file: Is a directory\n");
}
END_TEST

START_TEST(reports_a_compiler_that_could_not_be_made) {
    rw_compiler_add_file(NULL, "t.rw");
    ck_assert(!rw_compiler_run(NULL, &error));
    ck_assert_int_eq(error.status, RW_ERROR_MEMORY);
}
END_TEST

Suite *test_suite(void) {
    TCase *tests;
    Suite *suite = new_suite("files", &tests);
    tcase_add_test(tests, imports_all_but_rules_from_beside_a_file);
    tcase_add_test(tests, compiles_each_file_once);
    tcase_add_test(tests, prefers_a_files_own_names);
    tcase_add_test(tests, refuses_a_name_from_two_imports);
    tcase_add_test(tests, sees_only_what_a_file_imports);
    tcase_add_test(tests, lets_a_file_share_a_shipped_name);
    add_table_test(tests, refuses_import, bad_imports);
    tcase_add_test(tests, names_files_that_cannot_be_read);
    tcase_add_test(tests, reports_a_compiler_that_could_not_be_made);
    return suite;
}
