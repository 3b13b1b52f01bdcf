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
    'arguments.c',
    'builder.c',
    'builtins.c',
    'calls.c',
    'climb.c',
    'compiler.c',
    'declare.c',
    'examples.c',
    'expression.c',
    'finder.c',
    'hiding.c',
    'kind.c',
    'load.c',
    'operators.c',
    'pattern.c',
    'pattern_blocks.c',
    'pattern_calls.c',
    'pattern_lists.c',
    'rules.c',
    'scope.c',
    'statements.c',
    'steps.c',
  ),
  include_directories: [all_headers, compiler_headers],
  link_with: support,
  gnu_symbol_visibility: 'hidden',
)

compiler_dep = declare_dependency(
  include_directories: [all_headers, compiler_headers],
  link_with: compiler,
)

rwc = executable('rwc', 'emit.c', 'rwc.c', command_support, dependencies: compiler_dep, install: true)

shipped_pack = custom_target(
  input: [library_files, rule_files],
  output: ['shipped_pack.c', 'shipped_pack.h'],
  command: [rwc, '@INPUT@', '--symbol', 'rw_shipped', '-o', '@OUTPUT0@', '--header', '@OUTPUT1@'],
)

packs = static_library(
  'rewire-packs',
  'packs.c',
  shipped_pack,
  include_directories: [all_headers, compiler_headers],
  gnu_symbol_visibility: 'hidden',
)

packs_dep = declare_dependency(
  include_directories: [public_headers, compiler_headers],
  link_with: packs,
)
