// What would gain more on a model. A run takes milliseconds, so each idea is simply tried, and is
// mentioned only if it fuses more or leaves fewer nodes.
#include <string.h>

#include "support/text.h"
#include "tools/optimize.h"

enum { MOST_NAMED = 3, LINE_SIZE = 512 };

// Some flags to add, and the words that start the note about them. An idea that does not suit the
// model adds none.
struct idea {
    flags added;
    const char *words;
    bool always_gains;    // even if the graph stays as it is
    const char *must_add; // an operator without which it gains nothing, or NULL
};

typedef struct idea thinker(struct session *session, const rw_stats *stats, flags given);

static void add_flag(struct session *session, struct idea *idea, int option, const char *value) {
    RW_PUSH(&session->arena, &idea->added, (struct flag){option, value});
}

static size_t count_after(const rw_stats *stats, const char *domain, const char *name) {
    const rw_operator_stats *counts = NULL;
    for (size_t i = 0; (counts = rw_stats_operator(stats, i)); i++)
        if (strcmp(counts->name, name) == 0 && strcmp(counts->domain, domain) == 0)
            return counts->after;
    return 0;
}

static bool has_default_target(flags given) {
    const char *target = "onnx";
    for (size_t i = 0; i < given.count; i++)
        target = given.items[i].option == OPTION_TARGET ? given.items[i].value : target;
    return strcmp(target, "onnx") == 0;
}

// ---- Ideas

static struct idea another_target(struct session *session, const rw_stats *stats, flags given) {
    (void)stats;
    struct idea idea = {.words = "for ONNX Runtime, --target ort would"};
    if (has_default_target(given))
        add_flag(session, &idea, OPTION_TARGET, "ort");
    return idea;
}

// Runtimes fuse norms and activations by themselves, so only attention is worth a higher opset.
static struct idea higher_opset(struct session *session, const rw_stats *stats, flags given) {
    struct idea idea = {.words = "with standard operators only, --opset 24 would",
                        .must_add = "Attention"};
    if (has_default_target(given) && count_after(stats, "", "Softmax"))
        add_flag(session, &idea, OPTION_OPSET, "24");
    return idea;
}

// A runtime can pack only those weights that no caller can override.
static struct idea frozen_defaults(struct session *session, const rw_stats *stats, flags given) {
    (void)stats;
    (void)given;
    size_t count = 0;
    const rw_value *input = NULL;
    for (size_t i = 0; (input = rw_model_input(session->model, i)); i++)
        count += rw_value_has_default(input);
    struct idea idea = {.always_gains = true};
    idea.words =
        rw_arena_format(&session->arena, "--freeze-defaults would make constants of %zu %s", count,
                        count == 1 ? "input" : "inputs");
    if (count)
        add_flag(session, &idea, OPTION_FREEZE_DEFAULTS, NULL);
    return idea;
}

// Only the user knows which sizes are equal. The guess is that those in the same place are: every
// first axis, and any other in inputs of one rank.
static size_t name_sizes(struct session *session, struct idea *idea, const rw_value *input) {
    char buffer[LINE_SIZE];
    rw_text sizes = rw_text_over(buffer, sizeof buffer);
    size_t count = 0;
    for (int axis = 0, rank = rw_value_rank(input); axis < rank; axis++) {
        rw_text_add(&sizes, axis ? "," : "");
        bool unnamed = rw_value_dim(input, axis) < 0 && !rw_value_dim_name(input, axis);
        if (unnamed)
            rw_text_format(&sizes, "axis %d of %d", axis, axis ? rank : 0);
        else
            rw_text_add(&sizes, "?");
        count += unnamed;
    }
    if (count)
        add_flag(session, idea, OPTION_SHAPE,
                 rw_arena_format(&session->arena, "%s=[%s]", rw_value_name(input), buffer));
    return count;
}

static struct idea named_sizes(struct session *session, const rw_stats *stats, flags given) {
    (void)stats;
    (void)given;
    struct idea idea = {0};
    size_t count = 0;
    const rw_value *input = NULL;
    for (size_t i = 0; (input = rw_model_input(session->model, i)); i++)
        count += name_sizes(session, &idea, input);
    // Names tell only which sizes are equal, and the guess makes none of one input's so.
    if (idea.added.count < 2)
        return (struct idea){0};
    idea.words = rw_arena_format(
        &session->arena, "names for the inputs' %zu unnamed sizes, given by --shape, could", count);
    return idea;
}

// ---- Gains

// How many more a trial has of an operator that the model did not have.
static size_t gain_in(const rw_stats *stats, const rw_operator_stats *tried) {
    size_t had = count_after(stats, tried->domain, tried->name);
    return !tried->before && tried->after > had ? tried->after - had : 0;
}

static void name_gains(rw_text *text, const rw_stats *stats, const rw_stats *trial) {
    const rw_operator_stats *named[MOST_NAMED] = {0}, *counts = NULL;
    for (size_t i = 0; (counts = rw_stats_operator(trial, i)); i++) {
        for (size_t place = 0; place < MOST_NAMED && counts && gain_in(stats, counts); place++) {
            const rw_operator_stats *held = named[place];
            if (!held || gain_in(stats, counts) > gain_in(stats, held)) {
                named[place] = counts;
                counts = held;
            }
        }
    }
    for (size_t place = 0; place < MOST_NAMED && named[place]; place++)
        rw_text_format(text, "%s %zu %s", place ? "," : " add", gain_in(stats, named[place]),
                       named[place]->name);
}

// NULL if the idea gains nothing.
static const char *describe(struct session *session, const struct idea *idea, const rw_stats *stats,
                            const rw_stats *trial) {
    size_t nodes = rw_stats_nodes_after(stats), left = rw_stats_nodes_after(trial);
    if (left >= nodes && !idea->always_gains)
        return NULL;
    if (idea->must_add &&
        count_after(trial, "", idea->must_add) <= count_after(stats, "", idea->must_add))
        return NULL;
    char buffer[LINE_SIZE];
    rw_text gains = rw_text_over(buffer, sizeof buffer);
    if (left < nodes) {
        if (!idea->always_gains)
            name_gains(&gains, stats, trial);
        rw_text_add(&gains, gains.length || idea->always_gains ? ", and" : "");
        rw_text_format(&gains, " leave %zu %s, not %zu", left, left == 1 ? "node" : "nodes", nodes);
    }
    return rw_arena_format(&session->arena, "note: %s%s", idea->words, buffer);
}

static const char *try_idea(struct session *session, const struct idea *idea, const rw_stats *stats,
                            flags given) {
    rw_options *options = new_options(session->user_pack, given);
    for (size_t i = 0; i < idea->added.count; i++)
        apply_flag(options, idea->added.items[i]);
    session->trial = rw_model_load(rw_model_file(session->model, 0), NULL);
    const rw_stats *trial = session->trial ? rw_optimize(session->trial, options, NULL) : NULL;
    rw_options_free(options);
    const char *line = trial ? describe(session, idea, stats, trial) : NULL;
    rw_model_free(session->trial);
    session->trial = NULL;
    return line;
}

lines find_advice(struct session *session, const rw_stats *stats, flags given) {
    static thinker *const thinkers[] = {another_target, higher_opset, named_sizes, frozen_defaults};
    lines advice = {0};
    for (size_t i = 0; rw_model_file(session->model, 0) && i < RW_COUNT(thinkers); i++) {
        struct idea idea = thinkers[i](session, stats, given);
        const char *line = idea.added.count ? try_idea(session, &idea, stats, given) : NULL;
        if (line)
            RW_PUSH(&session->arena, &advice, line);
    }
    return advice;
}
