#include "compiler/tables/builder.h"

typedef struct known_string {
    const char *name;
    rw_index index;
} known_string;

typedef struct known_span {
    rw_span span;
    rw_index index;
} known_span;

rw_index rw_pack_builder_string(rw_pack_builder *builder, const char *text) {
    known_string *known = rw_map_find_named(&builder->string_map, text);
    if (!known) {
        known = RW_NEW(builder->arena, known_string);
        *known = (known_string){text, (rw_index)builder->strings.count};
        RW_PUSH(builder->arena, &builder->strings, text);
        rw_map_add_named(&builder->string_map, builder->arena, known);
    }
    return known->index;
}

static bool is_span(const void *item, const void *key) {
    const rw_span *a = &((const known_span *)item)->span, *b = key;
    return a->source == b->source && a->start == b->start && a->end == b->end;
}

// The index is RW_NO_INDEX if the span is new to the map.
static known_span *find_span(rw_pack_builder *builder, rw_map *map, rw_span span) {
    uint64_t hash = rw_hash_mix(rw_hash_mix((uintptr_t)span.source, span.start), span.end);
    known_span *known = rw_map_find(map, hash, is_span, &span);
    if (!known) {
        known = RW_NEW(builder->arena, known_span);
        *known = (known_span){span, RW_NO_INDEX};
        rw_map_add(map, builder->arena, hash, known);
    }
    return known;
}

static rw_index line_text(rw_pack_builder *builder, const rw_source *source, rw_source_line line) {
    known_span *known = find_span(builder, &builder->line_map,
                                  (rw_span){source, line.start, line.start + line.length});
    if (known->index == RW_NO_INDEX)
        known->index = rw_pack_builder_string(
            builder, rw_arena_string(builder->arena, source->text + line.start, line.length));
    return known->index;
}

rw_index rw_pack_builder_span(rw_pack_builder *builder, rw_span span) {
    known_span *known = find_span(builder, &builder->span_map, span);
    if (known->index != RW_NO_INDEX)
        return known->index;
    rw_source_line line = rw_source_line_of(span);
    uint32_t end = span.end < line.start + line.length ? span.end : line.start + line.length;
    rw_table_span row = {.line = line.number, .start = span.start - line.start};
    row.width = end - span.start;
    row.file = rw_pack_builder_string(builder, span.source->recorded_name);
    row.text = line_text(builder, span.source, line);
    known->index = (rw_index)builder->spans.count;
    RW_ADD_ROW(builder, spans, row);
    return known->index;
}

rw_range rw_pack_builder_indices(rw_pack_builder *builder, const rw_index *indices, size_t count) {
    size_t first = builder->indices.count;
    for (size_t i = 0; i < count; i++)
        RW_ADD_ROW(builder, indices, indices[i]);
    return RW_ROWS_SINCE(builder, indices, first);
}

const rw_pack *rw_pack_builder_finish(rw_pack_builder *builder, const char *name) {
    rw_pack *pack = RW_NEW(builder->arena, rw_pack);
    pack->abi = RW_TABLES_ABI;
    pack->name = name;
#define X(type, member)                                                                            \
    pack->member = builder->member.items;                                                          \
    pack->member##_count = (uint32_t)builder->member.count;
    RW_PACK_TABLES(X)
#undef X
    return pack;
}
