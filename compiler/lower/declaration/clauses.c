// Lowers what files say of targets, and the rules that they switch off and on.
#include <string.h>

#include "compiler/lower/lower.h"

// Where clauses stand: in a target, or alone in a file if `target` is NULL.
typedef struct owner {
    rw_program *program;
    const rw_module *module;
    const rw_syntax *target;
} owner;

static rw_index optional_text(rw_program *program, const rw_syntax *syntax) {
    return syntax ? rw_pack_builder_string(&program->tables, syntax->text) : RW_NO_INDEX;
}

static void add_clause(const owner *of, const rw_syntax *syntax, rw_table_clause row) {
    rw_pack_builder *tables = &of->program->tables;
    row.flags = of->module->is_shipped ? RW_CLAUSE_SHIPPED : 0;
    row.target = optional_text(of->program, of->target);
    row.span = rw_pack_builder_span(tables, syntax->span);
    RW_ADD_ROW(tables, clauses, row);
}

// Adds the clause for an operator, or for each of a set.
static void add_for_each_op(const owner *of, const rw_syntax *name, rw_table_clause row) {
    rw_lowering lowering = rw_lower_begin(of->program);
    const rw_declared_set *set = rw_program_set(of->program, of->module, name);
    if (set && set->ops.count) {
        for (size_t i = 0; i < set->ops.count; i++) {
            row.a = rw_lower_op_index(&lowering, set->ops.items[i]);
            add_clause(of, name, row);
        }
        return;
    }
    rw_declared_op *op =
        rw_lower_find_op(&lowering, rw_scope_new(&lowering, of->module, NULL), name);
    if (!op)
        return;
    row.a = rw_lower_op_index(&lowering, op);
    add_clause(of, name, row);
}

static void lower_lacks(const owner *of, const rw_syntax *lacks) {
    rw_table_clause row = {RW_CLAUSE_LACKS, .b = 1, .c = UINT32_MAX};
    if (lacks->right)
        row.b = rw_program_opset(of->program, lacks->right->left);
    if (lacks->third)
        row.c = rw_program_opset(of->program, lacks->third->left);
    if (row.c < row.b)
        RW_REPORT(of->program, DECLARATION, lacks, "these opsets end before they start");
    if (strcmp(lacks->left->text, "opset") != 0 ||
        rw_program_set(of->program, of->module, lacks->left)) {
        add_for_each_op(of, lacks->left, row);
        return;
    }
    if (!lacks->right || lacks->third)
        RW_REPORT(of->program, DECLARATION, lacks, "write it as `lacks opset since N`");
    row.kind = RW_CLAUSE_LACKS_OPSET;
    add_clause(of, lacks, row);
}

// Whether an expression of this kind was lowered since there were `first`.
static bool has_lowered(const rw_pack_builder *tables, size_t first, rw_expr_kind kind) {
    for (size_t i = first; i < tables->exprs.count; i++)
        if (tables->exprs.items[i].kind == kind)
            return true;
    return false;
}

static void forbid_assumptions(const owner *of, const rw_syntax *clause, size_t first) {
    const rw_pack_builder *tables = &of->program->tables;
    if (has_lowered(tables, first, RW_EXPR_ASSUME) || has_lowered(tables, first, RW_EXPR_SETTING))
        RW_REPORT(of->program, MISPLACED, clause, "a target cannot depend on an assumption");
}

static void lower_lowers(const owner *of, const rw_syntax *lowers) {
    rw_lowering lowering = rw_lower_begin(of->program);
    rw_table_clause row = {RW_CLAUSE_LOWERS, .b = RW_NO_INDEX};
    size_t first = lowering.tables->exprs.count;
    if (lowers->right) {
        rw_scope *scope = rw_scope_new(&lowering, of->module, NULL);
        row.b = rw_lower_expecting(&lowering, scope, lowers->right, RW_SCALAR(BOOL)).expr;
        row.c = lowering.slot_count;
    }
    forbid_assumptions(of, lowers, first);
    if (has_lowered(lowering.tables, first, RW_EXPR_LOWERED))
        RW_REPORT(of->program, RECURSION, lowers, "`lowers` cannot depend on `lowered`");
    RW_EACH_ITEM(name, lowers)
        add_for_each_op(of, name, row);
}

// A guard that holds unless the condition is proved.
static rw_index lower_breach(rw_lowering *lowering, rw_scope *scope, const rw_syntax *condition) {
    rw_index tried[] = {rw_lower_expecting(lowering, scope, condition, RW_SCALAR(BOOL)).expr,
                        rw_lower_leaf(lowering, condition, RW_EXPR_BOOL, false)};
    rw_index met =
        rw_lower_row(lowering, condition, (rw_table_expr){.kind = RW_EXPR_FIRST}, tried, 2);
    met = rw_lower_unary(lowering, condition, RW_EXPR_BUILTIN, RW_BUILTIN_PROVED, met);
    rw_index breach = rw_lower_unary(lowering, condition, RW_EXPR_BUILTIN, RW_BUILTIN_NOT, met);
    return rw_lower_unary(lowering, condition, RW_EXPR_WHERE, RW_NO_INDEX, breach);
}

static void lower_limit(const owner *of, const rw_syntax *limit) {
    const rw_syntax *pattern = limit->left, *condition = limit->right->left;
    rw_lowering lowering = rw_lower_begin(of->program);
    rw_pack_builder *tables = lowering.tables;
    rw_scope *scope = rw_scope_new(&lowering, of->module, NULL);
    size_t first = tables->exprs.count;
    rw_subject root = rw_lower_begin_match(&lowering);
    rw_lower_find_dimensions(&lowering, scope, pattern);
    rw_lower_root_statement(&lowering, scope, pattern, root);
    rw_lower_deferred_tests(&lowering);
    RW_EMIT(&lowering, condition, GUARD, .b = lower_breach(&lowering, scope, condition));
    forbid_assumptions(of, limit, first);
    rw_table_form form = rw_lower_finish_steps(&lowering, scope, pattern);
    form.slot_count = lowering.slot_count;
    rw_table_clause row = {RW_CLAUSE_LIMIT, .a = (rw_index)tables->forms.count};
    row.b = optional_text(of->program, limit->right->right);
    RW_ADD_ROW(tables, forms, form);
    add_clause(of, condition, row);
}

static void lower_switch(const owner *of, const rw_syntax *syntax) {
    rw_table_clause row = {.kind = syntax->kind == RW_SYNTAX_ENABLE ? RW_CLAUSE_ENABLE
                                                                    : RW_CLAUSE_DISABLE};
    row.b = optional_text(of->program, syntax->right);
    RW_EACH_ITEM(glob, syntax) {
        row.a = optional_text(of->program, glob);
        add_clause(of, glob, row);
    }
}

static void lower_target(rw_program *program, const rw_module *module, const rw_syntax *target) {
    const owner of = {program, module, target->left};
    if (target->right)
        add_clause(
            &of, target->right,
            (rw_table_clause){RW_CLAUSE_EXTENDS, .a = optional_text(program, target->right)});
    RW_EACH_ITEM(clause, target) {
        switch (clause->kind) {
        case RW_SYNTAX_LACKS: lower_lacks(&of, clause); break;
        case RW_SYNTAX_LOWERS: lower_lowers(&of, clause); break;
        case RW_SYNTAX_LIMIT: lower_limit(&of, clause); break;
        default: lower_switch(&of, clause); break;
        }
    }
}

// These go with a file's rules, so an import does not bring them.
static void lower_rule_clauses(rw_program *program, const rw_module *module) {
    owner phase = {program, module, NULL};
    RW_EACH_ITEM(declaration, module->syntax) {
        if (declaration->kind == RW_SYNTAX_DISABLE || declaration->kind == RW_SYNTAX_ENABLE)
            lower_switch(&(owner){program, module, NULL}, declaration);
        else if (declaration->kind == RW_SYNTAX_PHASE)
            phase.target = declaration->third ? declaration->third->left : NULL;
        else if (declaration->kind == RW_SYNTAX_RULE && phase.target)
            add_clause(
                &phase, phase.target,
                (rw_table_clause){RW_CLAUSE_OWNS, .a = optional_text(program, declaration->left)});
    }
}

void rw_lower_clauses(rw_program *program) {
    for (size_t i = 0; i < program->ordered.count; i++) {
        const rw_module *module = program->ordered.items[i];
        RW_EACH_ITEM(declaration, module->syntax)
            if (declaration->kind == RW_SYNTAX_TARGET)
                lower_target(program, module, declaration);
        if (module->is_named)
            lower_rule_clauses(program, module);
    }
}

const char *rw_lower_rule_target(const rw_module *module, const rw_syntax *rule) {
    const rw_syntax *owning = NULL;
    for (const rw_syntax *at = module->syntax->items; at != rule; at = at->next)
        if (at->kind == RW_SYNTAX_PHASE)
            owning = at->third;
    return owning ? owning->left->text : RW_DEFAULT_TARGET;
}
