// The files of one compilation and what they declare.
#pragma once

#include "compiler/program/kind.h"
#include "compiler/tables/builder.h"
#include "dsl/syntax.h"
#include "rewire/editor.h"

enum { RW_MAX_FILES = 256, RW_MAX_IMPORT_DEPTH = 32 };

typedef struct rw_module {
    const char *stem;
    const char *folder; // with its final slash; NULL if it has no place on disk
    rw_source *source;
    const rw_syntax *syntax;  // NULL if it does not parse
    const char *phase_before; // if not NULL, the file's new phase comes just after this one
    size_t index;
    bool is_shipped, is_loading, is_named;
    rw_index_vector imports;
    bool sees[RW_MAX_FILES]; // by index: itself and all that it imports, directly or not
} rw_module;

// Each space has its own names.
typedef enum rw_space {
    RW_SPACE_CALLABLE, // sub-patterns, functions and sets
    RW_SPACE_OPERATOR,
    RW_SPACE_DOMAIN,
    RW_SPACE_TARGET,
    RW_SPACE_ASSUMPTION,
    RW_SPACE_RULE,
    RW_SPACE_COUNT
} rw_space;

typedef struct rw_declared_op rw_declared_op;

// A set has element types or operators, and never both.
typedef struct rw_declared_set {
    rw_type_set types;
    RW_VECTOR(rw_declared_op *) ops; // as they are written, each once
} rw_declared_set;

typedef struct rw_definition {
    const char *name;
    const rw_syntax *syntax;
    const rw_module *module;
    struct rw_definition *earlier; // of the same name, in another file or version
    rw_declared_op *op;            // in RW_SPACE_OPERATOR
    const rw_declared_set *set;    // of a set, once it has been read
    bool is_inlining, was_inlined, is_faulty;
} rw_definition;

// A parameter of an operator, across its versions.
typedef struct rw_declared_param {
    const char *name;
    rw_static_kind kind; // as a pattern sees it
    uint8_t key;
    bool is_variadic;
    size_t required_in; // how many versions
} rw_declared_param;

typedef struct rw_declared_row {
    rw_table_param row; // lacking its name and default
    const rw_syntax *syntax;
    const rw_syntax *sizes; // the LIST of its shape, or NULL
} rw_declared_row;

typedef struct rw_declared_version {
    const rw_syntax *syntax;
    const rw_module *module;
    uint32_t since, until; // `until` is 0 if it was left out
    uint32_t last;         // the last opset of its domain
    const char *target;
    bool has_sizes;
    RW_VECTOR(rw_declared_row) params, results;
} rw_declared_version;

struct rw_declared_op {
    const char *name; // unique: the domain and the type
    const char *domain, *type, *alias, *spelling;
    uint32_t opset, flags;
    RW_VECTOR(rw_declared_version *) versions;
    RW_VECTOR(rw_declared_param *) params; // by key
    const rw_declared_version *newest;
    size_t operand_count, result_count; // the newest version's; the most in any
    bool has_variadic_results;
    rw_type_set result_types;          // of the first result
    rw_index index;                    // in the tables, or RW_NO_INDEX while it is unused
    RW_VECTOR(rw_declared_op *) needs; // the operators that its bodies make
    enum { RW_UNVISITED, RW_VISITING, RW_VISITED } visit;
};

typedef struct rw_declared_target {
    const char *name;
    const rw_syntax *parent; // NULL unless it says `extends`
    bool is_listed;          // in the tables
} rw_declared_target;

typedef struct rw_declared_phase {
    const char *name;
    const rw_module *module; // the first to name it
    bool always;
} rw_declared_phase;

typedef struct rw_program {
    rw_arena *arena;
    rw_diagnostics *diagnostics;
    const char *const *import_folders;
    size_t import_folder_count;
    const rw_map *overlays; // of rw_file_text, by path
    bool keeps_examples;
    bool hides_folders; // the tables name no folder outside the current one

    char *read_buffer;
    RW_VECTOR(const char *) files_read;
    RW_VECTOR(rw_module *) modules;
    RW_VECTOR(rw_module *) ordered; // each after its imports
    RW_VECTOR(rw_module *) named;   // those whose rules are compiled
    rw_map spaces[RW_SPACE_COUNT], op_map, target_map;
    RW_VECTOR(rw_definition *) definitions[RW_SPACE_COUNT];
    RW_VECTOR(rw_declared_op *) used_ops;
    RW_VECTOR(rw_declared_phase) phases;

    rw_pack_builder tables;
    size_t work, depth; // of lowering, for the limits
} rw_program;

#define RW_REPORT(program, code, syntax, ...)                                                      \
    rw_diagnose((program)->diagnostics, RW_CODE_##code, (syntax)->span, __VA_ARGS__)

// ---- load.c

typedef struct rw_file_text {
    const char *name, *folder, *bytes;
    size_t size;
    uint32_t preamble_lines;
} rw_file_text;

// Parses a file whose rules are to be compiled, and all it imports. With no bytes, it is read from
// its name. Returns NULL if it cannot be.
rw_module *rw_program_load(rw_program *program, rw_file_text file);

// A file's name without its folder and extension.
const char *rw_program_stem(rw_arena *arena, const char *path);

// ---- outline.c

rw_place rw_place_of_span(rw_span span);
void rw_program_outline(rw_program *program, rw_outline_lister *lister, void *payload);

// ---- finder.c

// See rw_compiler_set_pattern. All other files must be loaded.
void rw_program_load_finder(rw_program *program, const char *pattern, const char *after);

// ---- declare.c

void rw_program_declare(rw_program *program);
rw_definition *rw_program_define(rw_program *program, rw_space space, const rw_module *module,
                                 const rw_syntax *declaration);

// What a name means in a file, or NULL.
rw_definition *rw_program_find(rw_program *program, rw_space space, const rw_module *module,
                               const rw_syntax *name);

// As above, but reports a name that means nothing.
rw_definition *rw_program_require(rw_program *program, rw_space space, const rw_module *module,
                                  const rw_syntax *name);
void rw_program_offer(const rw_program *program, rw_space space, const rw_module *module,
                      rw_spelling *spelling);
void rw_program_duplicate(rw_program *program, const rw_syntax *name, const rw_syntax *first);
rw_index rw_program_phase(const rw_program *program, const char *name);

// The value of an INT that numbers an opset.
uint32_t rw_program_opset(rw_program *program, const rw_syntax *number);

// ---- sets.c

// The set that a name means in a file, or NULL.
const rw_declared_set *rw_program_set(rw_program *program, const rw_module *module,
                                      const rw_syntax *name);

// ---- targets.c

void rw_program_declare_target(rw_program *program, const rw_module *module,
                               const rw_syntax *declaration);

// Both need all that the file declares.
void rw_program_check_descent(rw_program *program, const rw_module *module,
                              const rw_syntax *declaration);
void rw_program_check_target(rw_program *program, const rw_module *module, const rw_syntax *name);

// NULL for the root.
const char *rw_program_parent(const rw_program *program, const char *target);

// ---- signatures.c

// NULL if it is too large.
rw_declared_version *rw_program_read_version(rw_program *program, const rw_module *module,
                                             const rw_syntax *declaration);

// A copy of `base` with the opsets, target and element types of `retyping`, a version that has no
// parameters. It adds to `used` a bit for each constraint that applies.
rw_declared_version *rw_program_retype(rw_program *program, const rw_declared_version *base,
                                       const rw_declared_version *retyping, uint32_t *used);

// ---- operators.c

void rw_program_declare_op(rw_program *program, const rw_module *module,
                           const rw_syntax *declaration);
const rw_declared_param *rw_declared_param_named(const rw_declared_op *op, const char *name);
const rw_declared_param *rw_declared_operand(const rw_declared_op *op, size_t position);

// Whether an `op` declaration gives a word a meaning of its own, where a type may stand.
bool rw_declared_is_type_word(const char *word);

// The kind that rules see.
rw_static_kind rw_declared_kind(const rw_table_param *row);

// The last opset in which a version is in force.
uint32_t rw_declared_until(const rw_declared_op *op, const rw_declared_version *version);

// ---- hiding.c

// Warns of each rule that an earlier one always forestalls.
void rw_program_find_hidden_rules(rw_program *program);
