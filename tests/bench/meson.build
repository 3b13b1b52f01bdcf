executable('measure', 'measure.c', build_by_default: false)
executable('floor', 'floor.c', dependencies: runtime_internals, build_by_default: false)
