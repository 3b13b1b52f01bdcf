#include "runtime/engine/plan/outline.h"

#include <string.h>

// Alternatives are followed only this far. The tests gathered until then still hold.
enum { MAX_FORKS_ON_A_PATH = 5, MAX_PATHS = 48 };

typedef struct slot_state {
    enum { UNWRITTEN, WRITTEN, PRESENT } presence : 8;
    uint8_t operand_of; // one more than the test that found the node it is an operand of, or 0
    uint8_t items_of;   // the same, for each item of a list of operands
    uint8_t found_by;   // for a node: one more than the test that found it, or 0
} slot_state;

typedef struct path {
    rw_outline outline;
    const rw_bound_op *found[RW_MAX_TESTS + 1];
    slot_state *slots;
    uint32_t forks;
    bool seeks_user; // only an attempt that gets that far is woken when a user comes
} path;

typedef struct outliner {
    rw_arena *scratch;
    const rw_bound_pack *pack;
    const rw_table_form *form;
    rw_outline_visitor *visit;
    void *context;
    uint32_t path_count;
} outliner;

uint64_t rw_number_key(double number) {
    float rounded = (float)number + 0.0F; // the sum makes -0 into 0
    uint32_t bits = 0;
    memcpy(&bits, &rounded, sizeof bits);
    return bits;
}

static slot_state param_state(const path *self, slot_state node, rw_index key) {
    const rw_bound_op *op = node.found_by ? self->found[node.found_by - 1] : NULL;
    const rw_table_param *param =
        op && op->matching ? rw_param_by_key(op, op->matching, key) : NULL;
    if (!param || param->kind != RW_PARAM_OPERAND || param->role != RW_ROLE_PLAIN ||
        param->extra != RW_NO_INDEX)
        return (slot_state){.presence = WRITTEN};
    return param->flags & RW_PARAM_VARIADIC ? (slot_state){WRITTEN, .items_of = node.found_by}
                                            : (slot_state){WRITTEN, .operand_of = node.found_by};
}

static bool add_test(path *self, slot_state subject, rw_test_kind kind, uint64_t key) {
    if (subject.operand_of)
        self->outline.tests[self->outline.test_count++] =
            (rw_test){subject.operand_of - 1U, kind, key};
    return subject.operand_of;
}

static void add_number_test(path *self, const rw_pack *tables, const rw_table_step *step) {
    const rw_table_expr *expr = &tables->exprs[step->b];
    if (step->flags & RW_STEP_APPROXIMATE ||
        (expr->kind != RW_EXPR_INT && expr->kind != RW_EXPR_FLOAT))
        return;
    double number =
        expr->kind == RW_EXPR_INT ? (double)tables->integers[expr->a] : tables->floats[expr->a];
    add_test(self, self->slots[step->a], RW_TEST_NUMBER, rw_number_key(number));
}

static void pass_step(path *self, const rw_bound_pack *pack, const rw_table_step *step) {
    slot_state *slots = self->slots, subject = slots[step->a];
    switch (step->kind) {
    case RW_STEP_NODE: {
        const rw_bound_op *op = &pack->ops[step->b];
        bool found = !self->outline.root || add_test(self, subject, RW_TEST_OPERATOR, op->op->id);
        self->outline.root = self->outline.root ? self->outline.root : op;
        slots[step->c] =
            (slot_state){PRESENT, .found_by = found ? self->outline.test_count + 1 : 0};
        if (found)
            self->found[self->outline.test_count] = op;
        slots[step->a].presence = PRESENT;
        break;
    }
    case RW_STEP_PARAM: slots[step->c] = param_state(self, subject, step->b); break;
    case RW_STEP_PAIR:
        slots[step->b] = slots[step->c] = (slot_state){WRITTEN, .operand_of = subject.found_by};
        break;
    case RW_STEP_SPLIT:
        slots[step->b] = slots[step->c] = (slot_state){WRITTEN, .items_of = subject.items_of};
        break;
    case RW_STEP_LIST:
    case RW_STEP_SUBLIST:
        slots[step->c] = (slot_state){WRITTEN, .items_of = subject.items_of};
        break;
    case RW_STEP_ITEM:
        slots[step->c] = (slot_state){WRITTEN, .operand_of = subject.items_of};
        break;
    case RW_STEP_UNIFY:
        if (slots[step->c].presence == UNWRITTEN)
            slots[step->c] = subject;
        break;
    case RW_STEP_PRESENT: slots[step->a].presence = PRESENT; break;
    case RW_STEP_CONSTANT: add_test(self, subject, RW_TEST_CONSTANT, 0); break;
    case RW_STEP_EQUAL: add_number_test(self, pack->tables, step); break;
    case RW_STEP_OTHERS:
    case RW_STEP_GUARD: break;
    default: slots[step->c] = (slot_state){.presence = WRITTEN};
    }
}

static void finish(outliner *self, rw_outline outline) {
    self->path_count++;
    if (outline.root) {
        self->visit(self->context, &outline);
        return;
    }
    for (size_t i = 0; i < self->form->roots.count; i++) {
        outline.root = &self->pack->ops[self->pack->tables->indices[self->form->roots.first + i]];
        self->visit(self->context, &outline);
    }
}

static void follow(outliner *self, path walk, rw_index at) {
    walk.slots =
        rw_arena_copy(self->scratch, walk.slots, self->form->slot_count, sizeof *walk.slots);
    while (walk.outline.test_count < RW_MAX_TESTS) {
        const rw_table_step *step = &self->pack->tables->steps[self->form->steps.first + at++];
        bool tests_presence = step->kind == RW_STEP_IF_NONE;
        walk.seeks_user |= step->kind == RW_STEP_USER;
        if (step->kind == RW_STEP_NODE && !walk.seeks_user &&
            !self->pack->ops[step->b].op->is_used) {
            walk.outline.awaited = self->pack->ops[step->b].op;
            self->visit(self->context, &walk.outline);
            return;
        }
        if (step->kind == RW_STEP_ACCEPT || step->kind == RW_STEP_GATHER ||
            step->kind == RW_STEP_EACH)
            break;
        if (step->kind == RW_STEP_JUMP ||
            (tests_presence && walk.slots[step->a].presence == UNWRITTEN)) {
            at = step->b;
        } else if (step->kind == RW_STEP_CHOICE ||
                   (tests_presence && walk.slots[step->a].presence != PRESENT)) {
            if (walk.forks >= MAX_FORKS_ON_A_PATH || self->path_count >= MAX_PATHS)
                break;
            path first = walk;
            first.forks++;
            follow(self, first, at);
            at = step->b;
        } else if (!tests_presence) {
            pass_step(&walk, self->pack, step);
        }
    }
    finish(self, walk.outline);
}

// An operator that every match has a node of, and that the model has not used so far; or NULL.
static const rw_op *unused_op(const rw_bound_pack *pack, const rw_table_form *form) {
    const rw_table_step *steps = &pack->tables->steps[form->steps.first];
    // Control only moves forward, so every match runs a step that nothing jumps past.
    for (uint32_t i = 0, skipped_until = 0; i < form->steps.count; i++) {
        switch (steps[i].kind) {
        case RW_STEP_CHOICE:
        case RW_STEP_JUMP:
        case RW_STEP_IF_NONE:
        case RW_STEP_GATHER:
        case RW_STEP_EACH: rw_deepen(&skipped_until, steps[i].b); break;
        case RW_STEP_NODE:
            if (i >= skipped_until && !pack->ops[steps[i].b].op->is_used)
                return pack->ops[steps[i].b].op;
            break;
        case RW_STEP_USER: // only an attempt that gets here is woken when a user comes
        case RW_STEP_ACCEPT: return NULL;
        default: break;
        }
    }
    return NULL;
}

void rw_outline_form(rw_arena *scratch, const rw_bound_pack *pack, const rw_table_form *form,
                     rw_outline_visitor *visit, void *context) {
    const rw_op *awaited = unused_op(pack, form);
    if (awaited) {
        visit(context, &(rw_outline){.awaited = awaited});
        return;
    }
    rw_arena_mark mark = *scratch;
    path start = {.slots = RW_ARRAY(scratch, slot_state, form->slot_count)};
    start.slots[0].presence = WRITTEN;
    follow(&(outliner){scratch, pack, form, visit, context, 0}, start, 0);
    rw_arena_rewind(scratch, mark);
}

uint32_t rw_form_depth(rw_arena *scratch, const rw_pack *tables, const rw_table_form *form) {
    rw_arena_mark mark = *scratch;
    uint32_t *depths = RW_ARRAY(scratch, uint32_t, form->slot_count), deepest = 0;
    for (size_t i = 0; i < form->steps.count; i++) {
        const rw_table_step *step = &tables->steps[form->steps.first + i];
        // A `let` may pass on any value that has been matched.
        uint32_t depth =
            step->kind == RW_STEP_LET ? deepest : depths[step->a] + (step->kind == RW_STEP_NODE);
        if (step->kind == RW_STEP_PAIR || step->kind == RW_STEP_SPLIT)
            rw_deepen(&depths[step->b], depth);
        if (step->c)
            rw_deepen(&depths[step->c], depth);
        rw_deepen(&deepest, depth);
    }
    rw_arena_rewind(scratch, mark);
    return deepest;
}
