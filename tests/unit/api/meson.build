# These use only the public headers, as a host program would.
host = [runtime_internals, compiler_dep, packs_dep]
unit_suites += {'name': 'host', 'sources': files('host.c'), 'dependencies': host}
unit_suites += {
  'name': 'threads',
  'sources': files('threads.c'),
  'dependencies': [host, dependency('threads')],
}
