#include <inttypes.h>
#include <stdlib.h>

#include "runtime/io/encode.h"
#include "runtime/io/export.h"
#include "runtime/io/file.h"
#include "runtime/io/replace.h"

// One save, with all that has to be released after it.
typedef struct saver {
    rw_model *model;
    const char *path; // NULL for memory
    rw_file *skeleton;
    rw_replacement replacement;
    int stream;
    void *memory;
    size_t size;
} saver;

static rw_layout lay_out_inline(saver *self, const char *destination) {
    rw_layout layout = rw_lay_out(self->model, self->skeleton, RW_ALL_INLINE, NULL);
    if (layout.message.size > RW_LARGEST_MESSAGE)
        rw_fail(&self->model->trap, RW_ERROR_LIMIT,
                "the model's %" PRIu64 " bytes are past protobuf's limit of 2 GB, and %s cannot "
                "have external data: save it to a file",
                layout.message.size, destination);
    return layout;
}

static void save_to_memory(saver *self) {
    rw_layout layout = lay_out_inline(self, "memory");
    self->size = layout.message.size;
    self->memory = malloc(self->size);
    if (!self->memory)
        rw_fail_memory(&self->model->trap);
    rw_output output = rw_output_to_memory(self->model, self->memory, self->size);
    rw_write_message(&layout, &output);
}

static void save_to_stream(saver *self) {
    rw_layout layout = lay_out_inline(self, "a pipe");
    self->stream = rw_os_open(self->path, RW_OS_APPEND);
    if (self->stream < 0)
        rw_fail_file(self->model, "write", self->path);
    rw_output output =
        rw_output_to_file(self->model, self->stream, self->path, layout.message.size);
    rw_write_message(&layout, &output);
}

static void save_to_file(saver *self) {
    rw_model *model = self->model;
    rw_replacement *files = &self->replacement;
    rw_replacement_begin(model, files, self->path);

    // Sized with the longest name that the data can get, so that any other fits too.
    const char *longest = rw_path_name(files->data_names[RW_DATA_NAMES - 1].path);
    rw_placement placement = RW_AS_LOADED;
    rw_layout layout = rw_lay_out(model, self->skeleton, placement, longest);
    if (layout.message.size > RW_LARGEST_MESSAGE)
        layout = rw_lay_out(model, self->skeleton, placement = RW_LARGE_EXTERNAL, longest);
    if (layout.message.size > RW_LARGEST_MESSAGE)
        rw_fail(&model->trap, RW_ERROR_LIMIT,
                "the model is past protobuf's limit of 2 GB even with external data");

    if (layout.externals.count) {
        rw_replacement_add_data(model, files);
        rw_output data = rw_output_to_file(model, files->data.descriptor, files->data.path,
                                           layout.data_size + layout.message.size);
        rw_write_external_data(&layout, &data);
        rw_replacement_name_data(model, files);
        layout = rw_lay_out(model, self->skeleton, placement, rw_path_name(files->data_path));
    }
    rw_output output = rw_output_to_file(model, files->model.descriptor, self->path,
                                         layout.data_size + layout.message.size);
    output.done = layout.data_size;
    rw_write_message(&layout, &output);
    rw_replacement_commit(model, files);
}

// What is not a regular file, or is only a name for a descriptor, cannot be replaced.
static bool is_stream(rw_model *model, const char *path) {
    rw_os_status status;
    const char *entry = rw_path_entry(&model->io->work, path);
    return rw_os_names_descriptor(entry ? entry : path) ||
           (rw_os_path_status(path, &status) && status.kind != RW_OS_FILE);
}

static bool attempt(saver *self, rw_error *error) {
    if (RW_CAUGHT(&self->model->trap, error))
        return false;
    rw_model *model = self->model;
    if (self->path && rw_data_file_at(model, self->path))
        rw_fail(&model->trap, RW_ERROR_FILE, "cannot write %s: it is the model's external data",
                self->path);
    if (model->edited)
        rw_model_sort(model);
    self->skeleton = rw_pack_skeleton(model, model->edited ? rw_export(model) : model->io->proto);
    if (!self->path)
        save_to_memory(self);
    else if (is_stream(model, self->path))
        save_to_stream(self);
    else
        save_to_file(self);
    return true;
}

static bool save(saver *self, rw_error *error) {
    rw_model *model = self->model;
    if (model->broken) {
        rw_error_set(error, RW_ERROR_ARGUMENT,
                     "the model cannot be saved, because an error interrupted its rewriting");
        return false;
    }
    self->replacement = RW_NO_REPLACEMENT;
    self->stream = -1;
    rw_arena_mark scratch = model->scratch;
    size_t payload_count = model->io->payloads.count;
    bool saved = attempt(self, error);
    rw_replacement_end(&self->replacement);
    if (self->stream >= 0)
        rw_os_close(self->stream);
    model->io->payloads.count = payload_count;
    rw_arena_free(&model->io->work);
    rw_arena_rewind(&model->scratch, scratch);
    return saved;
}

bool rw_model_save(rw_model *model, const char *path, rw_error *error) {
    return save(&(saver){.model = model, .path = path}, error);
}

void *rw_model_save_memory(rw_model *model, size_t *size, rw_error *error) {
    saver self = {.model = model};
    if (!save(&self, error)) {
        free(self.memory);
        return NULL;
    }
    *size = self.size;
    return self.memory;
}

void rw_free(void *memory) {
    free(memory);
}

void rw_model_set_progress(rw_model *model, rw_progress *progress, void *payload) {
    model->io->progress = progress;
    model->io->progress_payload = payload;
}
