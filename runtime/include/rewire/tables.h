// The compiled form of a pack of rules: the contract between rwc and the engine. Programs do not
// read it; generated files include it. Stored tables must keep working, so every list below only
// grows at its end and no row grows at all. A new RW_TABLES_ABI only appends tables to rw_pack.
#ifndef REWIRE_TABLES_H
#define REWIRE_TABLES_H

#include <stdint.h>

#include "rewire/error.h"

#define RW_TABLES_ABI 2

// Tables refer to each other by index. A member that names text indexes `strings`.
typedef uint32_t rw_index;
#define RW_NO_INDEX UINT32_MAX

typedef struct rw_range {
    rw_index first, count;
} rw_range;

// ---- Element types

// X(constant, name in .rw, bits), in the order of TensorProto.DataType.
// clang-format off
#define RW_TYPES(X)                                                                                \
    X(UNKNOWN, "_", 0) X(F32, "f32", 32) X(U8, "u8", 8) X(I8, "i8", 8)                             \
    X(U16, "u16", 16) X(I16, "i16", 16) X(I32, "i32", 32) X(I64, "i64", 64)                        \
    X(STRING, "str", 0) X(BOOL, "bool", 8) X(F16, "f16", 16) X(F64, "f64", 64)                     \
    X(U32, "u32", 32) X(U64, "u64", 64) X(C64, "c64", 64) X(C128, "c128", 128)                     \
    X(BF16, "bf16", 16) X(F8E4M3FN, "f8e4m3fn", 8) X(F8E4M3FNUZ, "f8e4m3fnuz", 8) X(F8E5M2, "f8e5m2", 8)\
    X(F8E5M2FNUZ, "f8e5m2fnuz", 8) X(U4, "u4", 4) X(I4, "i4", 4) X(F4E2M1, "f4e2m1", 4)            \
    X(F8E8M0, "f8e8m0", 8) X(U2, "u2", 2) X(I2, "i2", 2) X(F6E2M3, "f6e2m3", 6)                    \
    X(F6E3M2, "f6e3m2", 6)
// clang-format on

typedef enum rw_type {
#define X(constant, name, bits) RW_##constant,
    RW_TYPES(X)
#undef X
        RW_TYPE_COUNT
} rw_type;

// In a set of types, bit N is rw_type N. Bit 0 admits what is not a tensor, such as a sequence.
typedef uint64_t rw_type_set;

// ---- Operators

typedef enum rw_param_kind {
    RW_PARAM_OPERAND,
    RW_PARAM_INT,
    RW_PARAM_FLOAT,
    RW_PARAM_STRING,
    RW_PARAM_INTS,
    RW_PARAM_FLOATS,
    RW_PARAM_STRINGS,
    RW_PARAM_TENSOR,
    RW_PARAM_OTHER, // a graph, a sparse tensor or a TypeProto: it can only be left out or copied
} rw_param_kind;

// What a parameter means to rules, whether it is an attribute or an operand.
typedef enum rw_role {
    RW_ROLE_PLAIN,
    RW_ROLE_TYPE,            // an element type
    RW_ROLE_INTS,            // a list of integers, though some version takes it as an operand
    RW_ROLE_AXIS,            // an axis of the first operand
    RW_ROLE_AXES,            // a list of them
    RW_ROLE_AXIS_SET,        // a list of them in which order does not matter
    RW_ROLE_RESULT_AXIS_SET, // the same, of the first result
} rw_role;

enum { RW_PARAM_OPTIONAL = 1, RW_PARAM_VARIADIC = 2 };
enum { RW_MAX_PARAMS = 32 };

// A parameter or result of one version of an operator. Operands come first, in order.
typedef struct rw_table_param {
    uint8_t kind, role, flags; // an attribute with a default is RW_PARAM_OPTIONAL too
    uint8_t key;   // the same in all versions of the operator; below RW_MAX_PARAMS; 0 in results
    uint8_t group; // operands and results in the same group, if not 0, share an element type
    rw_index name;
    rw_index
        extra; // a parameter's default expression; the operand position that a result is `like`
    rw_type_set types;
} rw_table_param;

typedef struct rw_table_version {
    uint32_t since, until; // opsets of the domain, both included
    rw_index target;       // the target that may emit it, with its heirs, or RW_NO_INDEX for all
    rw_range params, results;
} rw_table_version;

// What a version says of its results, beyond their types.
typedef struct rw_table_meaning {
    rw_index op, version;
    // An expression over slots that start with the version's parameters in order, or RW_NO_INDEX.
    // It gives a list: whether the operands have their stated shapes, then each result's shape or
    // none.
    rw_index shapes;
    uint32_t slot_count;
    rw_index body; // the form that replaces such a node by its body, or RW_NO_INDEX
} rw_table_meaning;

enum { RW_OP_COMMUTATIVE = 1, RW_OP_PRIVATE = 2 };

// The rules of a phase named RW_OPSET_PHASE and a number raise nodes past that opset.
#define RW_OPSET_PHASE "opset_"

// Private operators are in the domain RW_PRIVATE_DOMAIN, at opset 1.
#define RW_PRIVATE_DOMAIN "rewire.private"

typedef struct rw_table_op {
    rw_index domain, name;
    rw_index alias; // how .rw spells the domain, or RW_NO_INDEX
    uint32_t opset; // to import when a model lacks the domain
    uint32_t flags;
    rw_range versions;
} rw_table_op;

// ---- Matching
//
// A rule's steps run over numbered slots, each holding one datum: none, a truth value, a number, a
// string, a type, a tensor, a list, or a node. Slot 0 starts as the root's first result, and the
// rest as unbound, which reads as none. A step that fails resumes at the newest choice, and undoes
// every write to a slot since then. Control only moves forward. [x] means slot x.

typedef enum rw_step_kind {
    RW_STEP_NODE,   // [c] = the node that makes tensor [a]; its operator is b, and [a] its result d
    RW_STEP_USER,   // choose a node of operator b that reads [a]; [c] = its result d
    RW_STEP_RESULT, // [c] = result b of node [a], or none; if d is not 0, it has exactly d results
    RW_STEP_PARAM,  // [c] = parameter of key b of node [a], its default, or none; variadic: a list
    RW_STEP_PAIR,   // choose an order for the exactly two operands of node [a], into [b] and [c]
    RW_STEP_OTHERS, // node [a] has nothing outside the keys in mask b, but for defaults
    RW_STEP_REST,   // [c] = the parameters of node [a] outside the keys in mask b
    RW_STEP_UNIFY,  // bind [c] to [a], or prove them equal if it is bound
    RW_STEP_PRESENT,  // [a] is not none
    RW_STEP_CONSTANT, // [a] is a constant
    RW_STEP_TYPE,     // [c] = the element type of [a]
    RW_STEP_SHAPE,    // [c] = the list of [a]'s dimensions
    RW_STEP_LIST,     // [c] = list [a], or tensor [a]'s contents: b items, or at least b if d is 1
    RW_STEP_ITEM,     // [c] = item b of list [a], counted from its last if d is 1
    RW_STEP_SUBLIST,  // [c] = list [a] without its first b and last d items
    RW_STEP_SPLIT,    // choose a cut of list [a] into [b] and [c], with at least d items in [c]
    RW_STEP_EQUAL,    // [a] equals expression b
    RW_STEP_LET,      // [c] = expression b
    RW_STEP_GUARD,    // expression b, an RW_EXPR_WHERE or RW_EXPR_ASSUME, holds
    RW_STEP_CHOICE,   // go on, and on failure go to step b
    RW_STEP_JUMP,     // go to step b
    RW_STEP_IF_NONE,  // go to step b if [a] is none
    RW_STEP_ACCEPT,   // try the rule's rewrites in order; fail if none applies
    RW_STEP_RESULTS,  // [c] = the list of the results of node [a]
    RW_STEP_GATHER,   // [c] = each tensor with which the next steps reach a NEXT, in the graph's
                      // order; then go to step b
    RW_STEP_EACH,    // with [c] = each item of list [a], the next steps reach the NEXT at d, and no
                     // choice among them is tried again; then go to step b, past these two kinds:
    RW_STEP_SHARE,   // [a] stays bound from item to item; other slots do not
    RW_STEP_COLLECT, // [c] = the list of what [a] held for each item
    RW_STEP_NEXT,    // in a GATHER, tensor [a] is found for its list [c]
} rw_step_kind;

enum {
    RW_STEP_KEEP = 1,            // NODE: the node may have other users
    RW_STEP_APPROXIMATE = 2,     // EQUAL: up to the rounding of [a]'s element type
    RW_STEP_PRESERVES_SHAPE = 4, // ACCEPT: as RW_RULE_PRESERVES_SHAPE, for this form alone
    RW_STEP_ARM = 8,      // ACCEPT: the rule has several arms, which this step's span tells apart
    RW_STEP_SKIPS = 16,   // EACH: an item that fails is left out
    RW_STEP_GATHERS = 32, // USER: it stands in a GATHER
    RW_STEP_TAKES_MATCHED = 64,    // USER: the node may be in the match already
    RW_STEP_PRESERVES_MATCH = 128, // ACCEPT: no rule of this pack may replace the matched nodes
};

// Steps that name a step count from the rule's first. Members that a step does not use are 0.
typedef struct rw_table_step {
    uint8_t kind, flags;
    uint16_t nodes_left; // the fewest NODE steps from here, this one included, to ACCEPT
    rw_index a, b, c, d;
    rw_index span;
} rw_table_step;

// ---- Expressions

typedef enum rw_expr_kind {
    RW_EXPR_NONE,
    RW_EXPR_BOOL,    // a
    RW_EXPR_INT,     // integers[a]
    RW_EXPR_FLOAT,   // floats[a]
    RW_EXPR_STRING,  // strings[a]
    RW_EXPR_TYPE,    // rw_type a
    RW_EXPR_SLOT,    // [a]
    RW_EXPR_LIST,    // of the children
    RW_EXPR_SPREAD,  // in a LIST: the items of its child
    RW_EXPR_FOR,     // children (list, item, condition?): the items made with [a] = each of list
    RW_EXPR_IF,      // children (condition, then, else)
    RW_EXPR_FIRST,   // the first child that can be built
    RW_EXPR_BUILTIN, // rw_builtin a of the children
    RW_EXPR_HOST,    // the host's guard strings[a] of the children
    RW_EXPR_NODE, // a node of operator a, from ARG and REST children, with the results in mask b:
                  // its first result if b is 1, else a list with none in the gaps
    RW_EXPR_ARG,  // in a NODE: the child is the parameter of key a; variadic: a list
    RW_EXPR_REST, // in a NODE: the parameters held by [a], matched by name
    RW_EXPR_FOLD, // the child, which must fold to a constant, whatever its size
    RW_EXPR_OFFERED, // whether operator a can be emitted at this target and opset
    RW_EXPR_SETTING, // the number given to the assumption strings[a], which it requires
    RW_EXPR_BLOCK,   // the children in order; the value of the last
    RW_EXPR_LET,     // [a] = the child
    RW_EXPR_WHERE,   // the child must be proved; strings[a] says why not, unless it is RW_NO_INDEX
    RW_EXPR_ASSUME,  // the assumption strings[a] must be granted
    RW_EXPR_REPLACE, // the child takes the place of tensor [a], unless [a] is none; or its items,
                     // of those of list [a]
    RW_EXPR_INPUT,   // in an example: an input named strings[a], of children (type, list of
                     // dimensions, in which strings are symbols); a seeded constant if b is 1
    RW_EXPR_LOWERED, // whether the target lowers operator a
    RW_EXPR_RESULTS, // last in a NODE whose b is 0: the child counts its results, which are a list
} rw_expr_kind;

// X(constant, name, signature). Names that are not words are operators. A signature is the kinds
// of the arguments, then ":" and the result: b truth value, i integer, f float, n number, s string,
// y element type, t tensor, a anything; a capital is a list of such. All `a` in one signature are
// the same kind; a result `n` is an integer if every `n` argument is. docs/language.md has the
// meanings.
// clang-format off
#define RW_BUILTINS(X) \
    X(ADD, "+", "nn:n") \
    X(SUBTRACT, "-", "nn:n") \
    X(MULTIPLY, "*", "nn:n") \
    X(DIVIDE, "/", "nn:n") \
    X(REMAINDER, "%", "ii:i") \
    X(NEGATE, "-x", "n:n") \
    X(EQUAL, "==", "aa:b") \
    X(UNEQUAL, "!=", "aa:b") \
    X(LESS, "<", "nn:b") \
    X(AT_MOST, "<=", "nn:b") \
    X(GREATER, ">", "nn:b") \
    X(AT_LEAST, ">=", "nn:b") \
    X(AND, "and", "bb:b") \
    X(OR, "or", "bb:b") \
    X(NOT, "not", "b:b") \
    X(OTHERWISE, "??", "aa:a") \
    X(IN, "in", "aA:b") \
    X(ITEM, "[]", "Ai:a") \
    X(SLICE, "[:]", "Aii:A") \
    X(MIN, "min", "nn:n") \
    X(MAX, "max", "nn:n") \
    X(SQRT, "sqrt", "n:f") \
    X(FLOAT, "float", "n:f") \
    X(LEN, "len", "A:i") \
    X(RANGE, "range", "i:I") \
    X(SUM, "sum", "N:n") \
    X(PRODUCT, "product", "N:n") \
    X(ALL, "all", "B:b") \
    X(ANY, "any", "B:b") \
    X(SORTED, "sorted", "I:I") \
    X(REVERSED, "reversed", "A:A") \
    X(INDEX, "index or -1", "Aa:i") \
    X(BROADCAST, "broadcast", "II:I") \
    X(PROVED, "proved", "b:b") \
    X(KNOWN, "known", "a:b") \
    X(STATIC, "static", "a:b") \
    X(TYPE, "type", "t:y") \
    X(RANK, "rank", "t:i") \
    X(SHAPE, "shape", "t:I") \
    X(CONTENTS, "contents", "t:I") \
    X(VALUE, "value", "t:f") \
    X(UNIFORM, "uniform", "t:f") \
    X(REPEATS, "repeats", "ti:b") \
    X(TENSOR, "tensor", "ay:t") \
    X(HOLDS_ALL, "holds_all", "yy:b") \
    X(OPSET, "opset", ":i") \
    X(USERS, "users", "t:i") \
    X(SPLIT, "split", "ss:S") \
    X(RESHAPE_TARGET, "reshape_target", "tI:I") \
    X(ZERO_SIGN_MATTERS, "zero_sign_matters", "t:b") \
    X(MADE_BY, "made_by", "t:s") \
    X(PLACE, "index", "Aa:i") \
    X(NEAREST, "nearest", "ts:t") \
    X(BORDER, "border", "tS:T") \
    X(LEAST_MAGNITUDE, "least_magnitude", "t:f")
// clang-format on

typedef enum rw_builtin {
#define X(constant, name, signature) RW_BUILTIN_##constant,
    RW_BUILTINS(X)
#undef X
        RW_BUILTIN_COUNT
} rw_builtin;

typedef struct rw_table_expr {
    uint32_t kind;
    rw_index a, b;
    rw_range children; // in `indices`
    rw_index span;
} rw_table_expr;

// ---- Rules

typedef struct rw_table_span {
    rw_index file, text; // text: the whole line
    uint32_t line, start, width;
} rw_table_span;

typedef struct rw_table_variable {
    rw_index name, slot;
} rw_table_variable;

typedef struct rw_table_rewrite {
    rw_index expr;     // evaluated for its REPLACE expressions
    rw_range replaced; // in `indices`: the slots that those name
} rw_table_rewrite;

// A rule has one form for each of its arms, and each choice of that arm's `for` operators.
typedef struct rw_table_form {
    rw_range roots; // in `indices`: the operators that its root can have
    rw_range steps, rewrites, variables;
    uint32_t slot_count;
} rw_table_form;

typedef struct rw_table_example {
    uint32_t fires; // or 0, if the rule must refuse it
    uint32_t opset;
    rw_index target;
    rw_range assumptions; // in `indices`: strings, each "NAME" or "NAME=N"
    rw_index expr;        // the outputs: a tensor or a list of them
    uint32_t slot_count;
    rw_index span;
} rw_table_example;

enum {
    RW_RULE_PRESERVES_SHAPE = 1,
    RW_RULE_EXPANSION = 2, // the body of a private operator: it has no phase, and always runs last
    RW_RULE_SHIPPED = 4,
};

typedef struct rw_table_rule {
    rw_index name, group, doc;
    rw_index phase; // in `phases`
    rw_index off;   // why it is off by default, or RW_NO_INDEX
    uint32_t flags;
    rw_range forms, examples;
    rw_index span;
} rw_table_rule;

typedef enum rw_note_kind {
    RW_NOTE_TUNABLE,   // the rule named strings[subject] is part of the choice strings[a]
    RW_NOTE_TOLERANCE, // that rule may round differently, by floats[a]
    RW_NOTE_GRAPH, // example `subject` must come to be like expression a, which stands for its own
    RW_NOTE_ENDS,  // the spans a and b are the last braces of that example's body, and of all of it
} rw_note_kind;

// What only some rules and examples have, and only tools read.
typedef struct rw_table_note {
    uint32_t kind;
    rw_index subject, a, b;
} rw_table_note;

// Phases are listed in the order in which they run. The first is always "start".
typedef struct rw_table_phase {
    rw_index name;
    uint32_t always; // its rules stay active in all later phases
} rw_table_phase;

typedef struct rw_table_assumption {
    rw_index name, doc;
    uint32_t takes_number;
} rw_table_assumption;

// ---- Targets

// No file need declare these, and the first extends the second.
#define RW_DEFAULT_TARGET "onnx"
#define RW_ROOT_TARGET "spec"

typedef enum rw_clause_kind {
    RW_CLAUSE_EXTENDS, // the target strings[a]
    RW_CLAUSE_LACKS,   // operator a, at the opsets from b to c
    RW_CLAUSE_LOWERS,  // operator a, if expression b, which needs c slots, is true
    RW_CLAUSE_LIMIT,   // no new node may match form a; strings[b] says why
    RW_CLAUSE_DISABLE, // the rules that the glob strings[a] names; b is the reason, or RW_NO_INDEX
    RW_CLAUSE_ENABLE,  // the same
    RW_CLAUSE_OWNS,    // this pack's rule named strings[a], which runs for no other target
    RW_CLAUSE_LACKS_OPSET, // the standard opsets from b on, to which no model is raised
} rw_clause_kind;

enum { RW_CLAUSE_SHIPPED = 1 };

// One thing that is said of a target and its heirs.
typedef struct rw_table_clause {
    uint16_t kind, flags;
    rw_index target; // or RW_NO_INDEX, for a DISABLE or ENABLE that holds under every target
    rw_index a, b, c;
    rw_index span;
} rw_table_clause;

// X(item type, member). A pack has `member` and `member_count` for each.
// clang-format off
#define RW_PACK_TABLES_1(X)                                                                        \
    X(char *const, strings) X(int64_t, integers) X(double, floats)                                 \
    X(rw_index, indices) X(rw_table_span, spans) X(rw_table_param, params)                         \
    X(rw_table_version, versions) X(rw_table_op, ops) X(rw_table_expr, exprs)                      \
    X(rw_table_step, steps) X(rw_table_variable, variables) X(rw_table_rewrite, rewrites)          \
    X(rw_table_form, forms) X(rw_table_example, examples) X(rw_table_rule, rules)                  \
    X(rw_table_phase, phases) X(rw_table_assumption, assumptions) X(rw_index, targets)
#define RW_PACK_TABLES_2(X)                                                                        \
    X(rw_table_meaning, meanings) X(rw_table_clause, clauses) X(rw_table_note, notes)
#define RW_PACK_TABLES(X) RW_PACK_TABLES_1(X) RW_PACK_TABLES_2(X)
// clang-format on

// A pack of ABI 1 ends before the tables of ABI 2.
typedef struct rw_pack {
    uint32_t abi; // these two members lead every version of the tables
    const char *name;
#define X(type, member)                                                                            \
    const type *member;                                                                            \
    uint32_t member##_count;
    RW_PACK_TABLES(X)
#undef X
} rw_pack;

#endif
