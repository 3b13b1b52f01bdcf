// Tensors whose bytes stay in a file.
#include "runtime/io/io.h"

static bool stream_range(rw_model *model, const rw_tensor *tensor, rw_tensor_sink *sink,
                         void *context) {
    enum { PIECE = 3 << 16 }; // a multiple of every element's width
    rw_arena_mark mark = model->scratch;
    void *buffer = rw_arena_take(&model->scratch, tensor->size < PIECE ? tensor->size : PIECE, 1);
    bool going = true;
    for (size_t done = 0; going && done < tensor->size; done += PIECE) {
        size_t size = tensor->size - done < PIECE ? tensor->size - done : PIECE;
        rw_file_read(model, tensor->file, tensor->offset + done, buffer, size);
        going = sink(context, buffer, size);
    }
    rw_arena_rewind(&model->scratch, mark);
    return going;
}

static void read_range(rw_model *model, const rw_tensor *tensor, void *bytes) {
    rw_file_read(model, tensor->file, tensor->offset, bytes, tensor->size);
}

static uint64_t hash_range(const rw_tensor *tensor) {
    return rw_hash_mix((uintptr_t)tensor->file, tensor->offset);
}

static bool same_range(const rw_tensor *a, const rw_tensor *b) {
    return a->file == b->file && a->offset == b->offset;
}

const rw_backing rw_file_backing = {stream_range, read_range, hash_range, same_range};
