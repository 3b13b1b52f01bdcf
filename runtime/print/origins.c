#include "runtime/print/origins.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "rewire/trace.h"
#include "runtime/facts/algebra.h"
#include "runtime/print/print.h"

enum { NAMES_IN_A_LINE = 12, GROUPING_REACH = 64 };

typedef enum loss_kind {
    UNTRACED,
    UNNAMED_AXIS,     // of the input `value`
    UNDECLARED_INPUT, // `value`
    UNKNOWN_OPERATOR, // this and the rest are at `node`
    SUBGRAPH,
    COMPUTED_OPERAND, // `value`
    DATA_DEPENDENT,
    NOT_INFERRED,
} loss_kind;

typedef struct loss {
    loss_kind kind;
    int axis;
    const rw_node *node;
    const rw_value *value;
} loss;

typedef struct origin {
    loss cause;
    bool listed;   // in the legend that is being printed
    uint32_t next; // the serial that follows it there, or 0
} origin;

struct rw_origins {
    RW_VECTOR(origin) by_serial;
    size_t sources_traced;
};

// ---- Finding the cause

static bool lacks_rank(const rw_value *value) {
    return rw_facts_rank(&value->facts) < 0;
}

static bool lacks_type(const rw_value *value) {
    return !value->facts.type;
}

bool rw_facts_are_lost(const rw_value *value) {
    return value && (lacks_rank(value) || lacks_type(value));
}

// Whether it is a few integers, which might be sizes, and not all are known by name or number.
static bool is_vague_list(const rw_value *value) {
    const rw_facts *facts = &value->facts;
    bool vague = !facts->contents;
    for (size_t i = 0; facts->contents && i < facts->content_count; i++)
        vague |= rw_dim_makeup(rw_resolve_safely(facts->contents[i])).newest_unknown != 0;
    return vague && !value->constant && rw_type_is_integer(facts->type) &&
           rw_facts_rank(facts) <= 1;
}

static const rw_value *operand_that(const rw_node *node, bool test(const rw_value *)) {
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i].value && test(node->inputs[i].value))
            return node->inputs[i].value;
    return NULL;
}

static bool is_unknown(const rw_node *node) {
    return node->op->code == RW_OP_UNKNOWN && !node->op->rules;
}

static bool selects_by_data(const rw_node *node) {
    rw_opcode code = node->op->code;
    return code == RW_OP_NonZero || code == RW_OP_Unique || code == RW_OP_Compress ||
           code == RW_OP_NonMaxSuppression;
}

// The value of unknown rank whose shape a list was computed from, or NULL.
static const rw_value *measured_for(const rw_value *list) {
    while (list && list->producer && !is_unknown(list->producer)) {
        const rw_node *node = list->producer;
        if (node->op->code == RW_OP_Shape || node->op->code == RW_OP_Size)
            return operand_that(node, lacks_rank);
        list = operand_that(node, is_vague_list);
    }
    return NULL;
}

// Goes upstream for as long as an operand had lost the fact already.
static loss find_loss(const rw_value *value, bool lacks(const rw_value *)) {
    for (;;) {
        const rw_node *node = value->producer;
        if (!node)
            return value->graph->owner ? (loss){SUBGRAPH, .node = value->graph->owner}
                                       : (loss){UNDECLARED_INPUT, .value = value};
        if (is_unknown(node))
            return (loss){UNKNOWN_OPERATOR, .node = node};
        if (selects_by_data(node))
            return (loss){DATA_DEPENDENT, .node = node};
        const rw_value *list = lacks == lacks_rank ? operand_that(node, is_vague_list) : NULL;
        value = operand_that(node, lacks);
        value = value ? value : measured_for(list);
        if (!value && node->has_subgraphs)
            return (loss){SUBGRAPH, .node = node};
        if (!value)
            return (loss){list ? COMPUTED_OPERAND : NOT_INFERRED, .node = node, .value = list};
    }
}

static void trace_dim(rw_origins *self, const rw_dim_source *source, rw_dim dim) {
    for (int i = 0; dim.terms && i < dim.terms->count; i++) {
        for (int j = 0; j < dim.terms->items[i].degree; j++) {
            const rw_atom *atom = dim.terms->items[i].factors[j];
            trace_dim(self, source, atom->a);
            trace_dim(self, source, atom->b);
            loss *cause =
                rw_atom_is_symbol(atom) ? &self->by_serial.items[atom->serial].cause : NULL;
            if (!cause || atom->name || cause->kind != UNTRACED)
                continue;
            *cause = atom->kind == RW_ATOM_INPUT
                         ? (loss){UNNAMED_AXIS, source->axis, .value = source->value}
                         : find_loss(source->value, lacks_rank);
        }
    }
}

void rw_trace_origins(rw_model *model) {
    rw_dims *dims = model->dims;
    if (!dims)
        return;
    if (!dims->origins)
        dims->origins = RW_NEW(&model->arena, rw_origins);
    rw_origins *self = dims->origins;
    while (self->by_serial.count <= dims->serial)
        RW_PUSH(&model->arena, &self->by_serial, (origin){0});
    while (self->sources_traced < dims->sources.count) {
        const rw_dim_source *source = dims->sources.items[self->sources_traced++];
        trace_dim(self, source, source->dim);
    }
}

// ---- Saying it

static void print_place(rw_text *text, const rw_node *node) {
    rw_text_add(text, "lost at the ");
    rw_print_op(text, node->op);
    if (*rw_node_name(node)) {
        rw_text_add(text, " ");
        rw_text_add_quoted(text, node->name);
    } else if (rw_result(node, 0) && node->outputs[0]->name) {
        rw_text_add(text, " that makes ");
        rw_text_add_name(text, node->outputs[0]->name);
    }
}

static void print_loss(rw_text *text, loss cause) {
    static const char *const words[][2] = {
        [UNTRACED] = {"known only when the model runs"},
        [UNNAMED_AXIS] = {" of the input ", ", which has no name; --shape can give it one"},
        [UNDECLARED_INPUT] = {"not declared for the input ", ""},
        [UNKNOWN_OPERATOR] = {", an operator that Rewire does not know; declare its results with "
                              "`op` in a --rules file"},
        [SUBGRAPH] = {", whose branches or iterations may differ"},
        [COMPUTED_OPERAND] = {", which depends on the numbers in ", ""},
        [DATA_DEPENDENT] = {", whose result is as large as the data makes it"},
        [NOT_INFERRED] = {", whose result Rewire cannot infer"},
    };
    if (cause.node)
        print_place(text, cause.node);
    if (cause.kind == UNNAMED_AXIS)
        rw_text_format(text, "axis %d", cause.axis);
    rw_text_add(text, words[cause.kind][0]);
    if (!cause.value)
        return;
    if (cause.value->name)
        rw_text_add_name(text, cause.value->name);
    else
        rw_text_add(text, "an operand");
    rw_text_add(text, words[cause.kind][1]);
}

size_t rw_value_explain(const rw_value *value, char *buffer, size_t size) {
    rw_text text = rw_text_over(buffer, size);
    if (!rw_facts_are_lost(value))
        return 0;
    rw_text_add(&text, !lacks_type(value)  ? "the rank of "
                       : lacks_rank(value) ? "the type and rank of "
                                           : "the type of ");
    rw_print_name(&text, value);
    rw_text_add(&text, ": ");
    print_loss(&text, find_loss(value, lacks_type(value) ? lacks_type : lacks_rank));
    return text.length;
}

// ---- Legends

static bool is_in_name(char letter) {
    return isalnum((unsigned char)letter) || letter == '_' || letter & 0x80;
}

// The number of the name `_dN` or `_tN` that starts at `at`, or -1.
static int64_t made_up_number(const char *shown, const char *at) {
    size_t digits = at[1] == 'd' || at[1] == 't' ? strspn(at + 2, "0123456789") : 0;
    bool follows_escape = at - shown >= 2 && at[-2] == '\\';
    bool is_whole = at == shown || follows_escape || (!is_in_name(at[-1]) && !strchr("./", at[-1]));
    return digits && digits < 10 && is_whole && !is_in_name(at[2 + digits])
               ? strtol(at + 2, NULL, 10)
               : -1;
}

static bool is_same_loss(loss a, loss b) {
    return a.kind == b.kind && a.axis == b.axis && a.node == b.node && a.value == b.value;
}

// Prints the first size of a list, and those near it that have the same cause, and unlinks them.
static void print_group(rw_text *text, origin *origins, uint32_t *list) {
    loss cause = origins[*list].cause;
    size_t count = 0;
    for (size_t i = 0; *list && i < GROUPING_REACH && count < NAMES_IN_A_LINE; i++) {
        origin *size = &origins[*list];
        if (is_same_loss(size->cause, cause)) {
            rw_text_format(text, "%s_d%" PRIu32, count++ ? ", " : "", *list);
            *list = size->next;
            *size = (origin){.cause = cause};
        } else {
            list = &size->next;
        }
    }
    rw_text_add(text, cause.kind == UNNAMED_AXIS ? ": " : count == 1 ? ": a size " : ": sizes ");
    print_loss(text, cause);
}

void rw_print_legend(rw_text *text, const rw_model *model, const char *shown, const char *margin) {
    const rw_origins *self = model->dims ? model->dims->origins : NULL;
    uint32_t first = 0, *end = &first;
    bool has_new_value = false;
    for (const char *at = shown; (at = strchr(at, '_')); at++) {
        int64_t number = made_up_number(shown, at);
        has_new_value |= number >= 0 && at[1] == 't';
        if (number <= 0 || at[1] != 'd' || !self || (size_t)number >= self->by_serial.count ||
            self->by_serial.items[number].listed)
            continue;
        self->by_serial.items[number].listed = true;
        *end = (uint32_t)number;
        end = &self->by_serial.items[number].next;
    }
    while (first) {
        rw_text_add(text, margin);
        print_group(text, self->by_serial.items, &first);
        rw_text_add(text, "\n");
    }
    if (has_new_value)
        rw_text_format(text, "%s_tN: a value that has no name yet\n", margin);
}

size_t rw_model_legend(const rw_model *model, const char *shown, char *buffer, size_t size) {
    rw_text text = rw_text_over(buffer, size);
    rw_print_legend(&text, model, shown, "");
    return text.length;
}
