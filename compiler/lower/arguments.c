// What matching a node and making one share: its arguments, and its operator's tables.
#include <string.h>

#include "compiler/lower/lower.h"

static rw_syntax *copy_of(rw_lowering *lowering, rw_syntax syntax) {
    syntax.next = NULL;
    return rw_arena_copy(lowering->arena, &syntax, 1, sizeof syntax);
}

static bool is_positional(const rw_syntax *argument) {
    return argument && argument->kind != RW_SYNTAX_NAMED && argument->kind != RW_SYNTAX_REST;
}

// Gathers the positional arguments from `*at` on into a list, and moves to the last of them.
static const rw_syntax *gather(rw_lowering *lowering, const rw_syntax **at) {
    rw_syntax *list = copy_of(lowering, (rw_syntax){RW_SYNTAX_LIST, .span = (*at)->span});
    rw_syntax *last = list->items = copy_of(lowering, **at);
    while (is_positional((*at)->next)) {
        *at = (*at)->next;
        last = last->next = copy_of(lowering, **at);
    }
    list->span.end = last->span.end;
    return list;
}

static const rw_declared_param *find_param(rw_lowering *lowering, const rw_declared_op *op,
                                           const rw_syntax *name) {
    const rw_declared_param *param = rw_declared_param_named(op, name->text);
    if (param)
        return param;
    rw_spelling spelling = {.wrong = name->text};
    const char *names = "";
    for (size_t key = 0; key < op->params.count; key++) {
        rw_spelling_offer(&spelling, op->params.items[key]->name);
        names = rw_arena_format(lowering->arena, "%s%s%s", names, key ? ", " : "; it has ",
                                op->params.items[key]->name);
    }
    RW_FAULT(lowering, UNKNOWN_PARAMETER, name, "`%s` has no parameter `%s`%s", op->spelling,
             name->text, spelling.closest ? rw_spelling_hint(&spelling, lowering->arena) : names);
    return NULL;
}

static rw_argument take_positional(rw_lowering *lowering, const rw_declared_op *op,
                                   const rw_syntax **at, size_t position) {
    const rw_syntax *syntax = *at;
    const rw_declared_param *param =
        position < op->operand_count ? rw_declared_operand(op, position) : NULL;
    if (param && param->is_variadic)
        return (rw_argument){param, gather(lowering, at)};
    if (position == op->operand_count)
        RW_FAULT(lowering, ARITY, syntax, "`%s` takes at most %zu operand%s%s", op->spelling,
                 position, position == 1 ? "" : "s",
                 op->params.count > position ? "; attributes go by name" : "");
    else if (param && syntax->kind == RW_SYNTAX_SPREAD)
        RW_FAULT(lowering, ARITY, syntax, "operand `%s` of `%s` is not variadic", param->name,
                 op->spelling);
    if (syntax->kind == RW_SYNTAX_SPREAD)
        return (rw_argument){NULL, syntax->left};
    return (rw_argument){param, syntax};
}

static void check_required(rw_lowering *lowering, const rw_arguments *arguments,
                           const rw_syntax *call) {
    const rw_declared_op *op = arguments->op;
    for (size_t key = 0; key < op->params.count; key++) {
        const rw_declared_param *param = op->params.items[key];
        if (param->required_in == op->versions.count && !(arguments->keys >> key & 1))
            RW_FAULT(lowering, ARITY, call, "`%s` needs its `%s`", op->spelling, param->name);
    }
}

rw_arguments rw_lower_arguments(rw_lowering *lowering, rw_declared_op *op, const rw_syntax *call) {
    rw_arguments arguments = {.op = op};
    size_t faults = lowering->program->diagnostics->faults, position = 0;
    bool takes_positional = true;
    RW_EACH_ITEM(item, call) {
        if (is_positional(item) && !takes_positional)
            RW_FAULT(lowering, ARITY, item, "operands by position come before other arguments");
        takes_positional = is_positional(item);
        if (item->kind == RW_SYNTAX_REST) {
            if (arguments.rest)
                RW_FAULT(lowering, DUPLICATE, item, "a node has only one `..`");
            arguments.rest = item->left;
            continue;
        }
        rw_argument argument =
            item->kind == RW_SYNTAX_NAMED
                ? (rw_argument){find_param(lowering, op, item->left), item->right}
                : take_positional(lowering, op, &item, position++);
        if (argument.param && arguments.keys >> argument.param->key & 1)
            RW_FAULT(lowering, DUPLICATE, item, "`%s` is given twice", argument.param->name);
        if (argument.param)
            arguments.keys |= 1U << argument.param->key;
        RW_PUSH(lowering->arena, &arguments.given, argument);
    }
    if (!arguments.rest && faults == lowering->program->diagnostics->faults)
        check_required(lowering, &arguments, call);
    return arguments;
}

const char *rw_lower_operator_type(const rw_syntax *syntax) {
    static const char *const types[][2] = {
        {"+", "Add"}, {"-", "Sub"}, {"*", "Mul"}, {"/", "Div"}, {"-x", "Neg"}};
    for (size_t i = 0; i < RW_COUNT(types); i++)
        if (rw_syntax_is_operator(syntax, types[i][0]))
            return types[i][1];
    return NULL;
}

const rw_syntax *rw_lower_operator_as_call(rw_lowering *lowering, const rw_syntax *syntax) {
    const char *type = rw_lower_operator_type(syntax);
    if (!type)
        return NULL;
    rw_syntax *call = copy_of(lowering, (rw_syntax){RW_SYNTAX_CALL, .span = syntax->span});
    call->left = copy_of(lowering, (rw_syntax){RW_SYNTAX_NAME, .span = syntax->span, .text = type});
    call->items = copy_of(lowering, *syntax->left);
    if (syntax->right)
        call->items->next = copy_of(lowering, *syntax->right);
    return call;
}

void rw_lower_check_result_count(rw_lowering *lowering, const rw_declared_op *op,
                                 const rw_syntax *statement) {
    size_t most = op->has_variadic_results ? RW_MAX_PARAMS : op->result_count;
    if (rw_syntax_count(statement) > most)
        RW_FAULT(lowering, ARITY, statement, "at most %zu result%s of `%s` can be named", most,
                 most == 1 ? "" : "s", op->spelling);
}

static bool is_not_literal(const rw_syntax *syntax, void *context) {
    (void)context;
    if (syntax->kind == RW_SYNTAX_NAME)
        return !rw_lower_type_named(syntax);
    return syntax->kind > RW_SYNTAX_STRING && syntax->kind != RW_SYNTAX_LIST &&
           !rw_syntax_is_operator(syntax, "-x");
}

static rw_index lower_default(rw_program *program, const rw_declared_version *version,
                              const rw_declared_row *param) {
    const rw_syntax *value = param->syntax->right;
    rw_lowering lowering = rw_lower_begin(program);
    // ONNX gives the default of an element type as a number, which may be 0 for "unset".
    if (param->row.role == RW_ROLE_TYPE && value->kind == RW_SYNTAX_INT &&
        value->magnitude < RW_TYPE_COUNT)
        return rw_lower_leaf(&lowering, value, RW_EXPR_TYPE, (rw_index)value->magnitude);
    if (rw_syntax_any(value, is_not_literal, NULL)) {
        RW_REPORT(program, DECLARATION, value, "a default is a literal, or a list of them");
        return RW_NO_INDEX;
    }
    rw_static_kind kind = rw_declared_kind(&param->row);
    if (kind.base == RW_BASE_TENSOR)
        kind.base = RW_BASE_OPERAND;
    rw_scope *scope = rw_scope_new(&lowering, version->module, NULL);
    return rw_lower_expecting(&lowering, scope, value, kind).expr;
}

static rw_range add_rows(rw_program *program, const rw_declared_version *version,
                         const rw_declared_row *rows, size_t count) {
    rw_pack_builder *tables = &program->tables;
    size_t first = tables->params.count;
    for (size_t i = 0; i < count; i++) {
        rw_table_param row = rows[i].row;
        row.name = rw_pack_builder_string(tables, rows[i].syntax->left->text);
        if (rows[i].syntax->kind == RW_SYNTAX_PARAM && rows[i].syntax->right)
            row.extra = lower_default(program, version, &rows[i]);
        RW_ADD_ROW(tables, params, row);
    }
    return RW_ROWS_SINCE(tables, params, first);
}

static rw_index optional_string(rw_pack_builder *tables, const char *text) {
    return text ? rw_pack_builder_string(tables, text) : RW_NO_INDEX;
}

static void add_op(rw_program *program, rw_declared_op *op) {
    rw_pack_builder *tables = &program->tables;
    size_t first = tables->versions.count;
    for (size_t i = 0; i < op->versions.count; i++) {
        const rw_declared_version *version = op->versions.items[i];
        rw_table_version row = {.since = version->since, .until = rw_declared_until(op, version)};
        row.target = optional_string(tables, version->target);
        row.params = add_rows(program, version, version->params.items, version->params.count);
        row.results = add_rows(program, version, version->results.items, version->results.count);
        RW_ADD_ROW(tables, versions, row);
    }
    rw_table_op row = {.opset = op->opset, .flags = op->flags};
    row.domain = rw_pack_builder_string(tables, op->domain);
    row.name = rw_pack_builder_string(tables, op->type);
    row.alias = optional_string(tables, op->alias);
    row.versions = RW_ROWS_SINCE(tables, versions, first);
    op->index = (rw_index)tables->ops.count;
    RW_ADD_ROW(tables, ops, row);
    RW_PUSH(program->arena, &program->used_ops, op);
}

rw_index rw_lower_op_index(rw_lowering *lowering, rw_declared_op *op) {
    if (op->index == RW_NO_INDEX)
        add_op(lowering->program, op);
    return op->index;
}

rw_declared_op *rw_lower_standard_op(rw_lowering *lowering, const rw_syntax *name) {
    const char *key = rw_arena_format(lowering->arena, "\n%s", name->text);
    rw_declared_op *op = rw_map_find_named(&lowering->program->op_map, key);
    if (!op)
        RW_FAULT(lowering, UNKNOWN_OPERATOR, name,
                 "this is the operator `%s`, which comes with `import onnx;`", name->text);
    return op;
}
