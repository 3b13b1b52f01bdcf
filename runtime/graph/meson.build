runtime_sources += files('graph.c', 'merge.c', 'model.c', 'order.c', 'tensor.c')
