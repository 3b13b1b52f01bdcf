// rewire rules
#include <stdlib.h>
#include <string.h>

#include "rewire/packs.h"
#include "support/json.h"
#include "tools/command.h"

enum { OPTION_MARKDOWN = FIRST_OWN_OPTION, OPTION_JSON };

// A `disable` or `enable`, with the rules that it names in the pack being printed.
typedef struct rule_switch {
    const rw_entry *entry;
    entries rules;
} rule_switch;

typedef RW_VECTOR(rule_switch) rule_switches;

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

// Such as "Off for ort: it is slower." The target and the reason may be NULL.
static void put_state(const char *state, const char *target, const char *why, bool markdown) {
    printf(markdown ? " **%s" : " %s", state);
    if (target) {
        fputs(" for ", stdout);
        put_text(stdout, target);
    }
    printf("%c%s", why ? ':' : '.', markdown ? "**" : "");
    if (why) {
        putchar(' ');
        put_text(stdout, why);
        putchar('.');
    }
}

static void put_switch(const rule_switch *given, const rw_entry *rule, bool markdown) {
    const rw_entry *entry = given->entry;
    for (size_t i = 0; i < given->rules.count; i++)
        if (strcmp(given->rules.items[i].name, rule->name) == 0)
            put_state(entry->kind == RW_ENTRY_ENABLE ? "On" : "Off", entry->target,
                      *entry->doc ? entry->doc : NULL, markdown);
}

static void print_entry(const rw_entry *entry, const char *name, rule_switches switches,
                        bool markdown) {
    enum { NAME_WIDTH = 36 };
    fputs(markdown ? "| `" : "  ", stdout);
    put_text(stdout, name);
    if (markdown)
        fputs("` | ", stdout);
    else
        printf("%*s ", strlen(name) < NAME_WIDTH ? NAME_WIDTH - (int)strlen(name) : 0, "");
    put_doc(entry->doc, markdown);
    if (entry->kind == RW_ENTRY_RULE && entry->target)
        put_state("Only", entry->target, NULL, markdown);
    if (entry->off)
        put_state("Off", NULL, entry->off, markdown);
    for (size_t i = 0; i < switches.count; i++)
        put_switch(&switches.items[i], entry, markdown);
    if (entry->tunable) {
        fputs(markdown ? " **Tunable:** `" : " Tunable: ", stdout);
        put_text(stdout, entry->tunable);
        fputs(markdown ? "`." : ".", stdout);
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

static void print_phase(entries all, const char *phase, rule_switches switches, bool markdown) {
    for (size_t i = 0, count = 0; i < all.count; i++) {
        const rw_entry *rule = &all.items[i];
        if (rule->kind != RW_ENTRY_RULE || strcmp(rule->phase, phase) != 0)
            continue;
        if (!count++)
            print_heading("Phase ", phase, "Rule | What it does", markdown);
        char name[256];
        snprintf(name, sizeof name, "%s.%s", rule->group, rule->name);
        print_entry(rule, name, switches, markdown);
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
        print_entry(assumption, name, (rule_switches){0}, markdown);
    }
}

static bool has_target(entries all, const char *name) {
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i].kind == RW_ENTRY_TARGET && strcmp(all.items[i].name, name) == 0)
            return true;
    return false;
}

static void print_targets(rw_arena *arena, entries all, entries elsewhere, bool markdown) {
    for (size_t i = 0, count = 0; i < all.count; i++) {
        rw_entry target = all.items[i];
        if (target.kind != RW_ENTRY_TARGET || has_target(elsewhere, target.name))
            continue;
        if (!count++)
            print_heading("Targets", "", "Target | Descent", markdown);
        if (target.target)
            target.doc = rw_arena_format(arena, "Extends %s.", target.target);
        print_entry(&target, target.name, (rule_switches){0}, markdown);
    }
}

static void add_switches(struct session *session, rule_switches *switches, entries all,
                         const rw_pack *pack) {
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i].kind == RW_ENTRY_DISABLE || all.items[i].kind == RW_ENTRY_ENABLE)
            RW_PUSH(&session->arena, switches,
                    (rule_switch){&all.items[i], list_pack(session, pack, all.items[i].name)});
}

static void print_pack(struct session *session, const rw_pack *pack, bool markdown) {
    bool is_users = pack == session->user_pack;
    entries all = list_pack(session, pack, NULL);
    rule_switches switches = {0};
    add_switches(session, &switches, all, pack);
    if (session->user_pack && !is_users)
        add_switches(session, &switches, list_pack(session, session->user_pack, NULL), pack);
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i].kind == RW_ENTRY_PHASE)
            print_phase(all, all.items[i].name, switches, markdown);
    print_assumptions(all, markdown);
    print_targets(&session->arena, all,
                  is_users ? list_pack(session, rw_shipped_pack(), NULL) : (entries){0}, markdown);
}

typedef struct json_list {
    rw_arena *arena;
    size_t count;
} json_list;

static void put_json(void *payload, const rw_entry *rule) {
    json_list *list = payload;
    const char *const members[][2] = {{"name", rule->name},   {"group", rule->group},
                                      {"phase", rule->phase}, {"doc", rule->doc},
                                      {"off", rule->off},     {"tunable", rule->tunable}};
    fputs(list->count++ ? ",\n  {" : "[\n  {", stdout);
    for (size_t i = 0; i < RW_COUNT(members); i++)
        printf("\"%s\": %s, ", members[i][0], rw_json_string(list->arena, members[i][1]));
    printf("\"tolerance\": %s, \"on\": %s}",
           rule->tolerance > 0 ? rw_arena_format(list->arena, "%.15g", rule->tolerance) : "null",
           rule->is_on ? "true" : "false");
}

static int print_json(struct session *session) {
    rw_error error;
    json_list list = {.arena = &session->arena};
    if (!rw_options_list(session->options, put_json, &list, &error))
        return fail(&error);
    puts(list.count ? "\n]" : "[]");
    return EXIT_SUCCESS;
}

static int run(struct session *session, int argc, char **argv) {
    static const struct option options[] = {HELP_OPTION,
                                            RULES_OPTION,
                                            {"target", required_argument, NULL, OPTION_TARGET},
                                            {"markdown", no_argument, NULL, OPTION_MARKDOWN},
                                            {"json", no_argument, NULL, OPTION_JSON},
                                            {0}};
    bool markdown = false, json = false;
    int status = EXIT_SUCCESS, option = 0;
    while ((option = next_option(session, argc, argv, ":hI:", options, &status)) >= 0)
        *(option == OPTION_JSON ? &json : &markdown) = true;
    if (option == OPTIONS_EXIT)
        return status;
    if (optind != argc)
        return fail_usage(session, "rules takes no argument; name a file with --rules");
    if (json && markdown)
        return fail_usage(session, "give --json or --markdown, not both");
    if (!add_packs(session))
        return EXIT_FAILURE;
    if (json)
        return print_json(session);
    if (session->user_pack)
        print_pack(session, session->user_pack, markdown);
    print_pack(session, rw_shipped_pack(), markdown);
    return EXIT_SUCCESS;
}

const command rules_command = {
    "rules",
    "list the rules, phases, assumptions and targets",
    "[OPTION]...\n\n" RULES_HELP "  --markdown          print tables with each whole description\n"
    "  --json              print a run's rules as JSON, with whether each is on\n"
    "  --target NAME       with --json: the target of that run\n",
    run,
};
