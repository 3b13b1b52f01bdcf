// Two threads rewrite two models with the same packs and options. CI runs this under
// ThreadSanitizer.
#include <pthread.h>
#include <stdlib.h>

#include "rewire/compiler.h"
#include "rewire/packs.h"
#include "rewire/trace.h"
#include "tests/unit/suite.h"

typedef struct job {
    const char *path;
    const rw_options *options;
    void *bytes;
    size_t size;
    rw_error error;
} job;

static const char rules[] = "import onnx; rule mine { match Neg(Neg(x)); rewrite x; }";

static const rw_pack *compile(rw_compiler *compiler, rw_error *error) {
    rw_compiler_add_text(compiler, "mine.rw", rules, sizeof rules - 1);
    return rw_compiler_run(compiler, error);
}

// Listening has the engine describe each event, which it otherwise skips.
static void listen(void *payload, const rw_event *event) {
    (void)payload;
    (void)event;
}

static void *rewrite(void *payload) {
    job *work = payload;
    rw_compiler *compiler = rw_compiler_new();
    rw_model *model =
        compile(compiler, &work->error) ? rw_model_load(work->path, &work->error) : NULL;
    if (model && rw_optimize(model, work->options, &work->error))
        work->bytes = rw_model_save_memory(model, &work->size, &work->error);
    rw_model_free(model);
    rw_compiler_free(compiler);
    return NULL;
}

static void assert_same_alone(const job *together) {
    job alone = {.path = together->path, .options = together->options};
    rewrite(&alone);
    ck_assert_msg(together->bytes, "%s", together->error.message);
    ck_assert_uint_eq(together->size, alone.size);
    ck_assert_mem_eq(together->bytes, alone.bytes, alone.size);
    free(alone.bytes);
}

START_TEST(two_threads_get_what_one_gets) {
    rw_compiler *compiler = rw_compiler_new();
    rw_options *options = rw_options_new();
    rw_options_add_pack(options, rw_shipped_pack());
    rw_options_add_pack(options, compile(compiler, NULL));
    rw_options_set_target(options, "ort");
    rw_options_add_tracer(options, listen, NULL);

    job jobs[] = {
        {.path = "tests/cases/models/llama-gqa-past-dynamo/model.onnx", .options = options},
        {.path = "tests/cases/models/bert-opset11-ts/model.onnx", .options = options},
    };
    pthread_t other;
    ck_assert_int_eq(pthread_create(&other, NULL, rewrite, &jobs[0]), 0);
    rewrite(&jobs[1]);
    ck_assert_int_eq(pthread_join(other, NULL), 0);

    for (int i = 0; i < 2; i++) {
        assert_same_alone(&jobs[i]);
        free(jobs[i].bytes);
    }
    rw_options_free(options);
    rw_compiler_free(compiler);
}

Suite *test_suite(void) {
    TCase *tests = tcase_create("threads");
    tcase_add_test(tests, two_threads_get_what_one_gets);
    Suite *suite = suite_create("threads");
    suite_add_tcase(suite, tests);
    return suite;
}
