foreach name : ['dims', 'emit', 'infer']
  unit_suites += {'name': name, 'sources': files(name + '.c', 'fixture.c')}
endforeach

executable('dump_facts', 'dump_facts.c', dependencies: runtime_internals)
