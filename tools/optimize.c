// rewire optimize
#include <stdlib.h>
#include <string.h>

#include "support/os.h"
#include "support/output.h"
#include "tools/command.h"

enum {
    OPTION_DRY_RUN = FIRST_OWN_OPTION,
    OPTION_VERIFY_GRAPH,
    OPTION_WITH_BODIES,
    OPTION_REPORT,
    OPTION_TRACE
};

struct request {
    const char *input, *output, *report, *trace;
    bool dry_run, verbose;
};

static const char *output_path(const char *given) {
    return strcmp(given, "-") == 0 ? "/dev/stdout" : given;
}

static int parse(struct session *session, int argc, char **argv, struct request *request) {
    static const struct option options[] = {
        HELP_OPTION,
        SELECTION_OPTIONS,
        {"output", required_argument, NULL, 'o'},
        {"verbose", no_argument, NULL, 'v'},
        {"dry-run", no_argument, NULL, OPTION_DRY_RUN},
        {"verify-graph", no_argument, NULL, OPTION_VERIFY_GRAPH},
        {"with-bodies", no_argument, NULL, OPTION_WITH_BODIES},
        {"report", required_argument, NULL, OPTION_REPORT},
        {"trace", required_argument, NULL, OPTION_TRACE},
        {0},
    };
    int status = EXIT_SUCCESS;
    for (int option = 0; option != OPTIONS_DONE;) {
        option = next_option(session, argc, argv, ":hI:o:v", options, &status);
        switch (option) {
        case 'o': request->output = output_path(optarg); break;
        case 'v': request->verbose = true; break;
        case OPTION_REPORT: request->report = output_path(optarg); break;
        case OPTION_TRACE: request->trace = output_path(optarg); break;
        case OPTION_DRY_RUN: request->dry_run = true; break;
        case OPTION_VERIFY_GRAPH: rw_options_set_verify(session->options, true); break;
        case OPTION_WITH_BODIES: rw_options_set_with_bodies(session->options, true); break;
        case OPTIONS_EXIT: return status;
        default: break;
        }
    }
    if (argc - optind != 1)
        return fail_usage(session, "optimize takes one model");
    if (!request->output && !request->dry_run)
        return fail_usage(session, "optimize needs -o OUT.onnx, or --dry-run");
    request->input = argv[optind];
    return EXIT_SUCCESS;
}

static bool is_standard_output(const char *path) {
    rw_os_status file, output;
    return path && rw_os_path_status(path, &file) &&
           rw_os_file_status(RW_OS_STANDARD_OUTPUT, &output) && rw_os_same_file(&file, &output);
}

static void show_progress(void *shown_percent, uint64_t done, uint64_t total) {
    enum { LONG_SAVE = 256 << 20 };
    int *shown = shown_percent, percent = total < LONG_SAVE ? *shown : (int)(done * 100 / total);
    if (percent != *shown)
        fprintf(stderr, "\rsaving %.1f GB: %d%%", (double)total / 1e9, percent);
    *shown = percent;
}

static bool save(rw_model *model, const char *path, rw_error *error) {
    int shown = -1;
    if (rw_os_is_terminal(stderr))
        rw_model_set_progress(model, show_progress, &shown);
    bool saved = rw_model_save(model, path, error);
    rw_model_set_progress(model, NULL, NULL);
    if (shown >= 0)
        fputs("\r\x1b[K", stderr);
    return saved;
}

static void print_summary(FILE *stream, const rw_stats *stats) {
    const rw_rule_stats *rule = NULL;
    for (size_t i = 0; (rule = rw_stats_rule(stats, i)); i++) {
        if (rule->rewrites) {
            fprintf(stream, "%7zu  ", rule->rewrites);
            put_text(stream, rule->name);
            fputc('\n', stream);
        }
    }
    fprintf(stream, "nodes: %zu -> %zu\n", rw_stats_nodes_before(stats),
            rw_stats_nodes_after(stats));
    for (size_t i = 0; (rule = rw_stats_rule(stats, i)); i++) {
        if (rule->withheld) {
            fputs("note: --assume ", stream);
            put_text(stream, rule->assumption);
            fprintf(stream, " would allow %zu more by ", rule->withheld);
            put_text(stream, rule->name);
            fputc('\n', stream);
        }
    }
    const char *note = NULL;
    for (size_t i = 0; (note = rw_stats_note(stats, i)); i++)
        fputs(note, stream);
}

static bool record_to_file(struct session *session, rw_record kind, const char *path,
                           struct output *file, rw_error *error) {
    return !path ||
           (output_open(file, path, error) && record(session, kind, NULL, file->stream, error));
}

static rw_record report_kind(const char *path) {
    bool is_page = path && (rw_os_glob_matches("*.[Hh][Tt][Mm][Ll]", path) ||
                            rw_os_glob_matches("*.[Hh][Tt][Mm]", path));
    return is_page ? RW_RECORD_PAGE : RW_RECORD_REPORT;
}

// The trace of a run that fails is kept, since it shows why.
static const rw_stats *rewrite(struct session *session, const struct request *request, FILE *log,
                               rw_error *error) {
    struct output report = {0}, trace = {0};
    const rw_stats *stats = NULL;
    if ((!request->verbose || record(session, RW_RECORD_REWRITES, NULL, log, error)) &&
        record_to_file(session, report_kind(request->report), request->report, &report, error) &&
        record_to_file(session, RW_RECORD_EVENTS, request->trace, &trace, error))
        stats = rewrite_model(session, error);
    if (!output_commit(&trace, stats ? error : NULL) || (stats && !output_commit(&report, error)))
        stats = NULL;
    output_discard(&report);
    return stats;
}

static int run(struct session *session, int argc, char **argv) {
    struct request request = {0};
    int status = parse(session, argc, argv, &request);
    if (!request.input)
        return status;
    if (!add_packs(session))
        return EXIT_FAILURE;
    if (!supply_guards(session, false))
        return EXIT_USAGE;
    rw_error error;
    if (!load_model(session, request.input, &error))
        return fail(&error);
    if (!check_outputs(session, request.output, (const char *[]){request.report, request.trace}, 2))
        return EXIT_USAGE;
    // A closed pipe is then a write error, which is reported and leaves no temporary file.
    rw_os_outlive_pipes();
    bool is_taken = is_standard_output(request.output) || is_standard_output(request.report) ||
                    is_standard_output(request.trace);
    FILE *log = is_taken ? stderr : stdout;

    const rw_stats *stats = rewrite(session, &request, log, &error);
    if (!stats || (!request.dry_run && !save(session->model, request.output, &error)))
        return fail(&error);
    print_summary(log, stats);
    // Exit 1 would say that the earlier output still stands.
    if (!request.dry_run) {
        fflush(log);
        clearerr(log);
    }
    return EXIT_SUCCESS;
}

const command optimize_command = {
    "optimize",
    "rewrite a model",
    "IN.onnx -o OUT.onnx [OPTION]...\n\n"
    "  -o, --output FILE   where to save; it may be the input, or - for the standard "
    "output\n" SELECTION_HELP "  --dry-run           print the summary, and save nothing\n"
    "  --with-bodies       save the bodies of the target's operators as local functions\n"
    "  -v, --verbose       print each rewrite\n"
    "  --report FILE.json  write each rule's counts and time, and the operators' counts\n"
    "  --report FILE.html  write a page of the operators, the rewrites and the nearest misses\n"
    "  --trace FILE.jsonl  write every event\n"
    "  --verify-graph      check the graph after each rewrite, which is slow\n",
    run,
};
