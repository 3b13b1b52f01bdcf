// rewire fmt
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "support/output.h"
#include "support/path.h"
#include "tools/command.h"

enum { OPTION_CHECK = FIRST_OWN_OPTION };

// Past the limit on a .rw file, so the formatter refuses one that is cut here.
enum { READ_LIMIT = 16 << 20 };

static bool read_source(const char *path, char *text, size_t *size, rw_error *error) {
    int64_t got = rw_path_read(path, text, READ_LIMIT);
    if (got < 0)
        rw_error_set(error, RW_ERROR_FILE, "cannot read %s: %s", path, strerror(errno));
    *size = (size_t)got;
    return got >= 0;
}

static int apply(const char *path, const char *formatted, bool check) {
    rw_error error;
    if (!check)
        return write_file(path, formatted, strlen(formatted), &error) ? EXIT_SUCCESS : fail(&error);
    put_text(stdout, path);
    puts(" is not formatted");
    return EXIT_FAILURE;
}

static int format_file(rw_compiler *compiler, const char *path, char *text, bool check) {
    rw_error error;
    size_t size = 0;
    if (!read_source(path, text, &size, &error))
        return fail(&error);
    const char *formatted = rw_compiler_format(compiler, path, text, size, &error);
    if (!formatted) {
        const char *diagnostics = rw_compiler_diagnostics(compiler);
        fputs(diagnostics, stderr);
        return *diagnostics ? EXIT_FAILURE : fail(&error);
    }
    bool is_same = strlen(formatted) == size && memcmp(formatted, text, size) == 0;
    return is_same ? EXIT_SUCCESS : apply(path, formatted, check);
}

static int run(struct session *session, int argc, char **argv) {
    static const struct option options[] = {
        HELP_OPTION, {"check", no_argument, NULL, OPTION_CHECK}, {0}};
    bool check = false;
    int status = EXIT_SUCCESS, option = 0;
    while ((option = next_option(session, argc, argv, ":h", options, &status)) == OPTION_CHECK)
        check = true;
    if (option == OPTIONS_EXIT)
        return status;
    if (optind == argc)
        return fail_usage(session, "fmt takes at least one .rw file");
    char *text = rw_arena_take(&session->arena, READ_LIMIT, 1);
    for (int i = optind; i < argc; i++)
        if (format_file(session->compiler, argv[i], text, check) != EXIT_SUCCESS)
            status = EXIT_FAILURE;
    return status;
}

const command format_command = {
    "fmt",
    "format .rw files in place",
    "FILE.rw... [OPTION]...\n\n"
    "  --check             change nothing, and fail if a file is not formatted\n",
    run,
};
