// Fails the Nth allocation or file operation, or dies at it, for every N. The linker sends the
// library's calls here.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifndef _WIN32
#include <sys/wait.h>
#endif

#include "tests/unit/io/fixture.h"

enum { OLD_WEIGHT = 1, NEW_WEIGHT = 2, KILLED = 99 };

typedef enum fault { NO_FAULT, NO_MEMORY, NO_SPACE, KILL } fault;

static fault armed;
static long countdown, live_blocks;
static bool lacks_unnamed_files;

static bool strikes(fault kind) {
    if ((armed != kind && !(armed == KILL && kind == NO_SPACE)) || countdown-- != 0)
        return false;
    if (armed == KILL)
        _exit(KILLED);
    errno = kind == NO_MEMORY ? ENOMEM : ENOSPC;
    return true;
}

#define WRAP(type, name, parameters)                                                               \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters

#define WRAP_FILE_CALL(type, failure, name, parameters, arguments)                                 \
    WRAP(type, name, parameters) {                                                                 \
        return strikes(NO_SPACE) ? failure : __real_##name arguments;                              \
    }

WRAP_FILE_CALL(bool, false, rw_os_remove, (const char *path), (path))
WRAP_FILE_CALL(bool, false, rw_os_rename, (const char *from, const char *to), (from, to))
WRAP_FILE_CALL(bool, false, rw_os_give_name, (int file, const char *path), (file, path))
WRAP_FILE_CALL(int, -1, rw_os_lock, (const char *path), (path))
WRAP_FILE_CALL(int64_t, -1, rw_os_copy, (int from, uint64_t offset, int to, size_t size),
               (from, offset, to, size))

// Writes are also short, as they may be anywhere.
WRAP_FILE_CALL(int64_t, -1, rw_os_write, (int file, const void *bytes, size_t size),
               (file, bytes, armed &&size > 50000 ? 50000 : size))

// No power is cut here, so there is no need to wait for the disk.
WRAP(bool, rw_os_sync, (int file)) {
    return !strikes(NO_SPACE) && file >= 0;
}

WRAP(bool, rw_os_sync_folder, (const char *path)) {
    return !strikes(NO_SPACE) && path;
}

WRAP(int, rw_os_create_unnamed, (const char *folder, const rw_os_status *like)) {
    return lacks_unnamed_files ? -1 : __real_rw_os_create_unnamed(folder, like);
}

static void *counted(void *block) {
    live_blocks += armed && block;
    return block;
}

WRAP(void *, malloc, (size_t size)) {
    return strikes(NO_MEMORY) ? NULL : counted(__real_malloc(size));
}

WRAP(void *, calloc, (size_t count, size_t size)) {
    return strikes(NO_MEMORY) ? NULL : counted(__real_calloc(count, size));
}

#ifdef __linux__
WRAP(void *, aligned_alloc, (size_t alignment, size_t size)) {
    return strikes(NO_MEMORY) ? NULL : counted(__real_aligned_alloc(alignment, size));
}
#endif

WRAP(void, free, (void *block)) {
    live_blocks -= armed && block;
    __real_free(block);
}

static bool change_weights(rw_model *model, rw_error *error) {
    if (RW_CAUGHT(&model->trap, error))
        return false;
    rw_inline_functions(model);
    void *data = NULL;
    rw_value *weights = rw_value_new(model->graph);
    weights->constant = rw_tensor_new(&model->arena, RW_F32, 1, weights_of(model)->dims, &data);
    for (size_t i = 0; i < WEIGHT_COUNT; i++)
        ((float *)data)[i] = NEW_WEIGHT;
    rw_node_set_input(model->graph->first, 1, weights);
    return true;
}

static const struct scenario {
    const char *input, *input_data, *old_data;
    bool has_old;
} scenarios[] = {
    {"in", NULL, NULL, false},       {"in", NULL, NULL, true},
    {"in", "weights", NULL, false},  {"in", "weights", "out.data", true},
    {"in", NULL, "out.data", true},  {"out", NULL, NULL, true},
    {"out", NULL, "out.data", true},
};

static bool in_place(const struct scenario *scenario) {
    return strcmp(scenario->input, "out") == 0;
}

static void prepare(const struct scenario *scenario) {
    empty_folder();
    if (scenario->has_old)
        write_model("out", scenario->old_data, OLD_WEIGHT);
    if (!in_place(scenario))
        write_model("in", scenario->input_data, NEW_WEIGHT);
}

static bool run(const struct scenario *scenario, fault kind, long nth, rw_error *error) {
    armed = kind;
    countdown = nth;
    rw_model *model = rw_model_load(scenario->input, error);
    bool saved = model && (!in_place(scenario) || change_weights(model, error)) &&
                 rw_model_save(model, "out", error);
    rw_model_free(model);
    armed = NO_FAULT;
    return saved;
}

static int open_descriptors(void) {
    int count = 0;
    for (int descriptor = 0; descriptor < 64; descriptor++)
        count += dup2(descriptor, descriptor) >= 0;
    return count;
}

static void sweep(int index, fault kind) {
    const struct scenario *scenario = &scenarios[index % RW_COUNT(scenarios)];
    lacks_unnamed_files = index / RW_COUNT(scenarios);
    int failures = 0, descriptors = open_descriptors();
    char before[256];
    bool saved = true;
    countdown = -1;
    for (long nth = 0; countdown < 0; nth++) {
        if (saved)
            prepare(scenario);
        snprintf(before, sizeof before, "%s", listing());
        rw_error error;
        saved = run(scenario, kind, nth, &error);
        ck_assert_int_eq(live_blocks, 0);
        ck_assert_int_eq(open_descriptors(), descriptors);
        if (saved || scenario->has_old)
            ck_assert_float_eq(weight_at("out"), saved ? NEW_WEIGHT : OLD_WEIGHT);
        if (saved)
            continue;
        failures++;
        ck_assert_str_eq(listing(), before);
        ck_assert_ptr_nonnull(strstr(error.message, kind == NO_MEMORY ? "memory" : "No space"));
    }
    ck_assert(saved && failures > 0);
}

START_TEST(every_allocation_may_fail) {
    sweep(_i, NO_MEMORY);
}

START_TEST(every_file_operation_may_fail) {
    sweep(_i, NO_SPACE);
}

#ifndef _WIN32
START_TEST(a_kill_leaves_the_old_model_or_the_new) {
    const struct scenario *scenario = &scenarios[_i];
    int status = 0;
    long nth = 0;
    do {
        prepare(scenario);
        pid_t child = fork();
        if (child == 0)
            _exit(!run(scenario, KILL, nth, NULL));
        ck_assert(waitpid(child, &status, 0) == child && WIFEXITED(status));
        if (scenario->has_old || access("out", F_OK) == 0) {
            float weight = weight_at("out");
            ck_assert(weight == NEW_WEIGHT || (weight == OLD_WEIGHT && WEXITSTATUS(status)));
        }
        nth++;
    } while (WEXITSTATUS(status) == KILLED);
    ck_assert(WEXITSTATUS(status) == 0 && nth > 2);
}
#endif

Suite *test_suite(void) {
    Suite *suite = suite_create("faults");
    TCase *tests = add_case(suite, "faults");
    int sweeps = (ON_WINDOWS ? 1 : 2) * RW_COUNT(scenarios); // it has no unnamed files anyway
    tcase_add_loop_test(tests, every_allocation_may_fail, 0, sweeps);
    tcase_add_loop_test(tests, every_file_operation_may_fail, 0, sweeps);
#ifndef _WIN32
    tcase_add_loop_test(tests, a_kill_leaves_the_old_model_or_the_new, 0, RW_COUNT(scenarios));
#endif
    return suite;
}
