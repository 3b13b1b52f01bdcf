// An operator's body is built early, and taken away again, for two reasons: to see that it
// could take the node's place, and for the facts of a node that has none to inherit, as one that
// was loaded or written in an example.
#include "runtime/engine/attempt/declared.h"
#include "runtime/engine/attempt/match.h"

enum { DEEPEST_BODY = 4 };

static bool sketch_body(const rw_attempt *outer, rw_node *node, bool for_facts) {
    const rw_op_rules *rules = node->op->rules;
    bool built = !rules->bodies.count || outer->sketching == DEEPEST_BODY;
    for (size_t i = 0; !built && i < rules->bodies.count; i++) {
        const rw_candidate *body = &rules->bodies.items[i];
        rw_arena_mark mark = outer->model->scratch;
        rw_attempt sketch = rw_attempt_aside(outer, body->rule->pack, body->form);
        sketch.sketching = outer->sketching + 1;
        sketch.for_facts = for_facts;
        built = rw_attempt_run(&sketch, body, node);
        rw_arena_rewind(&outer->model->scratch, mark);
    }
    return built;
}

void rw_infer_from_body(const rw_attempt *outer, rw_node *node) {
    sketch_body(outer, node, true);
}

static uint64_t hash_dims(uint64_t hash, const rw_dim *dims, size_t count) {
    for (size_t i = 0; i < count; i++)
        hash = rw_hash_mix(rw_hash_mix(hash, (uint64_t)dims[i].offset), (uintptr_t)dims[i].terms);
    return hash;
}

static uint64_t hash_operand(uint64_t hash, const rw_value *value) {
    if (!value)
        return rw_hash_mix(hash, 0);
    const rw_facts *facts = &value->facts;
    int rank = rw_facts_rank(facts);
    bool is_small = value->constant && value->constant->count <= 1;
    hash = rw_hash_mix(hash, is_small ? (uintptr_t)value : 1U + (value->constant != NULL));
    hash = rw_hash_mix(rw_hash_mix(hash, facts->type), (uint64_t)rank);
    hash = rank > 0 ? hash_dims(hash, facts->shape->dims, (size_t)rank) : hash;
    return hash_dims(hash, facts->contents, facts->content_count);
}

static bool is_same_op(const void *item, const void *key) {
    return item == key;
}

// The layers of a model ask for the same few nodes, so one that fits vouches for those that look
// like it. If a body tells them apart after all, the last phase still refuses it.
bool rw_body_fits(const rw_attempt *outer, rw_node *node) {
    uint64_t likeness = rw_hash_mix(rw_attributes_hash(node), (uintptr_t)node->graph);
    for (size_t i = 0; i < node->input_count; i++)
        likeness = hash_operand(likeness, rw_operand(node, i));
    rw_map *fitting = &outer->editor->fitting;
    if (rw_map_find(fitting, likeness, is_same_op, node->op))
        return true;
    if (!sketch_body(outer, node, false))
        return false;
    rw_map_add(fitting, &outer->model->arena, likeness, node->op);
    return true;
}
