#include "tests/unit/io/fixture.h"

#include "support/text.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char home[RW_OS_PATH_SIZE];
static const char *folder;

static void enter_folder(void) {
    folder = new_folder();
    ck_assert(getcwd(home, sizeof home) && chdir(folder) == 0);
}

static int by_name(const void *a, const void *b) {
    return strcmp(a, b);
}

const char *listing(void) {
    static char names[16][256], joined[sizeof names];
    size_t count = 0;
    DIR *entries = opendir(".");
    for (struct dirent *entry; entries && count < RW_COUNT(names) && (entry = readdir(entries));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            rw_put_string(names[count++], entry->d_name);
    ck_assert(entries && closedir(entries) == 0);
    qsort(names, count, sizeof *names, by_name);
    rw_text text = rw_text_over(joined, sizeof joined);
    for (size_t i = 0; i < count; i++)
        rw_text_format(&text, "%s ", names[i]);
    return joined;
}

void empty_folder(void) {
    for (char *name = strtok((char *)listing(), " "); name; name = strtok(NULL, " "))
        ck_assert(rw_os_remove(name));
}

static void leave_folder(void) {
    empty_folder();
    ck_assert(chdir(home) == 0 && rmdir(folder) == 0);
}

TCase *add_case(Suite *suite, const char *name) {
    TCase *tests = tcase_create(name);
    tcase_add_checked_fixture(tests, enter_folder, leave_folder);
    suite_add_tcase(suite, tests);
    return tests;
}

void write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    ck_assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

// Sets a repeated field to a list that lasts as long as the block.
#define SET(message, field, type, ...)                                                             \
    ((message).field = (type[]){__VA_ARGS__},                                                      \
     (message).n_##field = RW_COUNT(((type[]){__VA_ARGS__})))

static void write_around(const char *path, Onnx__TensorProto *weights) {
    Onnx__NodeProto add = ONNX__NODE_PROTO__INIT, call = ONNX__NODE_PROTO__INIT;
    add.op_type = "Add";
    SET(add, input, char *, "x", "w");
    SET(add, output, char *, "y");
    call = add;
    Onnx__FunctionProto function = ONNX__FUNCTION_PROTO__INIT;
    function.name = call.op_type = "F";
    function.domain = call.domain = "local";
    SET(function, input, char *, "x", "w");
    SET(function, output, char *, "y");
    SET(function, node, Onnx__NodeProto *, &add);

    Onnx__ValueInfoProto x = ONNX__VALUE_INFO_PROTO__INIT, y = ONNX__VALUE_INFO_PROTO__INIT;
    x.name = "x";
    y.name = "y";
    Onnx__GraphProto graph = ONNX__GRAPH_PROTO__INIT;
    SET(graph, input, Onnx__ValueInfoProto *, &x);
    SET(graph, output, Onnx__ValueInfoProto *, &y);
    SET(graph, initializer, Onnx__TensorProto *, weights);
    SET(graph, node, Onnx__NodeProto *, &call);

    Onnx__OperatorSetIdProto opset = ONNX__OPERATOR_SET_ID_PROTO__INIT;
    Onnx__ModelProto model = ONNX__MODEL_PROTO__INIT;
    model.has_ir_version = opset.has_version = true;
    model.ir_version = 10;
    opset.version = 18;
    model.graph = &graph;
    SET(model, opset_import, Onnx__OperatorSetIdProto *, &opset);
    SET(model, functions, Onnx__FunctionProto *, &function);
    uint8_t *bytes = malloc(onnx__model_proto__get_packed_size(&model));
    write_file(path, bytes, onnx__model_proto__pack(&model, bytes));
    free(bytes);
}

void write_model(const char *path, const char *location, float weight) {
    static float data[WEIGHT_COUNT];
    for (size_t i = 0; i < WEIGHT_COUNT; i++)
        data[i] = weight;
    Onnx__TensorProto tensor = ONNX__TENSOR_PROTO__INIT;
    tensor.name = "w";
    tensor.has_data_type = true;
    tensor.data_type = RW_F32;
    SET(tensor, dims, int64_t, WEIGHT_COUNT);
    Onnx__StringStringEntryProto entry = ONNX__STRING_STRING_ENTRY_PROTO__INIT, *entries = &entry;
    if (location) {
        write_file(location, data, sizeof data);
        entry.key = "location";
        entry.value = (char *)location;
        tensor.external_data = &entries;
        tensor.n_external_data = tensor.has_data_location = 1;
        tensor.data_location = ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL;
    } else {
        tensor.has_raw_data = true;
        tensor.raw_data = (ProtobufCBinaryData){sizeof data, (uint8_t *)data};
    }
    write_around(path, &tensor);
}

rw_model *load(const char *path) {
    rw_error error;
    rw_model *model = rw_model_load(path, &error);
    ck_assert_msg(model != NULL, "%s", error.message);
    return model;
}

void save(rw_model *model, const char *path) {
    rw_error error;
    ck_assert_msg(rw_model_save(model, path, &error), "%s", error.message);
}

void resave(const char *from, const char *to) {
    rw_model *model = load(from);
    save(model, to);
    rw_model_free(model);
}

const rw_tensor *weights_of(const rw_model *model) {
    return rw_operand(model->graph->first, 1)->constant;
}

float weight_in(rw_model *model) {
    rw_error error;
    if (RW_CAUGHT(&model->trap, &error))
        ck_abort_msg("%s", error.message);
    const float *data = rw_tensor_bytes(model, weights_of(model), &model->arena);
    ck_assert_uint_eq(weights_of(model)->count, WEIGHT_COUNT);
    ck_assert_mem_eq(data, data + 1, (WEIGHT_COUNT - 1) * sizeof *data);
    return data[0];
}

float weight_at(const char *path) {
    rw_model *model = load(path);
    float weight = weight_in(model);
    rw_model_free(model);
    return weight;
}
