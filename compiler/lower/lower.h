// Checks rules and lowers them to tables. Sub-patterns and functions are checked as they are
// inlined, so each is as general as its uses.
#pragma once

#include "compiler/program/program.h"

// What is known of a variable's slot at a step. Each state says more than the one before.
typedef enum rw_binding_state {
    RW_IS_UNBOUND,
    RW_IS_MAYBE_BOUND, // in some alternatives
    RW_IS_BOUND,       // but perhaps to none
    RW_IS_PRESENT,
} rw_binding_state;

typedef struct rw_variable {
    rw_index slot;
    rw_static_kind kind;
    rw_binding_state state, other_state; // the latter while alternatives are merged
    size_t order;                        // in which it was first bound
    bool is_matched;                     // a pattern binds it
    bool is_dimension, is_constant, is_kept;
    bool is_result, is_root; // a matched node makes it; a root does
    bool is_main_root;
    size_t item_depth;       // how many comprehensions of the pattern it is local to
    struct rw_scope *fields; // if it is a record
    bool is_unknown;         // a parameter of what nothing calls, so it may be a record too
} rw_variable;

// A name for a variable, or for the operator of a `for` clause.
typedef struct rw_scope_entry {
    const char *name;
    const rw_syntax *syntax; // its first mention
    rw_variable *variable;
    rw_declared_op *op;
    size_t mentions;
} rw_scope_entry;

typedef struct rw_scope {
    struct rw_scope *outer;
    const rw_module *module;
    size_t item_depth;
    bool is_item; // it has only the names after a `for` in a pattern; new ones go further out
    rw_map map;
    RW_VECTOR(rw_scope_entry *) entries;
} rw_scope;

// The datum that a pattern is matched against.
typedef struct rw_subject {
    rw_index slot;
    rw_static_kind kind;
    bool is_present;
    // For `a, b = p`: the statement, the scope of its names, and which of them the datum is.
    const rw_syntax *results;
    rw_scope *results_scope;
    rw_index result;
} rw_subject;

// A comparison that waits for the names it reads.
typedef struct rw_deferred_test {
    const rw_syntax *syntax;
    rw_scope *scope;
    rw_subject subject;
    rw_index marker; // a slot that is set if the test's alternative was taken, or RW_NO_INDEX
} rw_deferred_test;

typedef RW_VECTOR(rw_deferred_test) rw_deferred_tests;

typedef struct rw_state_change {
    rw_variable *variable;
    rw_binding_state state;
} rw_state_change;

typedef RW_VECTOR(rw_state_change) rw_state_changes;

// One form of a rule, one example or one expansion.
typedef struct rw_lowering {
    rw_program *program;
    rw_arena *arena;
    rw_pack_builder *tables;
    uint32_t slot_count;

    RW_VECTOR(rw_table_step) steps;
    rw_deferred_tests deferred;
    RW_VECTOR(rw_scope *) inlined; // the scopes of sub-patterns
    rw_state_changes trail;        // the states that were replaced
    size_t bindings;
    size_t branches;   // how many alternatives and optional parts are open
    size_t keeps;      // how many `keep`s are
    size_t item_depth; // and how many comprehensions

    uint8_t accept_flags;

    bool makes_nodes;
    bool states_graph;         // this is the block after an example's `->`
    rw_declared_op *expanding; // the operator whose body this is
    rw_index_vector replaced;
    bool replaces_root, replaces_main_root;
} rw_lowering;

typedef struct rw_lowered {
    rw_index expr;
    rw_static_kind kind;
} rw_lowered;

#define RW_FAULT(lowering, ...) RW_REPORT((lowering)->program, __VA_ARGS__)

// ---- scope.c

rw_lowering rw_lower_begin(rw_program *program);
rw_scope *rw_scope_new(rw_lowering *lowering, const rw_module *module, rw_scope *outer);
rw_scope_entry *rw_scope_find(const rw_scope *scope, const rw_syntax *name);
rw_variable *rw_scope_variable(const rw_scope *scope, const rw_syntax *name);

// As rw_scope_find, for a name that is being read or replaced.
rw_scope_entry *rw_scope_use(const rw_scope *scope, const rw_syntax *name);

// Reports a name that this very scope already has.
rw_scope_entry *rw_scope_add(rw_lowering *lowering, rw_scope *scope, const rw_syntax *name,
                             rw_variable *variable);
void rw_scope_report_unused(rw_lowering *lowering, const rw_scope *scope);
rw_variable *rw_lower_variable(rw_lowering *lowering, rw_static_kind kind, rw_binding_state state);

// Every recursive lowering passes through these, which enforce the limits on size and depth.
void rw_lower_enter(rw_lowering *lowering, const rw_syntax *syntax);
void rw_lower_leave(rw_lowering *lowering);
void rw_lower_spend(rw_program *program, const rw_syntax *syntax, size_t work);

// What a called name means; at most one member is set.
typedef struct rw_callee {
    rw_declared_op *op;
    rw_definition *definition;
    bool is_builtin;
} rw_callee;

rw_callee rw_lower_find_callee(rw_lowering *lowering, const rw_scope *scope, const rw_syntax *name);
void rw_lower_report_callee(rw_lowering *lowering, const rw_scope *scope, const rw_syntax *name);
rw_declared_op *rw_lower_find_op(rw_lowering *lowering, const rw_scope *scope,
                                 const rw_syntax *name);

// Checks that a call has `count` arguments, all by position.
bool rw_lower_check_arity(rw_lowering *lowering, const rw_syntax *call, size_t count);

typedef struct rw_inlining {
    rw_definition *definition;
    const rw_span *outer_call;
    size_t faults;
} rw_inlining;

// False if the definition is recursive, or has been found faulty.
bool rw_lower_begin_inlining(rw_lowering *lowering, rw_definition *definition,
                             const rw_syntax *call, rw_inlining *inlining);
void rw_lower_end_inlining(rw_lowering *lowering, const rw_inlining *inlining);

void rw_lower_mismatch(rw_lowering *lowering, const rw_syntax *syntax, rw_static_kind expected,
                       rw_static_kind found);
void rw_lower_check_types(rw_lowering *lowering, const rw_syntax *syntax, rw_type_set expected,
                          rw_type_set found);

// ---- arguments.c

typedef struct rw_argument {
    const rw_declared_param *param; // NULL if it fits none
    const rw_syntax *syntax;        // for variadic operands given by position, a LIST
} rw_argument;

typedef struct rw_arguments {
    rw_declared_op *op;
    RW_VECTOR(rw_argument) given;
    const rw_syntax *rest; // the name after `..`, or NULL
    uint32_t keys;
} rw_arguments;

// Pairs the arguments of a call with the operator's parameters.
rw_arguments rw_lower_arguments(rw_lowering *lowering, rw_declared_op *op, const rw_syntax *call);

// Spells `a + b` as `Add(a, b)`, and so on. NULL if the syntax is no such operator.
const rw_syntax *rw_lower_operator_as_call(rw_lowering *lowering, const rw_syntax *syntax);
const char *rw_lower_operator_type(const rw_syntax *syntax);

// The operator of such a call, which no other declaration of its name can hide.
rw_declared_op *rw_lower_standard_op(rw_lowering *lowering, const rw_syntax *name);

// The operator's place in the tables, where it is put on first use.
rw_index rw_lower_op_index(rw_lowering *lowering, rw_declared_op *op);
void rw_lower_check_result_count(rw_lowering *lowering, const rw_declared_op *op,
                                 const rw_syntax *statement);

// ---- parameters.c

typedef struct rw_passed {
    const rw_syntax *parameter, *argument; // no argument if the call leaves it out
} rw_passed;

// A vector, in the order of the parameters.
typedef struct rw_passing {
    rw_passed *items;
    size_t count, capacity;
    size_t by_position;      // how many lead it
    const rw_syntax *record; // the name after `..`, or NULL
} rw_passing;

// Pairs a call's arguments with the parameters of a sub-pattern or function. False if they do not
// fit.
bool rw_lower_pass(rw_lowering *lowering, const rw_definition *callee, const rw_syntax *call,
                   rw_passing *passing);
void rw_lower_check_defaults(rw_lowering *lowering, const rw_definition *callable);

// Spells `record.parameter`.
const rw_syntax *rw_lower_field(rw_lowering *lowering, const rw_syntax *record,
                                const rw_syntax *parameter);

// ---- expression.c

rw_index rw_lower_row(rw_lowering *lowering, const rw_syntax *syntax, rw_table_expr row,
                      const rw_index *children, size_t count);
rw_index rw_lower_leaf(rw_lowering *lowering, const rw_syntax *syntax, rw_expr_kind kind,
                       rw_index a);
rw_index rw_lower_unary(rw_lowering *lowering, const rw_syntax *syntax, rw_expr_kind kind,
                        rw_index a, rw_index child);
rw_index rw_lower_binary(rw_lowering *lowering, const rw_syntax *syntax, rw_builtin builtin,
                         rw_index left, rw_index right);
rw_index rw_lower_if(rw_lowering *lowering, const rw_syntax *syntax, rw_index condition,
                     rw_index then, rw_index otherwise);
rw_index rw_lower_int(rw_lowering *lowering, const rw_syntax *syntax, int64_t value);
rw_index rw_lower_item(rw_lowering *lowering, const rw_syntax *syntax, rw_index list,
                       size_t position);

// Stands in for an expression whose fault has been reported.
rw_lowered rw_lower_faulty(rw_lowering *lowering, const rw_syntax *syntax);

// If `unpacked` is a statement `a, b = …`, nodes in tail position give a list of those results.
rw_lowered rw_lower_tail(rw_lowering *lowering, rw_scope *scope, const rw_syntax *syntax,
                         const rw_syntax *unpacked);
rw_lowered rw_lower_expression(rw_lowering *lowering, rw_scope *scope, const rw_syntax *syntax);
rw_lowered rw_lower_expecting(rw_lowering *lowering, rw_scope *scope, const rw_syntax *syntax,
                              rw_static_kind expected);

// The element type that a name spells, or RW_UNKNOWN.
rw_type rw_lower_type_named(const rw_syntax *name);

// ---- calls.c

rw_lowered rw_lower_call(rw_lowering *lowering, rw_scope *scope, const rw_syntax *call,
                         const rw_syntax *unpacked);
rw_lowered rw_lower_operator(rw_lowering *lowering, rw_scope *scope, const rw_syntax *syntax);

// A function's body, in a scope that has its parameters.
rw_lowered rw_lower_function_body(rw_lowering *lowering, rw_scope *parameters,
                                  rw_definition *function, const rw_syntax *call,
                                  const rw_syntax *unpacked);

// ---- builtins.c

enum { RW_MAX_BUILTIN_ARITY = 3 };

bool rw_lower_is_builtin(const char *name);
void rw_lower_offer_builtins(rw_spelling *spelling);
size_t rw_lower_builtin_arity(const char *name);
rw_lowered rw_lower_builtin(rw_lowering *lowering, const rw_syntax *syntax, const char *name,
                            const rw_syntax *const *operands, const rw_lowered *values);

// ---- statements.c

rw_lowered rw_lower_block(rw_lowering *lowering, rw_scope *scope, const rw_syntax *syntax,
                          const rw_syntax *unpacked);

// A WHERE or an ASSUME.
rw_index rw_lower_guard(rw_lowering *lowering, rw_scope *scope, const rw_syntax *guard);
rw_table_rewrite rw_lower_rewrite(rw_lowering *lowering, rw_scope *scope, const rw_syntax *body);

// ---- steps.c

#define RW_EMIT(lowering, syntax, step, ...)                                                       \
    rw_lower_step(lowering, syntax, (rw_table_step){.kind = RW_STEP_##step, __VA_ARGS__})

rw_index rw_lower_step(rw_lowering *lowering, const rw_syntax *syntax, rw_table_step step);
rw_index rw_lower_slot(rw_lowering *lowering);

// Points a CHOICE, JUMP or IF_NONE at the next step.
void rw_lower_land(rw_lowering *lowering, rw_index step);
void rw_lower_set_state(rw_lowering *lowering, rw_variable *variable, rw_binding_state state);

// Steps that may not run lie in a branch. Ending one undoes what it bound, and returns that; the
// two sides of a choice are then merged, of which either may be empty.
size_t rw_lower_begin_branch(rw_lowering *lowering);
rw_state_changes rw_lower_end_branch(rw_lowering *lowering, size_t branch);
void rw_lower_merge_branches(rw_lowering *lowering, rw_state_changes first,
                             rw_state_changes second);

// Ends the steps with ACCEPT and adds them to the tables, as a form that lacks only its rewrites.
rw_table_form rw_lower_finish_steps(rw_lowering *lowering, const rw_scope *scope,
                                    const rw_syntax *root);

// ---- pattern.c

void rw_lower_pattern(rw_lowering *lowering, rw_scope *scope, const rw_syntax *pattern,
                      rw_subject subject);

// Enters the names that a pattern uses as dimensions, so that `1 / D` is known to be a number.
void rw_lower_find_dimensions(rw_lowering *lowering, rw_scope *scope, const rw_syntax *pattern);

// Whether a name in a pattern is a variable, rather than an element type or a constant.
bool rw_lower_is_variable(rw_lowering *lowering, const rw_scope *scope, const rw_syntax *name);

// Whether a pattern is an expression to compare with, which binds nothing.
bool rw_lower_is_comparison(rw_lowering *lowering, const rw_scope *scope, const rw_syntax *pattern,
                            rw_static_kind subject);

// The variable of a name in a pattern, made at its first mention.
rw_variable *rw_lower_mention(rw_lowering *lowering, rw_scope *scope, const rw_syntax *name);
rw_variable *rw_lower_bind(rw_lowering *lowering, rw_scope *scope, const rw_syntax *name,
                           rw_subject subject);

// The type and the pattern of a BIND, without its name.
void rw_lower_description(rw_lowering *lowering, rw_scope *scope, const rw_syntax *bind,
                          rw_variable *variable, rw_subject subject);
void rw_lower_deferred_tests(rw_lowering *lowering);

// Whether a step from `first` on finds the node that makes a slot.
bool rw_lower_matches_node(const rw_lowering *lowering, size_t first, rw_index slot);

// ---- pattern_calls.c and pattern_lists.c

void rw_lower_call_pattern(rw_lowering *lowering, rw_scope *scope, const rw_syntax *pattern,
                           rw_subject subject);

// A sub-pattern's body, in a scope that has its parameters.
bool rw_lower_pattern_body(rw_lowering *lowering, rw_scope *parameters, rw_definition *pattern,
                           const rw_syntax *call, rw_subject subject);
void rw_lower_list_pattern(rw_lowering *lowering, rw_scope *scope, const rw_syntax *pattern,
                           rw_subject subject);

// ---- pattern_blocks.c and climb.c

void rw_lower_block_pattern(rw_lowering *lowering, rw_scope *scope, const rw_syntax *syntax,
                            rw_subject subject);

// A statement that stands for the subject, as the last of a block does.
void rw_lower_root_statement(rw_lowering *lowering, rw_scope *scope, const rw_syntax *statement,
                             rw_subject subject);

// Walks from a bound tensor in a pattern up to a candidate for the whole, and gives its slot.
// If the pattern has no such tensor, it adds no steps and gives RW_NO_INDEX.
rw_index rw_lower_climb(rw_lowering *lowering, const rw_scope *scope, const rw_syntax *pattern);

// ---- siblings.c

// Checks that a comprehension has a list for each of its names.
bool rw_lower_check_lists(rw_lowering *lowering, const rw_syntax *comprehension);

// A comprehension that each item of a list of tensors must match.
void rw_lower_mapped_list(rw_lowering *lowering, rw_scope *scope, const rw_syntax *pattern,
                          rw_subject subject);

// The comprehension of a statement `[…]` or `name = […]`, or NULL.
const rw_syntax *rw_lower_siblings_of(const rw_syntax *statement);

// Such a statement as the root, which is then one of the siblings; or as a further root, which adds
// no steps and gives false if it cannot be reached yet.
void rw_lower_root_siblings(rw_lowering *lowering, rw_scope *scope, const rw_syntax *statement,
                            rw_subject root);
bool rw_lower_further_siblings(rw_lowering *lowering, rw_scope *scope, const rw_syntax *statement);

// ---- arms.c

// A `match`, with its own clauses and those that all the arms of its rule have in common.
typedef struct rw_arm {
    const rw_syntax *match, *rewrite; // its first rewrite, or NULL
    RW_VECTOR(const rw_syntax *) clauses, loops;
    bool preserves_shape, preserves_match, is_alone;
} rw_arm;

typedef RW_VECTOR(rw_arm) rw_arms;

rw_arms rw_lower_arms(rw_program *program, const rw_syntax *rule);

// ---- declaration/sizes.c

// The names that an operator's shapes and body may use.
typedef struct rw_signature {
    rw_lowering *lowering;
    const rw_declared_version *version;
    rw_scope *scope;
    rw_index slots[RW_MAX_PARAMS]; // of the parameters, which the caller fills
    rw_index_vector statements;    // that bind the other names
    rw_index_vector tests;         // of the operands' shapes
} rw_signature;

rw_signature rw_lower_signature(rw_lowering *lowering, const rw_declared_version *version);
void rw_lower_type_variables(rw_signature *self);

// A block that binds the signature's names, and then gives an expression.
rw_index rw_lower_after_signature(rw_signature *self, const rw_syntax *syntax, rw_index expr);
void rw_lower_shapes(rw_program *program, const rw_declared_version *version,
                     rw_table_meaning *meaning);

// ---- declaration/bodies.c

// Covers the used operators from `first` on, and those that their bodies use. Gives their end.
size_t rw_lower_meanings(rw_program *program, size_t first);
void rw_lower_check_body_ends(rw_lowering *lowering, rw_declared_op *op);

// ---- declaration/clauses.c

void rw_lower_clauses(rw_program *program);

// The target that a rule's phase is for, or else the default one.
const char *rw_lower_rule_target(const rw_module *module, const rw_syntax *rule);

// ---- rules.c and examples.c

rw_subject rw_lower_begin_match(rw_lowering *lowering);
rw_table_rule rw_lower_rule_row(rw_program *program, const rw_module *module,
                                const rw_syntax *declaration, const char *name);
const rw_pack *rw_lower_program(rw_program *program, const char *name);
// A BIND with a type, where a stated graph has a constant whose elements it leaves open.
rw_lowered rw_lower_some_constant(rw_lowering *lowering, rw_scope *scope, const rw_syntax *bind);
rw_range rw_lower_examples(rw_program *program, const rw_module *module, const rw_syntax *rule);
