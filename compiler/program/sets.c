// Spells out the named sets of element types and of operators.
#include "compiler/program/program.h"

static void add_op(rw_program *program, rw_declared_set *set, rw_declared_op *op) {
    for (size_t i = 0; i < set->ops.count; i++)
        if (set->ops.items[i] == op)
            return;
    RW_PUSH(program->arena, &set->ops, op);
}

static void report_member(rw_program *program, const rw_module *module, const rw_syntax *name) {
    rw_spelling spelling = {.wrong = name->text};
    rw_program_offer(program, RW_SPACE_CALLABLE, module, &spelling);
    for (rw_type type = RW_UNKNOWN + 1; type < RW_TYPE_COUNT; type++)
        rw_spelling_offer(&spelling, rw_static_type_name(type));
    if (rw_static_type_meant(name->text))
        spelling.closest = rw_static_type_name(rw_static_type_meant(name->text));
    else if (rw_program_find(program, RW_SPACE_CALLABLE, module, name))
        spelling.closest = NULL;
    RW_REPORT(program, UNKNOWN_NAME, name, "`%s` is no element type, operator or set%s", name->text,
              rw_spelling_hint(&spelling, program->arena));
}

static bool is_lower_case(const rw_syntax *name) {
    return name->kind == RW_SYNTAX_NAME && name->text[0] >= 'a' && name->text[0] <= 'z';
}

static void add_member(rw_program *program, const rw_module *module, rw_declared_set *set,
                       const rw_syntax *name) {
    rw_type type = rw_static_type_named(name->text);
    const rw_declared_set *inner = type ? NULL : rw_program_set(program, module, name);
    if (type) {
        set->types |= (rw_type_set)1 << type;
    } else if (inner) {
        set->types |= inner->types;
        for (size_t i = 0; i < inner->ops.count; i++)
            add_op(program, set, inner->ops.items[i]);
    } else if (is_lower_case(name) && !rw_program_find(program, RW_SPACE_OPERATOR, module, name)) {
        report_member(program, module, name);
    } else {
        const rw_definition *op = rw_program_require(program, RW_SPACE_OPERATOR, module, name);
        if (op && op->op)
            add_op(program, set, op->op);
    }
}

static const rw_declared_set *read_set(rw_program *program, rw_definition *definition) {
    const rw_syntax *name = definition->syntax->left;
    rw_declared_set *set = RW_NEW(program->arena, rw_declared_set);
    if (!is_lower_case(name) || rw_declared_is_type_word(name->text))
        RW_REPORT(program, DECLARATION, name,
                  "a set's name starts in lower case, and is not that of a type");
    if (++program->depth > RW_MAX_NESTING) {
        RW_REPORT(program, LIMIT, name, "sets nest deeper than the limit of %d", RW_MAX_NESTING);
        rw_diagnostics_stop(program->diagnostics);
    }
    definition->is_inlining = true;
    RW_EACH_ITEM(member, definition->syntax) {
        add_member(program, definition->module, set, member);
        if (set->types && set->ops.count) {
            RW_REPORT(program, KIND, member, "a set has element types or operators, but not both");
            break;
        }
    }
    definition->is_inlining = false;
    program->depth--;
    return set;
}

const rw_declared_set *rw_program_set(rw_program *program, const rw_module *module,
                                      const rw_syntax *name) {
    static const rw_declared_set empty = {0};
    rw_definition *definition = rw_program_find(program, RW_SPACE_CALLABLE, module, name);
    if (!definition || definition->syntax->kind != RW_SYNTAX_SET)
        return NULL;
    if (definition->is_inlining) {
        RW_REPORT(program, RECURSION, name, "`%s` is defined in terms of itself", name->text);
        return &empty;
    }
    if (!definition->set)
        definition->set = read_set(program, definition);
    return definition->set;
}
