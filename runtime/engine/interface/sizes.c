// Fixing and naming the sizes of a model's inputs.
#include <inttypes.h>
#include <string.h>

#include "runtime/engine/interface/interface.h"
#include "support/text.h"

// ---- Whole shapes

// Those with a default come last, as an old exporter gives one to every weight.
static _Noreturn void refuse_input(rw_model *model, const char *name) {
    const rw_graph *graph = model->graph;
    rw_choices inputs = {.model = model};
    for (int defaults = 0; defaults <= 1; defaults++)
        for (size_t i = 0; i < graph->inputs.count; i++)
            if (rw_value_has_default(graph->inputs.items[i]) == defaults)
                rw_choices_add(&inputs, graph->inputs.items[i]->name);
    rw_refuse_name(&inputs, "input", name, "inputs");
}

static rw_value *find_input(rw_model *model, const char *name) {
    for (size_t i = 0; i < model->graph->inputs.count; i++)
        if (strcmp(model->graph->inputs.items[i]->name, name) == 0)
            return model->graph->inputs.items[i];
    refuse_input(model, name);
}

static _Noreturn void refuse_shape(const rw_value *input, const char *why) {
    rw_declaration declared = rw_value_declaration(input);
    char buffer[512];
    rw_text shape = rw_text_over(buffer, sizeof buffer);
    for (int axis = 0; axis < declared.rank; axis++) {
        rw_declared_size size = declared.sizes[axis];
        rw_text_add(&shape, axis ? ", " : "");
        if (size.number >= 0)
            rw_text_format(&shape, "%" PRId64, size.number);
        else
            rw_text_add(&shape, size.name ? size.name : "?");
    }
    rw_fail(&input->graph->model->trap, RW_ERROR_ARGUMENT,
            "the input \"%s\" has the shape [%s], and %s", input->name, buffer, why);
}

// A default must fit its input's shape, and so fixes every size.
static void check_default(const rw_value *input, const rw_declaration *shape) {
    const rw_tensor *tensor = rw_input_default(input);
    bool fits = !tensor || tensor->rank == shape->rank;
    for (int axis = 0; tensor && fits && axis < shape->rank; axis++)
        fits = shape->sizes[axis].number < 0 || shape->sizes[axis].number == tensor->dims[axis];
    if (!fits)
        refuse_shape(input, "a default that would no longer fit");
}

// An exporter builds a fixed size into the graph's constants too, so it cannot be changed or freed.
static void restate_shape(rw_model *model, const char *text) {
    rw_shape_request request = rw_parse_shape(model, text);
    rw_value *input = find_input(model, request.input);
    rw_declaration old = rw_value_declaration(input), *shape = &request.shape;
    if (!old.type)
        rw_fail(&model->trap, RW_ERROR_ARGUMENT, "the input \"%s\" is not a tensor", input->name);
    if (old.rank >= 0 && old.rank != shape->rank)
        refuse_shape(input, "its number of axes cannot change");
    for (int axis = 0; axis < old.rank; axis++) {
        rw_declared_size *size = &shape->sizes[axis];
        if (size->number < 0 && !size->name)
            *size = old.sizes[axis];
        else if (old.sizes[axis].number >= 0 && size->number != old.sizes[axis].number)
            refuse_shape(input, "a size that is fixed cannot change");
    }
    shape->type = old.type;
    check_default(input, shape);
    rw_declare_value(input, shape);
}

// ---- Named sizes

static rw_choices named_sizes(rw_model *model) {
    rw_choices sizes = {.model = model};
    rw_map listed = {0};
    for (size_t i = 0; i < model->graph->inputs.count; i++) {
        rw_declaration declared = rw_value_declaration(model->graph->inputs.items[i]);
        for (int axis = 0; axis < declared.rank; axis++) {
            const char *name = declared.sizes[axis].name;
            if (!name || rw_map_find_named(&listed, name))
                continue;
            rw_map_add_named(&listed, &model->arena,
                             rw_arena_copy(&model->arena, &name, 1, sizeof name));
            rw_choices_add(&sizes, name);
        }
    }
    return sizes;
}

static void fix_in_input(rw_value *input, rw_declared_size fixed) {
    rw_declaration declared = rw_value_declaration(input);
    bool changed = false;
    for (int axis = 0; axis < declared.rank; axis++) {
        rw_declared_size *size = &declared.sizes[axis];
        if (size->name && strcmp(size->name, fixed.name) == 0) {
            *size = (rw_declared_size){.number = fixed.number};
            changed = true;
        }
    }
    if (changed) {
        check_default(input, &declared);
        rw_declare_value(input, &declared);
    }
}

// The last number that is given for a name stands, as with any other option.
static void fix_sizes(rw_model *model, const rw_options *options) {
    rw_choices sizes = named_sizes(model);
    RW_VECTOR(rw_declared_size) fixed = {0};
    RW_EACH_OPTION(option, options, RW_OPTION_DIM) {
        rw_declared_size size = rw_parse_dim(model, option->text);
        bool known = false;
        for (size_t i = 0; i < sizes.names.count; i++)
            known |= strcmp(sizes.names.items[i], size.name) == 0;
        if (!known)
            rw_refuse_name(&sizes, "size named", size.name, "inputs' named sizes");
        RW_PUSH(&model->arena, &fixed, size);
    }
    while (fixed.count--)
        for (size_t i = 0; i < model->graph->inputs.count; i++)
            fix_in_input(model->graph->inputs.items[i], fixed.items[fixed.count]);
}

// ---- What was declared for the old sizes

// A stale number is told from a true one by the free sizes around it, which may now be gone.
static void forget_numbers(void *context, rw_node *node) {
    (void)context;
    for (size_t i = 0; i < node->output_count; i++) {
        rw_value *value = node->outputs[i];
        if (!value || !value->declared)
            continue;
        rw_declaration declared = rw_value_declaration(value);
        for (int axis = 0; axis < declared.rank; axis++)
            declared.sizes[axis] = RW_FREE_SIZE;
        rw_declare_value(value, &declared);
    }
}

void rw_restate_sizes(rw_model *model, const rw_options *options) {
    RW_EACH_OPTION(option, options, RW_OPTION_SHAPE)
        restate_shape(model, option->text);
    fix_sizes(model, options);
    rw_graph_walk(model->graph, forget_numbers, NULL);
}
