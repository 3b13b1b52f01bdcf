project(
  'rewire',
  'c',
  version: '0.1.0',
  meson_version: '>=1.0.0',
  default_options: ['c_std=c11', 'buildtype=release', 'warning_level=2', 'b_ndebug=if-release'],
)

cc = meson.get_compiler('c')
wheel = get_option('wheel')
# meson-python names the interpreter that has the build's requirements "python".
python = find_program(wheel ? 'python' : 'python3')
libm = cc.find_library('m')
protobuf_c = dependency('libprotobuf-c', static: wheel)

add_project_arguments(
  '-DRW_BUILDING',
  '-DRW_VERSION="@0@"'.format(meson.project_version()),
  # Folded constants must not depend on whether a processor can fuse a product with a sum.
  '-ffp-contract=off',
  # Only ISO C is declared, so this stops a call that bypasses support/os.h.
  '-Werror=implicit-function-declaration',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  '-Wvla',
  language: 'c',
)

# Only Clang minds that tables leave out members that are zero, and that bison counts errors.
if cc.get_id() == 'clang'
  add_project_arguments(
    '-Wno-missing-field-initializers',
    '-Wno-unused-but-set-variable',
    language: 'c',
  )
endif

if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', '-DRW_FUZZING', language: 'c')
endif

public_headers = include_directories('runtime/include')
all_headers = [include_directories('.'), public_headers]

subdir('support')
subdir('runtime')
subdir('dsl')
subdir('patterns')
subdir('compiler')
subdir('tools/rwc')
subdir('patterns/pack')
subdir('tools')
subdir('python')
if not wheel
  subdir('packaging')
endif
subdir('tests')
