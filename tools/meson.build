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
    'python.c',
    'rules.c',
    'test.c',
  ),
  command_support,
  '../support/os/process_@0@.c'.format(host_machine.system() == 'windows' ? 'windows' : 'posix'),
  dependencies: [runtime_internals, compiler_dep, packs_dep],
  install: true,
)
