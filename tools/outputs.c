// Keeps a command from writing over what it reads, or writing one file twice.
#include "support/output.h"
#include "support/path.h"
#include "tools/command.h"

static bool is_rule_file(const struct session *session, const char *path) {
    if (!session->user_pack)
        return false;
    for (const char *const *read = rw_compiler_files_read(session->compiler); *read; read++)
        if (is_same_file(path, *read))
            return true;
    return false;
}

static bool is_model_file(const rw_model *model, const char *path) {
    const char *read = NULL;
    for (size_t i = 0; (read = rw_model_file(model, i)); i++)
        if (is_same_file(path, read))
            return true;
    return false;
}

static const char *find_clash(struct session *session, const char *model, const char *const *others,
                              size_t count) {
    // A save looks after the model's own files.
    RW_VECTOR(const char *) written = {0};
    if (model) {
        RW_PUSH(&session->arena, &written, model);
        for (int i = 0; i < RW_DATA_NAMES; i++)
            RW_PUSH(&session->arena, &written, rw_path_of_data(&session->arena, model, i));
    }
    for (size_t i = 0; i < count; i++) {
        bool clashes = is_model_file(session->model, others[i]);
        for (size_t j = 0; j < written.count; j++)
            clashes |= is_same_file(others[i], written.items[j]);
        if (clashes)
            return others[i];
        RW_PUSH(&session->arena, &written, others[i]);
    }
    for (size_t i = 0; i < written.count; i++)
        if (is_rule_file(session, written.items[i]))
            return written.items[i];
    return NULL;
}

bool check_outputs(struct session *session, const char *model, const char *const *others,
                   size_t count) {
    const char *clash = find_clash(session, model, others, count);
    if (clash)
        fail_usage(session, "%s is already a file of this run, and would be overwritten", clash);
    return !clash;
}
