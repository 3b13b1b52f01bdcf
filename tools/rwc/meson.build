rwc = executable('rwc', 'rwc.c', command_support, dependencies: compiler_dep, install: true)
