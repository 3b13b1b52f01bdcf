// Prints the facts of each value of some models, for tests/python/test_facts.py. A line is a Python
// expression, in which a dimension is a formula with the range that it is proved to lie in.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/facts/infer.h"
#include "runtime/fold/fold.h"
#include "runtime/io/io.h"

static void print_formula(rw_dim dim);

static void print_atom(const rw_atom *atom) {
    static const char *const functions[] = {
        [RW_ATOM_MIN] = "min",
        [RW_ATOM_MAX] = "max",
        [RW_ATOM_BROADCAST] = "broadcast",
        [RW_ATOM_QUOTIENT] = "floordiv",
        [RW_ATOM_FALLBACK] = "fallback",
    };
    if (rw_atom_is_symbol(atom)) {
        printf("%c%" PRIu32, atom->kind == RW_ATOM_INPUT ? 'i' : 'u', atom->serial);
        return;
    }
    printf("%s(", functions[atom->kind]);
    print_formula(atom->a);
    printf(",");
    print_formula(atom->b);
    printf(")");
}

static void print_formula(rw_dim dim) {
    printf("%" PRId64, dim.offset);
    for (int i = 0; dim.terms && i < dim.terms->count; i++) {
        const rw_term *term = &dim.terms->items[i];
        printf("%+" PRId64, term->coefficient);
        for (int j = 0; j < term->degree; j++) {
            printf("*");
            print_atom(term->factors[j]);
        }
    }
}

static void print_dims(const rw_dim *dims, int count) {
    printf(count < 0 ? ", None" : ", [");
    for (int i = 0; i < count; i++) {
        rw_interval range = rw_dim_range(dims[i]);
        printf("('");
        print_formula(rw_resolve(dims[i]));
        printf("', %" PRId64 ", %" PRId64 "),", range.low, range.high);
    }
    printf("%s", count < 0 ? "" : "]");
}

static void print_values(rw_value *const *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!values[i] || !values[i]->facts.shape)
            continue;
        const rw_facts *facts = &values[i]->facts;
        char name[1024];
        rw_text text = rw_text_over(name, sizeof name);
        rw_text_add_quoted(&text, values[i]->name);
        printf("(%s, %d", name, facts->type);
        print_dims(facts->shape->dims, facts->shape->rank);
        print_dims(facts->contents, facts->contents ? (int)facts->content_count : -1);
        printf("),");
    }
}

// As the engine folds, but without an edit: every value keeps its name and its inferred facts.
static void fold(rw_node *node) {
    if (node->output_count != 1 || !node->outputs[0])
        return;
    const rw_tensor *result =
        node->op->code == RW_OP_Constant ? rw_constant_node_tensor(node) : NULL;
    if (!result && rw_fold(node, RW_FOLD_SMALL, &result) != RW_FOLDED)
        return;
    rw_refine(node->outputs[0], rw_facts_of_tensor(node->graph->model, result));
    node->outputs[0]->constant = result;
}

static void infer(rw_graph *graph) {
    rw_facts_enter(graph);
    RW_EACH_NODE(node, graph) {
        for (size_t i = 0; i < node->attribute_count; i++)
            if (node->attributes[i].kind == RW_ATTRIBUTE_GRAPH)
                infer(node->attributes[i].graph);
        rw_facts_infer(node, true);
        fold(node);
    }
}

static void infer_again(void *changed, rw_node *node) {
    *(bool *)changed |= rw_facts_infer(node, false);
}

static bool dump(rw_model *model, rw_error *error) {
    if (RW_CAUGHT(&model->trap, error))
        return false;
    model->dims = rw_dims_new(model);
    infer(model->graph);
    for (bool changed = true; changed;) {
        changed = false;
        rw_graph_walk(model->graph, infer_again, &changed);
    }
    printf("[");
    print_values(model->graph->inputs.items, model->graph->inputs.count);
    RW_EACH_NODE(node, model->graph)
        print_values(node->outputs, node->output_count);
    printf("]\n");
    return true;
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        rw_error error;
        rw_model *model = rw_model_load(argv[i], &error);
        bool dumped = model && dump(model, &error);
        rw_model_free(model);
        if (!dumped) {
            fprintf(stderr, "%s: %s\n", argv[i], error.message);
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}
