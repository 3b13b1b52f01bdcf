// From an external tensor's `location` to its file. A model must not be able to make Rewire copy
// any file that the user can read, so the places where that file may be are few.
#include <errno.h>
#include <string.h>

#include "runtime/io/file.h"

// In a Hugging Face cache, a file under CACHE/KIND--NAME/snapshots links into that repository's
// blobs, and from there may link on into those that the whole cache shares.
static bool is_in_hub_store(rw_arena *arena, const char *path, const char *folder) {
    for (const char *inner = folder; *rw_path_name(inner);) {
        const char *outer = rw_path_folder(arena, inner);
        if (strcmp(rw_path_name(inner), "snapshots") == 0 && strstr(rw_path_name(outer), "--"))
            return rw_path_is_inside(path, rw_path_join(arena, outer, "blobs")) ||
                   rw_path_is_inside(path,
                                     rw_path_join(arena, rw_path_folder(arena, outer), "blobs"));
        inner = outer;
    }
    return false;
}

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
    if (!rw_path_is_inside(path, io->folder) && !rw_path_is_inside(path, io->real_folder) &&
        !is_in_hub_store(&io->work, path, io->folder))
        rw_fail(&model->trap, RW_ERROR_MODEL,
                "the external data \"%s\" leads outside the model's folder, to %s", location, path);
    return path;
}

static rw_file *file_at(rw_model *model, const char *path) {
    rw_io *io = model->io;
    rw_file *file = rw_map_find_named(&io->data_file_names, path);
    if (file)
        return file;
    file = rw_file_new(&model->arena, path);
    if (!rw_os_path_status(path, &file->status))
        rw_fail_file(model, "open the external data", path);
    if (file->status.kind != RW_OS_FILE)
        rw_fail(&model->trap, RW_ERROR_FILE, "the external data %s is not a regular file", path);
    file->size = file->status.size;
    RW_PUSH(&model->arena, &io->data_files, file);
    // A model that Rewire saved has one, which another save may remove before this one reads it.
    if (io->data_files.count == 1)
        rw_file_try_to_keep_open(file);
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

rw_file *rw_data_file_at(const rw_model *model, const char *path) {
    rw_os_status status;
    if (!model->io->data_files.count || !rw_os_path_status(path, &status))
        return NULL;
    for (size_t i = 0; i < model->io->data_files.count; i++)
        if (rw_os_same_file(&model->io->data_files.items[i]->status, &status))
            return model->io->data_files.items[i];
    return NULL;
}
