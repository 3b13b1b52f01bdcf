// What `rewire optimize` prints. Scripts read the rules' counts, the line of nodes and the notes,
// so those keep their form, and no line of the table looks like one of them.
#include <stdlib.h>
#include <string.h>

#include "rewire/packs.h"
#include "support/os.h"
#include "support/text.h"
#include "tools/optimize.h"

enum { MOST_ROWS = 10, NAME_WIDTH = 32 };

static uint64_t loaded_size(const rw_model *model) {
    uint64_t size = 0;
    rw_os_status status;
    const char *path = NULL;
    for (size_t i = 0; (path = rw_model_file(model, i)); i++)
        size += rw_os_path_status(path, &status) ? status.size : 0;
    return size;
}

struct summary begin_summary(struct session *session, const rw_stats *stats, flags given) {
    return (struct summary){stats, loaded_size(session->model),
                            .advice = find_advice(session, stats, given)};
}

// ---- The table

static size_t change_of(const rw_operator_stats *counts) {
    return counts->after > counts->before ? counts->after - counts->before
                                          : counts->before - counts->after;
}

// The operators that are new come first, as they are what a user looks for.
static int by_interest(const void *left, const void *right) {
    const rw_operator_stats *a = left, *b = right;
    if (!a->before != !b->before)
        return a->before ? 1 : -1;
    if (change_of(a) != change_of(b))
        return change_of(a) < change_of(b) ? 1 : -1;
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->domain, b->domain);
}

static void print_row(FILE *stream, const char *name, size_t before, size_t after) {
    char buffer[256];
    rw_text printable = rw_text_over(buffer, sizeof buffer);
    rw_text_add_printable(&printable, name);
    fprintf(stream, "%-*s %9zu %9zu\n", NAME_WIDTH, buffer, before, after);
}

static void print_sizes(FILE *stream, uint64_t before, uint64_t after) {
    static const char *const labels[] = {"size in kB", "size in MB", "size in GB"};
    size_t unit = 0;
    double scale = 1e3;
    for (; unit + 1 < RW_COUNT(labels) && (double)before >= scale * 1e3; unit++)
        scale *= 1e3;
    fprintf(stream, "%-*s %9.2f", NAME_WIDTH, labels[unit], (double)before / scale);
    if (after)
        fprintf(stream, " %9.2f", (double)after / scale);
    fputc('\n', stream);
}

static void print_table(struct session *session, const struct summary *summary, FILE *stream) {
    RW_VECTOR(rw_operator_stats) changed = {0};
    const rw_operator_stats *counts = NULL;
    for (size_t i = 0; (counts = rw_stats_operator(summary->stats, i)); i++)
        if (change_of(counts))
            RW_PUSH(&session->arena, &changed, *counts);
    if (!changed.count)
        return;
    qsort(changed.items, changed.count, sizeof *changed.items, by_interest);

    fprintf(stream, "%-*s %9s %9s\n", NAME_WIDTH, "", "before", "after");
    size_t before = rw_stats_nodes_before(summary->stats);
    size_t after = rw_stats_nodes_after(summary->stats);
    for (size_t i = 0; i < changed.count && i < MOST_ROWS; i++) {
        counts = &changed.items[i];
        print_row(stream, counts->name, counts->before, counts->after);
        before -= counts->before;
        after -= counts->after;
    }
    if (before || after)
        print_row(stream, "other operators", before, after);
    if (summary->size_before)
        print_sizes(stream, summary->size_before, summary->size_after);
}

// ---- Rules

static void print_rewrites(const rw_stats *stats, FILE *stream) {
    const rw_rule_stats *rule = NULL;
    for (size_t i = 0; (rule = rw_stats_rule(stats, i)); i++) {
        if (rule->rewrites) {
            fprintf(stream, "%7zu  ", rule->rewrites);
            put_text(stream, rule->name);
            fputc('\n', stream);
        }
    }
}

// Whether such a rule gains anything depends on the machine, so no assumption is urged for it.
static bool is_tunable(struct session *session, const char *rule) {
    entries named =
        session->user_pack ? list_pack(session, session->user_pack, rule) : (entries){0};
    if (!named.count)
        named = list_pack(session, rw_shipped_pack(), rule);
    return named.count && named.items[0].tunable;
}

static void print_withheld(struct session *session, const rw_stats *stats, FILE *stream) {
    const rw_rule_stats *rule = NULL;
    for (size_t i = 0; (rule = rw_stats_rule(stats, i)); i++) {
        if (rule->withheld && !is_tunable(session, rule->name)) {
            fputs("note: --assume ", stream);
            put_text(stream, rule->assumption);
            fprintf(stream, " would allow %zu more by ", rule->withheld);
            put_text(stream, rule->name);
            fputc('\n', stream);
        }
    }
}

void print_summary(struct session *session, const struct summary *summary, FILE *stream) {
    const rw_stats *stats = summary->stats;
    print_rewrites(stats, stream);
    fprintf(stream, "nodes: %zu -> %zu\n", rw_stats_nodes_before(stats),
            rw_stats_nodes_after(stats));
    print_table(session, summary, stream);
    for (size_t i = 0; i < summary->advice.count; i++) {
        put_text(stream, summary->advice.items[i]);
        fputc('\n', stream);
    }
    print_withheld(session, stats, stream);
    const char *note = NULL;
    for (size_t i = 0; (note = rw_stats_note(stats, i)); i++)
        fputs(note, stream);
}
