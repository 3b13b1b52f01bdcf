#include "runtime/io/opsets.h"

#include "runtime/io/build.h"
#include "runtime/io/functions.h"

static void set_imports(Onnx__OperatorSetIdProto **imports, size_t count, int64_t opset) {
    for (size_t i = 0; i < count; i++)
        if (!*rw_domain_of(imports[i]->domain))
            imports[i]->version = opset;
}

void rw_set_opset(rw_model *model, int64_t opset) {
    Onnx__ModelProto *proto = model->io->proto;
    model->opset = opset;
    for (size_t i = 0; i < model->opsets.count; i++)
        if (!*model->opsets.items[i].domain)
            model->opsets.items[i].version = opset;
    set_imports(proto->opset_import, proto->n_opset_import, opset);
    for (size_t i = 0; i < proto->n_functions; i++)
        set_imports(proto->functions[i]->opset_import, proto->functions[i]->n_opset_import, opset);
}

void rw_suit_ir_version(rw_model *model) {
    enum { FIRST_IR = 4 };
    static const int64_t first_opsets[] = {9, 10, 11, 12, 15, 19, 21, 23, 24, 25, 28};
    for (size_t i = 0; i < RW_COUNT(first_opsets) && first_opsets[i] <= model->opset; i++)
        if (model->ir_version < FIRST_IR + (int64_t)i)
            model->io->proto->ir_version = model->ir_version = FIRST_IR + (int64_t)i;
}

// ---- What cannot be edited

typedef struct walker {
    rw_model *model;
    rw_sealed_visitor *visit;
    void *context;
    rw_node *holder;
    bool *seen; // by function
} walker;

static void visit_message(void *context, ProtobufCMessage *message);

// Loading bounds the depth of calls.
static void visit_callees(walker *self, const Onnx__NodeProto *node) {
    const rw_function *function = rw_function_overloads(self->model, node);
    for (; function; function = function->next_overload) {
        if (!self->seen[function->index]) {
            self->seen[function->index] = true;
            rw_message_walk(&function->proto->base, visit_message, self);
        }
    }
}

static void visit_message(void *context, ProtobufCMessage *message) {
    walker *self = context;
    const Onnx__NodeProto *node = RW_AS(Onnx__NodeProto, node_proto, message);
    if (!node)
        return;
    if (!*rw_domain_of(node->domain))
        self->visit(self->context, self->holder,
                    rw_model_op(self->model, "", rw_or_empty(node->op_type)));
    visit_callees(self, node);
}

static void visit_holder(void *context, rw_node *node) {
    walker *self = context;
    if (!node->proto)
        return;
    self->holder = node;
    visit_callees(self, node->proto);
    for (size_t i = 0; i < node->proto->n_attribute; i++)
        if (rw_has_opaque_graphs(node->proto->attribute[i]))
            rw_message_walk(&node->proto->attribute[i]->base, visit_message, self);
}

void rw_walk_sealed_operators(rw_model *model, rw_sealed_visitor *visit, void *context) {
    walker self = {model, visit, context,
                   .seen = RW_ARRAY(&model->arena, bool, model->io->proto->n_functions)};
    rw_graph_walk(model->graph, visit_holder, &self);
}
