// Writes a pack as C.
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "rewire/compiler.h"
#include "rewire/tables.h"
#include "support/text.h"

// Octal escapes cannot run into the next character, and an escaped `?` cannot start a trigraph.
static void emit_strings(rw_text *out, const char *const *text) {
    rw_text_add(out, "\"");
    for (const unsigned char *at = (const unsigned char *)*text; *at; at++) {
        if (*at == '"' || *at == '\\' || *at == '?')
            rw_text_format(out, "\\%c", *at);
        else if (*at < ' ' || *at > '~')
            rw_text_format(out, "\\%03o", *at);
        else
            rw_text_add(out, (char[]){(char)*at, 0});
    }
    rw_text_add(out, "\"");
}

static void emit_integers(rw_text *out, const int64_t *value) {
    if (*value == INT64_MIN)
        rw_text_add(out, "INT64_MIN");
    else
        rw_text_format(out, "%" PRId64, *value);
}

// The host program's locale chooses the point of %a.
static void emit_hexadecimal(rw_text *out, double value) {
    char digits[48];
    snprintf(digits, sizeof digits, "%a", value);
    int whole = (int)strspn(digits, "-0x123456789abcdef");
    const char *rest = digits + whole + strcspn(digits + whole, "0123456789abcdefp");
    rw_text_format(out, "%.*s%s%s", whole, digits, *rest == 'p' ? "" : ".", rest);
}

static void emit_floats(rw_text *out, const double *value) {
    if (isfinite(*value))
        emit_hexadecimal(out, *value);
    else
        rw_text_format(out, "%s%s", signbit(*value) ? "-" : "", isnan(*value) ? "NAN" : "INFINITY");
}

// Writes a layout in which each `n` stands for a number, and each `r` for a range of two.
static void emit_row(rw_text *out, const char *layout, const uint64_t *numbers) {
    for (; *layout; layout++) {
        if (*layout == 'r')
            emit_row(out, "{n,n}", numbers), numbers += 2;
        else if (*layout != 'n')
            rw_text_add(out, (char[]){*layout, 0});
        else if (*numbers++ == RW_NO_INDEX)
            rw_text_add(out, "UINT32_MAX");
        else
            rw_text_format(out, "%" PRIu64, numbers[-1]);
    }
}

#define ROW(layout, ...) emit_row(out, layout, (const uint64_t[]){__VA_ARGS__})
#define RANGE(member) row->member.first, row->member.count

static void emit_indices(rw_text *out, const rw_index *row) {
    ROW("n", *row);
}

static void emit_targets(rw_text *out, const rw_index *row) {
    emit_indices(out, row);
}

static void emit_spans(rw_text *out, const rw_table_span *row) {
    ROW("{n,n,n,n,n}", row->file, row->text, row->line, row->start, row->width);
}

static void emit_params(rw_text *out, const rw_table_param *row) {
    ROW("{n,n,n,n,n,n,n,n}", row->kind, row->role, row->flags, row->key, row->group, row->name,
        row->extra, row->types);
}

static void emit_versions(rw_text *out, const rw_table_version *row) {
    ROW("{n,n,n,r,r}", row->since, row->until, row->target, RANGE(params), RANGE(results));
}

static void emit_ops(rw_text *out, const rw_table_op *row) {
    ROW("{n,n,n,n,n,r}", row->domain, row->name, row->alias, row->opset, row->flags,
        RANGE(versions));
}

static void emit_exprs(rw_text *out, const rw_table_expr *row) {
    ROW("{n,n,n,r,n}", row->kind, row->a, row->b, RANGE(children), row->span);
}

static void emit_steps(rw_text *out, const rw_table_step *row) {
    ROW("{n,n,n,n,n,n,n,n}", row->kind, row->flags, row->nodes_left, row->a, row->b, row->c, row->d,
        row->span);
}

static void emit_variables(rw_text *out, const rw_table_variable *row) {
    ROW("{n,n}", row->name, row->slot);
}

static void emit_rewrites(rw_text *out, const rw_table_rewrite *row) {
    ROW("{n,r}", row->expr, RANGE(replaced));
}

static void emit_forms(rw_text *out, const rw_table_form *row) {
    ROW("{r,r,r,r,n}", RANGE(roots), RANGE(steps), RANGE(rewrites), RANGE(variables),
        row->slot_count);
}

static void emit_examples(rw_text *out, const rw_table_example *row) {
    ROW("{n,n,n,r,n,n,n}", row->fires, row->opset, row->target, RANGE(assumptions), row->expr,
        row->slot_count, row->span);
}

static void emit_rules(rw_text *out, const rw_table_rule *row) {
    ROW("{n,n,n,n,n,n,r,r,n}", row->name, row->group, row->doc, row->phase, row->off, row->flags,
        RANGE(forms), RANGE(examples), row->span);
}

static void emit_phases(rw_text *out, const rw_table_phase *row) {
    ROW("{n,n}", row->name, row->always);
}

static void emit_assumptions(rw_text *out, const rw_table_assumption *row) {
    ROW("{n,n,n}", row->name, row->doc, row->takes_number);
}

static void emit_meanings(rw_text *out, const rw_table_meaning *row) {
    ROW("{n,n,n,n,n}", row->op, row->version, row->shapes, row->slot_count, row->body);
}

static void emit_clauses(rw_text *out, const rw_table_clause *row) {
    ROW("{n,n,n,n,n,n,n}", row->kind, row->flags, row->target, row->a, row->b, row->c, row->span);
}

static void emit_notes(rw_text *out, const rw_table_note *row) {
    ROW("{n,n,n,n}", row->kind, row->subject, row->a, row->b);
}

static void emit_pack(rw_text *out, const rw_pack *pack, const char *symbol) {
    rw_text_add(
        out,
        "// Generated by rwc. Do not edit.\n#include <math.h>\n\n#include <rewire/tables.h>\n");
#define X(type, member)                                                                            \
    if (pack->member##_count) {                                                                    \
        rw_text_format(out, "\nstatic const " #type " %s_" #member "[] = {\n", symbol);            \
        for (uint32_t i = 0; i < pack->member##_count; i++) {                                      \
            emit_##member(out, &pack->member[i]);                                                  \
            rw_text_add(out, ",\n");                                                               \
        }                                                                                          \
        rw_text_add(out, "};\n");                                                                  \
    }
    RW_PACK_TABLES(X)
#undef X

    rw_text_format(out, "\nextern const rw_pack %s;\nconst rw_pack %s = {\n", symbol, symbol);
    rw_text_format(out, "    .abi = %" PRIu32 ",\n    .name = ", pack->abi);
    emit_strings(out, &symbol);
    rw_text_add(out, ",\n");
#define X(type, member)                                                                            \
    if (pack->member##_count)                                                                      \
        rw_text_format(                                                                            \
            out, "    ." #member " = %s_" #member ",\n    ." #member "_count = %" PRIu32 ",\n",    \
            symbol, pack->member##_count);
    RW_PACK_TABLES(X)
#undef X
    rw_text_add(out, "};\n");
}

size_t rw_pack_to_c(const rw_pack *pack, const char *symbol, char *buffer, size_t size) {
    rw_text text = rw_text_over(buffer, size);
    emit_pack(&text, pack, symbol);
    return text.length;
}
