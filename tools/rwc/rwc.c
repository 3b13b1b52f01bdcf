// The rwc command: compiles .rw files to constant C tables.
#include <ctype.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/compiler.h"
#include "compiler/tables/emit.h"
#include "support/flags.h"
#include "support/output.h"
#include "support/text.h"

enum { EXIT_USAGE = 2 };

static const char usage[] =
    "Usage: rwc FILE.rw... -o PACK.c [OPTION]...\n"
    "Compile rules to constant C tables.\n"
    "\n"
    "  -o, --output FILE   write the tables to FILE\n"
    "      --header FILE   write a C and C++ header that declares the pack\n"
    "      --depfile FILE  write the files that were read, as a Makefile rule\n"
    "      --symbol NAME   name the pack; for rules.c the default is rules_pack\n"
    "  -I FOLDER           look for imports in FOLDER too\n"
    "  -h, --help          show this help\n"
    "      --version       show the version\n";

typedef enum output_kind { SOURCE, HEADER, DEPFILE, OUTPUT_COUNT } output_kind;

typedef struct job {
    rw_compiler *compiler;
    const rw_pack *pack;
    const char *symbol, *paths[OUTPUT_COUNT];
    char default_symbol[256];
} job;

static void complain(const char *subject, const char *problem) {
    char buffer[1024];
    rw_text text = rw_text_over(buffer, sizeof buffer);
    rw_text_add_printable(&text, subject);
    fprintf(stderr, "rwc: %s: %s\n", buffer, problem);
}

static int misuse(const char *problem) {
    if (problem)
        fprintf(stderr, "rwc: %s\n", problem);
    fputs("Try 'rwc --help'.\n", stderr);
    return EXIT_USAGE;
}

static bool is_identifier(const char *name) {
    for (const char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '_')
            return false;
    return *name && !isdigit((unsigned char)*name);
}

static const char *default_symbol(job *work) {
    const char *name = basename(work->paths[SOURCE]), *dot = strrchr(name, '.');
    int length = (int)(dot ? (size_t)(dot - name) : strlen(name));
    snprintf(work->default_symbol, sizeof work->default_symbol, "%s%.*s_pack",
             isdigit((unsigned char)*name) ? "_" : "", length, name);
    for (char *at = work->default_symbol; *at; at++)
        if (!isalnum((unsigned char)*at))
            *at = '_';
    return work->default_symbol;
}

static void write_make_path(FILE *out, const char *path) {
    for (; *path; path++) {
        if (strchr(" #:$", *path))
            fputc(*path == '$' ? '$' : '\\', out);
        fputc(*path, out);
    }
}

static void write_depfile(FILE *out, const job *work) {
    write_make_path(out, work->paths[SOURCE]);
    fputc(':', out);
    for (const char *const *path = rw_compiler_files_read(work->compiler); *path; path++) {
        fputc(' ', out);
        write_make_path(out, *path);
    }
    fputc('\n', out);
}

// Returns false if a write failed.
static bool write_output(const job *work, output_kind kind, FILE *out) {
    if (kind == SOURCE)
        rw_emit_source(out, work->pack, work->symbol);
    else if (kind == HEADER)
        rw_emit_header(out, work->symbol);
    else
        write_depfile(out, work);
    return fflush(out) == 0 && !ferror(out);
}

// No file takes its name until all are written.
static bool write_outputs(const job *work, rw_error *error) {
    struct output files[OUTPUT_COUNT] = {0};
    bool written = true;
    for (output_kind kind = 0; kind < OUTPUT_COUNT && written; kind++)
        written =
            !work->paths[kind] ||
            (output_open(&files[kind], work->paths[kind], error) &&
             (write_output(work, kind, files[kind].stream) || output_commit(&files[kind], error)));
    for (output_kind kind = 0; kind < OUTPUT_COUNT; kind++) {
        written = written && output_commit(&files[kind], error);
        output_discard(&files[kind]);
    }
    return written;
}

static bool overwrites_another(const job *work) {
    bool clashes = false;
    for (output_kind kind = 0; kind < OUTPUT_COUNT; kind++) {
        for (const char *const *read = rw_compiler_files_read(work->compiler); *read; read++)
            clashes |= is_same_file(work->paths[kind], *read);
        for (output_kind other = 0; other < kind; other++)
            clashes |= is_same_file(work->paths[kind], work->paths[other]);
    }
    return clashes;
}

static int compile(job *work) {
    rw_error error;
    rw_compiler_hide_folders(work->compiler);
    work->pack = rw_compiler_run(work->compiler, &error);
    fputs(rw_compiler_diagnostics(work->compiler), stderr);
    if (work->pack && overwrites_another(work))
        return misuse("an output would overwrite a rule file or another output");
    if (work->pack && write_outputs(work, &error))
        return EXIT_SUCCESS;
    if (work->pack || error.status == RW_ERROR_MEMORY)
        fprintf(stderr, "rwc: %s\n", error.message);
    return EXIT_FAILURE;
}

static int run(job *work, int argc, char **argv) {
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},
        {"header", required_argument, NULL, 'H'},
        {"depfile", required_argument, NULL, 'd'},
        {"symbol", required_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };
    for (int option; (option = next_flag(argc, argv, ":o:I:h", options)) != -1;) {
        switch (option) {
        case 'o': work->paths[SOURCE] = optarg; break;
        case 'H': work->paths[HEADER] = optarg; break;
        case 'd': work->paths[DEPFILE] = optarg; break;
        case 's': work->symbol = optarg; break;
        case 'I': rw_compiler_add_import_folder(work->compiler, optarg); break;
        case 'h': fputs(usage, stdout); return EXIT_SUCCESS;
        case 'V': puts("rwc " RW_VERSION); return EXIT_SUCCESS;
        default:
            complain(argv[optind - 1], option == ':' ? "needs a value" : "unknown option");
            return misuse(NULL);
        }
    }
    if (optind == argc)
        return misuse("name at least one .rw file");
    if (!work->paths[SOURCE])
        return misuse("name the output with -o");
    if (!work->symbol)
        work->symbol = default_symbol(work);
    if (!is_identifier(work->symbol))
        return misuse("--symbol must be a C identifier");
    for (int i = optind; i < argc; i++)
        rw_compiler_add_file(work->compiler, argv[i]);
    return compile(work);
}

int main(int argc, char **argv) {
    signal(SIGXFSZ, SIG_IGN); // a write error instead, after which the temporary files go
    job work = {.compiler = rw_compiler_new()};
    int status = run(&work, argc, argv);
    rw_compiler_free(work.compiler);
    return status;
}
