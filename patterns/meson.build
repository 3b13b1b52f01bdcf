# Every file here is built into the compiler, for `import`, and compiled into the shipped pack.

# Operators, phases, and shared sub-patterns and functions.
library_files = files('idioms.rw', 'onnx.rw', 'ort.rw', 'weights.rw')

# Within a phase, rules are tried in this order.
rule_files = files(
  'shape.rw',
  'layout.rw',
  'cast.rw',
  'arithmetic.rw',
  'indexing.rw',
  'conv.rw',
  'linear.rw',
  'einsum.rw',
  'norm.rw',
  'activation.rw',
  'rotary.rw',
  'rotary_operators.rw',
  'attention.rw',
  'scores.rw',
  'attention_operators.rw',
  'fused_matmul.rw',
)
