// A whole graph, or the part of it around a node, as lines that paste into a rule.
#include <string.h>

#include "runtime/print/origins.h"
#include "runtime/print/print.h"

typedef struct printer {
    rw_model *model;
    const char *around;
    size_t depth;
    rw_writer *writer;
    void *payload;
    uint32_t visit; // marks the nodes around the one that was named
    RW_VECTOR(rw_node *) chosen;
    RW_VECTOR(const rw_graph *) graphs;
    RW_VECTOR(char) shown; // the lines with a name that may need the legend
} printer;

// ---- Choosing nodes

static void choose(printer *self, rw_node *node) {
    if (!node || node->visit == self->visit || node->op->code == RW_OP_SINK)
        return;
    node->visit = self->visit;
    RW_PUSH(&self->model->arena, &self->chosen, node);
}

static void choose_if_named(void *context, rw_node *node) {
    printer *self = context;
    bool named = strcmp(rw_node_name(node), self->around) == 0;
    for (size_t i = 0; i < node->output_count; i++)
        named |= node->outputs[i] && strcmp(rw_value_name(node->outputs[i]), self->around) == 0;
    if (named)
        choose(self, node);
}

static void choose_neighbours(printer *self, const rw_node *node) {
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i].value)
            choose(self, node->inputs[i].value->producer);
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i])
            RW_EACH_USE(use, node->outputs[i])
                choose(self, use->user);
}

static void choose_around(printer *self) {
    self->visit = ++self->model->visit;
    rw_graph_walk(self->model->graph, choose_if_named, self);
    if (!self->chosen.count)
        rw_fail(&self->model->trap, RW_ERROR_ARGUMENT,
                "no node or result is named \"%s\" in the graph as it is printed", self->around);
    size_t next = 0;
    for (size_t step = 0; step < self->depth && next < self->chosen.count; step++)
        for (size_t end = self->chosen.count; next < end; next++)
            choose_neighbours(self, self->chosen.items[next]);
}

// ---- Lines

static void put(const printer *self, const char *text) {
    self->writer(self->payload, text, strlen(text));
}

typedef void line_maker(rw_text *text, const void *subject);

static void add_legend(rw_text *text, const void *subject) {
    const printer *self = subject;
    rw_print_legend(text, self->model, self->shown.items, "// ");
}

static void put_line(printer *self, line_maker *make, const void *subject) {
    rw_arena *scratch = &self->model->scratch;
    rw_arena_mark mark = *scratch;
    rw_text text = {0};
    make(&text, subject);
    text = rw_text_over(rw_arena_take(scratch, text.length + 1, 1), text.length + 1);
    make(&text, subject);
    put(self, text.buffer);
    if (make != add_legend && (strstr(text.buffer, "_d") || strstr(text.buffer, "_t")))
        for (size_t i = 0; i < text.length; i++)
            RW_PUSH(&self->model->arena, &self->shown, text.buffer[i]);
    rw_arena_rewind(scratch, mark);
}

static void add_value_notes(rw_text *text, const rw_node *node, const rw_value *value) {
    if (node->output_count > 1) {
        rw_text_add(text, "; ");
        rw_print_operand(text, value);
    }
    size_t users = rw_value_users(value, NULL, 0);
    if (users > 1)
        rw_text_format(text, ", %zu uses", users);
    if (users < value->use_count)
        rw_text_add(text, ", an output");
}

static void add_statement(rw_text *text, const void *subject) {
    const rw_node *node = subject;
    rw_print_node(text, node);
    rw_text_add(text, ";  // ");
    rw_text_add_quoted(text, rw_node_name(node));
    if (node->rule) {
        rw_text_add(text, " by ");
        rw_text_add_printable(text, node->rule);
    }
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i])
            add_value_notes(text, node, node->outputs[i]);
    for (size_t i = 0; i < node->input_count; i++) {
        const rw_value *operand = node->inputs[i].value;
        if (operand && !operand->constant && rw_prints_contents(node, i)) {
            rw_text_format(text, "; operand %zu is ", i);
            rw_print_name(text, operand);
        }
    }
    rw_text_add(text, "\n");
}

static void add_heading(rw_text *text, const void *subject) {
    const rw_node *owner = ((const rw_graph *)subject)->owner;
    for (size_t i = 0; i < owner->attribute_count; i++) {
        const rw_attribute *attribute = &owner->attributes[i];
        if (attribute->kind == RW_ATTRIBUTE_GRAPH && attribute->graph == subject) {
            rw_text_add(text, "\n// the ");
            rw_text_add_printable(text, attribute->name);
            rw_text_add(text, " of ");
            rw_text_add_printable(text, *rw_node_name(owner) ? owner->name : owner->op->name);
            rw_text_add(text, "\n");
        }
    }
}

static void add_opset(rw_text *text, const void *model) {
    rw_text_format(text, "// opset %lld\n", (long long)((const rw_model *)model)->opset);
}

// A subgraph follows the graph around it, so that lines that are together can match together.
static void print_graph(printer *self, const rw_graph *graph) {
    bool headed = !graph->owner;
    RW_EACH_NODE(node, graph) {
        for (size_t i = 0; node->has_subgraphs && i < node->attribute_count; i++)
            if (node->attributes[i].kind == RW_ATTRIBUTE_GRAPH)
                RW_PUSH(&self->model->arena, &self->graphs, node->attributes[i].graph);
        if (self->around && node->visit != self->visit)
            continue;
        if (!headed)
            put_line(self, add_heading, graph);
        headed = true;
        put_line(self, add_statement, node);
    }
}

static void print_model(printer *self) {
    rw_model_sort(self->model);
    if (self->around)
        choose_around(self);
    put_line(self, add_opset, self->model);
    RW_PUSH(&self->model->arena, &self->graphs, self->model->graph);
    for (size_t i = 0; i < self->graphs.count; i++)
        print_graph(self, self->graphs.items[i]);
    rw_trace_origins(self->model);
    RW_PUSH(&self->model->arena, &self->shown, '\0');
    put_line(self, add_legend, self);
}

static bool try_print(printer *self, rw_error *error) {
    if (RW_CAUGHT(&self->model->trap, error))
        return false;
    print_model(self);
    return true;
}

bool rw_model_print(rw_model *model, const char *around, size_t depth, rw_writer *writer,
                    void *payload, rw_error *error) {
    printer self = {model, around, depth, writer, .payload = payload};
    rw_trap of_run = model->trap; // a tracer may be the caller
    bool printed = try_print(&self, error);
    model->trap = of_run;
    return printed;
}
