" Highlighting for Rewire's .rw files.
if exists('b:current_syntax')
  finish
endif
let b:current_syntax = 'rewire'

syntax keyword rewireKeyword and assume const else for if in keep let not or then where
syntax keyword rewireConstant false inf nan none true
syntax keyword rewireType f32 u8 i8 u16 i16 i32 i64 str bool f16 f64 u32 u64 c64 c128 bf16
syntax keyword rewireType f8e4m3fn f8e4m3fnuz f8e5m2 f8e5m2fnuz u4 i4 f4e2m1 f8e8m0 u2 i2 f6e2m3
syntax keyword rewireType f6e3m2

" These words are names too, as in shape(x) or pattern = p.
let s:words = split('
    \ always as assumption before commutative disable domain enable extends extern fires fn
    \ import lacks like limit lowers match off op opset pattern phase preserves private
    \ refuses rewrite rule set shape since target tolerance tunable until version')
execute 'syntax match rewireKeyword /\v\.@1<!<%(' .. join(s:words, '|') .. ')>%(\(|\s*[=:,.)\]])@!/'

syntax match rewireFunction /\v<[a-z_]\w*\ze\(/
syntax match rewireOperator /\v<%([a-z_]\w*\.)?\u\w*\ze\(/
syntax match rewireNumber /\v<\d+%(\.\d+)?%([eE][+-]?\d+)?/
syntax match rewireQuotedName /\v`%([^`\\]|\\.)*`/
syntax match rewireEscape /\v\\%(x\x\x|.)/ contained
syntax region rewireString start=/"/ end=/"\|$/ contains=rewireEscape
syntax match rewireComment "//.*" contains=@Spell
syntax match rewireDoc "////\@!.*" contains=@Spell

highlight default link rewireKeyword Keyword
highlight default link rewireConstant Constant
highlight default link rewireType Type
highlight default link rewireFunction Function
highlight default link rewireOperator Structure
highlight default link rewireNumber Number
highlight default link rewireEscape SpecialChar
highlight default link rewireString String
highlight default link rewireComment Comment
highlight default link rewireDoc SpecialComment
