rewire = executable(
  'rewire',
  files('command.c', 'main.c', 'optimize.c', 'rules.c'),
  dependencies: [runtime_internals, compiler_dep, packs_dep],
  install: true,
)
