// Reading a pack on a user's behalf.
#pragma once

#include "rewire/rules.h"
#include "rewire/tables.h"

bool rw_pack_is_readable(const rw_pack *pack, rw_error *error);

// Whether a rule is one that a user wrote, and that the glob, if any, names.
bool rw_rule_is_listed(const rw_pack *pack, const rw_table_rule *rule, const char *glob);

// The note of a kind about a subject, or NULL.
const rw_table_note *rw_pack_note(const rw_pack *pack, rw_note_kind kind, rw_index subject);
double rw_rule_tolerance(const rw_pack *pack, const rw_table_rule *rule); // or 0

rw_source_span rw_pack_span(const rw_pack *pack, rw_index index);
