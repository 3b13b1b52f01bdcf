// The public functions, and the order of the passes.
#include "rewire/compiler.h"

#include <stdlib.h>
#include <string.h>

#include "compiler/lower/lower.h"
#include "dsl/format.h"

typedef struct input {
    const char *name, *text; // no text if it is to be read from a file
    size_t size;
} input;

struct rw_compiler {
    rw_trap trap;
    rw_arena arena;
    RW_VECTOR(input) inputs;
    RW_VECTOR(const char *) import_folders;
    const char *pattern, *pattern_after;
    bool keeps_examples, hides_folders;
    bool ran_out_of_memory; // in a function that cannot say so
    rw_map overlays;
    rw_program program; // of the last run
    rw_diagnostics diagnostics;
    RW_VECTOR(rw_remark) remarks;
    const char **files_read;
    char *layout; // what the formatter last returned: the text, or its errors
};

rw_compiler *rw_compiler_new(void) {
    rw_compiler *compiler = calloc(1, sizeof *compiler);
    if (compiler)
        compiler->arena.trap = &compiler->trap;
    return compiler;
}

void rw_compiler_free(rw_compiler *compiler) {
    if (!compiler)
        return;
    rw_arena_free(&compiler->arena);
    free(compiler->layout);
    free(compiler);
}

static const char *copy(rw_compiler *compiler, const char *text) {
    return rw_arena_string(&compiler->arena, text, strlen(text));
}

static input copy_input(rw_compiler *compiler, const input *given) {
    input added = {copy(compiler, given->name), NULL, given->size};
    // One byte past the limit is enough to refuse the text.
    if (added.size > RW_MAX_SOURCE_BYTES)
        added.size = RW_MAX_SOURCE_BYTES + 1;
    if (given->text)
        added.text = rw_arena_string(&compiler->arena, given->text, added.size);
    return added;
}

static void push_input(rw_compiler *compiler, const input *given) {
    RW_PUSH(&compiler->arena, &compiler->inputs, copy_input(compiler, given));
}

static void store_overlay(rw_compiler *compiler, const input *given) {
    input added = copy_input(compiler, given);
    rw_file_text *file = rw_map_find_named(&compiler->overlays, added.name);
    if (!file) {
        file = RW_NEW(&compiler->arena, rw_file_text);
        file->name = added.name;
        rw_map_add_named(&compiler->overlays, &compiler->arena, file);
    }
    file->bytes = added.text;
    file->size = added.size;
}

static void push_folder(rw_compiler *compiler, const input *given) {
    RW_PUSH(&compiler->arena, &compiler->import_folders, copy(compiler, given->name));
}

static void store_pattern(rw_compiler *compiler, const input *given) {
    compiler->pattern = copy(compiler, given->text);
    compiler->pattern_after = given->name ? copy(compiler, given->name) : NULL;
}

static void add(rw_compiler *compiler, void (*push)(rw_compiler *, const input *),
                const input *given) {
    if (!compiler)
        return;
    if (RW_CAUGHT(&compiler->trap, NULL))
        compiler->ran_out_of_memory = true;
    else
        push(compiler, given);
}

void rw_compiler_add_file(rw_compiler *compiler, const char *path) {
    add(compiler, push_input, &(input){.name = path});
}

void rw_compiler_add_text(rw_compiler *compiler, const char *name, const char *text, size_t size) {
    add(compiler, push_input, &(input){name, size ? text : "", size});
}

void rw_compiler_overlay(rw_compiler *compiler, const char *path, const char *text, size_t size) {
    add(compiler, store_overlay, &(input){path, size ? text : "", size});
}

void rw_compiler_add_import_folder(rw_compiler *compiler, const char *folder) {
    add(compiler, push_folder, &(input){.name = folder});
}

void rw_compiler_set_pattern(rw_compiler *compiler, const char *pattern, const char *after) {
    add(compiler, store_pattern, &(input){.name = after, .text = pattern});
}

void rw_compiler_keep_examples(rw_compiler *compiler, bool keep) {
    if (compiler)
        compiler->keeps_examples = keep;
}

void rw_compiler_hide_folders(rw_compiler *compiler) {
    if (compiler)
        compiler->hides_folders = true;
}

// Each pass takes the success of the one before for granted.
static void stop_on_errors(rw_diagnostics *diagnostics) {
    if (diagnostics->errors)
        rw_diagnostics_stop(diagnostics);
}

static const rw_pack *compile(rw_compiler *compiler) {
    rw_program *program = &compiler->program;
    *program = (rw_program){
        .overlays = &compiler->overlays,
        .arena = &compiler->arena,
        .diagnostics = &compiler->diagnostics,
        .import_folders = compiler->import_folders.items,
        .import_folder_count = compiler->import_folders.count,
        .keeps_examples = compiler->keeps_examples,
        .hides_folders = compiler->hides_folders,
        .tables = {.arena = &compiler->arena},
    };
    for (size_t i = 0; i < compiler->inputs.count; i++) {
        const input *given = &compiler->inputs.items[i];
        rw_program_load(program, (rw_file_text){given->name, .bytes = given->text, given->size});
    }
    if (compiler->pattern)
        rw_program_load_finder(program, compiler->pattern, compiler->pattern_after);
    stop_on_errors(program->diagnostics);
    RW_PUSH(program->arena, &program->files_read, NULL);
    compiler->files_read = program->files_read.items;
    rw_program_declare(program);
    stop_on_errors(program->diagnostics);
    const rw_pack *pack =
        rw_lower_program(program, program->named.count ? program->named.items[0]->stem : "");
    stop_on_errors(program->diagnostics);
    rw_program_find_hidden_rules(program);
    return pack;
}

static bool is_usable(const rw_compiler *compiler, rw_error *error) {
    if (compiler && !compiler->ran_out_of_memory)
        return true;
    rw_error_set(error, RW_ERROR_MEMORY, "out of memory");
    return false;
}

static bool begin_run(rw_compiler *compiler, rw_error *error) {
    if (!is_usable(compiler, error))
        return false;
    compiler->diagnostics = (rw_diagnostics){.arena = &compiler->arena};
    compiler->remarks.count = 0;
    return true;
}

const char *rw_compiler_format(rw_compiler *compiler, const char *name, const char *text,
                               size_t size, rw_error *error) {
    if (!begin_run(compiler, error))
        return NULL;
    char *errors = NULL, *formatted = rw_format(name, size ? text : "", size, &errors);
    free(compiler->layout);
    compiler->layout = formatted ? formatted : errors;
    if (formatted) {
        free(errors);
        return formatted;
    }
    compiler->diagnostics.text = errors;
    if (errors)
        rw_error_set(error, RW_ERROR_RULES, "%.*s", (int)strcspn(errors, "\n"), errors);
    else
        rw_error_set(error, RW_ERROR_MEMORY, "out of memory");
    return NULL;
}

static const rw_pack *try_compile(rw_compiler *compiler, rw_error *error) {
    if (RW_CAUGHT(&compiler->trap, error))
        return NULL;
    return compile(compiler);
}

static void push_remarks(rw_compiler *compiler, const input *unused) {
    (void)unused;
    for (size_t i = 0; i < compiler->diagnostics.shown.count; i++) {
        const rw_diagnostic *shown = &compiler->diagnostics.shown.items[i];
        rw_remark remark = {shown->code < RW_FIRST_WARNING, rw_code_name(shown->code),
                            shown->message, rw_place_of_span(shown->span),
                            rw_place_of_span(shown->reached_from)};
        remark.place.file = shown->file;
        RW_PUSH(&compiler->arena, &compiler->remarks, remark);
    }
}

const rw_pack *rw_compiler_run(rw_compiler *compiler, rw_error *error) {
    if (!begin_run(compiler, error))
        return NULL;
    const rw_pack *pack = try_compile(compiler, error);
    add(compiler, push_remarks, NULL);
    return is_usable(compiler, error) ? pack : NULL;
}

const rw_remark *rw_compiler_remark(const rw_compiler *compiler, size_t index) {
    return compiler && index < compiler->remarks.count ? &compiler->remarks.items[index] : NULL;
}

bool rw_compiler_outline(rw_compiler *compiler, rw_outline_lister *lister, void *payload,
                         rw_error *error) {
    if (!is_usable(compiler, error))
        return false;
    if (RW_CAUGHT(&compiler->trap, error))
        return false;
    rw_program_outline(&compiler->program, lister, payload);
    return true;
}

const char *rw_compiler_diagnostics(const rw_compiler *compiler) {
    return compiler && compiler->diagnostics.text ? compiler->diagnostics.text : "";
}

const char *const *rw_compiler_files_read(const rw_compiler *compiler) {
    static const char *const none[] = {NULL};
    return compiler && compiler->files_read ? compiler->files_read : none;
}
