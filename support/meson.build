os_family = host_machine.system() == 'windows' ? 'windows' : 'posix'
os_sources = files(
  'os' / os_family + '.c',
  host_machine.system() == 'linux' ? 'os/linux.c' : 'os/no_fast_paths.c',
)
if os_family == 'windows'
  os_sources += files('os/windows_glob.c')
endif

support = static_library(
  'support',
  files('arena.c', 'excerpt.c', 'failure.c', 'json.c', 'map.c', 'path.c', 'text.c'),
  os_sources,
  include_directories: all_headers,
  gnu_symbol_visibility: 'hidden',
)

# For the two commands, and not for the libraries.
command_support = files('flags.c', 'output.c', 'os' / os_family + '_command.c')
