#include "tools/command.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "rewire/packs.h"
#include "support/text.h"

void put_text(FILE *stream, const char *text) {
    char buffer[4096];
    rw_text printable = rw_text_over(buffer, sizeof buffer);
    rw_text_add_printable(&printable, text);
    fputs(buffer, stream);
}

int fail(const rw_error *error) {
    fprintf(stderr, "rewire: %s\n", error->message);
    return error->status == RW_ERROR_ARGUMENT ? EXIT_USAGE : EXIT_FAILURE;
}

int fail_usage(const struct session *session, const char *format, ...) {
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fputs("rewire: ", stderr);
    put_text(stderr, message);
    const char *name = session->command ? session->command->name : NULL;
    fprintf(stderr, "\nFor usage, run: rewire %s%s--help\n", name ? name : "", name ? " " : "");
    return EXIT_USAGE;
}

// What is not a number is 0, which the run refuses with the opsets that would do.
static int64_t read_opset(const char *text) {
    char *end = NULL;
    int64_t opset = strtoll(text, &end, 10);
    return *end ? 0 : opset;
}

bool apply_flag(rw_options *options, struct flag flag) {
    switch (flag.option) {
    case OPTION_TARGET: rw_options_set_target(options, flag.value); break;
    case OPTION_OPSET: rw_options_set_opset(options, read_opset(flag.value)); break;
    case OPTION_ONLY: rw_options_only(options, flag.value); break;
    case OPTION_DISABLE: rw_options_disable(options, flag.value); break;
    case OPTION_ENABLE: rw_options_enable(options, flag.value); break;
    case OPTION_ASSUME: rw_options_assume(options, flag.value); break;
    case OPTION_SHAPE: rw_options_shape(options, flag.value); break;
    case OPTION_DIM: rw_options_dim(options, flag.value); break;
    case OPTION_FREEZE_DEFAULTS: rw_options_set_freeze_defaults(options, true); break;
    case OPTION_KEEP: rw_options_keep(options, flag.value); break;
    case OPTION_SLICE: rw_options_slice(options, flag.value); break;
    case OPTION_VERIFY_GRAPH: rw_options_set_verify(options, true); break;
    case OPTION_WITH_BODIES: rw_options_set_with_bodies(options, true); break;
    default: return false;
    }
    return true;
}

rw_options *new_options(const rw_pack *user_pack, flags given) {
    rw_options *options = rw_options_new();
    rw_options_add_pack(options, rw_shipped_pack());
    if (user_pack)
        rw_options_add_pack(options, user_pack);
    for (size_t i = 0; i < given.count; i++)
        apply_flag(options, given.items[i]);
    return options;
}

int next_option(struct session *session, int argc, char **argv, const char *letters,
                const struct option *options, int *status) {
    for (;;) {
        int option = next_flag(argc, argv, letters, options);
        switch (option) {
        case OPTION_EXTERN: RW_PUSH(&session->arena, &session->answers, optarg); break;
        case 'I': rw_compiler_add_import_folder(session->compiler, optarg); break;
        case OPTION_RULES: add_rule_file(session, optarg); break;
        case 'h':
            printf("usage: rewire %s %s", session->command->name, session->command->usage);
            *status = EXIT_SUCCESS;
            return OPTIONS_EXIT;
        case ':':
            *status = fail_usage(session, "%s needs a value", argv[optind - 1]);
            return OPTIONS_EXIT;
        case '?':
            *status = strncmp(argv[optind - 1], "--", 2) == 0
                          ? fail_usage(session, "unknown option %s", argv[optind - 1])
                          : fail_usage(session, "unknown option -%c", optopt);
            return OPTIONS_EXIT;
        default:
            if (!apply_flag(session->options, (struct flag){option, optarg}))
                return option;
            RW_PUSH(&session->arena, &session->flags, (struct flag){option, optarg});
        }
    }
}

void add_rule_file(struct session *session, const char *path) {
    RW_PUSH(&session->arena, &session->rule_files, path);
    rw_compiler_add_file(session->compiler, path);
}

const rw_pack *compile(struct session *session, bool warn) {
    rw_error error;
    const rw_pack *pack = rw_compiler_run(session->compiler, &error);
    const char *diagnostics = rw_compiler_diagnostics(session->compiler);
    if (!pack || warn)
        fputs(diagnostics, stderr);
    if (!pack && (!*diagnostics || error.status == RW_ERROR_MEMORY))
        fail(&error);
    return pack;
}

struct listing {
    rw_arena *arena;
    entries all;
};

static void keep_entry(void *payload, const rw_entry *entry) {
    struct listing *self = payload;
    rw_entry kept = *entry;
    kept.roots = rw_arena_copy(self->arena, entry->roots, entry->root_count, sizeof *entry->roots);
    RW_PUSH(self->arena, &self->all, kept);
}

entries list_pack(struct session *session, const rw_pack *pack, const char *rules) {
    struct listing listing = {.arena = &session->arena};
    rw_pack_list(pack, rules, keep_entry, &listing, NULL); // this build made the pack
    return listing.all;
}

// A copy of a shipped file is meant to replace its rules. Another file may do so by chance.
static void note_replaced_rules(struct session *session) {
    entries own = list_pack(session, session->user_pack, "*");
    entries shipped = list_pack(session, rw_shipped_pack(), "*");
    for (size_t i = 0; i < own.count; i++)
        for (size_t j = 0; j < shipped.count; j++)
            if (strcmp(own.items[i].name, shipped.items[j].name) == 0 &&
                strcmp(own.items[i].group, shipped.items[j].group) != 0)
                fprintf(stderr,
                        "rewire: note: your rule %s replaces the shipped one of that name\n",
                        shipped.items[j].name);
}

bool add_packs(struct session *session) {
    rw_options_add_pack(session->options, rw_shipped_pack());
    if (!session->rule_files.count)
        return true;
    session->user_pack = compile(session, true);
    if (!session->user_pack)
        return false;
    note_replaced_rules(session);
    rw_options_add_pack(session->options, session->user_pack);
    return true;
}

bool load_model(struct session *session, const char *path, rw_error *error) {
    session->model = rw_model_load(strcmp(path, "-") == 0 ? "/dev/stdin" : path, error);
    return session->model;
}

void write_to_stream(void *stream, const char *text, size_t size) {
    fwrite(text, 1, size, stream);
}

bool record(struct session *session, rw_record kind, const char *rules, FILE *stream,
            rw_error *error) {
    session->recorders[kind] =
        rw_recorder_new(session->options, kind, rules, write_to_stream, stream);
    if (!session->recorders[kind])
        rw_error_set(error, RW_ERROR_MEMORY, "out of memory");
    return session->recorders[kind];
}

const rw_stats *rewrite_model(struct session *session, rw_error *error) {
    const rw_stats *stats = rw_optimize(session->model, session->options, error);
    for (size_t i = 0; stats && i < RW_COUNT(session->recorders); i++)
        if (session->recorders[i] &&
            !rw_recorder_finish(session->recorders[i], session->model, stats, error))
            return NULL;
    return stats;
}

const rw_stats *run_rules(struct session *session, const char *path, rw_error *error) {
    return load_model(session, path, error) ? rewrite_model(session, error) : NULL;
}

void end_run(struct session *session) {
    for (size_t i = 0; i < RW_COUNT(session->recorders); i++) {
        rw_recorder_free(session->recorders[i]);
        session->recorders[i] = NULL;
    }
    rw_model_free(session->trial);
    rw_model_free(session->model);
    rw_options_free(session->options);
    session->model = session->trial = NULL;
    session->options = NULL;
}
