// Each fault's message and caret, and the faults that must not be reported.
#include <stdio.h>

#include "tests/unit/language/fixture.h"

// The guillemets mark what the carets must stand under.
static const struct {
    const char *line, *headline;
} faults[] = {
    {"rule r { match «Rleu»(x); rewrite x; }",
     "error[unknown-operator]: unknown operator `Rleu`; did you mean `Relu`?"},
    {"rule r { match «LayerNorm»(x); rewrite x; }",
     "error[unknown-operator]: unknown operator `LayerNorm`; did you mean `LayerNormalization`?"},
    {"rule r { match «ort.Gelu»(x); rewrite x; }",
     "error[unknown-operator]: unknown operator `ort.Gelu`; those of ONNX Runtime come with "
     "`import ort;`"},
    {"rule r { match Softmax(x, «axsi» = 1); rewrite x; }",
     "error[unknown-parameter]: `Softmax` has no parameter `axsi`; did you mean `axis`?"},
    {"rule r { match Softmax(x, «dim» = 1); rewrite x; }",
     "error[unknown-parameter]: `Softmax` has no parameter `dim`; it has input, axis"},
    {"rule r { match Softmax(x, «1»); rewrite x; }",
     "error[arity]: `Softmax` takes at most 1 operand; attributes go by name"},
    {"rule r { match «Add(x)»; rewrite x; }", "error[arity]: `Add` needs its `B`"},
    {"rule r { match Softmax(axis = 1, «x»); rewrite x; }",
     "error[arity]: operands by position come before other arguments"},
    {"rule r { match Softmax(x, axis = 1, «axis = 1»); rewrite x; }",
     "error[duplicate]: `axis` is given twice"},
    {"rule r { match Neg(«x...»); }", "error[arity]: operand `X` of `Neg` is not variadic"},
    {"rule r { match Neg(input); rewrite «inptu»; }",
     "error[unbound]: nothing has bound `inptu` here; did you mean `input`?"},
    {"rule r { match Neg(x); where «rnak»(x) == 1; rewrite x; }",
     "error[unknown-name]: unknown function or sub-pattern `rnak`; did you mean `rank`?"},
    {"rule r { match Neg(x); where «rank(x, 1)» == 1; rewrite x; }",
     "error[arity]: `rank` takes 1 argument, not 2"},
    {"rule r { match Neg(x); where «rank(x)»; rewrite x; }",
     "error[kind]: expected a truth value, found an integer"},
    {"rule r { match Neg(x); where «x» > 0; rewrite x; }",
     "error[kind]: expected a number, found a tensor; `value(...)` reads a constant's"},
    {"rule r { match Neg(x); where x == «0»; rewrite x; }",
     "error[kind]: expected a tensor, found an integer"},
    {"rule r { match Softmax(x, axis = «0.5»); rewrite x; }",
     "error[kind]: expected an integer, found a float"},
    {"rule r { match ReduceSum(x, axes = «-1»); rewrite x; }",
     "error[kind]: expected a list of integers, found an integer"},
    {"rule r { match Cast(x, to = «1»); rewrite x; }",
     "error[kind]: expected an element type, found an integer"},
    {"rule r { match Softmax(x, axis = «Neg(_)»); rewrite x; }",
     "error[kind]: expected an integer, found a tensor"},
    {"rule r { match Softmax(x, axis = a: «const»); rewrite x; }",
     "error[kind]: only a tensor has a type, and this is an integer"},
    {"rule r { match Cast(_: [T], to = «T»); }",
     "error[kind]: `T` is an element type here, but an integer elsewhere"},
    {"rule r { match Neg(x); rewrite Softmax(x, axis = «\"last\"»); }",
     "error[kind]: expected an integer, found a string"},
    {"rule r { match Not(x: «f32»); rewrite x; }",
     "error[element-type]: the element type here must be bool, but this is f32"},
    {"rule r { match Sqrt(«Not(x)»); rewrite x; }",
     "error[element-type]: the element type here must be f32 | f16 | f64 | bf16, but this is bool"},
    {"rule r { match Neg(x: f32); rewrite Not(«x»); }",
     "error[element-type]: the element type here must be bool, but this is f32"},
    {"rule r { match Neg(x); where rank(«x + 1») == 1; rewrite x; }",
     "error[misplaced]: only a rewrite can make a node, as this `Add` does; `value(...)` reads a "
     "constant's number"},
    {"rule r { match Neg(x); where «true | false»; rewrite x; }",
     "error[misplaced]: `|` belongs in a pattern or a rewrite; conditions are joined by `or`"},
    {"rule r { match Neg(_); rewrite «_»; }",
     "error[misplaced]: `_` belongs in a pattern, but this is an expression"},
    {"pattern p(x) = Neg(x); rule r { match Neg(x); rewrite «p»(x); }",
     "error[misplaced]: `p` is a sub-pattern, but this is an expression"},
    {"rule r { match Neg(x); rewrite { «Abs(x)»; x } }",
     "error[misplaced]: this value is lost; name it, or make it the last in its block"},
    {"fn f(a) = «f(a)»;", "error[recursion]: `f` is defined in terms of itself"},
    {"pattern p(x) = Neg(«p(x)»);", "error[recursion]: `p` is defined in terms of itself"},
    {"private op «P»(x: T) -> (y: like x) = P(x);",
     "error[recursion]: `P` is defined in terms of itself"},
    {"rule r { match «x»; rewrite x; }",
     "error[root]: the root of a pattern must be an operator, in each of its alternatives"},
    {"rule r { match «Neg(x) | x»; rewrite x; }",
     "error[root]: the root of a pattern must be an operator, in each of its alternatives"},
    {"rule «r» { rewrite 1; }", "error[root]: this rule has no `match`"},
    {"rule r { «match» Neg(x); match Abs(x); rewrite x; }",
     "error[replacement]: this arm has no `rewrite`; to share one, join the patterns with `|`"},
    {"rule r { match Neg(x); rewrite x; match Abs(_); rewrite «x»; }",
     "error[unbound]: nothing has bound `x` here"},
    {"rule r { match Neg(x); rewrite x; match Abs(x); rewrite x; for «Op» in (Neg); }",
     "warning[unused]: no arm after this uses `Op`"},
    {"rule r { match Neg(x); rewrite x; «match» Neg(Abs(x)); rewrite x; }",
     "warning[hidden]: this arm of rule `r` is hidden by the arm of `r` at t.rw:2:10, which is "
     "tried first and matches all that it does"},
    {"rule r { match Max([Add(v, w) for w, v in «ws»]...); }",
     "error[arity]: expected 2 lists, one for each name"},
    {"rule r { match Neg(_); let l = [a for a in «[1], [2]»]; }",
     "error[arity]: expected 1 list, one for each name"},
    {"rule r { match [Sub(x, w) for «v» in vs]; }",
     "error[unbound]: the pattern before `for` never binds `v`"},
    {"rule r { match [«Neg(w)» for w in ws]; }", "error[disconnected]: siblings must read a tensor "
                                                 "that is sure to be bound and is not a constant"},
    {"rule r { match [Sub(x, w) for w in _]; rewrite x + «w»; }",
     "error[unbound]: nothing has bound `w` here"},
    {"rule r { match ys = [Sub(x, w) for w in _]; rewrite { «ys» = x; } }",
     "error[kind]: expected a list of tensors, found a tensor"},
    {"rule r { match «ys»... = Neg(_); }", "error[arity]: the results of `Neg` are not variadic"},
    {"rule r { match «ys»..., y = Split(_); }",
     "error[arity]: only the last name can take the remaining results"},
    {"rule r { match ys... = Split(x); rewrite { «ys»... = [x]; } }",
     "error[misplaced]: `...` names results in a pattern; `ys = results(Op(...), count)` makes "
     "them"},
    {"rule r { match Neg(x); rewrite results(«Abs(x)», 2)[0]; }",
     "error[kind]: expected an operator with variadic results, such as `Split`"},
    {"rule r { match Neg(_); tunable; «tunable a;» }",
     "error[duplicate]: a rule has at most one `tunable`"},
    {"rule r { match Neg(_); tolerance «2.0»; }", "error[declaration]: a tolerance is a share of "
                                                  "an output's largest magnitude, between 0 and 1"},
    {"rule r { match Neg(_); refuses (x: f32) { x } -> «{ x }» }",
     "error[misplaced]: only `fires` states a graph"},
    {"rule r { match Neg(_); fires (x: f32) { x } -> { Abs(«w: const f32[2]») } }",
     "error[misplaced]: in a stated graph, only `_: const T[...]` has a type"},
    {"set s = f16 | «Add»;", "error[kind]: a set has element types or operators, but not both"},
    {"set s = «float16»;",
     "error[unknown-name]: `float16` is no element type, operator or set; did you mean `f16`?"},
    {"set s = «Addd»;", "error[unknown-operator]: unknown operator `Addd`; did you mean `Add`?"},
    {"set «Wide» = f32;",
     "error[declaration]: a set's name starts in lower case, and is not that of a type"},
    {"set «floats» = f32;",
     "error[declaration]: a set's name starts in lower case, and is not that of a type"},
    {"set s = t; set t = «s»;", "error[recursion]: `s` is defined in terms of itself"},
    {"set s = f32; rule r { for Op in («s»); match Op(_); }",
     "error[kind]: `s` is a set of types, not of operators"},
    {"set s = Neg; rule r { match «s»(_); }",
     "error[kind]: a set cannot be called; `for Op in (s);` names each of its operators"},
    {"set s = Neg; rule r { match Neg(_: «s»); }",
     "error[kind]: expected an element type, found a list of strings"},
    {"fn f(a, b) = a + b; fn g = «f(b = 1)»;", "error[arity]: `f` needs its `a`"},
    {"fn f(a, b) = a + b; fn g = f(1, «a = 1»);", "error[duplicate]: `a` is given twice"},
    {"fn f(a, b) = a + b; fn g = f(a = 1, «2»);",
     "error[arity]: arguments by position come before the others"},
    {"fn f(scale) = scale; fn g = f(«scael» = 1);",
     "error[unknown-parameter]: `f` has no parameter `scael`; did you mean `scale`?"},
    {"pattern p(a = «1») = Neg(a);",
     "error[declaration]: only the parameters of a function with a body have defaults"},
    {"pattern p(bias) = Neg(bias); rule r { match p(..m); rewrite «m.bais»; }",
     "error[unbound]: the record `m` has no field `bais`; did you mean `bias`?"},
    {"pattern p(a) = Neg(a); fn f(b) = b; rule r { match p(..m); rewrite f(..«m»); }",
     "error[unbound]: the record `m` has no field `b`"},
    {"pattern p(a) = Neg(a); rule r { match p(..m); rewrite Neg(..«m»); }",
     "error[kind]: `m` is a record; read one of its fields, or pass it to a function"},
    {"fn f(X) = X; rule r { match Neg(..m); rewrite f(..«m»); }",
     "error[kind]: `m` is not a record, as `..` in the call of a sub-pattern binds"},
    {"rule r { match Neg(x); rewrite «x».a; }", "error[kind]: `x` is a tensor, not a record"},
    {"pattern p(a) = Neg(a); rule r { match p(..m) - «m»; }",
     "error[kind]: `m` is a tensor here, but a record elsewhere"},
    {"rule r { match { «a = Abs(b)»; Neg(x) } }",
     "error[disconnected]: the root does not lead to this, and it reads no tensor that is sure to "
     "be bound and is not a constant"},
    {"rule r { match { «a = Abs(w)»; Neg(w: const) } }",
     "error[disconnected]: the root does not lead to this, and it reads no tensor that is sure to "
     "be bound and is not a constant"},
    {"rule r { match { «z»: f32; Neg(x) } }",
     "error[disconnected]: `z` appears nowhere in the pattern"},
    {"rule r { match Neg(x); rewrite { «x» = Abs(x); } }",
     "error[replacement]: `x` cannot be replaced, as no matched node makes it; pick a new name"},
    {"rule r { match Neg(x); rewrite «{ _t = Abs(x); }» }",
     "error[replacement]: this replaces no root; end it with an expression, or assign to a root's "
     "name"},
    {"rule r { match y = Neg(x); rewrite { y = Abs(x); «x» } }",
     "error[replacement]: this replaces the root, which an assignment has already replaced"},
    {"rule r { match «a, b = Neg(x)»; }", "error[arity]: at most 1 result of `Neg` can be named"},
    {"rule r { match Neg(x); let «x» = 1; rewrite x; }",
     "error[duplicate]: `x` is already declared at t.rw:2:20"},
    {"rule r { match Neg(_); } rule «r» { match Abs(_); }",
     "error[duplicate]: `r` is already declared at t.rw:2:6"},
    {"fn f = 1; fn «f» = 2;", "error[duplicate]: `f` is already declared at t.rw:2:4"},
    {"assumption finite; rule r { match Neg(_); assume «finit»; }",
     "error[unknown-name]: unknown assumption `finit`; did you mean `finite`?"},
    {"assumption a; rule r { match Neg(_); where «a» > 1; }",
     "error[kind]: assumption `a` has no number; write `assume a;`"},
    {"assumption a: int; rule r { match Neg(_); fires «assume a» (x: f32) { -x } }",
     "error[kind]: assumption `a` takes a number"},
    {"rule r { match Neg(_); fires target «trt» (x: f32) { -x } }",
     "error[unknown-name]: unknown target `trt`"},
    {"rule r { match Neg(_); fires (x: «[2]») { -x } }",
     "error[kind]: an example's input needs an element type"},
    {"rule r { match Neg(_); fires (x: f32) «{ 1 }» }",
     "error[kind]: an example ends in a tensor or a list of tensors, but this is an integer"},
    {"phase fuse; phase mine before «fuze»;",
     "error[unknown-name]: unknown phase `fuze`; did you mean `fuse`?"},
    {"phase mine before «start»;", "error[declaration]: no phase runs before `start`"},
    {"op «acme».A(x: T) -> (y: T);", "error[unknown-name]: unknown domain `acme`"},
    {"op A(x: T, n: «itn») -> (y: T);",
     "error[unknown-name]: unknown type `itn`; did you mean `int`?"},
    {"op A(x: T, n: int as «axes») -> (y: T);",
     "error[declaration]: `axes` needs an `ints` attribute or one operand"},
    {"op A(«x: T...», z: T) -> (y: T);",
     "error[declaration]: only the last operand or result can be variadic"},
    {"op A(x: T) -> (y: like «z»);", "error[unknown-parameter]: there is no operand `z`"},
    {"op A(x: T, n: int = «0.5») -> (y: T);", "error[kind]: expected an integer, found a float"},
    {"op A(x: T, n: int = «opset()») -> (y: T);",
     "error[declaration]: a default is a literal, or a list of them"},
    {"op A since 3 «until 2» (x: T) -> (y: T);",
     "error[declaration]: this version ends before it starts"},
    {"private op «A»(x: T) -> (y: T);", "error[declaration]: a private operator needs a body"},
    {"target a extends «b»;", "error[unknown-name]: unknown target `b`"},
    {"target a extends onnx; target a extends «spec»;",
     "error[declaration]: `a` already extends `onnx`"},
    {"target a extends b; target b extends «a»;",
     "error[declaration]: `b` would be its own ancestor, or have more than the limit of 64"},
    {"target «a» { lacks Neg; }",
     "error[declaration]: a target with clauses must say what it extends, such as `extends onnx`"},
    {"target «spec»;", "warning[hidden]: this makes `spec` a copy of `onnx`, and hides the "
                       "built-in target of that name"},
    {"target onnx { «match» Neg(x); }",
     "error[syntax]: expected a clause, such as `lacks` or `limit`, found `match`"},
    {"target onnx { lacks «Neg since 14 until 13»; }",
     "error[declaration]: these opsets end before they start"},
    {"target onnx { «lowers Neg if lowered(Neg);» }",
     "error[recursion]: `lowers` cannot depend on `lowered`"},
    {"assumption n: int; target onnx { «limit Neg(_) where n > 1;» }",
     "error[misplaced]: a target cannot depend on an assumption"},
    {"phase p for «acme»;", "error[unknown-name]: unknown target `acme`"},
    {"op Neg for onnx where «U»: f32;", "error[unknown-name]: `Neg` has no type variable `U`"},
    {"op «Neg» where T: f32;",
     "error[declaration]: with no parameters, this must be `op NAME for TARGET where ...`"},
    {"target a; op A for a (x: T) -> (y: T); op «A» for onnx where T: f32;",
     "error[declaration]: no ancestor of `onnx` has `A` at these opsets"},
    {"op A(x: T, n: int«[2]») -> (y: T);",
     "error[declaration]: only a single tensor, with no `as`, can state a shape"},
    {"op A(x: T[a..., «b...»]) -> (y: T);",
     "error[declaration]: an operand's shape has at most one `...`"},
    {"op A(x: T) -> (y: T[«Rows»]);", "error[unbound]: nothing has bound `Rows` here"},
    {"op A(x: T) -> (y: T, z: T) = «Neg(x)»;",
     "error[kind]: the body of an operator with several results is a list of them"},
    {"op «A»(x: T) -> (y: T...) = x;", "error[declaration]: an operator with a body has no "
                                       "variadic result, and its first is not optional"},
    {"op «A»(x: T) -> (y: T) = A(x);", "error[recursion]: `A` is defined in terms of itself"},
    {"commutative op «A»(x: T) -> (y: T);",
     "error[declaration]: a commutative operator has two operands, or one that is variadic"},
    {"rule r { match Neg(_); rewrite «9223372036854775808»; }",
     "error[syntax]: this integer does not fit in 64 bits"},
    {"rule r { match x + «y»; rewrite x; }",
     "warning[unused]: `y` is never used; if that is meant, start its name with `_`"},
    {"rule r { match Neg(x); let «n» = 1; rewrite x; }",
     "warning[unused]: `n` is never used; if that is meant, start its name with `_`"},
    {"rule a { match Neg(x); rewrite x; } rule «b» { match Neg(Neg(y)); rewrite y; }",
     "warning[hidden]: rule `b` is hidden by `a` at t.rw:2:6, which is tried first and matches all "
     "that it does"},
    {"rule r { match Neg(x) «rewrite» x; }", "error[syntax]: expected `;`, found `rewrite`"},
    {"rule r { match Neg(x: «)»; }", "error[syntax]: expected a name, `const` or `[`, found `)`"},
    {"rule r { match Neg(x); where 1 < 2 «<» 3; }",
     "error[syntax]: expected the end of the comparison, found `<`"},
    {"rule «if» {}", "error[syntax]: expected a name, found `if`"},
    {"op A(x«)» -> (y: T);", "error[syntax]: expected `:`, found `)`"},
};

START_TEST(reports_fault) {
    const char *marked = faults[_i].line, *open = strstr(marked, "«"), *close = strstr(marked, "»");
    const char *part = open + strlen("«");
    int indent = (int)(open - marked), width = (int)(close - part);
    char line[256], carets[64] = {0}, expected[1024];
    snprintf(line, sizeof line, "%.*s%.*s%s", indent, marked, width, part, close + strlen("»"));
    snprintf(expected, sizeof expected, "t.rw:2:%d: %s\n    2 | %s\n      | %*s%s\n", indent + 1,
             faults[_i].headline, line, indent, "", (char *)memset(carets, '^', (size_t)width));
    bool compiles = compile_rules(line);
    ck_assert_str_eq(diagnostics(), expected);
    ck_assert_int_eq(compiles, faults[_i].headline[0] == 'w');
}
END_TEST

START_TEST(shows_the_call_that_leads_to_a_fault) {
    ck_assert(!compile_rules("fn f(t) = rank(t);\n"
                             "rule r { match Neg(_); where f(1) == 1; }"));
    ck_assert_str_eq(diagnostics(), "t.rw:2:16: error[kind]: expected a tensor, found an integer\n"
                                    "    2 | fn f(t) = rank(t);\n"
                                    "      |                ^\n"
                                    "t.rw:3:30: note: reached from here\n"
                                    "    3 | rule r { match Neg(_); where f(1) == 1; }\n"
                                    "      |                              ^^^^\n");
    ck_assert_int_eq(error.status, RW_ERROR_RULES);
    ck_assert_str_eq(error.message, "t.rw:2:16: error[kind]: expected a tensor, found an integer");
}
END_TEST

START_TEST(reports_the_faults_of_every_rule_and_example) {
    const char *text =
        "import onnx; rule a { match Rleu(_); } rule b { match Neg(_); rewrite z;"
        "fires (x: f32) { Sqtr(x) } } pattern p(x, y) = Neg(x); rule c { match p(_, _); }";
    rw_compiler_add_text(compiler, "u.rw", text, strlen(text));
    ck_assert(!rw_compiler_run(compiler, NULL));
    assert_contains(diagnostics(), "`Rleu`");
    assert_contains(diagnostics(), "`z`");
    assert_contains(diagnostics(), "`Sqtr`");
    assert_contains(diagnostics(), "`p` never binds its parameter `y`");
}
END_TEST

static const char *const hidden[] = {
    "rule a { match x + y; rewrite x - y; } rule b { match Neg(p) + 2; rewrite p; }",
    "rule a { match x * 2; rewrite x + x; } rule b { match 2 * (y: f32[N]); rewrite y; }",
    "rule a { match Erf(x); rewrite Gelu(x); } rule b { match Erf(y); rewrite Gelu(y); }",
    "rule a { match Neg(x) | Abs(x); rewrite x; } rule b { match Abs(y); where true; rewrite y; }",
    "rule a { match Elu(x, .._); rewrite x; } rule b { match Elu(y, alpha = 2.0); rewrite y; }",
    ("rule a { match { t = Neg(x); Abs(t) } rewrite x; }"
     "rule b { match { u = Neg(y); Abs(u) } rewrite y; }"),
};

START_TEST(warns_of_hidden_rule) {
    ck_assert(compile_rules(hidden[_i]));
    assert_contains(diagnostics(), "warning[hidden]: rule `b` is hidden by `a` at t.rw:2:6");
}
END_TEST

static const char *const sound[] = {
    "rule a { match Neg(Neg(x)); rewrite x; } rule b { match Neg(y); rewrite y; }",
    "rule a { match Neg(x); where rank(x) == 1; rewrite x; } rule b { match Neg(y); rewrite y; }",
    "rule a { match Neg(x); off \"no\"; rewrite x; } rule b { match Neg(y); rewrite y; }",
    "rule a { match Neg(x); rewrite x; } phase later; rule b { match Neg(y); rewrite y; }",
    "rule a { match Neg(x); } rule b { match Neg(y); rewrite y; }",
    "rule a { match x - x; rewrite x; } rule b { match y - _; rewrite y; }",
    "rule a { match x - x; rewrite x; } rule b { match y - z; rewrite y + z; }",
    "rule a { match x - 1; rewrite x; } rule b { match 1 - y; rewrite y; }",
    "rule a { match Neg(x: f32); rewrite x; } rule b { match Neg(y: T); rewrite y; }",
    "rule a { match Neg(x: const); rewrite x; } rule b { match Neg(y: f32); rewrite y; }",
    "rule a { match Erf(x); rewrite Gelu(x); } rule b { match Erf(y); rewrite y; }",
    "rule a { match Neg(Abs(x)); rewrite x; } rule b { match Neg(keep Abs(y)); rewrite y; }",
    "rule a { match Clip(_, lo); rewrite lo; } rule b { match Clip(y, _); rewrite y; }",
    "rule a { match Sum(x); rewrite x; } rule b { match Sum(y...); rewrite y[0]; }",
    "rule a { match Neg(x); rewrite { where rank(x) > 1; x } } rule b { match Neg(y); rewrite y; }",
    "rule r { match Cast(x: T[B, rest...], to = To) + _other; rewrite x; }",
    "pattern cast(x) = Not(x) | Cast(x, to = _); rule r { match Sqrt(cast(x)); rewrite x; }",
    "fn rank(t) = 1; rule r { match Neg(len); where rank(2) < len(shape(len)); rewrite len; }",
    "fn f(m) = g(..m) + m.b; fn g(a, c = a) = c; pattern p(m) = q(..m); pattern q(a) = Neg(a);",
    "rule r { match Neg(set) + tunable; rewrite set * tunable; }",
    "rule r { match Sum([x for x in xs]...) + Sum(xs...) + Reshape(_, [d * 2 for d in [1]]); }",
    // A printed graph.
    ("rule r { match { t7: f32[batch, seq, 576] = ReduceMean(`a.0`: f32[batch, past + seq, 576],"
     "axes = [1]); t8: f32[batch, seq, 576] = (w: const f32[576]) * t7; t8 + (_p: f32[past]); } }"),
};

START_TEST(says_nothing_of_sound_rules) {
    const rw_pack *pack = compile_rules(sound[_i]);
    ck_assert_str_eq(diagnostics(), "");
    ck_assert(pack);
}
END_TEST

Suite *test_suite(void) {
    TCase *tests;
    Suite *suite = new_suite("checks", &tests);
    add_table_test(tests, reports_fault, faults);
    tcase_add_test(tests, shows_the_call_that_leads_to_a_fault);
    tcase_add_test(tests, reports_the_faults_of_every_rule_and_example);
    add_table_test(tests, warns_of_hidden_rule, hidden);
    add_table_test(tests, says_nothing_of_sound_rules, sound);
    return suite;
}
