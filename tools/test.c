// rewire test
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "support/output.h"
#include "tools/examples.h"

enum { OPTION_RULE = FIRST_OWN_OPTION, OPTION_EMIT, OPTION_STRICT };

typedef struct tester {
    struct session *session;
    const char *glob, *folder;
    bool strict;
    struct output index;
    bool *failed_guards;
    size_t passed, failed, emitted;
} tester;

static void put_failure(const tester *self, const struct sample *sample, const char *problem) {
    const rw_pack *pack = sample->pack;
    const char *line = pack->strings[pack->spans[sample->example->span].text];
    put_place(self->session, sample->example->span, "FAILED");
    put_text(stdout, pack->strings[sample->rule->name]);
    printf(": %s\n    ", problem);
    put_text(stdout, line + strspn(line, " \t"));
    putchar('\n');
}

// Returns whether the example passes. `error` says why not, if it could not be run to its end.
static bool passes(tester *self, struct sample *sample, rw_error *error) {
    struct session *session = self->session;
    bool fired = false;
    if (!sample_build(session, sample, error))
        return false;
    if (self->folder) {
        if (!sample_emit(session, sample, self->folder, self->emitted + 1, self->index.stream,
                         error))
            return false;
        self->emitted++;
    }
    if (!sample_run(session, sample, self->failed_guards, &fired, error))
        return false;
    if (fired == (bool)sample->example->fires)
        return true;
    put_failure(self, sample,
                fired ? "it fires, and should refuse" : "it should fire, and does not");
    sample_explain(session, sample, error);
    return false;
}

static void test_rule(tester *self, const rw_pack *pack, const rw_table_rule *rule) {
    for (size_t i = 0; i < rule->examples.count; i++) {
        struct sample sample = {pack, rule, .example = &pack->examples[rule->examples.first + i]};
        rw_arena_mark mark = self->session->arena;
        rw_error error = {0};
        ++*(passes(self, &sample, &error) ? &self->passed : &self->failed);
        if (error.status != RW_OK)
            put_failure(self, &sample, error.message);
        end_run(self->session);
        free(sample.bytes);
        rw_arena_rewind(&self->session->arena, mark);
    }
}

static bool open_index(tester *self, rw_error *error) {
    if (mkdir(self->folder, 0777) != 0 && errno != EEXIST) {
        rw_error_set(error, RW_ERROR_FILE, "cannot make the folder %s: %s", self->folder,
                     strerror(errno));
        return false;
    }
    const char *path = rw_arena_format(&self->session->arena, "%s/index.json", self->folder);
    return output_open(&self->index, path, error) && fputs("[", self->index.stream) >= 0;
}

static bool names_a_rule(const rw_pack *pack, const char *glob) {
    for (size_t i = 0; i < pack->rules_count; i++)
        if (is_tested(pack, &pack->rules[i], glob))
            return true;
    return false;
}

static int test_pack(tester *self, const rw_pack *pack) {
    rw_error error;
    if (self->glob && !names_a_rule(pack, self->glob))
        return fail_usage(self->session, "no rule is named \"%s\"", self->glob);
    self->failed_guards = RW_ARRAY(&self->session->arena, bool, pack->exprs_count);
    if (self->folder && !open_index(self, &error))
        return fail(&error);
    for (size_t i = 0; i < pack->rules_count; i++)
        if (is_tested(pack, &pack->rules[i], self->glob))
            test_rule(self, pack, &pack->rules[i]);
    if (self->folder)
        fputs("\n]\n", self->index.stream);
    if (!output_commit(&self->index, &error))
        return fail(&error);
    size_t gaps = report_gaps(self->session, self->glob, self->failed_guards,
                              self->strict ? "FAILED" : "note");
    self->failed += self->strict ? gaps : 0;
    printf("%zu passed, %zu failed\n", self->passed, self->failed);
    return self->failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run(struct session *session, int argc, char **argv) {
    static const struct option options[] = {HELP_OPTION,
                                            {"rule", required_argument, NULL, OPTION_RULE},
                                            {"emit", required_argument, NULL, OPTION_EMIT},
                                            {"strict", no_argument, NULL, OPTION_STRICT},
                                            {0}};
    tester self = {.session = session};
    int status = EXIT_SUCCESS;
    for (int option = 0; option != OPTIONS_DONE;) {
        switch (option = next_option(session, argc, argv, ":hI:", options, &status)) {
        case OPTION_RULE:
            if (self.glob)
                return fail_usage(session, "--rule takes one glob");
            self.glob = optarg;
            break;
        case OPTION_EMIT: self.folder = optarg; break;
        case OPTION_STRICT: self.strict = true; break;
        case OPTIONS_EXIT: return status;
        default: break;
        }
    }
    if (optind == argc)
        return fail_usage(session, "test takes at least one .rw file");
    for (int i = optind; i < argc; i++)
        add_rule_file(session, argv[i]);
    rw_compiler_keep_examples(session->compiler, true);
    session->user_pack = compile(session, true);
    return session->user_pack ? test_pack(&self, session->user_pack) : EXIT_FAILURE;
}

const command test_command = {
    "test",
    "run the examples that stand in rules",
    "FILE.rw... [OPTION]...\n\n"
    "  --rule GLOB         test only these rules\n"
    "  --strict            fail if a rule has no firing example, or a guard no refusing one\n"
    "  --emit DIR          write each example as an ONNX file, and list them in "
    "index.json\n" IMPORT_HELP,
    run,
};
