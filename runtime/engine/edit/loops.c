#include "runtime/engine/edit/loops.h"

#include "runtime/facts/dim.h"
#include "runtime/io/declarations.h"

// A Loop's operands and its body's inputs start with these two. Its body's outputs start with the
// condition alone.
enum { COUNT, CONDITION, FIRST_CARRIED };

enum { MOST_TURNS = 16, MOST_COPIES = 512, AXES_OPERAND_OPSET = 13 };

// NULL unless the Loop is valid, and nothing else knows its values by name.
static rw_graph *body_of(const rw_node *loop) {
    const rw_attribute *attribute = rw_node_attribute(loop, "body");
    rw_graph *body = attribute && attribute->kind == RW_ATTRIBUTE_GRAPH ? attribute->graph : NULL;
    if (!body || loop->input_count < FIRST_CARRIED || body->inputs.count != loop->input_count ||
        body->sink->input_count != loop->output_count + 1 ||
        loop->output_count < loop->input_count - FIRST_CARRIED)
        return NULL;
    for (size_t i = 0; i < loop->input_count; i++)
        if (body->inputs.items[i]->pinned || (i >= FIRST_CARRIED && !rw_operand(loop, i)))
            return NULL;
    for (size_t i = 0; i < body->sink->input_count; i++)
        if (!rw_operand(body->sink, i))
            return NULL;
    return body;
}

// ---- Invariants

static void drop_operand(rw_node *node, size_t index) {
    for (size_t i = index; i < node->input_count; i++)
        rw_node_set_input(node, i, rw_operand(node, i + 1));
    node->input_count--;
}

static void drop_carried(rw_node *loop, rw_graph *body, size_t carried) {
    drop_operand(loop, FIRST_CARRIED + carried);
    drop_operand(body->sink, 1 + carried);
    rw_undeclare_output(body, 1 + carried);
    for (size_t i = FIRST_CARRIED + carried + 1; i < body->inputs.count; i++)
        body->inputs.items[i - 1] = body->inputs.items[i];
    body->inputs.count--;
    for (size_t i = carried + 1; i < loop->output_count; i++)
        loop->outputs[i - 1] = loop->outputs[i];
    loop->output_count--;
}

bool rw_loop_drop_invariants(rw_editor *editor, rw_node *loop) {
    rw_graph *body = body_of(loop);
    size_t before = loop->input_count;
    for (size_t i = body ? before - FIRST_CARRIED : 0; i-- > 0;) {
        rw_value *inner = body->inputs.items[FIRST_CARRIED + i];
        rw_value *outer = rw_operand(loop, FIRST_CARRIED + i);
        if (rw_operand(body->sink, 1 + i) != inner)
            continue;
        rw_editor_replace(editor, inner, outer);
        if (loop->outputs[i])
            rw_editor_replace(editor, loop->outputs[i], outer);
        drop_carried(loop, body, i);
        if (!outer->use_count && outer->producer)
            rw_editor_prune(editor, outer->producer);
    }
    if (loop->input_count == before)
        return false;
    rw_editor_prune(editor, loop);
    return true;
}

// ---- Unrolling

static bool is_number(const rw_value *value, int64_t *number) {
    return value && value->facts.content_count == 1 &&
           rw_dim_number(value->facts.contents[0], number);
}

static bool is_true(const rw_value *value) {
    int64_t truth = 0;
    return is_number(value, &truth) && truth;
}

// How often the body runs, or -1 if that varies.
static int64_t count_turns(const rw_node *loop, const rw_graph *body) {
    const rw_value *given = rw_operand(loop, CONDITION), *held = body->inputs.items[CONDITION];
    uint32_t readers = held->use_count;
    bool handed_on = rw_operand(body->sink, 0) == held;
    int64_t count = 0;
    bool fixed = is_number(rw_operand(loop, COUNT), &count) && (!given || is_true(given)) &&
                 (handed_on || is_true(rw_operand(body->sink, 0))) && readers == handed_on;
    return fixed ? count : -1;
}

static bool can_copy(const rw_graph *body, int64_t turns) {
    const rw_value *counter = body->inputs.items[COUNT];
    if (counter->use_count && rw_facts_rank(&counter->facts) < 0)
        return false;
    for (size_t i = 0; i < body->initializers.count; i++)
        if (body->initializers.items[i]->use_count)
            return false;
    int64_t copies = (int64_t)body->sink->input_count * turns;
    RW_EACH_NODE(node, body) {
        copies += turns;
        if (!node->op->pure || node->has_subgraphs)
            return false;
        for (size_t i = 0; i < node->output_count; i++)
            if (node->outputs[i] && node->outputs[i]->pinned)
                return false;
    }
    return copies <= MOST_COPIES;
}

// While a turn is copied, the `successor` of each of the body's values is its copy.
static rw_value *copy_of(const rw_graph *body, rw_value *value) {
    return value && value->graph == body ? value->successor : value;
}

static rw_node *add_node(rw_node *loop, rw_node_list *copies, rw_op *op, size_t input_count,
                         size_t output_count) {
    rw_node *node = rw_node_new(loop->graph, op, input_count, output_count);
    rw_node_move_before(node, loop);
    node->order = loop->order;
    RW_PUSH(&loop->graph->model->arena, copies, node);
    return node;
}

static void copy_node(rw_node *loop, rw_node_list *copies, const rw_node *node) {
    rw_node *copy = add_node(loop, copies, node->op, node->input_count, node->output_count);
    copy->name = node->name;
    copy->proto = node->proto;
    copy->attributes = node->attributes;
    copy->attribute_count = node->attribute_count;
    for (size_t i = 0; i < node->input_count; i++)
        rw_node_set_input(copy, i, copy_of(node->graph, rw_operand(node, i)));
    for (size_t i = 0; i < node->output_count; i++) {
        if (!node->outputs[i])
            continue;
        rw_node_set_output(copy, i, node->outputs[i]->successor = rw_value_new(loop->graph));
        copy->outputs[i]->name = node->outputs[i]->name;
    }
}

static rw_value *integer(rw_model *model, int rank, int64_t number) {
    void *data = NULL;
    const rw_tensor *tensor = rw_tensor_new(&model->arena, RW_I64, rank, &(int64_t){1}, &data);
    rw_element_set_int(RW_I64, data, 0, number);
    return rw_constant(model, tensor);
}

static rw_value *apply(rw_node *loop, rw_node_list *copies, const char *op,
                       rw_value *const *operands, size_t count, const rw_attribute *attribute) {
    rw_model *model = loop->graph->model;
    rw_node *node = add_node(loop, copies, rw_model_op(model, "", op), count, 1);
    node->attribute_count = attribute != NULL;
    node->attributes =
        rw_arena_copy(&model->arena, attribute, node->attribute_count, sizeof *attribute);
    for (size_t i = 0; i < count; i++)
        rw_node_set_input(node, i, operands[i]);
    rw_node_set_output(node, 0, rw_value_new(loop->graph));
    return node->outputs[0];
}

// The values of all turns along a new first axis.
static rw_value *stack(rw_node *loop, rw_node_list *copies, rw_value **values, size_t turns) {
    static const int64_t first[] = {0};
    const rw_attribute axes = {"axes", RW_ATTRIBUTE_INTS, 1, .integers = first};
    rw_model *model = loop->graph->model;
    bool is_operand = model->opset >= AXES_OPERAND_OPSET;
    for (size_t i = 0; i < turns; i++)
        values[i] =
            apply(loop, copies, "Unsqueeze", (rw_value *[]){values[i], integer(model, 1, 0)},
                  1 + is_operand, is_operand ? NULL : &axes);
    return apply(loop, copies, "Concat", values, turns,
                 &(rw_attribute){.name = "axis", .kind = RW_ATTRIBUTE_INT});
}

bool rw_loop_unroll(rw_editor *editor, rw_node *loop, rw_node_list *copies) {
    rw_graph *body = body_of(loop);
    int64_t count = body ? count_turns(loop, body) : -1;
    size_t carried = loop->input_count - FIRST_CARRIED, turns = (size_t)count;
    // Without a turn, nothing says what shape the stacked results have.
    if (count < (loop->output_count > carried) || count > MOST_TURNS || !can_copy(body, count))
        return false;
    rw_model *model = editor->model;
    rw_arena_mark mark = model->scratch;
    // For each result: what the Loop starts with, and what each turn gives.
    rw_value *(*history)[MOST_TURNS + 1] =
        rw_arena_take(&model->scratch, loop->output_count, sizeof *history);
    for (size_t i = 0; i < carried; i++)
        history[i][0] = rw_operand(loop, FIRST_CARRIED + i);
    rw_value *counter = body->inputs.items[COUNT];
    for (size_t turn = 0; turn < turns; turn++) {
        counter->successor = integer(model, rw_facts_rank(&counter->facts) > 0, (int64_t)turn);
        for (size_t i = 0; i < carried; i++)
            body->inputs.items[FIRST_CARRIED + i]->successor = history[i][turn];
        RW_EACH_NODE(node, body)
            copy_node(loop, copies, node);
        for (size_t i = 0; i < loop->output_count; i++)
            history[i][turn + 1] = copy_of(body, rw_operand(body->sink, 1 + i));
    }
    for (size_t i = 0; i < loop->output_count; i++)
        if (loop->outputs[i])
            rw_editor_replace(editor, loop->outputs[i],
                              i < carried ? history[i][turns]
                                          : stack(loop, copies, &history[i][1], turns));
    rw_arena_rewind(&model->scratch, mark);
    rw_editor_prune(editor, loop);
    for (size_t i = copies->count; i-- > 0;)
        rw_editor_prune(editor, copies->items[i]);
    return true;
}
