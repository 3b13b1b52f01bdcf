// Compiles text in tests. Each test runs in a process of its own, and holds one compiler at a time.
#pragma once

#include "rewire/compiler.h"
#include "rewire/tables.h"
#include "tests/unit/suite.h"

extern rw_compiler *compiler;
extern rw_error error;

// Frees the last compiler and makes a new one.
void start_compiler(void);

// Compiles a file named t.rw, keeping its examples. NULL on failure.
const rw_pack *compile_bytes(const char *bytes, size_t size);
const rw_pack *compile(const char *text);

// As above, after a line that imports the standard operators.
const rw_pack *compile_rules(const char *text);
const char *diagnostics(void);

#define assert_contains(text, part)                                                                \
    ck_assert_msg(strstr(text, part), "\"%s\" is not in:\n%.1500s", part, text)

// A suite of one case, to which tests are then added.
Suite *new_suite(const char *name, TCase **tests);

#define add_table_test(tests, test, table)                                                         \
    tcase_add_loop_test(tests, test, 0, sizeof(table) / sizeof((table)[0]))

// ---- listing.c: tables as text, which lasts until the next call

// Steps are separated by "; ". A slot that has a name is shown by it.
const char *list_steps(const rw_pack *pack, const rw_table_form *form);
const char *list_expr(const rw_pack *pack, const rw_table_form *form, rw_index expr);
