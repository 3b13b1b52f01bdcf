// From a match to an edit: the checks that no rule has to make, and the commit.
#include <string.h>

#include "runtime/engine/attempt/build.h"
#include "runtime/engine/attempt/evaluate.h"
#include "runtime/engine/attempt/rewrite.h"
#include "runtime/engine/attempt/tracing.h"
#include "runtime/facts/facts.h"
#include "runtime/print/print.h"

// ---- Values with other users

static rw_matched *find_matched(const rw_attempt *self, const rw_node *node) {
    for (size_t i = 0; i < self->matched_count; i++)
        if (self->matched[i].node == node)
            return &self->matched[i];
    return NULL;
}

static bool is_replaced(const rw_attempt *self, const rw_table_rewrite *rewrite,
                        const rw_value *value) {
    for (size_t i = 0; i < rewrite->replaced.count; i++) {
        rw_datum slot = self->slots[self->tables->indices[rewrite->replaced.first + i]];
        rw_datum list = slot.kind == RW_DATUM_LIST ? slot : rw_items_datum(&slot, 1);
        for (size_t j = 0; j < list.count; j++)
            if (list.items[j].kind == RW_DATUM_TENSOR && list.items[j].value == value)
                return true;
    }
    return false;
}

// What a kept node needs stays with it. Recursion is bounded by the size of the pattern.
static void mark_kept(const rw_attempt *self, rw_node *node, uint32_t visit) {
    node->visit = visit;
    for (size_t i = 0; i < node->input_count; i++) {
        rw_node *producer = node->inputs[i].value ? node->inputs[i].value->producer : NULL;
        if (producer && producer->visit != visit && find_matched(self, producer))
            mark_kept(self, producer, visit);
    }
}

static bool refuse_shared(rw_attempt *self, const rw_matched *matched, rw_value *value,
                          const rw_node *user) {
    value->watched = true;
    rw_miss *miss = rw_miss_at(self, RW_CAUSE_SHARED, matched->span);
    if (miss) {
        miss->node = matched->node;
        miss->other_user = user && user->op->code != RW_OP_SINK ? user : NULL;
        rw_text_add(&miss->expected, "no other user of ");
        rw_print_name(&miss->expected, value);
        if (miss->other_user) {
            rw_print_op(&miss->found, miss->other_user->op);
            rw_text_add(&miss->found, " ");
            rw_text_add_quoted(&miss->found, rw_node_name(miss->other_user));
        } else {
            rw_text_add(&miss->found,
                        user ? "a graph output" : "a part of the model that Rewire cannot edit");
        }
    }
    return false;
}

static bool check_unpreserved(rw_attempt *self, const rw_matched *matched) {
    const rw_rule *preserver = matched->node->preserver;
    if (!preserver || preserver->pack != self->pack)
        return true;
    rw_miss *miss = rw_miss_at(self, RW_CAUSE_TARGET, matched->span);
    if (miss) {
        miss->node = matched->node;
        rw_text_add(&miss->expected, "a node that may be replaced");
        rw_text_format(&miss->found, "one that the rule %s preserves", preserver->stats.name);
    }
    return false;
}

static bool check_sharing(rw_attempt *self, const rw_table_rewrite *rewrite) {
    uint32_t kept = ++self->model->visit;
    for (size_t i = 0; i < self->matched_count; i++)
        if (self->matched[i].kept)
            mark_kept(self, self->matched[i].node, kept);
    for (size_t i = 0; i < self->matched_count; i++) {
        const rw_node *node = self->matched[i].node;
        if (node->visit != kept && !check_unpreserved(self, &self->matched[i]))
            return false;
        for (size_t j = 0; j < node->output_count; j++) {
            rw_value *value = node->outputs[j];
            if (value && value->pinned)
                return refuse_shared(self, &self->matched[i], value, NULL);
            if (!value || node->visit == kept || is_replaced(self, rewrite, value))
                continue;
            RW_EACH_USE(use, value)
                if (!find_matched(self, use->user))
                    return refuse_shared(self, &self->matched[i], value, use->user);
        }
    }
    return true;
}

// ---- The replacement

static bool refuse_replacement(rw_attempt *self, rw_index span, const char *message) {
    rw_miss *miss = rw_miss_at(self, RW_CAUSE_REPLACEMENT, span);
    if (miss)
        miss->message = message;
    return false;
}

// A sequence has no type or shape among the facts.
static bool is_sequence(const rw_value *value) {
    rw_opcode code = value->producer ? value->producer->op->code : RW_OP_UNKNOWN;
    return code == RW_OP_SequenceConstruct || code == RW_OP_SequenceInsert ||
           code == RW_OP_SequenceErase;
}

static bool check_facts(rw_attempt *self, const rw_substitution *replacement) {
    if (is_sequence(replacement->old) && is_sequence(replacement->value))
        return true;
    const rw_facts *old = &replacement->old->facts, *new = &replacement->value->facts;
    rw_truth type = !old->type || !new->type ? RW_UNPROVED
                    : old->type == new->type ? RW_TRUE
                                             : RW_FALSE;
    rw_truth shape = rw_shape_equal(self->model->dims, old->shape, new->shape);
    uint32_t flags = self->rule->table->flags;
    bool differs = type == RW_FALSE || shape == RW_FALSE;
    bool vouched = flags & RW_RULE_EXPANSION || self->rule->opset ||
                   (type == RW_TRUE && (shape == RW_TRUE || flags & RW_RULE_PRESERVES_SHAPE ||
                                        self->step->flags & RW_STEP_PRESERVES_SHAPE));
    if (vouched && !differs)
        return true;
    rw_miss *miss =
        rw_miss_at(self, differs ? RW_CAUSE_REPLACEMENT : RW_CAUSE_UNPROVED, replacement->span);
    if (miss) {
        miss->message = "the replacement must keep the type and shape";
        rw_print_facts(&miss->expected, old);
        rw_print_facts(&miss->found, new);
    }
    return false;
}

static bool check_replacements(rw_attempt *self, rw_index span) {
    rw_substitution *replacements = self->replacements.items;
    size_t count = 0;
    for (size_t i = 0; i < self->replacements.count; i++)
        if (replacements[i].old != replacements[i].value)
            replacements[count++] = replacements[i];
    self->replacements.count = count;
    if (!count)
        return refuse_replacement(self, span, "the replacement is what is there already");
    for (size_t i = 0; i < count; i++) {
        if (!check_facts(self, &replacements[i]))
            return false;
        for (size_t j = 0; j < count; j++) {
            const rw_node *old = replacements[j].old->producer;
            if (!old || (i != j && replacements[i].old == replacements[j].old))
                return refuse_replacement(
                    self, replacements[j].span,
                    "each value replaced must be a distinct result of the match");
            if (rw_value_needs(replacements[i].value, old))
                return refuse_replacement(self, replacements[i].span,
                                          "the replacement needs a value that it replaces");
        }
    }
    return true;
}

static bool check_assumptions(rw_attempt *self) {
    const char *name = self->withheld.name;
    if (!name)
        return true;
    rw_rule_stats *stats = &self->rule->stats;
    stats->withheld += !self->root->withheld;
    self->root->withheld = true;
    if (!stats->assumption)
        stats->assumption = rw_arena_string(&self->model->arena, name, strlen(name));
    rw_miss *miss = rw_miss_at(self, RW_CAUSE_ASSUMPTION, self->withheld.span);
    if (miss)
        miss->message = name;
    return false;
}

// ---- Committing

static bool is_wanted(const rw_attempt *self, const rw_node *node) {
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i] && node->outputs[i]->use_count)
            return true;
    for (size_t i = 0; i < self->replacements.count; i++)
        if (self->replacements.items[i].value->producer == node)
            return true;
    return false;
}

// Moves from `built` to `made` the new nodes that the replacement came to read.
static void keep_wanted_nodes(rw_attempt *self) {
    const rw_built *built = self->built.items;
    for (size_t i = self->built.count; i-- > 0;)
        if (built[i].is_new && !is_wanted(self, built[i].node))
            rw_node_remove(built[i].node, NULL, NULL);
    for (size_t i = 0; i < self->built.count; i++) {
        built[i].node->settled |= built[i].for_dims;
        if (built[i].is_new && !built[i].node->removed)
            RW_PUSH(&self->model->arena, &self->made, built[i].node);
    }
    self->built.count = 0;
}

static void commit(rw_attempt *self) {
    rw_editor *editor = self->editor;
    keep_wanted_nodes(self);
    if (self->tracing)
        rw_trace_send(self, RW_EVENT_REWRITE);
    for (size_t i = 0; i < self->made.count; i++) {
        rw_node *node = self->made.items[i];
        if (*node->op->domain && !node->op->is_private)
            rw_model_import(self->model, node->op->domain,
                            node->op->rules->declaration->table->opset);
        rw_editor_queue(editor, node, 0);
        for (size_t j = 0; j < node->input_count; j++)
            if (node->inputs[j].value)
                rw_editor_wake(editor, node->inputs[j].value);
    }
    const rw_substitution *replacements = self->replacements.items;
    for (size_t i = 0; i < self->replacements.count; i++)
        rw_editor_replace(editor, replacements[i].old, replacements[i].value);
    for (size_t i = 0; i < self->replacements.count; i++) {
        rw_editor_prune(editor, replacements[i].old->producer);
        if (replacements[i].value->producer) // the old value may have had no user
            rw_editor_prune(editor, replacements[i].value->producer);
    }
    self->made.count = 0;
}

// A rewrite that would only replace results that nothing reads would fire for ever.
static bool check_useful(rw_attempt *self, rw_index span) {
    for (size_t i = 0; i < self->replacements.count; i++)
        if (self->replacements.items[i].old->use_count)
            return true;
    return refuse_replacement(self, span, "nothing reads the values that it replaces");
}

static bool sketch(rw_attempt *self, const rw_table_rewrite *rewrite) {
    bool built = rw_evaluate(self, rewrite->expr).kind != RW_DATUM_REFUSED && !self->withheld.name;
    for (size_t i = 0; built && i < self->replacements.count; i++) {
        const rw_substitution *result = &self->replacements.items[i];
        built = check_facts(self, result);
        if (built && self->for_facts)
            rw_facts_inherit(result->old, result->value);
    }
    rw_build_undo(self, 0);
    return built;
}

static bool try_rewrite(rw_attempt *self, const rw_table_rewrite *rewrite) {
    rw_index span = self->tables->exprs[rewrite->expr].span;
    self->replacements.count = 0;
    if (self->sketching)
        return (!self->rule->opset || check_sharing(self, rewrite)) && sketch(self, rewrite);
    if (self->withheld.name && self->root->withheld && !self->tracing)
        return false; // it is counted already
    if (check_sharing(self, rewrite) && rw_evaluate(self, rewrite->expr).kind != RW_DATUM_REFUSED &&
        check_replacements(self, span) && check_useful(self, span) && check_assumptions(self)) {
        commit(self);
        return true;
    }
    rw_build_undo(self, 0);
    return false;
}

bool rw_rewrite(rw_attempt *attempt) {
    rw_range rewrites = attempt->form->rewrites;
    if (!rewrites.count && attempt->tracing)
        rw_trace_send(attempt, RW_EVENT_MATCH);
    if (attempt->step->flags & RW_STEP_PRESERVES_MATCH && !attempt->withheld.name)
        for (size_t i = 0; i < attempt->matched_count; i++)
            if (!attempt->matched[i].kept)
                attempt->matched[i].node->preserver = attempt->rule;
    rw_withheld withheld = attempt->withheld;
    for (size_t i = 0; i < rewrites.count; i++) {
        attempt->withheld = withheld;
        if (try_rewrite(attempt, &attempt->tables->rewrites[rewrites.first + i]))
            return true;
    }
    return !rewrites.count;
}
