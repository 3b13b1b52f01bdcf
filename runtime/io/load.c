#include "runtime/io/build.h"
#include "runtime/io/file.h"
#include "runtime/io/functions.h"

typedef struct request {
    const char *path; // or else:
    const void *bytes;
    size_t size;
    const char *folder;
} request;

// Backwards, since the last import of a domain is the one that runtimes obey.
static void import_opsets(rw_model *model) {
    const Onnx__ModelProto *proto = model->io->proto;
    if (proto->n_opset_import > RW_MOST_OPSETS)
        rw_fail(&model->trap, RW_ERROR_LIMIT, "the model is past the limit of %d opset imports",
                RW_MOST_OPSETS);
    for (size_t i = proto->n_opset_import; i-- > 0;)
        rw_model_import(model, proto->opset_import[i]->domain, proto->opset_import[i]->version);
}

static const rw_loader loader = {rw_declaration_as_written, rw_constant_node_tensor, rw_io_close};

static bool fill(rw_model *model, const request *from, rw_error *error) {
    if (RW_CAUGHT(&model->trap, error))
        return false;
    rw_io *io = model->io = RW_NEW(&model->arena, rw_io);
    io->work.trap = &model->trap;
    model->loader = &loader;
    if (from->path)
        rw_source_open(model, from->path);
    else
        rw_source_borrow(model, from->bytes, from->size, from->folder);
    io->proto = rw_decode(model);
    rw_arena_free(&io->work); // the skeleton's memory can now serve the IR

    model->ir_version = io->proto->ir_version;
    import_opsets(model);
    rw_functions_load(model);
    rw_build_main_graph(model);
    for (size_t i = 0; i < model->ops.count; i++)
        rw_set_add(&io->loaded_domains, &model->arena, model->ops.items[i]->domain);
    rw_arena_free(&model->scratch);
    rw_arena_free(&io->work);
    rw_model_sort(model);
    return true;
}

// If a save replaces the model meanwhile, the data that was found may not be this graph's.
static rw_model *load(const request *from, rw_error *error) {
    enum { ATTEMPTS = 8 };
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        rw_model *model = rw_model_new();
        if (!model) {
            rw_error_set(error, RW_ERROR_MEMORY, "out of memory");
            return NULL;
        }
        bool filled = fill(model, from, error);
        bool is_stale =
            (!filled || model->io->data_files.count) && rw_source_is_replaced(model->io);
        if (filled && !is_stale)
            return model;
        rw_model_free(model);
        if (!is_stale)
            return NULL;
    }
    rw_error_set(error, RW_ERROR_FILE, "%s keeps being replaced while it is loaded", from->path);
    return NULL;
}

rw_model *rw_model_load(const char *path, rw_error *error) {
    return load(&(request){.path = path}, error);
}

rw_model *rw_model_load_memory(const void *bytes, size_t size, const char *folder,
                               rw_error *error) {
    return load(&(request){.bytes = bytes, .size = size, .folder = folder}, error);
}
