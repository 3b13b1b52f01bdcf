// A folder for each test, and a small model to put in it.
#pragma once

#include "runtime/io/state.h"
#include "tests/unit/suite.h"

#ifdef _WIN32
enum { ON_WINDOWS = true };
#else
enum { ON_WINDOWS = false };
#endif

enum { WEIGHT_COUNT = 40 * 1000 };

// A test case that runs each test in an empty folder of its own.
TCase *add_case(Suite *suite, const char *name);

void write_file(const char *path, const void *bytes, size_t size);

// The names in the current folder, sorted, each followed by a space.
const char *listing(void);
void empty_folder(void);

// Writes y = F(x, w), where the local function F adds, and w is filled with `weight`. Unless
// `location` is NULL, w is in that file.
void write_model(const char *path, const char *location, float weight);

// These must succeed.
rw_model *load(const char *path);
void save(rw_model *model, const char *path);
void resave(const char *from, const char *to);

const rw_tensor *weights_of(const rw_model *model);

// What fills the weights of a model that write_model made.
float weight_in(rw_model *model);
float weight_at(const char *path);
