executable('resave', 'resave.c', dependencies: runtime_internals, build_by_default: false)
