#include "runtime/engine/plan/link.h"

#include <string.h>

#define NEXT(table) ((rw_index)linker->table.count)
#define ADD(table, row) RW_PUSH(linker->arena, &linker->table, row)

rw_linker rw_linker_new(rw_arena *arena, rw_pack *pack) {
    rw_linker linker = {.arena = arena, .pack = pack};
#define X(type, member)                                                                            \
    linker.member.items = (type *)pack->member;                                                    \
    linker.member.count = linker.member.capacity = pack->member##_count;
    RW_LINKED_TABLES(X)
#undef X
    return linker;
}

static rw_index link_string(rw_linker *linker, const char *text) {
    ADD(strings, text);
    return NEXT(strings) - 1;
}

// A default is a literal, or a list of them.
static rw_index link_default(rw_linker *linker, const rw_pack *source, rw_index index) {
    rw_table_expr expr = source->exprs[index];
    if (expr.kind == RW_EXPR_STRING) {
        expr.a = link_string(linker, source->strings[expr.a]);
    } else if (expr.kind == RW_EXPR_INT) {
        ADD(integers, source->integers[expr.a]);
        expr.a = NEXT(integers) - 1;
    } else if (expr.kind == RW_EXPR_FLOAT) {
        ADD(floats, source->floats[expr.a]);
        expr.a = NEXT(floats) - 1;
    }
    rw_range children = expr.children;
    expr.children.first = NEXT(indices);
    for (size_t i = 0; i < children.count; i++)
        ADD(indices, RW_NO_INDEX);
    for (size_t i = 0; i < children.count; i++) {
        rw_index child = link_default(linker, source, source->indices[children.first + i]);
        linker->indices.items[expr.children.first + i] = child;
    }
    ADD(exprs, expr);
    return NEXT(exprs) - 1;
}

// The key of a name in an operator's own versions, or else `*unused`, which then moves on.
static size_t key_of(const rw_linker *linker, const rw_table_op *op, const char *name,
                     size_t *unused) {
    for (size_t i = 0; i < op->versions.count; i++) {
        rw_range params = linker->versions.items[op->versions.first + i].params;
        for (size_t j = 0; j < params.count; j++) {
            const rw_table_param *param = &linker->params.items[params.first + j];
            if (strcmp(linker->strings.items[param->name], name) == 0)
                return param->key;
            if (param->key >= *unused)
                *unused = param->key + 1U;
        }
    }
    return (*unused)++;
}

rw_index rw_link_version(rw_linker *linker, const rw_table_op *op, const rw_pack *source,
                         const rw_table_version *version) {
    rw_table_version copy = *version;
    copy.target = link_string(linker, source->strings[version->target]);
    copy.params.first = NEXT(params);
    copy.results.first = NEXT(params) + version->params.count;
    size_t unused = 0;
    for (size_t i = 0; i < version->params.count; i++) {
        rw_table_param param = source->params[version->params.first + i];
        param.key = (uint8_t)key_of(linker, op, source->strings[param.name], &unused);
        param.name = link_string(linker, source->strings[param.name]);
        if (param.extra != RW_NO_INDEX)
            param.extra = link_default(linker, source, param.extra);
        ADD(params, param);
    }
    for (size_t i = 0; i < version->results.count; i++) {
        rw_table_param result = source->params[version->results.first + i];
        result.name = link_string(linker, source->strings[result.name]);
        ADD(params, result);
    }
    ADD(versions, copy);
#define X(type, member)                                                                            \
    linker->pack->member = linker->member.items;                                                   \
    linker->pack->member##_count = NEXT(member);
    RW_LINKED_TABLES(X)
#undef X
    return unused <= RW_MAX_PARAMS ? NEXT(versions) - 1 : RW_NO_INDEX;
}
