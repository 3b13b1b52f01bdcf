// Declares targets, and checks their descent.
#include <string.h>

#include "compiler/program/program.h"

enum { MAX_ANCESTORS = 64 };

static bool is_named(const rw_syntax *name, const char *text) {
    return strcmp(name->text, text) == 0;
}

static bool is_built_in(const char *target) {
    return strcmp(target, RW_DEFAULT_TARGET) == 0 || strcmp(target, RW_ROOT_TARGET) == 0;
}

static const rw_declared_target *find_target(const rw_program *program, const char *name) {
    return rw_map_find_named(&program->target_map, name);
}

const char *rw_program_parent(const rw_program *program, const char *target) {
    const rw_declared_target *declared = find_target(program, target);
    if (declared && declared->parent)
        return declared->parent->text;
    if (is_built_in(target))
        return strcmp(target, RW_DEFAULT_TARGET) == 0 ? RW_ROOT_TARGET : NULL;
    return RW_DEFAULT_TARGET;
}

void rw_program_check_target(rw_program *program, const rw_module *module, const rw_syntax *name) {
    if (!is_built_in(name->text))
        rw_program_require(program, RW_SPACE_TARGET, module, name);
}

static bool descends_from(const rw_program *program, const char *target, const char *ancestor) {
    for (size_t i = 0; target && i < MAX_ANCESTORS;
         i++, target = rw_program_parent(program, target))
        if (strcmp(target, ancestor) == 0)
            return true;
    return target;
}

static void set_parent(rw_program *program, rw_declared_target *target, const rw_syntax *parent) {
    const char *known = target->parent || is_built_in(target->name)
                            ? rw_program_parent(program, target->name)
                            : NULL;
    if (known && !is_named(parent, known))
        RW_REPORT(program, DECLARATION, parent, "`%s` already extends `%s`", target->name, known);
    else if (descends_from(program, parent->text, target->name))
        RW_REPORT(program, DECLARATION, parent,
                  "`%s` would be its own ancestor, or have more than the limit of %d", target->name,
                  MAX_ANCESTORS);
    else
        target->parent = parent;
}

void rw_program_declare_target(rw_program *program, const rw_module *module,
                               const rw_syntax *declaration) {
    const rw_syntax *name = declaration->left;
    rw_declared_target *target = rw_map_find_named(&program->target_map, name->text);
    if (!target) {
        target = RW_NEW(program->arena, rw_declared_target);
        target->name = name->text;
        rw_map_add_named(&program->target_map, program->arena, target);
    }
    bool is_bare = !declaration->right && !declaration->items;
    bool hides_root = is_bare && !module->is_shipped && is_named(name, RW_ROOT_TARGET);
    if (hides_root)
        RW_REPORT(program, HIDDEN, name,
                  "this makes `%s` a copy of `%s`, and hides the built-in target of that name",
                  RW_ROOT_TARGET, RW_DEFAULT_TARGET);
    if (!target->is_listed && (hides_root || !is_built_in(name->text))) {
        target->is_listed = true;
        RW_ADD_ROW(&program->tables, targets, rw_pack_builder_string(&program->tables, name->text));
    }
    rw_program_define(program, RW_SPACE_TARGET, module, declaration);
    if (declaration->right)
        set_parent(program, target, declaration->right);
}

void rw_program_check_descent(rw_program *program, const rw_module *module,
                              const rw_syntax *declaration) {
    const rw_syntax *name = declaration->left;
    if (declaration->right)
        rw_program_check_target(program, module, declaration->right);
    else if (declaration->items && !is_built_in(name->text) &&
             !find_target(program, name->text)->parent)
        RW_REPORT(program, DECLARATION, name,
                  "a target with clauses must say what it extends, such as `extends %s`",
                  RW_DEFAULT_TARGET);
}
