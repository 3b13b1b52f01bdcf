fuzz_targets = {
  'model': files('model.c'),
  'rules': files('rules.c'),
}

foreach name, sources : fuzz_targets
  program = executable(
    'fuzz_' + name,
    sources,
    'target.c',
    get_option('fuzz') ? name + '_mutator.c' : 'replay.c',
    dependencies: [runtime_internals, compiler_dep, packs_dep],
    link_args: get_option('fuzz') ? ['-fsanitize=fuzzer'] : [],
    build_by_default: false,
  )
  if not get_option('fuzz')
    test(
      'fuzz_' + name,
      program,
      args: meson.current_source_dir() / 'regressions' / name,
      suite: 'unit',
      timeout: 300,
    )
  endif
endforeach
