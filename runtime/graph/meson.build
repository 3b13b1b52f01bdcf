runtime_sources += files(
  'graph.c',
  'inspect.c',
  'merge.c',
  'model.c',
  'order.c',
  'print.c',
  'tensor.c',
  'verify.c',
)
