// Builds each example of a pack as a model, and runs its rule alone on it.
#include <stdlib.h>
#include <string.h>

#include "rewire/tracers.h"
#include "runtime/engine/example.h"
#include "runtime/engine/plan/plan.h"
#include "runtime/examples/tester.h"

typedef struct sample {
    rw_tester *tester;
    const rw_table_rule *rule;
    const rw_table_example *example;
    rw_test_result result;
    size_t size; // of the tester's `bytes`
    bool fired;
    rw_input_names inputs;
    const char *graph; // as the last phase of the last run found it
    rw_error error;
    RW_VECTOR(char) explanation;
} sample;

// ---- One run

static void drop_switches(rw_arena *arena, rw_pack *pack) {
    rw_table_clause *clauses = rw_arena_take(arena, pack->clauses_count, sizeof *clauses);
    uint32_t count = 0;
    for (size_t i = 0; i < pack->clauses_count; i++)
        if (pack->clauses[i].kind != RW_CLAUSE_DISABLE)
            clauses[count++] = pack->clauses[i];
    pack->clauses = clauses;
    pack->clauses_count = count;
}

// The pack with no rule but the sample's, if `with_rule`, and those that no run can do without.
static const rw_pack *isolate(const sample *self, bool with_rule) {
    rw_arena *arena = &self->tester->arena;
    rw_pack *pack = RW_NEW(arena, rw_pack);
    *pack = rw_pack_widened(self->tester->pack);
    drop_switches(arena, pack);
    rw_table_rule *rules = rw_arena_take(arena, pack->rules_count, sizeof *rules);
    uint32_t count = 0;
    for (const rw_table_rule *rule = pack->rules; rule < pack->rules + pack->rules_count; rule++) {
        if (rule->flags & RW_RULE_EXPANSION || rw_rule_opset(pack, rule) ||
            (with_rule && rule == self->rule)) {
            rules[count] = *rule;
            rules[count++].off = RW_NO_INDEX;
        }
    }
    pack->rules = rules;
    pack->rules_count = count;
    return pack;
}

static bool always_holds(void *payload, const rw_value *const *values, size_t count) {
    (void)payload;
    (void)values;
    (void)count;
    return true;
}

static void end_run(rw_tester *tester) {
    rw_recorder_free(tester->recorder);
    rw_model_free(tester->model);
    rw_options_free(tester->options);
    tester->recorder = NULL;
    tester->model = NULL;
    tester->options = NULL;
}

static rw_options *begin_run(const sample *self, bool with_rule) {
    const rw_pack *pack = self->tester->pack;
    end_run(self->tester);
    rw_options *options = self->tester->options = rw_options_new();
    if (!options)
        rw_fail_memory(&self->tester->trap);
    rw_options_add_pack(options, isolate(self, with_rule));
    rw_options_set_target(options, self->result.target);
    rw_options_set_verify(options, true);
    if (with_rule && self->result.new_opset > self->result.opset)
        rw_options_set_opset(options, self->result.new_opset);
    for (size_t i = 0; i < self->result.assumption_count; i++)
        rw_options_assume(options, self->result.assumptions[i]);
    for (size_t i = 0; i < pack->exprs_count; i++)
        if (pack->exprs[i].kind == RW_EXPR_HOST)
            rw_options_add_guard(options, pack->strings[pack->exprs[i].a], always_holds, NULL);
    return options;
}

static bool load(sample *self) {
    rw_tester *tester = self->tester;
    tester->model = rw_model_load_memory(tester->bytes, self->size, NULL, &self->error);
    return tester->model;
}

static const rw_stats *rewrite(sample *self) {
    return rw_optimize(self->tester->model, self->tester->options, &self->error);
}

// ---- The runs of one example

static bool build(sample *self, const rw_table_example *example) {
    self->tester->bytes =
        rw_example_build(begin_run(self, false), self->rule, example, &self->size, &self->error);
    return self->tester->bytes;
}

static bool has_private_operators(const rw_model *model) {
    for (const rw_node *node = NULL; (node = rw_model_next_node(model, node));)
        if (strncmp(rw_node_domain(node), RW_PRIVATE_DOMAIN, strlen(RW_PRIVATE_DOMAIN)) == 0)
            return true;
    return false;
}

static bool attach_models(sample *self) {
    rw_tester *tester = self->tester;
    end_run(tester);
    if (!load(self))
        return false;
    if (has_private_operators(tester->model)) {
        begin_run(self, false);
        if (load(self) && rewrite(self))
            self->result.expanded = tester->expanded =
                rw_model_save_memory(tester->model, &self->result.expanded_size, &self->error);
        if (!tester->expanded)
            return false;
    }
    self->result.model = tester->bytes;
    self->result.model_size = self->size;
    return true;
}

static void note_firing(void *payload, const rw_event *event) {
    sample *self = payload;
    if ((event->kind != RW_EVENT_MATCH && event->kind != RW_EVENT_REWRITE) ||
        strcmp(event->rule, self->result.rule) != 0)
        return;
    self->fired = true;
    rw_note_fired_arm(self->tester, self->rule, event->span);
}

// The last phase puts bodies in the place of private operators, which are what a rule has made.
static void note_graph(void *payload, const rw_event *event) {
    sample *self = payload;
    if (strcmp(event->phase, "expand") == 0)
        self->graph = rw_graph_text(&self->tester->arena, self->tester->model, self->inputs);
}

static void watch_graph(sample *self, rw_options *options) {
    self->graph = NULL;
    rw_options_add_tracer_for(options, 1U << RW_EVENT_PHASE, NULL, note_graph, self);
}

// The tracer takes misses too, as only those tell which guards fail.
static bool run(sample *self) {
    rw_options *options = begin_run(self, true);
    rw_options_add_tracer(options, note_firing, self);
    if (self->result.fires)
        watch_graph(self, options);
    else
        rw_options_watch_guards(options, self->tester->failed_guards);
    // A node that no rule raises stops the run.
    bool may_stop = self->result.new_opset && !self->result.fires;
    return load(self) && (rewrite(self) || (may_stop && self->error.status == RW_ERROR_MODEL));
}

static void add_to_explanation(void *payload, const char *text, size_t size) {
    sample *self = payload;
    for (size_t i = 0; i < size; i++)
        RW_PUSH(&self->tester->arena, &self->explanation, text[i]);
}

static void explain(sample *self) {
    rw_tester *tester = self->tester;
    const char *name = self->result.rule;
    rw_record kind = self->result.fires ? RW_RECORD_EXPLANATION : RW_RECORD_REWRITES;
    tester->recorder =
        rw_recorder_new(begin_run(self, true), kind, strpbrk(name, "*?[.\\") ? "*" : name,
                        add_to_explanation, self);
    if (!tester->recorder)
        rw_fail_memory(&tester->trap);
    const rw_stats *stats = load(self) ? rewrite(self) : NULL;
    if (stats)
        rw_recorder_finish(tester->recorder, tester->model, stats, &self->error);
    add_to_explanation(self, "", 1);
    self->result.explanation = self->explanation.items;
}

static void add_graph(sample *self, const char *heading, const char *graph) {
    add_to_explanation(self, heading, strlen(heading));
    for (; *graph; graph++)
        add_to_explanation(self, *graph == '\n' ? "\n      " : graph, *graph == '\n' ? 7 : 1);
}

// The stated graph goes through a run with no rule, which merges and folds as the example's did.
static void compare_graphs(sample *self, const rw_table_note *stated) {
    rw_test_result *result = &self->result;
    rw_table_example example = *self->example;
    example.expr = stated->a;
    example.opset = result->new_opset ? (uint32_t)result->new_opset : example.opset;
    // The result keeps the example's own model.
    self->tester->kept = self->tester->bytes;
    self->tester->bytes = NULL;
    bool is_built = build(self, &example);
    if (is_built)
        watch_graph(self, begin_run(self, false));
    if (!is_built || !load(self) || !rewrite(self)) {
        result->problem = self->error.message;
    } else if (!result->graph || !self->graph) {
        result->problem = "the graph is too large to state";
    } else if (strcmp(result->graph, self->graph) != 0) {
        result->problem = "it fires, but leaves another graph than is stated";
        add_graph(self, "  stated:\n      ", self->graph);
        add_graph(self, "\n  found:\n      ", result->graph);
        add_to_explanation(self, "\n", 2);
        result->explanation = self->explanation.items;
    }
}

static void judge_graph(sample *self) {
    const rw_pack *pack = self->tester->pack;
    rw_index row = (rw_index)(self->example - pack->examples);
    const rw_table_note *ends = rw_pack_note(pack, RW_NOTE_ENDS, row),
                        *stated = rw_pack_note(pack, RW_NOTE_GRAPH, row);
    if (!ends)
        return;
    self->result.graph = self->graph;
    self->result.states_graph = stated;
    self->result.body_end = rw_pack_span(pack, ends->a);
    self->result.end = rw_pack_span(pack, ends->b);
    if (stated)
        compare_graphs(self, stated);
}

// An example starts with a LET for each input, and for each size that is named.
static void find_inputs(sample *self) {
    const rw_pack *pack = self->tester->pack;
    rw_range statements = pack->exprs[self->example->expr].children;
    for (size_t i = 0; i + 1 < statements.count; i++) {
        const rw_table_expr *let = &pack->exprs[pack->indices[statements.first + i]];
        const rw_table_expr *value = &pack->exprs[pack->indices[let->children.first]];
        if (value->kind == RW_EXPR_INPUT)
            RW_PUSH(&self->tester->arena, &self->inputs, pack->strings[value->a]);
    }
}

static void judge(sample *self) {
    rw_test_result *result = &self->result;
    bool wants_models = self->tester->flags & RW_WITH_MODELS;
    find_inputs(self);
    if (!build(self, self->example) || (wants_models && !attach_models(self)) || !run(self)) {
        result->problem = self->error.message;
    } else if (self->fired != result->fires) {
        result->problem =
            self->fired ? "it fires, and should refuse" : "it should fire, and does not";
        explain(self);
    } else {
        judge_graph(self);
    }
    if (self->error.status == RW_ERROR_MEMORY)
        rw_fail_memory(&self->tester->trap);
    result->kind = *result->problem ? RW_RESULT_FAILED : RW_RESULT_PASSED;
}

// ---- A pack

rw_test_result rw_test_result_at(const rw_pack *pack, const rw_table_rule *rule, rw_index span) {
    return (rw_test_result){.rule = pack->strings[rule->name],
                            .group = pack->strings[rule->group],
                            .span = rw_pack_span(pack, span),
                            .problem = "",
                            .explanation = "",
                            .tolerance = rw_rule_tolerance(pack, rule)};
}

static void end_example(rw_tester *tester) {
    end_run(tester);
    free(tester->bytes);
    free(tester->expanded);
    free(tester->kept);
    tester->bytes = tester->expanded = tester->kept = NULL;
}

static void test_example(rw_tester *tester, const rw_table_rule *rule,
                         const rw_table_example *example) {
    const rw_pack *pack = tester->pack;
    rw_arena_mark mark = tester->arena;
    const char **assumptions = RW_ARRAY(&tester->arena, const char *, example->assumptions.count);
    for (size_t i = 0; i < example->assumptions.count; i++)
        assumptions[i] = pack->strings[pack->indices[example->assumptions.first + i]];
    sample self = {tester, rule, example, .result = rw_test_result_at(pack, rule, example->span)};
    self.result.fires = example->fires;
    self.result.opset = example->opset;
    self.result.new_opset = rw_rule_opset(pack, rule);
    self.result.target = pack->strings[example->target];
    self.result.assumptions = assumptions;
    self.result.assumption_count = example->assumptions.count;
    judge(&self);
    tester->listener(tester->payload, &self.result);
    end_example(tester);
    rw_arena_rewind(&tester->arena, mark);
}

static void test_rules(rw_tester *tester) {
    const rw_pack *pack = tester->pack;
    tester->failed_guards = RW_ARRAY(&tester->arena, bool, pack->exprs_count);
    tester->fired_forms = RW_ARRAY(&tester->arena, bool, pack->forms_count);
    bool names_a_rule = false;
    for (size_t i = 0; i < pack->rules_count; i++) {
        const rw_table_rule *rule = &pack->rules[i];
        if (!rw_rule_is_listed(pack, rule, tester->rules))
            continue;
        names_a_rule = true;
        for (size_t j = 0; j < rule->examples.count; j++)
            test_example(tester, rule, &pack->examples[rule->examples.first + j]);
    }
    if (tester->rules && !names_a_rule)
        rw_fail(&tester->trap, RW_ERROR_ARGUMENT, "no rule is named \"%s\"", tester->rules);
    rw_report_untried(tester);
}

static bool try_rules(rw_tester *tester, rw_error *error) {
    if (RW_CAUGHT(&tester->trap, error))
        return false;
    test_rules(tester);
    return true;
}

bool rw_pack_test(const rw_pack *pack, const char *rules, unsigned flags,
                  rw_test_listener *listener, void *payload, rw_error *error) {
    rw_tester tester = {.arena.trap = &tester.trap, .pack = pack, rules, flags, listener, payload};
    bool tested = rw_pack_is_readable(pack, error) && try_rules(&tester, error);
    end_example(&tester);
    rw_arena_free(&tester.arena);
    return tested;
}
