// Each operator's candidates hang in a trie, the sieve. An edge is a test that every match of the
// rules below it must pass: "an operand of the Nth node found so far is made by this operator", or
// "is this number". Rules share the tests they have in common, and siblings are found by hashing.
#include "runtime/engine/index.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_TESTS = 8, MAX_SIFTED_OPERANDS = 6, DEEPEST = UINT8_MAX - 1 };

typedef struct test {
    uint32_t parent; // 0 is the root node, and N the node that the Nth test found
    bool is_number;
    uint64_t key;
} test;

struct rw_sieve {
    const rw_sieve *above;
    test test;
    rw_sieve *first_below, *sibling;
    uint32_t op_parents, number_parents; // masks of the parents in the tests below
    RW_VECTOR(uint32_t) candidates;
};

// ---- What a pattern requires

typedef struct slot_origin {
    uint32_t depth;
    uint8_t operand_of; // one more than the test that found the node it is an operand of, or 0
    uint8_t found_by;   // one more than the test that found this node, or 0
} slot_origin;

typedef struct outline {
    test tests[MAX_TESTS];
    uint32_t test_count, depth;
} outline;

static uint64_t number_key(double number) {
    float rounded = (float)number + 0.0F; // the sum makes -0 into 0
    uint32_t bits = 0;
    memcpy(&bits, &rounded, sizeof bits);
    return bits;
}

static bool literal_key(const rw_pack *tables, const rw_table_step *step, uint64_t *key) {
    const rw_table_expr *expr = &tables->exprs[step->b];
    if (step->flags & RW_STEP_APPROXIMATE ||
        (expr->kind != RW_EXPR_INT && expr->kind != RW_EXPR_FLOAT))
        return false;
    *key = number_key(expr->kind == RW_EXPR_INT ? (double)tables->integers[expr->a]
                                                : tables->floats[expr->a]);
    return true;
}

static bool is_plain_operand(const rw_bound_op *op, rw_index key) {
    const rw_table_param *params = op->pack->tables->params;
    for (size_t i = 0; op->matching && i < op->matching->params.count; i++) {
        const rw_table_param *param = &params[op->matching->params.first + i];
        if (param->key == key)
            return param->kind == RW_PARAM_OPERAND && param->role == RW_ROLE_PLAIN &&
                   param->extra == RW_NO_INDEX && !(param->flags & RW_PARAM_VARIADIC);
    }
    return false;
}

static void flow(slot_origin *to, uint32_t depth, uint8_t operand_of) {
    to->depth = depth > to->depth ? depth : to->depth;
    to->operand_of = to->operand_of ? to->operand_of : operand_of;
}

// Follows slots through the steps. Only a step that no branch can skip gives a test.
static outline outline_of(rw_model *model, const rw_bound_pack *pack, const rw_table_form *form) {
    rw_arena_mark mark = model->scratch;
    slot_origin *slots = RW_ARRAY(&model->scratch, slot_origin, form->slot_count);
    const rw_bound_op *found[MAX_TESTS + 1] = {0};
    outline result = {0};
    for (rw_index at = 0, certain_from = 0; at < form->steps.count; at++) {
        const rw_table_step *step = &pack->tables->steps[form->steps.first + at];
        slot_origin from = slots[step->a];
        bool certain = at >= certain_from;
        bool testable = certain && from.operand_of && result.test_count < MAX_TESTS;
        test required = {.parent = from.operand_of - 1U};
        switch (step->kind) {
        case RW_STEP_CHOICE:
        case RW_STEP_JUMP:
        case RW_STEP_IF_NONE: certain_from = step->b > certain_from ? step->b : certain_from; break;
        case RW_STEP_NODE:
            flow(&slots[step->c], from.depth + 1, 0);
            result.depth = from.depth + 1 > result.depth ? from.depth + 1 : result.depth;
            if (testable) {
                required.key = pack->ops[step->b].op->id;
                result.tests[result.test_count++] = required;
            }
            if (testable || (certain && !found[0] && result.depth == 1)) {
                found[result.test_count] = &pack->ops[step->b];
                slots[step->c].found_by = (uint8_t)(result.test_count + 1);
            }
            break;
        case RW_STEP_EQUAL:
            required.is_number = true;
            if (testable && literal_key(pack->tables, step, &required.key))
                result.tests[result.test_count++] = required;
            break;
        case RW_STEP_PARAM: {
            bool operand =
                certain && from.found_by && is_plain_operand(found[from.found_by - 1], step->b);
            flow(&slots[step->c], from.depth, operand ? from.found_by : 0);
            break;
        }
        case RW_STEP_PAIR:
        case RW_STEP_SPLIT:
            flow(&slots[step->b], from.depth, certain ? from.found_by : 0);
            flow(&slots[step->c], from.depth, certain ? from.found_by : 0);
            break;
        case RW_STEP_UNIFY: flow(&slots[step->c], from.depth, certain ? from.operand_of : 0); break;
        case RW_STEP_LET: flow(&slots[step->c], result.depth, 0); break;
        case RW_STEP_USER:
        case RW_STEP_RESULT:
        case RW_STEP_LIST:
        case RW_STEP_ITEM:
        case RW_STEP_SUBLIST: flow(&slots[step->c], from.depth, 0); break;
        default: break;
        }
    }
    rw_arena_rewind(&model->scratch, mark);
    result.depth = result.depth < DEEPEST ? result.depth : DEEPEST;
    return result;
}

// ---- Building

static uint64_t branch_hash(const rw_sieve *branch) {
    return rw_hash_mix(rw_hash_mix((uintptr_t)branch->above, branch->test.parent),
                       branch->test.key);
}

static bool same_branch(const void *item, const void *key) {
    const rw_sieve *a = item, *b = key;
    return a->above == b->above && a->test.parent == b->test.parent &&
           a->test.is_number == b->test.is_number && a->test.key == b->test.key;
}

static rw_sieve *find_branch(const rw_rule_index *index, const rw_sieve *above, test wanted) {
    const rw_sieve key = {.above = above, .test = wanted};
    return rw_map_find(&index->branches, branch_hash(&key), same_branch, &key);
}

static void add_candidate(rw_rule_index *index, rw_arena *arena, rw_op_rules *rules,
                          rw_candidate candidate, const outline *required, bool lasting) {
    if (!rules->sieves[!lasting])
        rules->sieves[!lasting] = RW_NEW(arena, rw_sieve);
    rw_sieve *sieve = rules->sieves[!lasting];
    for (size_t i = 0; i < required->test_count; i++) {
        test next = required->tests[i];
        rw_sieve *branch = find_branch(index, sieve, next);
        if (!branch) {
            branch = RW_NEW(arena, rw_sieve);
            *branch = (rw_sieve){.above = sieve, .test = next, .sibling = sieve->first_below};
            sieve->first_below = branch;
            *(next.is_number ? &sieve->number_parents : &sieve->op_parents) |= 1U << next.parent;
            rw_map_add(&index->branches, arena, branch_hash(branch), branch);
        }
        sieve = branch;
    }
    RW_PUSH(arena, &sieve->candidates, (uint32_t)rules->candidates.count);
    RW_PUSH(arena, &rules->candidates, candidate);
    rules->lasting += lasting;
}

static void add_rule(rw_rule_index *index, rw_model *model, rw_rule *rule, bool lasting) {
    const rw_pack *tables = rule->pack->tables;
    for (size_t i = 0; i < rule->table->forms.count; i++) {
        const rw_table_form *form = &tables->forms[rule->table->forms.first + i];
        outline required = outline_of(model, rule->pack, form);
        index->depth = required.depth > index->depth ? required.depth : index->depth;
        for (size_t j = 0; j < form->roots.count; j++) {
            const rw_bound_op *root = &rule->pack->ops[tables->indices[form->roots.first + j]];
            if (root->matching)
                add_candidate(index, &model->arena, root->op->rules,
                              (rw_candidate){rule, form, required.depth}, &required, lasting);
        }
    }
}

bool rw_index_enter_phase(rw_rule_index *index, rw_model *model, const rw_plan *plan,
                          size_t phase) {
    for (size_t i = 0; i < model->ops.count; i++) {
        rw_op_rules *rules = model->ops.items[i]->rules;
        if (rules) {
            rules->candidates.count = rules->lasting;
            rules->sieves[1] = NULL;
        }
    }
    index->depth = index->lasting_depth;
    bool lasting = plan->phases.items[phase].always, any = false;
    for (size_t i = 0; i < plan->rules.count; i++) {
        if (plan->rules.items[i]->phase == phase) {
            add_rule(index, model, plan->rules.items[i], lasting);
            any = true;
        }
    }
    if (lasting)
        index->lasting_depth = index->depth;
    return any;
}

// ---- Sifting

typedef struct sifter {
    rw_rule_index *index;
    rw_arena *arena;
    const rw_node *found[MAX_TESTS + 1];
} sifter;

static void pass(sifter *self, const rw_sieve *sieve) {
    for (size_t i = 0; i < sieve->candidates.count; i++)
        RW_PUSH(self->arena, &self->index->passed, sieve->candidates.items[i]);
}

static void pass_all_below(sifter *self, const rw_sieve *sieve) {
    for (const rw_sieve *branch = sieve->first_below; branch; branch = branch->sibling) {
        pass(self, branch);
        pass_all_below(self, branch);
    }
}

static void sift(sifter *self, const rw_sieve *sieve, size_t level);

static void follow(sifter *self, const rw_sieve *sieve, size_t level, test passed,
                   const rw_node *node) {
    const rw_sieve *branch = find_branch(self->index, sieve, passed);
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
        if (sieve->op_parents >> parent & 1 && operand->producer)
            follow(self, sieve, level, (test){parent, false, operand->producer->op->id},
                   operand->producer);
        if (!(sieve->number_parents >> parent & 1) ||
            !(operand->constant || operand->facts.contents))
            continue;
        rw_datum scalar = rw_scalar_datum(rw_tensor_datum(operand));
        int64_t integer = 0;
        if (scalar.precision == RW_F16 || scalar.precision == RW_BF16)
            return false; // many literals round to it
        if (scalar.kind == RW_DATUM_FLOAT)
            follow(self, sieve, level, (test){parent, true, number_key(scalar.real)}, NULL);
        else if (rw_datum_integer(scalar, &integer))
            follow(self, sieve, level, (test){parent, true, number_key((double)integer)}, NULL);
    }
    return true;
}

static void sift(sifter *self, const rw_sieve *sieve, size_t level) {
    pass(self, sieve);
    for (uint32_t parents = sieve->op_parents | sieve->number_parents; parents;
         parents &= parents - 1) {
        if (!sift_operands(self, sieve, level, (uint32_t)__builtin_ctz(parents))) {
            pass_all_below(self, sieve);
            return;
        }
    }
}

static int compare_places(const void *a, const void *b) {
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

void rw_index_sift(rw_rule_index *index, const rw_node *node, bool keep_all) {
    const rw_op_rules *rules = node->op->rules;
    sifter self = {index, &node->graph->model->arena, {node}};
    index->passed.count = 0;
    if (keep_all) {
        for (uint32_t place = 0; place < rules->candidates.count; place++)
            RW_PUSH(self.arena, &index->passed, place);
        return;
    }
    for (size_t i = 0; i < RW_COUNT(rules->sieves); i++)
        if (rules->sieves[i])
            sift(&self, rules->sieves[i], 0);
    if (index->passed.count < 2)
        return;
    uint32_t *places = index->passed.items;
    qsort(places, index->passed.count, sizeof *places, compare_places);
    size_t distinct = 1;
    for (size_t i = 1; i < index->passed.count; i++)
        if (places[i] != places[distinct - 1])
            places[distinct++] = places[i];
    index->passed.count = distinct;
}
