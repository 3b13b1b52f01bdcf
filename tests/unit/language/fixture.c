#include "tests/unit/language/fixture.h"

#include <stdio.h>
#include <stdlib.h>

rw_compiler *compiler;
rw_error error;

static void free_compiler(void) {
    rw_compiler_free(compiler);
    compiler = NULL;
}

void start_compiler(void) {
    free_compiler();
    compiler = rw_compiler_new();
}

const rw_pack *compile_bytes(const char *bytes, size_t size) {
    start_compiler();
    rw_compiler_add_text(compiler, "t.rw", bytes, size);
    rw_compiler_keep_examples(compiler, true);
    return rw_compiler_run(compiler, &error);
}

const rw_pack *compile(const char *text) {
    return compile_bytes(text, strlen(text));
}

const rw_pack *compile_rules(const char *text) {
    char *file;
    ck_assert_int_ge(asprintf(&file, "import onnx_operators;\n%s", text), 0);
    const rw_pack *pack = compile(file);
    free(file);
    return pack;
}

const char *diagnostics(void) {
    return rw_compiler_diagnostics(compiler);
}

Suite *new_suite(const char *name, TCase **tests) {
    Suite *suite = suite_create(name);
    *tests = tcase_create(name);
    tcase_add_checked_fixture(*tests, start_compiler, free_compiler);
    suite_add_tcase(suite, *tests);
    return suite;
}
