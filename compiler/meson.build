compiler_headers = include_directories('include')

standard_operators = custom_target(
  output: 'onnx_operators.rw',
  command: [python, files('scripts/declare_operators.py'), '@OUTPUT@'],
)

shipped_sources = custom_target(
  input: [standard_operators, library_files, rule_files],
  output: 'shipped.c',
  command: [python, files('scripts/embed_sources.py'), '@OUTPUT@', '@INPUT@'],
)

compiler = static_library(
  'rewire-compiler',
  dsl_sources,
  shipped_sources,
  files(
    'tables/builder.c',
    'tables/emit.c',
    'program/declare.c',
    'program/finder.c',
    'program/kind.c',
    'program/load.c',
    'program/operators.c',
    'program/outline.c',
    'program/sets.c',
    'program/signatures.c',
    'program/targets.c',
    'lower/arguments.c',
    'lower/arms.c',
    'lower/examples.c',
    'lower/hiding.c',
    'lower/parameters.c',
    'lower/rules.c',
    'lower/scope.c',
    'lower/declaration/bodies.c',
    'lower/declaration/clauses.c',
    'lower/declaration/sizes.c',
    'lower/pattern/blocks.c',
    'lower/pattern/calls.c',
    'lower/pattern/climb.c',
    'lower/pattern/lists.c',
    'lower/pattern/pattern.c',
    'lower/pattern/siblings.c',
    'lower/pattern/steps.c',
    'lower/expression/builtins.c',
    'lower/expression/calls.c',
    'lower/expression/expression.c',
    'lower/expression/statements.c',
    'compiler.c',
  ),
  include_directories: [all_headers, compiler_headers],
  link_with: support,
  gnu_symbol_visibility: 'hidden',
)

compiler_dep = declare_dependency(
  include_directories: [all_headers, compiler_headers],
  link_with: compiler,
)
