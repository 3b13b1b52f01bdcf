// Lowers rules, and checks what no rule uses.
#include <string.h>

#include "compiler/lower/lower.h"

enum { MAX_FORMS = 1024 };

// A `for` clause, and which of its operators is being lowered.
typedef struct loop {
    const rw_syntax *name;
    RW_VECTOR(rw_declared_op *) ops;
    size_t current;
} loop;

typedef struct arm {
    rw_program *program;
    const rw_module *module;
    const rw_arm *syntax;
    RW_VECTOR(loop) loops;
} arm;

rw_subject rw_lower_begin_match(rw_lowering *lowering) {
    return (rw_subject){rw_lower_slot(lowering), RW_SCALAR(TENSOR), .is_present = true};
}

static void lower_clause(rw_lowering *lowering, rw_scope *scope, const rw_syntax *clause) {
    if (clause->kind != RW_SYNTAX_LET) {
        RW_EMIT(lowering, clause->left, GUARD, .b = rw_lower_guard(lowering, scope, clause));
        return;
    }
    rw_lowered value = rw_lower_expecting(lowering, scope, clause->right, RW_SCALAR(ANY));
    rw_variable *variable = rw_lower_variable(lowering, value.kind, RW_IS_BOUND);
    rw_scope_add(lowering, scope, clause->left, variable)->mentions = 1;
    RW_EMIT(lowering, clause->right, LET, .b = value.expr, .c = variable->slot);
}

static void lower_form(const arm *of) {
    rw_pack_builder *tables = &of->program->tables;
    rw_lowering lowering = rw_lower_begin(of->program);
    rw_scope *scope = rw_scope_new(&lowering, of->module, NULL);
    for (size_t i = 0; i < of->loops.count; i++) {
        const loop *at = &of->loops.items[i];
        rw_scope_add(&lowering, scope, at->name, NULL)->op = at->ops.items[at->current];
    }
    const rw_syntax *pattern = of->syntax->match->left, *const *clauses = of->syntax->clauses.items;
    rw_subject root = rw_lower_begin_match(&lowering);
    rw_lower_find_dimensions(&lowering, scope, pattern);
    rw_lower_root_statement(&lowering, scope, pattern, root);
    rw_lower_deferred_tests(&lowering);
    for (size_t i = 0; i < of->syntax->clauses.count; i++) {
        rw_lower_spend(of->program, clauses[i], 1);
        if (rw_syntax_is_guard(clauses[i]))
            lower_clause(&lowering, scope, clauses[i]);
    }
    lowering.accept_flags = (of->syntax->preserves_shape ? RW_STEP_PRESERVES_SHAPE : 0) |
                            (of->syntax->preserves_match ? RW_STEP_PRESERVES_MATCH : 0) |
                            (of->syntax->is_alone ? 0 : RW_STEP_ARM);
    bool has_root = pattern->kind == RW_SYNTAX_BLOCK && pattern->items;
    rw_table_form form =
        rw_lower_finish_steps(&lowering, scope, has_root ? rw_syntax_last(pattern) : pattern);

    size_t first = tables->rewrites.count;
    for (size_t i = 0; i < of->syntax->clauses.count; i++)
        if (clauses[i]->kind == RW_SYNTAX_REWRITE)
            RW_ADD_ROW(tables, rewrites, rw_lower_rewrite(&lowering, scope, clauses[i]->left));
    form.rewrites = RW_ROWS_SINCE(tables, rewrites, first);
    form.slot_count = lowering.slot_count;
    RW_ADD_ROW(tables, forms, form);
    // The names of a rule that only reports its matches are what it reports.
    if (form.rewrites.count)
        rw_scope_report_unused(&lowering, scope);
    for (size_t i = 0; i < lowering.inlined.count; i++)
        rw_scope_report_unused(&lowering, lowering.inlined.items[i]);
}

// Moves to the next choice of operators, or returns false after the last.
static bool advance(arm *of) {
    for (size_t i = of->loops.count; i-- > 0;) {
        loop *at = &of->loops.items[i];
        if (++at->current < at->ops.count)
            return true;
        at->current = 0;
    }
    return false;
}

static loop read_loop(rw_program *program, const rw_module *module, const rw_syntax *clause) {
    loop read = {.name = clause->left};
    RW_EACH_ITEM(name, clause) {
        const rw_declared_set *set = rw_program_set(program, module, name);
        const rw_definition *op =
            set ? NULL : rw_program_require(program, RW_SPACE_OPERATOR, module, name);
        if (op)
            RW_PUSH(program->arena, &read.ops, op->op);
        else if (set && set->types)
            RW_REPORT(program, KIND, name, "`%s` is a set of types, not of operators", name->text);
        for (size_t i = 0; set && i < set->ops.count; i++)
            RW_PUSH(program->arena, &read.ops, set->ops.items[i]);
        rw_lower_spend(program, name, set ? set->ops.count : 1);
    }
    return read;
}

static void lower_arm(rw_program *program, const rw_module *module, const rw_arm *syntax) {
    arm of = {.program = program, .module = module, .syntax = syntax};
    size_t forms = 1, faults = program->diagnostics->faults;
    for (size_t i = 0; i < syntax->loops.count; i++) {
        loop read = read_loop(program, module, syntax->loops.items[i]);
        RW_PUSH(program->arena, &of.loops, read);
        forms *= read.ops.count;
        if (forms > MAX_FORMS) {
            RW_REPORT(program, LIMIT, syntax->loops.items[i], "a rule stands at most %d times",
                      MAX_FORMS);
            return;
        }
    }
    for (bool more = forms > 0; more && program->diagnostics->faults == faults; more = advance(&of))
        lower_form(&of);
}

// The clause of a kind that a rule has at most once, or NULL.
static const rw_syntax *only_clause(rw_program *program, const rw_syntax *rule, rw_syntax_kind kind,
                                    const char *keyword) {
    const rw_syntax *found = NULL;
    RW_EACH_ITEM(clause, rule) {
        if (clause->kind == kind && found)
            RW_REPORT(program, DUPLICATE, clause, "a rule has at most one `%s`", keyword);
        else if (clause->kind == kind)
            found = clause;
    }
    return found;
}

rw_table_rule rw_lower_rule_row(rw_program *program, const rw_module *module,
                                const rw_syntax *declaration, const char *name) {
    rw_pack_builder *tables = &program->tables;
    rw_table_rule row = {.off = RW_NO_INDEX, .flags = module->is_shipped ? RW_RULE_SHIPPED : 0};
    row.name = rw_pack_builder_string(tables, name);
    row.group = rw_pack_builder_string(tables, module->stem);
    row.doc = rw_pack_builder_string(tables, rw_source_doc(program->arena, declaration->span));
    row.span = rw_pack_builder_span(tables, declaration->left->span);
    return row;
}

static void add_notes(rw_program *program, const rw_syntax *rule, rw_index name) {
    rw_pack_builder *tables = &program->tables;
    const rw_syntax *tunable = only_clause(program, rule, RW_SYNTAX_TUNABLE, "tunable");
    const rw_syntax *tolerance = only_clause(program, rule, RW_SYNTAX_TOLERANCE, "tolerance");
    if (tunable)
        RW_ADD_ROW(tables, notes,
                   {RW_NOTE_TUNABLE, name,
                    tunable->left ? rw_pack_builder_string(tables, tunable->left->text) : name, 0});
    if (!tolerance)
        return;
    double share = tolerance->left->number;
    if (!(share > 0 && share < 1))
        RW_REPORT(program, DECLARATION, tolerance->left,
                  "a tolerance is a share of an output's largest magnitude, between 0 and 1");
    RW_ADD_ROW(tables, notes, {RW_NOTE_TOLERANCE, name, (rw_index)tables->floats.count, 0});
    RW_ADD_ROW(tables, floats, share);
}

// For reports, the tables keep each line of a rule, but for its examples.
static void keep_lines(rw_pack_builder *tables, const rw_syntax *rule) {
    const rw_source *source = rule->span.source;
    const rw_syntax *clause = rule->items;
    for (uint32_t at = rule->span.start; at + 1 < rule->span.end; at++) {
        if (source->text[at] != '\n')
            continue;
        uint32_t start = at + 1 + (uint32_t)strspn(source->text + at + 1, " \t");
        while (clause && (clause->kind != RW_SYNTAX_EXAMPLE || clause->span.end <= start))
            clause = clause->next;
        if (source->text[start] != '\n' && !(clause && clause->span.start <= start))
            rw_pack_builder_span(tables, (rw_span){source, start, start});
    }
}

static void lower_rule(rw_program *program, const rw_module *module, const rw_syntax *syntax,
                       rw_index phase) {
    rw_pack_builder *tables = &program->tables;
    const rw_definition *first =
        rw_map_find_named(&program->spaces[RW_SPACE_RULE], syntax->left->text);
    if (first)
        rw_program_duplicate(program, syntax->left, first->syntax->left);
    rw_program_define(program, RW_SPACE_RULE, module, syntax);

    rw_table_rule row = rw_lower_rule_row(program, module, syntax, syntax->left->text);
    const rw_syntax *off = only_clause(program, syntax, RW_SYNTAX_OFF, "off");
    if (off)
        row.off = rw_pack_builder_string(tables, off->left->text);
    add_notes(program, syntax, row.name);
    keep_lines(tables, syntax);
    size_t first_form = tables->forms.count;
    rw_arms arms = rw_lower_arms(program, syntax);
    for (size_t i = 0; i < arms.count; i++)
        lower_arm(program, module, &arms.items[i]);
    row.phase = phase;
    row.forms = RW_ROWS_SINCE(tables, forms, first_form);
    if (program->keeps_examples)
        row.examples = rw_lower_examples(program, module, syntax);
    RW_ADD_ROW(tables, rules, row);
}

static void lower_rules(rw_program *program, const rw_module *module) {
    rw_index phase = 0;
    RW_EACH_ITEM(declaration, module->syntax) {
        if (declaration->kind == RW_SYNTAX_PHASE)
            phase = rw_program_phase(program, declaration->left->text);
        else if (declaration->kind == RW_SYNTAX_RULE)
            lower_rule(program, module, declaration, phase);
    }
}

// Nothing is known of the arguments here, so only faults that every use would have are found.
static void check_callable(rw_program *program, rw_definition *callable) {
    rw_lowering lowering = rw_lower_begin(program);
    rw_subject subject = rw_lower_begin_match(&lowering);
    rw_scope *parameters = rw_scope_new(&lowering, callable->module, NULL);
    lowering.makes_nodes = callable->syntax->kind == RW_SYNTAX_FN;
    RW_EACH_ITEM(name, callable->syntax) {
        if (name->right && lowering.makes_nodes)
            rw_lower_expression(&lowering, parameters, name->right);
        rw_variable *unknown = rw_lower_variable(&lowering, RW_SCALAR(ANY), RW_IS_MAYBE_BOUND);
        unknown->is_unknown = true;
        rw_scope_add(&lowering, parameters, name, unknown);
    }
    subject.kind = RW_SCALAR(ANY);
    if (callable->syntax->kind == RW_SYNTAX_FN)
        rw_lower_function_body(&lowering, parameters, callable, callable->syntax, NULL);
    else if (callable->syntax->kind == RW_SYNTAX_PATTERN)
        rw_lower_pattern_body(&lowering, parameters, callable, callable->syntax, subject);
    rw_lower_deferred_tests(&lowering);
}

static bool needs_checking(const rw_module *module) {
    return module->is_named || !module->is_shipped;
}

static bool raises_opsets(const rw_pack_builder *tables) {
    for (size_t i = 0; i < tables->phases.count; i++)
        if (strncmp(tables->strings.items[tables->phases.items[i].name], RW_OPSET_PHASE,
                    strlen(RW_OPSET_PHASE)) == 0)
            return true;
    return false;
}

// Other packs, and the nodes of a model, need these even if no rule here names them. A node is
// raised only if its operator's versions are known.
static void share_operators(rw_program *program) {
    rw_lowering lowering = rw_lower_begin(program);
    bool needs_standard = raises_opsets(&program->tables);
    for (size_t i = 0; i < program->definitions[RW_SPACE_OPERATOR].count; i++) {
        const rw_definition *definition = program->definitions[RW_SPACE_OPERATOR].items[i];
        rw_declared_op *op = definition->op;
        if (needs_standard && !*op->domain)
            rw_lower_op_index(&lowering, op);
        if (!needs_checking(definition->module) || op->flags & RW_OP_PRIVATE)
            continue;
        for (size_t j = 0; j < op->versions.count; j++) {
            const rw_declared_version *version = op->versions.items[j];
            if (version->target || version->has_sizes || version->syntax->right)
                rw_lower_op_index(&lowering, op);
        }
    }
}

static void check_the_unused(rw_program *program, size_t expanded) {
    rw_lowering lowering = rw_lower_begin(program);
    for (size_t i = 0; !program->keeps_examples && i < program->definitions[RW_SPACE_RULE].count;
         i++) {
        const rw_definition *definition = program->definitions[RW_SPACE_RULE].items[i];
        rw_lower_examples(program, definition->module, definition->syntax);
    }
    for (size_t i = 0; i < program->definitions[RW_SPACE_OPERATOR].count; i++) {
        const rw_definition *definition = program->definitions[RW_SPACE_OPERATOR].items[i];
        if (needs_checking(definition->module))
            rw_lower_op_index(&lowering, definition->op);
    }
    rw_lower_meanings(program, expanded);
    for (size_t i = 0; i < program->used_ops.count; i++)
        rw_lower_check_body_ends(&lowering, program->used_ops.items[i]);
    for (size_t i = 0; i < program->definitions[RW_SPACE_CALLABLE].count; i++) {
        rw_definition *callable = program->definitions[RW_SPACE_CALLABLE].items[i];
        if (!needs_checking(callable->module))
            continue;
        if (callable->syntax->kind == RW_SYNTAX_SET) {
            rw_program_set(program, callable->module, callable->syntax->left);
            continue;
        }
        rw_lower_check_defaults(&lowering, callable);
        if (!callable->was_inlined)
            check_callable(program, callable);
    }
}

const rw_pack *rw_lower_program(rw_program *program, const char *name) {
    for (size_t i = 0; i < program->named.count; i++)
        lower_rules(program, program->named.items[i]);
    rw_lower_clauses(program);
    share_operators(program);
    size_t expanded = rw_lower_meanings(program, 0);
    const rw_pack *pack = rw_pack_builder_finish(&program->tables, name);
    check_the_unused(program, expanded);
    return pack;
}
