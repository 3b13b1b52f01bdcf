foreach name : ['kernels', 'budget', 'recipes', 'random']
  unit_suites += {'name': 'fold_' + name, 'sources': files(name + '.c', 'nodes.c')}
endforeach
