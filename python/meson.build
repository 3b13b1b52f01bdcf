package_folder = wheel ? import('python').find_installation(pure: false).get_install_dir() / 'rewire' : ''

# The whole C API in one file, for ctypes. In a wheel it holds protobuf-c too. That archive is built
# for position-independent programs, which suits a library so long as its symbols stay local.
elf_arguments = cc.get_supported_link_arguments('-Wl,--exclude-libs,libprotobuf-c.a', '-Wl,-z,text')
shared_library(
  'rewire-python',
  link_whole: [runtime, compiler, packs, support],
  dependencies: [libm, protobuf_c],
  link_args: host_machine.system() == 'linux' ? elf_arguments : [],
  install: wheel,
  install_dir: package_folder,
)

if wheel
  install_subdir(
    'rewire',
    strip_directory: true,
    exclude_directories: '__pycache__',
    install_dir: package_folder,
  )
  # The language server reads the built-in functions from the manual.
  install_data('../docs/language.md', install_dir: package_folder / 'lsp')
  custom_target(
    output: 'NOTICES',
    command: [
      python,
      files('../scripts/collect_notices.py'),
      '@OUTPUT@',
      protobuf_c.get_variable('includedir') / 'protobuf-c' / 'protobuf-c.h',
      get_option('notices'),
    ],
    install: true,
    install_dir: package_folder,
  )
endif
