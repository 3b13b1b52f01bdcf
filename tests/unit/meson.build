# A copy of the arena in which every request reaches malloc, where a test can fail it.
blockless_arena = declare_dependency(
  sources: files('../../support/arena.c'),
  compile_args: '-DRW_LARGEST_BLOCK=0',
)

# Each folder adds its suites here. A suite NAME.c defines `Suite *test_suite(void)`.
unit_suites = []
foreach part : ['graph', 'io', 'facts', 'fold', 'language', 'engine', 'api']
  subdir(part)
endforeach

unit_main = static_library(
  'unit_main',
  'main.c',
  include_directories: all_headers,
  dependencies: check,
  link_with: support,
  build_by_default: false,
)
foreach suite : unit_suites
  test(
    suite['name'],
    executable(
      'test_' + suite['name'],
      suite['sources'],
      link_with: unit_main,
      dependencies: [check, suite.get('dependencies', runtime_internals)],
      link_args: suite.get('link_args', []),
      build_by_default: get_option('debug'),
    ),
    workdir: meson.project_source_root(),
    suite: 'unit',
    timeout: 300,
  )
endforeach
