// rewire find
#include <stdlib.h>
#include <string.h>

#include "rewire/packs.h"
#include "rewire/tables.h"
#include "support/text.h"
#include "tools/command.h"

enum { OPTION_AFTER = FIRST_OWN_OPTION };

// The name of the rule that is made of the pattern, and of its phase.
#define FINDER "_find"

// Whether a pack has a phase. If so, the name of the one after it is stored, or NULL.
static bool find_next_phase(const rw_pack *pack, const char *phase, const char **next) {
    for (size_t i = 0; pack && i < pack->phases_count; i++) {
        if (strcmp(pack->strings[pack->phases[i].name], phase) == 0) {
            *next = i + 1 < pack->phases_count ? pack->strings[pack->phases[i + 1].name] : NULL;
            return true;
        }
    }
    return false;
}

static void add_declaration(rw_text *text, const char *keyword, const char *name) {
    rw_text_add(text, keyword);
    rw_text_add_name(text, name);
    rw_text_add(text, "; ");
}

// The pattern can use the operators and sub-patterns of every file in use. It has its own lines,
// so that a diagnostic shows only what the user wrote.
static void write_rule(rw_text *text, const struct session *session, const char *pattern,
                       bool phased, const char *next_phase) {
    const rw_pack *shipped = rw_shipped_pack();
    add_declaration(text, "import ", "ort");
    for (size_t i = 0; i < shipped->rules_count; i++)
        if (i == 0 || shipped->rules[i].group != shipped->rules[i - 1].group)
            add_declaration(text, "import ", shipped->strings[shipped->rules[i].group]);
    for (size_t i = 0; i < session->rule_files.count; i++)
        add_declaration(text, "import ", session->rule_files.items[i].stem);
    if (next_phase)
        add_declaration(text, "phase " FINDER " before ", next_phase);
    else if (phased)
        add_declaration(text, "phase ", FINDER);
    rw_text_format(text, "rule " FINDER " { match {\n%s\n} }\n", pattern);
}

static bool add_finder(struct session *session, const char *pattern, const char *after) {
    const char *next = NULL;
    bool phased = after && (find_next_phase(session->user_pack, after, &next) ||
                            find_next_phase(rw_shipped_pack(), after, &next));
    if (after) // the run reports a phase that does not exist
        rw_options_stop_after(session->options, phased ? FINDER : after);
    else
        rw_options_only(session->options, FINDER);

    rw_text text = {0};
    write_rule(&text, session, pattern, phased, next);
    text = rw_text_over(rw_arena_take(&session->arena, text.length + 1, 1), text.length + 1);
    write_rule(&text, session, pattern, phased, next);
    for (size_t i = 0; i < session->rule_files.count; i++)
        rw_compiler_add_import_folder(session->compiler, session->rule_files.items[i].folder);
    rw_compiler_add_text(session->compiler, "PATTERN", text.buffer, text.length);
    const rw_pack *pack = compile(session, false);
    if (pack)
        rw_options_add_pack(session->options, pack);
    return pack;
}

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
    if (!add_packs(session) || !add_finder(session, argv[optind + 1], after))
        return EXIT_FAILURE;
    rw_error error;
    return record(session, RW_RECORD_MATCHES, FINDER, stdout, &error) &&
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
