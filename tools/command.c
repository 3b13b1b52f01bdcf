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

int fail_usage(const session *session, const char *format, ...) {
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

int next_option(session *session, int argc, char **argv, const char *letters,
                const struct option *options, int *status) {
    for (;;) {
        int option = getopt_long(argc, argv, letters, options, NULL);
        switch (option) {
        case OPTION_TARGET: rw_options_set_target(session->options, optarg); break;
        case OPTION_ONLY: rw_options_only(session->options, optarg); break;
        case OPTION_DISABLE: rw_options_disable(session->options, optarg); break;
        case OPTION_ENABLE: rw_options_enable(session->options, optarg); break;
        case OPTION_ASSUME: rw_options_assume(session->options, optarg); break;
        case 'I': rw_compiler_add_import_folder(session->compiler, optarg); break;
        case OPTION_RULES:
            rw_compiler_add_file(session->compiler, optarg);
            session->has_rule_files = true;
            break;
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
        default: return option;
        }
    }
}

bool add_packs(session *session) {
    rw_options_add_pack(session->options, rw_shipped_pack());
    if (!session->has_rule_files)
        return true;
    rw_error error;
    session->user_pack = rw_compiler_run(session->compiler, &error);
    const char *diagnostics = rw_compiler_diagnostics(session->compiler);
    fputs(diagnostics, stderr);
    if (session->user_pack)
        rw_options_add_pack(session->options, session->user_pack);
    else if (!*diagnostics)
        fail(&error);
    return session->user_pack;
}

bool load_model(session *session, const char *path, rw_error *error) {
    session->model = rw_model_load(strcmp(path, "-") == 0 ? "/dev/stdin" : path, error);
    return session->model;
}
