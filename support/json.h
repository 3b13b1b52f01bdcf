#pragma once

#include "support/arena.h"

// Text as a JSON string, or `null`. A byte that is not UTF-8 becomes U+FFFD.
const char *rw_json_string(rw_arena *arena, const char *text);
