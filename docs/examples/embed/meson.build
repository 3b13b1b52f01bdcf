project('embed', 'c')

rewire = dependency('rewire')
rwc = find_program(rewire.get_variable('rwc'))

swish = custom_target(
  input: 'swish.rw',
  output: ['swish.c', 'swish.h'],
  depfile: 'swish.d',
  command: [rwc, '@INPUT@', '-o', '@OUTPUT0@', '--header', '@OUTPUT1@', '--depfile', '@DEPFILE@'],
)

embed = executable('embed', 'main.c', swish, dependencies: rewire)

test(
  'fuses one of two',
  find_program('sh'),
  args: ['-c', '"$0" "$1" fused.onnx | grep "4 nodes became 3"', embed, files('model.onnx')],
)
