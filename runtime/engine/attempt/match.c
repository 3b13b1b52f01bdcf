// The backtracking matcher: the machine that rewire/tables.h specifies.
#include <string.h>

#include "runtime/engine/attempt/evaluate.h"
#include "runtime/engine/attempt/match.h"
#include "runtime/engine/attempt/params.h"
#include "runtime/engine/attempt/rewrite.h"
#include "runtime/engine/attempt/tracing.h"

enum { FUEL = 10 * 1000 * 1000, MAX_SIBLINGS = 1024 };

// Where to resume, and what had been done by then.
struct rw_choice {
    const rw_table_step *step;
    const rw_use *use; // the last that a USER step took
    uint32_t turn;     // how many ways the step has tried
    uint32_t trail_count, matched_count, steps_passed;
    rw_withheld withheld;
};

void rw_attempt_init(rw_attempt *attempt, rw_editor *editor, const rw_plan *plan,
                     const rw_options *options) {
    rw_arena *arena = &editor->model->arena;
    *attempt = (rw_attempt){
        .model = editor->model,
        .options = options,
        .plan = plan,
        .editor = editor,
        .tracing = rw_tracing_new(editor->model, options),
        .slots = RW_ARRAY(arena, rw_datum, plan->most_slots),
        .trail = RW_ARRAY(arena, rw_index, plan->most_slots),
        .matched = RW_ARRAY(arena, rw_matched, plan->most_steps),
        .matched_capacity = plan->most_steps,
        .choices = RW_ARRAY(arena, rw_choice, plan->most_steps),
        .fuel = FUEL,
    };
}

rw_attempt rw_attempt_aside(const rw_attempt *outer, const rw_bound_pack *pack,
                            const rw_table_form *form) {
    rw_arena *scratch = &outer->model->scratch;
    return (rw_attempt){
        .model = outer->model,
        .options = outer->options,
        .plan = outer->plan,
        .editor = outer->editor,
        .rule = outer->rule,
        .pack = pack,
        .tables = pack->tables,
        .form = form,
        .root = outer->root,
        .fuel = FUEL,
        .slots = RW_ARRAY(scratch, rw_datum, form->slot_count),
        .trail = RW_ARRAY(scratch, rw_index, form->slot_count),
        .matched = RW_ARRAY(scratch, rw_matched, form->steps.count),
        .matched_capacity = form->steps.count,
        .choices = RW_ARRAY(scratch, rw_choice, form->steps.count),
    };
}

void rw_fail_on_fuel(const rw_attempt *attempt) {
    rw_fail(&attempt->model->trap, RW_ERROR_LIMIT,
            "the rule %s took more than %d steps at the node \"%s\"", attempt->rule->stats.name,
            FUEL, rw_node_name(attempt->root));
}

static void leave_choice(rw_attempt *self, const rw_table_step *step, uint32_t turn) {
    self->choices[self->choice_count++] = (rw_choice){step,
                                                      NULL,
                                                      turn,
                                                      (uint32_t)self->trail_count,
                                                      (uint32_t)self->matched_count,
                                                      (uint32_t)self->steps_passed,
                                                      self->withheld};
}

static rw_truth holds(bool truth) {
    return truth ? RW_TRUE : RW_FALSE;
}

static rw_truth bind_if_proved(rw_attempt *self, rw_index slot, rw_datum datum) {
    if (datum.kind == RW_DATUM_UNPROVED)
        return RW_UNPROVED;
    rw_bind(self, slot, datum);
    return RW_TRUE;
}

// ---- Nodes

static void make_room(rw_attempt *self) {
    self->matched_capacity *= 2;
    rw_matched *matched = RW_ARRAY(&self->model->arena, rw_matched, self->matched_capacity);
    self->matched = memcpy(matched, self->matched, self->matched_count * sizeof *matched);
}

static rw_truth match_node(rw_attempt *self, const rw_table_step *step, rw_datum subject) {
    const rw_bound_op *op = &self->pack->ops[step->b];
    rw_node *node = subject.kind == RW_DATUM_TENSOR ? subject.value->producer : NULL;
    if (!node || node->op != op->op || !op->matching || node->graph != self->root->graph ||
        rw_result(node, step->d) != subject.value)
        return RW_FALSE;
    // Another pack may know parameters that this pack's body would ignore.
    if (self->rule->table->flags & RW_RULE_EXPANSION && node == self->root &&
        rw_param_stray(self, (rw_datum){.kind = RW_DATUM_NODE, .node = node, .op = op}, UINT32_MAX,
                       false, &(rw_datum){0}))
        return RW_FALSE;
    if (self->matched_count == self->matched_capacity)
        make_room(self);
    self->matched[self->matched_count++] =
        (rw_matched){node, step->span, step->flags & RW_STEP_KEEP};
    rw_bind(self, step->c, (rw_datum){.kind = RW_DATUM_NODE, .node = node, .op = op});
    return RW_TRUE;
}

static bool is_matched(const rw_attempt *self, const rw_node *node) {
    for (size_t i = 0; i < self->matched_count; i++)
        if (self->matched[i].node == node)
            return true;
    return false;
}

static rw_truth choose_user(rw_attempt *self, const rw_table_step *step, rw_datum subject,
                            uint32_t turn) {
    size_t most = step->flags & RW_STEP_GATHERS ? MAX_SIBLINGS : RW_MAX_SEARCHED_USERS;
    if (subject.kind != RW_DATUM_TENSOR || subject.value->constant ||
        subject.value->use_count > most)
        return RW_FALSE;
    subject.value->watched = true;
    // Trying a rewrite adds uses and takes them away again, so a place in the list stays valid.
    rw_choice *choice = &self->choices[self->choice_count];
    for (const rw_use *use = turn ? choice->use->next : subject.value->uses; use; use = use->next) {
        const rw_node *user = use->user;
        if (user->op != self->pack->ops[step->b].op || !rw_result(user, step->d) ||
            (!(step->flags & RW_STEP_TAKES_MATCHED) && is_matched(self, user)))
            continue;
        leave_choice(self, step, 1);
        choice->use = use;
        rw_bind(self, step->c, rw_tensor_datum(user->outputs[step->d]));
        return RW_TRUE;
    }
    return RW_FALSE;
}

static rw_datum results_of(rw_attempt *self, const rw_node *node) {
    rw_datum *items = rw_items(self->model, node->output_count);
    for (size_t i = 0; i < node->output_count; i++)
        items[i] = rw_tensor_datum(node->outputs[i]);
    return rw_items_datum(items, node->output_count);
}

static rw_truth choose_order(rw_attempt *self, const rw_table_step *step, const rw_node *node,
                             uint32_t turn) {
    if (node->input_count != 2)
        return RW_FALSE;
    if (turn == 0 && node->inputs[0].value != node->inputs[1].value)
        leave_choice(self, step, 1);
    rw_bind(self, step->b, rw_tensor_datum(node->inputs[turn].value));
    rw_bind(self, step->c, rw_tensor_datum(node->inputs[1 - turn].value));
    return RW_TRUE;
}

// ---- Values and lists

// An axis from the back of an unknown rank cannot be compared or counted with.
static bool is_definite(rw_datum datum) {
    // Operands hold no axes, and a search binds a part of their list at every cut.
    if (datum.kind == RW_DATUM_LIST && datum.count && datum.items[0].kind == RW_DATUM_TENSOR)
        return true;
    for (size_t i = 0; datum.kind == RW_DATUM_LIST && i < datum.count; i++)
        if (!is_definite(datum.items[i]))
            return false;
    return datum.kind != RW_DATUM_UNPROVED && !(datum.axis_rank < 0 && datum.dim.offset < 0);
}

static rw_truth unify(rw_attempt *self, rw_index slot, rw_datum subject) {
    if (self->slots[slot].kind != RW_DATUM_UNBOUND)
        return rw_datum_equal(self->model, subject, self->slots[slot], false);
    return bind_if_proved(self, slot, is_definite(subject) ? subject : RW_UNKNOWN_DATUM);
}

static rw_truth open_list(rw_attempt *self, const rw_table_step *step, rw_datum subject) {
    if (rw_is_none(subject))
        return RW_FALSE;
    rw_datum list = rw_list_datum(self->model, subject);
    if (list.kind == RW_DATUM_LIST && (step->d ? list.count < step->b : list.count != step->b))
        return RW_FALSE;
    return bind_if_proved(self, step->c, list);
}

static rw_datum sublist(rw_datum list, size_t first, size_t count) {
    return rw_items_datum(count ? list.items + first : NULL, count);
}

static rw_truth choose_cut(rw_attempt *self, const rw_table_step *step, rw_datum list,
                           uint32_t turn) {
    if (turn + step->d > list.count)
        return RW_FALSE;
    if (turn + step->d < list.count)
        leave_choice(self, step, turn + 1);
    rw_bind(self, step->b, sublist(list, 0, turn));
    rw_bind(self, step->c, sublist(list, turn, list.count - turn));
    return RW_TRUE;
}

// ---- The machine

// It is most of the matcher's loop, which a call would make half as slow again.
static inline __attribute__((always_inline)) rw_truth
run_step(rw_attempt *self, const rw_table_step *step, uint32_t turn) {
    rw_datum subject = self->slots[step->a], datum;
    switch ((rw_step_kind)step->kind) {
    case RW_STEP_NODE: return match_node(self, step, subject);
    case RW_STEP_USER: return choose_user(self, step, subject, turn);
    case RW_STEP_PAIR: return choose_order(self, step, subject.node, turn);
    case RW_STEP_SPLIT: return choose_cut(self, step, subject, turn);
    case RW_STEP_UNIFY: return unify(self, step->c, subject);
    case RW_STEP_LIST: return open_list(self, step, rw_spelled_out(subject));
    case RW_STEP_PRESENT: return holds(!rw_is_none(subject));
    case RW_STEP_OTHERS: return holds(!rw_param_stray(self, subject, step->b, true, &datum));
    case RW_STEP_RESULT:
        rw_bind(self, step->c, rw_tensor_datum(rw_result(subject.node, step->b)));
        return holds(!step->d || subject.node->output_count == step->d);
    case RW_STEP_PARAM:
        rw_bind(self, step->c, rw_param_read(self, subject, step->b));
        return RW_TRUE;
    case RW_STEP_REST:
        subject.count = step->b;
        rw_bind(self, step->c, subject);
        return holds(!rw_param_stray(self, subject, step->b, false, &datum));
    case RW_STEP_CONSTANT:
        return holds(subject.kind == RW_DATUM_TENSOR ? subject.value->constant != NULL
                                                     : subject.kind >= RW_DATUM_BOOL);
    case RW_STEP_TYPE:
        return bind_if_proved(self, step->c, rw_builtin_apply(self, RW_BUILTIN_TYPE, &subject));
    case RW_STEP_SHAPE: return bind_if_proved(self, step->c, rw_shape_datum(self->model, subject));
    case RW_STEP_ITEM:
        rw_bind(self, step->c, subject.items[step->d ? subject.count - 1 - step->b : step->b]);
        return RW_TRUE;
    case RW_STEP_SUBLIST:
        rw_bind(self, step->c, sublist(subject, step->b, subject.count - step->b - step->d));
        return RW_TRUE;
    case RW_STEP_EQUAL:
        self->expected = rw_evaluate(self, step->b);
        if (!rw_is_none(self->expected))
            subject = rw_spelled_out(subject);
        return self->expected.kind == RW_DATUM_REFUSED
                   ? RW_FALSE
                   : rw_datum_equal(self->model, subject, self->expected,
                                    step->flags & RW_STEP_APPROXIMATE);
    case RW_STEP_LET:
    case RW_STEP_GUARD:
        datum = rw_evaluate(self, step->b);
        if (step->kind == RW_STEP_LET && datum.kind != RW_DATUM_REFUSED)
            rw_bind(self, step->c, datum);
        return holds(datum.kind != RW_DATUM_REFUSED);
    case RW_STEP_RESULTS: rw_bind(self, step->c, results_of(self, subject.node)); return RW_TRUE;
    case RW_STEP_GATHER: rw_match_gather(self, step); return RW_TRUE;
    case RW_STEP_EACH: return holds(rw_match_each(self, step));
    case RW_STEP_NEXT: return RW_TRUE;
    case RW_STEP_ACCEPT: return holds(rw_rewrite(self));
    default:
        rw_fail(&self->model->trap, RW_ERROR_RULES, "the pack \"%s\" needs a newer Rewire",
                self->tables->name);
    }
}

static const rw_table_step *first_step(const rw_attempt *self) {
    return &self->tables->steps[self->form->steps.first];
}

static const rw_choice *backtrack(rw_attempt *self) {
    const rw_choice *choice = &self->choices[--self->choice_count];
    rw_unbind_to(self, choice->trail_count);
    self->matched_count = choice->matched_count;
    self->steps_passed = choice->steps_passed;
    self->withheld = choice->withheld;
    return choice;
}

bool rw_match_steps(rw_attempt *attempt, const rw_table_step *step, size_t choices) {
    const rw_table_step *first = first_step(attempt);
    while (step || attempt->choice_count > choices) {
        uint32_t turn = 0;
        if (!step) {
            const rw_choice *choice = backtrack(attempt);
            step = choice->step;
            turn = choice->turn;
        }
        rw_burn(attempt, 1);
        if (step->kind == RW_STEP_CHOICE) {
            leave_choice(attempt, first + step->b, 0);
            step++;
            continue;
        }
        if (step->kind == RW_STEP_JUMP || step->kind == RW_STEP_IF_NONE) {
            step = step->kind == RW_STEP_JUMP || rw_is_none(attempt->slots[step->a])
                       ? first + step->b
                       : step + 1;
            continue;
        }
        attempt->step = step;
        rw_truth verdict = run_step(attempt, step, turn);
        if (verdict != RW_TRUE) {
            attempt->doubted |= verdict == RW_UNPROVED;
            if (attempt->tracing && step->kind != RW_STEP_EACH) // its item has said why
                rw_trace_step_miss(attempt, verdict);
            step = NULL;
        } else if (step->kind == RW_STEP_ACCEPT || step->kind == RW_STEP_NEXT) {
            return true;
        } else {
            attempt->steps_passed++;
            step = step->kind == RW_STEP_GATHER || step->kind == RW_STEP_EACH ? first + step->b
                                                                              : step + 1;
        }
    }
    return false;
}

rw_truth rw_attempt_matches(rw_attempt *aside, rw_node *root) {
    aside->root = root;
    rw_bind(aside, 0, rw_tensor_datum(rw_result(root, 0)));
    return rw_match_steps(aside, first_step(aside), 0) ? RW_TRUE
           : aside->doubted                            ? RW_UNPROVED
                                                       : RW_FALSE;
}

bool rw_attempt_run(rw_attempt *attempt, const rw_candidate *candidate, rw_node *root) {
    rw_arena_mark mark = attempt->model->scratch;
    attempt->rule = candidate->rule;
    attempt->pack = candidate->rule->pack;
    attempt->tables = attempt->pack->tables;
    attempt->form = candidate->form;
    attempt->root = root;
    attempt->fuel = FUEL;
    attempt->matched_count = attempt->choice_count = attempt->steps_passed = 0;
    attempt->withheld = (rw_withheld){0};
    if (attempt->tracing)
        rw_trace_begin(attempt);

    rw_bind(attempt, 0, rw_tensor_datum(rw_result(root, 0)));
    bool accepted = rw_match_steps(attempt, first_step(attempt), 0);
    if (!accepted && attempt->tracing)
        rw_trace_send(attempt, RW_EVENT_MISS);
    rw_unbind_to(attempt, 0);
    rw_arena_rewind(&attempt->model->scratch, mark);
    return accepted && attempt->form->rewrites.count;
}
