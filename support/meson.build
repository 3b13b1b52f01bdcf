support = static_library(
  'support',
  files('arena.c', 'excerpt.c', 'failure.c', 'map.c', 'text.c'),
  include_directories: all_headers,
  gnu_symbol_visibility: 'hidden',
  sources: files('path.c', 'os/posix.c', 'os/linux.c'),
)

# For the two commands, and not for the libraries.
command_support = files('flags.c', 'output.c')
