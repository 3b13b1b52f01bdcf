unit_suites += {
  'name': 'allocations',
  'sources': files('allocations.c'),
  'dependencies': [blockless_arena, runtime_internals, compiler_dep],
  'link_args': ['-Wl,--wrap=malloc,--wrap=calloc,--wrap=free'],
}
