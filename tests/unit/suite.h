#pragma once

#include <check.h>

// Defined once in each test program.
Suite *test_suite(void);

// Makes an empty folder, which the caller removes. The path lasts until the next call.
const char *new_folder(void);
