executable('dump_facts', 'dump_facts.c', dependencies: runtime_internals)
