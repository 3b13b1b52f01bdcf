// What a host program relies on, with the rule and the model of docs/examples/embed.
#include <stdlib.h>
#include <string.h>

#include "rewire/compiler.h"
#include "rewire/rewire.h"
#include "rewire/tables.h"
#include "rewire/trace.h"
#include "tests/unit/suite.h"

static rw_compiler *compiler;
static const rw_pack *pack;
static rw_options *options;
static rw_model *model;
static rw_error error;

static void set_up(void) {
    compiler = rw_compiler_new();
    rw_compiler_add_file(compiler, "docs/examples/embed/swish.rw");
    pack = rw_compiler_run(compiler, &error);
    ck_assert_msg(pack, "%s", error.message);
    model = rw_model_load("docs/examples/embed/model.onnx", &error);
    ck_assert_msg(model, "%s", error.message);
    options = rw_options_new();
}

static void tear_down(void) {
    rw_model_free(model);
    rw_options_free(options);
    rw_compiler_free(compiler);
}

static bool is_named(void *name, const rw_value *const *values, size_t count) {
    ck_assert_uint_eq(count, 1);
    return strcmp(rw_value_name(values[0]), name) == 0;
}

static const rw_stats *fuse_only(const char *input) {
    rw_options_add_pack(options, pack);
    rw_options_add_guard(options, "has_kernel", is_named, (void *)input);
    const rw_stats *stats = rw_optimize(model, options, &error);
    ck_assert_msg(stats, "%s", error.message);
    return stats;
}

static const rw_node *find_swish(const rw_model *in) {
    const rw_node *node = rw_model_next_node(in, NULL);
    while (node && strcmp(rw_node_operator(node), "Swish") != 0)
        node = rw_model_next_node(in, node);
    ck_assert_ptr_nonnull(node);
    return node;
}

START_TEST(a_host_guard_decides) {
    const char *input = _i ? "wide" : "narrow";
    const rw_stats *stats = fuse_only(input);
    ck_assert_uint_eq(rw_stats_nodes_before(stats), 4);
    ck_assert_uint_eq(rw_stats_nodes_after(stats), 3);
    ck_assert_str_eq(rw_value_name(rw_node_input(find_swish(model), 0)), input);
}

START_TEST(a_missing_guard_is_named) {
    rw_options_add_pack(options, pack);
    ck_assert_ptr_null(rw_optimize(model, options, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "\"has_kernel\""));
}

START_TEST(tables_of_an_unknown_abi_are_refused_by_name) {
    rw_pack future = *pack;
    future.abi = 9999;
    future.name = "future";
    rw_options_add_pack(options, &future);
    ck_assert_ptr_null(rw_optimize(model, options, &error));
    ck_assert_int_eq(error.status, RW_ERROR_RULES);
    ck_assert_ptr_nonnull(strstr(error.message, "\"future\" has tables of ABI version 9999"));
}

START_TEST(the_graph_can_be_walked) {
    fuse_only("wide");
    const rw_node *swish = find_swish(model), *user;
    ck_assert_str_eq(rw_node_domain(swish), "com.acme");
    ck_assert_str_eq(rw_node_rule(swish), "swish");

    const rw_value *x = rw_node_input(swish, 0), *y = rw_node_output(swish, 0);
    ck_assert_uint_eq(rw_value_users(x, &user, 1), 1);
    ck_assert_ptr_eq(user, swish);
    ck_assert_ptr_null(rw_value_producer(x));
    ck_assert_ptr_eq(rw_value_producer(y), swish);
    ck_assert_int_eq(rw_value_type(y), RW_F32);
    ck_assert_int_eq(rw_value_rank(y), 2);
    ck_assert_int_eq(rw_value_dim(y, 0), -1);
    ck_assert_int_eq(rw_value_dim(y, 1), 16);
}

START_TEST(a_result_saved_to_memory_loads_again) {
    fuse_only("wide");
    size_t size;
    void *bytes = rw_model_save_memory(model, &size, &error);
    rw_model *again = rw_model_load_memory(bytes, size, NULL, &error);
    ck_assert_msg(again, "%s", error.message);
    ck_assert_str_eq(rw_value_name(rw_node_output(find_swish(again), 0)), "y");
    rw_model_free(again);
    free(bytes);
}

static bool is_set(void *flag) {
    return *(bool *)flag;
}

static void set_on_hearing(void *flag, const rw_event *event) {
    ck_assert_int_eq(event->kind, RW_EVENT_REWRITE);
    *(bool *)flag = true;
}

START_TEST(a_cancelled_run_leaves_a_model_that_cannot_be_saved) {
    bool stop = false;
    rw_model_set_cancel(model, is_set, &stop);
    rw_options_add_pack(options, pack);
    rw_options_add_guard(options, "has_kernel", is_named, "wide");
    rw_options_add_tracer_for(options, RW_REWRITES, "sw*", set_on_hearing, &stop);
    ck_assert_ptr_null(rw_optimize(model, options, &error));
    ck_assert_int_eq(error.status, RW_ERROR_CANCELLED);
    rw_model_set_cancel(model, NULL, NULL);
    ck_assert_ptr_null(rw_model_save_memory(model, &(size_t){0}, &error));
}

START_TEST(a_cancelled_save_can_be_tried_again) {
    fuse_only("wide");
    rw_model_set_cancel(model, is_set, &(bool){true});
    ck_assert_ptr_null(rw_model_save_memory(model, &(size_t){0}, &error));
    ck_assert_int_eq(error.status, RW_ERROR_CANCELLED);
    rw_model_set_cancel(model, NULL, NULL);
    void *bytes = rw_model_save_memory(model, &(size_t){0}, &error);
    ck_assert_ptr_nonnull(bytes);
    rw_free(bytes);
}

START_TEST(a_tracer_hears_only_the_rules_that_it_chose) {
    bool heard = false;
    rw_options_add_tracer_for(options, RW_MISSES | RW_REWRITES, "other", set_on_hearing, &heard);
    fuse_only("wide");
    ck_assert(!heard);
}

Suite *test_suite(void) {
    TCase *tests = tcase_create("host");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, a_host_guard_decides, 0, 2);
    tcase_add_test(tests, a_missing_guard_is_named);
    tcase_add_test(tests, tables_of_an_unknown_abi_are_refused_by_name);
    tcase_add_test(tests, the_graph_can_be_walked);
    tcase_add_test(tests, a_result_saved_to_memory_loads_again);
    tcase_add_test(tests, a_cancelled_run_leaves_a_model_that_cannot_be_saved);
    tcase_add_test(tests, a_cancelled_save_can_be_tried_again);
    tcase_add_test(tests, a_tracer_hears_only_the_rules_that_it_chose);
    Suite *suite = suite_create("host");
    suite_add_tcase(suite, tests);
    return suite;
}
