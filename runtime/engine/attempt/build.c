// Makes the nodes of a replacement. They go into the graph at once, where they get their facts and
// merge with equal nodes; nothing reads them until the rewrite commits, so undoing is removing
// them.
#include <string.h>

#include "runtime/engine/attempt/build.h"
#include "runtime/engine/attempt/declared.h"
#include "runtime/engine/attempt/evaluate.h"
#include "runtime/engine/attempt/params.h"
#include "runtime/engine/attempt/tracing.h"
#include "runtime/engine/edit/simplify.h"
#include "runtime/fold/fold.h"
#include "runtime/print/print.h"

enum { MAX_RESULTS = 65536, NEGATIVE_AXES_OPSET = 11 };

typedef struct call {
    rw_attempt *attempt;
    const rw_bound_op *op;
    const rw_table_param *params; // of the version being emitted
    size_t param_count;
    rw_index span;
    uint32_t given; // a mask of keys
    rw_datum arguments[RW_MAX_PARAMS];
    rw_type group_types[RW_MAX_PARAMS];
    RW_VECTOR(rw_value *) operands;
    rw_attribute attributes[RW_MAX_PARAMS];
    size_t attribute_count;
} call;

// ---- Refusals

// `what` is a parameter that cannot be as `found`, or NULL if the operator is missing altogether.
static bool refuse(const call *self, const char *what, rw_datum found) {
    bool unproved = found.kind == RW_DATUM_UNPROVED;
    rw_miss *miss =
        rw_miss_at(self->attempt, unproved ? RW_CAUSE_UNPROVED : RW_CAUSE_TARGET, self->span);
    if (!miss)
        return false;
    rw_text_add(&miss->expected, unproved ? "a known " : "a target with ");
    rw_print_op(&miss->expected, self->op->op);
    if (what) {
        rw_text_format(&miss->expected, "(%s = ", what);
        rw_datum_print(&miss->expected, found);
        rw_text_add(&miss->expected, ")");
    }
    if (!unproved)
        rw_trace_print_target(&miss->found, self->attempt);
    return false;
}

// ---- Arguments

static const char *name_of(const call *self, const rw_table_param *param) {
    return self->attempt->tables->strings[param->name];
}

static void give(call *self, rw_index key, rw_datum datum) {
    self->given |= 1U << key;
    self->arguments[key] = datum;
}

static bool is_default(call *self, const rw_bound_op *op, rw_index key, rw_datum datum) {
    rw_datum usual = rw_param_default(self->attempt, op, key);
    if (datum.kind == RW_DATUM_TYPE && usual.kind == RW_DATUM_INT)
        datum = rw_int(datum.type);
    else if (usual.kind == RW_DATUM_TYPE && datum.kind == RW_DATUM_INT)
        usual = rw_int(usual.type);
    return rw_is_none(datum) ||
           rw_datum_equal(self->attempt->model, datum, usual, false) == RW_TRUE;
}

static bool give_rest(call *self, rw_datum rest) {
    if (rest.kind != RW_DATUM_NODE)
        return true; // it is from an alternative that was not taken
    const rw_table_version *version = rest.op->matching;
    for (size_t i = 0; i < version->params.count; i++) {
        const rw_table_param *source = &self->attempt->tables->params[version->params.first + i];
        if (rest.count >> source->key & 1)
            continue;
        rw_datum datum = rw_param_given(self->attempt, rest, source);
        const rw_table_param *param = self->params, *end = param + self->param_count;
        while (param < end && strcmp(name_of(self, param), name_of(self, source)) != 0)
            param++;
        if (param == end && !is_default(self, rest.op, source->key, datum) &&
            !rw_param_is_at_default(self->attempt, rest, source, &(rw_datum){0}))
            return refuse(self, name_of(self, source), datum);
        if (param == end || self->given >> param->key & 1)
            continue;
        // Another operator may have another default.
        give(self, param->key,
             rw_is_none(datum) && rest.op->op != self->op->op
                 ? rw_param_default(self->attempt, rest.op, source->key)
                 : datum);
    }
    return true;
}

static const char *name_in_any_version(const call *self, rw_index key) {
    const rw_table_version *version =
        &self->attempt->tables->versions[self->op->table->versions.first];
    while (!rw_param_by_key(self->op, version, key))
        version++;
    return name_of(self, rw_param_by_key(self->op, version, key));
}

static bool gather_arguments(call *self, const rw_table_expr *expr) {
    const rw_pack *tables = self->attempt->tables;
    const rw_index *children = &tables->indices[expr->children.first];
    for (size_t i = 0; i < expr->children.count; i++) {
        const rw_table_expr *child = &tables->exprs[children[i]];
        if (child->kind != RW_EXPR_ARG)
            continue;
        rw_datum datum = rw_evaluate(self->attempt, tables->indices[child->children.first]);
        if (datum.kind == RW_DATUM_REFUSED)
            return false;
        if (!rw_param_by_key(self->op, self->op->emitting, child->a) &&
            !is_default(self, self->op, child->a, datum) &&
            !rw_is_implied_step(name_in_any_version(self, child->a), datum))
            return refuse(self, name_in_any_version(self, child->a), datum);
        give(self, child->a, datum);
    }
    for (size_t i = 0; i < expr->children.count; i++) {
        const rw_table_expr *child = &tables->exprs[children[i]];
        if (child->kind == RW_EXPR_REST && !give_rest(self, self->attempt->slots[child->a]))
            return false;
    }
    return true;
}

static rw_datum argument(const call *self, const rw_table_param *param) {
    return self->given >> param->key & 1 ? self->arguments[param->key] : RW_NONE;
}

// The operands that a parameter stands for.
static rw_datum operands_of(const call *self, const rw_table_param *param) {
    if (!(self->given >> param->key & 1))
        return rw_items_datum(&self->arguments[param->key], 0);
    const rw_datum *datum = &self->arguments[param->key];
    return param->flags & RW_PARAM_VARIADIC && datum->kind == RW_DATUM_LIST
               ? *datum
               : rw_items_datum(datum, !rw_is_none(*datum));
}

// ---- Operands and attributes

static rw_type *group_type(call *self, const rw_table_param *param) {
    return &self->group_types[param->group % RW_MAX_PARAMS];
}

// A number takes its type from the tensors that it must agree with, so those are seen first.
static void settle_group_types(call *self) {
    for (size_t i = 0; i < self->param_count && self->params[i].kind == RW_PARAM_OPERAND; i++) {
        const rw_table_param *param = &self->params[i];
        rw_datum operands = operands_of(self, param);
        for (size_t j = 0; param->group && j < operands.count; j++)
            if (operands.items[j].kind == RW_DATUM_TENSOR && !*group_type(self, param))
                *group_type(self, param) = operands.items[j].value->facts.type;
    }
}

static rw_type type_for_numbers(call *self, const rw_table_param *param) {
    if (*group_type(self, param))
        return *group_type(self, param);
    if (!(param->types & (param->types - 1)))
        return (rw_type)__builtin_ctzll(param->types);
    return param->types >> RW_I64 & 1 ? RW_UNKNOWN : RW_F32;
}

static bool add_operands(call *self, const rw_table_param *param) {
    rw_arena *scratch = &self->attempt->model->scratch;
    rw_datum operands = operands_of(self, param);
    if (!operands.count) {
        RW_PUSH(scratch, &self->operands, NULL);
        return param->flags & RW_PARAM_OPTIONAL || refuse(self, name_of(self, param), RW_NONE);
    }
    for (size_t i = 0; i < operands.count; i++) {
        rw_value *value =
            rw_convert_to_tensor(self->attempt, operands.items[i], type_for_numbers(self, param));
        if (!value)
            return refuse(self, name_of(self, param), operands.items[i]);
        rw_type type = value->facts.type;
        if (param->group && !*group_type(self, param))
            *group_type(self, param) = type;
        // A node that is raised was valid, whatever the type of its operand is.
        bool is_trusted = self->attempt->rule->opset && type == RW_UNKNOWN;
        if (!is_trusted && (type >= RW_TYPE_COUNT || !(param->types >> type & 1) ||
                            (param->group && type != *group_type(self, param))))
            return refuse(self, name_of(self, param), rw_type_datum(type));
        RW_PUSH(scratch, &self->operands, value);
    }
    return true;
}

static bool add_attribute(call *self, const rw_table_param *param) {
    rw_datum datum = argument(self, param);
    const char *name = name_of(self, param);
    if (rw_is_none(datum))
        return param->flags & RW_PARAM_OPTIONAL || refuse(self, name, datum);
    rw_attribute *attribute = &self->attributes[self->attribute_count++];
    *attribute = (rw_attribute){.name = name};
    return rw_convert_to_attribute(self->attempt, datum, param->kind, attribute) ||
           refuse(self, name, datum);
}

// Old opsets count axes only from the front.
static bool count_from_front(call *self, const rw_table_param *param) {
    rw_datum given = argument(self, param), first = operands_of(self, self->params);
    if (param->role < RW_ROLE_AXIS || param->role > RW_ROLE_RESULT_AXIS_SET || rw_is_none(given))
        return true;
    rw_model *model = self->attempt->model;
    rw_datum axes =
        param->role == RW_ROLE_AXIS ? rw_items_datum(&given, 1) : rw_list_datum(model, given);
    if (axes.kind != RW_DATUM_LIST)
        return true;
    int rank = first.count && first.items[0].kind == RW_DATUM_TENSOR
                   ? rw_facts_rank(&first.items[0].value->facts)
                   : -1;
    int64_t end = rank + (param->role == RW_ROLE_RESULT_AXIS_SET ? (int64_t)axes.count : 0),
            axis = 0;
    rw_datum *items = rw_arena_copy(&model->scratch, axes.items, axes.count, sizeof *items);
    for (size_t i = 0; i < axes.count; i++) {
        if (!rw_datum_integer(items[i], &axis) || axis >= 0)
            continue;
        if (rank < 0)
            return refuse(self, name_of(self, param), given);
        items[i] = rw_int(axis + end);
        give(self, param->key,
             param->role == RW_ROLE_AXIS ? items[0] : rw_items_datum(items, axes.count));
    }
    return true;
}

static bool convert_arguments(call *self) {
    bool is_old = self->attempt->model->opset < NEGATIVE_AXES_OPSET && !*self->op->op->domain &&
                  !self->attempt->verbatim;
    for (size_t i = 0; is_old && i < self->param_count; i++)
        if (!count_from_front(self, &self->params[i]))
            return false;
    memset(self->group_types, 0, sizeof self->group_types);
    settle_group_types(self);
    for (size_t i = 0; i < self->param_count; i++) {
        const rw_table_param *param = &self->params[i];
        if (!(param->kind == RW_PARAM_OPERAND ? add_operands(self, param)
                                              : add_attribute(self, param)))
            return false;
    }
    while (self->operands.count && !self->operands.items[self->operands.count - 1])
        self->operands.count--;
    return true;
}

// ---- Nodes

// Of the first results, only those in the mask `results` are made.
static rw_node *new_node(rw_attempt *attempt, rw_op *op, rw_value *const *operands,
                         size_t operand_count, const rw_attribute *attributes,
                         size_t attribute_count, uint32_t results, size_t result_count) {
    rw_arena *arena = &attempt->model->arena;
    rw_node *node = rw_node_new(attempt->root->graph, op, operand_count, result_count);
    rw_node_move_before(node, attempt->root);
    node->name = attempt->root->name;
    node->origin = attempt->root->proto ? attempt->root->proto : attempt->root->origin;
    node->rule = attempt->verbatim ? NULL : attempt->rule->stats.name;
    node->attributes = rw_arena_copy(arena, attributes, attribute_count, sizeof *attributes);
    node->attribute_count = (uint32_t)attribute_count;
    for (size_t i = 0; i < attribute_count; i++) // the model may outlive the pack
        node->attributes[i].name =
            rw_arena_string(arena, attributes[i].name, strlen(attributes[i].name));
    for (size_t i = 0; i < operand_count; i++)
        rw_node_set_input(node, i, operands[i]);
    for (size_t i = 0; i < result_count; i++)
        if (i >= RW_MAX_PARAMS || results >> i & 1)
            rw_node_set_output(node, i, rw_value_new(node->graph));
    return node;
}

// Returns the node that stands for a new one: an equal node that exists, or else itself.
static rw_node *settle(rw_attempt *attempt, rw_node *node, bool for_dims) {
    rw_node *twin = attempt->verbatim ? node : rw_node_merge(node);
    RW_PUSH(&attempt->model->arena, &attempt->built, (rw_built){twin, twin == node, for_dims});
    if (twin != node) {
        rw_node_remove(node, NULL, NULL);
        return twin;
    }
    rw_node_mend_order(node);
    rw_infer(attempt, node, false);
    return node;
}

// Stores a new node's results, which are constants if it folds. Returns the node that stands for
// it.
static rw_node *finish(rw_attempt *attempt, rw_node *node, rw_value **results) {
    const rw_tensor **tensors =
        RW_ARRAY(&attempt->model->scratch, const rw_tensor *, node->output_count);
    bool folds =
        (attempt->folding || !attempt->verbatim) && rw_is_foldable(node) &&
        rw_fold(node, attempt->folding ? RW_FOLD_ALWAYS : RW_FOLD_SMALL, tensors) == RW_FOLDED;
    if (folds)
        rw_node_remove(node, NULL, NULL);
    else
        node = settle(attempt, node, false);
    for (size_t i = 0; i < node->output_count; i++)
        results[i] =
            folds && node->outputs[i] ? rw_constant(attempt->model, tensors[i]) : node->outputs[i];
    return node;
}

rw_value *rw_build_for_dims(void *attempt, const char *op, rw_value *const *operands,
                            size_t operand_count, const rw_attribute *attributes,
                            size_t attribute_count) {
    rw_attempt *self = attempt;
    rw_node *node = new_node(self, rw_model_op(self->model, "", op), operands, operand_count,
                             attributes, attribute_count, 1, 1);
    return settle(self, node, true)->outputs[0];
}

// The results to make: those asked for, and those that cannot be left out. 0 if there are too many.
static uint32_t results_to_make(const call *self, uint32_t asked) {
    rw_range declared = self->op->emitting->results;
    const rw_table_param *results = &self->attempt->tables->params[declared.first];
    for (size_t i = 0; i < declared.count && i < RW_MAX_PARAMS; i++) {
        if (!(results[i].flags & RW_PARAM_OPTIONAL))
            asked |= 1U << i;
        if (results[i].flags & RW_PARAM_VARIADIC)
            return asked;
    }
    return declared.count < RW_MAX_PARAMS && asked >> declared.count ? 0 : asked;
}

// The number of results that `results(…)` asks for, or 0 if it is refused.
static size_t count_results(const call *self, const rw_table_expr *expr) {
    const rw_pack *tables = self->attempt->tables;
    const rw_table_expr *last =
        &tables->exprs[tables->indices[expr->children.first + expr->children.count - 1]];
    rw_datum datum = rw_evaluate(self->attempt, tables->indices[last->children.first]);
    rw_range declared = self->op->emitting->results;
    bool is_variadic = self->op->pack->tables->params[declared.first + declared.count - 1].flags &
                       RW_PARAM_VARIADIC;
    int64_t count = 0;
    if (rw_datum_integer(datum, &count) && is_variadic && count >= declared.count &&
        count <= MAX_RESULTS) {
        rw_burn(self->attempt, (size_t)count);
        return (size_t)count;
    }
    if (datum.kind != RW_DATUM_REFUSED)
        refuse(self, "results", datum);
    return 0;
}

// A result such as a Cast's has a type that no operand shows, and the opset may lack it.
static bool check_result_type(const call *self, const rw_value *value) {
    const rw_table_param *result =
        &self->attempt->tables->params[self->op->emitting->results.first];
    rw_type type = value ? value->facts.type : RW_UNKNOWN;
    return !type || type >= RW_TYPE_COUNT || result->extra != RW_NO_INDEX ||
           result->types >> type & 1 || refuse(self, name_of(self, result), rw_type_datum(type));
}

static bool check_sizes(const call *self, const rw_node *node) {
    if (!node->invalid)
        return true;
    rw_miss *miss = rw_miss_at(self->attempt, RW_CAUSE_REPLACEMENT, self->span);
    if (!miss)
        return false;
    rw_text_add(&miss->expected, "operands whose sizes suit ");
    rw_print_op(&miss->expected, node->op);
    for (size_t i = 0; i < node->input_count; i++) {
        if (!rw_operand(node, i))
            continue;
        rw_text_add(&miss->found, miss->found.length ? ", " : "");
        rw_print_facts(&miss->found, &rw_operand(node, i)->facts);
    }
    return false;
}

// An example is exempt, as it stands for a model that was loaded.
static bool check_node(const call *self, rw_node *node) {
    rw_attempt *attempt = self->attempt;
    if (node->removed || attempt->verbatim)
        return true;
    if (!check_sizes(self, node) || !rw_is_within_limits(attempt, node, self->span))
        return false;
    if (!node->op->is_private || rw_body_fits(attempt, node))
        return true;
    rw_miss *miss = rw_miss_at(attempt, RW_CAUSE_TARGET, self->span);
    if (miss) {
        miss->message = "a private operator's body must build, and keep its type and shape";
        rw_trace_print_target(&miss->found, attempt);
    }
    return false;
}

rw_datum rw_build_node(rw_attempt *attempt, const rw_table_expr *expr) {
    // A call is large, and expressions nest.
    call *self = rw_arena_take(&attempt->model->scratch, 1, sizeof *self);
    self->attempt = attempt;
    self->op = &attempt->pack->ops[expr->a];
    if (attempt->folding) // what folds never reaches the target
        self->op = &attempt->pack->neutral->ops[expr->a];
    self->span = expr->span;
    self->given = 0;
    self->attribute_count = self->operands.count = self->operands.capacity = 0;
    rw_burn(attempt, sizeof *self / sizeof(rw_datum));
    uint32_t results = self->op->emitting ? results_to_make(self, expr->b ? expr->b : 1) : 0;
    if (!results) {
        refuse(self, NULL, RW_NONE);
        return RW_REFUSED;
    }
    self->params = &attempt->tables->params[self->op->emitting->params.first];
    self->param_count = self->op->emitting->params.count;
    size_t count = expr->b ? 32 - (size_t)__builtin_clz(results) : count_results(self, expr);
    if (!count || !gather_arguments(self, expr) || !convert_arguments(self))
        return RW_REFUSED;

    rw_node *node =
        new_node(attempt, self->op->op, self->operands.items, self->operands.count,
                 self->attributes, self->attribute_count, expr->b ? results : UINT32_MAX, count);
    rw_value **values = RW_ARRAY(&attempt->model->scratch, rw_value *, count);
    node = finish(attempt, node, values);
    if (!check_result_type(self, values[0]) || !check_node(self, node))
        return RW_REFUSED;
    if (expr->b == 1)
        return rw_tensor_datum(values[0]);
    rw_datum *items = rw_items(attempt->model, node->output_count);
    for (size_t i = 0; i < node->output_count; i++)
        items[i] = rw_tensor_datum(values[i]);
    return rw_items_datum(items, node->output_count);
}

void rw_build_undo(rw_attempt *attempt, size_t kept) {
    while (attempt->built.count > kept) {
        const rw_built *last = &attempt->built.items[--attempt->built.count];
        if (last->is_new)
            rw_node_remove(last->node, NULL, NULL);
    }
}
