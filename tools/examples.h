// Builds and runs the examples that stand in rules.
#pragma once

#include "rewire/tables.h"
#include "tools/command.h"

// One example, as an ONNX file.
struct sample {
    const rw_pack *pack;
    const rw_table_rule *rule;
    const rw_table_example *example;
    void *bytes; // for the caller to free
    size_t size;
};

bool sample_build(struct session *session, struct sample *sample, rw_error *error);

// Runs the sample's rule alone, and leaves the result as the session's model. `failed_guards` has
// a flag for each expression of the pack.
bool sample_run(struct session *session, const struct sample *sample, bool *failed_guards,
                bool *fired, rw_error *error);

// Runs it again, to print what the rule did and did not do.
bool sample_explain(struct session *session, const struct sample *sample, rw_error *error);

// Saves the sample in a folder, and adds it to the index, whose entry `number` it is.
bool sample_emit(struct session *session, const struct sample *sample, const char *folder,
                 size_t number, FILE *index, rw_error *error);

// ---- coverage.c

// Prints each rule that has no firing example and each guard that no example has made fail, under
// the heading `severity`. Returns how many there are.
size_t report_gaps(struct session *session, const char *glob, const bool *failed_guards,
                   const char *severity);

// Whether a rule is one that a user wrote, and that the glob, if any, names.
bool is_tested(const rw_pack *pack, const rw_table_rule *rule, const char *glob);

// The path by which the command was given the file of a span, or NULL if it was only imported.
const char *given_path(const struct session *session, rw_index span);

// Prints "FILE:LINE: WORD: " for a span.
void put_place(const struct session *session, rw_index span, const char *word);
