#include "compiler/program/kind.h"

#include <string.h>

bool rw_static_is(rw_static_kind kind, rw_base_kind base) {
    return kind.base == base && !kind.lists;
}

bool rw_static_is_list(rw_static_kind kind) {
    return kind.lists || kind.base == RW_BASE_ANY;
}

bool rw_static_is_tensor(rw_static_kind kind) {
    return rw_static_is(kind, RW_BASE_TENSOR) || rw_static_is(kind, RW_BASE_OPERAND);
}

bool rw_static_is_data(rw_static_kind kind) {
    return kind.base <= RW_BASE_STRING && kind.lists <= 1;
}

rw_static_kind rw_static_item(rw_static_kind list) {
    if (!list.lists)
        return RW_SCALAR(ANY);
    list.lists--;
    return list;
}

bool rw_static_fits(rw_static_kind kind, rw_static_kind expected) {
    while (kind.lists && expected.lists)
        kind.lists--, expected.lists--;
    if (rw_static_is(kind, RW_BASE_ANY))
        return true;
    if (rw_static_is(expected, RW_BASE_ANY))
        return kind.base != RW_BASE_NOTHING && kind.base != RW_BASE_REST;
    if (rw_static_is(expected, RW_BASE_OPERAND))
        return rw_static_is_tensor(kind) || rw_static_is_data(kind);
    if (kind.lists || expected.lists)
        return false;
    return kind.base == expected.base ||
           (kind.base == RW_BASE_INT && expected.base == RW_BASE_FLOAT);
}

bool rw_static_join(rw_static_kind *kind, rw_static_kind other) {
    rw_static_kind operands = RW_SCALAR(OPERAND);
    operands.lists = kind->lists < other.lists ? kind->lists : other.lists;
    rw_type_set types = kind->types && other.types ? kind->types | other.types : 0;
    bool is_open = kind->base == RW_BASE_ANY && kind->lists <= other.lists;
    if (!is_open && other.base == RW_BASE_ANY && other.lists <= kind->lists)
        return true;
    if (is_open || rw_static_fits(*kind, other)) {
        *kind = other;
    } else if (!rw_static_fits(other, *kind)) {
        bool has_tensor = kind->base == RW_BASE_TENSOR || other.base == RW_BASE_TENSOR;
        if (!has_tensor || !rw_static_fits(*kind, operands) || !rw_static_fits(other, operands))
            return false;
        *kind = operands;
    }
    kind->types = types;
    return true;
}

const char *rw_static_describe(rw_static_kind kind) {
    static const char *const descriptions[][2] = {
        [RW_BASE_ANY] = {"a value", "a list"},
        [RW_BASE_BOOL] = {"a truth value", "a list of truth values"},
        [RW_BASE_INT] = {"an integer", "a list of integers"},
        [RW_BASE_FLOAT] = {"a float", "a list of floats"},
        [RW_BASE_STRING] = {"a string", "a list of strings"},
        [RW_BASE_TYPE] = {"an element type", "a list of element types"},
        [RW_BASE_TENSOR] = {"a tensor", "a list of tensors"},
        [RW_BASE_OPERAND] = {"a tensor or number", "a list of tensors and numbers"},
        [RW_BASE_REST] = {"the rest of a node's arguments", "a list"},
        [RW_BASE_OTHER] = {"an attribute that can only be copied", "a list"},
        [RW_BASE_NOTHING] = {"a block with no final expression", "a list"},
    };
    return kind.lists > 1 ? "a list of lists" : descriptions[kind.base][kind.lists];
}

static const char *const type_names[] = {
#define X(constant, name, bits) name,
    RW_TYPES(X)
#undef X
};

rw_type rw_static_type_named(const char *name) {
    for (rw_type type = RW_UNKNOWN + 1; type < RW_TYPE_COUNT; type++)
        if (name[0] == type_names[type][0] && strcmp(name, type_names[type]) == 0)
            return type;
    return RW_UNKNOWN;
}

rw_type rw_static_type_meant(const char *spelling) {
    static const char *const long_forms[][2] = {{"float", "f"}, {"fp", "f"},   {"bfloat", "bf"},
                                                {"int", "i"},   {"uint", "u"}, {"complex", "c"}};
    static const char *const words[RW_TYPE_COUNT] = {
        [RW_F16] = "half", [RW_F32] = "float", [RW_F64] = "double", [RW_STRING] = "string"};
    char name[32] = {0};
    for (size_t i = 0; spelling[i] && i + 1 < sizeof name; i++)
        name[i] = spelling[i] >= 'A' && spelling[i] <= 'Z' ? spelling[i] - 'A' + 'a' : spelling[i];
    for (rw_type type = RW_UNKNOWN + 1; type < RW_TYPE_COUNT; type++) {
        const char *own = type_names[type];
        if (strcmp(name, own) == 0 || (words[type] && strcmp(name, words[type]) == 0))
            return type;
        for (size_t i = 0; i < RW_COUNT(long_forms); i++) {
            size_t full = strlen(long_forms[i][0]), brief = strlen(long_forms[i][1]);
            if (strncmp(name, long_forms[i][0], full) == 0 &&
                strncmp(own, long_forms[i][1], brief) == 0 && strcmp(name + full, own + brief) == 0)
                return type;
        }
    }
    return RW_UNKNOWN;
}

const char *rw_static_type_name(rw_type type) {
    return type_names[type];
}

const char *rw_static_describe_types(rw_arena *arena, rw_type_set types) {
    const char *text = types & 1 ? "other" : "";
    for (rw_type type = RW_UNKNOWN + 1; type < RW_TYPE_COUNT; type++)
        if (types >> type & 1)
            text = rw_arena_format(arena, "%s%s%s", text, *text ? " | " : "", type_names[type]);
    return text;
}
