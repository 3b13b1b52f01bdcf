runtime_sources += files('coverage.c', 'samples.c')
runtime_sources += files('../engine/plan/entries.c')
runtime_sources += files('../../support/json.c')
