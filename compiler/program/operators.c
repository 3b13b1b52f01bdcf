// Gathers the versions of each operator.
#include <string.h>

#include "compiler/program/program.h"

enum { MAX_VERSIONS = 64 };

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
    const rw_declared_row *last = &version->results.items[version->results.count - 1];
    if (is_private && !declaration->right)
        RW_REPORT(program, DECLARATION, name, "a private operator needs a body");
    else if (is_private && (version->since != 1 || version->until || version->target))
        RW_REPORT(program, DECLARATION, name, "a private operator has no domain, opset or target");
    else if (declaration->right && (last->row.flags & RW_PARAM_VARIADIC ||
                                    version->results.items[0].row.flags & RW_PARAM_OPTIONAL))
        RW_REPORT(program, DECLARATION, name,
                  "an operator with a body has no variadic result, and its first is not optional");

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
        op->domain = rw_arena_format(program->arena, RW_PRIVATE_DOMAIN ".%s",
                                     is_qualified ? name->left->text : module->stem);
        op->spelling = op->type;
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

// ---- Hiding

static bool overlap(const rw_declared_version *a, uint32_t a_until, const rw_declared_version *b,
                    uint32_t b_until) {
    return a->since <= b_until && b->since <= a_until;
}

static bool names_operands_alike(const rw_declared_version *a, const rw_declared_version *b) {
    for (size_t i = 0; i < a->params.count && i < b->params.count; i++) {
        const rw_declared_row *x = &a->params.items[i], *y = &b->params.items[i];
        if (!x->row.kind && !y->row.kind &&
            strcmp(x->syntax->left->text, y->syntax->left->text) != 0)
            return false;
    }
    return true;
}

// A file's own version hides one of an import or of a shipped file that it cannot stand beside.
static bool hides(const rw_declared_op *op, const rw_declared_version *own,
                  const rw_declared_version *other) {
    const rw_module *mine = own->module, *theirs = other->module;
    if (mine == theirs || (!mine->sees[theirs->index] && mine->is_shipped == theirs->is_shipped))
        return false;
    if (same_target(own, other))
        return covers(own, other->since) || covers(other, own->since);
    if (mine->is_shipped && theirs->is_shipped)
        return false;
    return overlap(own, own->until ? own->until : own->last, other, rw_declared_until(op, other)) &&
           (other->target || !theirs->is_shipped) &&
           (!own->target || !names_operands_alike(own, other));
}

static rw_declared_version *copy_version(rw_program *program, const rw_declared_version *version) {
    rw_declared_version *copy = rw_arena_copy(program->arena, version, 1, sizeof *version);
    copy->params.items = rw_arena_copy(program->arena, version->params.items, version->params.count,
                                       sizeof *version->params.items);
    return copy;
}

// The operator that a new version joins. If that hides any, the file gets an operator of its own,
// and the others keep theirs.
static rw_declared_op *join(rw_program *program, rw_declared_op *op, const rw_declared_op *identity,
                            const rw_declared_version *version) {
    bool hides_any = false;
    for (size_t i = 0; i < op->versions.count; i++)
        hides_any |= hides(op, version, op->versions.items[i]);
    if (!hides_any)
        return op;
    rw_declared_op *own = rw_arena_copy(program->arena, identity, 1, sizeof *identity);
    for (size_t i = 0; i < op->versions.count; i++)
        if (!hides(op, version, op->versions.items[i]))
            add_version(program, own, copy_version(program, op->versions.items[i]));
    return own;
}

// ---- Other types for a target

static bool is_taken(const rw_declared_op *op, size_t first, const rw_declared_version *version) {
    for (size_t i = first; i < op->versions.count; i++)
        if (overlap(version, version->until, op->versions.items[i], op->versions.items[i]->until))
            return true;
    return false;
}

// Copies the versions for `source`, among the first `count`, where no nearer one was copied.
static void retype_from(rw_program *program, rw_declared_op *op, size_t count, const char *source,
                        const rw_declared_version *retyping, uint32_t *used) {
    for (size_t i = 0; i < count; i++) {
        const rw_declared_version *base = op->versions.items[i];
        if (!same_target(base, &(rw_declared_version){.target = source}))
            continue;
        rw_declared_version span = *retyping;
        span.since = base->since > span.since ? base->since : span.since;
        span.until = rw_declared_until(op, base);
        if (retyping->until && retyping->until < span.until)
            span.until = retyping->until;
        if (span.since <= span.until && !is_taken(op, count, &span))
            add_version(program, op, rw_program_retype(program, base, &span, used));
    }
}

static void retype(rw_program *program, const rw_declared_version *retyping) {
    const rw_syntax *declaration = retyping->syntax;
    const rw_definition *definition =
        rw_program_require(program, RW_SPACE_OPERATOR, retyping->module, declaration->left);
    if (!definition)
        return;
    rw_declared_op *op = definition->op;
    if (!retyping->target || declaration->marks != RW_MARK_RETYPED || op->flags & RW_OP_PRIVATE) {
        RW_REPORT(program, DECLARATION, declaration->left,
                  "with no parameters, this must be `op NAME for TARGET where ...`");
        return;
    }
    rw_program_define(program, RW_SPACE_OPERATOR, retyping->module, declaration)->op = op;
    size_t count = op->versions.count;
    uint32_t used = 0;
    for (const char *source = retyping->target; source;) {
        source = rw_program_parent(program, source);
        retype_from(program, op, count, source, retyping, &used);
    }
    if (op->versions.count == count) {
        RW_REPORT(program, DECLARATION, declaration->left,
                  "no ancestor of `%s` has `%s` at these opsets", retyping->target, op->spelling);
        return;
    }
    RW_EACH_ITEM(part, declaration) {
        if (part->kind != RW_SYNTAX_CONSTRAINT)
            continue;
        if (!(used & 1))
            RW_REPORT(program, UNKNOWN_NAME, part->left, "`%s` has no type variable `%s`",
                      op->spelling, part->left->text);
        used >>= 1;
    }
}

// ---- Declaring

// The operator of this identity that a file sees, or else that any file has declared, or else anew.
static rw_declared_op *find_op(rw_program *program, const rw_module *module,
                               const rw_declared_op *identity) {
    const rw_definition *seen =
        rw_map_find_named(&program->spaces[RW_SPACE_OPERATOR], identity->spelling);
    for (; seen; seen = seen->earlier)
        if (module->sees[seen->module->index] && strcmp(seen->op->name, identity->name) == 0)
            return seen->op;
    rw_declared_op *op = rw_map_find_named(&program->op_map, identity->name);
    if (!op) {
        op = rw_arena_copy(program->arena, identity, 1, sizeof *identity);
        rw_map_add_named(&program->op_map, program->arena, op);
    }
    return op;
}

static void define_op(rw_program *program, const rw_declared_version *version, rw_declared_op *op) {
    rw_syntax *named = rw_arena_copy(program->arena, version->syntax, 1, sizeof *named);
    if (op->flags & RW_OP_PRIVATE && named->left->kind == RW_SYNTAX_QUALIFIED)
        named->left = named->left->right;
    rw_definition *definition =
        rw_program_define(program, RW_SPACE_OPERATOR, version->module, named);
    if (definition->op && strcmp(definition->op->name, op->name) != 0)
        rw_program_duplicate(program, named->left, definition->syntax->left);
    definition->op = op;
}

void rw_program_declare_op(rw_program *program, const rw_module *module,
                           const rw_syntax *declaration) {
    rw_declared_version *version = rw_program_read_version(program, module, declaration);
    rw_declared_op identity;
    if (version && declaration->marks & RW_MARK_RETYPED) {
        retype(program, version);
        return;
    }
    if (!version || !identify(program, module, declaration, &identity))
        return;
    identity.name = rw_arena_format(program->arena, "%s\n%s", identity.domain, identity.type);
    bool has_since = declaration->items->kind == RW_SYNTAX_SINCE;
    version->last = has_since || !*identity.domain ? identity.opset : UINT32_MAX;
    check_traits(program, version);
    rw_declared_op *op = join(program, find_op(program, module, &identity), &identity, version);
    define_op(program, version, op);
    add_version(program, op, version);
}
