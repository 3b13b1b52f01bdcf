// The public view of a pack, which hides the layout of its tables.
#include "runtime/engine/plan/entries.h"

#include <string.h>

#include "runtime/engine/plan/plan.h"

enum { MOST_ROOTS = 256 };

bool rw_pack_is_readable(const rw_pack *pack, rw_error *error) {
    if (!pack)
        rw_error_set(error, RW_ERROR_ARGUMENT, "a pack is NULL");
    else if (pack->abi < 1 || pack->abi > RW_TABLES_ABI)
        rw_error_set(error, RW_ERROR_RULES,
                     "the pack \"%s\" has tables of ABI version %u, which this library cannot read",
                     pack->name, pack->abi);
    else
        return true;
    return false;
}

bool rw_rule_is_listed(const rw_pack *pack, const rw_table_rule *rule, const char *glob) {
    return !(rule->flags & RW_RULE_EXPANSION) &&
           (!glob || rw_glob_names(glob, pack->strings[rule->group], pack->strings[rule->name]));
}

rw_source_span rw_pack_span(const rw_pack *pack, rw_index index) {
    const rw_table_span *span = &pack->spans[index];
    return (rw_source_span){pack->strings[span->file], pack->strings[span->text], span->line,
                            span->start, span->width};
}

const rw_table_note *rw_pack_note(const rw_pack *pack, rw_note_kind kind, rw_index subject) {
    for (size_t i = 0; pack->abi >= 2 && i < pack->notes_count; i++)
        if (pack->notes[i].kind == kind && pack->notes[i].subject == subject)
            return &pack->notes[i];
    return NULL;
}

double rw_rule_tolerance(const rw_pack *pack, const rw_table_rule *rule) {
    const rw_table_note *note = rw_pack_note(pack, RW_NOTE_TOLERANCE, rule->name);
    return note ? pack->floats[note->a] : 0;
}

static const char *text_or(const rw_pack *pack, rw_index index, const char *fallback) {
    return index == RW_NO_INDEX ? fallback : pack->strings[index];
}

static size_t find_roots(const rw_pack *pack, const rw_table_rule *rule, const char **names) {
    size_t count = 0;
    for (size_t i = 0; i < rule->forms.count; i++) {
        rw_range roots = pack->forms[rule->forms.first + i].roots;
        for (size_t j = 0; j < roots.count && count < MOST_ROOTS; j++) {
            names[count] = pack->strings[pack->ops[pack->indices[roots.first + j]].name];
            size_t first = 0;
            while (names[first] != names[count])
                first++;
            count += first == count;
        }
    }
    return count;
}

static void list_rule(const rw_pack *pack, const rw_table_rule *rule, bool is_on, rw_lister *lister,
                      void *payload) {
    const char *roots[MOST_ROOTS];
    const rw_table_note *tunable = rw_pack_note(pack, RW_NOTE_TUNABLE, rule->name);
    lister(payload, &(rw_entry){.kind = RW_ENTRY_RULE,
                                .name = pack->strings[rule->name],
                                .doc = text_or(pack, rule->doc, ""),
                                .group = pack->strings[rule->group],
                                .phase = pack->strings[pack->phases[rule->phase].name],
                                .off = text_or(pack, rule->off, NULL),
                                .target = rw_rule_target(pack, rule),
                                .roots = roots,
                                .root_count = find_roots(pack, rule, roots),
                                .is_on = is_on,
                                .tunable = tunable ? pack->strings[tunable->a] : NULL,
                                .tolerance = rw_rule_tolerance(pack, rule)});
}

static const char *parent_of(const rw_pack *pack, rw_index target) {
    for (size_t i = 0; i < pack->clauses_count; i++)
        if (pack->clauses[i].kind == RW_CLAUSE_EXTENDS && pack->clauses[i].target == target)
            return pack->strings[pack->clauses[i].a];
    return strcmp(pack->strings[target], RW_DEFAULT_TARGET) == 0 ? RW_ROOT_TARGET : NULL;
}

static bool names_a_rule(const rw_pack *pack, const rw_table_clause *clause) {
    for (size_t i = 0; i < pack->rules_count; i++)
        if (rw_switch_names(pack, clause, pack, &pack->rules[i]))
            return true;
    return false;
}

// A switch that came with an import of a shipped file is the shipped pack's to list.
static void list_targets(const rw_pack *pack, rw_lister *lister, void *payload) {
    for (size_t i = 0; i < pack->targets_count; i++)
        lister(payload, &(rw_entry){RW_ENTRY_TARGET, pack->strings[pack->targets[i]], .doc = "",
                                    .target = parent_of(pack, pack->targets[i])});
    for (size_t i = 0; i < pack->clauses_count; i++) {
        const rw_table_clause *clause = &pack->clauses[i];
        if (!rw_is_switch(clause) ||
            (clause->flags & RW_CLAUSE_SHIPPED && !names_a_rule(pack, clause)))
            continue;
        lister(payload,
               &(rw_entry){clause->kind == RW_CLAUSE_ENABLE ? RW_ENTRY_ENABLE : RW_ENTRY_DISABLE,
                           pack->strings[clause->a], text_or(pack, clause->b, ""),
                           .target = text_or(pack, clause->target, NULL)});
    }
}

bool rw_pack_list(const rw_pack *pack, const char *rules, rw_lister *lister, void *payload,
                  rw_error *error) {
    if (!rw_pack_is_readable(pack, error))
        return false;
    for (size_t i = 0; !rules && i < pack->phases_count; i++)
        lister(payload,
               &(rw_entry){RW_ENTRY_PHASE, pack->strings[pack->phases[i].name], .doc = ""});
    for (size_t i = 0; i < pack->rules_count; i++)
        if (rw_rule_is_listed(pack, &pack->rules[i], rules))
            list_rule(pack, &pack->rules[i], pack->rules[i].off == RW_NO_INDEX, lister, payload);
    for (size_t i = 0; !rules && i < pack->assumptions_count; i++) {
        const rw_table_assumption *assumption = &pack->assumptions[i];
        lister(payload, &(rw_entry){RW_ENTRY_ASSUMPTION, pack->strings[assumption->name],
                                    text_or(pack, assumption->doc, ""),
                                    .takes_number = assumption->takes_number});
    }
    for (size_t i = 0; !rules && i < pack->exprs_count; i++)
        if (pack->exprs[i].kind == RW_EXPR_HOST)
            lister(payload,
                   &(rw_entry){RW_ENTRY_GUARD, pack->strings[pack->exprs[i].a], .doc = ""});
    const rw_pack wide = rw_pack_widened(pack);
    if (!rules)
        list_targets(&wide, lister, payload);
    return true;
}

// Goes through the packs as a run does, the last first.
static void list_rules_of_run(rw_arena *arena, const rw_options *options, rw_lister *lister,
                              void *payload) {
    const char *target = RW_DEFAULT_TARGET;
    RW_EACH_OPTION(option, options, RW_OPTION_TARGET)
        target = option->text;
    rw_lineage lineage = rw_lineage_of(arena, options, target);
    rw_check_globs(arena->trap, options);
    rw_map names = {0};
    for (size_t i = options->given.count; i-- > 0;) {
        const rw_pack *pack = options->given.items[i].pack;
        for (size_t j = 0; pack && j < pack->rules_count; j++) {
            const rw_table_rule *rule = &pack->rules[j];
            if (!rw_rule_is_listed(pack, rule, NULL) ||
                rw_map_find_named(&names, pack->strings[rule->name]))
                continue;
            rw_map_add_named(&names, arena, (void *)&pack->strings[rule->name]);
            if (!rw_lineage_excludes(&lineage, pack, rule))
                list_rule(pack, rule, rw_rule_is_selected(options, &lineage, pack, rule), lister,
                          payload);
        }
    }
}

static bool try_listing(rw_arena *arena, const rw_options *options, rw_lister *lister,
                        void *payload, rw_error *error) {
    if (RW_CAUGHT(arena->trap, error))
        return false;
    if (!options || options->out_of_memory)
        rw_fail_memory(arena->trap);
    RW_EACH_OPTION(option, options, RW_OPTION_PACK)
        if (!rw_pack_is_readable(option->pack, error))
            return false;
    list_rules_of_run(arena, options, lister, payload);
    return true;
}

bool rw_options_list(const rw_options *options, rw_lister *lister, void *payload, rw_error *error) {
    rw_trap trap;
    rw_arena arena = {.trap = &trap};
    bool listed = try_listing(&arena, options, lister, payload, error);
    rw_arena_free(&arena);
    return listed;
}

// ---- Source

// A span on the first line after `above` that the tables hold, or NULL.
static const rw_table_span *line_below(const rw_pack *pack, const rw_table_span *above) {
    const rw_table_span *below = NULL;
    for (const rw_table_span *at = pack->spans; at < pack->spans + pack->spans_count; at++)
        if (at->file == above->file && at->line > above->line && (!below || at->line < below->line))
            below = at;
    return below;
}

// A rule ends where the indentation does.
static void print_source(rw_text *text, const rw_pack *pack, const rw_table_span *line) {
    enum { MOST_LINES = 200 };
    rw_text_add_printable(text, pack->strings[line->file]);
    size_t margin = strspn(pack->strings[line->text], " \t");
    for (size_t count = 0; line && count < MOST_LINES; count++, line = line_below(pack, line)) {
        const char *written = pack->strings[line->text];
        size_t indent = strspn(written, " \t");
        if (count && indent <= margin && written[indent] != '}')
            break;
        rw_text_format(text, "\n%5u | %.*s", line->line, (int)indent, written);
        rw_text_add_printable(text, written + indent);
    }
    rw_text_add(text, "\n");
}

size_t rw_pack_source(const rw_pack *pack, const char *rule, char *buffer, size_t size) {
    rw_text text = rw_text_over(buffer, size);
    for (size_t i = 0; rw_pack_is_readable(pack, NULL) && !text.length && i < pack->rules_count;
         i++)
        if (strcmp(pack->strings[pack->rules[i].name], rule) == 0)
            print_source(&text, pack, &pack->spans[pack->rules[i].span]);
    return text.length;
}
