#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/io/encode.h"
#include "runtime/io/export.h"
#include "support/path.h"
#include "tests/unit/io/fixture.h"

START_TEST(weights_stay_in_their_file) {
    write_model("in", _i ? "weights" : NULL, 1);
    rw_model *model = load("in");
    ck_assert_int_eq(weights_of(model)->storage, RW_IN_FILE);
    ck_assert_float_eq(weight_in(model), 1);
    rw_model_free(model);
}

START_TEST(memory_gets_every_weight_inline) {
    write_model("in", "weights", 2);
    rw_model *model = load("in");
    size_t size = 0;
    void *bytes = rw_model_save_memory(model, &size, NULL);
    rw_model_free(model);
    empty_folder();
    model = rw_model_load_memory(bytes, size, NULL, NULL);
    ck_assert_ptr_eq(weights_of(model)->file->memory, bytes);
    save(model, "out");
    ck_assert_float_eq(weight_at("out"), 2);
    rw_model_free(model);
    free(bytes);
}

START_TEST(a_model_in_memory_needs_a_folder_for_external_data) {
    write_model("in", "weights", 3);
    rw_model *on_disk = load("in");
    char bytes[256];
    size_t size = on_disk->io->source->size;
    rw_file_read(on_disk, on_disk->io->source, 0, bytes, size);
    rw_model_free(on_disk);
    rw_error error;
    ck_assert_ptr_null(rw_model_load_memory(bytes, size, NULL, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "has no folder"));
    ck_assert_ptr_null(rw_model_load_memory(bytes, size, "nowhere", &error));
    ck_assert_ptr_nonnull(strstr(error.message, "nowhere"));
    rw_model *model = rw_model_load_memory(bytes, size, ".", &error);
    ck_assert_float_eq(weight_in(model), 3);
    rw_model_free(model);
    for (size_t cut = 0; cut < size; cut++) // whatever a cut leaves, it is safe to load
        rw_model_free(rw_model_load_memory(bytes, cut, ".", NULL));
}

START_TEST(saving_twice_gives_the_same_bytes) {
    write_model("in", NULL, 1);
    rw_model *model = load("in");
    rw_inline_functions(model);
    size_t sizes[2];
    void *first = rw_model_save_memory(model, &sizes[0], NULL);
    void *second = rw_model_save_memory(model, &sizes[1], NULL);
    ck_assert_uint_eq(sizes[0], sizes[1]);
    ck_assert_mem_eq(first, second, sizes[0]);
    free(first);
    free(second);
    rw_model_free(model);
}

START_TEST(a_broken_model_is_not_saved) {
    write_model("in", NULL, 1);
    rw_model *model = load("in");
    model->broken = true;
    rw_error error;
    ck_assert(!rw_model_save(model, "out", &error));
    ck_assert_int_eq(error.status, RW_ERROR_ARGUMENT);
    ck_assert_str_eq(listing(), "in ");
    rw_model_free(model);
}

START_TEST(a_file_that_shrinks_is_named) {
    write_model("in", "weights", 1);
    rw_model *model = load("in");
    write_file("weights", "shorter", 7);
    rw_error error;
    ck_assert(!rw_model_save(model, "out", &error));
    ck_assert_ptr_nonnull(strstr(error.message, "weights has changed"));
    ck_assert_str_eq(listing(), "in weights ");
    rw_model_free(model);
}

static void note_progress(void *payload, uint64_t done, uint64_t total) {
    uint64_t *last = payload;
    ck_assert(done > last[0] && done <= total);
    last[0] = done;
    last[1] = total;
}

START_TEST(progress_rises_to_the_total) {
    write_model("in", _i ? "weights" : NULL, 1);
    rw_model *model = load("in");
    uint64_t last[2] = {0};
    rw_model_set_progress(model, note_progress, last);
    save(model, "out");
    ck_assert(last[0] == last[1] && last[0] > WEIGHT_COUNT * sizeof(float));
    rw_model_free(model);
}

// Gives the model weights that are in no file, as folding does. Returns them.
static rw_tensor *fill_weights(rw_model *model, float weight) {
    void *data = NULL;
    rw_tensor *tensor = rw_tensor_new(&model->arena, RW_F32, 1, weights_of(model)->dims, &data);
    for (size_t i = 0; i < WEIGHT_COUNT; i++)
        ((float *)data)[i] = weight;
    rw_node_set_input(model->graph->first, 1, rw_constant(model, tensor));
    model->edited = true;
    return tensor;
}

START_TEST(new_weights_go_where_the_old_ones_were) {
    write_model("in", _i ? "weights" : NULL, 1);
    rw_model *model = load("in");
    fill_weights(model, 5);
    save(model, "out");
    ck_assert_str_eq(listing(), _i ? "in out out.data weights " : "in out ");
    ck_assert_float_eq(weight_at("out"), 5);
    rw_model_free(model);
}

START_TEST(past_two_gigabytes_weights_must_be_external) {
    write_model("in", NULL, 1);
    rw_model *model = load("in");
    fill_weights(model, 5)->size = 3ULL << 30; // no byte of it is read
    rw_error error;
    size_t size = 0;
    ck_assert_ptr_null(rw_model_save_memory(model, &size, &error));
    ck_assert_int_eq(error.status, RW_ERROR_LIMIT);
    rw_layout layout =
        rw_lay_out(model, rw_pack_skeleton(model, rw_export(model)), RW_LARGE_EXTERNAL, "data");
    ck_assert(layout.message.size < 1000 && layout.data_size == 3ULL << 30);
    rw_model_free(model);
}

START_TEST(in_place_the_old_data_is_removed_but_stays_readable) {
    write_model("m", "m.data", 1);
    rw_model *model = load("m");
    rw_value *old_weights = rw_operand(model->graph->first, 1);
    fill_weights(model, 2);
    save(model, "m");
    bool name_lingers = ON_WINDOWS && strstr(listing(), "m.data"); // while the file is open
    ck_assert_str_eq(listing(), name_lingers ? "m m.1.data m.data " : "m m.1.data ");
    ck_assert_float_eq(weight_at("m"), 2);
    rw_node_set_input(model->graph->first, 1, old_weights);
    save(model, "m");
    rw_model_free(model);
    ck_assert_str_eq(listing(), name_lingers ? "m m.2.data " : "m m.data ");
    ck_assert_float_eq(weight_at("m"), 1);
}

START_TEST(equal_data_keeps_its_name) {
    write_model("in", "weights", 1);
    resave("in", "out");
    resave("in", "out");
    resave("out", "out");
    ck_assert_str_eq(listing(), "in out out.data weights ");
}

START_TEST(data_that_the_input_shares_survives) {
    write_model("in", "out.data", 1);
    write_model("out", "out.data", 1);
    rw_model *model = load("in");
    fill_weights(model, 2);
    save(model, "out");
    rw_model_free(model);
    ck_assert_float_eq(weight_at("in"), 1);
    ck_assert_float_eq(weight_at("out"), 2);
}

static void save_rival(void *has_run, uint64_t done, uint64_t total) {
    (void)done, (void)total;
    if (!*(bool *)has_run)
        resave("rival", "out");
    *(bool *)has_run = true;
}

START_TEST(a_save_that_is_overtaken_takes_no_name_from_the_winner) {
    write_model("in", "weights", 1);
    write_model("rival", "rivals", 2);
    rw_model *model = load("in");
    rw_model_set_progress(model, save_rival, &(bool){false});
    save(model, "out");
    rw_model_free(model);
    ck_assert_str_eq(listing(), "in out out.1.data rival rivals weights ");
    ck_assert_float_eq(weight_at("out"), 1);
}

START_TEST(a_model_that_is_saved_in_place_can_be_saved_again) {
    write_model("m", NULL, 1);
    rw_model *model = load("m");
    save(model, "m");
    save(model, "m");
    save(model, "copy");
    rw_model_free(model);
    ck_assert_str_eq(listing(), "copy m ");
    ck_assert_float_eq(weight_at("copy"), 1);
}

START_TEST(a_model_lists_its_files) {
    write_model("in", "weights", 1);
    rw_model *model = load("in");
    ck_assert_str_eq(rw_path_name(rw_model_file(model, 0)), "in");
    ck_assert_str_eq(rw_path_name(rw_model_file(model, 1)), "weights");
    ck_assert_ptr_null(rw_model_file(model, 2));
    rw_model_free(model);
}

START_TEST(only_data_of_our_naming_is_removed) {
    write_model("in", NULL, 1);
    write_model("ours", "ours.data", 2);
    write_model("theirs", "weights", 3);
    write_file("theirs.data", "unrelated", 9);
    resave("in", "ours");
    resave("in", "theirs");
    ck_assert_str_eq(listing(), "in ours theirs theirs.data weights ");
}

START_TEST(the_input_data_is_never_the_output) {
    write_model("in", "weights", 1);
    rw_model *model = load("in");
    ck_assert(!rw_model_save(model, "weights", NULL));
    rw_model_free(model);
    ck_assert_float_eq(weight_at("in"), 1);
}

#ifndef _WIN32
START_TEST(permissions_are_kept) {
    write_model("in", "weights", 1);
    write_model("out", NULL, 2);
    ck_assert_int_eq(chmod("out", 0660), 0);
    resave("in", "out");
    struct stat model, data;
    ck_assert(stat("out", &model) == 0 && stat("out.data", &data) == 0);
    ck_assert((model.st_mode & 0777) == 0660 && (data.st_mode & 0777) == 0660);
}

START_TEST(a_link_is_replaced_and_not_written_through) {
    write_model("in", NULL, 1);
    write_model("blob", "out.data", 2);
    ck_assert_int_eq(symlink("blob", "out"), 0);
    resave("in", "out");
    ck_assert_float_eq(weight_at("out"), 1);
    ck_assert_float_eq(weight_at("blob"), 2);
}
#endif

Suite *test_suite(void) {
    Suite *suite = suite_create("files");
    TCase *tests = add_case(suite, "files");
    tcase_add_loop_test(tests, weights_stay_in_their_file, 0, 2);
    tcase_add_test(tests, memory_gets_every_weight_inline);
    tcase_add_test(tests, a_model_in_memory_needs_a_folder_for_external_data);
    tcase_add_test(tests, saving_twice_gives_the_same_bytes);
    tcase_add_test(tests, a_broken_model_is_not_saved);
    tcase_add_test(tests, a_file_that_shrinks_is_named);
    tcase_add_loop_test(tests, progress_rises_to_the_total, 0, 2);
    tcase_add_loop_test(tests, new_weights_go_where_the_old_ones_were, 0, 2);
    tcase_add_test(tests, past_two_gigabytes_weights_must_be_external);
    tcase_add_test(tests, in_place_the_old_data_is_removed_but_stays_readable);
    tcase_add_test(tests, equal_data_keeps_its_name);
    tcase_add_test(tests, data_that_the_input_shares_survives);
    tcase_add_test(tests, a_save_that_is_overtaken_takes_no_name_from_the_winner);
    tcase_add_test(tests, a_model_that_is_saved_in_place_can_be_saved_again);
    tcase_add_test(tests, a_model_lists_its_files);
    tcase_add_test(tests, only_data_of_our_naming_is_removed);
    tcase_add_test(tests, the_input_data_is_never_the_output);
#ifndef _WIN32
    tcase_add_test(tests, permissions_are_kept);
    tcase_add_test(tests, a_link_is_replaced_and_not_written_through);
#endif
    return suite;
}
