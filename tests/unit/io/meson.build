executable('resave', 'resave.c', dependencies: runtime_internals)

io_wraps = []
foreach name : [
  'rw_os_copy', 'rw_os_create_unnamed', 'rw_os_give_name', 'rw_os_lock', 'rw_os_remove',
  'rw_os_rename', 'rw_os_sync', 'rw_os_sync_folder', 'rw_os_write',
  'aligned_alloc', 'calloc', 'free', 'malloc',
]
  io_wraps += '-Wl,--wrap=' + name
endforeach

unit_suites += {'name': 'io_files', 'sources': files('files.c', 'fixture.c')}
unit_suites += {
  'name': 'io_faults',
  'sources': files('faults.c', 'fixture.c'),
  'dependencies': [blockless_arena, runtime_internals],
  'link_args': io_wraps,
}
