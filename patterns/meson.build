# Every file here is built into the compiler, for `import`, and compiled into the shipped pack.

# Operators, phases, and shared sub-patterns and functions.
library_files = files('onnx.rw')

# Within a phase, rules are tried in this order.
rule_files = files()
