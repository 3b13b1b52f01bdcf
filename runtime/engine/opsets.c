// Each node goes to the new opset in one step: a rule matches it as the old opset declares it, and
// builds what the new one declares. A node with no rule stays, if it is valid as it stands.
#include "runtime/engine/opsets.h"

#include <inttypes.h>

#include "runtime/engine/attempt/match.h"
#include "runtime/engine/attempt/tracing.h"
#include "runtime/io/opsets.h"
#include "runtime/print/print.h"

enum { REASON_SIZE = 512 };

// What becomes of one operator's nodes.
typedef struct passage {
    const rw_bound_op *before; // NULL if the old opset does not declare it
    bool was_lacked;
    RW_VECTOR(rw_candidate) rules; // for the first change that it meets
} passage;

typedef struct raiser {
    rw_model *model;
    rw_attempt *attempt;
    rw_plan *plan;
    int64_t from;
    passage *passages; // by an operator's `id`
    size_t passage_count;

    rw_node *stuck; // the first node that cannot be raised
    char reason[REASON_SIZE];
} raiser;

// ---- Planning

static void note_declarations(raiser *self) {
    rw_model *model = self->model;
    self->passage_count = model->ops.count;
    self->passages = RW_ARRAY(&model->arena, passage, model->ops.count);
    for (size_t i = 0; i < model->ops.count; i++) {
        const rw_op_rules *rules = model->ops.items[i]->rules;
        if (rules)
            self->passages[i] = (passage){rules->declaration, .was_lacked = rules->is_lacked};
    }
}

static void add_form(const raiser *self, rw_rule *rule, const rw_table_form *form) {
    for (size_t i = 0; i < form->roots.count; i++) {
        const rw_op *op = rule->pack->ops[rule->pack->tables->indices[form->roots.first + i]].op;
        passage *way = &self->passages[op->id];
        if (way->rules.count && way->rules.items[0].rule->opset > rule->opset)
            way->rules.count = 0;
        if (!way->rules.count || way->rules.items[0].rule->opset == rule->opset)
            RW_PUSH(&self->model->arena, &way->rules, (rw_candidate){.rule = rule, .form = form});
    }
}

static void plan_for(const raiser *self, int64_t opset) {
    rw_set_opset(self->model, opset);
    rw_plan_make(self->plan, self->model, self->attempt->options);
    for (size_t i = 0; i < self->passage_count; i++)
        self->passages[i].rules.count = 0;
    const rw_bound_pack *pack = NULL, *bridge = NULL;
    for (size_t i = 0; i < self->plan->opset_rules.count; i++) {
        rw_rule *rule = self->plan->opset_rules.items[i];
        if (rule->opset <= self->from || rule->opset > opset)
            continue;
        if (!bridge || rule->pack != pack)
            bridge = rw_pack_matching_at(self->model, pack = rule->pack, self->from);
        rule->pack = bridge;
        for (size_t j = 0; j < rule->table->forms.count; j++)
            add_form(self, rule, &bridge->tables->forms[rule->table->forms.first + j]);
    }
}

// ---- Nodes that stay

static const rw_table_param *params_of(const rw_bound_op *op) {
    return &op->pack->tables->params[op->matching->params.first];
}

// Its counterpart in the new version, or NULL.
static const rw_table_param *kept_param(const rw_bound_op *before, const rw_bound_op *after,
                                        size_t place) {
    const rw_table_param *old = &params_of(before)[place];
    const rw_table_param *new = rw_param_by_key(after, after->matching, old->key);
    bool is_kept = new &&new->kind == old->kind &&
                   (old->kind != RW_PARAM_OPERAND || new == &params_of(after)[place]);
    return is_kept ? new : NULL;
}

// Why an operator's node cannot stay as it is, or NULL. With no node, that holds for any of them.
static const char *objection(const raiser *self, const rw_op *op, const rw_node *node) {
    rw_arena *arena = &self->model->arena;
    const passage *way = op->id < self->passage_count ? &self->passages[op->id] : NULL;
    if (!way || !way->before)
        return "Rewire does not know its operator";
    const rw_bound_op *before = way->before, *after = op->rules->declaration;
    if (!after)
        return "that opset does not have the operator";
    if (way->rules.count)
        return "it has changed";
    for (size_t i = 0; i < before->matching->params.count; i++) {
        const rw_table_param *old = &params_of(before)[i], *new = kept_param(before, after, i);
        const char *name = before->pack->tables->strings[old->name];
        if (!new)
            return rw_arena_format(arena, "its parameter %s has changed", name);
        const rw_value *operand = node ? rw_operand(node, i) : NULL;
        rw_type type = operand ? operand->facts.type : RW_UNKNOWN;
        if (type && type < RW_TYPE_COUNT && (old->types & ~new->types) >> type & 1)
            return rw_arena_format(arena, "%s can no longer be %s", name, rw_type_name(type));
    }
    return NULL;
}

static const char *lost_kernel(const raiser *self, const rw_op *op) {
    if (!op->rules || !op->rules->is_lacked || self->passages[op->id].was_lacked)
        return NULL;
    return rw_arena_format(&self->model->arena, "the target %s has no kernel for it there",
                           self->plan->target);
}

// ---- Finding a node that cannot be raised

static void refuse(raiser *self, rw_node *node, const char *reason) {
    if (!reason || self->stuck)
        return;
    self->stuck = node;
    rw_text text = rw_text_over(self->reason, sizeof self->reason);
    rw_text_add(&text, reason);
}

// `watching` has the tracer, or is NULL.
static bool sketch(const raiser *self, rw_node *node, const rw_options *watching) {
    const passage *way = &self->passages[node->op->id];
    bool built = false;
    for (size_t i = 0; !built && i < way->rules.count; i++) {
        const rw_candidate *candidate = &way->rules.items[i];
        rw_arena_mark mark = self->model->scratch;
        rw_attempt aside = rw_attempt_aside(self->attempt, candidate->rule->pack, candidate->form);
        aside.sketching = 1;
        aside.tracing = watching ? rw_tracing_new(self->model, watching) : NULL;
        built = rw_attempt_run(&aside, candidate, node);
        rw_arena_rewind(&self->model->scratch, mark);
    }
    return built;
}

// A rule's last arm is its most general, so the last one that matched says most.
static void note_miss(void *payload, const rw_event *event) {
    raiser *self = payload;
    if (event->cause == RW_CAUSE_STRUCTURE)
        return;
    rw_text text = rw_text_over(self->reason, sizeof self->reason);
    if (event->message)
        rw_text_add(&text, event->message);
    else if (event->expected)
        rw_text_format(&text, "the rule %s needs %s", event->rule, event->expected);
    else
        rw_text_format(&text, "the rule %s does not apply", event->rule);
}

static void refuse_for_rules(raiser *self, rw_node *node) {
    rw_option tracer = {RW_OPTION_TRACER, .tracer = note_miss, .events = RW_MISSES,
                        .payload = self};
    const rw_options options = {.given = {.items = &tracer, .count = 1}};
    refuse(self, node, "it has changed, and no rule matches it");
    sketch(self, node, &options);
}

static void check_sealed(void *context, rw_node *holder, const rw_op *op) {
    raiser *self = context;
    const char *reason = lost_kernel(self, op);
    reason = reason ? reason : objection(self, op, NULL);
    if (reason)
        refuse(self, holder,
               rw_arena_format(&self->model->arena, "it holds a %s that Rewire cannot edit, and %s",
                               op->name, reason));
}

static bool has_rules(const raiser *self, const rw_op *op) {
    return op->id < self->passage_count && self->passages[op->id].rules.count;
}

static void check_node(void *context, rw_node *node) {
    raiser *self = context;
    rw_model_poll(self->model);
    if (*node->op->domain)
        return;
    refuse(self, node, lost_kernel(self, node->op));
    if (!has_rules(self, node->op))
        refuse(self, node, objection(self, node->op, node));
    else if (!self->stuck && !sketch(self, node, NULL))
        refuse_for_rules(self, node);
}

// It leaves the graph as it is.
static bool can_raise(raiser *self, int64_t opset) {
    plan_for(self, opset);
    self->stuck = NULL;
    rw_graph_walk(self->model->graph, check_node, self);
    rw_walk_sealed_operators(self->model, check_sealed, self);
    return !self->stuck;
}

static _Noreturn void fail_on_stuck(raiser *self, int64_t wanted) {
    const rw_node *node = self->stuck;
    const char *reason = rw_arena_format(&self->model->arena, "%s", self->reason);
    int64_t highest = self->plan->newest_opset;
    while (highest > self->from && !can_raise(self, highest))
        highest--;
    const rw_value *result = rw_result(node, 0);
    bool by_result = !*rw_node_name(node) && result;
    rw_fail(&self->model->trap, RW_ERROR_MODEL,
            "the %s node %s\"%s\" cannot be raised to opset %" PRId64
            ": %s; the highest opset that works is %" PRId64,
            node->op->name, by_result ? "that makes " : "",
            by_result ? rw_value_name(result) : rw_node_name(node), wanted, reason, highest);
}

// ---- Raising

// Nodes that look alike may be of different opsets, so the old ones must not be merged with.
static void unlist(void *context, rw_node *node) {
    (void)context;
    node->listed = false;
}

static void raise_node(void *context, rw_node *node) {
    raiser *self = context;
    if (!has_rules(self, node->op))
        return;
    const passage *way = &self->passages[node->op->id];
    for (size_t i = 0; i < way->rules.count; i++) {
        if (rw_attempt_run(self->attempt, &way->rules.items[i], node)) {
            way->rules.items[i].rule->stats.rewrites++;
            return;
        }
    }
    rw_fail(&self->model->trap, RW_ERROR_RULES, "the rule %s does not replace the node \"%s\"",
            way->rules.items[0].rule->stats.name, rw_node_name(node));
}

void rw_check_opset(rw_model *model, const rw_plan *plan) {
    if (model->opset < RW_OLDEST_OPSET || model->opset > RW_NEWEST_OPSET)
        rw_fail(&model->trap, RW_ERROR_ARGUMENT,
                "the model's opset is %" PRId64 ", and only opsets %d to %d can be raised",
                model->opset, RW_OLDEST_OPSET, RW_NEWEST_OPSET);
    int64_t newest = plan->newest_opset > model->opset ? plan->newest_opset : model->opset;
    if (plan->opset < model->opset || plan->opset > newest)
        rw_fail(&model->trap, RW_ERROR_ARGUMENT,
                "the model's opset is %" PRId64 ", so for the target %s its new one must be a "
                "number from %" PRId64 " to %" PRId64,
                model->opset, plan->target, model->opset, newest);
}

void rw_raise_opset(rw_attempt *attempt, rw_plan *plan) {
    rw_model *model = attempt->model;
    raiser self = {model, attempt, plan, .from = model->opset};
    int64_t wanted = plan->opset;
    note_declarations(&self);
    rw_model_sort(model);
    rw_graph_walk(model->graph, unlist, NULL);
    model->nodes = (rw_map){0};
    if (!can_raise(&self, wanted))
        fail_on_stuck(&self, wanted);
    if (attempt->tracing)
        rw_trace_phase(attempt->tracing, "opset");
    attempt->editor->queueing = false;
    rw_graph_walk(model->graph, raise_node, &self);
    rw_suit_ir_version(model);
}
