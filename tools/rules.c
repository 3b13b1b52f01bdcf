// rewire rules
#include <stdlib.h>
#include <string.h>

#include "rewire/packs.h"
#include "tools/command.h"

enum { OPTION_MARKDOWN = FIRST_OWN_OPTION };

// A doc comment as one line: all of it, or its first sentence.
static void put_doc(const char *doc, bool markdown) {
    char line[2048];
    size_t length = 0;
    for (const char *next = doc; *next && length + 2 < sizeof line; next++) {
        if (markdown && *next == '|')
            line[length++] = '\\';
        line[length++] = (char)(*next == '\n' ? ' ' : *next);
        if (!markdown && next[0] == '.' && (next[1] == ' ' || next[1] == '\n'))
            break;
    }
    line[length] = '\0';
    put_text(stdout, line);
}

static void print_entry(const rw_entry *entry, const char *name, bool markdown) {
    enum { NAME_WIDTH = 36 };
    fputs(markdown ? "| `" : "  ", stdout);
    put_text(stdout, name);
    if (markdown)
        fputs("` | ", stdout);
    else
        printf("%*s ", strlen(name) < NAME_WIDTH ? NAME_WIDTH - (int)strlen(name) : 0, "");
    put_doc(entry->doc, markdown);
    if (entry->off) {
        fputs(markdown ? " **Off:** " : " Off: ", stdout);
        put_text(stdout, entry->off);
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

static void print_phase(entries all, const char *phase, bool markdown) {
    for (size_t i = 0, count = 0; i < all.count; i++) {
        const rw_entry *rule = &all.items[i];
        if (rule->kind != RW_ENTRY_RULE || strcmp(rule->phase, phase) != 0)
            continue;
        if (!count++)
            print_heading("Phase ", phase, "Rule | What it does", markdown);
        char name[256];
        snprintf(name, sizeof name, "%s.%s", rule->group, rule->name);
        print_entry(rule, name, markdown);
    }
}

static void print_assumptions(entries all, bool markdown) {
    for (size_t i = 0, count = 0; i < all.count; i++) {
        const rw_entry *assumption = &all.items[i];
        if (assumption->kind != RW_ENTRY_ASSUMPTION)
            continue;
        if (!count++)
            print_heading("Assumptions", "", "Assumption | What it grants", markdown);
        char name[256];
        snprintf(name, sizeof name, "%s%s", assumption->name, assumption->takes_number ? "=N" : "");
        print_entry(assumption, name, markdown);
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
        entries all = list_pack(session, packs[i], NULL);
        for (size_t j = 0; j < all.count; j++)
            if (all.items[j].kind == RW_ENTRY_PHASE)
                print_phase(all, all.items[j].name, markdown);
        print_assumptions(all, markdown);
    }
    return EXIT_SUCCESS;
}

const command rules_command = {
    "rules",
    "list the rules, phases and assumptions",
    "[OPTION]...\n\n" RULES_HELP "  --markdown          print tables with each whole description\n",
    run,
};
