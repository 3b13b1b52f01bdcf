// Fuzzes the formatter, the compiler and the emitter, and runs what compiles on its own examples.
#include <stdlib.h>
#include <string.h>

#include "dsl/format.h"
#include "rewire/compiler.h"
#include "runtime/engine/example.h"
#include "tests/fuzz/target.h"

enum { MOST_EXAMPLES = 6 };

static char *formatted(const char *text, size_t size) {
    char *diagnostics = NULL, *result = rw_format("fuzz.rw", text, size, &diagnostics);
    free(diagnostics);
    return result;
}

static void check_formatter(const char *text, size_t size) {
    char *once = formatted(text, size), *twice = once ? formatted(once, strlen(once)) : NULL;
    if (once && (!twice || strcmp(once, twice) != 0))
        give_up("formatting twice differs from formatting once", once);
    free(once);
    free(twice);
}

static rw_options *example_options(const rw_pack *pack, const rw_table_example *example) {
    rw_options *options = options_for(pack, pack->strings[example->target]);
    for (size_t i = 0; i < example->assumptions.count; i++)
        rw_options_assume(options, pack->strings[pack->indices[example->assumptions.first + i]]);
    return options;
}

static void run_example(const rw_pack *pack, const rw_table_rule *rule,
                        const rw_table_example *example, size_t variant) {
    rw_options *options = example_options(pack, example);
    size_t size = 0;
    void *bytes = rw_example_build(options, rule, example, &size, NULL);
    rw_options_free(options);
    if (bytes)
        exercise(bytes, size, example_options(pack, example), variant);
    free(bytes);
}

static void run_examples(const rw_pack *pack, size_t variant) {
    size_t count = 0;
    for (size_t i = 0; i < pack->rules_count; i++) {
        const rw_table_rule *rule = &pack->rules[i];
        for (size_t j = 0; j < rule->examples.count && count < MOST_EXAMPLES; j++)
            run_example(pack, rule, &pack->examples[rule->examples.first + j], variant + count++);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    check_formatter((const char *)data, size);
    rw_compiler *compiler = rw_compiler_new();
    rw_compiler_add_text(compiler, "fuzz.rw", (const char *)data, size);
    rw_compiler_keep_examples(compiler, true);
    const rw_pack *pack = rw_compiler_run(compiler, NULL);
    if (strchr(rw_compiler_diagnostics(compiler), '\x1b'))
        give_up("the diagnostics", "they hold an escape code");
    if (pack) {
        rw_pack_to_c(pack, "pack", NULL, 0);
        run_examples(pack, size);
    }
    rw_compiler_free(compiler);
    return 0;
}
