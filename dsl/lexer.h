#pragma once

#include "dsl/grammar.h"

typedef struct rw_token {
    rw_grammar_token_kind_t kind;
    rw_span span;
} rw_token;

// The first token at or after an offset. Comments are tokens too.
rw_token rw_token_at(const rw_source *source, uint32_t offset);
