#include <inttypes.h>
#include <string.h>

#include "compiler/program/kind.h"
#include "support/text.h"
#include "tests/unit/language/fixture.h"

typedef struct listing {
    const rw_pack *pack;
    const rw_table_form *form;
    rw_text text;
} listing;

static char buffer[8192];

// Each is a name, and then what its members a to d hold: s slot, o operator, e expression,
// n number, t string, or - for nothing to show.
static const char *const step_layouts[][2] = {
    {"node", "sosn"},    {"user", "sosn"},     {"result", "snsn"},  {"param", "sns-"},
    {"pair", "sss-"},    {"others", "sn--"},   {"rest", "sns-"},    {"unify", "s-s-"},
    {"present", "s---"}, {"constant", "s---"}, {"type", "s-s-"},    {"shape", "s-s-"},
    {"list", "snsn"},    {"item", "snsn"},     {"sublist", "snsn"}, {"split", "sssn"},
    {"equal", "se--"},   {"let", "-es-"},      {"guard", "-e--"},   {"choice", "-n--"},
    {"jump", "-n--"},    {"if_none", "sn--"},  {"accept", "----"},  {"results", "s-s-"},
    {"gather", "-ns-"},  {"each", "snsn"},     {"share", "s---"},   {"collect", "s-s-"},
    {"next", "----"},
};

static const char *const expr_layouts[][2] = {
    [RW_EXPR_NONE] = {"none", "--"},       [RW_EXPR_BOOL] = {"bool", "n-"},
    [RW_EXPR_LIST] = {"list", "--"},       [RW_EXPR_SPREAD] = {"spread", "--"},
    [RW_EXPR_FOR] = {"for", "s-"},         [RW_EXPR_IF] = {"if", "--"},
    [RW_EXPR_FIRST] = {"first", "--"},     [RW_EXPR_HOST] = {"host", "t-"},
    [RW_EXPR_NODE] = {"node", "on"},       [RW_EXPR_ARG] = {"arg", "n-"},
    [RW_EXPR_REST] = {"rest", "s-"},       [RW_EXPR_FOLD] = {"fold", "--"},
    [RW_EXPR_OFFERED] = {"offered", "o-"}, [RW_EXPR_SETTING] = {"setting", "t-"},
    [RW_EXPR_BLOCK] = {"block", "--"},     [RW_EXPR_LET] = {"let", "s-"},
    [RW_EXPR_WHERE] = {"where", "t-"},     [RW_EXPR_ASSUME] = {"assume", "t-"},
    [RW_EXPR_REPLACE] = {"replace", "s-"}, [RW_EXPR_INPUT] = {"input", "tn"},
};

static const char *const builtin_names[] = {
#define X(constant, name, signature) name,
    RW_BUILTINS(X)
#undef X
};

static void add_expr(listing *out, rw_index index);

static void add_slot(listing *out, rw_index slot) {
    for (rw_index i = 0; out->form && i < out->form->variables.count; i++) {
        const rw_table_variable *variable = &out->pack->variables[out->form->variables.first + i];
        if (variable->slot == slot) {
            rw_text_add(&out->text, out->pack->strings[variable->name]);
            return;
        }
    }
    ck_assert(!out->form || slot < out->form->slot_count);
    rw_text_format(&out->text, "$%u", slot);
}

static void add_members(listing *out, const char *layout, const rw_index *members, size_t count) {
    ck_assert_uint_le(strlen(layout), count);
    for (; count && *layout; count--, layout++, members++) {
        if (*layout == '-' || *members == RW_NO_INDEX)
            continue;
        rw_text_add(&out->text, " ");
        switch (*layout) {
        case 's': add_slot(out, *members); break;
        case 'e': add_expr(out, *members); break;
        case 'o': rw_text_add(&out->text, out->pack->strings[out->pack->ops[*members].name]); break;
        case 't': rw_text_format(&out->text, "'%s'", out->pack->strings[*members]); break;
        default: rw_text_format(&out->text, "%u", *members);
        }
    }
}

static void add_compound(listing *out, const rw_table_expr *expr) {
    if (expr->kind == RW_EXPR_BUILTIN) {
        rw_text_format(&out->text, "(%s", builtin_names[expr->a]);
    } else {
        rw_text_format(&out->text, "(%s", expr_layouts[expr->kind][0]);
        add_members(out, expr_layouts[expr->kind][1], (rw_index[]){expr->a, expr->b}, 2);
    }
    for (rw_index i = 0; i < expr->children.count; i++)
        add_members(out, "e", &out->pack->indices[expr->children.first + i], 1);
    rw_text_add(&out->text, ")");
}

static void add_expr(listing *out, rw_index index) {
    const rw_pack *pack = out->pack;
    ck_assert_uint_lt(index, pack->exprs_count);
    const rw_table_expr *expr = &pack->exprs[index];
    switch (expr->kind) {
    case RW_EXPR_INT: rw_text_format(&out->text, "%" PRId64, pack->integers[expr->a]); break;
    case RW_EXPR_FLOAT: rw_text_format(&out->text, "%gf", pack->floats[expr->a]); break;
    case RW_EXPR_STRING: rw_text_format(&out->text, "'%s'", pack->strings[expr->a]); break;
    case RW_EXPR_TYPE: rw_text_add(&out->text, rw_static_type_name(expr->a)); break;
    case RW_EXPR_SLOT: add_slot(out, expr->a); break;
    default: add_compound(out, expr);
    }
}

const char *list_expr(const rw_pack *pack, const rw_table_form *form, rw_index expr) {
    add_expr(&(listing){pack, form, rw_text_over(buffer, sizeof buffer)}, expr);
    return buffer;
}

const char *list_steps(const rw_pack *pack, const rw_table_form *form) {
    listing out = {pack, form, rw_text_over(buffer, sizeof buffer)};
    for (rw_index i = 0; i < form->steps.count; i++) {
        const rw_table_step *step = &pack->steps[form->steps.first + i];
        rw_text_format(&out.text, "%s%s%s%s", i ? "; " : "",
                       step->flags & RW_STEP_KEEP ? "keep " : "",
                       step->flags & RW_STEP_APPROXIMATE ? "~" : "", step_layouts[step->kind][0]);
        add_members(&out, step_layouts[step->kind][1],
                    (rw_index[]){step->a, step->b, step->c, step->d}, 4);
    }
    return buffer;
}
