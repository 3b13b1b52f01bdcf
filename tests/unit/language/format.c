// The formatter's layout, and that it changes nothing else.
#include "dsl/format.h"

#include <stdlib.h>

#include "compiler/program/shipped.h"
#include "tests/unit/language/fixture.h"

static const char *const layouts[][2] = {
    {"", ""},
    {"set s=f16|ort . A;fn f(a,b=-1)=[g(a . x,.. m)for a,b in[1],c if a];",
     "set s = f16 | ort.A; fn f(a, b = -1) = [g(a.x, ..m) for a, b in [1], c if a];\n"},
    {"rule r {\nmatch a,b ...=F(x);\ntunable;\nmatch{x}\ntunable  n;\ntolerance "
     "0.1;\nfires(x:f32){\nx\n}->{\nx\n}\nfires(){x}->{x}\n}",
     "rule r {\n"
     "    match   a, b... = F(x);\n"
     "    tunable;\n"
     "    match { x }\n"
     "    tunable n;\n"
     "    tolerance 0.1;\n"
     "    fires   (x: f32) {\n"
     "        x\n"
     "    } -> {\n"
     "        x\n"
     "    }\n"
     "    fires   () { x } -> { x }\n"
     "}\n"},
    {"\xef\xbb\xbf\r\n\r\nimport  onnx ;// é \t\r\n\r\n\r\n\t/// Doc.\r\nfn f=1;",
     "import onnx; // é\n\n/// Doc.\nfn f = 1;\n"},
    {"rule r{match Neg (x:const T [..., D]?,.. rest);rewrite-x*-1;}",
     "rule r { match Neg(x: const T[..., D]?, ..rest); rewrite -x * -1; }\n"},
    {"fn f(l)=[l [1 :- 1] ...,~ 2,ort . A(l? ?,b:[N])]??if(a)then[1]else(2);",
     "fn f(l) = [l[1:-1]..., ~2, ort.A(l? ?, b: [N])] ?? if (a) then [1] else (2);\n"},
    {"target a extends b{\nlacks A,b.C since 2;\nlimit(y=A(x,.._))where a\nelse\"c\";\n"
     "disable\"d\",\"e\" :\"f\";\n}\nop A(x:T [N,a ...] ?)->(y:f16|f32[N+1]);\nop A for a where "
     "T:f16;",
     "target a extends b {\n"
     "    lacks A, b.C since 2;\n"
     "    limit (y = A(x, .._)) where a\n"
     "        else \"c\";\n"
     "    disable \"d\", \"e\": \"f\";\n"
     "}\n"
     "op A(x: T[N, a...]?) -> (y: f16 | f32[N + 1]);\n"
     "op A for a where T: f16;\n"},
    {"op A since 2(x:T? ...)->(y:like x)where T:f16|f32;op B for t(x:T)->(y:T);",
     "op A since 2 (x: T?...) -> (y: like x) where T: f16 | f32; op B for t (x: T) -> (y: T);\n"},
    {"rule r {\nmatch {\n// Why.\nwhere a;\nt = f(a,\nb)\n+ c\n}\nlet n = 1;\nwhere a\nand b;\n"
     "preserves shape;\nrewrite G(\na,\nb\n);\nfires target t(x: f32,\ny: f32){\nx\n// Last.\n}\n}",
     "rule r {\n"
     "    match {\n"
     "        // Why.\n"
     "        where a;\n"
     "        t = f(a,\n"
     "              b)\n"
     "            + c\n"
     "    }\n"
     "    let     n = 1;\n"
     "    where   a\n"
     "            and b;\n"
     "    preserves shape;\n"
     "    rewrite G(\n"
     "        a,\n"
     "        b\n"
     "    );\n"
     "    fires   target t (x: f32,\n"
     "                      y: f32) {\n"
     "        x\n"
     "        // Last.\n"
     "    }\n"
     "}\n"},
};

static char *format(const char *text) {
    char *errors, *formatted = rw_format("t.rw", text, strlen(text), &errors);
    ck_assert_pstr_eq(errors, NULL);
    return formatted;
}

static const char *skip_space(const char *text) {
    return text + strspn(text, " \t\n");
}

static void assert_stable(const char *formatted) {
    char *again = format(formatted);
    ck_assert(strcmp(again, formatted) == 0);
    free(again);
}

START_TEST(lays_out) {
    char *formatted = format(layouts[_i][0]);
    ck_assert_str_eq(formatted, layouts[_i][1]);
    assert_stable(formatted);
    free(formatted);
}
END_TEST

START_TEST(changes_only_the_space_in_shipped_files) {
    for (const rw_shipped_source *source = rw_shipped_sources; source->stem; source++) {
        char *formatted = format(source->text);
        const char *before = skip_space(source->text), *after = skip_space(formatted);
        while (*before && *before == *after) {
            before = skip_space(before + 1);
            after = skip_space(after + 1);
        }
        ck_assert_msg(!*before && !*after, "%s differs at %.40s", source->stem, before);
        assert_stable(formatted);
        free(formatted);
    }
}
END_TEST

START_TEST(refuses_a_file_that_does_not_parse) {
    char *errors;
    ck_assert(!rw_format("t.rw", "rule {", 6, &errors));
    assert_contains(errors, "t.rw:1:6: error[syntax]: expected a name, found `{`\n");
    free(errors);
}
END_TEST

Suite *test_suite(void) {
    TCase *tests;
    Suite *suite = new_suite("format", &tests);
    add_table_test(tests, lays_out, layouts);
    tcase_add_test(tests, changes_only_the_space_in_shipped_files);
    tcase_add_test(tests, refuses_a_file_that_does_not_parse);
    return suite;
}
