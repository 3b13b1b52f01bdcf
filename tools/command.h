// What the subcommands of `rewire` share: their table, their messages, and the options that choose
// rules.
#pragma once

#include <stdio.h>

#include "rewire/compiler.h"
#include "rewire/rules.h"
#include "rewire/tracers.h"
#include "support/arena.h"
#include "support/flags.h"

enum { EXIT_USAGE = 2 };

// An option that sets one of the library's. They are kept, to set up further runs.
struct flag {
    int option;
    const char *value;
};

typedef RW_VECTOR(struct flag) flags;

// The state of one invocation, which main() creates and frees.
struct session {
    const struct command *command;
    rw_trap trap;
    rw_arena arena;
    rw_compiler *compiler;
    RW_VECTOR(const char *) rule_files;
    RW_VECTOR(const char *) answers; // each --extern
    flags flags;
    const rw_pack *user_pack; // once compiled

    // One run of the rules.
    rw_options *options;
    rw_model *model;
    rw_model *trial;                            // the same model, while other flags are tried on it
    rw_recorder *recorders[RW_RECORD_PAGE + 1]; // by kind
};

typedef struct command {
    const char *name, *summary;
    const char *usage; // what follows "usage: rewire NAME "
    int (*run)(struct session *session, int argc, char **argv);
} command;

extern const command optimize_command, explain_command, print_command, find_command, test_command,
    format_command, rules_command;

// These print one message, and return the exit status.
int fail(const rw_error *error);
int fail_usage(const struct session *session, const char *format, ...) RW_PRINTF(2, 3);

// Writes a user's text so that it cannot drive the terminal.
void put_text(FILE *stream, const char *text);

// A command lists those of these that it takes. Its own long options start at FIRST_OWN_OPTION.
enum {
    OPTION_TARGET = 256,
    OPTION_OPSET,
    OPTION_RULES,
    OPTION_ONLY,
    OPTION_DISABLE,
    OPTION_ENABLE,
    OPTION_ASSUME,
    OPTION_SHAPE,
    OPTION_DIM,
    OPTION_FREEZE_DEFAULTS,
    OPTION_KEEP,
    OPTION_SLICE,
    OPTION_VERIFY_GRAPH,
    OPTION_WITH_BODIES,
    OPTION_EXTERN,
    FIRST_OWN_OPTION
};

// clang-format off
#define HELP_OPTION {"help", no_argument, NULL, 'h'}
#define RULES_OPTION {"rules", required_argument, NULL, OPTION_RULES}
#define RUN_OPTIONS \
    RULES_OPTION, \
    {"target", required_argument, NULL, OPTION_TARGET}, \
    {"opset", required_argument, NULL, OPTION_OPSET}, \
    {"disable", required_argument, NULL, OPTION_DISABLE}, \
    {"enable", required_argument, NULL, OPTION_ENABLE}, \
    {"assume", required_argument, NULL, OPTION_ASSUME}, \
    {"shape", required_argument, NULL, OPTION_SHAPE}, \
    {"dim", required_argument, NULL, OPTION_DIM}, \
    {"freeze-defaults", no_argument, NULL, OPTION_FREEZE_DEFAULTS}, \
    {"keep", required_argument, NULL, OPTION_KEEP}, \
    {"slice", required_argument, NULL, OPTION_SLICE}, \
    {"extern", required_argument, NULL, OPTION_EXTERN}
#define SELECTION_OPTIONS RUN_OPTIONS, {"only", required_argument, NULL, OPTION_ONLY}

#define IMPORT_HELP \
    "  -I DIR              look for imports in this folder too\n"
#define RULES_HELP \
    "  --rules FILE.rw     add a file's rules, ahead of the shipped ones\n" IMPORT_HELP
#define INTERFACE_HELP \
    "  --shape 'IN=[n, 8]' restate an input's shape, to fix or name its free sizes\n" \
    "  --dim NAME=N        fix the inputs' size of this name\n" \
    "  --freeze-defaults   make constants of the initializers that are also inputs\n" \
    "  --keep NAME         have only these outputs, which may be inner values\n" \
    "  --slice 'OUT[:, 0]' cut an output as NumPy would, and skip the work for the rest\n"
#define RUN_HELP \
    "  --target onnx|ort   emit standard operators only (the default), or ONNX Runtime's too\n" \
    "  --opset N           raise the model to this opset first; 24 has the most fused operators\n" \
    RULES_HELP \
    "  --assume NAME[=N]   grant an assumption\n" \
    "  --extern NAME=BOOL  have an `extern fn` be true, or false, wherever it is asked\n" \
    "  --enable GLOB       run these rules, though they ship switched off\n" \
    "  --disable GLOB      do not run these rules\n" \
    INTERFACE_HELP
#define SELECTION_HELP RUN_HELP \
    "  --only GLOB         run only these rules\n"
// clang-format on

enum { OPTIONS_DONE = -1, OPTIONS_EXIT = -2 };

// As next_flag, but it deals with -h, -I, the options above and mistakes itself. On OPTIONS_EXIT,
// the command is to return `*status`. `letters` must start with ":h".
int next_option(struct session *session, int argc, char **argv, const char *letters,
                const struct option *options, int *status);

// Returns false, having done nothing, if the option is no flag.
bool apply_flag(rw_options *options, struct flag flag);

// Options with the shipped pack, a user's unless that is NULL, and these flags.
rw_options *new_options(const rw_pack *user_pack, flags given);

void add_rule_file(struct session *session, const char *path);

// The text of a .rw file, with a terminator that `size` does not count; "-" is the standard input.
// Returns NULL on failure.
const char *read_rule_file(rw_arena *arena, const char *path, size_t *size, rw_error *error);

// Runs the session's compiler and prints its errors, and its warnings if `warn`.
const rw_pack *compile(struct session *session, bool warn);

// What a pack holds, or with a glob, the rules that it names.
typedef RW_VECTOR(rw_entry) entries;
entries list_pack(struct session *session, const rw_pack *pack, const char *rules);

// Compiles the --rules files, printing their diagnostics, and adds the packs to the options.
bool add_packs(struct session *session);

// Supplies the guards of the user's pack, as --extern says. With `guesses`, the others hold.
// Returns false after a mistake of usage. (externs.c)
bool supply_guards(struct session *session, bool guesses);

// Loads a model into the session; "-" is the standard input.
bool load_model(struct session *session, const char *path, rw_error *error);

// Once the model is loaded: whether a model and other files, of which any may be NULL, can be
// written without harm to the run's files or to each other. If not, it says so as wrong usage.
bool check_outputs(struct session *session, const char *model, const char *const *others,
                   size_t count);

// An rw_writer, whose payload is a FILE.
void write_to_stream(void *stream, const char *text, size_t size);

// Has the session's run write a record to a stream.
bool record(struct session *session, rw_record kind, const char *rules, FILE *stream,
            rw_error *error);

// Rewrites the session's model and finishes the records. Returns NULL on failure.
const rw_stats *rewrite_model(struct session *session, rw_error *error);

// Loads a model, and then does the same.
const rw_stats *run_rules(struct session *session, const char *path, rw_error *error);

// Frees the options, the model and the recorders.
void end_run(struct session *session);
