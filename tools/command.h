// What the subcommands of `rewire` share: their table, their messages, and the options that choose
// rules.
#pragma once

#include <getopt.h>
#include <stdio.h>

#include "rewire/compiler.h"
#include "rewire/rewire.h"

enum { EXIT_USAGE = 2 };

// The state of one invocation, which main() creates and frees.
typedef struct session {
    const struct command *command;
    rw_options *options;
    rw_compiler *compiler;
    bool has_rule_files;
    const rw_pack *user_pack; // once compiled
    rw_model *model;
} session;

typedef struct command {
    const char *name, *summary;
    const char *usage; // what follows "usage: rewire NAME "
    int (*run)(session *session, int argc, char **argv);
} command;

extern const command optimize_command, rules_command;

// These print one message, and return the exit status.
int fail(const rw_error *error);
int fail_usage(const session *session, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// Writes a user's text so that it cannot drive the terminal.
void put_text(FILE *stream, const char *text);

// A command lists those of these that it takes. Its own long options start at FIRST_OWN_OPTION.
enum {
    OPTION_TARGET = 256,
    OPTION_RULES,
    OPTION_ONLY,
    OPTION_DISABLE,
    OPTION_ENABLE,
    OPTION_ASSUME,
    FIRST_OWN_OPTION
};

// clang-format off
#define HELP_OPTION {"help", no_argument, NULL, 'h'}
#define RULES_OPTION {"rules", required_argument, NULL, OPTION_RULES}
#define SELECTION_OPTIONS \
    RULES_OPTION, \
    {"target", required_argument, NULL, OPTION_TARGET}, \
    {"only", required_argument, NULL, OPTION_ONLY}, \
    {"disable", required_argument, NULL, OPTION_DISABLE}, \
    {"enable", required_argument, NULL, OPTION_ENABLE}, \
    {"assume", required_argument, NULL, OPTION_ASSUME}
// clang-format on

#define RULES_HELP                                                                                 \
    "  --rules FILE.rw     add a file's rules, ahead of the shipped ones\n"                        \
    "  -I DIR              look for imports in this folder too\n"
#define SELECTION_HELP                                                                             \
    "  --target onnx|ort   emit standard operators only (the default), or ONNX Runtime's "         \
    "too\n" RULES_HELP "  --only GLOB         run only these rules\n"                              \
    "  --disable GLOB      do not run these rules\n"                                               \
    "  --enable GLOB       run these rules, though they ship switched off\n"                       \
    "  --assume NAME[=N]   grant an assumption\n"

enum { OPTIONS_DONE = -1, OPTIONS_EXIT = -2 };

// As getopt_long, but it deals with -h, -I, the options above and mistakes itself. On OPTIONS_EXIT,
// the command is to return `*status`. `letters` must start with ":hI:".
int next_option(session *session, int argc, char **argv, const char *letters,
                const struct option *options, int *status);

// Compiles the --rules files, printing their diagnostics, and adds the packs to the options.
bool add_packs(session *session);

// Loads a model into the session; "-" is the standard input.
bool load_model(session *session, const char *path, rw_error *error);
