// rewire optimize
#include <stdlib.h>
#include <string.h>

#include "support/os.h"
#include "support/output.h"
#include "tools/optimize.h"

enum {
    OPTION_DRY_RUN = FIRST_OWN_OPTION,
    OPTION_REPORT,
    OPTION_TRACE,
    OPTION_VERIFY,
    OPTION_FEEDS,
    OPTION_TOLERANCE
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
        {"quiet", no_argument, NULL, 'q'},
        {"verify", no_argument, NULL, OPTION_VERIFY},
        {"feeds", required_argument, NULL, OPTION_FEEDS},
        {"tolerance", required_argument, NULL, OPTION_TOLERANCE},
        {"dry-run", no_argument, NULL, OPTION_DRY_RUN},
        {"verify-graph", no_argument, NULL, OPTION_VERIFY_GRAPH},
        {"with-bodies", no_argument, NULL, OPTION_WITH_BODIES},
        {"report", required_argument, NULL, OPTION_REPORT},
        {"trace", required_argument, NULL, OPTION_TRACE},
        {0},
    };
    int status = EXIT_SUCCESS;
    for (int option = 0; option != OPTIONS_DONE;) {
        option = next_option(session, argc, argv, ":hI:o:qv", options, &status);
        switch (option) {
        case 'o': request->output = output_path(optarg); break;
        case 'v': request->verbose = true; break;
        case 'q': request->quiet = true; break;
        case OPTION_VERIFY: request->verify = true; break;
        case OPTION_FEEDS: request->feeds = optarg; break;
        case OPTION_TOLERANCE: request->tolerance = optarg; break;
        case OPTION_REPORT: request->report = output_path(optarg); break;
        case OPTION_TRACE: request->trace = output_path(optarg); break;
        case OPTION_DRY_RUN: request->dry_run = true; break;
        case OPTIONS_EXIT: return status;
        default: break;
        }
    }
    if (argc - optind != 1)
        return fail_usage(session, "optimize takes one model");
    if (!request->output && !request->dry_run)
        return fail_usage(session, "optimize needs -o OUT.onnx, or --dry-run");
    if ((request->feeds || request->tolerance) && !request->verify)
        return fail_usage(session, "--feeds and --tolerance go with --verify");
    request->input = argv[optind];
    return EXIT_SUCCESS;
}

static bool is_standard_output(const char *path) {
    rw_os_status file, output;
    return path && rw_os_path_status(path, &file) &&
           rw_os_file_status(RW_OS_STANDARD_OUTPUT, &output) && rw_os_same_file(&file, &output);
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

int optimize_model(struct session *session, const struct request *request, flags given) {
    if (!supply_guards(session, false))
        return EXIT_USAGE;
    rw_error error;
    if (!load_model(session, request->input, &error))
        return fail(&error);
    const char *records[] = {request->report, request->trace};
    if (!check_outputs(session, request->output, records, RW_COUNT(records)))
        return EXIT_USAGE;
    bool is_taken = is_standard_output(request->output) || is_standard_output(request->report) ||
                    is_standard_output(request->trace);
    if (request->verify && (is_taken || !rw_model_file(session->model, 0)))
        return fail_usage(session, "--verify needs a model in a file, and the standard output");
    FILE *log = is_taken ? stderr : stdout;

    const rw_stats *stats = rewrite(session, request, log, &error);
    if (!stats)
        return fail(&error);
    int status = request->verify ? verify_model(session, request, given) : EXIT_SUCCESS;
    if (status != EXIT_SUCCESS)
        return status;
    struct summary summary = {0};
    if (!request->quiet)
        summary = begin_summary(session, stats, given);
    if (!request->dry_run &&
        !save_model(session->model, request->output, &summary.size_after, &error))
        return fail(&error);
    if (!request->quiet)
        print_summary(session, &summary, log);
    // Exit 1 would say that the earlier output still stands.
    if (!request->dry_run) {
        fflush(log);
        clearerr(log);
    }
    return EXIT_SUCCESS;
}

static int run(struct session *session, int argc, char **argv) {
    struct request request = {0};
    int status = parse(session, argc, argv, &request);
    if (!request.input)
        return status;
    rw_os_status input, output;
    bool is_folder = rw_os_path_status(request.input, &input) && input.kind == RW_OS_FOLDER;
    if (is_folder && (request.report || request.trace || request.feeds))
        return fail_usage(session, "--report, --trace and --feeds are for one model, not a folder");
    if (is_folder && request.output && rw_os_path_status(request.output, &output) &&
        output.kind != RW_OS_FOLDER)
        return fail_usage(session, "a folder is saved as a folder, which %s is not",
                          request.output);
    if (!add_packs(session))
        return EXIT_FAILURE;
    // A closed pipe is then a write error, which is reported and leaves no temporary file.
    rw_os_outlive_pipes();
    return is_folder ? optimize_folder(session, &request)
                     : optimize_model(session, &request, session->flags);
}

const command optimize_command = {
    "optimize",
    "rewrite a model",
    "IN.onnx -o OUT.onnx [OPTION]...\n"
    "       rewire optimize FOLDER -o FOLDER [OPTION]...\n\n"
    "  -o, --output FILE   where to save; it may be the input, or - for the standard "
    "output\n" SELECTION_HELP "  --dry-run           print the summary, and save nothing\n"
    "  --with-bodies       save the bodies of the target's operators as local functions\n"
    "  --verify            compare the result with the input in ONNX Runtime before saving it\n"
    "  --feeds FILE.npz    the inputs to compare on; by default they are made up\n"
    "  --tolerance T       the error to allow, as a share of an output's largest magnitude\n"
    "  -q, --quiet         print no summary\n"
    "  -v, --verbose       print each rewrite\n"
    "  --report FILE.json  write each rule's counts and time, and the operators' counts\n"
    "  --report FILE.html  write a page of the operators, the rewrites and the nearest misses\n"
    "  --trace FILE.jsonl  write every event\n"
    "  --verify-graph      check the graph after each rewrite, which is slow\n",
    run,
};
