// rewire find
#include <stdlib.h>

#include "rewire/packs.h"
#include "tools/command.h"

enum { OPTION_AFTER = FIRST_OWN_OPTION };

static int run(struct session *session, int argc, char **argv) {
    static const struct option options[] = {
        HELP_OPTION, RUN_OPTIONS, {"after", required_argument, NULL, OPTION_AFTER}, {0}};
    const char *after = NULL;
    int status = EXIT_SUCCESS, option = 0;
    while ((option = next_option(session, argc, argv, ":hI:", options, &status)) == OPTION_AFTER)
        after = optarg;
    if (option == OPTIONS_EXIT)
        return status;
    if (argc - optind != 2)
        return fail_usage(session, "find takes a model and a pattern");

    rw_compiler_set_pattern(session->compiler, argv[optind + 1], after);
    const rw_pack *pack = session->user_pack = compile(session, false);
    if (!pack)
        return EXIT_FAILURE;
    if (!supply_guards(session, true))
        return EXIT_USAGE;
    rw_options_add_pack(session->options, rw_shipped_pack());
    rw_options_add_pack(session->options, pack);
    if (after) {
        rw_options_stop_after(session->options, after); // to have the run check that it exists
        rw_options_stop_after(session->options, RW_FINDER);
    } else {
        rw_options_only(session->options, RW_FINDER);
    }
    rw_error error;
    return record(session, RW_RECORD_MATCHES, RW_FINDER, stdout, &error) &&
                   run_rules(session, argv[optind], &error)
               ? EXIT_SUCCESS
               : fail(&error);
}

const command find_command = {
    "find",
    "list the matches of a pattern",
    "MODEL.onnx 'PATTERN' [OPTION]...\n\n"
    "  --after PHASE       search the graph as that phase leaves it\n" RUN_HELP,
    run,
};
