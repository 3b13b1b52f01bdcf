runtime_sources += files('describe.c', 'listing.c', 'origins.c', 'print.c')
