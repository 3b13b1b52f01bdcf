runtime_sources += files('listing.c', 'print.c')
