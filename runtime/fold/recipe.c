#include "runtime/fold/recipe.h"

#include <string.h>

#include "runtime/fold/lanes.h"
#include "support/text.h"

enum { BAND_BYTES = 256 << 10 }; // of output at a time: it should stay in the cache

void rw_recipe_weigh(rw_recipe *recipe) {
    recipe->peak = recipe->count * rw_type_width(recipe->type);
    recipe->work =
        rw_saturating_add(recipe->peak, rw_saturating_multiply(recipe->count, recipe->effort));
    recipe->depth = 1;
    for (size_t i = 0; i < recipe->source_count; i++) {
        const rw_tensor *source = &recipe->sources[i].tensor;
        const rw_recipe *inner = source->storage == RW_RECIPE ? source->recipe : NULL;
        recipe->work = rw_saturating_add(recipe->work, inner ? inner->work : source->size);
        recipe->peak = rw_larger(recipe->peak, inner ? inner->peak : source->size);
        if (inner && inner->depth >= recipe->depth)
            recipe->depth = inner->depth + 1;
    }
}

// ---- Running

static bool run_kernel(const rw_recipe *recipe, size_t first, size_t count, char *out) {
    if (recipe->bytes)
        return recipe->bytes(recipe, first, count, out);
    rw_lane lanes[RW_BLOCK];
    for (size_t done = 0; done < count; done += RW_BLOCK) {
        size_t block = rw_smaller(RW_BLOCK, count - done);
        if (!recipe->lanes(recipe, first + done, block, lanes))
            return false;
        rw_lanes_store(recipe->type, lanes, block, out + done * rw_type_width(recipe->type));
    }
    return true;
}

static void load(rw_model *model, rw_tensor *tensor) {
    tensor->data = rw_tensor_bytes(model, tensor, &model->scratch);
    tensor->storage = RW_IN_MEMORY;
}

bool rw_recipe_compute(rw_model *model, rw_recipe *recipe, void *out) {
    for (size_t i = 0; i < recipe->source_count; i++)
        load(model, &recipe->sources[i].tensor);
    if (!rw_recipe_is_alias(recipe))
        return run_kernel(recipe, 0, recipe->count, out);
    memcpy(out, recipe->sources[0].tensor.data, recipe->sources[0].tensor.size);
    return true;
}

typedef struct stream {
    rw_recipe recipe;       // a copy, whose sources get loaded
    rw_fold_source *leader; // a source that is never loaded whole: its pieces set the pace
    size_t position, band_count;
    void *band;
    rw_tensor_sink *sink;
    void *context;
    bool refused; // by the kernel
} stream;

static bool emit_until(stream *s, size_t end) {
    while (s->position < end) {
        size_t count = rw_smaller(s->band_count, end - s->position);
        s->refused = !run_kernel(&s->recipe, s->position, count, s->band);
        if (s->refused || !s->sink(s->context, s->band, count * rw_type_width(s->recipe.type)))
            return false;
        s->position += count;
    }
    return true;
}

static bool follow_leader(void *context, const void *bytes, size_t size) {
    stream *s = context;
    s->leader->tensor.data = bytes;
    s->leader->view.offset = -(int64_t)s->position;
    return emit_until(s, s->position + size / rw_type_width(s->leader->tensor.type));
}

static size_t band_count(const rw_recipe *recipe) {
    size_t grain = rw_larger(recipe->grain, 1);
    size_t grains = rw_larger(BAND_BYTES / rw_type_width(recipe->type) / grain, 1);
    return rw_smaller(grains * grain, recipe->count);
}

static bool run(rw_model *model, stream *s) {
    rw_arena_mark mark = model->scratch;
    rw_recipe *recipe = &s->recipe;
    recipe->sources = rw_arena_copy(&model->scratch, recipe->sources, recipe->source_count,
                                    sizeof(rw_fold_source));
    for (size_t i = 0; i < recipe->source_count; i++) {
        rw_fold_source *source = &recipe->sources[i];
        if (recipe->elementwise && !s->leader && source->tensor.count == recipe->count)
            s->leader = source;
        else
            load(model, &source->tensor);
    }
    s->band_count = band_count(recipe);
    s->band = rw_arena_take(&model->scratch, s->band_count, rw_type_width(recipe->type));

    bool finished = false;
    if (s->leader) {
        rw_tensor whole = s->leader->tensor;
        s->leader->tensor.storage = RW_IN_MEMORY;
        finished = rw_tensor_stream(model, &whole, follow_leader, s);
    } else {
        finished = emit_until(s, recipe->count);
    }
    rw_arena_rewind(&model->scratch, mark);
    return finished;
}

static bool stream_tensor(rw_model *model, const rw_tensor *tensor, rw_tensor_sink *sink,
                          void *context) {
    stream s = {.recipe = *tensor->recipe, .sink = sink, .context = context};
    bool finished = run(model, &s);
    if (s.refused) // it accepted the same ranges when it was folded
        rw_fail(&model->trap, RW_ERROR_FILE, "the model's weights changed after it was loaded");
    return finished;
}

static bool append(void *cursor, const void *bytes, size_t size) {
    *(void **)cursor = rw_put_bytes(*(void **)cursor, bytes, size);
    return true;
}

static void read_tensor(rw_model *model, const rw_tensor *tensor, void *bytes) {
    stream_tensor(model, tensor, append, &bytes);
}

static bool discard(void *context, const void *bytes, size_t size) {
    (void)context, (void)bytes, (void)size;
    return true;
}

bool rw_recipe_check(rw_model *model, const rw_recipe *recipe) {
    return recipe->total || run(model, &(stream){.recipe = *recipe, .sink = discard});
}

// ---- Identity

static uint64_t hash_source(uint64_t hash, const rw_fold_source *source) {
    const rw_tensor *tensor = &source->tensor;
    hash = rw_hash_bytes(hash, source->view.axes, (size_t)source->view.rank * sizeof(rw_fold_axis));
    hash = rw_hash_mix(hash, (uint64_t)source->view.offset);
    return tensor->storage == RW_IN_MEMORY ? rw_hash_bytes(hash, tensor->data, tensor->size)
                                           : rw_hash_mix(hash, tensor->backing->hash(tensor));
}

static bool same_elements(const rw_tensor *a, const rw_tensor *b) {
    if (a->type != b->type || a->count != b->count || a->storage != b->storage)
        return false;
    if (a->storage != RW_IN_MEMORY)
        return a->backing->equal(a, b);
    return a->data == b->data || !a->size || memcmp(a->data, b->data, a->size) == 0;
}

static bool same_view(const rw_view *a, const rw_view *b) {
    return a->offset == b->offset && a->rank == b->rank &&
           memcmp(a->axes, b->axes, (size_t)a->rank * sizeof(rw_fold_axis)) == 0;
}

bool rw_recipe_equal(const rw_recipe *a, const rw_recipe *b) {
    if (a == b)
        return true;
    if (a->hash != b->hash || a->code != b->code || a->type != b->type || a->count != b->count ||
        a->source_count != b->source_count || a->setting_count != b->setting_count ||
        memcmp(a->settings, b->settings, a->setting_count * sizeof(int64_t)) != 0)
        return false;
    for (size_t i = 0; i < a->source_count; i++)
        if (!same_view(&a->sources[i].view, &b->sources[i].view) ||
            !same_elements(&a->sources[i].tensor, &b->sources[i].tensor))
            return false;
    return true;
}

// ---- As a tensor

static uint64_t hash_tensor(const rw_tensor *tensor) {
    return tensor->recipe->hash;
}

static bool same_tensor(const rw_tensor *a, const rw_tensor *b) {
    return rw_recipe_equal(a->recipe, b->recipe);
}

static const rw_backing backing = {stream_tensor, read_tensor, hash_tensor, same_tensor};

void rw_recipe_keep(rw_model *model, const rw_recipe *recipe, rw_tensor *tensor) {
    rw_arena *arena = &model->arena;
    rw_recipe *kept = rw_arena_copy(arena, recipe, 1, sizeof *recipe);
    kept->settings = rw_arena_copy(arena, kept->settings, kept->setting_count, sizeof(int64_t));
    kept->sources = rw_arena_copy(arena, kept->sources, kept->source_count, sizeof(rw_fold_source));
    kept->hash = rw_hash_bytes(kept->code, kept->settings, kept->setting_count * sizeof(int64_t));
    for (size_t i = 0; i < kept->source_count; i++) {
        rw_view *view = &kept->sources[i].view;
        view->axes = rw_arena_copy(arena, view->axes, (size_t)view->rank, sizeof(rw_fold_axis));
        kept->hash = hash_source(kept->hash, &kept->sources[i]);
    }
    tensor->storage = RW_RECIPE;
    tensor->backing = &backing;
    tensor->recipe = kept;
}
