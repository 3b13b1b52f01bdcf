check = dependency('check', required: get_option('tests'))
if check.found()
  # Tests may call the system directly. MinGW reads Check's formats as Microsoft's.
  check = declare_dependency(
    dependencies: check,
    compile_args: ['-D_GNU_SOURCE', host_machine.system() == 'windows' ? '-Wno-format' : []],
  )
  subdir('unit')
endif
subdir('fuzz')
subdir('bench')
