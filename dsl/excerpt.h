#pragma once

#include "dsl/source.h"
#include "support/text.h"

// Adds the line on which a span starts, and a line of carets that stand under it on a terminal.
void rw_source_excerpt(rw_text *text, rw_source_span span);
