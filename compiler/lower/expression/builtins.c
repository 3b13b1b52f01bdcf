// Checks built-in functions and operators against their signatures.
#include <string.h>

#include "compiler/lower/lower.h"

static const struct {
    const char *name, *signature;
} builtins[] = {
#define X(constant, name, signature) {name, signature},
    RW_BUILTINS(X)
#undef X
};

// These have expression kinds of their own.
static const char *const special_forms[] = {"fold", "results", "lowered", "offered"};

static rw_builtin find(const char *name) {
    rw_builtin builtin = 0;
    while (builtin < RW_BUILTIN_COUNT && strcmp(builtins[builtin].name, name) != 0)
        builtin++;
    return builtin;
}

bool rw_lower_is_builtin(const char *name) {
    for (size_t i = 0; i < RW_COUNT(special_forms); i++)
        if (strcmp(special_forms[i], name) == 0)
            return true;
    return find(name) != RW_BUILTIN_COUNT;
}

void rw_lower_offer_builtins(rw_spelling *spelling) {
    for (size_t i = 0; i < RW_COUNT(builtins); i++)
        rw_spelling_offer(spelling, builtins[i].name);
    for (size_t i = 0; i < RW_COUNT(special_forms); i++)
        rw_spelling_offer(spelling, special_forms[i]);
}

size_t rw_lower_builtin_arity(const char *name) {
    rw_builtin builtin = find(name);
    if (builtin == RW_BUILTIN_COUNT)
        return strcmp(name, "results") == 0 ? 2 : 1;
    return strcspn(builtins[builtin].signature, ":");
}

static char item_letter(char letter) {
    return (char)(letter | 0x20);
}

static rw_static_kind kind_of_letter(char letter) {
    static const char letters[] = "abifsyt"; // in the order of rw_base_kind
    const char *at = strchr(letters, item_letter(letter) == 'n' ? 'f' : item_letter(letter));
    return (rw_static_kind){(rw_base_kind)(at - letters), letter != item_letter(letter), 0};
}

// What the letters `a` and `n` of a signature stand for in one call.
typedef struct generics {
    rw_static_kind anything, number;
} generics;

static void check_argument(rw_lowering *lowering, rw_builtin builtin, char letter,
                           const rw_syntax *syntax, rw_static_kind kind, generics *known) {
    rw_static_kind expected = kind_of_letter(letter);
    if (builtin == RW_BUILTIN_TENSOR && letter == 'a' && !rw_static_is_data(kind)) {
        RW_FAULT(lowering, KIND, syntax, "expected a number or a list, found %s",
                 rw_static_describe(kind));
    } else if (!rw_static_fits(kind, expected)) {
        if (letter == 'n')
            RW_FAULT(lowering, KIND, syntax, "expected a number, found %s%s",
                     rw_static_describe(kind),
                     rw_static_is_tensor(kind) ? "; `value(...)` reads a constant's" : "");
        else
            rw_lower_mismatch(lowering, syntax, expected, kind);
    } else if (item_letter(letter) == 'n') {
        if (kind.base != RW_BASE_INT && known->number.base != RW_BASE_FLOAT)
            known->number.base = kind.base;
    } else if (item_letter(letter) == 'a') {
        rw_static_kind item = expected.lists ? rw_static_item(kind) : kind;
        rw_static_kind before = known->anything;
        // Only `??` may mix a tensor with a number: the two would never compare equal.
        bool comparable = rw_static_fits(item, before) || rw_static_fits(before, item);
        if (!rw_static_join(&known->anything, item) ||
            (!comparable && builtin != RW_BUILTIN_OTHERWISE))
            rw_lower_mismatch(lowering, syntax, before, item);
    }
}

rw_lowered rw_lower_builtin(rw_lowering *lowering, const rw_syntax *syntax, const char *name,
                            const rw_syntax *const *operands, const rw_lowered *values) {
    rw_builtin builtin = find(name);
    const char *signature = builtins[builtin].signature;
    generics known = {RW_SCALAR(ANY), RW_SCALAR(INT)};
    rw_index children[RW_MAX_BUILTIN_ARITY];
    size_t count = 0;
    for (; signature[count] != ':'; count++) {
        check_argument(lowering, builtin, signature[count], operands[count], values[count].kind,
                       &known);
        children[count] = values[count].expr;
    }
    char letter = signature[count + 1];
    rw_static_kind kind = letter == 'n' ? known.number : kind_of_letter(letter);
    if (item_letter(letter) == 'a') {
        kind = known.anything;
        kind.lists += letter == 'A';
    }
    // A float may be held as an integer, as in `if c then 1 else 0.5`, and must not round down.
    if (builtin == RW_BUILTIN_DIVIDE && kind.base == RW_BASE_FLOAT)
        children[1] =
            rw_lower_unary(lowering, operands[1], RW_EXPR_BUILTIN, RW_BUILTIN_FLOAT, children[1]);
    rw_table_expr row = {.kind = RW_EXPR_BUILTIN, .a = builtin};
    return (rw_lowered){rw_lower_row(lowering, syntax, row, children, count), kind};
}
