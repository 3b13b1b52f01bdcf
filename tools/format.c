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

const char *read_rule_file(rw_arena *arena, const char *path, size_t *size, rw_error *error) {
    char *text = rw_arena_take(arena, READ_LIMIT + 1, 1);
    int64_t got = strcmp(path, "-") == 0 ? (int64_t)fread(text, 1, READ_LIMIT, stdin)
                                         : rw_path_read(path, text, READ_LIMIT);
    if (got < 0 || ferror(stdin)) {
        rw_error_set(error, RW_ERROR_FILE, "cannot read %s: %s", path, strerror(errno));
        return NULL;
    }
    text[ *size = (size_t)got] = '\0';
    return text;
}

static int apply(const char *path, const char *formatted, bool check) {
    rw_error error;
    if (!check)
        return write_file(path, formatted, strlen(formatted), &error) ? EXIT_SUCCESS : fail(&error);
    put_text(stdout, path);
    puts(" is not formatted");
    return EXIT_FAILURE;
}

static int format_file(struct session *session, const char *path, bool check) {
    rw_compiler *compiler = session->compiler;
    rw_error error;
    size_t size = 0;
    const char *text = read_rule_file(&session->arena, path, &size, &error);
    if (!text)
        return fail(&error);
    bool is_piped = strcmp(path, "-") == 0;
    path = is_piped ? "<stdin>" : path;
    const char *formatted = rw_compiler_format(compiler, path, text, size, &error);
    if (!formatted) {
        const char *diagnostics = rw_compiler_diagnostics(compiler);
        fputs(diagnostics, stderr);
        return *diagnostics ? EXIT_FAILURE : fail(&error);
    }
    if (is_piped && !check)
        return fputs(formatted, stdout) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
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
    for (int i = optind; i < argc; i++) {
        rw_arena_mark mark = session->arena;
        if (format_file(session, argv[i], check) != EXIT_SUCCESS)
            status = EXIT_FAILURE;
        rw_arena_rewind(&session->arena, mark);
    }
    return status;
}

const command format_command = {
    "fmt",
    "format .rw files in place",
    "FILE.rw... [OPTION]...\n\n"
    "  -                   as a file: filter the standard input to the standard output\n"
    "  --check             change nothing, and fail if a file is not formatted\n",
    run,
};
