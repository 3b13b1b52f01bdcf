runtime_sources += files('explain.c', 'findings.c', 'json.c', 'page.c', 'picture.c', 'recorder.c',
                         'rewrites.c', 'untried.c', )
