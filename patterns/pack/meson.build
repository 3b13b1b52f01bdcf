shipped_pack = custom_target(
  input: [library_files, rule_files],
  output: ['shipped_pack.c', 'shipped_pack.h'],
  command: [rwc, '@INPUT@', '--symbol', 'rw_shipped', '-o', '@OUTPUT0@', '--header', '@OUTPUT1@'],
)

packs = static_library(
  'rewire-packs',
  'packs.c',
  shipped_pack,
  include_directories: [all_headers, compiler_headers],
  gnu_symbol_visibility: 'hidden',
)

packs_dep = declare_dependency(
  include_directories: [public_headers, compiler_headers],
  link_with: packs,
)
