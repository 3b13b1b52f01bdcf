// What the fuzz targets share. A broken promise aborts; an input that is refused is fine.
#pragma once

#include "rewire/rewire.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

_Noreturn void give_up(const char *what, const char *detail);

// Options that check the graph after each rewrite.
rw_options *options_for(const rw_pack *pack, const char *target);

// Loads, optimizes, saves and loads again, and frees the options. `variant` picks a tracer or none.
void exercise(const void *bytes, size_t size, rw_options *options, size_t variant);
