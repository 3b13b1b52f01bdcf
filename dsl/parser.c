#include "dsl/parser.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "dsl/lexer.h"
#include "support/os.h"
#include "support/text.h"

static int length_of(rw_span span) {
    return (int)(span.end - span.start);
}

static const char *text_of(rw_span span) {
    return span.source->text + span.start;
}

static const char *copy_text(rw_parser *parser, rw_span span) {
    return rw_arena_string(parser->diagnostics->arena, text_of(span), span.end - span.start);
}

void rw_parser_too_deep(rw_parser *parser, rw_span span) {
    rw_diagnose(parser->diagnostics, RW_CODE_LIMIT, span,
                "this nests deeper than the limit of %d levels; give its parts names",
                RW_MAX_NESTING);
    rw_diagnostics_stop(parser->diagnostics);
}

static void deepen(rw_syntax *parent, const rw_syntax *child) {
    if (child && child->depth >= parent->depth)
        parent->depth = child->depth + 1;
}

rw_syntax *rw_parser_node(rw_parser *parser, rw_syntax node) {
    deepen(&node, node.left);
    deepen(&node, node.right);
    deepen(&node, node.third);
    RW_EACH_ITEM(item, &node)
        deepen(&node, item);
    if (node.depth > RW_MAX_NESTING)
        rw_parser_too_deep(parser, node.span);
    return rw_arena_copy(parser->diagnostics->arena, &node, 1, sizeof node);
}

rw_syntax_list rw_parser_join(rw_syntax_list front, rw_syntax_list back) {
    if (!front.first || !back.first)
        return front.first ? front : back;
    front.last->next = back.first;
    return (rw_syntax_list){front.first, back.last};
}

rw_syntax_list rw_parser_append(rw_syntax_list list, rw_syntax *item) {
    return rw_parser_join(list, (rw_syntax_list){item, item});
}

// The byte that the escape at `*at` stands for, or 0 if it is not valid. Moves to its last
// character.
static char unescape(const char **at) {
    const char *escape = ++*at;
    switch (*escape) {
    case 'n': return '\n';
    case 't': return '\t';
    case '"':
    case '`':
    case '\\': return *escape;
    case 'x': break;
    default: return 0;
    }
    char digits[3] = {escape[1], escape[2], '\0'};
    if (strspn(digits, "0123456789abcdefABCDEF") != 2)
        return 0;
    *at += 2;
    return (char)strtol(digits, NULL, 16);
}

static const char *unquote(rw_parser *parser, rw_span token) {
    char *text = rw_arena_zeros(parser->diagnostics->arena, token.end - token.start, 1);
    char *end = text;
    for (const char *at = text_of(token) + 1; at < text_of(token) + length_of(token) - 1; at++) {
        uint32_t start = (uint32_t)(at - token.source->text);
        char byte = *at == '\\' ? unescape(&at) : *at;
        if (byte)
            *end++ = byte;
        else
            rw_diagnose(parser->diagnostics, RW_CODE_SYNTAX,
                        (rw_span){token.source, start, start + 2},
                        "the escapes are \\\", \\`, \\\\, \\n, \\t and \\x01 to \\xff");
    }
    return text;
}

rw_syntax *rw_parser_name(rw_parser *parser, rw_span token) {
    rw_syntax name = {RW_SYNTAX_NAME, .span = token};
    if (*text_of(token) == '`') {
        name.marks = RW_MARK_QUOTED;
        name.text = unquote(parser, token);
    } else {
        name.text = copy_text(parser, token);
        if (strcmp(name.text, "_") == 0)
            name.kind = RW_SYNTAX_WILDCARD;
    }
    return rw_parser_node(parser, name);
}

rw_syntax *rw_parser_string(rw_parser *parser, rw_span token) {
    const char *text = unquote(parser, token);
    return rw_parser_node(parser, (rw_syntax){RW_SYNTAX_STRING, .span = token, .text = text});
}

rw_syntax *rw_parser_int(rw_parser *parser, rw_span token) {
    // It saturates, and the compiler refuses what does not fit once it knows the sign.
    uint64_t magnitude = strtoull(text_of(token), NULL, 10);
    return rw_parser_node(parser,
                          (rw_syntax){RW_SYNTAX_INT, .span = token, .magnitude = magnitude});
}

rw_syntax *rw_parser_float(rw_parser *parser, rw_span token) {
    const char *text = copy_text(parser, token);
    double number = 0;
    if (!rw_os_parse_number(text, &number))
        rw_fail_memory(parser->diagnostics->arena->trap);
    if (isinf(number) && strcmp(text, "inf") != 0)
        rw_diagnose(parser->diagnostics, RW_CODE_SYNTAX, token,
                    "this number is too large for a 64-bit float");
    return rw_parser_node(parser, (rw_syntax){RW_SYNTAX_FLOAT, .span = token, .number = number});
}

void rw_parser_expected(rw_parser *parser, const char *const *descriptions, size_t count) {
    char buffer[256];
    rw_text expected = rw_text_over(buffer, sizeof buffer);
    rw_span found = parser->token, place = found;
    bool may_close = false;
    for (size_t i = 0; i < count; i++) {
        const char *quote = strchr(descriptions[i], ' ') ? "" : "`";
        const char *separator = i + 1 < count ? ", " : " or ";
        rw_text_format(&expected, "%s%s%s%s", i ? separator : "", quote, descriptions[i], quote);
        may_close |= strchr(";)]", descriptions[i][0]) != NULL;
    }
    // What is missing from the end of a line is shown there, not on the line after.
    uint32_t gap = parser->previous.end;
    if (!length_of(found) ||
        (may_close && memchr(found.source->text + gap, '\n', found.start - gap)))
        place = (rw_span){found.source, gap, gap};
    if (length_of(found))
        rw_diagnose(parser->diagnostics, RW_CODE_SYNTAX, place, "expected %s, found `%.*s`", buffer,
                    length_of(found), text_of(found));
    else
        rw_diagnose(parser->diagnostics, RW_CODE_SYNTAX, place,
                    "expected %s, found the end of the file", buffer);
}

int rw_grammar_lex(RW_GRAMMAR_STYPE *value, rw_span *span, rw_parser *parser) {
    (void)value;
    rw_token token = {.span = parser->token};
    do
        token = rw_token_at(token.span.source, token.span.end);
    while (token.kind == TOKEN_COMMENT);
    parser->previous = parser->token;
    *span = parser->token = token.span;
    if (token.kind == TOKEN_UNCLOSED)
        rw_diagnose(parser->diagnostics, RW_CODE_SYNTAX, *span, "this %s is not closed on its line",
                    *text_of(*span) == '`' ? "name" : "string");
    else if (token.kind == TOKEN_STRAY)
        rw_diagnose(parser->diagnostics, RW_CODE_SYNTAX, *span, "unexpected character `%.*s`",
                    length_of(*span), text_of(*span));
    else
        return token.kind;
    return TOKEN_RW_GRAMMAR_error;
}

const rw_syntax *rw_syntax_parse(rw_diagnostics *diagnostics, const rw_source *source) {
    rw_parser parser = {.diagnostics = diagnostics, .token = {source, 0, 0}};
    size_t faults = diagnostics->faults;
    rw_grammar_parse(&parser);
    return diagnostics->faults == faults ? parser.file : NULL;
}
