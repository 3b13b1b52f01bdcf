// rewire test
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "rewire/rules.h"
#include "support/excerpt.h"
#include "support/json.h"
#include "support/os.h"
#include "support/output.h"
#include "support/path.h"
#include "tools/command.h"
#include "tools/update.h"

enum { OPTION_RULE = FIRST_OWN_OPTION, OPTION_EMIT, OPTION_STRICT, OPTION_UPDATE };

typedef struct tester {
    struct session *session;
    const char *glob, *folder;
    bool strict, update;
    graph_updates updates;
    struct output index;
    size_t passed, failed, emitted;
} tester;

// The path by which the command was given a file, or NULL if it was only imported. Tables call a
// shipped file patterns/NAME.rw, wherever it was read from.
static const char *given_path(const struct session *session, const char *file) {
    const char *namesake = NULL;
    for (size_t i = 0; i < session->rule_files.count; i++) {
        const char *path = session->rule_files.items[i];
        if (strcmp(path, file) == 0)
            return path;
        if (strcmp(rw_path_name(path), rw_path_name(file)) == 0)
            namesake = path;
    }
    return namesake;
}

// ---- Emitting

static const char *file_name(rw_arena *arena, size_t number, const char *rule, const char *ending) {
    char *stem = rw_arena_format(arena, "%04zu-%.100s", number, rule);
    for (char *at = stem; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '-')
            *at = '_';
    return rw_arena_format(arena, "%s%s.onnx", stem, ending);
}

static void put_entry(const tester *self, const rw_test_result *example, const char *file,
                      const char *reference) {
    rw_arena *arena = &self->session->arena;
    FILE *index = self->index.stream;
    const char *const members[][2] = {
        {"file", file},
        {"reference", reference},
        {"rule", example->rule},
        {"group", example->group},
        {"source", given_path(self->session, example->span.file)},
        {"target", example->target},
    };
    fputs(self->emitted ? ",\n  {" : "\n  {", index);
    for (size_t i = 0; i < RW_COUNT(members); i++)
        fprintf(index, "\"%s\": %s, ", members[i][0], rw_json_string(arena, members[i][1]));
    if (example->new_opset)
        fprintf(index, "\"new_opset\": %lld, ", (long long)example->new_opset);
    if (example->tolerance > 0)
        fprintf(index, "\"tolerance\": %.15g, ", example->tolerance);
    fprintf(index, "\"line\": %u, \"fires\": %s, \"opset\": %lld, \"assumptions\": [",
            example->span.line, example->fires ? "true" : "false", (long long)example->opset);
    for (size_t i = 0; i < example->assumption_count; i++)
        fprintf(index, "%s%s", i ? ", " : "", rw_json_string(arena, example->assumptions[i]));
    fputs("]}", index);
}

static bool emit(tester *self, const rw_test_result *example, rw_error *error) {
    rw_arena *arena = &self->session->arena;
    const char *file = file_name(arena, self->emitted + 1, example->rule, ""), *reference = file;
    if (!write_file(rw_arena_format(arena, "%s/%s", self->folder, file), example->model,
                    example->model_size, error))
        return false;
    if (example->expanded) {
        reference = file_name(arena, self->emitted + 1, example->rule, ".expanded");
        if (!write_file(rw_arena_format(arena, "%s/%s", self->folder, reference), example->expanded,
                        example->expanded_size, error))
            return false;
    }
    put_entry(self, example, file, reference);
    self->emitted++;
    return true;
}

// ---- Results

static void put_place(const tester *self, rw_source_span span, const char *word) {
    const char *path = given_path(self->session, span.file);
    put_text(stdout, path ? path : span.file);
    printf(":%u: %s: ", span.line, word);
}

static void put_failure(tester *self, const rw_test_result *example, const char *problem) {
    const char *line = example->span.text;
    put_place(self, example->span, "FAILED");
    put_text(stdout, example->rule);
    printf(": %s\n    ", problem);
    put_text(stdout, line + strspn(line, " \t"));
    printf("\n%s", example->explanation);
    self->failed++;
}

static void put_gap(tester *self, const rw_test_result *gap) {
    rw_source_span span = gap->span;
    char buffer[4096];
    rw_text text = rw_text_over(buffer, sizeof buffer);
    rw_text_add_excerpt(
        &text, (rw_excerpt){span.text, strlen(span.text), span.line, span.start, span.width});
    put_place(self, span, self->strict ? "FAILED" : "note");
    printf("%s\n%s\n", gap->problem, buffer);
    self->failed += self->strict;
}

// Takes an example whose graph is to be written, which then counts as passed.
static bool updates(tester *self, const rw_test_result *example) {
    if (!self->update || !example->graph ||
        (example->states_graph && example->kind == RW_RESULT_PASSED))
        return false;
    add_update(&self->session->arena, &self->updates, given_path(self->session, example->span.file),
               example);
    return true;
}

static void listen(void *payload, const rw_test_result *result) {
    tester *self = payload;
    rw_error error;
    if (result->model && !emit(self, result, &error))
        put_failure(self, result, error.message);
    else if (updates(self, result) || result->kind == RW_RESULT_PASSED)
        self->passed++;
    else if (result->kind == RW_RESULT_FAILED)
        put_failure(self, result, result->problem);
    else if (result->kind == RW_RESULT_UNTRIED_RULE || given_path(self->session, result->span.file))
        put_gap(self, result);
}

// ---- The command

static bool open_index(tester *self, rw_error *error) {
    if (!rw_os_make_folder(self->folder) && errno != EEXIST) {
        rw_error_set(error, RW_ERROR_FILE, "cannot make the folder %s: %s", self->folder,
                     strerror(errno));
        return false;
    }
    const char *path = rw_arena_format(&self->session->arena, "%s/index.json", self->folder);
    return output_open(&self->index, path, error) && fputs("[", self->index.stream) >= 0;
}

static int test_pack(tester *self, const rw_pack *pack) {
    rw_error error;
    if (self->glob && !list_pack(self->session, pack, self->glob).count)
        return fail_usage(self->session, "no rule is named \"%s\"", self->glob);
    if (self->folder && !open_index(self, &error))
        return fail(&error);
    if (!rw_pack_test(pack, self->glob, self->folder ? RW_WITH_MODELS : 0, listen, self, &error)) {
        output_discard(&self->index);
        return fail(&error);
    }
    if (self->folder)
        fputs("\n]\n", self->index.stream);
    if (!output_commit(&self->index, &error) ||
        !apply_updates(&self->session->arena, self->updates, &error))
        return fail(&error);
    printf("%zu passed, %zu failed", self->passed, self->failed);
    if (self->update)
        printf(", %zu updated", self->updates.count);
    putchar('\n');
    return self->failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run(struct session *session, int argc, char **argv) {
    static const struct option options[] = {HELP_OPTION,
                                            {"rule", required_argument, NULL, OPTION_RULE},
                                            {"emit", required_argument, NULL, OPTION_EMIT},
                                            {"strict", no_argument, NULL, OPTION_STRICT},
                                            {"update", no_argument, NULL, OPTION_UPDATE},
                                            {0}};
    tester self = {.session = session};
    int status = EXIT_SUCCESS;
    for (int option = 0; option != OPTIONS_DONE;) {
        switch (option = next_option(session, argc, argv, ":hI:", options, &status)) {
        case OPTION_RULE:
            if (self.glob)
                return fail_usage(session, "--rule takes one glob");
            self.glob = optarg;
            break;
        case OPTION_EMIT: self.folder = optarg; break;
        case OPTION_STRICT: self.strict = true; break;
        case OPTION_UPDATE: self.update = true; break;
        case OPTIONS_EXIT: return status;
        default: break;
        }
    }
    if (optind == argc)
        return fail_usage(session, "test takes at least one .rw file");
    for (int i = optind; i < argc; i++)
        add_rule_file(session, argv[i]);
    rw_compiler_keep_examples(session->compiler, true);
    session->user_pack = compile(session, true);
    return session->user_pack ? test_pack(&self, session->user_pack) : EXIT_FAILURE;
}

const command test_command = {
    "test",
    "run the examples that stand in rules",
    "FILE.rw... [OPTION]...\n\n"
    "  --rule GLOB         test only these rules\n"
    "  --strict            fail if an arm has no firing example, or a guard no refusing one\n"
    "  --update            write into each `fires` the graph that its rule leaves\n"
    "  --emit DIR          write each example as an ONNX file, and list them in "
    "index.json\n" IMPORT_HELP,
    run,
};
