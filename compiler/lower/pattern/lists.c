// Lowers list patterns: shapes, integer lists and variadic operands.
#include "compiler/lower/lower.h"

static size_t count_single_items(const rw_syntax *item, const rw_syntax *end) {
    size_t count = 0;
    for (; item != end; item = item->next)
        count += item->kind != RW_SYNTAX_SPREAD;
    return count;
}

static const rw_syntax *find_spread(const rw_syntax *item) {
    while (item && item->kind != RW_SYNTAX_SPREAD)
        item = item->next;
    return item;
}

static rw_subject new_list(rw_lowering *lowering, rw_static_kind kind) {
    return (rw_subject){rw_lower_slot(lowering), kind, .is_present = true};
}

// The items before `end`, which lead the list or, if `from_back`, close it.
static void lower_items(rw_lowering *lowering, rw_scope *scope, const rw_syntax *item,
                        const rw_syntax *end, rw_subject list, bool from_back) {
    size_t count = count_single_items(item, end);
    for (size_t i = 0; i < count; i++, item = item->next) {
        if (item->kind == RW_SYNTAX_WILDCARD)
            continue;
        // Only a variadic operand can be left out of its list.
        rw_subject subject = {rw_lower_slot(lowering), rw_static_item(list.kind),
                              .is_present = list.kind.base != RW_BASE_TENSOR};
        RW_EMIT(lowering, item, ITEM, .a = list.slot, .c = subject.slot, .d = from_back,
                .b = (rw_index)(from_back ? count - 1 - i : i));
        rw_lower_pattern(lowering, scope, item, subject);
    }
}

static rw_subject sublist(rw_lowering *lowering, const rw_syntax *spread, rw_subject list,
                          size_t front, size_t back) {
    if (!front && !back)
        return list;
    rw_subject part = new_list(lowering, list.kind);
    RW_EMIT(lowering, spread, SUBLIST, .a = list.slot, .b = (rw_index)front, .c = part.slot,
            .d = (rw_index)back);
    return part;
}

static rw_static_kind kind_as_list(rw_lowering *lowering, const rw_syntax *pattern,
                                   rw_static_kind kind) {
    if (kind.lists)
        return kind;
    if (rw_static_is_tensor(kind))
        return RW_LIST_OF(INT);
    if (kind.base != RW_BASE_ANY)
        rw_lower_mismatch(lowering, pattern, kind, RW_LIST_OF(ANY));
    return RW_LIST_OF(ANY);
}

void rw_lower_list_pattern(rw_lowering *lowering, rw_scope *scope, const rw_syntax *pattern,
                           rw_subject subject) {
    const rw_syntax *item = pattern->items, *spread = find_spread(item);
    size_t left = count_single_items(item, NULL);
    rw_subject list = new_list(lowering, kind_as_list(lowering, pattern, subject.kind));
    RW_EMIT(lowering, pattern, LIST, .a = subject.slot, .b = (rw_index)left, .c = list.slot,
            .d = spread != NULL);
    lower_items(lowering, scope, item, spread, list, false);
    while (spread) {
        size_t front = count_single_items(item, spread);
        const rw_syntax *next_spread = find_spread(spread->next);
        item = spread->next;
        left -= front;
        if (!next_spread) {
            lower_items(lowering, scope, item, NULL, list, true);
            if (spread->left->kind != RW_SYNTAX_WILDCARD)
                rw_lower_pattern(lowering, scope, spread->left,
                                 sublist(lowering, spread, list, front, left));
            return;
        }
        rw_subject whole = sublist(lowering, spread, list, front, 0);
        rw_subject skipped = new_list(lowering, list.kind);
        list = new_list(lowering, list.kind);
        RW_EMIT(lowering, spread, SPLIT, .a = whole.slot, .b = skipped.slot, .c = list.slot,
                .d = (rw_index)left);
        rw_lower_pattern(lowering, scope, spread->left, skipped);
        lower_items(lowering, scope, item, next_spread, list, false);
        spread = next_spread;
    }
}
