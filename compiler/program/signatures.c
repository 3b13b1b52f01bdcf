// Reads one `op` declaration.
#include <string.h>

#include "compiler/program/program.h"

#define ANY_TENSOR ((((rw_type_set)1 << RW_TYPE_COUNT) - 1) & ~(rw_type_set)1)

static const char *const attribute_kinds[] = {
    [RW_PARAM_INT] = "int",       [RW_PARAM_FLOAT] = "float",   [RW_PARAM_STRING] = "string",
    [RW_PARAM_INTS] = "ints",     [RW_PARAM_FLOATS] = "floats", [RW_PARAM_STRINGS] = "strings",
    [RW_PARAM_TENSOR] = "tensor", [RW_PARAM_OTHER] = "other",
};

static const char *const roles[] = {
    [RW_ROLE_TYPE] = "type",         [RW_ROLE_INTS] = "ints",
    [RW_ROLE_AXIS] = "axis",         [RW_ROLE_AXES] = "axes",
    [RW_ROLE_AXIS_SET] = "axis_set", [RW_ROLE_RESULT_AXIS_SET] = "result_axis_set",
};

typedef struct type_variable {
    const rw_syntax *name;
    rw_type_set types;
} type_variable;

typedef struct signature {
    rw_program *program;
    rw_declared_version *version;
    type_variable variables[3 * RW_MAX_PARAMS]; // one for each constraint, parameter and result
    uint8_t variable_count;
} signature;

// The position of a word in a list that starts at 1, or 0.
static uint8_t find_word(const char *const *words, size_t count, const char *word) {
    for (size_t i = 1; i < count; i++)
        if (strcmp(words[i], word) == 0)
            return (uint8_t)i;
    return 0;
}

static void report_word(rw_program *program, const char *noun, const rw_syntax *word,
                        const char *const *words, size_t count) {
    rw_spelling spelling = {.wrong = word->text};
    for (size_t i = 1; i < count; i++)
        rw_spelling_offer(&spelling, words[i]);
    for (rw_type type = RW_UNKNOWN + 1; words != roles && type < RW_TYPE_COUNT; type++)
        rw_spelling_offer(&spelling, rw_static_type_name(type));
    RW_REPORT(program, UNKNOWN_NAME, word, "unknown %s `%s`%s", noun, word->text,
              rw_spelling_hint(&spelling, program->arena));
}

bool rw_declared_is_type_word(const char *word) {
    return rw_static_type_named(word) || strcmp(word, "any") == 0 ||
           find_word(attribute_kinds, RW_COUNT(attribute_kinds), word);
}

static rw_type_set types_in_set(const signature *op, const rw_syntax *name) {
    const rw_declared_set *set = rw_program_set(op->program, op->version->module, name);
    if (!set)
        report_word(op->program, "type", name, attribute_kinds, RW_COUNT(attribute_kinds));
    else if (set->ops.count)
        RW_REPORT(op->program, KIND, name, "`%s` is a set of operators, not of types", name->text);
    return set ? set->types : 0;
}

static rw_type_set type_set_of(const signature *op, const rw_syntax *holder) {
    rw_type_set types = 0;
    RW_EACH_ITEM(name, holder) {
        rw_type type = rw_static_type_named(name->text);
        if (type || strcmp(name->text, "other") == 0)
            types |= (rw_type_set)1 << type;
        else if (strcmp(name->text, "any") == 0)
            types |= ANY_TENSOR;
        else
            types |= types_in_set(op, name);
    }
    return types;
}

// Groups count from 1.
static uint8_t find_group(const signature *op, const char *name) {
    for (uint8_t i = 0; i < op->variable_count; i++)
        if (strcmp(op->variables[i].name->text, name) == 0)
            return i + 1;
    return 0;
}

static void add_constraint(signature *op, const rw_syntax *constraint) {
    uint8_t group = find_group(op, constraint->left->text);
    if (group)
        rw_program_duplicate(op->program, constraint->left, op->variables[group - 1].name);
    op->variables[op->variable_count++] =
        (type_variable){constraint->left, type_set_of(op, constraint)};
}

static void set_types(signature *op, const rw_syntax *holder, rw_table_param *row) {
    const rw_syntax *name = holder->items;
    if (!name->next) {
        row->group = find_group(op, name->text);
        // Only a capital makes a variable with no constraint, so a misspelt `int` is caught.
        if (!row->group && name->text[0] >= 'A' && name->text[0] <= 'Z') {
            op->variables[op->variable_count++] = (type_variable){name, ANY_TENSOR};
            row->group = op->variable_count;
        }
    }
    row->types = row->group ? op->variables[row->group - 1].types : type_set_of(op, holder);
}

static rw_table_param new_row(const rw_syntax *syntax) {
    rw_table_param row = {.extra = RW_NO_INDEX};
    if (syntax->marks & RW_MARK_OPTIONAL || (syntax->kind == RW_SYNTAX_PARAM && syntax->right))
        row.flags |= RW_PARAM_OPTIONAL;
    if (syntax->marks & RW_MARK_VARIADIC)
        row.flags |= RW_PARAM_VARIADIC;
    return row;
}

static uint8_t kind_of(const rw_syntax *param) {
    if (param->items->next)
        return RW_PARAM_OPERAND;
    return find_word(attribute_kinds, RW_COUNT(attribute_kinds), param->items->text);
}

static void set_role(rw_program *program, const rw_syntax *word, rw_table_param *row) {
    row->role = find_word(roles, RW_COUNT(roles), word->text);
    bool is_single = row->role == RW_ROLE_TYPE || row->role == RW_ROLE_AXIS;
    bool fits_operand = row->role != RW_ROLE_TYPE && !(row->flags & RW_PARAM_VARIADIC);
    if (!row->role)
        report_word(program, "meaning", word, roles, RW_COUNT(roles));
    else if (row->kind ? row->kind != (is_single ? RW_PARAM_INT : RW_PARAM_INTS) : !fits_operand)
        RW_REPORT(program, DECLARATION, word, "`%s` needs an `%s` attribute%s", word->text,
                  is_single ? "int" : "ints", row->role == RW_ROLE_TYPE ? "" : " or one operand");
}

static rw_declared_row declared_row(signature *op, const rw_syntax *syntax) {
    rw_declared_row declared = {.row = new_row(syntax), .syntax = syntax};
    if (syntax->next && syntax->next->kind == RW_SYNTAX_SIZES) {
        declared.sizes = syntax->next->left;
        op->version->has_sizes = true;
        if (kind_of(syntax) || syntax->third || syntax->marks & RW_MARK_VARIADIC)
            RW_REPORT(op->program, DECLARATION, declared.sizes,
                      "only a single tensor, with no `as`, can state a shape");
    }
    return declared;
}

static void check_new_row(rw_program *program, const rw_declared_row *rows, size_t count,
                          const rw_declared_row *added) {
    for (size_t i = 0; i < count; i++) {
        if (strcmp(rows[i].syntax->left->text, added->syntax->left->text) == 0)
            rw_program_duplicate(program, added->syntax->left, rows[i].syntax->left);
        else if (rows[i].row.flags & RW_PARAM_VARIADIC && added->row.kind == RW_PARAM_OPERAND)
            RW_REPORT(program, DECLARATION, rows[i].syntax,
                      "only the last operand or result can be variadic");
    }
}

static void add_param(signature *op, const rw_syntax *param) {
    rw_declared_row added = declared_row(op, param);
    added.row.kind = kind_of(param);
    if (added.row.kind == RW_PARAM_OPERAND)
        set_types(op, param, &added.row);
    else if (added.row.flags & RW_PARAM_VARIADIC)
        RW_REPORT(op->program, DECLARATION, param, "an attribute cannot be variadic");
    if (param->third)
        set_role(op->program, param->third, &added.row);
    check_new_row(op->program, op->version->params.items, op->version->params.count, &added);
    RW_PUSH(op->program->arena, &op->version->params, added);
}

static void make_like(signature *op, const rw_syntax *name, rw_table_param *row) {
    for (rw_index i = 0; i < op->version->params.count; i++) {
        const rw_declared_row *param = &op->version->params.items[i];
        if (!param->row.kind && strcmp(param->syntax->left->text, name->text) == 0) {
            row->extra = i;
            row->group = param->row.group;
            row->types = param->row.types;
            return;
        }
    }
    RW_REPORT(op->program, UNKNOWN_PARAMETER, name, "there is no operand `%s`", name->text);
}

static void add_result(signature *op, const rw_syntax *result) {
    rw_declared_row added = declared_row(op, result);
    if (result->right)
        make_like(op, result->right, &added.row);
    else
        set_types(op, result, &added.row);
    check_new_row(op->program, op->version->results.items, op->version->results.count, &added);
    RW_PUSH(op->program->arena, &op->version->results, added);
}

static bool is_small_enough(rw_program *program, const rw_syntax *declaration) {
    size_t counts[RW_SYNTAX_CONSTRAINT + 1] = {0};
    RW_EACH_ITEM(part, declaration) {
        if (++counts[part->kind] > RW_MAX_PARAMS) {
            RW_REPORT(program, LIMIT, part,
                      "an operator has at most %d each of parameters, results and type variables",
                      RW_MAX_PARAMS);
            return false;
        }
    }
    return true;
}

rw_declared_version *rw_program_read_version(rw_program *program, const rw_module *module,
                                             const rw_syntax *declaration) {
    if (!is_small_enough(program, declaration))
        return NULL;
    rw_declared_version *version = RW_NEW(program->arena, rw_declared_version);
    *version = (rw_declared_version){declaration, module, .since = 1};
    signature op = {.program = program, .version = version};
    RW_EACH_ITEM(part, declaration) {
        if (part->kind == RW_SYNTAX_SINCE) {
            version->since = rw_program_opset(program, part->left);
        } else if (part->kind == RW_SYNTAX_UNTIL) {
            version->until = rw_program_opset(program, part->left);
            if (version->until < version->since)
                RW_REPORT(program, DECLARATION, part, "this version ends before it starts");
        } else if (part->kind == RW_SYNTAX_TARGET) {
            rw_program_check_target(program, module, part->left);
            version->target = part->left->text;
        } else if (part->kind == RW_SYNTAX_CONSTRAINT) {
            add_constraint(&op, part);
        }
    }
    RW_EACH_ITEM(part, declaration)
        if (part->kind == RW_SYNTAX_PARAM && kind_of(part) == RW_PARAM_OPERAND)
            add_param(&op, part);
    RW_EACH_ITEM(part, declaration) {
        if (part->kind == RW_SYNTAX_PARAM && kind_of(part) != RW_PARAM_OPERAND)
            add_param(&op, part);
        else if (part->kind == RW_SYNTAX_RESULT)
            add_result(&op, part);
    }
    return version;
}

// A constraint names a type variable, or an operand or result that has none.
static bool retype_row(rw_declared_row *declared, const rw_syntax *name, rw_type_set types) {
    const rw_syntax *own = declared->row.group ? declared->syntax->items : declared->syntax->left;
    if (declared->row.kind != RW_PARAM_OPERAND || !own || strcmp(own->text, name->text) != 0)
        return false;
    declared->row.types = types;
    return true;
}

static rw_declared_row without_sizes(rw_declared_row row) {
    row.sizes = NULL;
    return row;
}

rw_declared_version *rw_program_retype(rw_program *program, const rw_declared_version *base,
                                       const rw_declared_version *retyping, uint32_t *used) {
    rw_declared_version *version = rw_arena_copy(program->arena, retyping, 1, sizeof *retyping);
    for (size_t i = 0; i < base->params.count; i++)
        RW_PUSH(program->arena, &version->params, without_sizes(base->params.items[i]));
    for (size_t i = 0; i < base->results.count; i++)
        RW_PUSH(program->arena, &version->results, without_sizes(base->results.items[i]));
    const signature op = {.program = program, .version = version};
    size_t position = 0;
    RW_EACH_ITEM(part, retyping->syntax) {
        if (part->kind != RW_SYNTAX_CONSTRAINT)
            continue;
        rw_type_set types = type_set_of(&op, part);
        bool applies = false;
        for (size_t i = 0; i < version->params.count; i++)
            applies |= retype_row(&version->params.items[i], part->left, types);
        for (size_t i = 0; i < version->results.count; i++)
            applies |= retype_row(&version->results.items[i], part->left, types);
        *used |= (uint32_t)applies << position++;
    }
    for (size_t i = 0; i < version->results.count; i++) {
        rw_table_param *result = &version->results.items[i].row;
        if (result->extra != RW_NO_INDEX)
            result->types = version->params.items[result->extra].row.types;
    }
    return version;
}

rw_static_kind rw_declared_kind(const rw_table_param *row) {
    static const rw_static_kind kinds[] = {
        [RW_PARAM_INT] = {RW_BASE_INT, 0, 0},       [RW_PARAM_INTS] = {RW_BASE_INT, 1, 0},
        [RW_PARAM_FLOAT] = {RW_BASE_FLOAT, 0, 0},   [RW_PARAM_FLOATS] = {RW_BASE_FLOAT, 1, 0},
        [RW_PARAM_STRING] = {RW_BASE_STRING, 0, 0}, [RW_PARAM_STRINGS] = {RW_BASE_STRING, 1, 0},
        [RW_PARAM_TENSOR] = {RW_BASE_TENSOR, 0, 0}, [RW_PARAM_OTHER] = {RW_BASE_OTHER, 0, 0},
    };
    if (row->role == RW_ROLE_TYPE)
        return RW_SCALAR(TYPE);
    if (row->role)
        return row->role == RW_ROLE_AXIS ? RW_SCALAR(INT) : RW_LIST_OF(INT);
    if (row->kind == RW_PARAM_OPERAND)
        return (rw_static_kind){RW_BASE_TENSOR, (row->flags & RW_PARAM_VARIADIC) != 0, row->types};
    return kinds[row->kind];
}
