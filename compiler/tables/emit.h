// Writes a pack as C.
#pragma once

#include <stdio.h>

#include "rewire/tables.h"

// The symbol must be a C identifier. The caller checks the stream for errors.
void rw_emit_source(FILE *out, const rw_pack *pack, const char *symbol);
void rw_emit_header(FILE *out, const char *symbol);
