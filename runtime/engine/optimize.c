// A run: prepare the graph, bring each phase to its fixed point, and repeat while that helps.
#include "runtime/engine/attempt/declared.h"
#include "runtime/engine/attempt/match.h"
#include "runtime/engine/attempt/tracing.h"
#include "runtime/engine/edit/simplify.h"
#include "runtime/engine/functions.h"
#include "runtime/engine/interface/interface.h"
#include "runtime/engine/opsets.h"
#include "runtime/engine/plan/index.h"
#include "runtime/engine/plan/stats.h"
#include "runtime/engine/rounds.h"
#include "runtime/graph/snapshot.h"
#include "runtime/io/opsets.h"

enum { BASE_BUDGET = 10000, BUDGET_PER_NODE = 16, LOOP_WINDOW = 256, MOST_ROUNDS = 8 };

typedef struct run {
    rw_plan plan;
    rw_interface interface;
    rw_editor editor;
    rw_rule_index index;
    rw_attempt attempt;
    uint32_t *seen_until;           // by phase: the editor's clock when its rules were last active
    size_t *farsighted_tried_after; // by phase: the count of rewrites when those nodes were tried
    size_t rewrites, budget;
} run;

static _Noreturn void fail_on_budget(const run *self) {
    char buffer[600];
    rw_text names = rw_text_over(buffer, sizeof buffer);
    for (size_t i = 0; i < self->plan.rules.count; i++) {
        const rw_rule *rule = self->plan.rules.items[i];
        if (rule->last_rewrite + LOOP_WINDOW > self->rewrites)
            rw_text_format(&names, "%s%s", names.length ? ", " : "", rule->stats.name);
    }
    rw_fail(
        &self->editor.model->trap, RW_ERROR_LIMIT,
        "rewriting does not end: after %zu rewrites, these rules still undo or feed each other: %s",
        self->budget, buffer);
}

static void count_rewrite(run *self, rw_rule *rule) {
    rule->stats.rewrites++;
    rule->last_rewrite = ++self->rewrites;
    if (self->rewrites > self->budget)
        fail_on_budget(self);
    if (self->attempt.options->verify)
        rw_model_verify(self->editor.model, rule->stats.name);
}

// How deep a pattern must be to find at a node what it did not when its phase last ran.
static uint32_t depth_of_news(const run *self, const rw_node *node) {
    return self->seen_until[self->index.phase] ? node->nearness : 0;
}

// A rule is tried when its phase begins, and after that only if an edit is within its pattern's
// depth.
static void try_rules(run *self, rw_node *node, uint8_t distance, bool unseen) {
    uint32_t news = unseen ? depth_of_news(self, node) : RW_FAR;
    rw_index_sift(&self->index, node, distance, news < distance ? news : distance,
                  rw_traces_misses(self->attempt.tracing));
    for (const rw_candidate *candidate = NULL; (candidate = rw_index_take(&self->index, node));) {
        bool may_try = !node->settled || !candidate->form->rewrites.count;
        if (may_try && rw_attempt_run(&self->attempt, candidate, node)) {
            count_rewrite(self, candidate->rule);
            if (!node->removed)
                rw_editor_queue(&self->editor, node, 0);
            return;
        }
    }
}

static void visit(run *self, rw_node *node) {
    uint8_t distance = node->distance;
    bool unseen = node->unseen;
    node->unseen = false;
    rw_model_poll(self->editor.model);
    if (distance <= 1)
        rw_simplify_node(&self->editor, node);
    if (!node->removed)
        try_rules(self, node, distance, unseen);
    for (size_t i = 0; !node->removed && distance < self->index.depth && i < node->output_count;
         i++)
        if (node->outputs[i])
            rw_editor_queue_users(&self->editor, node->outputs[i], distance + 1);
}

static void queue_if_root(void *context, rw_node *node) {
    run *self = context;
    uint32_t depth = rw_index_depth_at(&self->index, node->op);
    if (depth && depth >= depth_of_news(self, node)) {
        node->unseen = true;
        rw_editor_queue(&self->editor, node, RW_FAR);
    }
}

static void drain(run *self) {
    for (rw_node *node = NULL; (node = rw_editor_next(&self->editor));)
        visit(self, node);
}

// The worklist knows only how far patterns reach, and some guards look further.
static void retry_farsighted(run *self) {
    size_t *tried_after = &self->farsighted_tried_after[self->index.phase];
    while (*tried_after != self->rewrites) {
        *tried_after = self->rewrites;
        for (size_t i = 0; i < self->editor.farsighted.count; i++)
            if (!self->editor.farsighted.items[i]->removed) {
                try_rules(self, self->editor.farsighted.items[i], 1, false);
                drain(self);
            }
    }
}

static void run_phase(run *self, size_t phase) {
    rw_model *model = self->editor.model;
    rw_index_enter_phase(&self->index, &self->plan, phase);
    model->next_poll = 0;
    rw_model_poll(model);
    if (self->attempt.tracing)
        rw_trace_phase(self->attempt.tracing, self->plan.phases.items[phase].name);
    uint32_t since = self->seen_until[phase];
    bool has_rules = self->index.depths[phase];
    bool has_news = has_rules && (!since || rw_rounds_measure(model, since));
    bool marked = has_rules && (has_news || self->plan.phases.items[phase].always) &&
                  phase + 1 < self->plan.phases.count &&
                  rw_mark_outputs(&self->editor, &self->index);
    if (has_news)
        rw_graph_walk(model->graph, queue_if_root, self);
    drain(self);
    if (has_rules)
        retry_farsighted(self);
    if (marked)
        rw_unmark_outputs(&self->editor);
    self->seen_until[phase] = ++self->editor.clock;
}

static void run_round(run *self) {
    for (size_t phase = 0; phase <= self->plan.last_phase; phase++)
        run_phase(self, phase);
    run_phase(self, self->plan.phases.count - 1);
    for (size_t phase = 0; phase <= self->plan.last_phase; phase++)
        if (self->plan.phases.items[phase].always)
            self->seen_until[phase] = self->editor.clock;
    rw_model_sort(self->editor.model);
}

// Rules may raise what others lower again, so a round counts only if it ends in another graph.
static void run_rounds(run *self) {
    rw_model *model = self->editor.model;
    self->seen_until = RW_ARRAY(&model->arena, uint32_t, self->plan.phases.count);
    self->farsighted_tried_after = RW_ARRAY(&model->arena, size_t, self->plan.phases.count);
    rw_index_make(&self->index, model, &self->plan);
    size_t most = rw_rounds_may_repeat(&self->plan) ? MOST_ROUNDS : 1;
    rw_snapshot prepared = rw_snapshot_take(model), start = prepared;
    for (size_t round = 1;; round++) {
        size_t rewrites = self->rewrites;
        run_round(self);
        bool changed = self->rewrites > rewrites && !rw_snapshot_restore(&start);
        if (round == most || (!changed && round > 1))
            break;
        if (!rw_rounds_relearn(&self->editor) && !changed)
            return;
        start = rw_snapshot_take(model);
        if (self->attempt.tracing)
            rw_trace_only_rewrites(self->attempt.tracing);
    }
    rw_snapshot_restore(&prepared);
}

static void check_not_private(void *model, rw_node *node) {
    if (node->op->is_private)
        rw_fail(&((rw_model *)model)->trap, RW_ERROR_RULES,
                "the body of the private operator %s cannot be built for this model",
                node->op->name);
}

// Rules raise nodes by their facts, so those are worked out at the model's own opset first.
static void prepare(run *self) {
    rw_model *model = self->editor.model;
    if (self->plan.opset != model->opset) {
        rw_set_opset(model, model->opset); // a function that imports another is inlined too
        rw_prepare(&self->editor);
        rw_raise_opset(&self->attempt, &self->plan);
    }
    rw_prepare(&self->editor);
}

static void rewrite(run *self, const rw_options *options) {
    rw_model *model = self->editor.model;
    // Holding a block saves every attempt from allocating and freeing one.
    rw_arena_mark mark = model->scratch;
    rw_arena_take(&model->scratch, 1, 1);

    model->edited = model->broken = true;
    rw_interface_change(&self->interface);
    prepare(self);
    rw_plan_add_bodies(&self->plan, model, options->bodies);
    rw_interface_check(&self->interface);
    if (options->verify)
        rw_model_verify(model, "preparation");
    self->budget = BASE_BUDGET + BUDGET_PER_NODE * (size_t)model->node_count;
    run_rounds(self);
    rw_graph_walk(model->graph, check_not_private, model);
    rw_interface_finish(&self->interface);
    rw_model_sort(model);
    if (options->bodies == RW_BODIES_AS_FUNCTIONS)
        rw_add_functions(model, options);
    model->broken = false;

    rw_arena_rewind(&model->scratch, mark);
}

static const rw_stats *optimize(rw_model *model, const rw_options *options) {
    if (model->broken)
        rw_fail(&model->trap, RW_ERROR_ARGUMENT, "an earlier error left the model half rewritten");
    bool changes_interface = rw_interface_is_asked(options);
    bool names_opset = rw_option_next(options, RW_OPTION_OPSET, NULL);
    if ((changes_interface || names_opset) && model->dims)
        rw_fail(&model->trap, RW_ERROR_ARGUMENT,
                "only a model's first run can change its inputs and outputs, or its opset");
    run *self = RW_NEW(&model->arena, run);
    self->interface = (rw_interface){.model = model, .options = options};
    self->editor.model = model;
    self->editor.infer = rw_infer;
    self->editor.inference = &self->attempt;
    rw_plan_make(&self->plan, model, options);
    if (names_opset)
        rw_check_opset(model, &self->plan);
    rw_attempt_init(&self->attempt, &self->editor, &self->plan, options);
    rw_stats *stats = rw_stats_begin(model);
    if (!self->plan.idle || changes_interface || self->plan.opset != model->opset ||
        options->bodies != RW_BODIES_LEFT_OUT)
        rewrite(self, options);
    rw_stats_end(stats, model, &self->plan);
    return stats;
}

const rw_stats *rw_optimize(rw_model *model, const rw_options *options, rw_error *error) {
    if (RW_CAUGHT(&model->trap, error))
        return NULL;
    if (!options)
        rw_fail(&model->trap, RW_ERROR_MEMORY, "out of memory, or the options are NULL");
    return optimize(model, options);
}
