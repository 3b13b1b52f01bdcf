#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "support/os.h"
#include "tools/python.h"

static const command *const commands[] = {&optimize_command, &explain_command, &print_command,
                                          &find_command,     &test_command,    &format_command,
                                          &rules_command,    &verify_command,  &check_command,
                                          &tune_command,     &lsp_command,     NULL};

static void print_help(FILE *stream) {
    fputs("usage: rewire COMMAND [ARGUMENT]...\n\nRewrites ONNX models by rules.\n\n", stream);
    for (const command *const *each = commands; *each; each++)
        fprintf(stream, "  %-10s %s\n", (*each)->name, (*each)->summary);
    fputs("\nEach command takes --help.\n", stream);
}

static int dispatch(struct session *session, int argc, char **argv) {
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        print_help(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("rewire %s\n", rw_version());
        return EXIT_SUCCESS;
    }
    for (const command *const *each = commands; *each; each++) {
        if (strcmp(argv[1], (*each)->name) == 0) {
            session->command = *each;
            return (*each)->run(session, argc - 1, argv + 1);
        }
    }
    return fail_usage(session, "unknown command \"%s\"", argv[1]);
}

static int run(struct session *session, int argc, char **argv, rw_error *error) {
    if (RW_CAUGHT(&session->trap, error))
        return fail(error);
    if (!session->options || !session->compiler)
        rw_fail_memory(&session->trap);
    return dispatch(session, argc, argv);
}

int main(int argc, char **argv) {
    rw_os_start_command(&argc, &argv);
    struct session session = {.options = rw_options_new(), .compiler = rw_compiler_new()};
    session.arena.trap = &session.trap;
    int status = run(&session, argc, argv, &(rw_error){0});
    end_run(&session);
    rw_arena_free(&session.arena);
    rw_compiler_free(session.compiler);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == EXIT_SUCCESS) {
        fprintf(stderr, "rewire: cannot write the standard output: %s\n", strerror(errno));
        return EXIT_FAILURE;
    }
    return status;
}
