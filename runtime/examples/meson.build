runtime_sources += files('coverage.c', 'samples.c')
