#include "runtime/io/output.h"

#include <string.h>

#include "runtime/io/file.h"

enum { BUFFER_SIZE = 128 << 10, LARGEST_STEP = 32 << 20 };

rw_output rw_output_to_file(rw_model *model, int descriptor, const char *name, uint64_t total) {
    return (rw_output){.model = model,
                       .name = name,
                       .descriptor = descriptor,
                       .buffer = rw_arena_take(&model->io->work, BUFFER_SIZE, 1),
                       .capacity = BUFFER_SIZE,
                       .total = total};
}

rw_output rw_output_to_memory(rw_model *model, void *memory, size_t size) {
    return (rw_output){
        .model = model, .descriptor = -1, .buffer = memory, .capacity = size, .total = size};
}

static void advance(rw_output *output, uint64_t size) {
    const rw_io *io = output->model->io;
    rw_model_poll(output->model);
    output->done += size;
    if (io->progress)
        io->progress(io->progress_payload, output->done, output->total);
}

static size_t step_of(uint64_t size) {
    return size < LARGEST_STEP ? size : LARGEST_STEP;
}

static void write_all(rw_output *output, const uint8_t *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        int64_t written = rw_os_write(output->descriptor, bytes + done, step_of(size - done));
        if (written < 0)
            rw_fail_file(output->model, "write", output->name);
        done += (size_t)written;
        advance(output, (uint64_t)written);
    }
}

void rw_output_flush(rw_output *output) {
    if (output->descriptor < 0)
        advance(output, output->used);
    else
        write_all(output, output->buffer, output->used);
    output->used = 0;
}

void rw_output_bytes(rw_output *output, const void *bytes, size_t size) {
    if (size > output->capacity - output->used)
        rw_output_flush(output);
    if (size > output->capacity) {
        write_all(output, bytes, size);
    } else if (size) {
        memcpy(output->buffer + output->used, bytes, size);
        output->used += size;
    }
}

// Returns how much the kernel copied by itself. Whatever stops it, reading and writing take over,
// and report the error if there is one.
static uint64_t copy_in_kernel(rw_output *output, const rw_tensor *tensor) {
    if (tensor->file->memory || tensor->size <= output->capacity)
        return 0;
    rw_output_flush(output);
    uint64_t done = 0;
    while (done < tensor->size) {
        int64_t copied =
            rw_os_copy(rw_file_descriptor(output->model, tensor->file), tensor->offset + done,
                       output->descriptor, step_of(tensor->size - done));
        if (copied <= 0)
            break;
        done += (uint64_t)copied;
        advance(output, (uint64_t)copied);
    }
    return done;
}

static void copy_range(rw_output *output, const rw_tensor *tensor) {
    for (uint64_t done = copy_in_kernel(output, tensor); done < tensor->size;) {
        if (output->used == output->capacity)
            rw_output_flush(output);
        size_t room = output->capacity - output->used;
        size_t size = tensor->size - done < room ? tensor->size - done : room;
        rw_file_read(output->model, tensor->file, tensor->offset + done,
                     output->buffer + output->used, size);
        output->used += size;
        done += size;
    }
}

static bool take_piece(void *output, const void *bytes, size_t size) {
    rw_output_bytes(output, bytes, size);
    return true;
}

void rw_output_tensor(rw_output *output, const rw_tensor *tensor) {
    if (tensor->storage == RW_IN_FILE)
        copy_range(output, tensor);
    else
        rw_tensor_stream(output->model, tensor, take_piece, output);
}
