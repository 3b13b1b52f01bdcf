// Each operator's candidates hang in a trie, the sieve, whose edges are the tests of their
// outlines. Rules share the tests that they have in common, and siblings are told apart by hashing.
#include "runtime/engine/plan/index.h"

#include "runtime/engine/plan/outline.h"

enum { MAX_SIFTED_OPERANDS = 6, DEEPEST = UINT8_MAX - 1, WORD = 64 };

struct rw_sieve {
    const rw_sieve *above;
    rw_test test;
    rw_sieve *first_below, *sibling;
    uint32_t parents[RW_TEST_KINDS]; // masks of those that the tests below ask about
    RW_VECTOR(uint32_t) candidates;
};

// ---- Building

static uint64_t branch_hash(const rw_sieve *above, rw_test test) {
    return rw_hash_mix((uintptr_t)above, test.key << 8 | test.parent << 2 | test.kind);
}

typedef struct branch_key {
    const rw_sieve *above;
    rw_test test;
} branch_key;

static bool is_branch(const void *item, const void *key) {
    const rw_sieve *a = item;
    const branch_key *b = key;
    return a->above == b->above && a->test.parent == b->test.parent &&
           a->test.kind == b->test.kind && a->test.key == b->test.key;
}

static rw_sieve *find_branch(const rw_rule_index *index, const rw_sieve *above, rw_test test) {
    return rw_map_find(&index->branches, branch_hash(above, test), is_branch,
                       &(branch_key){above, test});
}

static rw_sieve *grow_branch(rw_rule_index *index, rw_arena *arena, rw_sieve *above, rw_test test) {
    rw_sieve *branch = find_branch(index, above, test);
    if (!branch) {
        branch = RW_NEW(arena, rw_sieve);
        *branch = (rw_sieve){.above = above, .test = test, .sibling = above->first_below};
        above->first_below = branch;
        above->parents[test.kind] |= 1U << test.parent;
        rw_map_add(&index->branches, arena, branch_hash(above, test), branch);
    }
    return branch;
}

typedef struct indexer {
    rw_rule_index *index;
    rw_arena *arena;
    const rw_op *op;
    rw_sieve *sieve;
    uint32_t place; // of the candidate
} indexer;

static void add_outline(void *context, const rw_outline *outline) {
    const indexer *self = context;
    if (outline->root->op != self->op || !outline->root->matching)
        return;
    rw_sieve *sieve = self->sieve;
    for (size_t i = 0; i < outline->test_count; i++)
        sieve = grow_branch(self->index, self->arena, sieve, outline->tests[i]);
    size_t count = sieve->candidates.count;
    if (!count || sieve->candidates.items[count - 1] != self->place)
        RW_PUSH(self->arena, &sieve->candidates, self->place);
}

// Most operators never come up in a model, so a sieve is grown only when a node is to pass it.
static const rw_sieve *grown_sieve(rw_rule_index *index, const rw_node *node, size_t half) {
    rw_model *model = node->graph->model;
    rw_op_rules *rules = node->op->rules;
    if (!rules->sieves[half]) {
        rules->sieves[half] = RW_NEW(&model->arena, rw_sieve);
        rules->grown[half] = half ? rules->lasting : 0;
    }
    while (rules->grown[half] < (half ? rules->candidates.count : rules->lasting)) {
        uint32_t place = (uint32_t)rules->grown[half]++;
        rw_candidate *candidate = &rules->candidates.items[place];
        candidate->awaited = rw_form_unused_op(candidate->rule->pack, candidate->form);
        if (candidate->awaited) // not worth outlining: the operator seldom turns up later
            RW_PUSH(&model->arena, &rules->sieves[half]->candidates, place);
        else
            rw_outline_form(&model->scratch, candidate->rule->pack, candidate->form, add_outline,
                            &(indexer){index, &model->arena, node->op, rules->sieves[half], place});
    }
    return rules->sieves[half];
}

static void add_candidate(rw_rule_index *index, rw_arena *arena, const rw_bound_op *root,
                          rw_candidate candidate) {
    rw_op_rules *rules = root->op->rules;
    size_t count = root->matching ? rules->candidates.count : 0, half = !index->lasting;
    if (!root->matching || (count && rules->candidates.items[count - 1].form == candidate.form))
        return;
    RW_PUSH(arena, &rules->candidates, candidate);
    rules->lasting += index->lasting;
    if (candidate.depth > rules->depths[half])
        rules->depths[half] = candidate.depth;
}

static void add_rule(rw_rule_index *index, rw_model *model, rw_rule *rule) {
    const rw_pack *tables = rule->pack->tables;
    if (!rule->depths)
        rule->depths = RW_ARRAY(&model->arena, uint8_t, rule->table->forms.count);
    for (size_t i = 0; i < rule->table->forms.count; i++) {
        const rw_table_form *form = &tables->forms[rule->table->forms.first + i];
        uint32_t depth =
            rule->depths[i] ? rule->depths[i] : rw_form_depth(&model->scratch, tables, form);
        depth = rule->depths[i] = depth < DEEPEST ? depth : DEEPEST;
        index->depth = depth > index->depth ? depth : index->depth;
        for (size_t j = 0; j < form->roots.count; j++)
            add_candidate(index, &model->arena,
                          &rule->pack->ops[tables->indices[form->roots.first + j]],
                          (rw_candidate){.rule = rule, .form = form, .depth = depth});
    }
}

void rw_index_clear(rw_rule_index *index, const rw_model *model) {
    for (size_t i = 0; i < model->ops.count; i++) {
        rw_op_rules *rules = model->ops.items[i]->rules;
        for (size_t half = 0; rules && half < RW_COUNT(rules->sieves); half++) {
            rules->sieves[half] = NULL;
            rules->depths[half] = 0;
            rules->candidates.count = rules->lasting = 0;
        }
    }
    *index = (rw_rule_index){0};
}

bool rw_index_enter_phase(rw_rule_index *index, rw_model *model, const rw_plan *plan,
                          size_t phase) {
    for (size_t i = 0; i < model->ops.count; i++) {
        rw_op_rules *rules = model->ops.items[i]->rules;
        if (rules) {
            rules->candidates.count = rules->lasting;
            rules->sieves[1] = NULL;
            rules->depths[1] = 0;
        }
    }
    index->depth = index->lasting_depth;
    index->lasting = plan->phases.items[phase].always;
    bool any = false;
    for (size_t i = 0; i < plan->rules.count; i++) {
        if (plan->rules.items[i]->phase == phase) {
            add_rule(index, model, plan->rules.items[i]);
            any = true;
        }
    }
    if (index->lasting)
        index->lasting_depth = index->depth;
    return any;
}

// ---- Sifting

typedef struct sifter {
    rw_rule_index *index;
    const rw_node *found[RW_MAX_TESTS + 1];
} sifter;

static void pass(rw_rule_index *index, size_t place) {
    index->passed.items[place / WORD] |= UINT64_C(1) << place % WORD;
}

static void pass_here(sifter *self, const rw_sieve *sieve) {
    const rw_candidate *candidates = self->found[0]->op->rules->candidates.items;
    for (size_t i = 0; i < sieve->candidates.count; i++) {
        const rw_op *awaited = candidates[sieve->candidates.items[i]].awaited;
        if (!awaited || awaited->is_used)
            pass(self->index, sieve->candidates.items[i]);
    }
}

static void pass_all_below(sifter *self, const rw_sieve *sieve) {
    for (const rw_sieve *branch = sieve->first_below; branch; branch = branch->sibling) {
        pass_here(self, branch);
        pass_all_below(self, branch);
    }
}

static void sift(sifter *self, const rw_sieve *sieve, size_t level);

static void follow(sifter *self, const rw_sieve *sieve, size_t level, rw_test passed,
                   const rw_node *node) {
    const rw_sieve *branch = sieve->parents[passed.kind] >> passed.parent & 1
                                 ? find_branch(self->index, sieve, passed)
                                 : NULL;
    if (branch) {
        self->found[level + 1] = node;
        sift(self, branch, level + 1);
    }
}

// Returns false if the operands cannot be told apart by hashing.
static bool sift_operands(sifter *self, const rw_sieve *sieve, size_t level, uint32_t parent) {
    const rw_node *node = self->found[parent];
    if (node->input_count > MAX_SIFTED_OPERANDS)
        return false;
    for (size_t i = 0; i < node->input_count; i++) {
        rw_value *operand = node->inputs[i].value;
        if (!operand)
            continue;
        if (operand->producer)
            follow(self, sieve, level,
                   (rw_test){parent, RW_TEST_OPERATOR, operand->producer->op->id},
                   operand->producer);
        if (operand->constant)
            follow(self, sieve, level, (rw_test){parent, RW_TEST_CONSTANT, 0}, NULL);
        if (!(sieve->parents[RW_TEST_NUMBER] >> parent & 1) ||
            !(operand->constant || operand->facts.contents))
            continue;
        rw_datum scalar = rw_scalar_datum(rw_tensor_datum(operand));
        int64_t integer = 0;
        if (scalar.precision == RW_F16 || scalar.precision == RW_BF16)
            return false; // many literals round to it
        if (scalar.kind == RW_DATUM_FLOAT || rw_datum_integer(scalar, &integer)) {
            uint64_t key =
                rw_number_key(scalar.kind == RW_DATUM_FLOAT ? scalar.real : (double)integer);
            follow(self, sieve, level, (rw_test){parent, RW_TEST_NUMBER, key}, NULL);
        }
    }
    return true;
}

static void sift(sifter *self, const rw_sieve *sieve, size_t level) {
    pass_here(self, sieve);
    uint32_t parents = sieve->parents[RW_TEST_OPERATOR] | sieve->parents[RW_TEST_CONSTANT] |
                       sieve->parents[RW_TEST_NUMBER];
    for (; parents; parents &= parents - 1) {
        if (!sift_operands(self, sieve, level, (uint32_t)__builtin_ctz(parents))) {
            pass_all_below(self, sieve);
            return;
        }
    }
}

void rw_index_sift(rw_rule_index *index, const rw_node *node, uint32_t distance, bool unseen,
                   bool keep_all) {
    const rw_op_rules *rules = node->op->rules;
    index->passed.count = 0;
    while (index->passed.count * WORD < rules->candidates.count)
        RW_PUSH(&node->graph->model->arena, &index->passed, 0);
    for (size_t place = 0; keep_all && place < rules->candidates.count; place++)
        pass(index, place);
    for (size_t half = 0; !keep_all && half < RW_COUNT(rules->sieves); half++)
        if (rules->depths[half] &&
            (rules->depths[half] >= distance || (unseen && half == !index->lasting)))
            sift(&(sifter){index, {node}}, grown_sieve(index, node, half), 0);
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
