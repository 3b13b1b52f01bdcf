rwc = executable('rwc', 'rwc.c', command_support, dependencies: compiler_dep, install: true)

# A cross build that cannot run what it makes needs an rwc of the same version on the path.
if not meson.can_run_host_binaries()
  rwc = find_program('rwc', native: true, version: meson.project_version())
endif
