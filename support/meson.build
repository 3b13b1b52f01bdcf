os_sources = {
  'linux': files('os/posix.c', 'os/linux.c'),
}.get(host_machine.system(), files('os/posix.c', 'os/no_fast_paths.c'))

support = static_library(
  'support',
  files('arena.c', 'excerpt.c', 'failure.c', 'json.c', 'map.c', 'path.c', 'text.c'),
  os_sources,
  include_directories: all_headers,
  gnu_symbol_visibility: 'hidden',
)

# For the two commands, and not for the libraries.
command_support = files('flags.c', 'output.c')
