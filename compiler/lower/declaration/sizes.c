// Lowers the shapes that an operator states. They are expressions, not steps, as a size that is
// unknown must leave the others known.
#include <string.h>

#include "compiler/lower/lower.h"

#define BUILTIN(self, syntax, name, a, b)                                                          \
    rw_lower_binary((self)->lowering, syntax, RW_BUILTIN_##name, a, b)

static rw_index read_slot(const rw_signature *self, const rw_syntax *syntax, rw_index slot) {
    return rw_lower_leaf(self->lowering, syntax, RW_EXPR_SLOT, slot);
}

static rw_index of_operand(const rw_signature *self, rw_builtin builtin, size_t position) {
    const rw_syntax *syntax = self->version->params.items[position].syntax;
    return rw_lower_unary(self->lowering, syntax, RW_EXPR_BUILTIN, builtin,
                          read_slot(self, syntax, self->slots[position]));
}

static rw_index is_absent(const rw_signature *self, size_t position) {
    const rw_syntax *syntax = self->version->params.items[position].syntax;
    return BUILTIN(self, syntax, EQUAL, read_slot(self, syntax, self->slots[position]),
                   rw_lower_leaf(self->lowering, syntax, RW_EXPR_NONE, 0));
}

static rw_index unless_absent(const rw_signature *self, size_t position, rw_index expr) {
    const rw_declared_row *operand = &self->version->params.items[position];
    if (!(operand->row.flags & RW_PARAM_OPTIONAL))
        return expr;
    return rw_lower_if(self->lowering, operand->syntax, is_absent(self, position),
                       rw_lower_leaf(self->lowering, operand->syntax, RW_EXPR_NONE, 0), expr);
}

// Of the operands that give a name, the first that is present and known decides.
static void bind(rw_signature *self, const rw_syntax *name, rw_static_kind kind, rw_index expr) {
    rw_lowering *lowering = self->lowering;
    rw_variable *variable = rw_scope_variable(self->scope, name);
    if (!variable) {
        variable = rw_lower_variable(lowering, kind, RW_IS_BOUND);
        rw_scope_add(lowering, self->scope, name, variable);
    } else {
        rw_index held = read_slot(self, name, variable->slot);
        rw_index tried[] = {BUILTIN(self, name, OTHERWISE, held, expr),
                            BUILTIN(self, name, OTHERWISE, expr, held)};
        expr = rw_lower_row(lowering, name, (rw_table_expr){.kind = RW_EXPR_FIRST}, tried, 2);
    }
    RW_PUSH(lowering->arena, &self->statements,
            rw_lower_unary(lowering, name, RW_EXPR_LET, variable->slot, expr));
}

static bool is_parameter(const rw_signature *self, const rw_syntax *name) {
    for (size_t i = 0; i < self->version->params.count; i++)
        if (strcmp(self->version->params.items[i].syntax->left->text, name->text) == 0)
            return true;
    return false;
}

static bool names_a_size(const rw_signature *self, const rw_syntax *size) {
    return rw_lower_is_variable(self->lowering, self->scope, size) && !is_parameter(self, size);
}

// ---- Operands

typedef void size_visitor(rw_signature *self, size_t position, const rw_syntax *size,
                          rw_lowered found);

// Pairs each stated size, or run of sizes, with the expression that reads it from the operand.
static void visit_sizes(rw_signature *self, size_t position, size_visitor *visit) {
    rw_lowering *lowering = self->lowering;
    const rw_syntax *sizes = self->version->params.items[position].sizes;
    int64_t count = (int64_t)rw_syntax_count(sizes), axis = 0;
    RW_EACH_ITEM(item, sizes) {
        rw_index shape = of_operand(self, RW_BUILTIN_SHAPE, position);
        rw_index from = rw_lower_int(lowering, item, axis++);
        if (item->kind != RW_SYNTAX_SPREAD) {
            visit(self, position, item,
                  (rw_lowered){BUILTIN(self, item, ITEM, shape, from), RW_SCALAR(INT)});
            continue;
        }
        axis -= count;
        rw_index parts[] = {shape, from, rw_lower_int(lowering, item, axis ? axis : INT64_MAX)};
        rw_table_expr slice = {.kind = RW_EXPR_BUILTIN, .a = RW_BUILTIN_SLICE};
        visit(self, position, item->left,
              (rw_lowered){rw_lower_row(lowering, item, slice, parts, 3), RW_LIST_OF(INT)});
    }
}

static void bind_size(rw_signature *self, size_t position, const rw_syntax *size,
                      rw_lowered found) {
    if (names_a_size(self, size))
        bind(self, size, found.kind, unless_absent(self, position, found.expr));
}

static void require(rw_signature *self, size_t position, const rw_syntax *syntax, rw_index test) {
    RW_PUSH(self->lowering->arena, &self->tests,
            BUILTIN(self, syntax, OR, is_absent(self, position), test));
}

static void test_size(rw_signature *self, size_t position, const rw_syntax *size,
                      rw_lowered found) {
    if (size->kind == RW_SYNTAX_WILDCARD)
        return;
    rw_index stated = rw_lower_expecting(self->lowering, self->scope, size, found.kind).expr;
    require(self, position, size, BUILTIN(self, size, EQUAL, stated, found.expr));
}

static void test_operand(rw_signature *self, size_t position) {
    const rw_syntax *sizes = self->version->params.items[position].sizes;
    size_t runs = 0;
    RW_EACH_ITEM(item, sizes)
        if (item->kind == RW_SYNTAX_SPREAD && runs++)
            RW_FAULT(self->lowering, DECLARATION, item, "an operand's shape has at most one `...`");
    rw_index least = rw_lower_int(self->lowering, sizes, (int64_t)(rw_syntax_count(sizes) - runs));
    require(self, position, sizes,
            rw_lower_binary(self->lowering, sizes, runs ? RW_BUILTIN_AT_LEAST : RW_BUILTIN_EQUAL,
                            of_operand(self, RW_BUILTIN_RANK, position), least));
    visit_sizes(self, position, test_size);
}

rw_signature rw_lower_signature(rw_lowering *lowering, const rw_declared_version *version) {
    rw_signature self = {lowering, version, .scope = rw_scope_new(lowering, version->module, NULL)};
    for (size_t i = 0; i < version->params.count; i++) {
        const rw_declared_row *param = &version->params.items[i];
        rw_static_kind kind = rw_declared_kind(&param->row);
        kind.types = version->syntax->marks & RW_MARK_PRIVATE ? kind.types : 0;
        rw_variable *variable = rw_lower_variable(lowering, kind, RW_IS_BOUND);
        rw_scope_add(lowering, self.scope, param->syntax->left, variable);
        self.slots[i] = variable->slot;
    }
    for (size_t i = 0; i < version->params.count; i++) {
        const rw_declared_row *param = &version->params.items[i];
        if (param->sizes)
            visit_sizes(&self, i, bind_size);
    }
    return self;
}

void rw_lower_type_variables(rw_signature *self) {
    for (size_t i = 0; i < self->version->params.count; i++) {
        const rw_declared_row *param = &self->version->params.items[i];
        const rw_syntax *name = param->syntax->items;
        const rw_variable *taken = rw_scope_variable(self->scope, name);
        bool is_free = taken ? rw_static_is(taken->kind, RW_BASE_TYPE) && !is_parameter(self, name)
                             : !rw_program_find(self->lowering->program, RW_SPACE_CALLABLE,
                                                self->scope->module, name);
        if (param->row.group && !param->row.role && !(param->row.flags & RW_PARAM_VARIADIC) &&
            is_free)
            bind(self, name, RW_SCALAR(TYPE),
                 unless_absent(self, i, of_operand(self, RW_BUILTIN_TYPE, i)));
    }
}

rw_index rw_lower_after_signature(rw_signature *self, const rw_syntax *syntax, rw_index expr) {
    RW_PUSH(self->lowering->arena, &self->statements, expr);
    return rw_lower_row(self->lowering, syntax, (rw_table_expr){.kind = RW_EXPR_BLOCK},
                        self->statements.items, self->statements.count);
}

// ---- Results

static rw_index list_of(rw_lowering *lowering, const rw_syntax *syntax, rw_index_vector items) {
    return rw_lower_row(lowering, syntax, (rw_table_expr){.kind = RW_EXPR_LIST}, items.items,
                        items.count);
}

// A part that is refused is only unknown.
static rw_index lower_part(rw_signature *self, const rw_syntax *syntax, rw_static_kind kind) {
    rw_lowering *lowering = self->lowering;
    rw_index unknown = rw_lower_leaf(lowering, syntax, RW_EXPR_NONE, 0);
    if (syntax->kind == RW_SYNTAX_WILDCARD)
        return unknown;
    rw_index tried[] = {rw_lower_expecting(lowering, self->scope, syntax, kind).expr, unknown};
    return rw_lower_row(lowering, syntax, (rw_table_expr){.kind = RW_EXPR_FIRST}, tried, 2);
}

static rw_index lower_result(rw_signature *self, const rw_declared_row *result) {
    rw_lowering *lowering = self->lowering;
    if (!result->sizes)
        return rw_lower_leaf(lowering, result->syntax, RW_EXPR_NONE, 0);
    rw_index_vector sizes = {0};
    RW_EACH_ITEM(item, result->sizes)
        RW_PUSH(lowering->arena, &sizes,
                item->kind == RW_SYNTAX_SPREAD
                    ? rw_lower_unary(lowering, item, RW_EXPR_SPREAD, 0,
                                     lower_part(self, item->left, RW_LIST_OF(INT)))
                    : lower_part(self, item, RW_SCALAR(INT)));
    return list_of(lowering, result->sizes, sizes);
}

void rw_lower_shapes(rw_program *program, const rw_declared_version *version,
                     rw_table_meaning *meaning) {
    rw_lowering lowering = rw_lower_begin(program);
    rw_signature self = rw_lower_signature(&lowering, version);
    const rw_syntax *name = version->syntax->left;
    for (size_t i = 0; i < version->params.count; i++)
        if (version->params.items[i].sizes)
            test_operand(&self, i);
    rw_index_vector parts = {0};
    RW_PUSH(program->arena, &parts,
            rw_lower_unary(&lowering, name, RW_EXPR_BUILTIN, RW_BUILTIN_ALL,
                           list_of(&lowering, name, self.tests)));
    for (size_t i = 0; i < version->results.count; i++)
        RW_PUSH(program->arena, &parts, lower_result(&self, &version->results.items[i]));
    meaning->shapes = rw_lower_after_signature(&self, name, list_of(&lowering, name, parts));
    meaning->slot_count = lowering.slot_count;
}
