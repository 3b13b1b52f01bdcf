// One table of operators for all the packs of a run: what each is at the model's opsets, what the
// target says of it, and what it means.
#include "runtime/engine/plan/operators.h"

#include <string.h>

#include "runtime/engine/plan/link.h"

// A version that the target may emit, and how many generations up it was declared.
typedef struct offer {
    const rw_pack *tables;
    rw_index version;
    size_t distance;
} offer;

// What all packs together say of an operator.
typedef struct standing {
    offer nearest;
    size_t lacked, lowered; // the distance of the nearest target that says so
} standing;

typedef struct binder {
    rw_plan *plan;
    rw_model *model;
    standing *standings; // by an operator's `id`
} binder;

static const char *keep(rw_model *model, const char *text) {
    return rw_arena_string(&model->arena, text, strlen(text));
}

// 0 if no version of it is known.
static int64_t opset_of(const rw_model *model, const rw_bound_op *bound) {
    int64_t opset = rw_model_opset(model, bound->op->domain);
    if (*bound->op->domain)
        return opset ? opset : bound->table->opset;
    return opset >= RW_OLDEST_OPSET && opset <= RW_NEWEST_OPSET ? opset : 0;
}

static bool is_in_force(const binder *self, const rw_bound_op *bound,
                        const rw_table_version *version) {
    int64_t opset = opset_of(self->model, bound);
    return opset >= version->since && opset <= version->until;
}

// What holds for every target comes after all ancestors.
static size_t distance_of(const binder *self, const rw_pack *tables, rw_index target) {
    const rw_lineage *lineage = &self->plan->lineage;
    return target == RW_NO_INDEX ? lineage->names.count
                                 : rw_lineage_distance(lineage, tables->strings[target]);
}

// ---- Each pack by itself

static rw_bound_pack *new_pack(rw_arena *arena, rw_pack *tables) {
    rw_bound_pack *pack = RW_NEW(arena, rw_bound_pack);
    pack->tables = tables;
    pack->ops = RW_ARRAY(arena, rw_bound_op, tables->ops_count);
    return pack;
}

static void add_pack(const binder *self, const rw_pack *given) {
    rw_model *model = self->model;
    rw_pack *tables = RW_NEW(&model->arena, rw_pack);
    *tables = rw_pack_widened(given);
    rw_bound_pack *pack = new_pack(&model->arena, tables);
    for (size_t i = 0; i < tables->ops_count; i++) {
        const rw_table_op *table = &tables->ops[i];
        rw_op *op =
            rw_model_op(model, tables->strings[table->domain], tables->strings[table->name]);
        pack->ops[i] = (rw_bound_op){.op = op, .pack = pack, .table = table};
        op->is_private = table->flags & RW_OP_PRIVATE;
        op->pure |= op->is_private;
        if (table->alias != RW_NO_INDEX && *op->domain && !op->is_private)
            op->alias = keep(model, tables->strings[table->alias]);
        if (!op->rules)
            op->rules = RW_NEW(&model->arena, rw_op_rules);
    }
    RW_PUSH(&model->arena, &self->plan->packs, pack);
}

static offer own_offer(const binder *self, const rw_bound_op *bound) {
    const rw_pack *tables = bound->pack->tables;
    offer best = {tables, RW_NO_INDEX, RW_UNRELATED};
    for (rw_index i = 0; i < bound->table->versions.count; i++) {
        rw_index index = bound->table->versions.first + i;
        if (!is_in_force(self, bound, &tables->versions[index]))
            continue;
        size_t distance = distance_of(self, tables, tables->versions[index].target);
        if (distance < best.distance)
            best = (offer){tables, index, distance};
    }
    return best;
}

// The common version, or else any.
static const rw_table_version *version_at(const rw_bound_op *bound, int64_t opset) {
    const rw_table_version *versions = &bound->pack->tables->versions[bound->table->versions.first];
    const rw_table_version *found = NULL;
    for (size_t i = 0; i < bound->table->versions.count; i++)
        if (opset >= versions[i].since && opset <= versions[i].until &&
            (!found || versions[i].target == RW_NO_INDEX))
            found = &versions[i];
    return found;
}

// ---- What the packs share

// Only versions for a target are shared, and only if the target or the pack is new enough to
// expect that.
static void gather_offers(const binder *self, const rw_bound_pack *pack) {
    const rw_lineage *lineage = &self->plan->lineage;
    for (size_t i = 0; pack->tables->abi > 1 && i < pack->tables->ops_count; i++) {
        offer own = own_offer(self, &pack->ops[i]);
        offer *nearest = &self->standings[pack->ops[i].op->id].nearest;
        if (own.distance < lineage->names.count && own.distance <= nearest->distance &&
            (own.distance || !lineage->is_bare))
            *nearest = own;
    }
}

static void note_lack(const binder *self, const rw_bound_op *bound, const rw_table_clause *clause,
                      size_t distance) {
    int64_t opset = opset_of(self->model, bound);
    size_t *lacked = &self->standings[bound->op->id].lacked;
    if (opset >= clause->b && opset <= clause->c && distance < *lacked)
        *lacked = distance;
}

static void note_lowering(const binder *self, rw_bound_clause clause) {
    const rw_op *op = clause.pack->ops[clause.table->a].op;
    size_t *lowered = &self->standings[op->id].lowered;
    if (clause.distance < *lowered) {
        *lowered = clause.distance;
        op->rules->lowerings.count = 0;
    }
    if (clause.distance == *lowered)
        RW_PUSH(&self->model->arena, &op->rules->lowerings, clause);
}

static void note_limit(const binder *self, rw_bound_clause clause) {
    const rw_pack *tables = clause.pack->tables;
    rw_range roots = tables->forms[clause.table->a].roots;
    for (size_t i = 0; i < roots.count; i++)
        RW_PUSH(&self->model->arena,
                &clause.pack->ops[tables->indices[roots.first + i]].op->rules->limits, clause);
}

static void gather_clauses(const binder *self, const rw_bound_pack *pack) {
    for (size_t i = 0; i < pack->tables->clauses_count; i++) {
        const rw_table_clause *clause = &pack->tables->clauses[i];
        size_t distance = distance_of(self, pack->tables, clause->target);
        if (distance == RW_UNRELATED)
            continue;
        if (clause->kind == RW_CLAUSE_LACKS)
            note_lack(self, &pack->ops[clause->a], clause, distance);
        else if (clause->kind == RW_CLAUSE_LOWERS)
            note_lowering(self, (rw_bound_clause){pack, clause, distance});
        else if (clause->kind == RW_CLAUSE_LIMIT)
            note_limit(self, (rw_bound_clause){pack, clause, distance});
        else if (clause->kind == RW_CLAUSE_LACKS_OPSET && clause->b <= self->plan->newest_opset)
            self->plan->newest_opset = (int64_t)clause->b - 1;
    }
}

// ---- Choosing versions

// The index of the version to emit, in the operator's own pack; or RW_NO_INDEX.
static rw_index choose_emitting(const binder *self, rw_linker *linker, const rw_bound_op *bound) {
    const standing *all = &self->standings[bound->op->id];
    const offer *nearest = &all->nearest;
    offer own = own_offer(self, bound);
    rw_op_rules *rules = bound->op->rules;
    size_t lacked =
        bound->op->is_private && all->lowered < all->lacked ? RW_UNRELATED : all->lacked;
    rules->is_lacked = lacked != RW_UNRELATED && lacked <= nearest->distance;
    if (lacked <= all->lowered && rules->is_lacked)
        rules->lowerings.count = 0;
    // A custom operator that a pack declares for every target is that pack's own.
    bool is_own = *bound->op->domain && own.distance == self->plan->lineage.names.count;
    if (is_own || own.distance <= nearest->distance)
        return own.distance < lacked ? own.version : RW_NO_INDEX;
    if (rules->is_lacked)
        return RW_NO_INDEX;
    rw_pack source = *nearest->tables;
    return rw_link_version(linker, bound->table, &source, &source.versions[nearest->version]);
}

// Positions in a rule are those of the newest version.
static bool has_moved_operands(const rw_bound_op *bound) {
    const rw_pack *tables = bound->pack->tables;
    const rw_table_version *newest = version_at(bound, RW_NEWEST_OPSET), *own = bound->matching;
    for (size_t i = 0; newest && i < own->params.count && i < newest->params.count; i++) {
        const rw_table_param *param = &tables->params[own->params.first + i];
        if (param->kind == RW_PARAM_OPERAND &&
            param->key != tables->params[newest->params.first + i].key)
            return true;
    }
    return false;
}

// For printing, which may happen after the pack is gone.
static void note_roles(rw_model *model, const rw_bound_op *bound) {
    const rw_pack *tables = bound->pack->tables;
    bound->op->type_attributes.count = bound->op->operand_names.count = 0;
    bound->op->number_operands = 0;
    bool needs_names = !*bound->op->domain && has_moved_operands(bound);
    for (size_t i = 0; i < bound->matching->params.count; i++) {
        const rw_table_param *param = &tables->params[bound->matching->params.first + i];
        if (needs_names && param->kind == RW_PARAM_OPERAND && !(param->flags & RW_PARAM_VARIADIC))
            RW_PUSH(&model->arena, &bound->op->operand_names,
                    keep(model, tables->strings[param->name]));
        if (param->kind == RW_PARAM_OPERAND && param->role != RW_ROLE_PLAIN)
            bound->op->number_operands |= 1U << i;
        else if (param->role == RW_ROLE_TYPE)
            RW_PUSH(&model->arena, &bound->op->type_attributes,
                    keep(model, tables->strings[param->name]));
    }
}

static void bind_versions(const binder *self, rw_bound_pack *pack) {
    rw_arena *arena = &self->model->arena;
    const rw_pack *tables = pack->tables;
    rw_linker linker = rw_linker_new(arena, pack->tables);
    rw_index *chosen = RW_ARRAY(arena, rw_index, tables->ops_count);
    for (size_t i = 0; i < tables->ops_count; i++)
        chosen[i] = choose_emitting(self, &linker, &pack->ops[i]);
    for (size_t i = 0; i < tables->ops_count; i++) {
        rw_bound_op *bound = &pack->ops[i];
        bound->emitting = chosen[i] == RW_NO_INDEX ? NULL : &tables->versions[chosen[i]];
        bound->matching = version_at(bound, opset_of(self->model, bound));
        if (bound->emitting && (!bound->matching || (bound->matching->target != RW_NO_INDEX &&
                                                     own_offer(self, bound).version == chosen[i])))
            bound->matching = bound->emitting;
        if (bound->matching) {
            bound->op->rules->declaration = bound;
            note_roles(self->model, bound);
        }
    }
}

// ---- Meanings

static void add_neutral_view(const binder *self, rw_bound_pack *pack) {
    rw_bound_pack *neutral = new_pack(&self->model->arena, pack->tables);
    pack->neutral = neutral->neutral = neutral;
    for (size_t i = 0; i < pack->tables->ops_count; i++) {
        rw_bound_op *bound = &neutral->ops[i];
        *bound = pack->ops[i];
        bound->pack = neutral;
        bool is_common = bound->matching && bound->matching->target == RW_NO_INDEX;
        bound->emitting = is_common ? bound->matching : NULL;
    }
}

static rw_candidate public_body(const binder *self, const rw_bound_op *bound, rw_index form) {
    rw_table_rule *table = RW_NEW(&self->model->arena, rw_table_rule);
    table->flags = RW_RULE_EXPANSION | RW_RULE_PRESERVES_SHAPE;
    table->name = table->group = bound->table->name;
    table->forms = (rw_range){form, 1};
    rw_rule *rule = RW_NEW(&self->model->arena, rw_rule);
    const char *name = rw_arena_format(&self->model->arena, "expand_%s", bound->op->name);
    *rule = (rw_rule){.stats.name = name, .pack = bound->pack, .table = table};
    return (rw_candidate){.rule = rule, .form = &bound->pack->tables->forms[form], .depth = 1};
}

static void bind_meaning(const binder *self, const rw_bound_pack *pack,
                         const rw_table_meaning *meaning) {
    rw_bound_op *bound = &pack->neutral->ops[meaning->op];
    const rw_table_version *version = &pack->tables->versions[meaning->version];
    rw_op_rules *rules = bound->op->rules;
    bool has_body = meaning->body != RW_NO_INDEX && !bound->op->is_private;
    bound->matching = version;
    if (meaning->shapes != RW_NO_INDEX) {
        rules->stating = bound;
        rules->shapes = meaning;
    }
    if (has_body) {
        rules->bodies.count = 0;
        RW_PUSH(&self->model->arena, &rules->bodies, public_body(self, bound, meaning->body));
        bound->emitting = version;
        bound->op->pure = true;
        bound->op->is_offered_with_body = pack->ops[meaning->op].emitting;
    }
}

// A version that says nothing borrows the meaning of another target's. A common one borrows none.
static void bind_meanings(const binder *self, const rw_bound_pack *pack) {
    const rw_pack *tables = pack->tables;
    const rw_table_meaning **chosen =
        RW_ARRAY(&self->model->arena, const rw_table_meaning *, tables->ops_count);
    for (size_t i = 0; i < tables->meanings_count; i++) {
        const rw_table_meaning *meaning = &tables->meanings[i];
        const rw_bound_op *bound = &pack->ops[meaning->op];
        const rw_table_version *version = &tables->versions[meaning->version];
        if (version == bound->matching ||
            (!chosen[meaning->op] && is_in_force(self, bound, version) &&
             bound->matching->target != RW_NO_INDEX))
            chosen[meaning->op] = meaning;
    }
    for (size_t i = 0; i < tables->ops_count; i++)
        if (chosen[i])
            bind_meaning(self, pack, chosen[i]);
}

void rw_plan_bind_operators(rw_plan *plan, rw_model *model, const rw_options *options) {
    binder self = {.plan = plan, .model = model};
    for (size_t i = 0; i < model->ops.count; i++) {
        model->ops.items[i]->rules = NULL;
        model->ops.items[i]->is_offered_with_body = false;
    }
    RW_EACH_OPTION(option, options, RW_OPTION_PACK)
        add_pack(&self, option->pack);
    self.standings = RW_ARRAY(&model->arena, standing, model->ops.count);
    for (size_t i = 0; i < model->ops.count; i++)
        self.standings[i] = (standing){{.distance = RW_UNRELATED}, RW_UNRELATED, RW_UNRELATED};
    for (size_t i = 0; i < plan->packs.count; i++) {
        gather_offers(&self, plan->packs.items[i]);
        gather_clauses(&self, plan->packs.items[i]);
    }
    for (size_t i = 0; i < plan->packs.count; i++) {
        rw_bound_pack *pack = plan->packs.items[i];
        bind_versions(&self, pack);
        add_neutral_view(&self, pack);
        bind_meanings(&self, pack);
    }
}

const rw_bound_pack *rw_pack_matching_at(rw_model *model, const rw_bound_pack *pack,
                                         int64_t opset) {
    rw_bound_pack *view = new_pack(&model->arena, pack->tables);
    view->neutral = view;
    for (size_t i = 0; i < pack->tables->ops_count; i++) {
        rw_bound_op *bound = &view->ops[i];
        *bound = pack->neutral->ops[i];
        bound->pack = view;
        if (!*bound->op->domain)
            bound->matching = version_at(bound, opset);
    }
    return view;
}

void rw_plan_add_bodies(rw_plan *plan, rw_model *model, rw_bodies bodies) {
    if (bodies == RW_BODIES_IN_PLACE)
        plan->rules.count = 0;
    for (size_t i = 0; bodies != RW_BODIES_LEFT_OUT && i < model->ops.count; i++) {
        const rw_op *op = model->ops.items[i];
        // Runtimes take no function in the standard domain.
        if (!op->rules || (bodies == RW_BODIES_AS_FUNCTIONS && *op->domain))
            continue;
        for (size_t j = 0; j < op->rules->bodies.count; j++) {
            rw_rule *body = op->rules->bodies.items[j].rule;
            body->pack = body->pack->neutral;
            body->phase = plan->phases.count - 1;
            RW_PUSH(&model->arena, &plan->rules, body);
        }
    }
}

const rw_table_param *rw_param_by_key(const rw_bound_op *op, const rw_table_version *version,
                                      rw_index key) {
    const rw_table_param *params = &op->pack->tables->params[version->params.first];
    for (size_t i = 0; i < version->params.count; i++)
        if (params[i].key == key)
            return &params[i];
    return NULL;
}
