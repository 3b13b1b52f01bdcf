grammar = custom_target(
  input: 'grammar.y',
  output: ['grammar.c', 'grammar.h'],
  command: [
    find_program('bison', version: '>=3.8'),
    '-Wall', '--header=@OUTPUT1@', '--output=@OUTPUT0@', '@INPUT@',
  ],
)

lexer = custom_target(
  input: 'lexer.re',
  output: 'lexer.c',
  command: [find_program('re2c'), '-W', '--no-generation-date', '--output', '@OUTPUT@', '@INPUT@'],
)

dsl_sources = [
  grammar,
  lexer,
  files('diagnostics.c', 'format.c', 'parser.c', 'source.c', 'syntax.c'),
]
