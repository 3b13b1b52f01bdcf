// Lowers expressions, other than calls and blocks.
#include "compiler/lower/lower.h"

rw_index rw_lower_row(rw_lowering *lowering, const rw_syntax *syntax, rw_table_expr row,
                      const rw_index *children, size_t count) {
    rw_pack_builder *tables = lowering->tables;
    if (count)
        row.children = rw_pack_builder_indices(tables, children, count);
    row.span = rw_pack_builder_span(tables, syntax->span);
    RW_ADD_ROW(tables, exprs, row);
    return (rw_index)tables->exprs.count - 1;
}

rw_index rw_lower_leaf(rw_lowering *lowering, const rw_syntax *syntax, rw_expr_kind kind,
                       rw_index a) {
    return rw_lower_row(lowering, syntax, (rw_table_expr){.kind = kind, .a = a}, NULL, 0);
}

rw_index rw_lower_unary(rw_lowering *lowering, const rw_syntax *syntax, rw_expr_kind kind,
                        rw_index a, rw_index child) {
    return rw_lower_row(lowering, syntax, (rw_table_expr){.kind = kind, .a = a}, &child, 1);
}

rw_index rw_lower_int(rw_lowering *lowering, const rw_syntax *syntax, int64_t value) {
    RW_ADD_ROW(lowering->tables, integers, value);
    return rw_lower_leaf(lowering, syntax, RW_EXPR_INT,
                         (rw_index)lowering->tables->integers.count - 1);
}

rw_index rw_lower_item(rw_lowering *lowering, const rw_syntax *syntax, rw_index list,
                       size_t position) {
    return rw_lower_binary(lowering, syntax, RW_BUILTIN_ITEM, list,
                           rw_lower_int(lowering, syntax, (int64_t)position));
}

rw_index rw_lower_binary(rw_lowering *lowering, const rw_syntax *syntax, rw_builtin builtin,
                         rw_index left, rw_index right) {
    rw_table_expr row = {.kind = RW_EXPR_BUILTIN, .a = builtin};
    return rw_lower_row(lowering, syntax, row, (rw_index[]){left, right}, 2);
}

rw_index rw_lower_if(rw_lowering *lowering, const rw_syntax *syntax, rw_index condition,
                     rw_index then, rw_index otherwise) {
    rw_table_expr row = {.kind = RW_EXPR_IF};
    return rw_lower_row(lowering, syntax, row, (rw_index[]){condition, then, otherwise}, 3);
}

rw_lowered rw_lower_faulty(rw_lowering *lowering, const rw_syntax *syntax) {
    return (rw_lowered){rw_lower_leaf(lowering, syntax, RW_EXPR_NONE, 0), RW_SCALAR(ANY)};
}

rw_type rw_lower_type_named(const rw_syntax *name) {
    return name->marks & RW_MARK_QUOTED ? RW_UNKNOWN : rw_static_type_named(name->text);
}

static bool is_number(const rw_syntax *syntax) {
    return syntax->kind == RW_SYNTAX_INT || syntax->kind == RW_SYNTAX_FLOAT;
}

// A number, or one with a minus before it.
static rw_lowered lower_number(rw_lowering *lowering, const rw_syntax *syntax) {
    bool is_negative = !is_number(syntax);
    const rw_syntax *number = is_negative ? syntax->left : syntax;
    if (number->kind == RW_SYNTAX_FLOAT) {
        rw_index index = (rw_index)lowering->tables->floats.count;
        RW_ADD_ROW(lowering->tables, floats, is_negative ? -number->number : number->number);
        return (rw_lowered){rw_lower_leaf(lowering, syntax, RW_EXPR_FLOAT, index),
                            RW_SCALAR(FLOAT)};
    }
    if (number->magnitude > (uint64_t)INT64_MAX + is_negative)
        RW_FAULT(lowering, SYNTAX, syntax, "this integer does not fit in 64 bits");
    int64_t value = (int64_t)(is_negative ? -number->magnitude : number->magnitude);
    return (rw_lowered){rw_lower_int(lowering, syntax, value), RW_SCALAR(INT)};
}

static void report_name(rw_lowering *lowering, const rw_scope *scope, const rw_syntax *name) {
    rw_callee callee = rw_lower_find_callee(lowering, scope, name);
    if (callee.op || callee.definition) {
        RW_FAULT(lowering, KIND, name, "`%s` is not a value; call it as `%s(...)`", name->text,
                 name->text);
        return;
    }
    rw_spelling spelling = {.wrong = name->text};
    const rw_module *module = scope->module;
    for (const rw_scope *at = scope; at; at = at->outer)
        for (size_t i = 0; i < at->entries.count; i++)
            rw_spelling_offer(&spelling, at->entries.items[i]->name);
    rw_program_offer(lowering->program, RW_SPACE_CALLABLE, module, &spelling);
    rw_program_offer(lowering->program, RW_SPACE_ASSUMPTION, module, &spelling);
    for (rw_type type = RW_UNKNOWN + 1; type < RW_TYPE_COUNT; type++)
        rw_spelling_offer(&spelling, rw_static_type_name(type));
    RW_FAULT(lowering, UNBOUND, name, "nothing has bound `%s` here%s", name->text,
             rw_spelling_hint(&spelling, lowering->arena));
}

// A set is a list: of element types, or of operators as `made_by` names them.
static rw_lowered lower_set(rw_lowering *lowering, const rw_syntax *name,
                            const rw_declared_set *set) {
    rw_index_vector items = {0};
    for (rw_type type = RW_UNKNOWN + 1; type < RW_TYPE_COUNT; type++)
        if (set->types >> type & 1)
            RW_PUSH(lowering->arena, &items, rw_lower_leaf(lowering, name, RW_EXPR_TYPE, type));
    for (size_t i = 0; i < set->ops.count; i++) {
        const rw_declared_op *op = set->ops.items[i];
        const char *text = rw_arena_format(lowering->arena, "%s%s%s", op->domain,
                                           *op->domain ? "." : "", op->type);
        RW_PUSH(lowering->arena, &items,
                rw_lower_leaf(lowering, name, RW_EXPR_STRING,
                              rw_pack_builder_string(lowering->tables, text)));
    }
    rw_lower_spend(lowering->program, name, items.count);
    rw_table_expr row = {.kind = RW_EXPR_LIST};
    return (rw_lowered){rw_lower_row(lowering, name, row, items.items, items.count),
                        set->types ? RW_LIST_OF(TYPE) : RW_LIST_OF(STRING)};
}

static rw_lowered lower_missing_field(rw_lowering *lowering, const rw_syntax *name,
                                      const rw_variable *record) {
    rw_spelling spelling = {.wrong = name->right->text};
    for (size_t i = 0; record->fields && i < record->fields->entries.count; i++)
        rw_spelling_offer(&spelling, record->fields->entries.items[i]->name);
    if (record->fields && !record->is_unknown)
        RW_FAULT(lowering, UNBOUND, name, "the record `%s` has no field `%s`%s", name->left->text,
                 name->right->text, rw_spelling_hint(&spelling, lowering->arena));
    else if (!record->is_unknown)
        RW_FAULT(lowering, KIND, name->left, "`%s` is %s, not a record", name->left->text,
                 rw_static_describe(record->kind));
    return rw_lower_faulty(lowering, name);
}

static rw_lowered lower_name(rw_lowering *lowering, rw_scope *scope, const rw_syntax *name,
                             const rw_syntax *unpacked) {
    rw_program *program = lowering->program;
    const rw_scope_entry *entry = rw_scope_use(scope, name);
    const rw_variable *record =
        name->kind == RW_SYNTAX_QUALIFIED ? rw_scope_variable(scope, name->left) : NULL;
    if (record && !entry)
        return lower_missing_field(lowering, name, record);
    if (entry && entry->variable) {
        if (entry->variable->fields)
            RW_FAULT(lowering, KIND, name,
                     "`%s` is a record; read one of its fields, or pass it to a function",
                     name->text);
        else if (entry->variable->state == RW_IS_UNBOUND)
            report_name(lowering, scope, name);
        return (rw_lowered){rw_lower_leaf(lowering, name, RW_EXPR_SLOT, entry->variable->slot),
                            entry->variable->kind};
    }
    rw_definition *constant = rw_program_find(program, RW_SPACE_CALLABLE, scope->module, name);
    if (constant && constant->syntax->marks & RW_MARK_CONST)
        return rw_lower_function_body(lowering, rw_scope_new(lowering, constant->module, NULL),
                                      constant, name, unpacked);
    rw_type type = rw_lower_type_named(name);
    if (type)
        return (rw_lowered){rw_lower_leaf(lowering, name, RW_EXPR_TYPE, type), RW_SCALAR(TYPE)};
    const rw_declared_set *set = rw_program_set(program, scope->module, name);
    if (set)
        return lower_set(lowering, name, set);
    const rw_definition *setting =
        rw_program_find(program, RW_SPACE_ASSUMPTION, scope->module, name);
    if (setting && setting->syntax->right) {
        rw_index text = rw_pack_builder_string(lowering->tables, name->text);
        return (rw_lowered){rw_lower_leaf(lowering, name, RW_EXPR_SETTING, text), RW_SCALAR(INT)};
    }
    if (setting)
        RW_FAULT(lowering, KIND, name, "assumption `%s` has no number; write `assume %s;`",
                 name->text, name->text);
    else
        report_name(lowering, scope, name);
    return rw_lower_faulty(lowering, name);
}

static void join(rw_lowering *lowering, const rw_syntax *syntax, rw_static_kind *kind,
                 rw_static_kind other) {
    if (!rw_static_join(kind, other))
        rw_lower_mismatch(lowering, syntax, *kind, other);
}

static rw_lowered lower_list(rw_lowering *lowering, rw_scope *scope, const rw_syntax *list) {
    rw_index_vector children = {0};
    rw_static_kind kind = RW_SCALAR(ANY);
    RW_EACH_ITEM(item, list) {
        rw_lowered value;
        if (item->kind == RW_SYNTAX_SPREAD) {
            value = rw_lower_expecting(lowering, scope, item->left, RW_LIST_OF(ANY));
            value.expr = rw_lower_unary(lowering, item, RW_EXPR_SPREAD, 0, value.expr);
            value.kind = rw_static_item(value.kind);
        } else {
            value = rw_lower_expecting(lowering, scope, item, RW_SCALAR(ANY));
        }
        join(lowering, item, &kind, value.kind);
        RW_PUSH(lowering->arena, &children, value.expr);
    }
    kind.lists++;
    rw_table_expr row = {.kind = RW_EXPR_LIST};
    return (rw_lowered){rw_lower_row(lowering, list, row, children.items, children.count), kind};
}

// The list that a FOR runs over, its variable, and what binds the names for one item.
typedef struct iteration {
    rw_index list, slot;
    rw_index_vector before, each;
} iteration;

static rw_lowered lower_source(rw_lowering *lowering, rw_scope *scope, const rw_syntax *syntax) {
    rw_lowered list = rw_lower_expression(lowering, scope, syntax);
    if (!rw_static_is_list(list.kind))
        rw_lower_mismatch(lowering, syntax, RW_LIST_OF(ANY), list.kind);
    return list;
}

static rw_index name_item(rw_lowering *lowering, rw_scope *inner, const rw_syntax *name,
                          rw_lowered list) {
    rw_variable *variable = rw_lower_variable(lowering, rw_static_item(list.kind), RW_IS_BOUND);
    rw_scope_add(lowering, inner, name, variable);
    return variable->slot;
}

static iteration walk(rw_lowering *lowering, rw_scope *inner, const rw_syntax *syntax) {
    rw_lowered list = lower_source(lowering, inner->outer, syntax->right->items);
    return (iteration){list.expr, .slot = name_item(lowering, inner, syntax->items, list)};
}

// Several lists are walked by position. Unless their lengths are equal, the positions are unproved.
static iteration zip(rw_lowering *lowering, rw_scope *inner, const rw_syntax *syntax) {
    iteration over = {.slot = rw_lower_slot(lowering)};
    rw_index position = rw_lower_leaf(lowering, syntax, RW_EXPR_SLOT, over.slot),
             count = rw_lower_slot(lowering);
    rw_index counted = rw_lower_leaf(lowering, syntax, RW_EXPR_SLOT, count);
    const rw_syntax *source = syntax->right->items;
    RW_EACH_ITEM(name, syntax) {
        rw_lowered list = lower_source(lowering, inner->outer, source);
        rw_index slot = rw_lower_slot(lowering),
                 held = rw_lower_leaf(lowering, source, RW_EXPR_SLOT, slot);
        rw_index length =
            rw_lower_unary(lowering, source, RW_EXPR_BUILTIN, RW_BUILTIN_LEN,
                           rw_lower_unary(lowering, source, RW_EXPR_LET, slot, list.expr));
        if (name != syntax->items)
            length =
                rw_lower_if(lowering, source,
                            rw_lower_binary(lowering, source, RW_BUILTIN_EQUAL, length, counted),
                            counted, rw_lower_leaf(lowering, source, RW_EXPR_NONE, 0));
        RW_PUSH(lowering->arena, &over.before,
                rw_lower_unary(lowering, source, RW_EXPR_LET, count, length));
        rw_index item = rw_lower_binary(lowering, source, RW_BUILTIN_ITEM, held, position);
        RW_PUSH(lowering->arena, &over.each,
                rw_lower_unary(lowering, name, RW_EXPR_LET, name_item(lowering, inner, name, list),
                               item));
        source = source->next;
    }
    over.list = rw_lower_unary(lowering, syntax, RW_EXPR_BUILTIN, RW_BUILTIN_RANGE, counted);
    return over;
}

static rw_index after(rw_lowering *lowering, const rw_syntax *syntax, rw_index_vector statements,
                      rw_index value) {
    if (!statements.count)
        return value;
    RW_PUSH(lowering->arena, &statements, value);
    return rw_lower_row(lowering, syntax, (rw_table_expr){.kind = RW_EXPR_BLOCK}, statements.items,
                        statements.count);
}

static rw_lowered lower_comprehension(rw_lowering *lowering, rw_scope *scope,
                                      const rw_syntax *syntax) {
    if (!rw_lower_check_lists(lowering, syntax))
        return rw_lower_faulty(lowering, syntax);
    rw_scope *inner = rw_scope_new(lowering, scope->module, scope);
    iteration over =
        syntax->items->next ? zip(lowering, inner, syntax) : walk(lowering, inner, syntax);
    rw_lowered item = rw_lower_expecting(lowering, inner, syntax->left, RW_SCALAR(ANY));
    rw_index children[3] = {after(lowering, syntax, over.before, over.list), item.expr};
    size_t count = 2;
    if (syntax->third)
        children[count++] =
            rw_lower_expecting(lowering, inner, syntax->third, RW_SCALAR(BOOL)).expr;
    // The condition, if there is one, is evaluated before the item.
    children[count - 1] = after(lowering, syntax, over.each, children[count - 1]);
    item.kind.lists++;
    rw_table_expr row = {.kind = RW_EXPR_FOR, .a = over.slot};
    return (rw_lowered){rw_lower_row(lowering, syntax, row, children, count), item.kind};
}

// An IF or an ALTERNATIVE.
static rw_lowered lower_choice(rw_lowering *lowering, rw_scope *scope, const rw_syntax *syntax,
                               const rw_syntax *unpacked) {
    bool is_if = syntax->kind == RW_SYNTAX_IF;
    const rw_syntax *branches[] = {is_if ? syntax->right : syntax->left,
                                   is_if ? syntax->third : syntax->right};
    rw_index children[3];
    size_t count = 0;
    if (is_if)
        children[count++] = rw_lower_expecting(lowering, scope, syntax->left, RW_SCALAR(BOOL)).expr;
    else if (!lowering->makes_nodes)
        RW_FAULT(lowering, MISPLACED, syntax,
                 "`|` belongs in a pattern or a rewrite; conditions are joined by `or`");
    rw_static_kind kind = RW_SCALAR(ANY);
    lowering->branches++;
    for (size_t i = 0; i < RW_COUNT(branches); i++) {
        rw_lowered value = rw_lower_tail(lowering, scope, branches[i], unpacked);
        join(lowering, branches[i], &kind, value.kind);
        children[count++] = value.expr;
    }
    lowering->branches--;
    rw_table_expr row = {.kind = is_if ? RW_EXPR_IF : RW_EXPR_FIRST};
    return (rw_lowered){rw_lower_row(lowering, syntax, row, children, count), kind};
}

static rw_lowered lower_misplaced(rw_lowering *lowering, const rw_syntax *syntax) {
    static const char *const nouns[] = {
        [RW_SYNTAX_WILDCARD] = "`_`",
        [RW_SYNTAX_APPROXIMATE] = "`~`",
        [RW_SYNTAX_KEEP] = "`keep`",
        [RW_SYNTAX_OPTIONAL] = "`?`",
        [RW_SYNTAX_BIND] = "a name with a type or `=`",
    };
    RW_FAULT(lowering, MISPLACED, syntax, "%s belongs in a pattern, but this is an expression",
             nouns[syntax->kind]);
    return rw_lower_faulty(lowering, syntax);
}

static rw_lowered lower(rw_lowering *lowering, rw_scope *scope, const rw_syntax *syntax,
                        const rw_syntax *unpacked) {
    switch (syntax->kind) {
    case RW_SYNTAX_NONE:
        return (rw_lowered){rw_lower_leaf(lowering, syntax, RW_EXPR_NONE, 0), RW_SCALAR(ANY)};
    case RW_SYNTAX_BOOL:
        return (rw_lowered){rw_lower_leaf(lowering, syntax, RW_EXPR_BOOL, syntax->magnitude != 0),
                            RW_SCALAR(BOOL)};
    case RW_SYNTAX_INT:
    case RW_SYNTAX_FLOAT: return lower_number(lowering, syntax);
    case RW_SYNTAX_STRING:
        return (rw_lowered){rw_lower_leaf(lowering, syntax, RW_EXPR_STRING,
                                          rw_pack_builder_string(lowering->tables, syntax->text)),
                            RW_SCALAR(STRING)};
    case RW_SYNTAX_NAME:
    case RW_SYNTAX_QUALIFIED: return lower_name(lowering, scope, syntax, unpacked);
    case RW_SYNTAX_CALL: return rw_lower_call(lowering, scope, syntax, unpacked);
    case RW_SYNTAX_LIST: return lower_list(lowering, scope, syntax);
    case RW_SYNTAX_FOR: return lower_comprehension(lowering, scope, syntax);
    case RW_SYNTAX_IF:
    case RW_SYNTAX_ALTERNATIVE: return lower_choice(lowering, scope, syntax, unpacked);
    case RW_SYNTAX_BLOCK: return rw_lower_block(lowering, scope, syntax, unpacked);
    case RW_SYNTAX_OPERATOR:
        if (rw_syntax_is_operator(syntax, "-x") && is_number(syntax->left))
            return lower_number(lowering, syntax);
        return rw_lower_operator(lowering, scope, syntax);
    case RW_SYNTAX_BIND:
        return lowering->states_graph && syntax->left
                   ? rw_lower_some_constant(lowering, scope, syntax)
                   : lower_misplaced(lowering, syntax);
    default: return lower_misplaced(lowering, syntax);
    }
}

rw_lowered rw_lower_tail(rw_lowering *lowering, rw_scope *scope, const rw_syntax *syntax,
                         const rw_syntax *unpacked) {
    rw_lower_enter(lowering, syntax);
    rw_lowered value = lower(lowering, scope, syntax, unpacked);
    if (value.kind.lists > RW_MAX_NESTING) { // the engine walks lists by recursion
        RW_FAULT(lowering, LIMIT, syntax, "this list nests deeper than the limit of %d",
                 RW_MAX_NESTING);
        rw_diagnostics_stop(lowering->program->diagnostics);
    }
    rw_lower_leave(lowering);
    return value;
}

rw_lowered rw_lower_expression(rw_lowering *lowering, rw_scope *scope, const rw_syntax *syntax) {
    return rw_lower_tail(lowering, scope, syntax, NULL);
}

rw_lowered rw_lower_expecting(rw_lowering *lowering, rw_scope *scope, const rw_syntax *syntax,
                              rw_static_kind expected) {
    rw_lowered value = rw_lower_expression(lowering, scope, syntax);
    if (!rw_static_fits(value.kind, expected)) {
        rw_lower_mismatch(lowering, syntax, expected, value.kind);
        value.kind = RW_SCALAR(ANY);
    }
    return value;
}
