%require "3.8"
%expect 0
%define api.pure full
%define api.prefix {rw_grammar_}
%define api.token.prefix {TOKEN_}
%define api.token.raw
%define api.header.include {"dsl/grammar.h"}
%define api.value.type union
%define api.location.type {rw_span}
%define parse.error custom
%locations
%param {rw_parser *parser}

%code requires {
#include "dsl/parser.h"
}

%code provides {
int rw_grammar_lex(RW_GRAMMAR_STYPE *value, rw_span *span, rw_parser *parser);
}

%code {
// The stack never moves to the heap, so an error can unwind past the parser.
#define YYINITDEPTH (RW_MAX_NESTING * 8)
#define YYMAXDEPTH YYINITDEPTH

#define YYLLOC_DEFAULT(span, parts, count)                                                         \
    ((span) = (rw_span){parser->token.source,                                                      \
                        (count) ? YYRHSLOC(parts, 1).start : YYRHSLOC(parts, 0).end,               \
                        YYRHSLOC(parts, count).end})

#define NODE(kind, at, ...)                                                                        \
    rw_parser_node(parser, (rw_syntax){RW_SYNTAX_##kind, .span = at, __VA_ARGS__})
#define OPERATOR(name, at, ...) NODE(OPERATOR, at, .text = name, .left = __VA_ARGS__)
#define BINARY(name, at, a, b) OPERATOR(name, at, a, .right = b)
#define EMPTY ((rw_syntax_list){0})
#define APPEND rw_parser_append
#define JOIN rw_parser_join

// Syntax errors go to yyreport_syntax_error, which leaves only a full stack.
static void yyerror(const rw_span *span, rw_parser *parser, const char *message) {
    (void)message;
    rw_parser_too_deep(parser, *span);
}
}

%initial-action { @$ = parser->token; }

%token END 0 "the end of the file"
%token COMMENT UNCLOSED STRAY
%token NAME "a name" QUOTED_NAME "a quoted name"
%token INT "an integer" FLOAT "a float" STRING "a string"

// Words that are keywords only where a name cannot stand. Code relies on the order of the groups.
%token ALWAYS "always" AS "as" ASSUMPTION "assumption" BEFORE "before" COMMUTATIVE "commutative"
%token DOMAIN "domain" EXTERN "extern" FIRES "fires" FN "fn" IMPORT "import" LIKE "like"
%token MATCH "match" OFF "off" OP "op" OPSET "opset" PATTERN "pattern" PHASE "phase"
%token PRESERVES "preserves" PRIVATE "private" REFUSES "refuses" REWRITE "rewrite" RULE "rule"
%token SET "set" TOLERANCE "tolerance" TUNABLE "tunable"
%token DISABLE "disable" ENABLE "enable" EXTENDS "extends" LACKS "lacks" LIMIT "limit"
%token LOWERS "lowers"
%token SHAPE "shape" SINCE "since" TARGET "target" UNTIL "until" VERSION "version"

// Reserved words, and then all that can continue an expression.
%token FALSE "false" INF "inf" NAN "nan" NONE "none" TRUE "true"
%token ASSUME "assume" CONST "const" ELSE "else" FOR "for" IF "if" KEEP "keep" LET "let"
%token NOT "not" THEN "then" WHERE "where" AND "and" IN "in" OR "or"
%token OTHERWISE "??" BAR "|" EQUAL "==" UNEQUAL "!=" LESS "<" AT_MOST "<=" GREATER ">"
%token AT_LEAST ">=" PLUS "+" MINUS "-" STAR "*" SLASH "/" PERCENT "%"
%token QUESTION "?" OPEN_BRACKET "["

%token OPEN_PAREN "(" OPEN_BRACE "{" COMMA "," SEMICOLON ";" COLON ":" ASSIGN "=" ARROW "->"
%token CLOSE_PAREN ")" CLOSE_BRACKET "]" CLOSE_BRACE "}" DOT "." DOTS ".." ELLIPSIS "..." TILDE "~"

%precedence "else"
%left "|"
%left "or"
%left "and"
%precedence "not"
%nonassoc "==" "!=" "<" "<=" ">" ">=" "in"
%right "??"
%left "+" "-"
%left "*" "/" "%"
%precedence "~" "keep"
%precedence "?" "["

%type <rw_syntax *> declaration before body since until only_for role constraint
%type <rw_syntax *> extends lacked condition switch reason sizes
%type <rw_syntax *> clause option statement guard block item typed type element argument
%type <rw_syntax *> formal assigned expected filter float
%type <rw_syntax_list> formal_list members expressions
%type <rw_syntax *> list expression bound primary path name word int string
%type <rw_syntax_list> declarations formals names params param_list results result_list
%type <rw_syntax_list> constraints constraint_list type_set clauses paths options inputs input_list
%type <rw_syntax_list> statements targets elements element_list arguments argument_list
%type <rw_syntax_list> param result target_clauses target_clause lacked_list strings
%type <uint16_t> always traits marks outcome

%%

file: declarations { parser->file = NODE(FILE, @$, .items = $1.first); }

declarations
    : %empty                   { $$ = EMPTY; }
    | declarations declaration { $$ = APPEND($1, $2); }
    | declarations error       { $$ = $1; }

declaration
    : "import" name ";"                     { $$ = NODE(IMPORT, @$, .left = $2); }
    | "rule" name "{" clauses "}"           { $$ = NODE(RULE, @$, .left = $2, .items = $4.first); }
    | "rule" name "{" clauses error "}"     { $$ = NULL; }
    | "pattern" name formals "=" item ";"
        { $$ = NODE(PATTERN, @$, .left = $2, .items = $3.first, .right = $5); }
    | "fn" name formals "=" expression ";"
        { $$ = NODE(FN, @$, .left = $2, .items = $3.first, .right = $5); }
    | "fn" name "=" expression ";"
        { $$ = NODE(FN, @$, .left = $2, .right = $4, .marks = RW_MARK_CONST); }
    | "extern" "fn" name formals ";"        { $$ = NODE(EXTERN, @$, .left = $3, .items = $4.first); }
    | "set" name "=" members ";"            { $$ = NODE(SET, @$, .left = $2, .items = $4.first); }
    | "phase" name only_for before always ";"
        { $$ = NODE(PHASE, @$, .left = $2, .right = $before, .third = $only_for, .marks = $always); }
    | "assumption" name ";"                 { $$ = NODE(ASSUMPTION, @$, .left = $2); }
    | "assumption" name ":" name ";"        { $$ = NODE(ASSUMPTION, @$, .left = $2, .right = $4); }
    | "target" name extends ";"             { $$ = NODE(TARGET, @$, .left = $2, .right = $3); }
    | "target" name extends "{" target_clauses "}"
        { $$ = NODE(TARGET, @$, .left = $2, .right = $3, .items = $5.first); }
    | "target" name extends "{" target_clauses error "}" { $$ = NULL; }
    | switch
    | "domain" name "=" string "version" int ";"
        { $$ = NODE(DOMAIN, @$, .left = $2, .right = $4, .third = $6); }
    | traits path since until only_for "(" params ")" "->" "(" results ")" constraints body ";" {
        rw_syntax_list parts = APPEND(APPEND(APPEND(EMPTY, $since), $until), $only_for);
        parts = JOIN(JOIN(JOIN(parts, $params), $results), $constraints);
        $$ = NODE(OP, @$, .marks = $traits, .left = $path, .items = parts.first, .right = $body);
    }
    | traits path since until only_for "where" constraint_list comma ";" {
        rw_syntax_list parts = APPEND(APPEND(APPEND(EMPTY, $since), $until), $only_for);
        $$ = NODE(OP, @$, .marks = $traits | RW_MARK_RETYPED, .left = $path,
                  .items = JOIN(parts, $constraint_list).first);
    }

formals
    : "(" ")"                   { $$ = EMPTY; }
    | "(" formal_list comma ")" { $$ = $2; }

formal_list
    : formal                 { $$ = APPEND(EMPTY, $1); }
    | formal_list "," formal { $$ = APPEND($1, $3); }

formal
    : name
    | name "=" expression { $1->right = $3; $$ = rw_parser_node(parser, *$1); }

members
    : path             { $$ = APPEND(EMPTY, $1); }
    | members "|" path { $$ = APPEND($1, $3); }

names
    : name           { $$ = APPEND(EMPTY, $1); }
    | names "," name { $$ = APPEND($1, $3); }

comma: %empty | ","
before: %empty { $$ = NULL; } | "before" name { $$ = $2; }
always: %empty { $$ = 0; } | "always" { $$ = RW_MARK_ALWAYS; }

// ---- Targets

extends: %empty { $$ = NULL; } | "extends" name { $$ = $2; }

target_clauses
    : %empty                       { $$ = EMPTY; }
    | target_clauses target_clause { $$ = JOIN($1, $2); }
    | target_clauses error ";"     { $$ = $1; }

target_clause
    : "lacks" lacked_list ";" { $$ = $2; }
    | "lowers" paths ";"      { $$ = APPEND(EMPTY, NODE(LOWERS, @$, .items = $2.first)); }
    | "lowers" paths "if" expression ";"
        { $$ = APPEND(EMPTY, NODE(LOWERS, @$, .items = $2.first, .right = $4)); }
    | "limit" item condition ";" { $$ = APPEND(EMPTY, NODE(LIMIT, @$, .left = $2, .right = $3)); }
    | switch                     { $$ = APPEND(EMPTY, $1); }

lacked_list
    : lacked                 { $$ = APPEND(EMPTY, $1); }
    | lacked_list "," lacked { $$ = APPEND($1, $3); }

lacked: path since until { $$ = NODE(LACKS, @$, .left = $1, .right = $2, .third = $3); }

switch
    : "disable" strings reason ";" { $$ = NODE(DISABLE, @$, .items = $2.first, .right = $3); }
    | "enable" strings reason ";"  { $$ = NODE(ENABLE, @$, .items = $2.first, .right = $3); }

strings
    : string             { $$ = APPEND(EMPTY, $1); }
    | strings "," string { $$ = APPEND($1, $3); }

reason: %empty { $$ = NULL; } | ":" string { $$ = $2; }

// ---- Operators

traits
    : "op"                 { $$ = 0; }
    | "commutative" traits { $$ = $2 | RW_MARK_COMMUTATIVE; }
    | "private" traits     { $$ = $2 | RW_MARK_PRIVATE; }

since: %empty { $$ = NULL; } | "since" int { $$ = NODE(SINCE, @$, .left = $2); }
until: %empty { $$ = NULL; } | "until" int { $$ = NODE(UNTIL, @$, .left = $2); }
only_for: %empty { $$ = NULL; } | "for" name { $$ = NODE(TARGET, @$, .left = $2); }
body: %empty { $$ = NULL; } | "=" expression { $$ = $2; }
role: %empty { $$ = NULL; } | "as" name { $$ = $2; }

params: %empty { $$ = EMPTY; } | param_list comma
param_list
    : param
    | param_list "," param { $$ = JOIN($1, $3); }

param: word ":" type_set sizes marks role body {
    rw_syntax *own = NODE(PARAM, @$, .left = $word, .items = $type_set.first, .marks = $marks,
                          .third = $role, .right = $body);
    $$ = APPEND(APPEND(EMPTY, own), $sizes);
}

sizes: %empty { $$ = NULL; } | list { $$ = NODE(SIZES, @$, .left = $1); }

results: result_list comma
result_list
    : result
    | result_list "," result { $$ = JOIN($1, $3); }

result
    : word ":" type_set sizes marks {
        rw_syntax *own = NODE(RESULT, @$, .left = $word, .items = $type_set.first, .marks = $marks);
        $$ = APPEND(APPEND(EMPTY, own), $sizes);
    }
    | word ":" "like" word marks
        { $$ = APPEND(EMPTY, NODE(RESULT, @$, .left = $1, .right = $4, .marks = $5)); }

marks
    : %empty      { $$ = 0; }
    | marks "?"   { $$ = $1 | RW_MARK_OPTIONAL; }
    | marks "..." { $$ = $1 | RW_MARK_VARIADIC; }

constraints: %empty { $$ = EMPTY; } | "where" constraint_list comma { $$ = $2; }
constraint_list
    : constraint                     { $$ = APPEND(EMPTY, $1); }
    | constraint_list "," constraint { $$ = APPEND($1, $3); }

constraint: name ":" type_set { $$ = NODE(CONSTRAINT, @$, .left = $1, .items = $3.first); }

type_set
    : name              { $$ = APPEND(EMPTY, $1); }
    | type_set "|" name { $$ = APPEND($1, $3); }

// ---- Rules

clauses
    : %empty            { $$ = EMPTY; }
    | clauses clause    { $$ = APPEND($1, $2); }
    | clauses error ";" { $$ = $1; }

clause
    : "for" name "in" "(" paths comma ")" ";" { $$ = NODE(FOR_OPS, @$, .left = $2, .items = $5.first); }
    | "match" statement ";"    { $$ = NODE(MATCH, @1, .left = $2); }
    | "match" block            { $$ = NODE(MATCH, @1, .left = $2); }
    | "rewrite" expression ";" { $$ = NODE(REWRITE, @1, .left = $2); }
    | "rewrite" block          { $$ = NODE(REWRITE, @1, .left = $2); }
    | guard ";"
    | "preserves" "shape" ";"  { $$ = NODE(PRESERVES, @$); }
    | "preserves" "match" ";"  { $$ = NODE(PRESERVES_MATCH, @$); }
    | "off" string ";"         { $$ = NODE(OFF, @$, .left = $2); }
    | "tunable" ";"            { $$ = NODE(TUNABLE, @$); }
    | "tunable" name ";"       { $$ = NODE(TUNABLE, @$, .left = $2); }
    | "tolerance" float ";"    { $$ = NODE(TOLERANCE, @$, .left = $2); }
    | outcome options "(" inputs ")" block expected {
        $$ = NODE(EXAMPLE, @$, .marks = $1, .items = JOIN($2, $4).first, .right = $6, .third = $7);
    }

expected: %empty { $$ = NULL; } | "->" block { $$ = $2; }

paths
    : path           { $$ = APPEND(EMPTY, $1); }
    | paths "," path { $$ = APPEND($1, $3); }

outcome: "fires" { $$ = RW_MARK_FIRES; } | "refuses" { $$ = 0; }
options: %empty { $$ = EMPTY; } | options option { $$ = APPEND($1, $2); }

option
    : "opset" int           { $$ = NODE(OPSET, @$, .left = $2); }
    | "target" name         { $$ = NODE(TARGET, @$, .left = $2); }
    | "assume" name         { $$ = NODE(ASSUME, @$, .left = $2); }
    | "assume" name "=" int { $$ = NODE(ASSUME, @$, .left = $2, .right = $4); }

inputs: %empty { $$ = EMPTY; } | input_list comma
input_list
    : typed                { $$ = APPEND(EMPTY, $1); }
    | input_list "," typed { $$ = APPEND($1, $3); }

// ---- Patterns and expressions

block
    : "{" statements "}"           { $$ = NODE(BLOCK, @$, .items = $2.first); }
    | "{" statements statement "}" { $$ = NODE(BLOCK, @$, .items = APPEND($2, $3).first); }
    | "{" statements guard "}"     { $$ = NODE(BLOCK, @$, .items = APPEND($2, $3).first); }
    | "{" statements error "}"     { $$ = NODE(BLOCK, @$); }

statements
    : %empty                   { $$ = EMPTY; }
    | statements statement ";" { $$ = APPEND($1, $2); }
    | statements guard ";"     { $$ = APPEND($1, $2); }
    | statements error ";"     { $$ = $1; }

statement
    : item
    | targets "=" item { $$ = NODE(BIND, @$, .items = $1.first, .right = $3); }

targets
    : assigned             { $$ = APPEND(EMPTY, $1); }
    | targets "," assigned { $$ = APPEND($1, $3); }

assigned
    : path
    | path "..." { $1->marks |= RW_MARK_VARIADIC; }

guard
    : "let" name "=" expression        { $$ = NODE(LET, @$, .left = $2, .right = $4); }
    | "assume" name                    { $$ = NODE(ASSUME, @$, .left = $2); }
    | condition

condition
    : "where" expression               { $$ = NODE(WHERE, @$, .left = $2); }
    | "where" expression "else" string { $$ = NODE(WHERE, @$, .left = $2, .right = $4); }

// A typed name is no operand of an operator, which keeps its colon apart from that of a slice.
item
    : expression
    | typed
    | typed "?"            { $$ = NODE(OPTIONAL, @$, .left = $1); }
    | typed "=" expression { $$ = NODE(BIND, @$, .items = $1->items, .left = $1->left, .right = $3); }

typed
    : name ":" type         { $$ = NODE(BIND, @$, .items = $1, .left = $3); }
    | name ":" "const"
        { $$ = NODE(BIND, @$, .items = $1, .left = NODE(TYPE, @3, .marks = RW_MARK_CONST)); }
    | name ":" "const" type {
        $4->marks = RW_MARK_CONST;
        $4->span.start = @3.start;
        $$ = NODE(BIND, @$, .items = $1, .left = $4);
    }

type
    : name      { $$ = NODE(TYPE, @$, .left = $1); }
    | list      { $$ = NODE(TYPE, @$, .right = $1); }
    | name list { $$ = NODE(TYPE, @$, .left = $1, .right = $2); }

expression
    : primary
    | "if" expression "then" expression "else" expression
        { $$ = NODE(IF, @$, .left = $2, .right = $4, .third = $6); }
    | expression "|" expression     { $$ = NODE(ALTERNATIVE, @$, .left = $1, .right = $3); }
    | expression "or" expression    { $$ = BINARY("or", @$, $1, $3); }
    | expression "and" expression   { $$ = BINARY("and", @$, $1, $3); }
    | "not" expression              { $$ = OPERATOR("not", @$, $2); }
    | expression "==" expression    { $$ = BINARY("==", @$, $1, $3); }
    | expression "!=" expression    { $$ = BINARY("!=", @$, $1, $3); }
    | expression "<" expression     { $$ = BINARY("<", @$, $1, $3); }
    | expression "<=" expression    { $$ = BINARY("<=", @$, $1, $3); }
    | expression ">" expression     { $$ = BINARY(">", @$, $1, $3); }
    | expression ">=" expression    { $$ = BINARY(">=", @$, $1, $3); }
    | expression "in" expression    { $$ = BINARY("in", @$, $1, $3); }
    | expression "??" expression    { $$ = BINARY("??", @$, $1, $3); }
    | expression "+" expression     { $$ = BINARY("+", @$, $1, $3); }
    | expression "-" expression     { $$ = BINARY("-", @$, $1, $3); }
    | expression "*" expression     { $$ = BINARY("*", @$, $1, $3); }
    | expression "/" expression     { $$ = BINARY("/", @$, $1, $3); }
    | expression "%" expression     { $$ = BINARY("%", @$, $1, $3); }
    | "-" expression %prec "~"      { $$ = OPERATOR("-x", @$, $2); }
    | "~" expression                { $$ = NODE(APPROXIMATE, @$, .left = $2); }
    | "keep" expression             { $$ = NODE(KEEP, @$, .left = $2); }
    | expression "?"                { $$ = NODE(OPTIONAL, @$, .left = $1); }
    | expression "[" expression "]" { $$ = BINARY("[]", @$, $1, $3); }
    | expression "[" bound ":" bound "]" {
        rw_syntax *from = $3 ? $3 : NODE(INT, @4, .magnitude = 0);
        rw_syntax *to = $5 ? $5 : NODE(INT, @4, .magnitude = INT64_MAX);
        $$ = OPERATOR("[:]", @$, $1, .right = from, .third = to);
    }

bound: %empty { $$ = NULL; } | expression

primary
    : path
    | int
    | string
    | list
    | block
    | float
    | "true"                 { $$ = NODE(BOOL, @$, .magnitude = 1); }
    | "false"                { $$ = NODE(BOOL, @$, .magnitude = 0); }
    | "none"                 { $$ = NODE(NONE, @$); }
    | path "(" arguments ")" { $$ = NODE(CALL, @$, .left = $1, .items = $3.first); }
    | "(" item ")"           { $$ = $2; }
    | "(" name "=" item ")"  { $$ = NODE(BIND, @$, .items = $2, .right = $4); }
    | "[" expression "for" names "in" expressions filter "]" {
        rw_syntax *lists = NODE(LIST, @6, .items = $6.first);
        $$ = NODE(FOR, @$, .left = $2, .items = $4.first, .right = lists, .third = $7);
    }

expressions
    : expression                 { $$ = APPEND(EMPTY, $1); }
    | expressions "," expression { $$ = APPEND($1, $3); }

filter: %empty { $$ = NULL; } | "if" expression { $$ = $2; }

list: "[" elements "]" { $$ = NODE(LIST, @$, .items = $2.first); }

elements: %empty { $$ = EMPTY; } | element_list comma
element_list
    : element                  { $$ = APPEND(EMPTY, $1); }
    | element_list "," element { $$ = APPEND($1, $3); }

element
    : item
    | expression "..." { $$ = NODE(SPREAD, @$, .left = $1); }
    | "..."            { $$ = NODE(SPREAD, @$, .left = NODE(WILDCARD, @$, .text = "_")); }

arguments: %empty { $$ = EMPTY; } | argument_list comma
argument_list
    : argument                   { $$ = APPEND(EMPTY, $1); }
    | argument_list "," argument { $$ = APPEND($1, $3); }

argument
    : element
    | word "=" item { $$ = NODE(NAMED, @$, .left = $1, .right = $3); }
    | ".." name     { $$ = NODE(REST, @$, .left = $2); }

path
    : name
    | name "." name {
        char *text = rw_arena_format(parser->diagnostics->arena, "%s.%s", $1->text, $3->text);
        $$ = NODE(QUALIFIED, @$, .text = text, .left = $1, .right = $3);
    }

int: INT       { $$ = rw_parser_int(parser, @1); }
string: STRING { $$ = rw_parser_string(parser, @1); }
float: real    { $$ = rw_parser_float(parser, @1); }
real: FLOAT | "inf" | "nan"

name: unreserved { $$ = rw_parser_name(parser, @1); }
word: name | reserved { $$ = rw_parser_name(parser, @1); }

unreserved
    : NAME | QUOTED_NAME | "always" | "as" | "assumption" | "before" | "commutative" | "domain"
    | "extern" | "fires" | "fn" | "import" | "like" | "match" | "off" | "op" | "opset" | "pattern"
    | "phase" | "preserves" | "private" | "refuses" | "rewrite" | "rule" | "shape" | "since"
    | "set" | "tolerance" | "tunable"
    | "target" | "until" | "version" | "disable" | "enable" | "extends" | "lacks" | "limit"
    | "lowers"

reserved
    : "and" | "assume" | "const" | "else" | "false" | "for" | "if" | "in" | "inf" | "keep" | "let"
    | "nan" | "none" | "not" | "or" | "then" | "true" | "where"

%%

static bool is_within(yysymbol_kind_t symbol, yysymbol_kind_t first, yysymbol_kind_t last) {
    return symbol >= first && symbol <= last;
}

// Whether a message can leave out an expected token, as a broader description covers it.
static bool goes_without_saying(yysymbol_kind_t symbol, const bool *expected) {
    if (expected[YYSYMBOL_TILDE])
        return !is_within(symbol, YYSYMBOL_CLOSE_PAREN, YYSYMBOL_CLOSE_BRACE);
    if (expected[YYSYMBOL_NAME] && is_within(symbol, YYSYMBOL_QUOTED_NAME, YYSYMBOL_OR))
        return symbol != YYSYMBOL_CONST || expected[YYSYMBOL_THEN];
    return expected[YYSYMBOL_PERCENT] && is_within(symbol, YYSYMBOL_AND, YYSYMBOL_OPEN_BRACKET);
}

static int yyreport_syntax_error(const yypcontext_t *context, rw_parser *parser) {
    yysymbol_kind_t symbols[YYNTOKENS];
    bool expected[YYNTOKENS] = {false};
    int symbol_count = yypcontext_expected_tokens(context, symbols, YYNTOKENS);
    for (int i = 0; i < symbol_count; i++)
        expected[symbols[i]] = true;

    const char *descriptions[YYNTOKENS];
    size_t count = 0;
    if (expected[YYSYMBOL_YYEOF] || (expected[YYSYMBOL_RULE] && !expected[YYSYMBOL_NAME])) {
        descriptions[count++] = "a declaration, such as `rule` or `import`";
    } else if (expected[YYSYMBOL_LACKS] && !expected[YYSYMBOL_NAME]) {
        descriptions[count++] = "a clause, such as `lacks` or `limit`";
    } else if (expected[YYSYMBOL_MATCH] && !expected[YYSYMBOL_NAME]) {
        descriptions[count++] = "a clause, such as `match` or `rewrite`";
    } else {
        if (expected[YYSYMBOL_TILDE])
            descriptions[count++] = "an expression";
        for (int i = 0; i < symbol_count; i++)
            if (!goes_without_saying(symbols[i], expected))
                descriptions[count++] = yysymbol_name(symbols[i]);
    }
    // Only a chain of comparisons leaves nothing but operators to expect.
    if (!count)
        descriptions[count++] = "the end of the comparison";
    rw_parser_expected(parser, descriptions, count);
    return 0;
}
