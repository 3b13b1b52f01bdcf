// The opset imports and local functions that a saved model needs.
#include "runtime/io/export.h"
#include "runtime/io/functions.h"

enum { USUAL_OPSET = 11 }; // of a model that had none

rw_needs rw_needs_new(rw_model *model) {
    rw_io *io = model->io;
    return (rw_needs){.model = model, .functions = RW_ARRAY(&io->work, bool, io->functions.count)};
}

// Runtimes differ in the overload that they run, so all are kept.
void rw_need_node(rw_needs *needs, const Onnx__NodeProto *node) {
    rw_arena *arena = &needs->model->io->work;
    rw_set_add(&needs->domains, arena, rw_domain_of(node->domain));
    const rw_function *function = rw_function_overloads(needs->model, node);
    for (; function && !needs->functions[function->index]; function = function->next_overload) {
        if (function->is_dropped)
            continue;
        needs->functions[function->index] = true;
        RW_PUSH(arena, &needs->bodies, function->proto);
    }
}

static void need_if_node(void *needs, ProtobufCMessage *message) {
    const Onnx__NodeProto *node = RW_AS(Onnx__NodeProto, node_proto, message);
    if (node)
        rw_need_node(needs, node);
}

void rw_need_nodes_in(rw_needs *needs, ProtobufCMessage *message) {
    rw_message_walk(message, need_if_node, needs);
}

static void export_functions(rw_needs *needs, Onnx__ModelProto *proto) {
    rw_io *io = needs->model->io;
    for (size_t i = 0; i < io->definitions.count; i++)
        RW_PUSH(&io->work, &needs->bodies, io->definitions.items[i].proto);
    for (size_t i = 0; i < needs->bodies.count; i++) // which grows as calls are found
        rw_need_nodes_in(needs, &needs->bodies.items[i]->base);
    proto->functions = RW_ARRAY(&io->work, Onnx__FunctionProto *, needs->bodies.count);
    proto->n_functions = 0;
    for (size_t i = 0; i < io->proto->n_functions; i++)
        if (needs->functions[i])
            proto->functions[proto->n_functions++] = io->proto->functions[i];
    for (size_t i = 0; i < io->definitions.count; i++)
        proto->functions[proto->n_functions++] = io->definitions.items[i].proto;
}

static Onnx__OperatorSetIdProto *new_import(rw_arena *arena, rw_opset opset) {
    Onnx__OperatorSetIdProto *import = RW_NEW(arena, Onnx__OperatorSetIdProto);
    onnx__operator_set_id_proto__init(import);
    import->domain = (char *)opset.domain;
    import->has_version = true;
    import->version = opset.version;
    return import;
}

static void export_imports(const rw_needs *needs, Onnx__ModelProto *proto) {
    const rw_model *model = needs->model;
    rw_io *io = model->io;
    RW_VECTOR(Onnx__OperatorSetIdProto *) imports = {0};
    rw_map imported = {0};
    for (size_t i = 0; i < io->proto->n_opset_import; i++) {
        const char *domain = rw_domain_of(io->proto->opset_import[i]->domain);
        if (*domain && rw_set_has(&io->loaded_domains, domain) &&
            !rw_set_has(&needs->domains, domain))
            continue;
        RW_PUSH(&io->work, &imports, io->proto->opset_import[i]);
        rw_set_add(&imported, &io->work, domain);
    }
    for (size_t i = 0; i < model->opsets.count; i++) {
        rw_opset opset = model->opsets.items[i];
        if (rw_set_has(&needs->domains, opset.domain) &&
            rw_set_add(&imported, &io->work, opset.domain))
            RW_PUSH(&io->work, &imports, new_import(&io->work, opset));
    }
    // A model of custom operators alone may have gained an Identity, or lost its only import.
    if (!rw_set_has(&imported, "") && (rw_set_has(&needs->domains, "") || !imports.count) &&
        model->ir_version >= 3)
        RW_PUSH(&io->work, &imports, new_import(&io->work, (rw_opset){"", USUAL_OPSET}));
    proto->opset_import = imports.items;
    proto->n_opset_import = imports.count;
}

void rw_needs_export(rw_needs *needs, Onnx__ModelProto *proto) {
    for (size_t i = 0; i < proto->n_training_info; i++)
        rw_need_nodes_in(needs, &proto->training_info[i]->base);
    export_functions(needs, proto);
    export_imports(needs, proto);
}
