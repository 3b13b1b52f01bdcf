// What the files of a program declare, for an editor. It reads only their syntax, so faults in
// their meaning do not matter.
#include <string.h>

#include "compiler/program/program.h"

typedef struct outliner {
    rw_program *program;
    const rw_module *module;
    rw_outline_lister *lister;
    void *payload;
} outliner;

rw_place rw_place_of_span(rw_span span) {
    return span.source ? (rw_place){span.source->name, span.source->text, span.start, span.end}
                       : (rw_place){0};
}

static const char *keyword_of(const rw_syntax *declaration) {
    switch (declaration->kind) {
    case RW_SYNTAX_RULE: return "rule";
    case RW_SYNTAX_PATTERN: return "pattern";
    case RW_SYNTAX_FN:
    case RW_SYNTAX_EXTERN: return "fn";
    case RW_SYNTAX_SET: return "set";
    case RW_SYNTAX_PHASE: return "phase";
    case RW_SYNTAX_ASSUMPTION: return "assumption";
    case RW_SYNTAX_DOMAIN: return "domain";
    case RW_SYNTAX_TARGET: return "target";
    case RW_SYNTAX_OP: return declaration->marks & RW_MARK_RETYPED ? NULL : "op";
    default: return NULL;
    }
}

// A constant keeps its value.
static rw_span head_of(const rw_syntax *declaration) {
    rw_span head = declaration->span;
    rw_syntax_kind kind = declaration->kind;
    bool has_body = kind == RW_SYNTAX_OP || kind == RW_SYNTAX_PATTERN ||
                    (kind == RW_SYNTAX_FN && !(declaration->marks & RW_MARK_CONST));
    if (has_body && declaration->right) {
        head.end = declaration->right->span.start;
        while (head.source->text[head.end] != '=' || head.end == declaration->right->span.start)
            head.end--;
    } else if (kind == RW_SYNTAX_RULE || kind == RW_SYNTAX_TARGET) {
        bool extends = kind == RW_SYNTAX_TARGET && declaration->right;
        head.end = (extends ? declaration->right : declaration->left)->span.end;
    }
    while (strchr(" \t\n;", head.source->text[head.end - 1]))
        head.end--;
    return head;
}

static void list(const outliner *self, const char *kind, const rw_syntax *name, rw_span head) {
    self->lister(self->payload,
                 &(rw_outline_item){kind, name->text, rw_source_doc(self->program->arena, head),
                                    rw_place_of_span(name->span), rw_place_of_span(head),
                                    self->module->is_shipped});
}

static void list_declaration(const outliner *self, const rw_syntax *declaration) {
    const char *keyword = keyword_of(declaration);
    if (!keyword)
        return;
    list(self, keyword, declaration->left, head_of(declaration));
    bool has_formals = strcmp(keyword, "fn") == 0 || declaration->kind == RW_SYNTAX_PATTERN;
    RW_EACH_ITEM(item, declaration) {
        rw_span whole = item->span;
        if (has_formals && item->right)
            whole.end = item->right->span.end;
        if (has_formals || item->kind == RW_SYNTAX_PARAM)
            list(self, "parameter", has_formals ? item : item->left, whole);
    }
}

void rw_program_outline(rw_program *program, rw_outline_lister *lister, void *payload) {
#define X(constant, name, bits) name,
    static const char *const types[] = {RW_TYPES(X)};
#undef X
    for (size_t i = RW_UNKNOWN + 1; i < RW_COUNT(types); i++)
        lister(payload, &(rw_outline_item){"type", types[i], "", .is_shipped = true});
    for (size_t i = program->ordered.count; i-- > 0;) {
        const rw_module *module = program->ordered.items[i];
        if (!module->syntax)
            continue;
        rw_place start = rw_place_of_span((rw_span){.source = module->source});
        lister(payload,
               &(rw_outline_item){"file", module->stem, "", start, start, module->is_shipped});
        RW_EACH_ITEM(declaration, module->syntax)
            list_declaration(&(outliner){program, module, lister, payload}, declaration);
    }
}
