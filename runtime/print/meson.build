runtime_sources += files('print.c')
