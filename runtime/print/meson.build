runtime_sources += files('listing.c', 'origins.c', 'print.c')
