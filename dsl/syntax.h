// The syntax tree. One kind of node serves declarations, patterns and expressions.
#pragma once

#include "dsl/diagnostics.h"

enum { RW_MAX_NESTING = 200 };

// Each kind is shown with the members that hold its parts. Parts in brackets may be NULL.
typedef enum rw_syntax_kind {
    RW_SYNTAX_NONE,
    RW_SYNTAX_BOOL,        // magnitude
    RW_SYNTAX_INT,         // magnitude
    RW_SYNTAX_FLOAT,       // number
    RW_SYNTAX_STRING,      // text
    RW_SYNTAX_WILDCARD,    // _
    RW_SYNTAX_NAME,        // text; as a function's parameter, text [= right]
    RW_SYNTAX_QUALIFIED,   // left.right, with both in text
    RW_SYNTAX_CALL,        // left(items)
    RW_SYNTAX_NAMED,       // left = right, as an argument
    RW_SYNTAX_REST,        // ..left
    RW_SYNTAX_SPREAD,      // left...
    RW_SYNTAX_LIST,        // [items]
    RW_SYNTAX_FOR,         // [left for items in right [if third]]; right is a LIST of the lists
    RW_SYNTAX_IF,          // if left then right else third
    RW_SYNTAX_ALTERNATIVE, // left | right
    RW_SYNTAX_OPERATOR,    // the built-in named text, of left, [right] and [third]
    RW_SYNTAX_APPROXIMATE, // ~left
    RW_SYNTAX_KEEP,        // keep left
    RW_SYNTAX_OPTIONAL,    // left?
    RW_SYNTAX_TYPE,        // [const] [left] [right], an element type and a shape
    RW_SYNTAX_BIND,        // items [: left] [= right]
    RW_SYNTAX_BLOCK,       // { items }
    RW_SYNTAX_LET,         // let left = right
    RW_SYNTAX_WHERE,       // where left [else right]
    RW_SYNTAX_ASSUME,      // assume left [= right]

    RW_SYNTAX_FOR_OPS,         // for left in (items)
    RW_SYNTAX_MATCH,           // match left
    RW_SYNTAX_REWRITE,         // rewrite left
    RW_SYNTAX_PRESERVES,       // preserves shape
    RW_SYNTAX_PRESERVES_MATCH, // preserves match
    RW_SYNTAX_OFF,             // off left
    RW_SYNTAX_TUNABLE,         // tunable [left]
    RW_SYNTAX_TOLERANCE,       // tolerance left
    RW_SYNTAX_EXAMPLE,         // fires items right [-> third]; the items are options, then inputs
    RW_SYNTAX_OPSET,           // opset left

    RW_SYNTAX_FILE,       // items
    RW_SYNTAX_IMPORT,     // import left
    RW_SYNTAX_RULE,       // rule left { items }
    RW_SYNTAX_PATTERN,    // pattern left(items) = right
    RW_SYNTAX_FN,         // fn left(items) = right
    RW_SYNTAX_EXTERN,     // extern fn left(items)
    RW_SYNTAX_SET,        // set left = items
    RW_SYNTAX_PHASE,      // phase left [for third] [before right]
    RW_SYNTAX_ASSUMPTION, // assumption left [: right]
    RW_SYNTAX_DOMAIN,     // domain left = right version third
    RW_SYNTAX_TARGET,     // target left [extends right] [{ items }], or a `for left`
    RW_SYNTAX_LACKS,      // lacks left [right] [third], which are a SINCE and an UNTIL
    RW_SYNTAX_LOWERS,     // lowers items [if right]
    RW_SYNTAX_LIMIT,      // limit left right, which is a WHERE
    RW_SYNTAX_DISABLE,    // disable items [: right]
    RW_SYNTAX_ENABLE,     // enable items [: right]
    RW_SYNTAX_OP,         // op left items [= right]; the items are TARGET and the kinds below
    RW_SYNTAX_SINCE,      // since left
    RW_SYNTAX_UNTIL,      // until left
    RW_SYNTAX_PARAM,      // left: items [as third] [= right]
    RW_SYNTAX_RESULT,     // left: items, or left: like right
    RW_SYNTAX_SIZES,      // the list `left`, after the types of the PARAM or RESULT before it
    RW_SYNTAX_CONSTRAINT, // left: items
} rw_syntax_kind;

enum {
    RW_MARK_QUOTED = 1 << 0,      // NAME
    RW_MARK_CONST = 1 << 1,       // TYPE; an FN with no parentheses
    RW_MARK_OPTIONAL = 1 << 2,    // PARAM, RESULT
    RW_MARK_VARIADIC = 1 << 3,    // the same, and a name that a BIND assigns
    RW_MARK_COMMUTATIVE = 1 << 4, // OP
    RW_MARK_PRIVATE = 1 << 5,
    RW_MARK_ALWAYS = 1 << 6,  // PHASE
    RW_MARK_FIRES = 1 << 7,   // EXAMPLE
    RW_MARK_RETYPED = 1 << 8, // an OP that has only constraints
};

typedef struct rw_syntax rw_syntax;

struct rw_syntax {
    rw_syntax_kind kind;
    uint16_t marks, depth;
    rw_span span;
    union {
        const char *text;
        uint64_t magnitude;
        double number;
    };
    rw_syntax *left, *right, *third, *items;
    rw_syntax *next; // among the parent's items
};

#define RW_EACH_ITEM(item, parent)                                                                 \
    for (const rw_syntax *item = (parent)->items; item; item = item->next)

// The file's tree, no deeper than RW_MAX_NESTING, or NULL if errors were reported.
const rw_syntax *rw_syntax_parse(rw_diagnostics *diagnostics, const rw_source *source);

size_t rw_syntax_count(const rw_syntax *parent);
const rw_syntax *rw_syntax_last(const rw_syntax *parent);
bool rw_syntax_is_operator(const rw_syntax *syntax, const char *name);
bool rw_syntax_is_guard(const rw_syntax *statement); // `let`, `where` or `assume`

// Whether a test holds for a node or any below it. What a call or an argument names is skipped.
typedef bool rw_syntax_test(const rw_syntax *syntax, void *context);
bool rw_syntax_any(const rw_syntax *syntax, rw_syntax_test *test, void *context);
