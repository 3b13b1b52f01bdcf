# Every file here is built into the compiler, for `import`, and compiled into the shipped pack.

# Operators, phases, and shared sub-patterns and functions.
library_files = files(
  'lib/affine.rw',
  'lib/blocks.rw',
  'lib/idioms.rw',
  'lib/onnx.rw',
  'lib/operator_sets.rw',
  'lib/permutations.rw',
  'lib/weights.rw',
  'targets/ort.rw',
  'targets/ort_published.rw',
  'targets/standard.rw',
)

# Within a phase, rules are tried in this order.
rule_files = files(
  'cleanup/shape.rw',
  'cleanup/layout.rw',
  'cleanup/cast.rw',
  'cleanup/arithmetic.rw',
  'cleanup/indexing.rw',
  'cleanup/transposes.rw',
  'linear/conv.rw',
  'linear/linear.rw',
  'linear/channels.rw',
  'linear/einsum.rw',
  'blocks/lifting.rw',
  'blocks/norm.rw',
  'targets/norm_operators.rw',
  'blocks/activation.rw',
  'blocks/rotary.rw',
  'targets/rotary_operators.rw',
  'blocks/attention.rw',
  'blocks/scores.rw',
  'blocks/experts.rw',
  'targets/attention_operators.rw',
  'targets/expert_operators.rw',
  'targets/fused_matmul.rw',
  'targets/ort_cuda.rw',
  'targets/ort_dml.rw',
  'targets/ort_webgpu.rw',
  'targets/quirks.rw',
  'targets/blocked_conv.rw',
  'targets/slow_kernels.rw',
)
