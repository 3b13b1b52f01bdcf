"""Writes the standard operators as .rw declarations, from the schemas of the onnx package."""

import argparse
import itertools
import json
from collections.abc import Sequence
from pathlib import Path

import onnx
from onnx.defs import OpSchema

FIRST_OPSET = 7
PREFIXES = {"": "", "ai.onnx.ml": "ml."}

COMMUTATIVE = {"Add", "Mul", "And", "Or", "Xor", "Equal", "Min", "Max", "Sum", "Mean"}
COMMUTATIVE |= {"BitwiseAnd", "BitwiseOr", "BitwiseXor"}

TYPE_ATTRIBUTES = {"to", "dtype", "stash_type", "precision", "softmax_precision"}
TYPE_ATTRIBUTES |= {"output_dtype", "output_datatype", "output_type"}

# The role of a parameter, and the operators in which it has it. An axis is one of the first
# operand, counted from the back if negative: Flatten's may equal the rank, and OneHot's is of its
# result, so theirs stay plain.
ROLES = [
    (
        "axis",
        "axis",
        "ArgMax ArgMin Concat CumProd CumSum DFT DequantizeLinear Gather GatherElements Hardmax "
        "LayerNormalization LogCumSumExp LogSoftmax LpNormalization QuantizeLinear "
        "RMSNormalization ScatterElements Softmax Split SplitToSequence TensorScatter TopK",
    ),
    (
        "axes",
        "axis_set",
        "MeanVarianceNormalization ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax "
        "ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare Squeeze",
    ),
    ("axes", "result_axis_set", "Unsqueeze"),
    ("axes", "axes", "CenterCropPad Pad Resize Slice"),
    ("split", "ints", "Split"),
    ("pads", "ints", "Pad"),
]
ROLE_OF = {(op, name): role for name, role, ops in ROLES for op in ops.split()}

ELEMENT_TYPES = {
    "bool": "bool",
    "string": "str",
    "float16": "f16",
    "bfloat16": "bf16",
    "float": "f32",
    "double": "f64",
    "complex64": "c64",
    "complex128": "c128",
    "float4e2m1": "f4e2m1",
    **{f"int{bits}": f"i{bits}" for bits in (2, 4, 8, 16, 32, 64)},
    **{f"uint{bits}": f"u{bits}" for bits in (2, 4, 8, 16, 32, 64)},
    **{f"float6{form}": f"f6{form}" for form in ("e2m3", "e3m2")},
    **{f"float8{form}": f"f8{form}" for form in ("e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz", "e8m0")},
}
TENSOR_TYPES = {f"tensor({name})": short for name, short in ELEMENT_TYPES.items()}
ATTRIBUTE_KINDS = {"int", "float", "string", "ints", "floats", "strings", "tensor"}


def type_set(types: Sequence[str]) -> str:
    """Element types that are newer than the language are left out."""
    names = [short for name, short in TENSOR_TYPES.items() if name in types]
    if not names or any(not name.startswith("tensor(") for name in types):
        names.append("other")
    return " | ".join(names)


def literal(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    return json.dumps(value.decode()) if isinstance(value, bytes) else repr(value)


def spelled(name: str) -> str:
    return name if name.isidentifier() else f"`{name}`"


def is_constrained(schema: OpSchema, formal: OpSchema.FormalParameter) -> bool:
    variables = {constraint.type_param_str for constraint in schema.type_constraints}
    return formal.type_str in variables and formal.is_homogeneous


def declare_formal(schema: OpSchema, formal: OpSchema.FormalParameter, name: str) -> str:
    types = formal.type_str if is_constrained(schema, formal) else type_set(list(formal.types))
    marks = ""
    if formal.option == OpSchema.FormalParameterOption.Variadic:
        marks = "..." if formal.min_arity else "?..."
    elif formal.option == OpSchema.FormalParameterOption.Optional:
        marks = "?"
    return f"{spelled(name)}: {types}{marks}"


def declare_role(schema: OpSchema, name: str) -> str:
    role = ROLE_OF.get((schema.name, name))
    return f" as {role}" if role else ""


def declare_attribute(schema: OpSchema, attribute: OpSchema.Attribute) -> str:
    kind = str(attribute.type).removeprefix("AttrType.").lower()
    kind = kind if kind in ATTRIBUTE_KINDS else "other"
    is_type = kind == "int" and attribute.name in TYPE_ATTRIBUTES
    role = " as type" if is_type else declare_role(schema, attribute.name)
    if attribute.default_value.type and kind not in ("tensor", "other"):
        default = literal(onnx.helper.get_attribute_value(attribute.default_value))
        return f"{spelled(attribute.name)}: {kind}{role} = {default}"
    return f"{spelled(attribute.name)}: {kind}{'' if attribute.required else '?'}{role}"


def operand_name(schema: OpSchema, position: int, newest: OpSchema) -> str:
    """An operand that was only renamed goes by its newest name."""
    name = schema.inputs[position].name
    newest_names = [formal.name for formal in newest.inputs]
    if name in newest_names or position >= len(newest_names):
        return name
    renamed = newest_names[position]
    return name if any(formal.name == renamed for formal in schema.inputs) else renamed


def declare_version(schema: OpSchema, following: OpSchema | None, newest: OpSchema) -> str:
    params = []
    for position, formal in enumerate(schema.inputs):
        name = operand_name(schema, position, newest)
        params.append(declare_formal(schema, formal, name) + declare_role(schema, name))
    params += [declare_attribute(schema, item) for _, item in sorted(schema.attributes.items())]
    results = [declare_formal(schema, formal, formal.name) for formal in schema.outputs]
    used = {f.type_str for f in [*schema.inputs, *schema.outputs] if is_constrained(schema, f)}
    constraints = [
        f"{constraint.type_param_str}: {type_set(constraint.allowed_type_strs)}"
        for constraint in schema.type_constraints
        if constraint.type_param_str in used
    ]
    head = f"op {PREFIXES[schema.domain]}{schema.name} since {schema.since_version}"
    if schema.name in COMMUTATIVE:
        head = f"commutative {head}"
    if following and following.deprecated:
        head += f" until {following.since_version - 1}"
    where = f" where {', '.join(constraints)}" if constraints else ""
    return f"{head} ({', '.join(params)}) -> ({', '.join(results)}){where};"


def declare_operator(versions: list[OpSchema]) -> list[str]:
    return [
        declare_version(schema, following, versions[-1])
        for schema, following in itertools.zip_longest(versions, versions[1:])
        if not schema.deprecated
        and (schema.domain or not following or following.since_version > FIRST_OPSET)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    output = parser.parse_args().output
    lines = [
        "// Generated from the schemas of the onnx package.",
        f'domain onnx = "" version {onnx.defs.onnx_opset_version()};',
        f'domain ml = "ai.onnx.ml" version {onnx.defs.onnx_ml_opset_version()};',
    ]
    schemas = [s for s in onnx.defs.get_all_schemas_with_history() if s.domain in PREFIXES]
    schemas.sort(key=lambda schema: (schema.domain, schema.name, schema.since_version))
    for _, versions in itertools.groupby(schemas, lambda schema: (schema.domain, schema.name)):
        lines += declare_operator(list(versions))
    output.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
