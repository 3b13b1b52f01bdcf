#include "runtime/io/file.h"

#include <errno.h>
#include <string.h>

void rw_fail_file(rw_model *model, const char *verb, const char *path) {
    rw_fail(&model->trap, RW_ERROR_FILE, "cannot %s %s: %s", verb, path, RW_REASON(errno));
}

// ---- Reading

static rw_file *new_file(rw_arena *arena, const char *name) {
    rw_file *file = RW_NEW(arena, rw_file);
    file->name = name;
    file->descriptor = -1;
    return file;
}

rw_file *rw_file_in_memory(rw_arena *arena, const void *bytes, size_t size) {
    rw_file *file = new_file(arena, "the model");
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

// A model can have more data files than a process can have descriptors.
int rw_file_descriptor(rw_model *model, rw_file *file) {
    if (file->descriptor >= 0)
        return file->descriptor;
    rw_file **slot = &model->io->open_files[model->io->open_count++ % RW_OPEN_FILES];
    if (*slot && !(*slot)->kept_open)
        close_file(*slot);
    *slot = file;
    file->descriptor = rw_os_open(file->name, RW_OS_READ_RESOLVED);
    if (file->descriptor < 0)
        rw_fail_file(model, "open the external data", file->name);
    rw_os_status status;
    if (!rw_os_file_status(file->descriptor, &status) || !rw_os_same_file(&status, &file->status)) {
        close_file(file);
        fail_changed(model, file);
    }
    return file->descriptor;
}

void rw_file_keep_open(rw_model *model, rw_file *file) {
    rw_file_descriptor(model, file);
    file->kept_open = true;
}

void rw_file_read(rw_model *model, rw_file *file, uint64_t offset, void *buffer, size_t size) {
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
    for (size_t i = 0; i < RW_OPEN_FILES; i++)
        close_file(io->open_files[i]);
    rw_arena_free(&io->work);
}

// ---- The model's own file

// A pipe can be read only once, so it is copied to an unnamed file, which needs no address space.
static void spool(rw_model *model, rw_file *stream) {
    enum { PIECE = 1 << 16 };
    rw_io *io = model->io;
    rw_file *copy = new_file(&model->arena, stream->name);
    io->open_files[0] = stream; // so that a failure closes it
    io->source = copy;
    copy->descriptor = rw_os_create_scratch();
    if (copy->descriptor < 0)
        rw_fail_file(model, "buffer", stream->name);
    void *piece = rw_arena_take(&io->work, PIECE, 1);
    for (int64_t got; (got = rw_os_read(stream->descriptor, piece, PIECE)) != 0;) {
        if (got < 0 || rw_os_write(copy->descriptor, piece, (size_t)got) != got)
            rw_fail_file(model, got < 0 ? "read" : "buffer", stream->name);
        copy->size += (uint64_t)got;
        if (copy->size > RW_LARGEST_MESSAGE)
            rw_fail(&model->trap, RW_ERROR_LIMIT, "%s is past protobuf's limit of 2 GB",
                    stream->name);
    }
    close_file(stream);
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
    rw_file *file = new_file(&model->arena, rw_arena_string(&model->arena, path, strlen(path)));
    model->io->source = file;
    file->descriptor = rw_os_open(path, RW_OS_READ);
    if (file->descriptor < 0 || !rw_os_file_status(file->descriptor, &file->status))
        rw_fail_file(model, "open", path);
    if (file->status.kind == RW_OS_PIPE) {
        spool(model, file);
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

// ---- External data

static const char *resolve_location(rw_model *model, const char *location) {
    rw_io *io = model->io;
    if (!io->folder)
        rw_fail(&model->trap, RW_ERROR_FILE,
                "the external data \"%s\" cannot be found: a model from a pipe or from memory has "
                "no folder",
                location);
    if (rw_path_climbs_out(location))
        rw_fail(&model->trap, RW_ERROR_MODEL,
                "the external data \"%s\" is outside the model's folder", location);
    const char *beside_link = rw_path_join(&io->work, io->folder, location);
    const char *beside_file = rw_path_join(&io->work, io->real_folder, location);
    const char *path = rw_path_resolve(&model->arena, beside_link);
    if (!path && errno == ENOENT)
        path = rw_path_resolve(&model->arena, beside_file);
    if (!path && errno == ENOENT)
        rw_fail(&model->trap, RW_ERROR_FILE, "the external data %s is missing", beside_link);
    if (!path)
        rw_fail_file(model, "open the external data", beside_link);
    if (!rw_path_is_inside(path, io->folder) && !rw_path_is_inside(path, io->real_folder))
        rw_fail(&model->trap, RW_ERROR_MODEL,
                "the external data \"%s\" leads outside the model's folder, to %s", location, path);
    return path;
}

static rw_file *file_at(rw_model *model, const char *path) {
    rw_io *io = model->io;
    rw_file *file = rw_map_find_named(&io->data_file_names, path);
    if (file)
        return file;
    file = new_file(&model->arena, path);
    if (!rw_os_path_status(path, &file->status))
        rw_fail_file(model, "open the external data", path);
    if (file->status.kind != RW_OS_FILE)
        rw_fail(&model->trap, RW_ERROR_FILE, "the external data %s is not a regular file", path);
    file->size = file->status.size;
    RW_PUSH(&model->arena, &io->data_files, file);
    rw_map_add_named(&io->data_file_names, &model->arena, file);
    return file;
}

rw_file *rw_data_file(rw_model *model, const char *location) {
    typedef struct known_location {
        const char *name;
        rw_file *file;
    } known_location;
    known_location *known = rw_map_find_named(&model->io->locations, location);
    if (!known) {
        known = RW_NEW(&model->arena, known_location);
        *known = (known_location){location, file_at(model, resolve_location(model, location))};
        rw_map_add_named(&model->io->locations, &model->arena, known);
    }
    return known->file;
}
