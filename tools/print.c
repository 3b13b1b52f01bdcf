// rewire print
#include <stdlib.h>
#include <string.h>

#include "rewire/trace.h"
#include "runtime/print/print.h"
#include "tools/command.h"

enum { OPTION_AROUND = FIRST_OWN_OPTION, OPTION_DEPTH, OPTION_AFTER };
enum { DEFAULT_DEPTH = 2 };

typedef struct printer {
    rw_model *model;
    const char *around, *after;
    long depth;
    bool due; // at the start of the next phase
    bool done;
    uint32_t visit; // marks the nodes around the one that was named
    RW_VECTOR(rw_node *) chosen;
    RW_VECTOR(const rw_graph *) graphs;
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
    for (long step = 0; step < self->depth && next < self->chosen.count; step++)
        for (size_t end = self->chosen.count; next < end; next++)
            choose_neighbours(self, self->chosen.items[next]);
}

// ---- Lines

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

static void add_line(rw_text *text, const rw_node *node) {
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
}

static void print_line(rw_arena *scratch, const rw_node *node) {
    rw_arena_mark mark = *scratch;
    rw_text text = {0};
    add_line(&text, node);
    text = rw_text_over(rw_arena_take(scratch, text.length + 1, 1), text.length + 1);
    add_line(&text, node);
    puts(text.buffer);
    rw_arena_rewind(scratch, mark);
}

static void print_heading(const rw_graph *graph) {
    const rw_node *owner = graph->owner;
    for (size_t i = 0; i < owner->attribute_count; i++) {
        const rw_attribute *attribute = &owner->attributes[i];
        if (attribute->kind == RW_ATTRIBUTE_GRAPH && attribute->graph == graph) {
            fputs("\n// the ", stdout);
            put_text(stdout, attribute->name);
            fputs(" of ", stdout);
            put_text(stdout, *rw_node_name(owner) ? owner->name : owner->op->name);
            putchar('\n');
        }
    }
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
            print_heading(graph);
        headed = true;
        print_line(&self->model->scratch, node);
    }
}

static void print_model(printer *self) {
    rw_model_sort(self->model);
    if (self->around)
        choose_around(self);
    printf("// opset %lld\n", (long long)self->model->opset);
    RW_PUSH(&self->model->arena, &self->graphs, self->model->graph);
    for (size_t i = 0; i < self->graphs.count; i++)
        print_graph(self, self->graphs.items[i]);
}

// Private operators exist only during a run, so the graph is printed from within one. That also
// lets a failure here unwind to rw_optimize.
static void print_between_phases(void *payload, const rw_event *event) {
    printer *self = payload;
    if (event->kind != RW_EVENT_PHASE || self->done)
        return;
    if (self->due || !self->after) {
        print_model(self);
        self->done = true;
    } else {
        self->due = strcmp(event->phase, self->after) == 0;
    }
}

// ---- The command

static int run(struct session *session, int argc, char **argv) {
    static const struct option options[] = {HELP_OPTION,
                                            RUN_OPTIONS,
                                            {"around", required_argument, NULL, OPTION_AROUND},
                                            {"depth", required_argument, NULL, OPTION_DEPTH},
                                            {"after", required_argument, NULL, OPTION_AFTER},
                                            {0}};
    printer self = {.depth = DEFAULT_DEPTH};
    char *end = NULL;
    int status = EXIT_SUCCESS;
    for (int option = 0; option != OPTIONS_DONE;) {
        switch (option = next_option(session, argc, argv, ":hI:", options, &status)) {
        case OPTION_AROUND: self.around = optarg; break;
        case OPTION_AFTER: self.after = optarg; break;
        case OPTION_DEPTH:
            self.depth = strtol(optarg, &end, 10);
            if (end == optarg || *end || self.depth < 0)
                return fail_usage(session, "--depth takes a number of steps, not \"%s\"", optarg);
            break;
        case OPTIONS_EXIT: return status;
        default: break;
        }
    }
    if (argc - optind != 1)
        return fail_usage(session, "print takes one model");
    if (end && !self.around)
        return fail_usage(session, "--depth needs --around NODE");
    if (!add_packs(session))
        return EXIT_FAILURE;
    rw_options_stop_after(session->options, self.after ? self.after : "start");
    rw_options_add_tracer(session->options, print_between_phases, &self);
    rw_error error;
    if (!load_model(session, argv[optind], &error))
        return fail(&error);
    self.model = session->model;
    if (!rw_optimize(session->model, session->options, &error))
        return fail(&error);
    return self.done ? EXIT_SUCCESS : fail_usage(session, "--disable leaves no rule to run");
}

const command print_command = {
    "print",
    "print a graph as lines that paste into a rule",
    "MODEL.onnx [OPTION]...\n\n"
    "  --around NODE       print only what is near the node or result of this name\n"
    "  --depth N           how near, in steps along edges; 2 by default\n"
    "  --after PHASE       print the graph as that phase leaves it\n" RUN_HELP,
    run,
};
