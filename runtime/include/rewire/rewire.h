// Rewire's C API: load a model, rewrite it by packs of rules, and save it.
//
// Paths are UTF-8, on Windows too.
//
// The library has no global state. A model belongs to one thread at a time; packs and options are
// only read by a run, so any number of threads may share them.
#ifndef REWIRE_REWIRE_H
#define REWIRE_REWIRE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "rewire/error.h"

typedef struct rw_model rw_model;
typedef struct rw_node rw_node;
typedef struct rw_value rw_value;
typedef struct rw_pack rw_pack;
typedef struct rw_options rw_options;
typedef struct rw_stats rw_stats;
typedef struct rw_event rw_event; // see rewire/trace.h

RW_API const char *rw_version(void);

// The free() of Rewire's own C library, for memory that a function hands over. It differs from the
// program's only on Windows.
RW_API void rw_free(void *memory);

// Takes the next piece of some UTF-8 text. The piece is not terminated.
typedef void rw_writer(void *payload, const char *text, size_t size);

// ---- Models

// Weights stay in their files, which must not change until the model is freed.
RW_API rw_model *rw_model_load(const char *path, rw_error *error);

// `bytes` must outlive the model. External data is looked for in `folder`, which may be NULL.
RW_API rw_model *rw_model_load_memory(const void *bytes, size_t size, const char *folder,
                                      rw_error *error);

// The absolute path of a file that the model reads: its own, if it has one, and then those of its
// external data. NULL past the last index. Nothing may overwrite the latter.
RW_API const char *rw_model_file(const rw_model *model, size_t index);

// Replaces `path` and its external data all at once, or leaves them as they were.
RW_API bool rw_model_save(rw_model *model, const char *path, rw_error *error);

// Returns the model with all its weights inline, in memory that the caller passes to rw_free.
RW_API void *rw_model_save_memory(rw_model *model, size_t *size, rw_error *error);

// Has later saves report how many of their bytes are written.
typedef void rw_progress(void *payload, uint64_t done, uint64_t total);
RW_API void rw_model_set_progress(rw_model *model, rw_progress *progress, void *payload);

// Has later runs and saves ask whether to stop, as each phase begins and then about 50 times a
// second, on their own thread. If so, they fail with RW_ERROR_CANCELLED. NULL ends the asking.
typedef bool rw_cancel(void *payload);
RW_API void rw_model_set_cancel(rw_model *model, rw_cancel *cancel, void *payload);

RW_API void rw_model_free(rw_model *model);

// ---- Options
//
// Strings are copied. A setter cannot fail: rw_optimize reports whatever was wrong.

typedef void rw_tracer(void *payload, const rw_event *event);

// Decides a guard that a .rw file declares as `extern fn NAME(a, b);`.
typedef bool rw_guard(void *payload, const rw_value *const *values, size_t count);

// NULL if memory runs out. The other functions accept that NULL, and rw_optimize reports it.
RW_API rw_options *rw_options_new(void);
RW_API void rw_options_free(rw_options *options);

// The rules of a later pack are tried first, and replace earlier rules of the same name.
RW_API void rw_options_add_pack(rw_options *options, const rw_pack *pack);
RW_API const rw_pack *rw_options_pack(const rw_options *options,
                                      size_t index); // NULL past the last

RW_API void rw_options_set_target(rw_options *options, const char *target); // "onnx" by default
RW_API void rw_options_assume(rw_options *options, const char *assumption); // "NAME" or "NAME=N"

// A glob is matched against a rule's name, and against GROUP.NAME, where GROUP is its file's stem.
RW_API void rw_options_only(rw_options *options, const char *glob);
RW_API void rw_options_disable(rw_options *options, const char *glob);
RW_API void rw_options_enable(rw_options *options, const char *glob); // rules that ship off

RW_API void rw_options_stop_after(rw_options *options, const char *phase);
RW_API void rw_options_add_tracer(rw_options *options, rw_tracer *tracer, void *payload);
RW_API void rw_options_add_guard(rw_options *options, const char *name, rw_guard *guard,
                                 void *payload);

// Adds the bodies of the operators that are left as local functions, so that any runtime can run
// them.
RW_API void rw_options_set_with_bodies(rw_options *options, bool with_bodies);

// Checks the graph's invariants after every rewrite, at a cost that grows with the graph.
RW_API void rw_options_set_verify(rw_options *options, bool verify);

// Raises the standard opset before any other rule runs, and only in the model's first run. If a
// node cannot be raised, RW_ERROR_MODEL names it and the highest opset that works.
RW_API void rw_options_set_opset(rw_options *options, int64_t opset);

// These change the model's inputs and outputs, in this order, and only in its first run.
RW_API void rw_options_shape(rw_options *options, const char *shape); // "INPUT=[batch, 128]"
RW_API void rw_options_dim(rw_options *options, const char *dim);     // "NAME=N"
RW_API void rw_options_set_freeze_defaults(rw_options *options, bool freeze);
RW_API void rw_options_keep(rw_options *options, const char *name);   // once for each output
RW_API void rw_options_slice(rw_options *options, const char *slice); // "OUTPUT[:, -1:]"

// ---- Rewriting

// Returns statistics that live until the model is freed. If it fails after it began to edit, the
// model can only be freed.
RW_API const rw_stats *rw_optimize(rw_model *model, const rw_options *options, rw_error *error);

// Structs that the library hands out may gain members at their end.
typedef struct rw_rule_stats {
    const char *name;
    size_t rewrites;
    size_t withheld;        // matches that an assumption would have let it rewrite
    const char *assumption; // that assumption, if `withheld` is not 0
} rw_rule_stats;

typedef struct rw_operator_stats {
    const char *domain, *name;
    size_t before, after;
} rw_operator_stats;

// These return NULL past the last index. Constant nodes are not counted.
RW_API const rw_rule_stats *rw_stats_rule(const rw_stats *stats, size_t index);
RW_API const rw_operator_stats *rw_stats_operator(const rw_stats *stats, size_t index);
RW_API const char *rw_stats_note(const rw_stats *stats, size_t index); // a whole line for the user
RW_API size_t rw_stats_nodes_before(const rw_stats *stats);
RW_API size_t rw_stats_nodes_after(const rw_stats *stats);

// ---- Reading the graph
//
// Nodes and values live as long as their model. Names may be empty, and are never NULL.

// The main graph's nodes in order: pass NULL for the first. Returns NULL after the last.
RW_API const rw_node *rw_model_next_node(const rw_model *model, const rw_node *node);

// The main graph's inputs in order. Returns NULL past the last index.
RW_API const rw_value *rw_model_input(const rw_model *model, size_t index);

RW_API const char *rw_node_name(const rw_node *node);
RW_API const char *rw_node_operator(const rw_node *node);
RW_API const char *rw_node_domain(const rw_node *node); // "" for standard operators
RW_API const char *rw_node_rule(const rw_node *node);   // the rule that made it, or NULL
RW_API size_t rw_node_input_count(const rw_node *node);
RW_API size_t rw_node_output_count(const rw_node *node);
RW_API const rw_value *rw_node_input(const rw_node *node, size_t index);  // NULL if omitted
RW_API const rw_value *rw_node_output(const rw_node *node, size_t index); // NULL if omitted

RW_API const char *rw_value_name(const rw_value *value);
RW_API const rw_node *rw_value_producer(const rw_value *value); // NULL for inputs and constants
RW_API bool rw_value_is_constant(const rw_value *value);
RW_API int rw_value_type(const rw_value *value); // a TensorProto.DataType; 0 if unknown
RW_API int rw_value_rank(const rw_value *value); // -1 if unknown
RW_API int64_t rw_value_dim(const rw_value *value, int axis); // -1 unless it is a known number

// The name that the model's inputs give a size, once a run has begun. NULL if they give it none.
RW_API const char *rw_value_dim_name(const rw_value *value, int axis);

// Whether an input is an initializer too, and so need not be fed.
RW_API bool rw_value_has_default(const rw_value *value);

// Stores up to `capacity` of the nodes that read a value, and returns how many there are.
RW_API size_t rw_value_users(const rw_value *value, const rw_node **users, size_t capacity);

// One line of .rw notation, returned as by snprintf.
RW_API size_t rw_node_describe(const rw_node *node, char *buffer, size_t size);
RW_API size_t rw_value_describe(const rw_value *value, char *buffer, size_t size);

// Sorts the graphs, and writes them as lines that paste into a rule: all of their nodes, or those
// within `depth` edges of the node or result named `around`. Types and shapes are known once a run
// has begun; private operators only to a tracer, which may call this as a phase begins.
RW_API bool rw_model_print(rw_model *model, const char *around, size_t depth, rw_writer *writer,
                           void *payload, rw_error *error);

#endif
