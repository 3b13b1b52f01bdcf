// rewire print
#include <stdlib.h>
#include <string.h>

#include "rewire/trace.h"
#include "tools/command.h"

enum { OPTION_AROUND = FIRST_OWN_OPTION, OPTION_DEPTH, OPTION_AFTER };
enum { DEFAULT_DEPTH = 2 };

typedef struct printer {
    rw_model *model;
    const char *around, *after;
    long depth;
    bool due; // at the start of the next phase
    bool done;
    rw_error error;
} printer;

// Private operators exist only during a run, so the graph is printed from within one.
static void print_between_phases(void *payload, const rw_event *event) {
    printer *self = payload;
    if (self->done)
        return;
    if (self->due || !self->after) {
        rw_model_print(self->model, self->around, (size_t)self->depth, write_to_stream, stdout,
                       &self->error);
        self->done = true;
    } else {
        self->due = strcmp(event->phase, self->after) == 0;
    }
}

// ---- The command

static int run(struct session *session, int argc, char **argv) {
    static const struct option options[] = {HELP_OPTION,
                                            RUN_OPTIONS,
                                            {"around", required_argument, NULL, OPTION_AROUND},
                                            {"depth", required_argument, NULL, OPTION_DEPTH},
                                            {"after", required_argument, NULL, OPTION_AFTER},
                                            {0}};
    printer self = {.depth = DEFAULT_DEPTH};
    char *end = NULL;
    int status = EXIT_SUCCESS;
    for (int option = 0; option != OPTIONS_DONE;) {
        switch (option = next_option(session, argc, argv, ":hI:", options, &status)) {
        case OPTION_AROUND: self.around = optarg; break;
        case OPTION_AFTER: self.after = optarg; break;
        case OPTION_DEPTH:
            self.depth = strtol(optarg, &end, 10);
            if (end == optarg || *end || self.depth < 0)
                return fail_usage(session, "--depth takes a number of steps, not \"%s\"", optarg);
            break;
        case OPTIONS_EXIT: return status;
        default: break;
        }
    }
    if (argc - optind != 1)
        return fail_usage(session, "print takes one model");
    if (end && !self.around)
        return fail_usage(session, "--depth needs --around NODE");
    if (!add_packs(session))
        return EXIT_FAILURE;
    if (!supply_guards(session, true))
        return EXIT_USAGE;
    rw_options_stop_after(session->options, self.after ? self.after : "start");
    rw_options_add_tracer_for(session->options, RW_PHASES, NULL, print_between_phases, &self);
    rw_error error;
    if (!load_model(session, argv[optind], &error))
        return fail(&error);
    self.model = session->model;
    if (!rw_optimize(session->model, session->options, &error))
        return fail(&error);
    if (self.error.status != RW_OK)
        return fail(&self.error);
    return self.done ? EXIT_SUCCESS : fail_usage(session, "--disable leaves no rule to run");
}

const command print_command = {
    "print",
    "print a graph as lines that paste into a rule",
    "MODEL.onnx [OPTION]...\n\n"
    "  --around NODE       print only what is near the node or result of this name\n"
    "  --depth N           how near, in steps along edges; 2 by default\n"
    "  --after PHASE       print the graph as that phase leaves it\n" RUN_HELP,
    run,
};
