// The one way in which dimensions are computed at run time. Arithmetic is on vectors of one
// element.
#include "runtime/facts/algebra.h"
#include "runtime/facts/facts.h"

enum { SOURCES_TRIED = 16 };
enum { WHERE_OPSET = 9, MOD_OPSET = 10, INTEGER_MIN_OPSET = 12, SHAPE_RANGE_OPSET = 15 };

// ---- Sources

static bool is_model_input(const rw_value *value) {
    return value->is_input && !value->graph->owner;
}

// What the model's inputs settle is never read from anything else.
void rw_note_sources(rw_value *value) {
    rw_model *model = value->graph->model;
    const rw_shape *shape = value->facts.shape;
    for (int axis = 0; shape && !model->dims->guessing && axis < shape->rank; axis++) {
        rw_dim dim = shape->dims[axis];
        if (!dim.terms || !(dim.terms->makeup.newest_unknown || is_model_input(value)))
            continue;
        rw_dim_source source = {.value = value, .axis = axis, .dim = dim};
        rw_dim_source *kept = rw_arena_copy(&model->arena, &source, 1, sizeof source);
        RW_PUSH(&model->arena, &model->dims->sources, kept);
    }
}

void rw_facts_learn_refinements(rw_model *model) {
    for (size_t i = 0; i < model->dims->sources.count; i++) {
        const rw_dim_source *source = model->dims->sources.items[i];
        const rw_value *value = rw_value_in(source->value, model->graph);
        if (value && source->value->graph == model->graph &&
            source->axis < rw_facts_rank(&value->facts))
            rw_learn_equal(model->dims, source->dim, value->facts.shape->dims[source->axis]);
    }
}

// Lists each source under the present form of its dimension.
static void index_sources(rw_dims *dims) {
    if (dims->sources_epoch != dims->epoch)
        dims->indexed_sources = 0;
    dims->sources_epoch = dims->epoch;
    while (dims->indexed_sources < dims->sources.count) {
        rw_dim_source *source = dims->sources.items[dims->indexed_sources++];
        source->dim = rw_resolve(source->dim);
        source->next = NULL;
        if (!source->dim.terms)
            continue;
        rw_memo *memo = source->dim.terms->memo;
        if (memo->sources_epoch == dims->epoch)
            memo->last_source->next = source;
        else
            memo->first_source = source;
        memo->last_source = source;
        memo->sources_epoch = dims->epoch;
    }
}

static bool is_gone(const rw_value *value) {
    while (value->successor)
        value = value->successor;
    return value->producer && value->producer->removed;
}

static const rw_dim_source *sources_of(const rw_terms *terms) {
    rw_memo *memo = terms->memo;
    if (memo->sources_epoch != terms->dims->epoch)
        return NULL;
    while (memo->first_source->next && is_gone(memo->first_source->value))
        memo->first_source = memo->first_source->next;
    return memo->first_source;
}

// Consecutive axes of a value; `value` is NULL if there are none.
typedef struct reading {
    rw_value *value;
    int axis, count;
    int64_t offset; // of the first axis's size
} reading;

static reading read_from(const rw_emitter *emitter, const rw_dim_source *source) {
    rw_value *value = rw_value_in(source->value, emitter->graph);
    if (!value || rw_facts_rank(&value->facts) <= source->axis)
        return (reading){0};
    return (reading){value, source->axis, 1, source->dim.offset};
}

static reading earliest(const rw_emitter *emitter, const rw_terms *terms) {
    reading found = {0};
    const rw_dim_source *source = sources_of(terms);
    for (int i = 0; source && !found.value && i < SOURCES_TRIED; i++, source = source->next)
        found = read_from(emitter, source);
    return found;
}

static bool can_emit(const rw_emitter *emitter, rw_dim dim);

// Div rounds towards zero, and Mod takes the divisor's sign.
static bool needs_mod(const rw_atom *quotient) {
    return !quotient->exact &&
           (rw_range_of(quotient->a).low < 0 || rw_range_of(quotient->b).low < 0);
}

static bool has_operators(int64_t opset, const rw_atom *atom) {
    return atom->kind == RW_ATOM_QUOTIENT ? opset >= MOD_OPSET || !needs_mod(atom)
                                          : opset >= WHERE_OPSET;
}

static bool can_compute(const rw_emitter *emitter, const rw_terms *terms) {
    const rw_atom *atom = rw_dim_atom((rw_dim){.terms = terms});
    if (atom)
        return !rw_atom_is_symbol(atom) && has_operators(emitter->graph->model->opset, atom) &&
               can_emit(emitter, atom->a) && can_emit(emitter, atom->b);
    for (int i = 0; i < terms->count; i++)
        for (int j = 0; j < terms->items[i].degree; j++)
            if (!can_emit(emitter, terms->items[i].factors[j]->self))
                return false;
    return true;
}

static bool can_emit(const rw_emitter *emitter, rw_dim dim) {
    return !dim.terms || earliest(emitter, dim.terms).value || can_compute(emitter, dim.terms);
}

// A value that has the result of some arithmetic comes after those that have its operands.
static reading direct_source(const rw_emitter *emitter, const rw_terms *terms) {
    reading found = earliest(emitter, terms);
    if (found.value && !is_model_input(found.value) && can_compute(emitter, terms))
        return (reading){0};
    return found;
}

// ---- Nodes

static rw_value *numbers(const rw_emitter *emitter, const int64_t *items, int64_t count, int rank) {
    rw_model *model = emitter->graph->model;
    void *data = NULL;
    rw_tensor *tensor = rw_tensor_new(&model->arena, RW_I64, rank, &count, &data);
    for (int64_t i = 0; i < count; i++)
        ((int64_t *)data)[i] = items[i];
    return rw_constant(model, tensor);
}

static rw_value *number(const rw_emitter *emitter, int64_t item) {
    return numbers(emitter, &item, 1, 1);
}

static rw_value *unary(const rw_emitter *emitter, const char *op, rw_value *a) {
    return emitter->make(emitter->context, op, &a, 1, NULL, 0);
}

static rw_value *binary(const rw_emitter *emitter, const char *op, rw_value *a, rw_value *b) {
    return emitter->make(emitter->context, op, (rw_value *[]){a, b}, 2, NULL, 0);
}

static rw_value *choose(const rw_emitter *emitter, rw_value *condition, rw_value *a, rw_value *b) {
    return emitter->make(emitter->context, "Where", (rw_value *[]){condition, a, b}, 3, NULL, 0);
}

static rw_attribute integer(const char *name, int64_t value) {
    return (rw_attribute){.name = name, .kind = RW_ATTRIBUTE_INT, .integer = value};
}

static rw_value *gather_axes(const rw_emitter *emitter, reading run, int rank) {
    int64_t axes[RW_MAX_RANK];
    for (int i = 0; i < run.count; i++)
        axes[i] = run.axis + i;
    rw_value *shape = unary(emitter, "Shape", run.value);
    return binary(emitter, "Gather", shape, numbers(emitter, axes, run.count, rank));
}

static rw_value *read_axes(const rw_emitter *emitter, reading run) {
    if (run.count == rw_facts_rank(&run.value->facts))
        return unary(emitter, "Shape", run.value);
    if (emitter->graph->model->opset < SHAPE_RANGE_OPSET)
        return gather_axes(emitter, run, 1);
    rw_attribute range[] = {integer("start", run.axis), integer("end", run.axis + run.count)};
    return emitter->make(emitter->context, "Shape", &run.value, 1, range, RW_COUNT(range));
}

// ---- Arithmetic

static rw_value *emit_dim(const rw_emitter *emitter, rw_dim dim);

static rw_value *emit_atom(const rw_emitter *emitter, const rw_atom *atom) {
    rw_value *a = emit_dim(emitter, atom->a);
    rw_value *b = emit_dim(emitter, atom->b);
    switch (atom->kind) {
    case RW_ATOM_MIN:
    case RW_ATOM_MAX:
        if (emitter->graph->model->opset >= INTEGER_MIN_OPSET)
            return binary(emitter, atom->kind == RW_ATOM_MIN ? "Min" : "Max", a, b);
        return choose(emitter,
                      binary(emitter, atom->kind == RW_ATOM_MIN ? "Less" : "Greater", a, b), a, b);
    case RW_ATOM_QUOTIENT:
        if (needs_mod(atom))
            a = binary(emitter, "Sub", a, binary(emitter, "Mod", a, b));
        return binary(emitter, "Div", a, b);
    default: {
        rw_value *yielding = number(emitter, atom->kind == RW_ATOM_BROADCAST ? 1 : 0);
        return choose(emitter, binary(emitter, "Equal", a, yielding), b, a);
    }
    }
}

static rw_value *emit_term(const rw_emitter *emitter, const rw_term *term, int64_t coefficient) {
    rw_value *product = emit_dim(emitter, term->factors[0]->self);
    for (int i = 1; i < term->degree; i++)
        product = binary(emitter, "Mul", product, emit_dim(emitter, term->factors[i]->self));
    return coefficient == 1 ? product
                            : binary(emitter, "Mul", product, number(emitter, coefficient));
}

static rw_value *shifted(const rw_emitter *emitter, rw_value *value, const char *op, int64_t by) {
    return by == 0 ? value : binary(emitter, op, value, number(emitter, by));
}

static rw_value *emit_sum(const rw_emitter *emitter, rw_dim dim) {
    const rw_term *terms = dim.terms->items, *end = terms + dim.terms->count;
    rw_value *sum = NULL;
    for (const rw_term *term = terms; term < end; term++) {
        if (term->coefficient < 0)
            continue;
        rw_value *next = emit_term(emitter, term, term->coefficient);
        sum = sum ? binary(emitter, "Add", sum, next) : next;
    }
    sum = sum ? shifted(emitter, sum, "Add", dim.offset) : number(emitter, dim.offset);
    for (const rw_term *term = terms; term < end; term++)
        if (term->coefficient < 0)
            sum = binary(emitter, "Sub", sum, emit_term(emitter, term, -term->coefficient));
    return sum;
}

static rw_value *emit_dim(const rw_emitter *emitter, rw_dim dim) {
    if (!dim.terms)
        return number(emitter, dim.offset);
    reading source = direct_source(emitter, dim.terms);
    if (source.value) {
        rw_value *size = read_axes(emitter, source);
        if (source.offset == dim.offset)
            return size;
        return shifted(emitter, shifted(emitter, size, "Sub", source.offset), "Add", dim.offset);
    }
    const rw_atom *atom = rw_dim_atom((rw_dim){.terms = dim.terms});
    if (atom)
        return shifted(emitter, emit_atom(emitter, atom), "Add", dim.offset);
    return emit_sum(emitter, dim);
}

// ---- Lists

// How many of these dimensions are the value's sizes from `axis` on.
static int matching_axes(const rw_value *value, int axis, const rw_dim *dims, size_t count) {
    const rw_shape *shape = value->facts.shape;
    int run = 0;
    while (axis >= 0 && (size_t)run < count && axis + run < shape->rank &&
           rw_dim_same(rw_resolve(shape->dims[axis + run]), dims[run]))
        run++;
    return run;
}

// The longest run of axes that starts `lead` places before a symbolic dimension. It is read from
// that dimension's earliest source, or from an input.
static reading longest_run(const rw_emitter *emitter, const rw_dim *dims, size_t count, int lead) {
    reading best = {0}, first = direct_source(emitter, dims[lead].terms);
    const rw_dim_source *source = first.value ? sources_of(dims[lead].terms) : NULL;
    for (int i = 0; source && i < SOURCES_TRIED; i++, source = source->next) {
        reading run = read_from(emitter, source);
        if (!run.value || (run.value != first.value && !is_model_input(run.value)))
            continue;
        run.axis -= lead;
        run.count = matching_axes(run.value, run.axis, dims, count);
        if (run.count > best.count)
            best = run;
    }
    return best;
}

// Emits as many leading dimensions as one node can give, and stores how many.
static rw_value *emit_piece(const rw_emitter *emitter, const rw_dim *dims, size_t count,
                            size_t *taken) {
    int64_t leading[RW_MAX_CONTENTS];
    size_t lead = 0;
    for (; lead < count && !dims[lead].terms; lead++)
        leading[lead] = dims[lead].offset;
    reading run = lead < count ? longest_run(emitter, dims, count, (int)lead) : (reading){0};
    // Numbers are read from a shape only if that finishes the list.
    if ((size_t)run.count < count && lead > 0)
        run.count = 0;
    while (run.count > 0 && (size_t)run.count < count && !dims[run.count - 1].terms)
        run.count--;
    // What is left of a run is read as it would be alone, so that each piece is canonical too.
    if (run.count > 0 && (size_t)run.count < count)
        run = longest_run(emitter, dims, (size_t)run.count, 0);
    if (run.count > 0) {
        *taken = (size_t)run.count;
        return read_axes(emitter, run);
    }
    *taken = lead > 0 ? lead : 1;
    if (lead > 0 || count == 0)
        return numbers(emitter, leading, (int64_t)lead, 1);
    return emit_dim(emitter, dims[0]);
}

static rw_value *emit_vector(const rw_emitter *emitter, const rw_dim *dims, size_t count) {
    rw_value *pieces[RW_MAX_CONTENTS];
    size_t piece_count = 0, done = 0, taken = 0;
    do {
        pieces[piece_count++] = emit_piece(emitter, dims + done, count - done, &taken);
        done += taken;
    } while (done < count);
    if (piece_count == 1)
        return pieces[0];
    rw_attribute axis = integer("axis", 0);
    return emitter->make(emitter->context, "Concat", pieces, piece_count, &axis, 1);
}

static rw_value *emit_scalar(const rw_emitter *emitter, rw_dim dim) {
    if (!dim.terms)
        return numbers(emitter, &dim.offset, 1, 0);
    reading source = longest_run(emitter, &dim, 1, 0);
    if (source.value && emitter->graph->model->opset < SHAPE_RANGE_OPSET)
        return gather_axes(emitter, source, 0);
    return unary(emitter, "Squeeze", emit_vector(emitter, &dim, 1));
}

// Inference cannot see through every spelling, but the result is right by construction.
static void vouch_for(rw_value *value, const rw_dim *dims, size_t count) {
    bool inferred = value->facts.contents != NULL;
    for (size_t i = 0; inferred && i < count; i++)
        inferred = rw_dim_same(rw_resolve(value->facts.contents[i]), dims[i]);
    if (inferred || value->constant)
        return;
    value->facts.contents = rw_arena_copy(&value->graph->model->arena, dims, count, sizeof *dims);
    value->facts.content_count = (uint32_t)count;
}

rw_value *rw_dims_emit(const rw_emitter *emitter, const rw_dim *dims, size_t count, bool scalar) {
    if (count > RW_MAX_CONTENTS || (scalar && count != 1))
        return NULL;
    index_sources(emitter->graph->model->dims);
    rw_dim resolved[RW_MAX_CONTENTS];
    for (size_t i = 0; i < count; i++) {
        resolved[i] = rw_resolve(dims[i]);
        if (!can_emit(emitter, resolved[i]))
            return NULL;
    }
    rw_value *value =
        scalar ? emit_scalar(emitter, resolved[0]) : emit_vector(emitter, resolved, count);
    vouch_for(value, resolved, count);
    return value;
}
