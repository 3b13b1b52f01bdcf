// A private operator that replaces something inherits its facts. One that was loaded, or written in
// an example, has nothing to inherit from: its body is built for its facts, and taken away again.
#include "runtime/engine/attempt/attempt.h"

enum { DEEPEST_BODY = 4 };

static rw_candidate find_body(const rw_plan *plan, const rw_op *op) {
    for (size_t i = 0; i < plan->rules.count; i++) {
        rw_rule *rule = plan->rules.items[i];
        if (!(rule->table->flags & RW_RULE_EXPANSION))
            continue;
        const rw_pack *tables = rule->pack->tables;
        const rw_table_form *form = &tables->forms[rule->table->forms.first];
        if (rule->pack->ops[tables->indices[form->roots.first]].op == op)
            return (rw_candidate){rule, form, 1};
    }
    return (rw_candidate){0};
}

void rw_infer_from_body(const rw_attempt *outer, rw_node *node) {
    rw_candidate body = find_body(outer->plan, node->op);
    if (!body.rule || outer->sketching == DEEPEST_BODY)
        return;
    rw_attempt sketch;
    rw_attempt_init(&sketch, outer->editor, outer->plan, outer->options);
    sketch.tracing = NULL;
    sketch.sketching = outer->sketching + 1;
    rw_attempt_run(&sketch, &body, node);
}
