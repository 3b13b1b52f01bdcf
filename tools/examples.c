#include "tools/examples.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "rewire/trace.h"
#include "runtime/engine/example.h"
#include "runtime/tracers/recorder.h"
#include "support/output.h"

// ---- Options

// The sample's pack with no rule but its own, if `with_rule`, and the bodies of private operators.
static const rw_pack *isolate(rw_arena *arena, const struct sample *sample, bool with_rule) {
    rw_pack *pack = rw_arena_copy(arena, sample->pack, 1, sizeof *pack);
    rw_table_rule *rules = rw_arena_take(arena, pack->rules_count, sizeof *rules);
    uint32_t count = 0;
    for (const rw_table_rule *rule = pack->rules; rule < pack->rules + pack->rules_count; rule++) {
        if (rule->flags & RW_RULE_EXPANSION || (with_rule && rule == sample->rule)) {
            rules[count] = *rule;
            rules[count++].off = RW_NO_INDEX;
        }
    }
    pack->rules = rules;
    pack->rules_count = count;
    return pack;
}

static bool always_holds(void *payload, const rw_value *const *values, size_t count) {
    (void)payload;
    (void)values;
    (void)count;
    return true;
}

static void begin(struct session *session, const struct sample *sample, bool with_rule) {
    const rw_pack *pack = sample->pack;
    const rw_table_example *example = sample->example;
    end_run(session);
    rw_options *options = session->options = rw_options_new();
    if (!options)
        rw_fail_memory(&session->trap);
    rw_options_add_pack(options, isolate(&session->arena, sample, with_rule));
    rw_options_set_target(options, pack->strings[example->target]);
    rw_options_set_verify(options, true);
    for (size_t i = 0; i < example->assumptions.count; i++)
        rw_options_assume(options, pack->strings[pack->indices[example->assumptions.first + i]]);
    for (size_t i = 0; i < pack->exprs_count; i++)
        if (pack->exprs[i].kind == RW_EXPR_HOST)
            rw_options_add_guard(options, pack->strings[pack->exprs[i].a], always_holds, NULL);
}

// ---- Running

static bool load(struct session *session, const struct sample *sample, rw_error *error) {
    session->model = rw_model_load_memory(sample->bytes, sample->size, NULL, error);
    return session->model;
}

bool sample_build(struct session *session, struct sample *sample, rw_error *error) {
    begin(session, sample, false);
    sample->bytes =
        rw_example_build(session->options, sample->rule, sample->example, &sample->size, error);
    return sample->bytes;
}

typedef struct watch {
    const char *rule;
    bool fired;
} watch;

static void note_firing(void *payload, const rw_event *event) {
    watch *self = payload;
    if (event->kind == RW_EVENT_MATCH || event->kind == RW_EVENT_REWRITE)
        self->fired |= strcmp(event->rule, self->rule) == 0;
}

bool sample_run(struct session *session, const struct sample *sample, bool *failed_guards,
                bool *fired, rw_error *error) {
    begin(session, sample, true);
    watch firing = {sample->pack->strings[sample->rule->name], false};
    rw_options_add_tracer(session->options, note_firing, &firing);
    if (!sample->example->fires)
        rw_options_watch_guards(session->options, failed_guards);
    bool ran = load(session, sample, error) && rewrite_model(session, error);
    *fired = firing.fired;
    return ran;
}

bool sample_explain(struct session *session, const struct sample *sample, rw_error *error) {
    begin(session, sample, true);
    const char *name = sample->pack->strings[sample->rule->name];
    rw_record kind = sample->example->fires ? RW_RECORD_EXPLANATION : RW_RECORD_REWRITES;
    return record(session, kind, strpbrk(name, "*?[.\\") ? "*" : name, stdout, error) &&
           load(session, sample, error) && rewrite_model(session, error);
}

// ---- Emitting

static bool has_private_operators(const rw_model *model) {
    for (const rw_node *node = NULL; (node = rw_model_next_node(model, node));)
        if (strncmp(rw_node_domain(node), RW_PRIVATE_DOMAIN, strlen(RW_PRIVATE_DOMAIN)) == 0)
            return true;
    return false;
}

static const char *file_name(rw_arena *arena, size_t number, const char *rule, const char *ending) {
    char *stem = rw_arena_format(arena, "%04zu-%.100s", number, rule);
    for (char *at = stem; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '-')
            *at = '_';
    return rw_arena_format(arena, "%s%s.onnx", stem, ending);
}

static void put_entry(struct session *session, const struct sample *sample, const char *file,
                      const char *reference, FILE *index) {
    const rw_pack *pack = sample->pack;
    const rw_table_example *example = sample->example;
    const char *const members[][2] = {
        {"file", file},
        {"reference", reference},
        {"rule", pack->strings[sample->rule->name]},
        {"group", pack->strings[sample->rule->group]},
        {"source", given_path(session, example->span)},
        {"target", pack->strings[example->target]},
    };
    fputs("  {", index);
    for (size_t i = 0; i < RW_COUNT(members); i++)
        fprintf(index, "\"%s\": %s, ", members[i][0],
                rw_json_string(&session->arena, members[i][1]));
    fprintf(index, "\"line\": %u, \"fires\": %s, \"opset\": %u, \"assumptions\": [",
            pack->spans[example->span].line, example->fires ? "true" : "false", example->opset);
    for (size_t i = 0; i < example->assumptions.count; i++) {
        const char *assumption = pack->strings[pack->indices[example->assumptions.first + i]];
        fprintf(index, "%s%s", i ? ", " : "", rw_json_string(&session->arena, assumption));
    }
    fputs("]}", index);
}

bool sample_emit(struct session *session, const struct sample *sample, const char *folder,
                 size_t number, FILE *index, rw_error *error) {
    rw_arena *arena = &session->arena;
    const char *rule = sample->pack->strings[sample->rule->name];
    const char *file = file_name(arena, number, rule, ""), *reference = file;
    begin(session, sample, false);
    if (!write_file(rw_arena_format(arena, "%s/%s", folder, file), sample->bytes, sample->size,
                    error) ||
        !load(session, sample, error))
        return false;
    if (has_private_operators(session->model)) {
        reference = file_name(arena, number, rule, ".expanded");
        if (!rewrite_model(session, error) ||
            !rw_model_save(session->model, rw_arena_format(arena, "%s/%s", folder, reference),
                           error))
            return false;
    }
    fputs(number > 1 ? ",\n" : "\n", index);
    put_entry(session, sample, file, reference, index);
    return true;
}
