// What the grammar's actions build the tree with.
#pragma once

#include "dsl/syntax.h"

typedef struct rw_parser {
    rw_diagnostics *diagnostics;
    rw_span token, previous; // the last two that were read
    const rw_syntax *file;
} rw_parser;

typedef struct rw_syntax_list {
    rw_syntax *first, *last;
} rw_syntax_list;

rw_syntax *rw_parser_node(rw_parser *parser, rw_syntax node);
rw_syntax_list rw_parser_append(rw_syntax_list list, rw_syntax *item);
rw_syntax_list rw_parser_join(rw_syntax_list front, rw_syntax_list back);

// These take their value from the token's text.
rw_syntax *rw_parser_name(rw_parser *parser, rw_span token);
rw_syntax *rw_parser_string(rw_parser *parser, rw_span token);
rw_syntax *rw_parser_int(rw_parser *parser, rw_span token);
rw_syntax *rw_parser_float(rw_parser *parser, rw_span token);

_Noreturn void rw_parser_too_deep(rw_parser *parser, rw_span span);

// Reports that the newest token is none of those described.
void rw_parser_expected(rw_parser *parser, const char *const *descriptions, size_t count);
