// What the rest of the runtime needs from the code that loads and saves models.
#pragma once

#include "runtime/graph/graph.h"

// Reads a range of a file that holds weights. Fails if it is not all there.
void rw_file_read(rw_model *model, rw_file *file, uint64_t offset, void *buffer, size_t size);

// That of an RW_IN_FILE tensor.
extern const rw_backing rw_file_backing;

// A value's declaration, with its shape even if its type is unknown.
rw_declaration rw_declaration_as_written(const rw_value *value);

// Closes a model's files and releases what else it holds outside its arenas. `io` may be NULL.
void rw_io_close(rw_io *io);

// Replaces each call of a local function by the function's body, where that keeps its meaning.
// Functions that nothing calls any more are not saved.
void rw_inline_functions(rw_model *model);

// The tensor that a Constant node gives, or NULL if it cannot be an initializer.
const rw_tensor *rw_constant_node_tensor(const rw_node *node);
