// Lowers guards, the blocks of expressions, and rewrites.
#include "compiler/lower/lower.h"

rw_index rw_lower_guard(rw_lowering *lowering, rw_scope *scope, const rw_syntax *guard) {
    rw_pack_builder *tables = lowering->tables;
    if (guard->kind == RW_SYNTAX_ASSUME) {
        rw_program_require(lowering->program, RW_SPACE_ASSUMPTION, scope->module, guard->left);
        return rw_lower_leaf(lowering, guard->left, RW_EXPR_ASSUME,
                             rw_pack_builder_string(tables, guard->left->text));
    }
    rw_index condition = rw_lower_expecting(lowering, scope, guard->left, RW_SCALAR(BOOL)).expr;
    rw_index why = guard->right ? rw_pack_builder_string(tables, guard->right->text) : RW_NO_INDEX;
    return rw_lower_unary(lowering, guard->left, RW_EXPR_WHERE, why, condition);
}

typedef struct block {
    rw_lowering *lowering;
    rw_scope *scope;
    rw_index_vector children;
} block;

static void add(block *to, rw_index expr) {
    RW_PUSH(to->lowering->arena, &to->children, expr);
}

static rw_index replace(rw_lowering *lowering, const rw_syntax *syntax, rw_index slot, bool is_list,
                        rw_lowered value) {
    if (!rw_static_fits(value.kind, is_list ? RW_LIST_OF(OPERAND) : RW_SCALAR(OPERAND)))
        rw_lower_mismatch(lowering, syntax, is_list ? RW_LIST_OF(TENSOR) : RW_SCALAR(TENSOR),
                          value.kind);
    size_t at = 0;
    while (at < lowering->replaced.count && lowering->replaced.items[at] != slot)
        at++;
    rw_lower_spend(lowering->program, syntax, at / 64);
    if (at == lowering->replaced.count)
        RW_PUSH(lowering->arena, &lowering->replaced, slot);
    return rw_lower_unary(lowering, syntax, RW_EXPR_REPLACE, slot, value.expr);
}

static rw_variable *hold(block *in, const rw_syntax *syntax, rw_lowered value) {
    rw_variable *variable = rw_lower_variable(in->lowering, value.kind, RW_IS_BOUND);
    add(in, rw_lower_unary(in->lowering, syntax, RW_EXPR_LET, variable->slot, value.expr));
    return variable;
}

static rw_lowered read_variable(block *in, const rw_syntax *syntax, const rw_variable *variable) {
    return (rw_lowered){rw_lower_leaf(in->lowering, syntax, RW_EXPR_SLOT, variable->slot),
                        variable->kind};
}

static void assign(block *in, const rw_syntax *name, rw_lowered value, bool may_replace) {
    rw_lowering *lowering = in->lowering;
    rw_scope_entry *outer = rw_scope_find(in->scope, name);
    rw_variable *variable = hold(in, name, value);
    rw_scope_entry *entry = rw_scope_add(lowering, in->scope, name, variable);
    const rw_variable *matched = outer ? outer->variable : NULL;
    if (!matched && name->kind == RW_SYNTAX_QUALIFIED) {
        rw_lower_expression(lowering, in->scope->outer, name);
    } else if (!matched || !matched->is_matched) {
        entry->mentions = 1;
    } else if (!may_replace || !lowering->makes_nodes) {
        rw_program_duplicate(lowering->program, name, outer->syntax);
    } else if (!matched->is_result) {
        RW_FAULT(lowering, REPLACEMENT, name,
                 "`%s` cannot be replaced, as no matched node makes it; pick a new name",
                 name->text);
    } else {
        rw_scope_use(in->scope->outer, name);
        entry->mentions = 2; // replacing is a use
        lowering->replaces_root |= matched->is_root;
        lowering->replaces_main_root |= matched->is_main_root;
        add(in, replace(lowering, name, matched->slot, matched->kind.lists,
                        read_variable(in, name, variable)));
    }
}

static void lower_assignment(block *in, const rw_syntax *statement) {
    rw_lowering *lowering = in->lowering;
    RW_EACH_ITEM(name, statement)
        if (name->marks & RW_MARK_VARIADIC)
            RW_FAULT(lowering, MISPLACED, name,
                     "`...` names results in a pattern; `%s = results(Op(...), count)` makes them",
                     name->text);
    if (!statement->items->next) {
        assign(in, statement->items,
               rw_lower_expecting(lowering, in->scope, statement->right, RW_SCALAR(ANY)), true);
        return;
    }
    rw_lowered value = rw_lower_tail(lowering, in->scope, statement->right, statement);
    if (!rw_static_is_list(value.kind))
        RW_FAULT(lowering, KIND, statement->right, "expected several results, found %s",
                 rw_static_describe(value.kind));
    const rw_variable *list = hold(in, statement, value);
    size_t position = 0;
    RW_EACH_ITEM(name, statement) {
        if (name->kind != RW_SYNTAX_WILDCARD) {
            rw_index item =
                rw_lower_item(lowering, name, read_variable(in, name, list).expr, position);
            assign(in, name, (rw_lowered){item, rw_static_item(value.kind)}, true);
        }
        position++;
    }
}

// False if the statement is an expression.
static bool lower_statement(block *in, const rw_syntax *statement) {
    rw_lowering *lowering = in->lowering;
    if (statement->kind == RW_SYNTAX_LET)
        assign(in, statement->left,
               rw_lower_expecting(lowering, in->scope, statement->right, RW_SCALAR(ANY)), false);
    else if (statement->kind == RW_SYNTAX_WHERE || statement->kind == RW_SYNTAX_ASSUME)
        add(in, rw_lower_guard(lowering, in->scope, statement));
    else if (statement->kind == RW_SYNTAX_BIND && !statement->left)
        lower_assignment(in, statement);
    else
        return false;
    return true;
}

rw_lowered rw_lower_block(rw_lowering *lowering, rw_scope *scope, const rw_syntax *syntax,
                          const rw_syntax *unpacked) {
    block in = {.lowering = lowering, .scope = rw_scope_new(lowering, scope->module, scope)};
    rw_static_kind kind = RW_SCALAR(NOTHING);
    if (!syntax->items) {
        RW_FAULT(lowering, SYNTAX, syntax, "this block is empty");
        return rw_lower_faulty(lowering, syntax);
    }
    RW_EACH_ITEM(statement, syntax) {
        if (lower_statement(&in, statement))
            continue;
        rw_lowered value =
            rw_lower_tail(lowering, in.scope, statement, statement->next ? NULL : unpacked);
        add(&in, value.expr);
        if (!statement->next)
            kind = value.kind;
        else if (value.kind.base != RW_BASE_NOTHING && value.kind.base != RW_BASE_ANY)
            RW_FAULT(lowering, MISPLACED, statement,
                     "this value is lost; name it, or make it the last in its block");
    }
    rw_scope_report_unused(lowering, in.scope);
    rw_table_expr row = {.kind = RW_EXPR_BLOCK};
    return (rw_lowered){rw_lower_row(lowering, syntax, row, in.children.items, in.children.count),
                        kind};
}

rw_table_rewrite rw_lower_rewrite(rw_lowering *lowering, rw_scope *scope, const rw_syntax *body) {
    size_t faults = lowering->program->diagnostics->faults;
    lowering->makes_nodes = true;
    lowering->replaced.count = 0;
    lowering->replaces_root = lowering->replaces_main_root = false;
    rw_lowered value = rw_lower_expression(lowering, scope, body);
    const rw_syntax *last =
        body->kind == RW_SYNTAX_BLOCK && body->items ? rw_syntax_last(body) : body;
    bool is_sound = faults == lowering->program->diagnostics->faults;
    if (value.kind.base != RW_BASE_NOTHING) {
        if (lowering->replaces_main_root && is_sound)
            RW_FAULT(lowering, REPLACEMENT, last,
                     "this replaces the root, which an assignment has already replaced");
        value.expr = replace(lowering, last, 0, false, value);
    } else if (!lowering->replaces_root && is_sound) {
        RW_FAULT(lowering, REPLACEMENT, body,
                 "this replaces no root; end it with an expression, or assign to a root's name");
    }
    lowering->makes_nodes = false;
    return (rw_table_rewrite){value.expr,
                              rw_pack_builder_indices(lowering->tables, lowering->replaced.items,
                                                      lowering->replaced.count)};
}
