rewire = executable(
  'rewire',
  files(
    'command.c',
    'explain.c',
    'find.c',
    'format.c',
    'main.c',
    'optimize.c',
    'print.c',
    'rules.c',
    'test.c',
  ),
  command_support,
  dependencies: [runtime_internals, compiler_dep, packs_dep],
  install: true,
)
