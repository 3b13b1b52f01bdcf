"""Every function and operator of docs/language.md, as the guard of a rule with one example."""

import itertools
import re

import ml_dtypes
import numpy as np
import pytest

import harness

INPUTS = "x: f32[N, 4], m: f32[M], w: const f32[2, 3]"
BODY = """[Sum(Abs(x), tensor([7, 7, 7, 7], f32), tensor([1, 2, 1, 2], f32), tensor(0.5, f32),
               Cast(Expand(tensor(1, i8), Shape(x)), to = f32), ReduceMax(m * ReduceMax(w)))]"""
PATTERN = """Sum((y = Abs(x: [N, _])), flat, pairs, half, Cast(Expand(_, sizes), .._),
                 ReduceMax((m: [M]) * _))"""

TRUE = """
    type(x) == f32; rank(x) == 2; shape(x) == [N, 4]; contents(sizes) == [N, 4]
    value(half) == 0.5; uniform(flat) == 7; repeats(pairs, 2); not repeats(pairs, 1)
    not repeats(pairs, 3); not repeats(pairs, 0); users(y) == 1; users(x) == 2
    least_magnitude(pairs) == 1; least_magnitude(half) == 0.5; not known(least_magnitude(x))
    not zero_sign_matters(y); reshape_target(x, [N, 2, 2]) == [0, 2, 2]
    reshape_target(x, [N, M + 1]) == [N, M + 1]
    reshape_target(x, [N * 4]) == [-1]; proved(N == N); not proved(N == M); known(N)
    not known(uniform(pairs)); not static(N); static(flat); not static(x); static([1, 2])
    opset() == 18; offered(Relu); not offered(Gelu); min(2, 3) == 2; max(2, 3.5) == 3.5
    min(0.5, 1) == 0.5; max(N, -1) == N; sqrt(16) == 4; float(1) / 2 == 0.5; 7 / 2 == 3
    -7 / 2 == -4; -7 % 2 == 1; 7 / -2 == -4; 1.5 - 1 == 0.5; 0.5 + 0.25 * 2 == 1; N * 4 / 4 == N
    N + 1 > N; N >= 0; 1 <= 1; 1 != 2; 0.5 < 1; len(shape(x)) == 2; range(3) == [0, 1, 2]
    len(range(-1)) == 0; sum([1, N, 2]) == N + 3; product(shape(x)) == 4 * N; all([true, N == N])
    not all([N == M, false]); any([N == M, true]); not any([false]); sorted([3, 1, 2]) == [1, 2, 3]
    reversed([1, N]) == [N, 1]; index([5, 6], 6) == 1; index([5], 6) == -1; 6 in [5, 6]
    index([5], 6) < 0; not (0 <= index([5], 6)); not known(index([5], 6))
    not (7 in [5, 6]); broadcast([N, 1], [4]) == [N, 4]; split("a,b,", ",") == ["a", "b", ""]
    split("ab", "") == ["a", "b"]; range(5)[-1] == 4; range(5)[1:-2] == [1, 2]
    len(range(5)[4:2]) == 0; [0, range(2)...] == [0, 0, 1]; (none ?? 3) == 3
    [i * i for i in range(4) if i != 2] == [0, 1, 9]; (if N == N then 1 else 2) == 1
    true or N == M; not (false and N == M); x == x; made_by(y) == "Abs"; made_by(x) == ""
    [made_by(t) for t in border(y, ["Relu"])] == ["Sum"]; flat in border(y, ["Sum"])
    x in border(y, ["Sum", "Abs"]); not (y in border(y, ["Sum", "Abs"]))
    nearest(y, "Abs") == y; nearest(y, "Sum") == none; nearest(x, "Abs") == none
"""
UNPROVED = """
    N == M; N > 0; 1 / 0 == 0; 4 / N == 0; value(flat) == 7; uniform(pairs) == 1; uniform(x) == 1
    range(2)[index([5], 6)] == 1; index([5], 6) < index([5], 5); index([N], M) < 0
    range(2)[2] == 0; len(range(N)) == 0; all([N == M]); M in [N]; broadcast([2], [3]) == [3]
    sorted([N, M]) == [N, M]; 9223372036854775807 + 1 < 0; (if N == M then true else true)
    reshape_target(x, [2, N, 2, M]) == [2, N, 2, M]; repeats(x, 1); true and N == M
"""


def conditions(text):
    return re.split(r"\s*[;\n]\s*", text.strip())


def run_examples(folder, rules):
    (folder / "guards.rw").write_text("import onnx;\n" + "\n".join(rules))
    output = harness.run_rewire("test", folder / "guards.rw").stdout
    assert f"{len(rules)} passed, 0 failed" in output


@pytest.mark.parametrize(
    ("text", "guard", "verdict"),
    [(TRUE, "{0}", "fires"), (UNPROVED, "({0}) or not ({0})", "refuses")],
    ids=["true", "unproved"],
)
def test_conditions(tmp_path, text, guard, verdict):
    rules = [
        f"rule `{condition}` {{ match {PATTERN}; where {guard.format(condition)};"
        f" {verdict} ({INPUTS}) {{ {BODY} }} }}"
        for condition in conditions(text)
    ]
    run_examples(tmp_path, rules)


TYPES = {
    "bool": np.bool_,
    **{f"{k}{bits}": np.dtype(f"{k}{bits // 8}") for k in "iuf" for bits in (16, 32, 64)},
    "i8": np.int8,
    "u8": np.uint8,
    "i4": ml_dtypes.int4,
    "u4": ml_dtypes.uint4,
    "i2": ml_dtypes.int2,
    "u2": ml_dtypes.uint2,
    "bf16": ml_dtypes.bfloat16,
    "f8e4m3fn": ml_dtypes.float8_e4m3fn,
    "f8e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "f8e5m2": ml_dtypes.float8_e5m2,
    "f8e5m2fnuz": ml_dtypes.float8_e5m2fnuz,
    "f8e8m0": ml_dtypes.float8_e8m0fnu,
    "f6e2m3": ml_dtypes.float6_e2m3fn,
    "f6e3m2": ml_dtypes.float6_e3m2fn,
    "f4e2m1": ml_dtypes.float4_e2m1fn,
}


def values_of(name):
    """Every value of a type of up to 16 bits, or else its extremes, as long doubles."""
    dtype = np.dtype(TYPES[name])
    if name == "bool":
        return np.array([0, 1], np.longdouble)
    if dtype.itemsize <= 2:
        bits = int(re.search(r"\d+", name)[0])
        codes = np.arange(2**bits).astype(f"u{dtype.itemsize}")
        return codes.view(dtype).astype(np.float64).astype(np.longdouble)
    if dtype.kind == "f":
        info = np.finfo(dtype)
        edges = [info.min, info.max, info.smallest_subnormal, -0.0, np.inf, np.nan]
    else:
        edges = [np.iinfo(dtype).min, np.iinfo(dtype).max]
    return np.array(edges, dtype).astype(np.longdouble)


def survives(values, name):
    dtype = np.dtype(TYPES[name])
    if dtype.itemsize > 2:
        back = values.astype(dtype).astype(np.longdouble)
    else:
        back = values.astype(np.float64).astype(dtype).astype(np.float64).astype(np.longdouble)
    same = (back == values) & (np.signbit(back) == np.signbit(values))
    return bool(np.all(same | (np.isnan(back) & np.isnan(values))))


def test_holds_all_agrees_with_enumeration(tmp_path):
    with np.errstate(all="ignore"):
        values = {name: values_of(name) for name in TYPES}
        rules = [
            f"rule {wide}_holds_{name} {{ match Abs(_);"
            f" where {'' if survives(values[name], wide) else 'not'} holds_all({wide}, {name});"
            " fires (x: f32[1]) { Abs(x) } }"
            for wide, name in itertools.product(TYPES, repeat=2)
        ]
    run_examples(tmp_path, rules)
