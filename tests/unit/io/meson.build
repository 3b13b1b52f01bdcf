executable('resave', 'resave.c', dependencies: runtime_internals)
