// The C that rwc writes holds the same tables as the compiler makes in memory.
#include "tests/unit/language/emitted.h"
#include "tests/unit/language/fixture.h"

static const rw_pack *compile_source(void) {
    rw_compiler_add_file(compiler, "tests/unit/language/emitted.rw");
    const rw_pack *pack = rw_compiler_run(compiler, &error);
    ck_assert_str_eq(diagnostics(), "");
    return pack;
}

#define assert_same_rows(member)                                                                   \
    ck_assert_mem_eq(pack->member, emitted_pack.member, pack->member##_count * sizeof *pack->member)

START_TEST(has_the_same_rows) {
    const rw_pack *pack = compile_source();
    ck_assert_uint_eq(emitted_pack.abi, RW_TABLES_ABI);
    ck_assert_str_eq(emitted_pack.name, "emitted_pack");
#define X(type, member) ck_assert_uint_eq(pack->member##_count, emitted_pack.member##_count);
    RW_PACK_TABLES(X)
#undef X
    assert_same_rows(integers);
    assert_same_rows(floats);
    assert_same_rows(indices);
    assert_same_rows(spans);
    assert_same_rows(versions);
    assert_same_rows(ops);
    assert_same_rows(exprs);
    assert_same_rows(steps);
    assert_same_rows(variables);
    assert_same_rows(rewrites);
    assert_same_rows(forms);
    assert_same_rows(rules);
    assert_same_rows(phases);
    assert_same_rows(assumptions);
    assert_same_rows(targets);
    // These rows have padding.
    for (uint32_t i = 0; i < pack->params_count; i++) {
        const rw_table_param *a = &pack->params[i], *b = &emitted_pack.params[i];
        ck_assert_mem_eq(a, b, offsetof(rw_table_param, group) + 1);
        ck_assert(a->name == b->name && a->extra == b->extra && a->types == b->types);
    }
}
END_TEST

START_TEST(has_the_same_text_and_no_absolute_path) {
    const rw_pack *pack = compile_source();
    rw_index file = pack->spans[pack->rules->span].file;
    for (uint32_t i = 0; i < pack->strings_count; i++)
        if (i != file)
            ck_assert_str_eq(pack->strings[i], emitted_pack.strings[i]);
    ck_assert_str_eq(emitted_pack.strings[file], "emitted.rw");
    ck_assert_str_eq(emitted_pack.strings[emitted_pack.rules->name], "odd\n\x01\"name\\");
}
END_TEST

Suite *test_suite(void) {
    TCase *tests;
    Suite *suite = new_suite("emit", &tests);
    tcase_add_test(tests, has_the_same_rows);
    tcase_add_test(tests, has_the_same_text_and_no_absolute_path);
    return suite;
}
