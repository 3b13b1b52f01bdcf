check = dependency('check', required: get_option('tests'))
if check.found()
  # Tests may call the system directly.
  check = declare_dependency(dependencies: check, compile_args: '-D_GNU_SOURCE')
  subdir('unit')
endif
subdir('fuzz')
subdir('bench')
