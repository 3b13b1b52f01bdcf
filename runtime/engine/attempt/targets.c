// What a target's conditions say while rules run: whether it lowers an operator, and whether a new
// node is within its limits.
#include "runtime/engine/attempt/declared.h"
#include "runtime/engine/attempt/evaluate.h"
#include "runtime/engine/attempt/match.h"
#include "runtime/engine/attempt/tracing.h"
#include "runtime/print/print.h"

static bool lowering_holds(const rw_attempt *outer, rw_bound_clause lowering) {
    if (lowering.table->b == RW_NO_INDEX)
        return true;
    rw_arena_mark mark = outer->model->scratch;
    rw_attempt aside =
        rw_attempt_aside(outer, lowering.pack, &(rw_table_form){.slot_count = lowering.table->c});
    rw_datum holds = rw_evaluate(&aside, lowering.table->b);
    rw_arena_rewind(&outer->model->scratch, mark);
    return holds.kind == RW_DATUM_BOOL && holds.truth;
}

bool rw_is_lowered(const rw_attempt *attempt, const rw_op *op) {
    for (size_t i = 0; i < op->rules->lowerings.count; i++)
        if (lowering_holds(attempt, op->rules->lowerings.items[i]))
            return true;
    return false;
}

static bool binds(const rw_attempt *attempt, const rw_op_rules *rules, rw_bound_clause limit) {
    // A target that lowers an operator in its own way is not held to its ancestors' kernels.
    if (rules->lowerings.count && limit.distance > rules->lowerings.items[0].distance)
        return false;
    return !(limit.table->flags & RW_CLAUSE_SHIPPED) ||
           attempt->rule->table->flags & RW_RULE_SHIPPED ||
           rw_lineage_limits_all(&attempt->plan->lineage);
}

static rw_truth is_breached(const rw_attempt *outer, rw_bound_clause limit, rw_node *node) {
    rw_arena_mark mark = outer->model->scratch;
    rw_attempt aside =
        rw_attempt_aside(outer, limit.pack, &limit.pack->tables->forms[limit.table->a]);
    rw_truth breached = rw_attempt_matches(&aside, node);
    rw_arena_rewind(&outer->model->scratch, mark);
    return breached;
}

static void report_breach(rw_attempt *attempt, rw_bound_clause limit, const rw_node *node,
                          rw_index span) {
    rw_miss *miss = rw_miss_at(attempt, RW_CAUSE_TARGET, span);
    if (!miss)
        return;
    const rw_pack *tables = limit.pack->tables;
    const rw_table_span *at = &tables->spans[limit.table->span];
    miss->message = limit.table->b == RW_NO_INDEX ? NULL : tables->strings[limit.table->b];
    rw_print_op(&miss->expected, node->op);
    rw_text_format(&miss->expected, " within the limit at %s:%u", tables->strings[at->file],
                   at->line);
    rw_trace_print_target(&miss->found, attempt);
}

bool rw_is_within_limits(rw_attempt *attempt, rw_node *node, rw_index span) {
    const rw_op_rules *rules = node->op->rules;
    if (attempt->pack == attempt->pack->neutral || attempt->folding)
        return true;
    for (size_t i = 0; i < rules->limits.count; i++) {
        rw_bound_clause limit = rules->limits.items[i];
        if (binds(attempt, rules, limit) && is_breached(attempt, limit, node) != RW_FALSE) {
            report_breach(attempt, limit, node, span);
            return false;
        }
    }
    return true;
}
