// Saving a result: with progress on a terminal, and for --verify, first where it harms nothing.
#include <stdlib.h>

#include "support/os.h"
#include "support/path.h"
#include "tools/optimize.h"
#include "tools/python.h"

// A save is long if it is this large, or has taken this many nanoseconds.
enum { LONG_SIZE = 256 << 20, LONG_TIME = 500 * 1000 * 1000 };

struct progress {
    uint64_t start, total;
    bool on_terminal;
    int shown; // the percentage; -1 if there is none
};

static void show_progress(void *payload, uint64_t done, uint64_t total) {
    struct progress *self = payload;
    self->total = total;
    if (!self->on_terminal || (total < LONG_SIZE && rw_os_nanoseconds() - self->start < LONG_TIME))
        return;
    int percent = (int)(done * 100 / total);
    if (percent != self->shown)
        fprintf(stderr, "\rsaving %.0f MB: %d%%", (double)total / 1e6, percent);
    self->shown = percent;
}

bool save_model(rw_model *model, const char *path, uint64_t *size, rw_error *error) {
    struct progress progress = {rw_os_nanoseconds(), 0, rw_os_is_terminal(stderr), -1};
    rw_model_set_progress(model, show_progress, &progress);
    bool saved = rw_model_save(model, path, error);
    rw_model_set_progress(model, NULL, NULL);
    if (progress.shown >= 0)
        fputs("\r\x1b[K", stderr);
    *size = progress.total;
    return saved;
}

// ---- Verifying

static const char *verifier_flag(int option) {
    switch (option) {
    case OPTION_SHAPE: return "shape";
    case OPTION_DIM: return "dim";
    case OPTION_KEEP: return "keep";
    case OPTION_SLICE: return "slice";
    case OPTION_ASSUME: return "assume";
    default: return NULL;
    }
}

static int compare(struct session *session, const struct request *request, flags given,
                   const char *result) {
    rw_arena *arena = &session->arena;
    lines words = {0};
    for (size_t i = 0; i < given.count; i++) {
        const char *name = verifier_flag(given.items[i].option);
        if (name)
            RW_PUSH(arena, &words, rw_arena_format(arena, "--%s=%s", name, given.items[i].value));
    }
    if (request->feeds)
        RW_PUSH(arena, &words, rw_arena_format(arena, "--feeds=%s", request->feeds));
    if (request->tolerance)
        RW_PUSH(arena, &words, rw_arena_format(arena, "--tolerance=%s", request->tolerance));
    RW_PUSH(arena, &words, "--");
    RW_PUSH(arena, &words, rw_model_file(session->model, 0));
    RW_PUSH(arena, &words, result);
    return run_python(session, "verify", words.items, words.count);
}

// The copy that is compared lies beside the output, where there has to be room for a model anyway.
int verify_model(struct session *session, const struct request *request, flags given) {
    rw_arena *arena = &session->arena;
    const char *name = rw_arena_format(arena, ".rewire-%lu-verify.tmp", rw_os_process_id());
    const char *copy =
        request->dry_run ? name : rw_path_join(arena, rw_path_folder(arena, request->output), name);
    rw_error error;
    if (!save_model(session->model, copy, &(uint64_t){0}, &error))
        return fail(&error);
    int status = compare(session, request, given, copy);
    rw_os_remove(copy);
    rw_os_remove(rw_path_of_data(arena, copy, 0));
    if (status != EXIT_SUCCESS && !request->dry_run) {
        fputs("rewire: the result is not verified, so it is not saved as ", stderr);
        put_text(stderr, request->output);
        fputc('\n', stderr);
    }
    return status;
}
