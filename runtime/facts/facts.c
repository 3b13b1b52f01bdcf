// Where facts come from, and how they grow.
#include <string.h>

#include "runtime/facts/infer.h"

// ---- Refining

// A shape of unknown rank keeps its age after its end.
static const rw_shape *new_unranked(rw_model *model) {
    rw_shape *shape = rw_arena_take(&model->arena, 1, sizeof *shape + sizeof(rw_dim));
    shape->rank = -1;
    shape->dims[0] = rw_dim_of(++model->dims->serial);
    return shape;
}

static bool improves(rw_dim offered, rw_dim held) {
    return held.terms && rw_dim_simpler(rw_resolve(offered), rw_resolve(held));
}

static bool any_improves(const rw_dim *offered, const rw_dim *held, size_t count) {
    for (size_t i = 0; offered != held && i < count; i++)
        if (improves(offered[i], held[i]))
            return true;
    return false;
}

static void take_best(rw_dim *best, const rw_dim *offered, const rw_dim *held, size_t count) {
    for (size_t i = 0; i < count; i++)
        best[i] = improves(offered[i], held[i]) ? offered[i] : held[i];
}

static const rw_shape *best_shape(rw_model *model, const rw_shape *offered, const rw_shape *held) {
    if (!offered || !held)
        return held ? held : offered;
    if (held->rank < 0)
        return offered->rank >= 0 || offered->dims[0].offset < held->dims[0].offset ? offered
                                                                                    : held;
    size_t rank = (size_t)held->rank;
    if (offered->rank != held->rank || !any_improves(offered->dims, held->dims, rank))
        return held;
    rw_shape *best = rw_arena_take(&model->arena, 1, sizeof *best + rank * sizeof(rw_dim));
    best->rank = held->rank;
    take_best(best->dims, offered->dims, held->dims, rank);
    return best;
}

// Every change is a step down a well-founded order, so refining comes to an end.
static bool merge(rw_model *model, rw_facts *held, const rw_facts *offered) {
    rw_facts before = *held;
    if (held->type == RW_UNKNOWN)
        held->type = offered->type;
    held->shape = best_shape(model, offered->shape, held->shape);
    size_t count = offered->content_count;
    if (offered->contents && !held->contents) {
        if (held->type == offered->type && rw_content_count(held) == (int)count) {
            held->contents = offered->contents;
            held->content_count = offered->content_count;
        }
    } else if (offered->contents && count == held->content_count &&
               any_improves(offered->contents, held->contents, count)) {
        rw_dim *best = rw_arena_take(&model->arena, count, sizeof *best);
        take_best(best, offered->contents, held->contents, count);
        held->contents = best;
    }
    return held->type != before.type || held->shape != before.shape ||
           held->contents != before.contents;
}

bool rw_refine(rw_value *value, rw_facts facts) {
    rw_model *model = value->graph->model;
    const rw_shape *before = value->facts.shape;
    if (!before && !facts.shape)
        facts.shape = new_unranked(model);
    bool changed = merge(model, &value->facts, &facts);
    if (value->facts.shape != before)
        rw_note_sources(value);
    return changed;
}

bool rw_facts_inherit(rw_value *value, const rw_value *old) {
    // What holds in a subgraph need not hold outside, where the subgraph may never run.
    if (value->graph == old->graph && !value->constant)
        rw_refine(value, old->facts);
    rw_facts known = old->facts;
    return merge(value->graph->model, &known, &value->facts);
}

// ---- Declarations

// Some exporters give every free size one of these names.
static bool names_a_size(const char *name) {
    return name && *name && strcmp(name, "?") != 0 && strcmp(name, "*") != 0 &&
           strcmp(name, "-1") != 0 && strcmp(name, "None") != 0;
}

static rw_dim input_size(rw_dims *dims, const char *name) {
    if (!names_a_size(name))
        return rw_symbol(dims, RW_ATOM_INPUT, NULL, RW_AT_LEAST(0), false);
    rw_atom *atom = rw_map_find_named(&dims->names, name);
    if (!atom) {
        atom = rw_dim_atom(rw_symbol(dims, RW_ATOM_INPUT, name, RW_AT_LEAST(0), false));
        rw_map_add_named(&dims->names, &dims->model->arena, atom);
    }
    return atom->self;
}

rw_facts rw_declared_facts(rw_inference *in, const rw_value *value) {
    if (!value->declared)
        return (rw_facts){0};
    rw_declaration declared = in->model->loader->declaration(value);
    rw_dim sizes[RW_MAX_RANK];
    for (int i = 0; i < declared.rank; i++) {
        rw_declared_size size = declared.sizes[i];
        if (size.number >= 0)
            sizes[i] = rw_dim_of(size.number);
        else
            sizes[i] = in->node ? rw_unknown_size(in) : input_size(in->dims, size.name);
    }
    return (rw_facts){.type = declared.type, .shape = rw_shape_of_dims(in, sizes, declared.rank)};
}

// ---- Graphs and nodes

static rw_inference start(rw_model *model, rw_node *node) {
    const rw_value *first = node ? rw_operand(node, 0) : NULL;
    return (rw_inference){.node = node,
                          .model = model,
                          .dims = model->dims,
                          .old_serial = model->dims->serial,
                          .x = first ? &first->facts : &rw_no_facts};
}

void rw_facts_enter(rw_graph *graph) {
    rw_model *model = graph->model;
    rw_inference in = start(model, graph->owner);
    in.local = graph->owner;
    for (size_t i = 0; i < graph->initializers.count; i++) {
        rw_value *value = graph->initializers.items[i];
        if (value->constant && !value->facts.shape)
            rw_refine(value, rw_facts_of_tensor(model, value->constant));
    }
    rw_arena_mark mark = model->scratch;
    if (graph->owner)
        rw_enter_body(&in, graph);
    rw_arena_rewind(&model->scratch, mark);
    for (size_t i = 0; i < graph->inputs.count; i++) {
        rw_value *value = graph->inputs.items[i];
        if (value->facts.shape)
            continue;
        rw_facts declared = rw_declared_facts(&in, value);
        // No runtime checks the shapes that a subgraph declares.
        rw_refine(value, graph->owner ? (rw_facts){.type = declared.type} : declared);
    }
}

static rw_inferrer *find_inferrer(rw_opcode code) {
    static rw_inferrer *const *const families[] = {
        rw_elementwise_operators, rw_layout_operators,   rw_indexing_operators,
        rw_generating_operators,  rw_reducing_operators, rw_spatial_operators,
        rw_attention_operators,   rw_control_operators,
    };
    rw_inferrer *found = NULL;
    for (size_t i = 0; !found && i < RW_COUNT(families); i++)
        found = families[i][code];
    return found;
}

static int count_free_sizes(const rw_facts *facts) {
    int count = 0;
    for (int i = 0; i < rw_facts_rank(facts); i++)
        count += !rw_dim_number(facts->shape->dims[i], &(int64_t){0});
    return count;
}

// What is declared of the result of an unknown operator. If it has fewer free sizes than the
// operand, its numbers may date from before those were freed.
static rw_facts annotated_facts(rw_inference *in, const rw_value *result) {
    rw_facts facts = rw_declared_facts(in, result);
    int rank = rw_facts_rank(&facts);
    if (rank > 0 && count_free_sizes(&facts) < count_free_sizes(in->x)) {
        rw_dim sizes[RW_MAX_RANK];
        for (int i = 0; i < rank; i++)
            sizes[i] = rw_unknown_size(in);
        facts.shape = rw_shape_of_dims(in, sizes, rank);
    }
    return facts;
}

bool rw_facts_infer(rw_node *node, bool original) {
    rw_model *model = node->graph->model;
    rw_inference in = start(model, node);
    in.local = node->graph->owner;
    in.proves = original && !in.local;
    rw_inferrer *infer = find_inferrer(node->op->code);
    if (infer) {
        rw_arena_mark mark = model->scratch;
        in.y.type = in.x->type;
        infer(&in);
        rw_trace_contents(&in);
        rw_arena_rewind(&model->scratch, mark);
        rw_give_facts(&in, 0, in.y);
        node->invalid = in.impossible;
    }
    bool annotated = original && !infer && node->proto;
    for (size_t i = 0; i < node->output_count; i++) {
        const rw_value *result = node->outputs[i];
        if (result && !result->facts.shape)
            rw_give_facts(&in, i, annotated ? annotated_facts(&in, result) : (rw_facts){0});
    }
    return in.changed;
}
