// Lowers the `fires` and `refuses` examples of a rule.
#include <inttypes.h>

#include "compiler/lower/lower.h"

enum { DEFAULT_OPSET = 18 };

typedef struct example {
    rw_lowering *lowering;
    rw_scope *scope;
    rw_index_vector statements, assumptions;
} example;

static void define(example *in, const rw_syntax *name, rw_lowered value, rw_variable **made) {
    rw_lowering *lowering = in->lowering;
    *made = rw_lower_variable(lowering, value.kind, RW_IS_PRESENT);
    rw_scope_add(lowering, in->scope, name, *made);
    RW_PUSH(lowering->arena, &in->statements,
            rw_lower_unary(lowering, name, RW_EXPR_LET, (*made)->slot, value.expr));
}

static bool is_symbol(example *in, const rw_syntax *size) {
    const rw_variable *variable = rw_scope_variable(in->scope, size);
    return variable ? variable->is_dimension : rw_lower_is_variable(in->lowering, in->scope, size);
}

static rw_index lower_shape(example *in, const rw_syntax *shape) {
    rw_lowering *lowering = in->lowering;
    rw_index_vector sizes = {0};
    RW_EACH_ITEM(size, shape) {
        rw_index expr = 0;
        if (size->kind == RW_SYNTAX_SPREAD)
            RW_FAULT(lowering, MISPLACED, size, "an example's shape lists all its sizes");
        else if (size->kind == RW_SYNTAX_WILDCARD)
            expr = rw_lower_leaf(lowering, size, RW_EXPR_NONE, 0);
        else if (is_symbol(in, size))
            expr = rw_lower_leaf(lowering, size, RW_EXPR_STRING,
                                 rw_pack_builder_string(lowering->tables, size->text));
        else
            expr = rw_lower_expecting(lowering, in->scope, size, RW_SCALAR(INT)).expr;
        RW_PUSH(lowering->arena, &sizes, expr);
    }
    return rw_lower_row(lowering, shape, (rw_table_expr){.kind = RW_EXPR_LIST}, sizes.items,
                        sizes.count);
}

// Each new symbol in an input's shape names that size in the body.
static void define_symbols(example *in, const rw_syntax *shape, const rw_variable *input) {
    rw_lowering *lowering = in->lowering;
    size_t axis = 0;
    RW_EACH_ITEM(size, shape) {
        if (is_symbol(in, size) && !rw_scope_find(in->scope, size)) {
            rw_index tensor = rw_lower_leaf(lowering, size, RW_EXPR_SLOT, input->slot);
            rw_index sizes =
                rw_lower_unary(lowering, size, RW_EXPR_BUILTIN, RW_BUILTIN_SHAPE, tensor);
            rw_variable *symbol;
            define(in, size,
                   (rw_lowered){rw_lower_item(lowering, size, sizes, axis), RW_SCALAR(INT)},
                   &symbol);
            symbol->is_dimension = true;
        }
        axis++;
    }
}

static rw_lowered declare_input(example *in, const rw_syntax *input, const char *name) {
    rw_lowering *lowering = in->lowering;
    const rw_syntax *type = input->left, *shape = type->right;
    rw_index children[2] = {0};
    rw_static_kind kind = RW_SCALAR(TENSOR);
    if (type->left) {
        children[0] = rw_lower_expecting(lowering, in->scope, type->left, RW_SCALAR(TYPE)).expr;
        if (rw_lower_type_named(type->left))
            kind.types = (rw_type_set)1 << rw_lower_type_named(type->left);
    } else {
        RW_FAULT(lowering, KIND, type, "an example's input needs an element type");
    }
    children[1] = shape ? lower_shape(in, shape) : rw_lower_leaf(lowering, type, RW_EXPR_NONE, 0);
    rw_table_expr row = {.kind = RW_EXPR_INPUT, .b = (type->marks & RW_MARK_CONST) != 0};
    row.a = rw_pack_builder_string(lowering->tables, name);
    return (rw_lowered){rw_lower_row(lowering, input, row, children, 2), kind};
}

rw_lowered rw_lower_some_constant(rw_lowering *lowering, rw_scope *scope, const rw_syntax *bind) {
    if (bind->right || bind->items->kind != RW_SYNTAX_WILDCARD ||
        !(bind->left->marks & RW_MARK_CONST))
        RW_FAULT(lowering, MISPLACED, bind, "in a stated graph, only `_: const T[...]` has a type");
    // The name seeds the elements, which must differ lest two nodes merge.
    const char *name = rw_arena_format(lowering->arena, "a constant at %u", bind->span.start);
    return declare_input(&(example){lowering, .scope = scope}, bind, name);
}

static void lower_input(example *in, const rw_syntax *input) {
    const rw_syntax *name = input->items, *shape = input->left->right;
    rw_variable *variable;
    define(in, name, declare_input(in, input, name->text), &variable);
    if (shape)
        define_symbols(in, shape, variable);
}

static void grant(example *in, const rw_syntax *option) {
    rw_lowering *lowering = in->lowering;
    const rw_syntax *number = option->right;
    const char *text = option->left->text;
    const rw_definition *assumption =
        rw_program_require(lowering->program, RW_SPACE_ASSUMPTION, in->scope->module, option->left);
    if (assumption && !assumption->syntax->right != !number)
        RW_FAULT(lowering, KIND, option, "assumption `%s` takes %s number", text,
                 number ? "no" : "a");
    if (number)
        text = rw_arena_format(lowering->arena, "%s=%" PRIu64, text, number->magnitude);
    RW_PUSH(lowering->arena, &in->assumptions, rw_pack_builder_string(lowering->tables, text));
}

// The example's inputs, and then a block that gives the outputs.
static rw_index lower_graph(example *in, const rw_syntax *syntax, const rw_syntax *block) {
    rw_lowering *lowering = in->lowering;
    rw_lowered outputs = rw_lower_expression(lowering, in->scope, block);
    // A rule may leave an output that is a mere number.
    rw_static_kind output = lowering->states_graph ? RW_SCALAR(OPERAND) : RW_SCALAR(TENSOR);
    if (!rw_static_fits(outputs.kind, output) &&
        !(outputs.kind.lists && rw_static_fits(rw_static_item(outputs.kind), output)))
        RW_FAULT(lowering, KIND, block,
                 "an example ends in a tensor or a list of tensors, but this is %s",
                 rw_static_describe(outputs.kind));
    RW_PUSH(lowering->arena, &in->statements, outputs.expr);
    return rw_lower_row(lowering, syntax, (rw_table_expr){.kind = RW_EXPR_BLOCK},
                        in->statements.items, in->statements.count--);
}

static rw_index last_byte(rw_pack_builder *tables, rw_span span) {
    return rw_pack_builder_span(tables, (rw_span){span.source, span.end - 1, span.end});
}

// Of the example whose row is to be added next.
static void add_notes(example *in, const rw_syntax *syntax) {
    rw_pack_builder *tables = in->lowering->tables;
    rw_index row = (rw_index)tables->examples.count;
    RW_ADD_ROW(tables, notes,
               {RW_NOTE_ENDS, row, last_byte(tables, syntax->right->span),
                last_byte(tables, (syntax->third ? syntax->third : syntax->right)->span)});
    in->lowering->states_graph = true;
    if (syntax->third)
        RW_ADD_ROW(tables, notes, {RW_NOTE_GRAPH, row, lower_graph(in, syntax, syntax->third), 0});
}

static rw_table_example lower_example(rw_program *program, const rw_module *module,
                                      const rw_syntax *syntax, const char *target) {
    rw_pack_builder *tables = &program->tables;
    rw_lowering lowering = rw_lower_begin(program);
    example in = {.lowering = &lowering, .scope = rw_scope_new(&lowering, module, NULL)};
    rw_table_example row = {.fires = (syntax->marks & RW_MARK_FIRES) != 0, .opset = DEFAULT_OPSET};
    RW_EACH_ITEM(item, syntax) {
        if (item->kind == RW_SYNTAX_OPSET) {
            row.opset = rw_program_opset(program, item->left);
        } else if (item->kind == RW_SYNTAX_TARGET) {
            rw_program_check_target(program, module, item->left);
            target = item->left->text;
        } else if (item->kind == RW_SYNTAX_ASSUME) {
            grant(&in, item);
        } else {
            lower_input(&in, item);
        }
    }
    lowering.makes_nodes = true;
    row.expr = lower_graph(&in, syntax, syntax->right);
    if (row.fires)
        add_notes(&in, syntax);
    else if (syntax->third)
        RW_REPORT(program, MISPLACED, syntax->third, "only `fires` states a graph");
    row.target = rw_pack_builder_string(tables, target);
    row.assumptions = rw_pack_builder_indices(tables, in.assumptions.items, in.assumptions.count);
    row.slot_count = lowering.slot_count;
    row.span = rw_pack_builder_span(tables, syntax->span);
    return row;
}

rw_range rw_lower_examples(rw_program *program, const rw_module *module, const rw_syntax *rule) {
    size_t first = program->tables.examples.count;
    const char *target = rw_lower_rule_target(module, rule);
    RW_EACH_ITEM(clause, rule)
        if (clause->kind == RW_SYNTAX_EXAMPLE)
            RW_ADD_ROW(&program->tables, examples, lower_example(program, module, clause, target));
    return RW_ROWS_SINCE(&program->tables, examples, first);
}
