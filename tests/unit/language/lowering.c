// The tables that rules become.
#include "tests/unit/language/fixture.h"

typedef struct lowering_case {
    const char *source, *listing;
} lowering_case;

static const lowering_case patterns[] = {
    {"rule r { match Neg(Neg(x)); }",
     "node $0 Neg $1 0; param $1 0 $2; node $2 Neg $3 0; param $3 0 $4; present $4; unify $4 x; "
     "others $3 1; others $1 1; accept"},
    {"rule r { match x * 2; }",
     "node $0 Mul $1 0; pair $1 $2 $3; equal $3 2; present $2; unify $2 x; others $1 3; accept"},
    {"rule r { match x * x; }", "node $0 Mul $1 0; param $1 0 $2; present $2; unify $2 x; param $1 "
                                "1 $3; present $3; unify $3 x; others $1 3; accept"},
    {"rule r { match Max(a, -1.5); }", "node $0 Max $1 0; pair $1 $2 $3; equal $3 -1.5f; present "
                                       "$2; unify $2 a; others $1 1; accept"},
    {"rule r { match Pow(_, ~sqrt(2)); }",
     "node $0 Pow $1 0; param $1 1 $3; ~equal $3 (sqrt 2); others $1 3; accept"},
    {"rule r { match Transpose(_, perm = [1, 0]); }",
     "node $0 Transpose $1 0; param $1 1 $3; equal $3 (list 1 0); others $1 3; accept"},
    {"rule r { match Conv(_, _, b: const?, ..rest); }",
     "node $0 Conv $1 0; param $1 2 $4; unify $4 b; if_none $4 5; constant $4; rest $1 7 $6; unify "
     "$6 rest; accept"},
    {"rule r { match Clip(_, Abs(lo)?, .._); }",
     "node $0 Clip $1 0; param $1 2 $3; if_none $3 8; node $3 Abs $4 0; param $4 0 $5; present $5; "
     "unify $5 lo; others $4 1; accept"},
    {"rule r { match keep Relu(_) | Abs(_); }", "choice 4; keep node $0 Relu $1 0; others $1 1; "
                                                "jump 6; node $0 Abs $3 0; others $3 1; accept"},
    {"rule r { match Relu(x: T[B, ..., 4]); }",
     "node $0 Relu $2 0; param $2 0 $3; present $3; unify $3 x; type $3 $5; unify $5 T; shape $3 "
     "$7; list $7 2 $8 1; item $8 0 $9 0; unify $9 B; item $8 0 $10 1; equal $10 4; others $2 1; "
     "accept"},
    {"rule r { match Concat(a..., Neg(b), c..., .._); }",
     "node $0 Concat $1 0; param $1 0 $2; list $2 1 $3 1; split $3 $4 $5 1; unify $4 a; item $5 0 "
     "$7 0; node $7 Neg $8 0; param $8 0 $9; present $9; unify $9 b; others $8 1; sublist $5 1 $11 "
     "0; unify $11 c; accept"},
    {"rule r { match Sub(_: [N * 2], _: [N]); }",
     "node $0 Sub $2 0; param $2 0 $3; present $3; shape $3 $6; param $2 1 $4; present $4; shape "
     "$4 $8; list $8 1 $9 0; item $9 0 $10 0; unify $10 N; others $2 3; equal $6 (list (* N 2)); "
     "accept"},
    {"rule r { match Sub(_: [(N + 1) | 0], _: [N]); }",
     "node $0 Sub $2 0; param $2 0 $3; present $3; shape $3 $6; list $6 1 $7 0; item $7 0 $8 0; "
     "choice 9; let (bool 1) $9; jump 10; equal $8 0; param $2 1 $4; present $4; shape $4 $11; "
     "list $11 1 $12 0; item $12 0 $13 0; unify $13 N; others $2 3; if_none $9 19; equal $8 (+ N "
     "1); accept"},
    {"rule r { match Div(1 / D, _: [D]); }",
     "node $0 Div $2 0; param $2 0 $3; param $2 1 $4; present $4; shape $4 $6; list $6 1 $7 0; "
     "item $7 0 $8 0; unify $8 D; others $2 3; equal $3 (/ 1 D); accept"},
    {"pattern twice(x) = x + x; rule r { match twice(Neg(a)); }",
     "node $0 Add $2 0; param $2 0 $3; present $3; unify $3 $1; param $2 1 $4; present $4; unify "
     "$4 $1; others $2 3; node $1 Neg $5 0; param $5 0 $6; present $6; unify $6 a; others $5 1; "
     "accept"},
    {"pattern number(n) = { c: const; let n = value(c); c }; rule r { match Sub(_, number(2)); }",
     "node $0 Sub $1 0; param $1 1 $3; present $3; unify $3 $5; constant $5; let (value $5) $6; "
     "unify $6 $4; equal $4 2; others $1 3; accept"},
    {"rule r { match { t = Neg(_); Abs(t) | Relu(_) } }",
     "choice 7; node $0 Abs $1 0; param $1 0 $2; present $2; unify $2 t; others $1 1; jump 9; node "
     "$0 Relu $4 0; others $4 1; if_none t 12; node t Neg $6 0; others $6 1; accept"},
    {"rule r { match { u = Neg(_); t = Exp(u); Sub(u, _) | Abs(t) } }",
     "choice 7; node $0 Sub $1 0; param $1 0 $2; present $2; unify $2 u; others $1 3; jump 12; "
     "node $0 Abs $5 0; param $5 0 $6; present $6; unify $6 t; others $5 1; if_none t 18; node t "
     "Exp $8 0; param $8 0 $9; present $9; unify $9 u; others $8 1; if_none u 21; node u Neg $10 "
     "0; others $10 1; accept"},
    {"rule r { match { t = Neg(_); Abs(keep t) } }",
     "node $0 Abs $1 0; param $1 0 $2; present $2; unify $2 t; others $1 1; keep node t Neg $4 0; "
     "others $4 1; accept"},
    {"rule r { match { _, b = Split(_, .._); Abs(b) } }",
     "node $0 Abs $1 0; param $1 0 $2; present $2; unify $2 b; others $1 1; node b Split $4 1; "
     "result $4 0 $5 2; result $4 1 $7 2; unify $7 b; accept"},
    {"rule r { match y, mask = Dropout(_); }",
     "node $0 Dropout $1 0; result $1 0 $2 0; unify $2 y; result $1 1 $4 0; unify $4 mask; others "
     "$1 1; accept"},
    {"rule r { match { b = Abs(Neg(x)); Relu(x) } }",
     "node $0 Relu $1 0; param $1 0 $2; present $2; unify $2 x; others $1 1; user x Neg $4 0; user "
     "$4 Abs $5 0; unify $5 b; node $5 Abs $7 0; param $7 0 $8; node $8 Neg $9 0; param $9 0 $10; "
     "present $10; unify $10 x; others $9 1; others $7 1; accept"},
    {"pattern either(x) = Neg(x) | Abs(x); rule r { match { b = either(x); Relu(x) } }",
     "node $0 Relu $1 0; param $1 0 $2; present $2; unify $2 x; others $1 1; choice 9; user x Neg "
     "$4 0; unify $4 $5; jump 11; user x Abs $6 0; unify $6 $5; unify $5 b; choice 19; node $5 Neg "
     "$8 0; param $8 0 $9; present $9; unify $9 x; others $8 1; jump 24; node $5 Abs $10 0; param "
     "$10 0 $11; present $11; unify $11 x; others $10 1; accept"},
    {"assumption a; rule r { match Neg(x); let n = rank(x); where n > 1 else \"flat\"; assume a; }",
     "node $0 Neg $1 0; param $1 0 $2; present $2; unify $2 x; others $1 1; let (rank x) n; guard "
     "(where 'flat' (> n 1)); guard (assume 'a'); accept"},
};

static const lowering_case rewrites[] = {
    {"rule r { match Neg(x); rewrite 0 - x * 2; }",
     "(replace $0 (node Sub 1 (arg 0 0) (arg 1 (node Mul 1 (arg 0 x) (arg 1 2)))))"},
    {"rule r { match Neg(x); rewrite Concat(x, [x, x]..., axis = -1); }",
     "(replace $0 (node Concat 1 (arg 0 (list x (spread (list x x)))) (arg 1 -1)))"},
    {"rule r { match Conv(x, w, b?, ..rest); rewrite Conv(x, fold(-w), b ?? 0, ..rest); }",
     "(replace $0 (node Conv 1 (arg 0 x) (arg 1 (fold (node Neg 1 (arg 0 w)))) (arg 2 (?? b 0)) "
     "(rest rest)))"},
    {"fn half(a) = a / 2; rule r { match Neg(x: [N]); rewrite half(x) * half(N) * half(1.0); }",
     "(replace $0 (node Mul 1 (arg 0 (node Mul 1 (arg 0 (block (let $8 x) (node Div 1 (arg 0 $8) "
     "(arg 1 2)))) (arg 1 (block (let $9 N) (/ $9 2))))) (arg 1 (block (let $10 1f) (/ $10 (float "
     "2))))))"},
    {"rule r { match y, m = Dropout(x); rewrite { y, m = if offered(Gelu) then Dropout(x) else [x, "
     "x]; } }",
     "(block (let $8 (if (offered Gelu) (node Dropout 3 (arg 0 x)) (list x x))) (let $9 ([] $8 0)) "
     "(replace y $9) (let $10 ([] $8 1)) (replace m $10))"},
    {"rule r { match Neg(x); rewrite { a, _ = Split(x); b, _ = Dropout(a); b } }",
     "(replace $0 (block (let $4 (node Split 3 (arg 0 x))) (let $5 ([] $4 0)) (let $6 (list (node "
     "Dropout 1 (arg 0 $5)))) (let $7 ([] $6 0)) $7))"},
    {"assumption n: int; extern fn ok(t); rule r { match Neg(x); rewrite { where ok(x); Reshape(x, "
     "[d + n for d in shape(x)[1:] if d > 0]) | x } }",
     "(replace $0 (block (where (host 'ok' x)) (first (node Reshape 1 (arg 0 x) (arg 1 (for $4 "
     "([:] (shape x) 1 9223372036854775807) (+ $4 (setting 'n')) (> $4 0)))) x)))"},
    {"rule r { match Neg(_); rewrite [-9223372036854775808]; }",
     "(replace $0 (list -9223372036854775808))"},
};

static const rw_pack *lower(const char *source) {
    const rw_pack *pack = compile_rules(source);
    ck_assert_str_eq(diagnostics(), "");
    return pack;
}

static const char *op_name(const rw_pack *pack, rw_index op) {
    return pack->strings[pack->ops[op].name];
}

START_TEST(lowers_pattern) {
    const rw_pack *pack = lower(patterns[_i].source);
    ck_assert_str_eq(list_steps(pack, pack->forms), patterns[_i].listing);
}
END_TEST

START_TEST(lowers_rewrite) {
    const rw_pack *pack = lower(rewrites[_i].source);
    ck_assert_str_eq(list_expr(pack, pack->forms, pack->rewrites->expr), rewrites[_i].listing);
}
END_TEST

START_TEST(finds_roots_and_counts_nodes) {
    const rw_pack *pack = lower("pattern cast(x) = Cast(x, to = _) | x;"
                                "rule r { match cast(Neg(Abs(_))); }");
    rw_range roots = pack->forms->roots;
    ck_assert_uint_eq(roots.count, 2);
    ck_assert_str_eq(op_name(pack, pack->indices[roots.first]), "Cast");
    ck_assert_str_eq(op_name(pack, pack->indices[roots.first + 1]), "Neg");
    ck_assert_uint_eq(pack->steps[0].nodes_left, 2);
    ck_assert_uint_eq(pack->steps[1].nodes_left, 3);
    ck_assert_uint_eq(pack->ops_count, 3);
}
END_TEST

START_TEST(makes_a_form_for_each_choice_of_operators) {
    const rw_pack *pack = lower("rule r { for A in (Neg, Abs); for B in (Exp, Log, Erf);"
                                "match A(B(x)); rewrite B(A(x)); }");
    ck_assert_uint_eq(pack->rules->forms.count, 6);
    ck_assert_str_eq(list_expr(pack, &pack->forms[5], pack->rewrites[5].expr),
                     "(replace $0 (node Erf 1 (arg 0 (node Abs 1 (arg 0 x)))))");
}
END_TEST

START_TEST(points_a_step_at_what_it_tests) {
    const rw_pack *pack = lower("rule r {\n\tmatch Softmax(_, axis = -1);\n}");
    ck_assert_int_eq(pack->steps[2].kind, RW_STEP_EQUAL);
    const rw_table_span *span = &pack->spans[pack->steps[2].span];
    ck_assert_str_eq(pack->strings[span->file], "t.rw");
    ck_assert_uint_eq(span->line, 3);
    ck_assert_str_eq(pack->strings[span->text] + span->start, "-1);");
    ck_assert_uint_eq(span->width, 2);
}
END_TEST

START_TEST(describes_rules_and_orders_phases) {
    const rw_pack *pack = lower("rule first { match Neg(_); }\n"
                                "phase late; phase early before late always; phase late;\n"
                                "/// One.\n///\n/// Two.\n"
                                "rule second { match Abs(_); off \"why\"; preserves shape; }");
    ck_assert_uint_eq(pack->phases_count, 3);
    ck_assert_str_eq(pack->strings[pack->phases[1].name], "early");
    ck_assert(pack->phases[0].always && pack->phases[1].always && !pack->phases[2].always);
    const rw_table_rule *first = &pack->rules[0], *second = &pack->rules[1];
    ck_assert(first->phase == 0 && first->off == RW_NO_INDEX && !first->flags);
    ck_assert(second->phase == 2 && second->flags == 0);
    rw_range steps = pack->forms[second->forms.first].steps;
    ck_assert(pack->steps[steps.first + steps.count - 1].flags == RW_STEP_PRESERVES_SHAPE);
    ck_assert_str_eq(pack->strings[second->doc], "One.\n\nTwo.");
    ck_assert_str_eq(pack->strings[second->off], "why");
    ck_assert_str_eq(pack->strings[second->group], "t");
}
END_TEST

START_TEST(gives_a_parameter_one_key_in_all_versions) {
    const rw_pack *pack =
        lower("target fast; domain acme = \"com.acme\" version 9;"
              "op acme.A since 2 (x: T, axes: ints? as axes, n: int = 3) -> (y: like x);"
              "op acme.A since 5 (n: int, x: T, axes: i64? as axes) -> (y: T) where T: f16 | other;"
              "op acme.A since 1 until 3 for fast (x: T) -> (y: T);"
              "rule r { match acme.A(_, [0]); }");
    const rw_table_version *versions = pack->versions;
    ck_assert_str_eq(pack->strings[pack->ops->domain], "com.acme");
    ck_assert_str_eq(pack->strings[pack->ops->alias], "acme");
    ck_assert(versions[0].until == 4 && versions[1].until == 9 && versions[2].until == 3);
    ck_assert_str_eq(pack->strings[versions[2].target], "fast");
    const rw_table_param *old = &pack->params[versions[0].params.first];
    const rw_table_param *new = &pack->params[versions[1].params.first];
    ck_assert(old[1].kind == RW_PARAM_INTS && new[1].kind == RW_PARAM_OPERAND);
    ck_assert(old[1].key == new[1].key &&old[2].key == new[2].key);
    ck_assert_str_eq(list_expr(pack, NULL, old[2].extra), "3");
    ck_assert_uint_eq(new[0].types, 1U << RW_F16 | 1U);
    const rw_table_param *result = &pack->params[versions[0].results.first];
    ck_assert(result->extra == 0 && result->group == old[0].group && result->group);
}
END_TEST

START_TEST(expands_the_private_operators_in_use) {
    const rw_pack *pack = lower("private op Square(x: T, k: int = 2) -> (y: like x) = x * k;"
                                "private op Fourth(x: T) -> (y: like x) = Square(Square(x));"
                                "private op Spare(x: T) -> (y: like x) = x;"
                                "rule r { match Neg(x); rewrite Fourth(x); }");
    ck_assert_uint_eq(pack->rules_count, 3);
    const rw_table_rule *rule = &pack->rules[2];
    const rw_table_form *form = &pack->forms[rule->forms.first];
    ck_assert_str_eq(pack->strings[rule->name], "expand_Square");
    ck_assert_uint_eq(rule->flags, RW_RULE_EXPANSION | RW_RULE_PRESERVES_SHAPE);
    ck_assert_str_eq(pack->strings[pack->ops[pack->indices[form->roots.first]].domain],
                     "rewire.private.t");
    ck_assert_str_eq(list_steps(pack, form),
                     "node $0 Square $1 0; param $1 0 x; param $1 1 k; accept");
}
END_TEST

START_TEST(lowers_examples_on_request) {
    const char *text = "import onnx; target fast; assumption n: int; rule r { match Neg(_);"
                       "fires (x: f32[N, _, 2], w: const i64) { Reshape(x, [N, -1]) }"
                       "refuses opset 13 target fast assume n = 4 (x: f32[]) { [x, -x] } }";
    const rw_pack *pack = compile(text);
    const rw_table_example *fires = &pack->examples[0], *refuses = &pack->examples[1];
    ck_assert_str_eq(list_expr(pack, NULL, fires->expr),
                     "(block (let $0 (input 'x' 0 f32 (list 'N' (none) 2))) "
                     "(let $1 ([] (shape $0) 0)) (let $2 (input 'w' 1 i64 (none))) "
                     "(block (node Reshape 1 (arg 0 $0) (arg 1 (list $1 -1)))))");
    ck_assert(fires->fires && fires->opset == 18 && !refuses->fires && refuses->opset == 13);
    ck_assert_str_eq(pack->strings[fires->target], "onnx");
    ck_assert_str_eq(pack->strings[refuses->target], "fast");
    ck_assert_str_eq(pack->strings[pack->indices[refuses->assumptions.first]], "n=4");

    rw_compiler_keep_examples(compiler, false);
    pack = rw_compiler_run(compiler, NULL);
    ck_assert(!pack->examples_count && !pack->rules->examples.count);
    ck_assert_uint_eq(pack->ops_count, 1);
}
END_TEST

Suite *test_suite(void) {
    TCase *tests;
    Suite *suite = new_suite("lowering", &tests);
    add_table_test(tests, lowers_pattern, patterns);
    add_table_test(tests, lowers_rewrite, rewrites);
    tcase_add_test(tests, finds_roots_and_counts_nodes);
    tcase_add_test(tests, makes_a_form_for_each_choice_of_operators);
    tcase_add_test(tests, points_a_step_at_what_it_tests);
    tcase_add_test(tests, describes_rules_and_orders_phases);
    tcase_add_test(tests, gives_a_parameter_one_key_in_all_versions);
    tcase_add_test(tests, expands_the_private_operators_in_use);
    tcase_add_test(tests, lowers_examples_on_request);
    return suite;
}
