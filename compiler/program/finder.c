// Wraps a bare pattern in a file, as the rule that lists its matches.
#include <string.h>

#include "compiler/program/program.h"
#include "compiler/program/shipped.h"
#include "rewire/compiler.h"

void rw_program_load_finder(rw_program *program, const char *pattern, const char *after) {
    const char *imports = "";
    for (const rw_shipped_source *source = rw_shipped_sources; source->stem; source++)
        imports = rw_arena_format(program->arena, "%simport %s; ", imports, source->stem);
    // The pattern has its own lines, so that a diagnostic shows only what the user wrote.
    const char *text =
        rw_arena_format(program->arena, "%s%srule " RW_FINDER " { match {\n%s\n} }\n", imports,
                        after ? "phase " RW_FINDER "; " : "", pattern);
    rw_module *finder = rw_program_load(
        program, (rw_file_text){"PATTERN", .bytes = text, strlen(text), .preamble_lines = 1});
    if (!finder)
        return;
    finder->phase_before = after;
    for (size_t i = 0; i < program->modules.count; i++)
        finder->sees[i] = true;
}
