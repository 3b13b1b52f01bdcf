// Finds, reads and parses files and their imports.
#include <errno.h>
#include <string.h>

#include "compiler/program/program.h"
#include "compiler/program/shipped.h"
#include "support/os.h"
#include "support/path.h"

const char *rw_program_stem(rw_arena *arena, const char *path) {
    const char *name = rw_path_name(path), *dot = strrchr(name, '.');
    return rw_arena_string(arena, name, dot && dot != name ? (size_t)(dot - name) : strlen(name));
}

// Reads at most one byte more than a file may have. Gives 0, or the reason for failing.
static int read_file(rw_program *program, const char *path, rw_file_text *file) {
    rw_arena *arena = program->arena;
    *file = (rw_file_text){.name = path};
    file->folder = rw_arena_string(arena, path, (size_t)(rw_path_name(path) - path));
    const rw_file_text *overlay = rw_map_find_named(program->overlays, path);
    if (overlay) {
        file->bytes = overlay->bytes;
        file->size = overlay->size;
        return 0;
    }
    if (!program->read_buffer)
        program->read_buffer = rw_arena_take(arena, RW_MAX_SOURCE_BYTES + 1, 1);
    int64_t size = rw_path_read(path, program->read_buffer, RW_MAX_SOURCE_BYTES + 1);
    if (size < 0)
        return errno;
    file->bytes = program->read_buffer;
    file->size = (size_t)size;
    RW_PUSH(arena, &program->files_read, path);
    return 0;
}

static void report_unreadable(rw_program *program, const char *path, int reason) {
    if (reason == ENOMEM)
        rw_fail_memory(program->arena->trap);
    rw_diagnose_file(
        program->diagnostics, RW_CODE_FILE, path,
        rw_arena_format(program->arena, "cannot read the file: %s", RW_REASON(reason)));
}

static const char *shipped_text(const char *stem) {
    for (const rw_shipped_source *source = rw_shipped_sources; source->stem; source++)
        if (strcmp(source->stem, stem) == 0)
            return source->text;
    return NULL;
}

static const char *shipped_name(rw_program *program, const char *stem) {
    return rw_arena_format(program->arena, "patterns/%s.rw", stem);
}

// A file is known by its name and text, so that a copy of one is not declared twice.
static rw_module *find_module(const rw_program *program, const char *stem, const char *text) {
    for (size_t i = 0; i < program->modules.count; i++) {
        rw_module *module = program->modules.items[i];
        if (strcmp(module->stem, stem) == 0 && strcmp(module->source->text, text) == 0)
            return module;
    }
    return NULL;
}

static rw_module *add_module(rw_program *program, const rw_file_text *file, const char *stem,
                             rw_source *source) {
    if (program->modules.count == RW_MAX_FILES) {
        rw_diagnose_file(program->diagnostics, RW_CODE_LIMIT, file->name,
                         "there are more files than the limit of 256");
        rw_diagnostics_stop(program->diagnostics);
    }
    rw_module *module = RW_NEW(program->arena, rw_module);
    *module = (rw_module){stem, file->folder, source, .index = program->modules.count};
    module->sees[module->index] = true;
    const char *shipped = shipped_text(stem);
    module->is_shipped = shipped && strcmp(shipped, source->text) == 0;
    if (module->is_shipped)
        source->recorded_name = shipped_name(program, stem);
    else if (program->hides_folders && (rw_path_is_absolute(file->name) ||
                                        strstr(file->name, "../") || strstr(file->name, "..\\")))
        source->recorded_name = rw_path_name(file->name);
    RW_PUSH(program->arena, &program->modules, module);
    return module;
}

static void import_into(rw_program *program, rw_module *module, const rw_syntax *name, int depth);

static rw_module *load(rw_program *program, const rw_file_text *file, int depth) {
    const char *stem = rw_program_stem(program->arena, file->name);
    rw_arena_mark before_source = *program->arena;
    rw_source *source = rw_source_new(program->diagnostics, file->name, file->bytes, file->size);
    if (!source)
        return NULL;
    source->preamble_lines = file->preamble_lines;
    rw_module *module = find_module(program, stem, source->text);
    if (module) {
        rw_arena_rewind(program->arena, before_source);
        return module;
    }
    module = add_module(program, file, stem, source);
    module->syntax = rw_syntax_parse(program->diagnostics, source);
    module->is_loading = true;
    for (const rw_syntax *at = module->syntax ? module->syntax->items : NULL; at; at = at->next)
        if (at->kind == RW_SYNTAX_IMPORT)
            import_into(program, module, at->left, depth);
    module->is_loading = false;
    RW_PUSH(program->arena, &program->ordered, module);
    return module;
}

// Whether the folder has the file. A file that imports its own name means another of that name.
static bool import_from(rw_program *program, const rw_module *importer, const char *folder,
                        const char *stem, int depth, rw_module **module) {
    const char *path =
        rw_path_join(program->arena, folder, rw_arena_format(program->arena, "%s.rw", stem));
    rw_file_text file;
    int reason = read_file(program, path, &file);
    if (reason == ENOENT || reason == ENOTDIR)
        return false;
    if (reason)
        report_unreadable(program, path, reason);
    *module = reason ? NULL : load(program, &file, depth);
    return *module != importer;
}

static rw_module *find_import(rw_program *program, const rw_module *importer, const rw_syntax *name,
                              int depth) {
    rw_module *module = NULL;
    if (importer->folder) {
        if (import_from(program, importer, importer->folder, name->text, depth, &module))
            return module;
    }
    bool is_built_in = importer->is_shipped && !importer->folder;
    for (size_t i = 0; !is_built_in && i < program->import_folder_count; i++)
        if (import_from(program, importer, program->import_folders[i], name->text, depth, &module))
            return module;
    const char *text = shipped_text(name->text);
    if (text)
        return load(program,
                    &(rw_file_text){shipped_name(program, name->text), .bytes = text, strlen(text)},
                    depth);
    if (module)
        return module;
    rw_spelling spelling = {.wrong = name->text};
    for (const rw_shipped_source *source = rw_shipped_sources; source->stem; source++)
        rw_spelling_offer(&spelling, source->stem);
    RW_REPORT(
        program, IMPORT, name,
        "there is no %s.rw beside this file, in an import folder or among the shipped files%s",
        name->text, rw_spelling_hint(&spelling, program->arena));
    return NULL;
}

static bool is_imported(const rw_program *program, const rw_module *module, const char *stem) {
    for (size_t i = 0; i < module->imports.count; i++)
        if (strcmp(program->modules.items[module->imports.items[i]]->stem, stem) == 0)
            return true;
    return false;
}

static void import_into(rw_program *program, rw_module *module, const rw_syntax *name, int depth) {
    if (rw_path_name(name->text) != name->text) {
        RW_REPORT(program, IMPORT, name,
                  "an import names a file, not a path; add its folder with -I");
        return;
    }
    if (depth == RW_MAX_IMPORT_DEPTH) {
        RW_REPORT(program, LIMIT, name, "imports nest deeper than the limit of %d", depth);
        return;
    }
    if (is_imported(program, module, name->text))
        return;
    const rw_module *imported = find_import(program, module, name, depth + 1);
    if (!imported)
        return;
    if (imported->is_loading) {
        RW_REPORT(program, IMPORT, name, "imports form a cycle: %s leads back to this file",
                  imported->source->name);
        return;
    }
    RW_PUSH(program->arena, &module->imports, (rw_index)imported->index);
    for (size_t i = 0; i < program->modules.count; i++)
        module->sees[i] |= imported->sees[i];
}

rw_module *rw_program_load(rw_program *program, rw_file_text file) {
    int reason = file.bytes ? 0 : read_file(program, file.name, &file);
    if (reason) {
        report_unreadable(program, file.name, reason);
        return NULL;
    }
    rw_module *module = load(program, &file, 0);
    if (module && !module->is_named) {
        module->is_named = true;
        RW_PUSH(program->arena, &program->named, module);
    }
    return module;
}
