executable('measure', 'measure.c', c_args: '-D_GNU_SOURCE', build_by_default: false)
executable('floor', 'floor.c', dependencies: runtime_internals, c_args: '-D_GNU_SOURCE', build_by_default: false)
