// rewire optimize FOLDER: each graph of an export is rewritten, and its other files are copied.
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "support/os.h"
#include "support/output.h"
#include "support/path.h"
#include "tools/optimize.h"

enum { DEEPEST_FOLDER = 16, COPY_SIZE = 1 << 16 };

struct graph {
    const char *name; // within the folder, as are all names here
    lines data;       // the paths of its external data
    flags given;      // those that suit it
    lines notes;      // why the others do not
};

struct export {
    struct session *session;
    rw_arena *arena;
    const struct request *request;
    RW_VECTOR(struct graph) graphs;
    lines folders, others; // each after the folder that holds it
};

static const char *source_of(const struct export *self, const char *name) {
    return *name ? rw_path_join(self->arena, self->request->input, name) : self->request->input;
}

static const char *result_of(const struct export *self, const char *name) {
    return *name ? rw_path_join(self->arena, self->request->output, name) : self->request->output;
}

static _Noreturn void fail_on(const struct export *self, const char *verb, const char *path) {
    rw_fail(&self->session->trap, RW_ERROR_FILE, "cannot %s %s: %s", verb, path, strerror(errno));
}

static bool is_output_folder(const struct export *self, const rw_os_status *folder) {
    rw_os_status output;
    return self->request->output && rw_os_path_status(self->request->output, &output) &&
           rw_os_same_file(&output, folder);
}

// ---- What is there

struct listing {
    rw_arena *arena;
    lines names;
};

static void keep_name(void *payload, const char *name) {
    struct listing *self = payload;
    RW_PUSH(self->arena, &self->names, rw_arena_string(self->arena, name, strlen(name)));
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool is_graph(const char *name) {
    const char *suffix = strrchr(name, '.');
    return suffix && strcmp(suffix, ".onnx") == 0;
}

// These hold what a download left, with copies of the old weights.
static bool is_bookkeeping(const char *name) {
    return strcmp(name, ".git") == 0 || strcmp(name, ".cache") == 0;
}

// Links are followed, as a model hub's cache has nothing else.
static void survey(struct export *self, const char *folder, int depth) {
    const char *path = source_of(self, folder);
    if (depth > DEEPEST_FOLDER)
        rw_fail(&self->session->trap, RW_ERROR_LIMIT, "%s is more than %d folders deep", path,
                DEEPEST_FOLDER);
    struct listing listing = {.arena = self->arena};
    if (!rw_os_list_folder(path, keep_name, &listing))
        fail_on(self, "read", path);
    if (listing.names.count)
        qsort(listing.names.items, listing.names.count, sizeof(const char *), by_text);
    RW_PUSH(self->arena, &self->folders, folder);
    for (size_t i = 0; i < listing.names.count; i++) {
        const char *own = listing.names.items[i];
        const char *name = *folder ? rw_path_join(self->arena, folder, own) : own;
        rw_os_status status;
        if (!rw_os_path_status(source_of(self, name), &status))
            fail_on(self, "read", source_of(self, name));
        if (status.kind == RW_OS_FOLDER && !is_bookkeeping(own) && !is_output_folder(self, &status))
            survey(self, name, depth + 1);
        else if (status.kind == RW_OS_FILE && is_graph(own))
            RW_PUSH(self->arena, &self->graphs, (struct graph){.name = name});
        else if (status.kind == RW_OS_FILE)
            RW_PUSH(self->arena, &self->others, name);
    }
}

static bool load_graph(const struct export *self, const struct graph *graph, rw_error *error) {
    end_run(self->session);
    return load_model(self->session, source_of(self, graph->name), error);
}

static bool find_data(const struct export *self, struct graph *graph, rw_error *error) {
    if (!load_graph(self, graph, error))
        return false;
    const char *path = NULL;
    for (size_t i = 1; (path = rw_model_file(self->session->model, i)); i++)
        RW_PUSH(self->arena, &graph->data, rw_arena_string(self->arena, path, strlen(path)));
    return true;
}

// Whether a file is the external data of any graph but `except`, which may be NULL.
static bool is_data(const struct export *self, const char *path, const struct graph *except) {
    for (const struct graph *graph = self->graphs.items;
         graph < self->graphs.items + self->graphs.count; graph++)
        for (size_t i = 0; graph != except && i < graph->data.count; i++)
            if (is_same_file(path, graph->data.items[i]))
                return true;
    return false;
}

// A save looks after the data of its own model only.
static void check_data_names(const struct export *self, const struct graph *graph) {
    for (int i = 0; i < RW_DATA_NAMES; i++) {
        const char *path = rw_path_of_data(self->arena, result_of(self, graph->name), i);
        if (is_data(self, path, graph))
            rw_fail(&self->session->trap, RW_ERROR_ARGUMENT,
                    "%s holds the weights of another graph, and would be overwritten", path);
    }
}

// ---- Which flags suit which graph

static bool takes_flag(const struct export *self, struct graph *graph, struct flag flag,
                       rw_error *error) {
    if (!load_graph(self, graph, error))
        return false;
    struct session *session = self->session;
    session->options = new_options(session->user_pack, graph->given);
    supply_guards(session, false); // the answers are checked already
    apply_flag(session->options, flag);
    rw_options_disable(session->options, "*");
    return rw_optimize(session->model, session->options, error);
}

// An encoder has no logits, so a flag that names something is for the graphs that have it.
// Likewise, an opset is for the graphs that are not past it.
static bool share_flag(struct export *self, struct flag flag, rw_error *error) {
    bool taken = false;
    for (size_t i = self->graphs.count; i-- > 0;) {
        struct graph *graph = &self->graphs.items[i];
        if (takes_flag(self, graph, flag, error)) {
            RW_PUSH(self->arena, &graph->given, flag);
            taken = true;
        } else if (error->status == RW_ERROR_ARGUMENT) {
            RW_PUSH(self->arena, &graph->notes,
                    rw_arena_format(self->arena, "note: a flag is left out: %s", error->message));
        } else {
            rw_fail(&self->session->trap, error->status, "%s: %s", source_of(self, graph->name),
                    error->message);
        }
    }
    return taken;
}

static const int shared_in_order[] = {OPTION_SHAPE, OPTION_DIM, OPTION_KEEP, OPTION_SLICE,
                                      OPTION_OPSET};

static bool is_for_all(struct flag flag) {
    for (size_t kind = 0; kind < RW_COUNT(shared_in_order); kind++)
        if (flag.option == shared_in_order[kind])
            return false;
    return true;
}

static bool share_flags(struct export *self, rw_error *error) {
    flags given = self->session->flags;
    for (size_t i = 0; i < given.count; i++)
        for (size_t j = 0; is_for_all(given.items[i]) && j < self->graphs.count; j++)
            RW_PUSH(self->arena, &self->graphs.items[j].given, given.items[i]);
    for (size_t kind = 0; kind < RW_COUNT(shared_in_order); kind++)
        for (size_t i = 0; i < given.count; i++)
            if (given.items[i].option == shared_in_order[kind] &&
                !share_flag(self, given.items[i], error))
                return false;
    return true;
}

// ---- Writing

static void make_folders(const struct export *self) {
    for (size_t i = 0; i < self->folders.count; i++) {
        const char *path = result_of(self, self->folders.items[i]);
        rw_os_status status;
        if (!rw_os_make_folder(path) &&
            !(rw_os_path_status(path, &status) && status.kind == RW_OS_FOLDER))
            fail_on(self, "make the folder", path);
    }
}

static bool copy_file(const char *from, const char *to, rw_error *error) {
    struct output file;
    if (!output_open(&file, to, error))
        return false;
    char buffer[COPY_SIZE];
    int source = rw_os_open(from, RW_OS_READ);
    int64_t size = source;
    while (size >= 0 && (size = rw_os_read(source, buffer, sizeof buffer)) > 0)
        fwrite(buffer, 1, (size_t)size, file.stream);
    if (size < 0) {
        rw_error_set(error, RW_ERROR_FILE, "cannot read %s: %s", from, strerror(errno));
        output_discard(&file);
    }
    if (source >= 0)
        rw_os_close(source);
    return size == 0 && output_commit(&file, error);
}

// Such a file is left from an earlier run, and a save may just have given its name to new data.
static bool is_stray_data(const struct export *self, const char *name) {
    for (size_t i = 0; i < self->graphs.count; i++)
        for (int n = 0; n < RW_DATA_NAMES; n++)
            if (strcmp(name, rw_path_of_data(self->arena, self->graphs.items[i].name, n)) == 0)
                return true;
    return false;
}

static bool copy_others(const struct export *self, rw_error *error) {
    for (size_t i = 0; i < self->others.count; i++) {
        const char *from = source_of(self, self->others.items[i]);
        const char *to = result_of(self, self->others.items[i]);
        bool is_wanted = !is_data(self, from, NULL) && !is_stray_data(self, self->others.items[i]);
        if (is_wanted && !is_same_file(from, to) && !copy_file(from, to, error))
            return false;
    }
    return true;
}

static int optimize_graph(const struct export *self, const struct graph *graph) {
    struct session *session = self->session;
    struct request request = *self->request;
    request.input = source_of(self, graph->name);
    request.output = request.output ? result_of(self, graph->name) : NULL;
    if (!request.quiet) {
        fputs(graph == self->graphs.items ? "" : "\n", stdout);
        put_text(stdout, graph->name);
        fputs(":\n", stdout);
        for (size_t i = 0; i < graph->notes.count; i++) {
            put_text(stdout, graph->notes.items[i]);
            fputc('\n', stdout);
        }
        fflush(stdout);
    }
    end_run(session);
    session->options = new_options(session->user_pack, graph->given);
    return optimize_model(session, &request, graph->given);
}

int optimize_folder(struct session *session, const struct request *request) {
    struct export self = {.session = session, .arena = &session->arena, .request = request};
    if (!supply_guards(session, false))
        return EXIT_USAGE;
    survey(&self, "", 0);
    if (!self.graphs.count)
        rw_fail(&session->trap, RW_ERROR_FILE, "the folder %s has no .onnx file", request->input);
    rw_error error;
    for (size_t i = 0; i < self.graphs.count; i++)
        if (!find_data(&self, &self.graphs.items[i], &error))
            return fail(&error);
    if (!share_flags(&self, &error))
        return fail(&error);
    if (!request->dry_run) {
        for (size_t i = 0; i < self.graphs.count; i++)
            check_data_names(&self, &self.graphs.items[i]);
        make_folders(&self);
    }
    int status = EXIT_SUCCESS;
    for (size_t i = 0; status == EXIT_SUCCESS && i < self.graphs.count; i++)
        status = optimize_graph(&self, &self.graphs.items[i]);
    if (status == EXIT_SUCCESS && !request->dry_run && !copy_others(&self, &error))
        return fail(&error);
    return status;
}
