// Tools that go on to quantize or convert a model infer its types with ONNX's own schemas, and lose
// them at the first operator that the standard does not have. Its results are therefore declared.
#include <string.h>

#include "runtime/engine/interface/interface.h"
#include "runtime/engine/plan/operators.h"
#include "runtime/engine/plan/plan.h"

// The facts of an operator that nothing declares are only what the model says of it already.
static bool is_foreign(const rw_op *op) {
    const rw_bound_op *declared = op->rules ? op->rules->declaration : NULL;
    if (!*op->domain || strcmp(op->domain, "ai.onnx.ml") == 0)
        return declared && declared->matching->target != RW_NO_INDEX;
    return declared || op->code != RW_OP_UNKNOWN;
}

static void declare_results(void *context, rw_node *node) {
    (void)context;
    if (!is_foreign(node->op))
        return;
    for (size_t i = 0; i < node->output_count; i++) {
        rw_value *value = node->outputs[i];
        if (!value)
            continue;
        // Saving clears a size of the model's own that the facts do not confirm.
        rw_declaration declared = rw_value_declaration(value);
        rw_declaration best = rw_best_declaration(value, &declared);
        rw_declare_value(value, &best);
    }
}

void rw_declare_foreign_results(rw_model *model) {
    rw_graph_walk(model->graph, declare_results, NULL);
}
