# Its own copy of the arena has no blocks, so that every request reaches malloc.
unit_suites += {
  'name': 'allocations',
  'sources': files('allocations.c'),
  'dependencies': [
    declare_dependency(
      sources: files('../../../support/arena.c'),
      compile_args: '-DRW_LARGEST_BLOCK=0',
    ),
    runtime_internals,
    compiler_dep,
  ],
  'link_args': ['-Wl,--wrap=malloc,--wrap=calloc,--wrap=free'],
}
