// The candidates of each operator and phase hang in a trie, the sieve, whose edges are the tests of
// their outlines. Rules share the tests that they have in common, and siblings are told apart by
// hashing.
#include "runtime/engine/plan/index.h"

#include "runtime/engine/plan/outline.h"

enum { MAX_SIFTED_OPERANDS = 6, DEEPEST = UINT8_MAX - 1, WORD = 64 };

typedef struct sieve sieve;

struct sieve {
    uint64_t keys;                   // a bit for each test below, which spares most lookups
    uint32_t parents[RW_TEST_KINDS]; // masks of those that the tests below ask about
    uint32_t depth;                  // the greatest among the candidates here and below
    rw_test test;
    const sieve *above;
    RW_VECTOR(uint32_t) candidates;
    sieve *first_below, *sibling;
};

// A candidate that can match in more ways once the model has a node of this operator.
typedef struct waiter {
    uint32_t place;
    const rw_op *op;
} waiter;

struct rw_shelf {
    size_t phase;
    bool lasts;
    uint32_t first, end; // the places of its candidates
    uint32_t depth;      // the greatest among them
    uint32_t used_ops;   // how many the model had used when the sieve last grew
    sieve sieve;
    RW_VECTOR(waiter) waiters;
    rw_shelf *earlier;
};

// ---- Shelves

static void shelve(rw_arena *arena, const rw_plan *plan, const rw_bound_op *root,
                   rw_candidate candidate) {
    if (!root->matching)
        return;
    rw_op_rules *rules = root->op->rules;
    uint32_t place = (uint32_t)rules->candidates.count;
    if (place && rules->candidates.items[place - 1].form == candidate.form)
        return;
    RW_PUSH(arena, &rules->candidates, candidate);
    size_t phase = candidate.rule->phase;
    if (!rules->shelves || rules->shelves->phase != phase) {
        rw_shelf *shelf = RW_NEW(arena, rw_shelf);
        *shelf =
            (rw_shelf){phase, plan->phases.items[phase].always, place, .earlier = rules->shelves};
        rules->shelves = shelf;
    }
    rules->shelves->end = place + 1;
    rw_deepen(&rules->shelves->depth, candidate.depth);
}

static void add_rule(rw_rule_index *index, rw_model *model, const rw_plan *plan, rw_rule *rule) {
    const rw_pack *tables = rule->pack->tables;
    for (size_t i = 0; i < rule->table->forms.count; i++) {
        const rw_table_form *form = &tables->forms[rule->table->forms.first + i];
        uint32_t depth = rw_form_depth(&model->scratch, tables, form);
        depth = depth < DEEPEST ? depth : DEEPEST;
        rw_deepen(&index->depths[rule->phase], depth);
        for (size_t j = 0; j < form->roots.count; j++)
            shelve(&model->arena, plan, &rule->pack->ops[tables->indices[form->roots.first + j]],
                   (rw_candidate){rule, form, depth});
    }
}

void rw_index_make(rw_rule_index *index, rw_model *model, const rw_plan *plan) {
    *index = (rw_rule_index){.depths = RW_ARRAY(&model->arena, uint32_t, plan->phases.count)};
    for (size_t phase = 0; phase < plan->phases.count; phase++) {
        bool runs = phase <= plan->last_phase || phase + 1 == plan->phases.count;
        for (size_t i = 0; runs && i < plan->rules.count; i++)
            if (plan->rules.items[i]->phase == phase)
                add_rule(index, model, plan, plan->rules.items[i]);
    }
}

void rw_index_enter_phase(rw_rule_index *index, const rw_plan *plan, size_t phase) {
    index->phase = phase;
    index->depth = index->depths[phase];
    for (size_t earlier = 0; earlier < phase; earlier++)
        if (plan->phases.items[earlier].always)
            rw_deepen(&index->depth, index->depths[earlier]);
}

static rw_shelf *shelves_of(const rw_op *op) {
    return op->rules ? op->rules->shelves : NULL;
}

static bool is_active(const rw_rule_index *index, const rw_shelf *shelf) {
    return shelf->phase == index->phase || (shelf->lasts && shelf->phase < index->phase);
}

uint32_t rw_index_depth_at(const rw_rule_index *index, const rw_op *op) {
    const rw_shelf *shelf = shelves_of(op);
    while (shelf && shelf->phase > index->phase)
        shelf = shelf->earlier;
    return shelf && shelf->phase == index->phase ? shelf->depth : 0;
}

bool rw_index_has_root(const rw_rule_index *index, const rw_op *op) {
    const rw_shelf *shelf = shelves_of(op);
    while (shelf && !is_active(index, shelf))
        shelf = shelf->earlier;
    return shelf;
}

// ---- Growing a sieve

static uint64_t test_code(rw_test test) {
    return test.key << 8 | test.parent << 2 | test.kind;
}

static uint64_t key_bit(rw_test test) {
    return UINT64_C(1) << (test_code(test) * 0x9e3779b97f4a7c15U >> 58);
}

static uint64_t branch_hash(const sieve *above, rw_test test) {
    return rw_hash_mix((uintptr_t)above, test_code(test));
}

typedef struct branch_key {
    const sieve *above;
    rw_test test;
} branch_key;

static bool is_branch(const void *item, const void *key) {
    const sieve *a = item;
    const branch_key *b = key;
    return a->above == b->above && test_code(a->test) == test_code(b->test);
}

static inline sieve *find_branch(const rw_rule_index *index, const sieve *above, rw_test test) {
    if (!(above->keys & key_bit(test)))
        return NULL;
    return rw_map_find(&index->branches, branch_hash(above, test), is_branch,
                       &(branch_key){above, test});
}

static sieve *grow_branch(rw_rule_index *index, rw_arena *arena, sieve *above, rw_test test) {
    sieve *branch = find_branch(index, above, test);
    if (!branch) {
        branch = RW_NEW(arena, sieve);
        *branch = (sieve){.above = above, .test = test, .sibling = above->first_below};
        above->first_below = branch;
        above->keys |= key_bit(test);
        above->parents[test.kind] |= 1U << test.parent;
        rw_map_add(&index->branches, arena, branch_hash(above, test), branch);
    }
    return branch;
}

typedef struct indexer {
    rw_rule_index *index;
    rw_model *model;
    const rw_op *op;
    rw_shelf *shelf;
    uint32_t place; // of the candidate
} indexer;

static void await(const indexer *self, const rw_op *op) {
    rw_shelf *shelf = self->shelf;
    for (size_t i = shelf->waiters.count; i-- > 0 && shelf->waiters.items[i].place == self->place;)
        if (shelf->waiters.items[i].op == op)
            return;
    RW_PUSH(&self->model->arena, &shelf->waiters, (waiter){self->place, op});
}

static void add_outline(void *context, const rw_outline *outline) {
    const indexer *self = context;
    if (outline->root && (outline->root->op != self->op || !outline->root->matching))
        return;
    if (outline->awaited) {
        await(self, outline->awaited);
        return;
    }
    uint32_t depth = self->op->rules->candidates.items[self->place].depth;
    sieve *end = &self->shelf->sieve;
    for (size_t i = 0; i < outline->test_count; i++) {
        end = grow_branch(self->index, &self->model->arena, end, outline->tests[i]);
        rw_deepen(&end->depth, depth);
    }
    size_t count = end->candidates.count;
    if (!count || end->candidates.items[count - 1] != self->place)
        RW_PUSH(&self->model->arena, &end->candidates, self->place);
}

static void hang(indexer *self, uint32_t place) {
    const rw_candidate *candidate = &self->op->rules->candidates.items[place];
    self->place = place;
    rw_outline_form(&self->model->scratch, candidate->rule->pack, candidate->form, add_outline,
                    self);
}

// A candidate's waiters are neighbours. Hanging it again replaces them all.
static void wake_waiters(indexer *self) {
    rw_shelf *shelf = self->shelf;
    rw_arena_mark mark = self->model->scratch;
    size_t count = shelf->waiters.count;
    const waiter *waiters =
        rw_arena_copy(&self->model->scratch, shelf->waiters.items, count, sizeof *waiters);
    shelf->waiters.count = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        bool woken = false;
        for (; end < count && waiters[end].place == waiters[first].place; end++)
            woken |= waiters[end].op->is_used;
        if (woken)
            hang(self, waiters[first].place);
        for (size_t i = first; !woken && i < end; i++)
            RW_PUSH(&self->model->arena, &shelf->waiters, waiters[i]);
    }
    rw_arena_rewind(&self->model->scratch, mark);
}

// Most operators never come up in a model, so a sieve is grown only when a node is to pass it, and
// only for the operators that the model has used.
static void grow_sieve(rw_rule_index *index, const rw_node *node, rw_shelf *shelf) {
    indexer self = {index, node->graph->model, node->op, shelf, 0};
    if (shelf->used_ops)
        wake_waiters(&self);
    else
        for (uint32_t place = shelf->first; place < shelf->end; place++)
            hang(&self, place);
    shelf->used_ops = self.model->used_op_count;
}

// ---- Sifting

typedef struct sifter {
    rw_rule_index *index;
    const rw_candidate *candidates;
    uint32_t depth; // the least that a candidate must have
    const rw_node *found[RW_MAX_TESTS + 1];
} sifter;

static void pass(const sifter *self, size_t place) {
    if (self->candidates[place].depth >= self->depth)
        self->index->passed.items[place / WORD] |= UINT64_C(1) << place % WORD;
}

static void pass_here(const sifter *self, const sieve *here) {
    for (size_t i = 0; i < here->candidates.count; i++)
        pass(self, here->candidates.items[i]);
}

static void pass_all_below(const sifter *self, const sieve *here) {
    for (const sieve *branch = here->first_below; branch; branch = branch->sibling) {
        pass_here(self, branch);
        pass_all_below(self, branch);
    }
}

static void sift(sifter *self, const sieve *here, size_t level);

static inline void follow(sifter *self, const sieve *here, size_t level, rw_test passed,
                          const rw_node *node) {
    const sieve *branch = find_branch(self->index, here, passed);
    if (branch && branch->depth >= self->depth) {
        self->found[level + 1] = node;
        sift(self, branch, level + 1);
    }
}

// Returns false if the operands cannot be told apart by hashing.
static bool sift_operands(sifter *self, const sieve *here, size_t level, uint32_t parent) {
    const rw_node *node = self->found[parent];
    if (node->input_count > MAX_SIFTED_OPERANDS)
        return false;
    for (size_t i = 0; i < node->input_count; i++) {
        rw_value *operand = node->inputs[i].value;
        if (!operand)
            continue;
        if (operand->producer)
            follow(self, here, level,
                   (rw_test){parent, RW_TEST_OPERATOR, operand->producer->op->id},
                   operand->producer);
        if (operand->constant)
            follow(self, here, level, (rw_test){parent, RW_TEST_CONSTANT, 0}, NULL);
        if (!(here->parents[RW_TEST_NUMBER] >> parent & 1) ||
            !(operand->constant || operand->facts.contents))
            continue;
        rw_datum scalar = rw_scalar_datum(rw_tensor_datum(operand));
        int64_t integer = 0;
        if (scalar.precision == RW_F16 || scalar.precision == RW_BF16)
            return false; // many literals round to it
        if (scalar.kind == RW_DATUM_FLOAT || rw_datum_integer(scalar, &integer)) {
            uint64_t key =
                rw_number_key(scalar.kind == RW_DATUM_FLOAT ? scalar.real : (double)integer);
            follow(self, here, level, (rw_test){parent, RW_TEST_NUMBER, key}, NULL);
        }
    }
    return true;
}

static void sift(sifter *self, const sieve *here, size_t level) {
    pass_here(self, here);
    uint32_t parents = here->parents[RW_TEST_OPERATOR] | here->parents[RW_TEST_CONSTANT] |
                       here->parents[RW_TEST_NUMBER];
    for (; parents; parents &= parents - 1) {
        if (!sift_operands(self, here, level, (uint32_t)__builtin_ctz(parents))) {
            pass_all_below(self, here);
            return;
        }
    }
}

void rw_index_sift(rw_rule_index *index, const rw_node *node, uint32_t depth, uint32_t own_depth,
                   bool keep_all) {
    rw_model *model = node->graph->model;
    index->passed.count = 0;
    for (rw_shelf *shelf = shelves_of(node->op); shelf; shelf = shelf->earlier) {
        uint32_t least = shelf->phase == index->phase ? own_depth : depth;
        if (!is_active(index, shelf) || shelf->depth < least)
            continue;
        while (index->passed.count * WORD < shelf->end)
            RW_PUSH(&model->arena, &index->passed, 0);
        sifter self = {index, node->op->rules->candidates.items, least, {node}};
        if (keep_all) {
            for (size_t place = shelf->first; place < shelf->end; place++)
                pass(&self, place);
            continue;
        }
        if (shelf->used_ops != model->used_op_count)
            grow_sieve(index, node, shelf);
        sift(&self, &shelf->sieve, 0);
    }
}

const rw_candidate *rw_index_take(rw_rule_index *index, const rw_node *node) {
    for (size_t i = 0; i < index->passed.count; i++) {
        uint64_t *word = &index->passed.items[i];
        if (*word) {
            size_t place = i * WORD + (size_t)__builtin_ctzll(*word);
            *word &= *word - 1;
            return &node->op->rules->candidates.items[place];
        }
    }
    return NULL;
}
