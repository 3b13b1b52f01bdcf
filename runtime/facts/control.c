// Operators with subgraphs, and those on sequences and optionals.
#include "runtime/facts/infer.h"

enum {
    LOOP_CONTROLS = 2, // the operands of a Loop, and inputs of its body, before the carried values
    MAX_GUESSES = 4,
};

static rw_graph *subgraph(const rw_inference *in, const char *name) {
    const rw_attribute *attribute = rw_node_attribute(in->node, name);
    return attribute && attribute->kind == RW_ATTRIBUTE_GRAPH ? attribute->graph : NULL;
}

static const rw_facts *output_of(const rw_graph *graph, size_t index) {
    const rw_value *value = graph ? rw_operand(graph->sink, index) : NULL;
    return value ? &value->facts : &rw_no_facts;
}

// A shape that holds of either of two values. NULL if even the rank is unknown.
static const rw_shape *either_shape(rw_inference *in, const rw_shape *a, const rw_shape *b) {
    if (a == b)
        return a;
    rw_list sizes = rw_sizes_of(a), other = rw_sizes_of(b);
    if (sizes.count != other.count)
        return NULL;
    for (int i = 0; i < sizes.count; i++)
        if (!rw_dim_same(sizes.at[i], other.at[i]))
            sizes.at[i] = rw_unknown_size(in);
    return rw_shape_of(in, &sizes);
}

static void give_either(rw_inference *in, size_t result, const rw_facts *a, const rw_facts *b) {
    rw_give(in, result, a->type ? a->type : b->type, either_shape(in, a->shape, b->shape));
}

static void branch(rw_inference *in) {
    const rw_graph *yes = subgraph(in, "then_branch"), *no = subgraph(in, "else_branch");
    in->y.type = RW_UNKNOWN;
    for (size_t i = 0; i < in->node->output_count; i++)
        give_either(in, i, output_of(yes, i), output_of(no, i));
}

// The outputs of every iteration, along a new axis. Without an iteration, ONNX Runtime makes up the
// other sizes.
static void give_stacked(rw_inference *in, size_t result, const rw_facts *step, int64_t axis,
                         rw_dim length, bool runs) {
    rw_list sizes = rw_sizes_of(runs ? step->shape : NULL);
    for (int i = 0; i < sizes.count; i++)
        if (rw_dim_makeup(sizes.at[i]).local)
            sizes.at[i] = rw_unknown_size(in);
    rw_list_insert(&sizes, rw_axis(axis, sizes.count + 1), length);
    rw_give(in, result, step->type, rw_shape_of(in, &sizes));
}

// ---- Loop

static size_t carried_count(const rw_node *loop) {
    return loop->input_count > LOOP_CONTROLS ? loop->input_count - LOOP_CONTROLS : 0;
}

static void loop(rw_inference *in) {
    const rw_graph *body = subgraph(in, "body");
    const rw_facts *condition = rw_input(in, 1);
    bool runs = (!rw_operand(in->node, 0) || rw_dim_range(rw_scalar(in, 0)).low >= 1) &&
                (!rw_operand(in->node, 1) ||
                 (condition->content_count == 1 && rw_dim_is(condition->contents[0], 1)));
    in->y.type = RW_UNKNOWN;
    for (size_t i = 0; i < in->node->output_count; i++) {
        if (i < carried_count(in->node))
            give_either(in, i, rw_input(in, LOOP_CONTROLS + i), output_of(body, 1 + i));
        else
            give_stacked(in, i, output_of(body, 1 + i), 0, rw_unknown_size(in), runs);
    }
}

static void infer_trial(rw_graph *graph) {
    RW_EACH_NODE(node, graph) {
        for (size_t i = 0; node->has_subgraphs && i < node->attribute_count; i++) {
            if (node->attributes[i].kind == RW_ATTRIBUTE_GRAPH) {
                rw_facts_enter(node->attributes[i].graph);
                infer_trial(node->attributes[i].graph);
            }
        }
        rw_facts_infer(node, true);
    }
}

static void erase_values(rw_value *const *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (values[i] && !values[i]->constant)
            values[i]->facts = rw_no_facts;
}

static void erase_trial(void *context, rw_node *node) {
    (void)context;
    erase_values(node->outputs, node->output_count);
    for (size_t i = 0; node->has_subgraphs && i < node->attribute_count; i++) {
        if (node->attributes[i].kind == RW_ATTRIBUTE_GRAPH) {
            const rw_graph *inner = node->attributes[i].graph;
            erase_values(inner->inputs.items, inner->inputs.count);
        }
    }
}

// Gives up what an iteration does not preserve of a guess, and returns whether that was anything.
// A size that differs from the first iteration's is already an unknown of the body's own.
static bool weaken(rw_inference *in, const rw_shape **guess, const rw_shape *first,
                   const rw_shape *next) {
    if (!*guess || *guess == next)
        return false;
    rw_list sizes = rw_sizes_of(*guess), after = rw_sizes_of(next);
    if (sizes.count < 0 || sizes.count != after.count) {
        *guess = NULL;
        return true;
    }
    bool weakened = false;
    for (int i = 0; i < sizes.count; i++) {
        if (rw_dim_same(sizes.at[i], rw_resolve(first->dims[i])) &&
            !rw_dim_same(sizes.at[i], after.at[i])) {
            sizes.at[i] = rw_unknown_size(in);
            weakened = true;
        }
    }
    *guess = weakened ? rw_shape_of(in, &sizes) : *guess;
    return weakened;
}

static void assume_carried(rw_inference *in, rw_graph *body, const rw_shape **guesses,
                           size_t count) {
    for (size_t i = 0; i < count; i++) {
        rw_facts facts = {.type = rw_input(in, LOOP_CONTROLS + i)->type, .shape = guesses[i]};
        rw_refine(body->inputs.items[LOOP_CONTROLS + i], facts);
    }
}

// Whether an iteration that starts with the guessed shapes ends with them. Weakens them if not.
static bool try_guesses(rw_inference *in, rw_graph *body, const rw_shape **guesses, size_t count) {
    bool held = true;
    in->dims->guessing = true;
    assume_carried(in, body, guesses, count);
    infer_trial(body);
    for (size_t i = 0; i < count; i++)
        held &= !weaken(in, &guesses[i], rw_input(in, LOOP_CONTROLS + i)->shape,
                        output_of(body, 1 + i)->shape);
    rw_graph_walk(body, erase_trial, NULL);
    erase_values(body->inputs.items + LOOP_CONTROLS, count);
    in->dims->guessing = false;
    return held;
}

// ONNX Runtime makes these scalars or vectors, as the body declares them. The condition is then
// whatever the last iteration gave.
static void enter_controls(rw_inference *in, rw_graph *body) {
    rw_value *counter = body->inputs.items[0];
    int rank = rw_facts_rank((rw_facts[]){rw_declared_facts(in, counter)});
    const rw_shape *shape = rank == 0  ? &rw_scalar_shape
                            : rank > 0 ? RW_SHAPE(in, rw_dim_of(1))
                                       : NULL;
    rw_refine(counter, (rw_facts){.type = RW_I64, .shape = shape});
    rw_refine(body->inputs.items[1], (rw_facts){.type = RW_BOOL});
}

// A carried value may change shape, so its shape is proved by induction. A loop inside a trial is
// not tried itself, which would take time exponential in the nesting.
static void enter_loop(rw_inference *in, rw_graph *body) {
    size_t count = carried_count(in->node);
    if (body->inputs.count != LOOP_CONTROLS + count || body->inputs.items[0]->facts.shape)
        return;
    enter_controls(in, body);
    const rw_shape **guesses = rw_arena_take(&in->model->scratch, count, sizeof *guesses);
    for (size_t i = 0; i < count; i++)
        guesses[i] = rw_input(in, LOOP_CONTROLS + i)->shape;
    bool proved = count == 0;
    for (int round = 0; !proved && !in->dims->guessing && round < MAX_GUESSES; round++)
        proved = try_guesses(in, body, guesses, count);
    for (size_t i = 0; !proved && i < count; i++)
        guesses[i] = NULL;
    assume_carried(in, body, guesses, count);
}

// ---- Scan

static size_t state_count(const rw_inference *in) {
    int64_t scanned = rw_attribute_int(in->node, "num_scan_inputs", 0);
    return scanned < 0 || scanned > in->node->input_count ? 0
                                                          : in->node->input_count - (size_t)scanned;
}

static int64_t scan_axis(const rw_inference *in, const char *name, size_t index) {
    rw_ints axes = rw_attribute_ints(in, name);
    return axes.count == RW_ABSENT ? 0 : (int64_t)index < axes.count ? axes.at[index] : INT64_MAX;
}

static int scanned_axis(const rw_inference *in, size_t operand) {
    return rw_axis(scan_axis(in, "scan_input_axes", operand - state_count(in)),
                   rw_rank(in, operand));
}

static void enter_scan(rw_inference *in, rw_graph *body) {
    for (size_t i = 0; body->inputs.count == in->node->input_count && i < body->inputs.count; i++) {
        rw_list sizes = rw_sizes(in, i);
        if (i >= state_count(in))
            rw_list_remove(&sizes, scanned_axis(in, i));
        rw_refine(body->inputs.items[i],
                  (rw_facts){.type = rw_input(in, i)->type, .shape = rw_shape_of(in, &sizes)});
    }
}

// Before opset 9, a Scan has a batch axis and one more operand. Such a one gets no facts.
static bool is_batched(const rw_inference *in) {
    return in->model->opset < 9;
}

static void scan(rw_inference *in) {
    size_t states = state_count(in);
    int axis = scanned_axis(in, states);
    rw_dim length = axis < 0 ? rw_unknown_size(in) : rw_size(in, states, axis);
    in->y.type = RW_UNKNOWN;
    for (size_t i = 0; !is_batched(in) && i < in->node->output_count; i++) {
        const rw_facts *step = output_of(subgraph(in, "body"), i);
        if (i < states)
            give_either(in, i, rw_input(in, i), step);
        else
            give_stacked(in, i, step, scan_axis(in, "scan_output_axes", i - states), length, true);
    }
}

void rw_enter_body(rw_inference *in, rw_graph *body) {
    if (in->node->op->code == RW_OP_Loop)
        enter_loop(in, body);
    else if (in->node->op->code == RW_OP_Scan && !is_batched(in))
        enter_scan(in, body);
}

// ---- Sequences and optionals, whose elements are known through the node that made them

static void not_a_tensor(rw_inference *in) {
    in->y.type = RW_UNKNOWN;
}

static void sequence_length(rw_inference *in) {
    in->y = (rw_facts){.type = RW_I64, .shape = &rw_scalar_shape};
}

static void has_element(rw_inference *in) {
    in->y = (rw_facts){.type = RW_BOOL, .shape = &rw_scalar_shape};
}

// A view of the node that made the first operand, if it is this operator.
static bool made_by(const rw_inference *in, rw_opcode code, rw_inference *maker) {
    const rw_value *value = rw_operand(in->node, 0);
    if (!value || !value->producer || value->producer->op->code != code)
        return false;
    *maker = *in;
    maker->node = value->producer;
    maker->x = rw_input(maker, 0);
    return true;
}

static void get_element(rw_inference *in) {
    rw_inference maker;
    in->y = made_by(in, RW_OP_Optional, &maker) ? *maker.x : *in->x;
}

static rw_dim piece_length(rw_inference *maker, rw_dim whole, rw_ints position) {
    rw_list lengths = rw_elements(maker, 1);
    if (position.count != 1 || lengths.count < 1)
        return rw_unknown_size(maker);
    if (rw_rank(maker, 1) == 1) {
        int index = rw_axis(position.at[0], lengths.count);
        return index < 0 ? rw_unknown_size(maker) : lengths.at[index];
    }
    if (position.at[0] < 0)
        return rw_unknown_size(maker);
    rw_dim rest =
        rw_dim_subtract(maker->dims, whole, rw_times(maker, lengths.at[0], position.at[0]));
    return rw_dim_min(maker->dims, lengths.at[0], rest);
}

static rw_facts split_piece(rw_inference *maker, rw_ints position) {
    rw_list sizes = rw_sizes(maker, 0);
    int axis = rw_attribute_axis(maker, 0);
    bool given = rw_operand(maker->node, 1);
    bool drops = !rw_attribute_int(maker->node, "keepdims", 1) && rw_rank(maker, 1) != 1;
    // ONNX Runtime and the specification disagree on dropping the axis when one length is given.
    if (axis < 0 || (drops && given))
        sizes.count = RW_UNKNOWN_COUNT;
    else if (drops)
        rw_list_remove(&sizes, axis);
    else
        sizes.at[axis] = given ? piece_length(maker, sizes.at[axis], position) : rw_dim_of(1);
    return (rw_facts){.type = maker->x->type, .shape = rw_shape_of(maker, &sizes)};
}

// All items of a sequence have one type.
static rw_type item_type(const rw_inference *in) {
    rw_inference maker;
    if (made_by(in, RW_OP_SequenceInsert, &maker))
        return rw_input(&maker, 1)->type;
    if (made_by(in, RW_OP_SequenceConstruct, &maker) || made_by(in, RW_OP_SplitToSequence, &maker))
        return maker.x->type;
    return RW_UNKNOWN;
}

static void sequence_at(rw_inference *in) {
    rw_inference maker;
    rw_ints position = rw_operand_ints(in, 1);
    in->y.type = item_type(in);
    if (made_by(in, RW_OP_SplitToSequence, &maker)) {
        maker.proves = false;
        in->y = split_piece(&maker, position);
    } else if (made_by(in, RW_OP_SequenceConstruct, &maker)) {
        int index =
            position.count == 1 ? rw_axis(position.at[0], (int)maker.node->input_count) : -1;
        in->y = index < 0 ? (rw_facts){.type = maker.x->type} : *rw_input(&maker, (size_t)index);
    }
}

static void concat_from_sequence(rw_inference *in) {
    in->y.type = item_type(in);
}

// clang-format off
rw_inferrer *const rw_control_operators[RW_OPCODE_COUNT] = {
    RW_INFER(If, branch), RW_INFER(Loop, loop), RW_INFER(Scan, scan),
    RW_INFER(Optional, not_a_tensor), RW_INFER(SequenceConstruct, not_a_tensor),
    RW_INFER(SequenceEmpty, not_a_tensor), RW_INFER(SequenceErase, not_a_tensor),
    RW_INFER(SequenceInsert, not_a_tensor), RW_INFER(SequenceMap, not_a_tensor),
    RW_INFER(SplitToSequence, not_a_tensor), RW_INFER(SequenceLength, sequence_length),
    RW_INFER(OptionalHasElement, has_element), RW_INFER(OptionalGetElement, get_element),
    RW_INFER(SequenceAt, sequence_at), RW_INFER(ConcatFromSequence, concat_from_sequence),
};
// clang-format on
