// Fails the Nth allocation, for every N, on the way from a rule's text to a saved model.
#include <stdlib.h>
#include <string.h>

#include "rewire/compiler.h"
#include "rewire/rules.h"
#include "rewire/tracers.h"
#include "runtime/engine/example.h"
#include "tests/unit/suite.h"

static const char rules[] =
    "domain onnx = \"\" version 18;\n"
    "commutative op Mul(A: T, B: T) -> (C: T) where T: any;\n"
    "op Neg(X: T) -> (Y: T) where T: any;\n"
    "op Reshape(data: T, shape: i64) -> (reshaped: T) where T: any;\n"
    "private op Square(x: T) -> (y: like x) where T: any = x * x;\n"
    "assumption granted;\n"
    "rule square {\n"
    "    match -(x: [N, D]) * -x | x * -x;\n"
    "    assume granted;\n"
    "    rewrite Reshape(Square(x), [N, D]);\n"
    "    fires assume granted (x: f32[N, 4], w: const f32[4]) { -x * -x * -w }\n"
    "}\n";

enum { UNTRACED = RW_RECORD_PAGE + 1 };

static bool armed;
static long countdown, live_blocks;

void *__real_malloc(size_t size);
void __real_free(void *block);
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void __wrap_free(void *block);

void *__wrap_malloc(size_t size) {
    if (armed && countdown-- == 0)
        return NULL;
    live_blocks += armed;
    return __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size) {
    void *block = __wrap_malloc(count * size);
    return block ? memset(block, 0, count * size) : NULL;
}

void __wrap_free(void *block) {
    live_blocks -= armed && block;
    __real_free(block);
}

typedef struct job {
    const rw_pack *pack;
    void *model;
    size_t size;
    int record;
} job;

// Returns whether it succeeded, having freed all that it allocated.
typedef bool stage(const job *given, rw_error *error);

static void sweep(stage *run, const job *given) {
    long nth = 0;
    do {
        rw_error error = {RW_ERROR_MEMORY, "out of memory"}; // for a constructor that returns NULL
        countdown = nth++;
        armed = true;
        bool succeeded = run(given, &error);
        armed = false;
        ck_assert_int_eq(live_blocks, 0);
        ck_assert_msg(succeeded == (countdown >= 0), "at %ld: %s", nth, error.message);
        ck_assert_msg(error.status == RW_ERROR_MEMORY, "at %ld: %s", nth, error.message);
    } while (countdown < 0);
    ck_assert_int_gt(nth, 50);
}

static rw_compiler *new_compiler(void) {
    rw_compiler *compiler = rw_compiler_new();
    rw_compiler_add_import_folder(compiler, "patterns/lib");
    rw_compiler_add_text(compiler, "square.rw", rules, strlen(rules));
    rw_compiler_keep_examples(compiler, true);
    return compiler;
}

static bool compile(const job *given, rw_error *error) {
    (void)given;
    rw_compiler *compiler = new_compiler();
    bool compiled = rw_compiler_run(compiler, error);
    rw_compiler_free(compiler);
    return compiled;
}

static rw_options *new_options(const rw_pack *pack) {
    rw_options *options = rw_options_new();
    if (options) {
        rw_options_add_pack(options, pack);
        rw_options_assume(options, "granted");
        rw_options_set_verify(options, true);
    }
    return options;
}

static void *build_example(const rw_pack *pack, size_t *size, rw_error *error) {
    const rw_table_rule *rule = pack->rules;
    while (!rule->examples.count)
        rule++;
    rw_options *options = new_options(pack);
    void *bytes = options ? rw_example_build(options, rule, pack->examples, size, error) : NULL;
    rw_options_free(options);
    return bytes;
}

static bool build(const job *given, rw_error *error) {
    void *bytes = build_example(given->pack, &(size_t){0}, error);
    bool built = bytes;
    free(bytes);
    return built;
}

static void discard(void *payload, const char *text, size_t size) {
    (void)payload;
    (void)text;
    (void)size;
}

static bool rewrite(const job *given, const rw_options *options, rw_recorder *recorder,
                    rw_error *error) {
    rw_model *model = rw_model_load_memory(given->model, given->size, NULL, error);
    const rw_stats *stats = model ? rw_optimize(model, options, error) : NULL;
    void *bytes = stats && (!recorder || rw_recorder_finish(recorder, model, stats, error))
                      ? rw_model_save_memory(model, &(size_t){0}, error)
                      : NULL;
    bool rewritten = bytes && rw_stats_nodes_after(stats) < rw_stats_nodes_before(stats);
    free(bytes);
    rw_model_free(model);
    return rewritten;
}

static bool optimize(const job *given, rw_error *error) {
    rw_options *options = new_options(given->pack);
    bool traced = given->record != UNTRACED;
    rw_recorder *recorder =
        options && traced ? rw_recorder_new(options, given->record, NULL, discard, NULL) : NULL;
    bool saved = options && (recorder || !traced) && rewrite(given, options, recorder, error);
    rw_recorder_free(recorder);
    rw_options_free(options);
    return saved;
}

static void insist_on_passing(void *payload, const rw_test_result *result) {
    *(bool *)payload &= result->kind == RW_RESULT_PASSED && result->model;
}

static bool test(const job *given, rw_error *error) {
    bool passed = true;
    return rw_pack_test(given->pack, NULL, RW_WITH_MODELS, insist_on_passing, &passed, error) &&
           passed;
}

static void sweep_with_pack(stage *run, int record) {
    rw_error error;
    rw_compiler *compiler = new_compiler();
    job given = {rw_compiler_run(compiler, &error), .record = record};
    ck_assert_msg(given.pack, "%s", error.message);
    given.model = build_example(given.pack, &given.size, &error);
    ck_assert_msg(given.model, "%s", error.message);
    sweep(run, &given);
    free(given.model);
    rw_compiler_free(compiler);
}

START_TEST(while_compiling) {
    sweep(compile, NULL);
}

START_TEST(while_building_an_example) {
    sweep_with_pack(build, UNTRACED);
}

START_TEST(while_testing_a_pack) {
    sweep_with_pack(test, UNTRACED);
}

START_TEST(while_loading_optimizing_tracing_and_saving) {
    sweep_with_pack(optimize, _i);
}

Suite *test_suite(void) {
    Suite *suite = suite_create("allocations");
    TCase *tests = tcase_create("allocations");
    tcase_add_test(tests, while_compiling);
    tcase_add_test(tests, while_building_an_example);
    tcase_add_test(tests, while_testing_a_pack);
    tcase_add_loop_test(tests, while_loading_optimizing_tracing_and_saving, 0, UNTRACED + 1);
    suite_add_tcase(suite, tests);
    return suite;
}
