unit_suites += {'name': 'os', 'sources': files('os.c')}
unit_suites += {'name': 'support', 'sources': files('support.c')}
unit_suites += {'name': 'tensor', 'sources': files('tensor.c')}
