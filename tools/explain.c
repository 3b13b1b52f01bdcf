// rewire explain
#include <stdlib.h>

#include "tools/command.h"

enum { OPTION_RULE = FIRST_OWN_OPTION, OPTION_DOT };

static int run(struct session *session, int argc, char **argv) {
    static const struct option options[] = {HELP_OPTION,
                                            SELECTION_OPTIONS,
                                            {"rule", required_argument, NULL, OPTION_RULE},
                                            {"dot", no_argument, NULL, OPTION_DOT},
                                            {0}};
    const char *rules = NULL;
    rw_record kind = RW_RECORD_EXPLANATION;
    int status = EXIT_SUCCESS;
    for (int option = 0; option != OPTIONS_DONE;) {
        switch (option = next_option(session, argc, argv, ":hI:", options, &status)) {
        case OPTION_RULE:
            if (rules)
                return fail_usage(session, "--rule takes one glob");
            rules = optarg;
            break;
        case OPTION_DOT: kind = RW_RECORD_PICTURE; break;
        case OPTIONS_EXIT: return status;
        default: break;
        }
    }
    if (argc - optind != 1)
        return fail_usage(session, "explain takes one model");
    if (!add_packs(session))
        return EXIT_FAILURE;
    if (!supply_guards(session, true))
        return EXIT_USAGE;
    rw_error error;
    return record(session, kind, rules, stdout, &error) && run_rules(session, argv[optind], &error)
               ? EXIT_SUCCESS
               : fail(&error);
}

const command explain_command = {
    "explain",
    "say where rules match, and why they do not",
    "MODEL.onnx [OPTION]...\n\n"
    "  --rule GLOB         explain these rules, and not the most promising misses of all\n"
    "  --dot               print a Graphviz picture of the nearest miss, or of a "
    "match\n" SELECTION_HELP,
    run,
};
