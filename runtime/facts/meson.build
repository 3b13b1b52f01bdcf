runtime_sources += files('start.c')
