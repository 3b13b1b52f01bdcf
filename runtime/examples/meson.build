runtime_sources += files('coverage.c', 'graph_text.c', 'samples.c')
