#pragma once

#include <check.h>

// Defined once in each test program.
Suite *test_suite(void);
