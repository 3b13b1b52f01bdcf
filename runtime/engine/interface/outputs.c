// Choosing and cutting a model's outputs, and showing them to rules. `Cut` and `Output` are
// declared in interface.rw.
#include <inttypes.h>
#include <string.h>

#include "runtime/engine/edit/simplify.h"
#include "runtime/engine/interface/interface.h"
#include "runtime/engine/plan/operators.h"
#include "runtime/io/io.h"

enum { SQUEEZE_OPERAND_OPSET = 13 };

static rw_op *interface_op(rw_model *model, const char *name) {
    return rw_model_op(model, RW_PRIVATE_DOMAIN ".interface", name);
}

// Puts a node between an output and the value that it was.
static rw_node *interpose(rw_model *model, size_t index, rw_op *op, size_t operand_count) {
    rw_graph *graph = model->graph;
    rw_node *node = rw_node_new(graph, op, operand_count, 1);
    node->name = rw_output_name(model, index);
    rw_node_set_input(node, 0, rw_operand(graph->sink, index));
    rw_node_set_output(node, 0, rw_value_new(graph));
    rw_node_set_input(graph->sink, index, node->outputs[0]);
    return node;
}

// ---- Keeping

static bool is_named(const rw_value *value, const char *name) {
    return value && value->name && strcmp(value->name, name) == 0;
}

static _Noreturn void refuse_value(rw_model *model, const char *name) {
    RW_EACH_NODE(node, model->graph)
        if (*name && strcmp(rw_node_name(node), name) == 0 && rw_result(node, 0))
            rw_fail(&model->trap, RW_ERROR_ARGUMENT,
                    "\"%s\" is a node, and not a value; its result is \"%s\"", name,
                    rw_value_name(node->outputs[0]));
    rw_choices outputs = rw_output_choices(model);
    rw_refuse_name(&outputs, "value", name, "outputs");
}

static rw_value *find_value(rw_model *model, const char *name) {
    const rw_graph *graph = model->graph;
    RW_EACH_NODE(node, graph)
        for (size_t i = 0; i < node->output_count; i++)
            if (is_named(node->outputs[i], name))
                return node->outputs[i];
    for (size_t i = 0; i < graph->inputs.count; i++)
        if (is_named(graph->inputs.items[i], name))
            return graph->inputs.items[i];
    for (size_t i = 0; i < graph->initializers.count; i++)
        if (is_named(graph->initializers.items[i], name))
            return graph->initializers.items[i];
    refuse_value(model, name);
}

static bool is_output(const rw_value *value) {
    RW_EACH_USE(use, value)
        if (use->user == value->graph->sink)
            return true;
    return false;
}

// Unlike the pruning of a run, this does not spare operators that nothing declares.
static void drop_unread_nodes(rw_model *model) {
    rw_model_sort(model);
    for (rw_node *node = model->graph->last; node; node = node->previous) {
        bool read = false;
        for (size_t i = 0; i < node->output_count; i++)
            read |= node->outputs[i] && (node->outputs[i]->use_count || node->outputs[i]->pinned);
        if (!read)
            rw_node_remove(node, NULL, NULL);
    }
}

void rw_keep_outputs(rw_interface *self) {
    rw_model *model = self->model;
    RW_VECTOR(rw_value *) kept = {0};
    RW_EACH_OPTION(option, self->options, RW_OPTION_KEEP) {
        rw_value *value = find_value(model, option->text);
        bool repeated = false;
        for (size_t i = 0; i < kept.count; i++)
            repeated |= kept.items[i] == value;
        if (repeated)
            continue;
        if (!is_output(value))
            RW_PUSH(&model->arena, &self->new_outputs, kept.count);
        RW_PUSH(&model->arena, &kept, value);
    }
    rw_choose_outputs(model, kept.items, kept.count);
    // A call may be passed an input that only its other results need.
    rw_inline_functions(model);
    drop_unread_nodes(model);
    // Now, or rules would read sizes from them.
    rw_drop_unread_inputs(model);
}

// ---- Slicing

static _Noreturn void refuse_slice(rw_model *model, const rw_sliced_output *sliced,
                                   const char *why) {
    rw_fail(&model->trap, RW_ERROR_ARGUMENT, "cannot take %s: the output %s", sliced->text, why);
}

static void check_rank(rw_model *model, const rw_sliced_output *sliced, int rank) {
    if (rank >= 0 && rank < sliced->request.least_rank)
        refuse_slice(model, sliced, rw_arena_format(&model->arena, "has rank %d", rank));
}

static int from_front(int64_t axis, int rank) {
    return (int)(axis < 0 ? axis + rank : axis);
}

static rw_attribute list_attribute(rw_model *model, const char *name, const int64_t *items,
                                   size_t count) {
    return (rw_attribute){name, RW_ATTRIBUTE_INTS, (uint32_t)count,
                          .integers = rw_arena_copy(&model->arena, items, count, sizeof *items)};
}

static void set_attributes(rw_node *node, const rw_attribute *attributes, size_t count) {
    node->attributes =
        rw_arena_copy(&node->graph->model->arena, attributes, count, sizeof *attributes);
    node->attribute_count = (uint32_t)count;
}

static void drop_axes(rw_model *model, size_t index, const int64_t *axes, int64_t count) {
    bool as_operand = model->opset >= SQUEEZE_OPERAND_OPSET;
    rw_node *node = interpose(model, index, rw_model_op(model, "", "Squeeze"), 1U + as_operand);
    if (!as_operand) {
        rw_attribute attribute = list_attribute(model, "axes", axes, (size_t)count);
        set_attributes(node, &attribute, 1);
        return;
    }
    void *data = NULL;
    const rw_tensor *tensor = rw_tensor_new(&model->arena, RW_I64, 1, &count, &data);
    memcpy(data, axes, tensor->size);
    rw_node_set_input(node, 1, rw_constant(model, tensor));
}

static void cut_output(rw_model *model, size_t index, const rw_slice_request *request) {
    rw_op *op = interface_op(model, "Cut");
    if (!op->is_private)
        rw_fail(&model->trap, RW_ERROR_ARGUMENT, "slicing an output needs the shipped rules");
    int64_t dropped[RW_MAX_RANK], dropped_count = 0;
    for (const rw_axis_cut *cut = request->cuts; cut < request->cuts + request->cut_count; cut++) {
        rw_attribute attributes[] = {
            list_attribute(model, "axes", &cut->axis, 1),
            list_attribute(model, "bounds", cut->bounds, RW_COUNT(cut->bounds))};
        set_attributes(interpose(model, index, op, 1), attributes, RW_COUNT(attributes));
        if (cut->is_index)
            dropped[dropped_count++] = cut->axis;
    }
    if (dropped_count)
        drop_axes(model, index, dropped, dropped_count);
}

// What stands if the facts say no more.
static rw_declaration cut_declaration(rw_declaration declared, const rw_slice_request *request) {
    int rank = declared.rank;
    for (int i = request->cut_count; rank >= 0 && i-- > 0;) {
        rw_declared_size *size = &declared.sizes[from_front(request->cuts[i].axis, rank)];
        *size = RW_FREE_SIZE;
        if (request->cuts[i].is_index)
            memmove(size, size + 1,
                    (size_t)(declared.sizes + --declared.rank - size) * sizeof *size);
    }
    return declared;
}

void rw_slice_output(rw_interface *self, const char *text) {
    rw_model *model = self->model;
    rw_sliced_output sliced = {.text = text, .request = rw_parse_slice(model, text)};
    for (size_t i = 0; i < model->graph->sink->input_count; i++) {
        if (strcmp(rw_output_name(model, i), sliced.request.output) != 0)
            continue;
        RW_PUSH(&model->arena, &self->new_outputs, i);
        sliced.whole = rw_operand(model->graph->sink, i);
        rw_declaration declared = rw_output_declaration(model, i);
        if (sliced.whole->is_input || sliced.whole->pinned)
            refuse_slice(model, &sliced, "is also an input, or has to stay as it is");
        check_rank(model, &sliced, declared.rank);
        // A runtime checks an output's type, so it can be believed where no operator gives it.
        if (!sliced.whole->constant)
            sliced.whole->facts.type = declared.type;
        cut_output(model, i, &sliced.request);
        declared = cut_declaration(declared, &sliced.request);
        rw_declare_output(model, i, &declared);
        RW_PUSH(&model->arena, &self->sliced, sliced);
    }
    if (!sliced.whole) {
        rw_choices outputs = rw_output_choices(model);
        rw_refuse_name(&outputs, "output", sliced.request.output, "outputs");
    }
}

void rw_check_slice(rw_model *model, const rw_sliced_output *sliced) {
    const rw_value *whole = rw_value_in(sliced->whole, model->graph);
    if (!whole)
        return;
    if (!whole->facts.type)
        refuse_slice(model, sliced, "is not a tensor of a known type");
    int rank = rw_value_rank(whole);
    check_rank(model, sliced, rank);
    for (int i = 0; i < sliced->request.cut_count; i++) {
        const rw_axis_cut *cut = &sliced->request.cuts[i];
        int axis = from_front(cut->axis, rank);
        int64_t size = rw_value_dim(whole, axis);
        if (cut->is_index && size >= 0 && (cut->bounds[0] >= size || cut->bounds[0] < -size))
            refuse_slice(
                model, sliced,
                rw_arena_format(&model->arena, "has size %" PRId64 " along axis %d", size, axis));
    }
}

// ---- Marks

bool rw_mark_outputs(rw_editor *editor, const rw_rule_index *index) {
    rw_model *model = editor->model;
    rw_op *mark = interface_op(model, "Output");
    if (!rw_index_has_root(index, mark))
        return false;
    for (size_t i = 0; i < model->graph->sink->input_count; i++) {
        const rw_value *value = rw_operand(model->graph->sink, i);
        // Such an output is saved by its name, whatever stands in its place.
        if (value->is_input || value->pinned || !value->facts.type)
            continue;
        rw_node *node = interpose(model, i, mark, 1);
        node->outputs[0]->facts = (rw_facts){value->facts.type, .shape = value->facts.shape};
        rw_node_mend_order(node);
    }
    return true;
}

void rw_unmark_outputs(rw_editor *editor) {
    rw_model *model = editor->model;
    const rw_op *mark = interface_op(model, "Output");
    for (size_t i = 0; i < model->graph->sink->input_count; i++) {
        rw_value *value = rw_operand(model->graph->sink, i);
        if (value->producer && value->producer->op == mark) {
            rw_editor_replace(editor, value, rw_operand(value->producer, 0));
            rw_editor_prune(editor, value->producer);
        }
    }
}
