executable('resave', 'resave.c', dependencies: runtime_internals)

io_wraps = []
foreach name : [
  'access', 'copy_file_range', 'fsync', 'linkat', 'rename', 'unlink', 'write',
  'aligned_alloc', 'calloc', 'free', 'malloc', 'rw_arena_take', 'rw_arena_zeros',
]
  io_wraps += '-Wl,--wrap=' + name
endforeach

unit_suites += {'name': 'io_files', 'sources': files('files.c', 'fixture.c')}
unit_suites += {'name': 'io_faults', 'sources': files('faults.c', 'fixture.c'), 'link_args': io_wraps}
