// rewire rules
#include <stdlib.h>
#include <string.h>

#include "rewire/packs.h"
#include "rewire/tables.h"
#include "tools/command.h"

enum { OPTION_MARKDOWN = FIRST_OWN_OPTION };

// A doc comment as one line: all of it, or its first sentence.
static void put_doc(const rw_pack *pack, rw_index doc, bool markdown) {
    char line[2048];
    size_t length = 0;
    for (const char *next = doc == RW_NO_INDEX ? "" : pack->strings[doc];
         *next && length + 2 < sizeof line; next++) {
        if (markdown && *next == '|')
            line[length++] = '\\';
        line[length++] = (char)(*next == '\n' ? ' ' : *next);
        if (!markdown && next[0] == '.' && (next[1] == ' ' || next[1] == '\n'))
            break;
    }
    line[length] = '\0';
    put_text(stdout, line);
}

static void print_entry(const rw_pack *pack, const char *name, rw_index doc, rw_index off,
                        bool markdown) {
    enum { NAME_WIDTH = 36 };
    fputs(markdown ? "| `" : "  ", stdout);
    put_text(stdout, name);
    if (markdown)
        fputs("` | ", stdout);
    else
        printf("%*s ", strlen(name) < NAME_WIDTH ? NAME_WIDTH - (int)strlen(name) : 0, "");
    put_doc(pack, doc, markdown);
    if (off != RW_NO_INDEX) {
        fputs(markdown ? " **Off:** " : " Off: ", stdout);
        put_text(stdout, pack->strings[off]);
        putchar('.');
    }
    puts(markdown ? " |" : "");
}

static void print_heading(const char *kind, const char *name, const char *columns, bool markdown) {
    printf(markdown ? "\n## %s" : "%s", kind);
    put_text(stdout, name);
    if (markdown)
        printf("\n\n| %s |\n|---|---|", columns);
    putchar('\n');
}

static void print_rules(const rw_pack *pack, bool markdown) {
    for (rw_index phase = 0; phase < pack->phases_count; phase++) {
        bool first = true;
        for (size_t i = 0; i < pack->rules_count; i++) {
            const rw_table_rule *rule = &pack->rules[i];
            if (rule->flags & RW_RULE_EXPANSION || rule->phase != phase)
                continue;
            if (first)
                print_heading("Phase ", pack->strings[pack->phases[phase].name],
                              "Rule | What it does", markdown);
            first = false;
            char name[256];
            snprintf(name, sizeof name, "%s.%s", pack->strings[rule->group],
                     pack->strings[rule->name]);
            print_entry(pack, name, rule->doc, rule->off, markdown);
        }
    }
}

static void print_assumptions(const rw_pack *pack, bool markdown) {
    if (pack->assumptions_count)
        print_heading("Assumptions", "", "Assumption | What it grants", markdown);
    for (size_t i = 0; i < pack->assumptions_count; i++) {
        const rw_table_assumption *assumption = &pack->assumptions[i];
        char name[256];
        snprintf(name, sizeof name, "%s%s", pack->strings[assumption->name],
                 assumption->takes_number ? "=N" : "");
        print_entry(pack, name, assumption->doc, RW_NO_INDEX, markdown);
    }
}

static int run(struct session *session, int argc, char **argv) {
    static const struct option options[] = {
        HELP_OPTION, RULES_OPTION, {"markdown", no_argument, NULL, OPTION_MARKDOWN}, {0}};
    bool markdown = false;
    int status = EXIT_SUCCESS, option = 0;
    while ((option = next_option(session, argc, argv, ":hI:", options, &status)) == OPTION_MARKDOWN)
        markdown = true;
    if (option == OPTIONS_EXIT)
        return status;
    if (optind != argc)
        return fail_usage(session, "rules takes no argument; name a file with --rules");
    if (!add_packs(session))
        return EXIT_FAILURE;
    const rw_pack *packs[] = {session->user_pack, rw_shipped_pack()};
    for (size_t i = !session->user_pack; i < 2; i++) {
        print_rules(packs[i], markdown);
        print_assumptions(packs[i], markdown);
    }
    return EXIT_SUCCESS;
}

const command rules_command = {
    "rules",
    "list the rules, phases and assumptions",
    "[OPTION]...\n\n" RULES_HELP "  --markdown          print tables with each whole description\n",
    run,
};
