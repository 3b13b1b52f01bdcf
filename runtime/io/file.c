#include "runtime/io/file.h"

#include <errno.h>
#include <string.h>

void rw_fail_file(rw_model *model, const char *verb, const char *path) {
    rw_fail(&model->trap, RW_ERROR_FILE, "cannot %s %s: %s", verb, path, RW_REASON(errno));
}

// ---- Reading

rw_file *rw_file_new(rw_arena *arena, const char *name) {
    rw_file *file = RW_NEW(arena, rw_file);
    file->name = name;
    file->descriptor = -1;
    return file;
}

rw_file *rw_file_in_memory(rw_arena *arena, const void *bytes, size_t size) {
    rw_file *file = rw_file_new(arena, "the model");
    file->memory = bytes;
    file->size = size;
    return file;
}

static void close_file(rw_file *file) {
    if (file && file->descriptor >= 0) {
        rw_os_close(file->descriptor);
        file->descriptor = -1;
    }
}

static _Noreturn void fail_changed(rw_model *model, const rw_file *file) {
    rw_fail(&model->trap, RW_ERROR_FILE, "%s has changed since the model was loaded", file->name);
}

static bool open_unchanged(rw_file *file) {
    file->descriptor = rw_os_open(file->name, RW_OS_READ_RESOLVED);
    if (file->descriptor < 0)
        return false;
    rw_os_status status;
    if (rw_os_file_status(file->descriptor, &status) && rw_os_same_file(&status, &file->status))
        return true;
    close_file(file);
    errno = 0;
    return false;
}

// A model can have more data files than a process can have descriptors.
int rw_file_descriptor(rw_model *model, rw_file *file) {
    if (file->descriptor >= 0)
        return file->descriptor;
    rw_file **slot = &model->io->open_files[model->io->open_count++ % RW_OPEN_FILES];
    if (*slot && !(*slot)->kept_open)
        close_file(*slot);
    *slot = file;
    if (open_unchanged(file))
        return file->descriptor;
    if (errno)
        rw_fail_file(model, "open the external data", file->name);
    fail_changed(model, file);
}

void rw_file_try_to_keep_open(rw_file *file) {
    file->kept_open = file->descriptor >= 0 || open_unchanged(file);
}

void rw_file_keep_open(rw_model *model, rw_file *file) {
    rw_file_descriptor(model, file);
    file->kept_open = true;
}

void rw_file_read(rw_model *model, rw_file *file, uint64_t offset, void *buffer, size_t size) {
    rw_model_poll(model);
    if (offset > file->size || size > file->size - offset)
        fail_changed(model, file);
    if (file->memory) {
        memcpy(buffer, file->memory + offset, size);
        return;
    }
    int descriptor = rw_file_descriptor(model, file);
    for (size_t done = 0; done < size;) {
        int64_t got = rw_os_read_at(descriptor, (char *)buffer + done, size - done, offset + done);
        if (got == 0)
            fail_changed(model, file);
        if (got < 0)
            rw_fail_file(model, "read", file->name);
        done += (size_t)got;
    }
}

void rw_io_close(rw_io *io) {
    if (!io)
        return;
    close_file(io->source);
    for (size_t i = 0; i < io->data_files.count; i++)
        close_file(io->data_files.items[i]);
    close_file(io->spool);
    rw_arena_free(&io->work);
}

// ---- The model's own file

static bool write_whole(int descriptor, const char *bytes, size_t size) {
    for (int64_t written = 0; size; bytes += written, size -= (size_t)written)
        if ((written = rw_os_write(descriptor, bytes, size)) < 0)
            return false;
    return true;
}

// The copy has no name, and needs no address space.
void rw_source_detach(rw_model *model) {
    enum { PIECE = 1 << 16 };
    rw_io *io = model->io;
    rw_file *source = io->source;
    close_file(io->spool);
    rw_file *copy = io->spool = rw_file_new(&model->arena, source->name);
    copy->descriptor = rw_os_create_scratch();
    if (copy->descriptor < 0)
        rw_fail_file(model, "buffer", source->name);
    void *piece = rw_arena_take(&io->work, PIECE, 1);
    for (int64_t got = 1; got > 0; copy->size += (uint64_t)got) {
        if (source->status.kind == RW_OS_PIPE && copy->size > RW_LARGEST_MESSAGE)
            rw_fail(&model->trap, RW_ERROR_LIMIT, "%s is past protobuf's limit of 2 GB",
                    source->name);
        got = source->status.kind == RW_OS_PIPE
                  ? rw_os_read(source->descriptor, piece, PIECE)
                  : rw_os_read_at(source->descriptor, piece, PIECE, copy->size);
        if (got < 0 || !write_whole(copy->descriptor, piece, (size_t)got))
            rw_fail_file(model, got < 0 ? "read" : "buffer", source->name);
    }
    close_file(source);
    *source = *copy;
    io->spool = NULL;
}

bool rw_source_is_replaced(const rw_io *io) {
    rw_os_status now;
    return io && io->path && rw_os_path_status(io->path, &now) &&
           !rw_os_same_file(&now, &io->source->status);
}

static void find_folders(rw_model *model, const char *path) {
    rw_io *io = model->io;
    rw_arena *arena = &model->arena;
    const char *entry = rw_path_entry(arena, path), *real_path = rw_path_resolve(arena, path);
    if (!entry || !real_path) // a descriptor of a file that has no name
        return;
    io->path = rw_os_names_descriptor(entry) ? real_path : entry;
    io->real_path = real_path;
    io->folder = rw_path_folder(arena, io->path);
    io->real_folder = rw_path_folder(arena, real_path);
}

void rw_source_open(rw_model *model, const char *path) {
    rw_file *file = rw_file_new(&model->arena, rw_arena_string(&model->arena, path, strlen(path)));
    model->io->source = file;
    file->descriptor = rw_os_open(path, RW_OS_READ);
    if (file->descriptor < 0 || !rw_os_file_status(file->descriptor, &file->status))
        rw_fail_file(model, "open", path);
    if (file->status.kind == RW_OS_PIPE) {
        rw_source_detach(model); // a pipe can be read only once
    } else if (file->status.kind == RW_OS_FILE) {
        file->size = file->status.size;
        find_folders(model, path);
    } else {
        rw_fail(&model->trap, RW_ERROR_FILE, "%s is a %s, not a model file", path,
                file->status.kind == RW_OS_FOLDER ? "directory" : "device");
    }
}

void rw_source_borrow(rw_model *model, const void *bytes, size_t size, const char *folder) {
    rw_io *io = model->io;
    io->source = rw_file_in_memory(&model->arena, bytes, size);
    if (!folder)
        return;
    io->folder = io->real_folder = rw_path_resolve(&model->arena, *folder ? folder : ".");
    if (!io->folder)
        rw_fail_file(model, "open the folder", folder);
}

const char *rw_model_file(const rw_model *model, size_t index) {
    const rw_io *io = model->io;
    if (!io)
        return NULL;
    if (io->real_path && index-- == 0)
        return io->real_path;
    return index < io->data_files.count ? io->data_files.items[index]->name : NULL;
}
