onnx_proto = get_option('onnx_proto')
if onnx_proto == ''
  onnx_proto = run_command(
    python,
    '-c', 'import onnx; print(onnx.__path__[0])',
    check: true,
  ).stdout().strip() / 'onnx-ml.proto'
endif

onnx_messages = custom_target(
  input: onnx_proto,
  output: ['@BASENAME@.pb-c.c', '@BASENAME@.pb-c.h'],
  command: [
    python,
    files('../scripts/generate_messages.py'),
    find_program('protoc-c'),
    '@INPUT@',
    '@OUTDIR@',
  ],
)

runtime_sources = []
foreach part : ['graph', 'facts', 'fold', 'io', 'print', 'engine', 'tracers', 'examples']
  subdir(part)
endforeach

# Tests link this archive, to reach what the shared library hides.
runtime = static_library(
  'runtime',
  runtime_sources,
  onnx_messages,
  include_directories: all_headers,
  dependencies: [libm, protobuf_c],
  gnu_symbol_visibility: 'hidden',
)

runtime_internals = declare_dependency(
  sources: onnx_messages[1],
  include_directories: all_headers,
  link_with: [runtime, support],
  dependencies: [libm, protobuf_c],
)
