// Enters each file's declarations under their names, and looks them up.
#include <string.h>

#include "compiler/program/program.h"

enum { MAX_PHASES = 256 };

static const char *const space_nouns[] = {
    [RW_SPACE_CALLABLE] = "function",     [RW_SPACE_OPERATOR] = "operator",
    [RW_SPACE_DOMAIN] = "domain",         [RW_SPACE_TARGET] = "target",
    [RW_SPACE_ASSUMPTION] = "assumption",
};

rw_definition *rw_program_define(rw_program *program, rw_space space, const rw_module *module,
                                 const rw_syntax *declaration) {
    const char *name = declaration->left->text;
    rw_definition *earlier = rw_map_find_named(&program->spaces[space], name);
    if (earlier && earlier->module == module)
        return earlier;
    rw_definition *definition = RW_NEW(program->arena, rw_definition);
    *definition = (rw_definition){name, declaration, module, .earlier = earlier};
    if (earlier)
        rw_map_remove(&program->spaces[space], rw_hash_string(name), earlier);
    rw_map_add_named(&program->spaces[space], program->arena, definition);
    RW_PUSH(program->arena, &program->definitions[space], definition);
    return definition;
}

// Files are declared after their imports, so the first that is visible hides those it imports.
rw_definition *rw_program_find(rw_program *program, rw_space space, const rw_module *module,
                               const rw_syntax *name) {
    rw_definition *found = NULL;
    for (rw_definition *at = rw_map_find_named(&program->spaces[space], name->text); at;
         at = at->earlier) {
        if (!module->sees[at->module->index] || (found && found->module->sees[at->module->index]))
            continue;
        if (!found || (found->module->is_shipped && !at->module->is_shipped))
            found = at;
        else if (found->module->is_shipped == at->module->is_shipped &&
                 (space == RW_SPACE_CALLABLE || found->op != at->op))
            RW_REPORT(program, DUPLICATE, name, "`%s` is declared in both %s and %s", name->text,
                      at->module->source->name, found->module->source->name);
    }
    return found;
}

void rw_program_offer(const rw_program *program, rw_space space, const rw_module *module,
                      rw_spelling *spelling) {
    for (size_t i = 0; i < program->definitions[space].count; i++) {
        const rw_definition *definition = program->definitions[space].items[i];
        if (module->sees[definition->module->index])
            rw_spelling_offer(spelling, definition->name);
    }
}

rw_definition *rw_program_require(rw_program *program, rw_space space, const rw_module *module,
                                  const rw_syntax *name) {
    rw_definition *found = rw_program_find(program, space, module, name);
    if (found)
        return found;
    rw_spelling spelling = {.wrong = name->text};
    rw_program_offer(program, space, module, &spelling);
    if (space == RW_SPACE_OPERATOR)
        rw_program_offer(program, RW_SPACE_CALLABLE, module, &spelling);
    const char *hint = rw_spelling_hint(&spelling, program->arena);
    bool of_ort = strcmp(name->text, "ort") == 0 || strncmp(name->text, "ort.", 4) == 0;
    if (space == RW_SPACE_OPERATOR && !module->imports.count && !of_ort)
        hint = "; the standard ones come with `import onnx;`";
    else if (of_ort &&
             !rw_program_find(program, RW_SPACE_DOMAIN, module, &(rw_syntax){.text = "ort"}))
        hint = "; those of ONNX Runtime come with `import ort;`";
    rw_diagnose(program->diagnostics,
                space == RW_SPACE_OPERATOR ? RW_CODE_UNKNOWN_OPERATOR : RW_CODE_UNKNOWN_NAME,
                name->span, "unknown %s `%s`%s", space_nouns[space], name->text, hint);
    return NULL;
}

void rw_program_duplicate(rw_program *program, const rw_syntax *name, const rw_syntax *first) {
    RW_REPORT(program, DUPLICATE, name, "`%s` is already declared at %s", name->text,
              rw_source_position(program->arena, first->span));
}

uint32_t rw_program_opset(rw_program *program, const rw_syntax *number) {
    if (number->magnitude >= 1 && number->magnitude <= INT32_MAX)
        return (uint32_t)number->magnitude;
    RW_REPORT(program, DECLARATION, number, "an opset is a number from 1 to %d", INT32_MAX);
    return 1;
}

rw_index rw_program_phase(const rw_program *program, const char *name) {
    for (rw_index i = 0; i < program->phases.count; i++)
        if (strcmp(program->phases.items[i].name, name) == 0)
            return i;
    return RW_NO_INDEX;
}

static rw_index place_of_phase(rw_program *program, const rw_syntax *before) {
    rw_index place = before ? rw_program_phase(program, before->text) : RW_NO_INDEX;
    if (place == 0) {
        RW_REPORT(program, DECLARATION, before, "no phase runs before `start`");
    } else if (place != RW_NO_INDEX) {
        return place;
    } else if (before) {
        rw_spelling spelling = {.wrong = before->text};
        for (size_t i = 0; i < program->phases.count; i++)
            rw_spelling_offer(&spelling, program->phases.items[i].name);
        RW_REPORT(program, UNKNOWN_NAME, before, "unknown phase `%s`%s", before->text,
                  rw_spelling_hint(&spelling, program->arena));
    }
    return (rw_index)program->phases.count;
}

// A slip in the name of an imported phase would quietly put the rules last.
static void warn_of_misspelt_phase(rw_program *program, const rw_module *module,
                                   const rw_syntax *name) {
    rw_spelling spelling = {.wrong = name->text};
    for (size_t i = 0; i < program->phases.count; i++)
        if (program->phases.items[i].module != module)
            rw_spelling_offer(&spelling, program->phases.items[i].name);
    if (spelling.closest)
        RW_REPORT(program, SPELLING, name, "`%s` is a new phase, which runs last%s", name->text,
                  rw_spelling_hint(&spelling, program->arena));
}

static void declare_phase(rw_program *program, const rw_module *module,
                          const rw_syntax *declaration) {
    rw_index place = place_of_phase(program, declaration->right);
    rw_index index = rw_program_phase(program, declaration->left->text);
    if (module->phase_before && rw_program_phase(program, module->phase_before) != RW_NO_INDEX)
        place = rw_program_phase(program, module->phase_before) + 1;
    if (index == RW_NO_INDEX) {
        if (!declaration->right)
            warn_of_misspelt_phase(program, module, declaration->left);
        if (program->phases.count == MAX_PHASES) {
            RW_REPORT(program, LIMIT, declaration, "there are more phases than the limit of %d",
                      MAX_PHASES);
            rw_diagnostics_stop(program->diagnostics);
        }
        RW_PUSH(program->arena, &program->phases, (rw_declared_phase){0});
        rw_declared_phase *phases = program->phases.items;
        for (index = (rw_index)program->phases.count - 1; index > place; index--)
            phases[index] = phases[index - 1];
        phases[index] = (rw_declared_phase){declaration->left->text, .module = module};
    }
    program->phases.items[index].always |= (declaration->marks & RW_MARK_ALWAYS) != 0;
}

static void declare_assumption(rw_program *program, const rw_module *module,
                               const rw_syntax *declaration) {
    rw_pack_builder *tables = &program->tables;
    const rw_syntax *type = declaration->right;
    if (type && strcmp(type->text, "int") != 0)
        RW_REPORT(program, DECLARATION, type, "an assumption has no type, or the type `int`");
    const rw_definition *first =
        rw_map_find_named(&program->spaces[RW_SPACE_ASSUMPTION], declaration->left->text);
    rw_program_define(program, RW_SPACE_ASSUMPTION, module, declaration);
    if (first) {
        if (!first->syntax->right != !type)
            rw_program_duplicate(program, declaration->left, first->syntax->left);
        return;
    }
    rw_table_assumption row = {.takes_number = type != NULL};
    row.name = rw_pack_builder_string(tables, declaration->left->text);
    row.doc = rw_pack_builder_string(tables, rw_source_doc(program->arena, declaration->span));
    RW_ADD_ROW(tables, assumptions, row);
}

static void declare_once(rw_program *program, rw_space space, const rw_module *module,
                         const rw_syntax *declaration) {
    const rw_definition *definition = rw_program_define(program, space, module, declaration);
    if (definition->syntax != declaration)
        rw_program_duplicate(program, declaration->left, definition->syntax->left);
}

static void declare(rw_program *program, const rw_module *module, const rw_syntax *declaration) {
    switch (declaration->kind) {
    case RW_SYNTAX_PATTERN:
    case RW_SYNTAX_FN:
    case RW_SYNTAX_SET:
    case RW_SYNTAX_EXTERN: declare_once(program, RW_SPACE_CALLABLE, module, declaration); break;
    case RW_SYNTAX_DOMAIN:
        rw_program_opset(program, declaration->third);
        declare_once(program, RW_SPACE_DOMAIN, module, declaration);
        break;
    case RW_SYNTAX_PHASE: declare_phase(program, module, declaration); break;
    case RW_SYNTAX_ASSUMPTION: declare_assumption(program, module, declaration); break;
    case RW_SYNTAX_TARGET: rw_program_declare_target(program, module, declaration); break;
    default: break;
    }
}

// These may name what their file declares further down.
static void declare_late(rw_program *program, const rw_module *module,
                         const rw_syntax *declaration) {
    if (declaration->kind == RW_SYNTAX_OP)
        rw_program_declare_op(program, module, declaration);
    else if (declaration->kind == RW_SYNTAX_TARGET)
        rw_program_check_descent(program, module, declaration);
    else if (declaration->kind == RW_SYNTAX_PHASE && declaration->third)
        rw_program_check_target(program, module, declaration->third->left);
}

void rw_program_declare(rw_program *program) {
    rw_pack_builder *tables = &program->tables;
    RW_PUSH(program->arena, &program->phases, (rw_declared_phase){"start", .always = true});
    RW_ADD_ROW(tables, targets, rw_pack_builder_string(tables, RW_DEFAULT_TARGET));
    for (size_t i = 0; i < program->ordered.count; i++) {
        const rw_module *module = program->ordered.items[i];
        RW_EACH_ITEM(declaration, module->syntax)
            declare(program, module, declaration);
        RW_EACH_ITEM(declaration, module->syntax)
            declare_late(program, module, declaration);
    }
    for (size_t i = 0; i < program->phases.count; i++) {
        rw_declared_phase phase = program->phases.items[i];
        RW_ADD_ROW(tables, phases, {rw_pack_builder_string(tables, phase.name), phase.always});
    }
}
