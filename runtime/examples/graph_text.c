// Writes a graph as the statements of an example's block. Equal graphs give equal text, whatever
// the order and the names of their nodes.
#include <stdlib.h>
#include <string.h>

#include "runtime/examples/tester.h"
#include "runtime/print/print.h"

// A node that is read once stands in its reader, if it is no longer than this.
enum { LONGEST_NESTED = 48, MOST_NODES = 1000, MOST_FLOATS = 8, MOST_INTEGERS = 64 };

typedef struct spelling {
    const rw_value *value;
    const char *text;
} spelling;

typedef struct writer {
    rw_arena *arena;
    rw_input_names inputs;
    RW_VECTOR(spelling) spelled;
    size_t names;
    const char *statements;
} writer;

typedef void printer(rw_text *text, const void *what);

static const char *printed(writer *self, printer *print, const void *what) {
    rw_text measure = rw_text_over(NULL, 0);
    print(&measure, what);
    rw_text text =
        rw_text_over(rw_arena_take(self->arena, measure.length + 1, 1), measure.length + 1);
    print(&text, what);
    return text.buffer;
}

static bool is_input(const writer *self, const char *name) {
    for (size_t i = 0; name && i < self->inputs.count; i++)
        if (strcmp(self->inputs.items[i], name) == 0)
            return true;
    return false;
}

static void print_name(rw_text *text, const void *value) {
    rw_print_name(text, value);
}

static void print_op(rw_text *text, const void *op) {
    rw_print_op(text, op);
}

static void print_constant(rw_text *text, const void *what) {
    const rw_tensor *tensor = what;
    if (!rw_is_literal(tensor, rw_type_is_float(tensor->type) ? MOST_FLOATS : MOST_INTEGERS)) {
        rw_text_format(text, "_: const %s[", rw_type_name(tensor->type));
        for (int i = 0; i < tensor->rank; i++)
            rw_text_format(text, "%s%lld", i ? ", " : "", (long long)tensor->dims[i]);
        rw_text_add(text, "]");
        return;
    }
    bool shows_type = tensor->type == RW_I64 ||
                      (tensor->count && (tensor->type == RW_F32 || tensor->type == RW_BOOL));
    rw_text_add(text, shows_type ? "" : "tensor(");
    rw_print_literal(text, tensor);
    if (!shows_type)
        rw_text_format(text, ", %s)", rw_type_name(tensor->type));
}

typedef struct attribute_of {
    const rw_op *op;
    const rw_attribute *attribute;
} attribute_of;

static void print_attribute(rw_text *text, const void *what) {
    const attribute_of *given = what;
    if (given->attribute->kind != RW_ATTRIBUTE_TENSOR) {
        rw_print_attribute(text, given->op, given->attribute);
        return;
    }
    rw_text_add_name(text, given->attribute->name);
    rw_text_add(text, " = ");
    print_constant(text, given->attribute->tensor);
}

static const char *spell(writer *self, const rw_value *value);

static const char *joined(writer *self, const char *list, const char *item) {
    return rw_arena_format(self->arena, "%s%s%s", list, *list ? ", " : "", item);
}

static const char *spell_operands(writer *self, const rw_node *node) {
    const char *list = "";
    for (size_t i = 0; i < node->input_count; i++) {
        const char *text = spell(self, node->inputs[i].value), *label = rw_operand_label(node, i);
        list =
            joined(self, list, label ? rw_arena_format(self->arena, "%s = %s", label, text) : text);
    }
    return list;
}

static int by_name(const void *left, const void *right) {
    return strcmp(((const rw_attribute *)left)->name, ((const rw_attribute *)right)->name);
}

static const char *spell_call(writer *self, const rw_node *node) {
    const char *list = spell_operands(self, node);
    rw_attribute *attributes =
        rw_arena_copy(self->arena, node->attributes, node->attribute_count, sizeof *attributes);
    if (node->attribute_count)
        qsort(attributes, node->attribute_count, sizeof *attributes, by_name);
    for (size_t i = 0; i < node->attribute_count; i++)
        list = joined(self, list,
                      printed(self, print_attribute, &(attribute_of){node->op, &attributes[i]}));
    return rw_arena_format(self->arena, "%s(%s)", printed(self, print_op, node->op), list);
}

static const char *new_name(writer *self, bool is_read) {
    const char *name = NULL;
    while (!name || is_input(self, name))
        name = rw_arena_format(self->arena, "%st%zu", is_read ? "" : "_", ++self->names);
    return name;
}

static void add_statement(writer *self, const rw_node *node, const char *call) {
    bool is_list = node->output_count > RW_MAX_PARAMS;
    const char *names = is_list ? new_name(self, true) : "";
    if (is_list)
        call = rw_arena_format(self->arena, "results(%s, %u)", call, node->output_count);
    for (size_t i = 0; i < node->output_count; i++) {
        const rw_value *result = node->outputs[i];
        const char *text = is_list  ? rw_arena_format(self->arena, "%s[%zu]", names, i)
                           : result ? new_name(self, result->use_count)
                                    : "_";
        RW_PUSH(self->arena, &self->spelled, (spelling){result, text});
        names = is_list ? names : joined(self, names, text);
    }
    self->statements = rw_arena_format(self->arena, "%s%s = %s;\n", self->statements, names, call);
}

static const char *spell(writer *self, const rw_value *value) {
    if (!value)
        return "none";
    if (!value->producer)
        return value->constant && !is_input(self, value->name)
                   ? printed(self, print_constant, value->constant)
                   : printed(self, print_name, value);
    for (size_t i = 0; i < self->spelled.count; i++)
        if (self->spelled.items[i].value == value)
            return self->spelled.items[i].text;
    const char *call = spell_call(self, value->producer);
    const rw_node *sink = value->graph->sink;
    if (value->producer->output_count == 1 && value->use_count == 1 &&
        (strlen(call) <= LONGEST_NESTED || (value->uses->user == sink && sink->input_count == 1)))
        return call;
    add_statement(self, value->producer, call);
    return spell(self, value);
}

const char *rw_graph_text(rw_arena *arena, const rw_model *model, rw_input_names inputs) {
    if (model->node_count > MOST_NODES)
        return NULL;
    writer self = {arena, inputs, .statements = ""};
    const rw_node *sink = model->graph->sink;
    const char *outputs = spell_operands(&self, sink);
    // A list of numbers would be as many outputs.
    bool is_bare = sink->input_count == 1 && *outputs != '[';
    return rw_arena_format(arena, "%s%s%s%s", self.statements, is_bare ? "" : "[", outputs,
                           is_bare ? "" : "]");
}
