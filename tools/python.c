// rewire verify, check, tune and lsp
#include "tools/python.h"

#include <stdlib.h>
#include <string.h>

#include "support/os.h"
#include "support/path.h"

enum { NO_PACKAGE = 127 };

// Unlike -m, this imports nothing from the current folder, which may have come with a model.
static const char starter[] = "import sys\n"
                              "sys.path[:] = filter(None, sys.path)\n"
                              "if sys.version_info < (3, 11): sys.exit(127)\n"
                              "try: from rewire._command import main\n"
                              "except ImportError: sys.exit(127)\n"
                              "main(*sys.argv[1:])";

typedef RW_VECTOR(const char *) words;

// pip installs this command beside its Python, or on Windows in a folder below it.
static words find_pythons(rw_arena *arena, const char *folder) {
    words pythons = {0};
    const char *chosen = getenv("REWIRE_PYTHON");
    if (chosen && *chosen) {
        RW_PUSH(arena, &pythons, chosen);
        return pythons;
    }
    static const char *const nearby[] = {"python3", "python.exe", "../python.exe"};
    for (size_t i = 0; *folder && i < RW_COUNT(nearby); i++)
        RW_PUSH(arena, &pythons, rw_path_join(arena, folder, nearby[i]));
    RW_PUSH(arena, &pythons, "python3");
    RW_PUSH(arena, &pythons, "python");
    return pythons;
}

int run_python(struct session *session, const char *module, const char *const *arguments,
               size_t count) {
    rw_arena *arena = &session->arena;
    char own_path[RW_OS_PATH_SIZE];
    const char *folder = rw_os_own_path(own_path) ? rw_path_folder(arena, own_path) : "";
    const char *const start[] = {"python", "-c", starter, folder, module};
    const char **line = RW_ARRAY(arena, const char *, RW_COUNT(start) + count + 1);
    for (size_t i = 0; i < RW_COUNT(start) + count; i++)
        line[i] = i < RW_COUNT(start) ? start[i] : arguments[i - RW_COUNT(start)];

    fflush(stdout);
    words pythons = find_pythons(arena, folder);
    for (size_t i = 0; i < pythons.count; i++) {
        line[0] = pythons.items[i];
        int status = rw_os_run(line);
        if (status >= 0 && status != NO_PACKAGE)
            return status;
    }
    fprintf(stderr,
            "rewire: %s needs Rewire's Python package, for Python 3.11 or later:\n"
            "    pip install 'onnx-rewire[%s]'\n"
            "If it is installed, set REWIRE_PYTHON to the Python that has it.\n",
            module, strcmp(module, "lsp") == 0 ? "lsp" : "verify");
    return EXIT_USAGE;
}

static int run(struct session *session, int argc, char **argv) {
    return run_python(session, session->command->name, (const char *const *)argv + 1,
                      (size_t)argc - 1);
}

const command verify_command = {"verify", "compare two models in ONNX Runtime", .run = run};
const command check_command = {"check", "look for graphs on which a rule is wrong", .run = run};
const command tune_command = {"tune", "measure which rules pay on this machine", .run = run};
const command lsp_command = {"lsp", "serve an editor, by the Language Server Protocol", .run = run};
