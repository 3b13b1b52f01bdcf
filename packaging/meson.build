# What `meson install` gives a C program. The commands install themselves.
pkgconfig = import('pkgconfig')
patterns_folder = get_option('datadir') / 'rewire' / 'patterns'
versions = {'version': meson.project_version(), 'soversion': '0'}

librewire = both_libraries(
  'rewire',
  link_whole: [runtime, support],
  dependencies: [libm, protobuf_c],
  install: true,
  kwargs: versions,
)
pkgconfig.generate(
  librewire,
  description: 'Rewrites ONNX graphs by rules',
  variables: {
    'rwc': '${prefix}' / get_option('bindir') / 'rwc',
    'patternsdir': '${prefix}' / patterns_folder,
  },
)

foreach name, part : {
  'rewire-compiler': {'objects': [compiler, support], 'about': 'Compiles .rw rules at run time'},
  'rewire-packs': {'objects': [packs], 'about': 'The rules that come with Rewire'},
}
  pkgconfig.generate(
    both_libraries(name, link_whole: part['objects'], dependencies: libm, install: true, kwargs: versions),
    description: part['about'],
    requires: 'rewire = ' + meson.project_version(),
  )
endforeach

fs = import('fs')
on_windows = host_machine.system() == 'windows'
cmake_folder = get_option('libdir') / 'cmake' / 'Rewire'
cmake_values = {
  'version': meson.project_version(),
  'rwc': on_windows ? 'rwc.exe' : 'rwc',
  'shared_suffix': fs.name(librewire.get_shared_lib().full_path()).replace('librewire', ''),
}
foreach name, folder : {
  'bindir': get_option('bindir'),
  'cmakedir': cmake_folder,
  'includedir': get_option('includedir'),
  'libdir': get_option('libdir'),
  'patternsdir': patterns_folder,
  'shareddir': get_option(on_windows ? 'bindir' : 'libdir'),
}
  cmake_values += {name: get_option('prefix') / folder}
endforeach
foreach template : ['RewireConfig.cmake.in', 'RewireConfigVersion.cmake.in']
  configure_file(
    input: template,
    output: '@BASENAME@',
    configuration: cmake_values,
    format: 'cmake@',
    install_dir: cmake_folder,
  )
endforeach

foreach part : ['runtime', 'compiler']
  install_subdir('..' / part / 'include' / 'rewire', install_dir: get_option('includedir'))
endforeach

install_data(library_files, rule_files, install_dir: patterns_folder)
custom_target(
  input: standard_operators,
  output: '@PLAINNAME@',
  command: [python, '-c', 'import shutil, sys; shutil.copy(*sys.argv[1:])', '@INPUT@', '@OUTPUT@'],
  install: true,
  install_dir: patterns_folder,
)

install_man('../docs/man/rewire.1', '../docs/man/rwc.1')
