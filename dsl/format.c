#include "dsl/format.h"

#include <stdlib.h>
#include <string.h>

#include "dsl/lexer.h"
#include "support/text.h"

enum { INDENT = 4, CLAUSE_WIDTH = 8, FURTHEST_ALIGNMENT = 60 };

typedef rw_grammar_token_kind_t token_kind;

// The file, or what lies between a pair of brackets.
typedef struct frame {
    token_kind opener; // TOKEN_END for the file
    bool is_rule, is_target, is_index, is_aligned;
    size_t indent;       // of a line that starts an item
    size_t outer_indent; // of a line that starts with the closer
    size_t line_indent;  // of the latest line that started in this frame, or around it
    token_kind leader;   // the first token of the current item, or TOKEN_END between items
    bool leader_is_padded;
} frame;

// What the spacing after a token depends on.
typedef struct written {
    token_kind kind;
    bool ends_operand; // so a `-` after it subtracts, and a bracket calls or indexes
    bool binds_tightly, starts_type, is_type, is_padded;
} written;

typedef struct formatter {
    rw_trap trap;
    rw_arena arena;
    rw_diagnostics diagnostics;
    RW_VECTOR(char) output;
    size_t column;
    RW_VECTOR(frame) frames;
    written last;
    rw_token upcoming; // the first token after the current one that is no comment
} formatter;

static bool is_opener(token_kind kind) {
    return kind == TOKEN_OPEN_PAREN || kind == TOKEN_OPEN_BRACKET || kind == TOKEN_OPEN_BRACE;
}

static bool is_closer(token_kind kind) {
    return kind >= TOKEN_CLOSE_PAREN && kind <= TOKEN_CLOSE_BRACE;
}

static bool starts_clause(token_kind kind) {
    return kind == TOKEN_FOR || kind == TOKEN_MATCH || kind == TOKEN_LET || kind == TOKEN_WHERE ||
           kind == TOKEN_ASSUME || kind == TOKEN_REWRITE || kind == TOKEN_PRESERVES ||
           kind == TOKEN_OFF || kind == TOKEN_FIRES || kind == TOKEN_REFUSES ||
           kind == TOKEN_TUNABLE || kind == TOKEN_TOLERANCE;
}

static frame *top(formatter *out) {
    return &out->frames.items[out->frames.count - 1];
}

static void put(formatter *out, char byte) {
    RW_PUSH(&out->arena, &out->output, byte);
    out->column = byte == '\n' ? 0 : out->column + ((byte & 0xc0) != 0x80);
}

static void pad_to(formatter *out, size_t column) {
    while (out->column < column)
        put(out, ' ');
}

static void put_token(formatter *out, rw_token token) {
    const char *text = token.span.source->text;
    uint32_t end = token.span.end;
    while (text[end - 1] == ' ' || text[end - 1] == '\t')
        end--;
    for (uint32_t at = token.span.start; at < end; at++)
        put(out, text[at]);
}

static rw_token after(rw_token token) {
    return rw_token_at(token.span.source, token.span.end);
}

static size_t breaks_between(rw_token first, rw_token second) {
    size_t breaks = 0;
    for (uint32_t at = first.span.end; at < second.span.start; at++)
        breaks += first.span.source->text[at] == '\n';
    return breaks;
}

static bool ends_line(rw_token token) {
    rw_token next = after(token);
    return next.kind == TOKEN_COMMENT || breaks_between(token, next);
}

static bool needs_space(formatter *out, token_kind kind) {
    const frame *in = top(out);
    if (out->last.binds_tightly)
        return false;
    switch (kind) {
    case TOKEN_CLOSE_PAREN:
    case TOKEN_CLOSE_BRACKET:
    case TOKEN_COMMA:
    case TOKEN_SEMICOLON:
    case TOKEN_COLON:
    case TOKEN_DOT: return false;
    case TOKEN_CLOSE_BRACE: return out->last.kind != TOKEN_OPEN_BRACE;
    case TOKEN_QUESTION: return out->last.kind == TOKEN_QUESTION;
    case TOKEN_OPEN_PAREN:
        if (in->is_rule && (in->leader == TOKEN_FIRES || in->leader == TOKEN_REFUSES))
            return true;
        return !out->last.ends_operand || out->last.kind == TOKEN_INT;
    case TOKEN_OPEN_BRACKET:
    case TOKEN_ELLIPSIS: return !out->last.ends_operand;
    default: return true;
    }
}

static size_t indent_of(formatter *out, token_kind kind) {
    const frame *in = top(out);
    if (is_closer(kind))
        return in->outer_indent;
    bool stands_level = (in->is_aligned && in->opener != TOKEN_OPEN_BRACE) ||
                        (in->leader == TOKEN_IF && kind == TOKEN_ELSE) ||
                        (kind == TOKEN_COMMENT && is_closer(out->upcoming.kind));
    if (in->leader == TOKEN_END || stands_level)
        return in->indent;
    return in->indent + (in->leader_is_padded ? CLAUSE_WIDTH : INDENT);
}

static void open_frame(formatter *out, rw_token opener) {
    const frame *outer = top(out);
    frame inner = {.opener = opener.kind, .leader = TOKEN_END};
    bool is_outermost = opener.kind == TOKEN_OPEN_BRACE && outer->opener == TOKEN_END;
    inner.is_rule = is_outermost && outer->leader == TOKEN_RULE;
    inner.is_target = is_outermost && outer->leader == TOKEN_TARGET;
    inner.is_index =
        opener.kind == TOKEN_OPEN_BRACKET && out->last.ends_operand && !out->last.is_type;
    inner.is_aligned = !ends_line(opener) && out->column <= FURTHEST_ALIGNMENT;
    inner.outer_indent = inner.line_indent = outer->line_indent;
    inner.indent = inner.is_aligned ? out->column + (opener.kind == TOKEN_OPEN_BRACE)
                                    : outer->line_indent + INDENT;
    RW_PUSH(&out->arena, &out->frames, inner);
}

// Whether what follows a clause's keyword starts in the column that all clauses share.
static bool is_padded(rw_token keyword) {
    token_kind next = after(keyword).kind;
    return keyword.span.end - keyword.span.start < CLAUSE_WIDTH && !ends_line(keyword) &&
           next != TOKEN_OPEN_BRACE && next != TOKEN_SEMICOLON;
}

static written describe(formatter *out, rw_token token, bool starts_line) {
    const frame *in = top(out);
    token_kind kind = token.kind;
    bool is_clause = in->is_rule && in->leader == TOKEN_END;
    bool names_target = in->opener == TOKEN_END && out->last.kind == TOKEN_FOR;
    bool is_keyword = is_clause || names_target || (in->is_target && in->leader == TOKEN_END);
    bool is_atom = kind >= TOKEN_NAME && kind <= TOKEN_TRUE && !is_keyword;
    return (written){
        .kind = kind,
        .ends_operand = is_atom || is_closer(kind) || kind == TOKEN_QUESTION,
        .binds_tightly = kind == TOKEN_OPEN_PAREN || kind == TOKEN_OPEN_BRACKET ||
                         kind == TOKEN_DOT || kind == TOKEN_DOTS || kind == TOKEN_TILDE ||
                         (kind == TOKEN_MINUS && !out->last.ends_operand) ||
                         (kind == TOKEN_COLON && in->is_index),
        .starts_type = kind == TOKEN_CONST || (kind == TOKEN_COLON && !in->is_index),
        .is_type = out->last.starts_type,
        .is_padded = is_clause && starts_line && is_padded(token),
    };
}

static bool ends_item(const frame *in, rw_token token, token_kind next) {
    if (token.kind == TOKEN_COMMA)
        return in->opener == TOKEN_OPEN_PAREN || in->opener == TOKEN_OPEN_BRACKET;
    if (token.kind != TOKEN_CLOSE_BRACE)
        return token.kind == TOKEN_SEMICOLON;
    if (!in->is_rule)
        return in->opener == TOKEN_END && (in->leader == TOKEN_RULE || in->leader == TOKEN_TARGET);
    return starts_clause(next) || next == TOKEN_CLOSE_BRACE;
}

static void track(formatter *out, rw_token token, bool starts_line) {
    written now = describe(out, token, starts_line);
    if (is_closer(token.kind))
        out->frames.count--;
    frame *in = top(out);
    if (in->leader == TOKEN_END) {
        in->leader = token.kind;
        in->leader_is_padded = now.is_padded;
    }
    if (ends_item(in, token, out->upcoming.kind))
        in->leader = TOKEN_END;
    if (is_opener(token.kind))
        open_frame(out, token);
    out->last = now;
}

static void format_token(formatter *out, rw_token token, size_t breaks) {
    bool starts_line = breaks || !out->output.count;
    for (size_t i = 0; i < breaks && i < 2 && out->output.count; i++)
        put(out, '\n');
    if (starts_line) {
        pad_to(out, indent_of(out, token.kind));
        if (token.kind != TOKEN_COMMENT)
            top(out)->line_indent = out->column;
    } else if (out->last.is_padded) {
        pad_to(out, top(out)->line_indent + CLAUSE_WIDTH);
    } else if (token.kind == TOKEN_COMMENT || needs_space(out, token.kind)) {
        put(out, ' ');
    }
    put_token(out, token);
    if (token.kind != TOKEN_COMMENT)
        track(out, token, starts_line);
}

static void format_file(formatter *out, const char *name, const char *text, size_t size) {
    const rw_source *source = rw_source_new(&out->diagnostics, name, text, size);
    if (!source || !rw_syntax_parse(&out->diagnostics, source))
        rw_diagnostics_stop(&out->diagnostics);
    RW_PUSH(&out->arena, &out->frames, (frame){.opener = TOKEN_END, .leader = TOKEN_END});
    rw_token previous = out->upcoming = (rw_token){.span = {source, 0, 0}};
    for (rw_token token = after(previous); token.kind != TOKEN_END; token = after(token)) {
        while (out->upcoming.span.start <= token.span.start || out->upcoming.kind == TOKEN_COMMENT)
            out->upcoming = after(out->upcoming);
        format_token(out, token, breaks_between(previous, token));
        previous = token;
        if (out->output.count >= RW_MAX_SOURCE_BYTES) {
            rw_diagnose_file(&out->diagnostics, RW_CODE_LIMIT, name,
                             "once formatted, the file would be larger than the limit of 1 MiB");
            rw_diagnostics_stop(&out->diagnostics);
        }
    }
    if (out->output.count)
        put(out, '\n');
    put(out, '\0');
}

static bool try_format(formatter *out, const char *name, const char *text, size_t size) {
    if (RW_CAUGHT(&out->trap, NULL))
        return false;
    format_file(out, name, text, size);
    return true;
}

char *rw_format(const char *name, const char *text, size_t size, char **diagnostics) {
    formatter out = {.arena = {.trap = &out.trap}, .diagnostics = {.arena = &out.arena}};
    char *formatted =
        try_format(&out, name, text, size) ? rw_string_duplicate(out.output.items) : NULL;
    *diagnostics = rw_string_duplicate(out.diagnostics.text);
    rw_arena_free(&out.arena);
    return formatted;
}
