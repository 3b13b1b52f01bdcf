// The text is valid UTF-8 whose only NUL is its terminator, which serves as the sentinel.
#include "dsl/lexer.h"

static rw_grammar_token_kind_t scan(const unsigned char **next) {
    const unsigned char *marker;
    /*!re2c
    re2c:define:YYCTYPE = "unsigned char";
    re2c:define:YYCURSOR = "(*next)";
    re2c:define:YYMARKER = marker;
    re2c:yyfill:enable = 0;

    digits   = [0-9]+;
    exponent = [eE] [+-]? digits;
    in_line  = [^\n\x00];
    string   = ["] (in_line \ ["\\] | [\\] in_line)*;
    quoted   = [`] (in_line \ [`\\] | [\\] in_line)*;

    [\x00]          { --*next; return TOKEN_END; }
    "//" in_line*   { return TOKEN_COMMENT; }

    "and"           { return TOKEN_AND; }
    "assume"        { return TOKEN_ASSUME; }
    "const"         { return TOKEN_CONST; }
    "else"          { return TOKEN_ELSE; }
    "false"         { return TOKEN_FALSE; }
    "for"           { return TOKEN_FOR; }
    "if"            { return TOKEN_IF; }
    "in"            { return TOKEN_IN; }
    "inf"           { return TOKEN_INF; }
    "keep"          { return TOKEN_KEEP; }
    "let"           { return TOKEN_LET; }
    "nan"           { return TOKEN_NAN; }
    "none"          { return TOKEN_NONE; }
    "not"           { return TOKEN_NOT; }
    "or"            { return TOKEN_OR; }
    "then"          { return TOKEN_THEN; }
    "true"          { return TOKEN_TRUE; }
    "where"         { return TOKEN_WHERE; }

    "always"        { return TOKEN_ALWAYS; }
    "as"            { return TOKEN_AS; }
    "assumption"    { return TOKEN_ASSUMPTION; }
    "before"        { return TOKEN_BEFORE; }
    "commutative"   { return TOKEN_COMMUTATIVE; }
    "disable"       { return TOKEN_DISABLE; }
    "domain"        { return TOKEN_DOMAIN; }
    "enable"        { return TOKEN_ENABLE; }
    "extends"       { return TOKEN_EXTENDS; }
    "extern"        { return TOKEN_EXTERN; }
    "fires"         { return TOKEN_FIRES; }
    "fn"            { return TOKEN_FN; }
    "import"        { return TOKEN_IMPORT; }
    "lacks"         { return TOKEN_LACKS; }
    "like"          { return TOKEN_LIKE; }
    "limit"         { return TOKEN_LIMIT; }
    "lowers"        { return TOKEN_LOWERS; }
    "match"         { return TOKEN_MATCH; }
    "off"           { return TOKEN_OFF; }
    "op"            { return TOKEN_OP; }
    "opset"         { return TOKEN_OPSET; }
    "pattern"       { return TOKEN_PATTERN; }
    "phase"         { return TOKEN_PHASE; }
    "preserves"     { return TOKEN_PRESERVES; }
    "private"       { return TOKEN_PRIVATE; }
    "refuses"       { return TOKEN_REFUSES; }
    "rewrite"       { return TOKEN_REWRITE; }
    "rule"          { return TOKEN_RULE; }
    "set"           { return TOKEN_SET; }
    "shape"         { return TOKEN_SHAPE; }
    "since"         { return TOKEN_SINCE; }
    "target"        { return TOKEN_TARGET; }
    "tolerance"     { return TOKEN_TOLERANCE; }
    "tunable"       { return TOKEN_TUNABLE; }
    "until"         { return TOKEN_UNTIL; }
    "version"       { return TOKEN_VERSION; }

    [a-zA-Z_] [a-zA-Z_0-9]*                     { return TOKEN_NAME; }
    quoted [`]                                  { return TOKEN_QUOTED_NAME; }
    string ["]                                  { return TOKEN_STRING; }
    string | quoted                             { return TOKEN_UNCLOSED; }
    digits                                      { return TOKEN_INT; }
    digits ("." digits exponent? | exponent)    { return TOKEN_FLOAT; }

    "("             { return TOKEN_OPEN_PAREN; }
    ")"             { return TOKEN_CLOSE_PAREN; }
    "["             { return TOKEN_OPEN_BRACKET; }
    "]"             { return TOKEN_CLOSE_BRACKET; }
    "{"             { return TOKEN_OPEN_BRACE; }
    "}"             { return TOKEN_CLOSE_BRACE; }
    ","             { return TOKEN_COMMA; }
    ";"             { return TOKEN_SEMICOLON; }
    ":"             { return TOKEN_COLON; }
    "="             { return TOKEN_ASSIGN; }
    "->"            { return TOKEN_ARROW; }
    "."             { return TOKEN_DOT; }
    ".."            { return TOKEN_DOTS; }
    "..."           { return TOKEN_ELLIPSIS; }
    "~"             { return TOKEN_TILDE; }
    "?"             { return TOKEN_QUESTION; }
    "??"            { return TOKEN_OTHERWISE; }
    "|"             { return TOKEN_BAR; }
    "=="            { return TOKEN_EQUAL; }
    "!="            { return TOKEN_UNEQUAL; }
    "<"             { return TOKEN_LESS; }
    "<="            { return TOKEN_AT_MOST; }
    ">"             { return TOKEN_GREATER; }
    ">="            { return TOKEN_AT_LEAST; }
    "+"             { return TOKEN_PLUS; }
    "-"             { return TOKEN_MINUS; }
    "*"             { return TOKEN_STAR; }
    "/"             { return TOKEN_SLASH; }
    "%"             { return TOKEN_PERCENT; }

    [\xc0-\xff] [\x80-\xbf]*    { return TOKEN_STRAY; }
    *                           { return TOKEN_STRAY; }
    */
}

rw_token rw_token_at(const rw_source *source, uint32_t offset) {
    const unsigned char *text = (const unsigned char *)source->text;
    while (text[offset] == ' ' || text[offset] == '\t' || text[offset] == '\n')
        offset++;
    const unsigned char *next = text + offset;
    rw_grammar_token_kind_t kind = scan(&next);
    return (rw_token){kind, {source, offset, (uint32_t)(next - text)}};
}
