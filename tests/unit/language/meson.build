language_fixture = declare_dependency(
  link_with: static_library(
    'language_fixture',
    'fixture.c',
    'listing.c',
    dependencies: [check, compiler_dep],
  ),
  dependencies: compiler_dep,
)

emitted_pack = custom_target(
  input: 'emitted.rw',
  output: ['emitted.c', 'emitted.h'],
  depfile: 'emitted.d',
  command: [rwc, '@INPUT@', '-o', '@OUTPUT0@', '--header', '@OUTPUT1@', '--depfile', '@DEPFILE@'],
)

foreach part : ['syntax', 'checks', 'lowering', 'files', 'limits', 'format']
  unit_suites += {
    'name': 'language_' + part,
    'sources': files(part + '.c'),
    'dependencies': language_fixture,
  }
endforeach

unit_suites += {
  'name': 'language_emit',
  'sources': [files('emit.c'), emitted_pack],
  'dependencies': language_fixture,
}
