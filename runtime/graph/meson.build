runtime_sources += files(
  'graph.c',
  'inspect.c',
  'merge.c',
  'model.c',
  'order.c',
  'shape.c',
  'snapshot.c',
  'tensor.c',
  'verify.c',
)
