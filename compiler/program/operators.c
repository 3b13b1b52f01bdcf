// Checks `op` declarations and gathers the versions of each operator.
#include <string.h>

#include "compiler/program/program.h"

enum { MAX_VERSIONS = 64 };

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
    rw_declared_row added = {new_row(param), param};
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
    rw_declared_row added = {new_row(result), result};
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

static rw_declared_version *read_version(rw_program *program, const rw_module *module,
                                         const rw_syntax *declaration) {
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

const rw_declared_param *rw_declared_param_named(const rw_declared_op *op, const char *name) {
    for (size_t key = 0; key < op->params.count; key++)
        if (strcmp(op->params.items[key]->name, name) == 0)
            return op->params.items[key];
    return NULL;
}

const rw_declared_param *rw_declared_operand(const rw_declared_op *op, size_t position) {
    return op->params.items[op->newest->params.items[position].row.key];
}

static void merge_param(rw_program *program, rw_declared_op *op, rw_declared_row *declared) {
    const rw_syntax *name = declared->syntax->left;
    const rw_declared_param *known = rw_declared_param_named(op, name->text);
    rw_static_kind kind = rw_declared_kind(&declared->row);
    bool is_variadic = declared->row.flags & RW_PARAM_VARIADIC;
    if (!known) {
        if (op->params.count == RW_MAX_PARAMS) {
            RW_REPORT(program, LIMIT, name, "the versions of `%s` have more than %d parameters",
                      op->spelling, RW_MAX_PARAMS);
            return;
        }
        rw_declared_param *added = RW_NEW(program->arena, rw_declared_param);
        *added = (rw_declared_param){name->text, kind, (uint8_t)op->params.count, is_variadic, 0};
        RW_PUSH(program->arena, &op->params, added);
        known = added;
    }
    rw_declared_param *param = op->params.items[known->key];
    if (param->is_variadic != is_variadic)
        RW_REPORT(program, DECLARATION, name, "`%s` must be variadic in every version or in none",
                  name->text);
    if (param->kind.base == kind.base && param->kind.lists == kind.lists)
        param->kind.types |= kind.types;
    else
        param->kind = RW_SCALAR(ANY);
    param->required_in += !(declared->row.flags & RW_PARAM_OPTIONAL);
    declared->row.key = param->key;
}

static bool same_target(const rw_declared_version *a, const rw_declared_version *b) {
    return a->target && b->target ? strcmp(a->target, b->target) == 0 : a->target == b->target;
}

uint32_t rw_declared_until(const rw_declared_op *op, const rw_declared_version *version) {
    if (version->until)
        return version->until;
    uint32_t until = version->last > version->since ? version->last : version->since;
    for (size_t i = 0; i < op->versions.count; i++) {
        const rw_declared_version *other = op->versions.items[i];
        if (same_target(version, other) && other->since > version->since && other->since <= until)
            until = other->since - 1;
    }
    return until;
}

static bool covers(const rw_declared_version *version, uint32_t opset) {
    return opset == version->since || (opset > version->since && opset <= version->until);
}

static void add_version(rw_program *program, rw_declared_op *op, rw_declared_version *version) {
    for (size_t i = 0; i < op->versions.count; i++) {
        const rw_declared_version *other = op->versions.items[i];
        if (same_target(version, other) &&
            (covers(version, other->since) || covers(other, version->since))) {
            rw_program_duplicate(program, version->syntax->left, other->syntax->left);
            return;
        }
    }
    if (op->versions.count == MAX_VERSIONS) {
        RW_REPORT(program, LIMIT, version->syntax->left,
                  "`%s` has more versions than the limit of %d", op->spelling, MAX_VERSIONS);
        return;
    }
    RW_PUSH(program->arena, &op->versions, version);
    size_t operand_count = 0;
    for (size_t i = 0; i < version->params.count; i++) {
        merge_param(program, op, &version->params.items[i]);
        operand_count += version->params.items[i].row.kind == RW_PARAM_OPERAND;
    }
    if (!op->newest || version->since > op->newest->since) {
        op->newest = version;
        op->operand_count = operand_count;
    }
    if (version->results.count > op->result_count)
        op->result_count = version->results.count;
    op->result_types |= version->results.items[0].row.types;
    op->has_variadic_results |=
        (version->results.items[version->results.count - 1].row.flags & RW_PARAM_VARIADIC) != 0;
    if (version->syntax->marks & RW_MARK_COMMUTATIVE)
        op->flags |= RW_OP_COMMUTATIVE;
}

static void check_traits(rw_program *program, const rw_declared_version *version) {
    const rw_syntax *declaration = version->syntax, *name = declaration->left;
    bool is_private = declaration->marks & RW_MARK_PRIVATE;
    if (is_private != (declaration->right != NULL))
        RW_REPORT(program, DECLARATION, name,
                  "an operator has a body if and only if it is private");
    else if (is_private && (name->kind == RW_SYNTAX_QUALIFIED || version->since != 1 ||
                            version->until || version->target))
        RW_REPORT(program, DECLARATION, name, "a private operator has no domain, opset or target");
    else if (is_private && (version->results.count != 1 || version->results.items[0].row.flags))
        RW_REPORT(program, DECLARATION, name, "a private operator has exactly one result");

    size_t operands = 0;
    for (size_t i = 0; i < version->params.count; i++) {
        const rw_table_param *row = &version->params.items[i].row;
        if (row->kind == RW_PARAM_OPERAND)
            operands += row->flags & RW_PARAM_VARIADIC ? 2 : 1;
    }
    if (declaration->marks & RW_MARK_COMMUTATIVE && operands != 2)
        RW_REPORT(program, DECLARATION, name,
                  "a commutative operator has two operands, or one that is variadic");
}

// Fills in the domain and the type, or returns false.
static bool identify(rw_program *program, const rw_module *module, const rw_syntax *declaration,
                     rw_declared_op *op) {
    const rw_syntax *name = declaration->left;
    bool is_qualified = name->kind == RW_SYNTAX_QUALIFIED;
    *op = (rw_declared_op){.domain = "", .spelling = name->text, .opset = 1, .index = RW_NO_INDEX};
    op->type = is_qualified ? name->right->text : name->text;
    if (declaration->marks & RW_MARK_PRIVATE) {
        op->domain = rw_arena_format(program->arena, RW_PRIVATE_DOMAIN ".%s", module->stem);
        op->flags = RW_OP_PRIVATE;
        return true;
    }
    const rw_syntax standard = {RW_SYNTAX_NAME, .span = name->span, .text = "onnx"};
    const rw_definition *domain =
        rw_program_require(program, RW_SPACE_DOMAIN, module, is_qualified ? name->left : &standard);
    if (!domain)
        return false;
    op->domain = domain->syntax->right->text;
    op->alias = *op->domain ? domain->name : NULL;
    op->opset = rw_program_opset(program, domain->syntax->third);
    return true;
}

void rw_program_declare_op(rw_program *program, const rw_module *module,
                           const rw_syntax *declaration) {
    rw_declared_op identity;
    if (!is_small_enough(program, declaration) ||
        !identify(program, module, declaration, &identity))
        return;
    identity.name = rw_arena_format(program->arena, "%s\n%s", identity.domain, identity.type);
    rw_declared_op *op = rw_map_find_named(&program->op_map, identity.name);
    if (!op) {
        op = rw_arena_copy(program->arena, &identity, 1, sizeof identity);
        rw_map_add_named(&program->op_map, program->arena, op);
    }
    rw_definition *definition = rw_program_define(program, RW_SPACE_OPERATOR, module, declaration);
    if (definition->op && definition->op != op)
        rw_program_duplicate(program, declaration->left, definition->syntax->left);
    definition->op = op;

    rw_declared_version *version = read_version(program, module, declaration);
    bool has_since = declaration->items->kind == RW_SYNTAX_SINCE;
    version->last = has_since || !*op->domain ? identity.opset : UINT32_MAX;
    check_traits(program, version);
    add_version(program, op, version);
}
