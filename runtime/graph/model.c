#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/graph/graph.h"
#include "support/os.h"

const char *rw_version(void) {
    return RW_VERSION;
}

rw_model *rw_model_new(void) {
    rw_model *model = calloc(1, sizeof *model);
    if (model)
        model->arena.trap = model->scratch.trap = &model->trap;
    return model;
}

void rw_model_free(rw_model *model) {
    if (!model)
        return;
    if (model->loader)
        model->loader->close(model->io);
    rw_arena_free(&model->scratch);
    rw_arena_free(&model->arena);
    free(model);
}

void rw_model_set_cancel(rw_model *model, rw_cancel *cancel, void *payload) {
    model->cancel = cancel;
    model->cancel_payload = payload;
    model->next_poll = 0;
}

void rw_model_poll(rw_model *model) {
    enum { INTERVAL = 20 * 1000 * 1000 };
    if (!model->cancel || rw_os_nanoseconds() < model->next_poll)
        return;
    if (model->cancel(model->cancel_payload))
        rw_fail(&model->trap, RW_ERROR_CANCELLED, "cancelled");
    model->next_poll = rw_os_nanoseconds() + INTERVAL;
}

static const char *canonical_domain(const char *domain) {
    return !domain || strcmp(domain, "ai.onnx") == 0 ? "" : domain;
}

static char *keep(rw_model *model, const char *text) {
    return rw_arena_string(&model->arena, text, strlen(text));
}

int64_t rw_model_opset(const rw_model *model, const char *domain) {
    domain = canonical_domain(domain);
    for (size_t i = 0; i < model->opsets.count; i++)
        if (strcmp(model->opsets.items[i].domain, domain) == 0)
            return model->opsets.items[i].version;
    return 0;
}

void rw_model_import(rw_model *model, const char *domain, int64_t version) {
    if (rw_model_opset(model, domain))
        return;
    domain = canonical_domain(domain);
    RW_PUSH(&model->arena, &model->opsets, (rw_opset){keep(model, domain), version});
    if (!*domain)
        model->opset = version;
}

typedef struct known_op {
    const char *name;
    rw_opcode code;
    bool pure;
} known_op;

#define PURE(name) {#name, RW_OP_##name, true},
#define IMPURE(name) {#name, RW_OP_##name, false},
#define MICROSOFT(name) {#name, RW_OP_Ms##name, true},
static const known_op standard_ops[] = {RW_PURE_OPERATORS(PURE) RW_IMPURE_OPERATORS(IMPURE)};
static const known_op microsoft_ops[] = {RW_MICROSOFT_OPERATORS(MICROSOFT)};

static void look_up(rw_op *op, const known_op *known, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (known[i].name[0] == op->name[0] && strcmp(known[i].name, op->name) == 0) {
            op->code = known[i].code;
            op->pure = known[i].pure;
            return;
        }
    }
}

static void classify(const rw_model *model, rw_op *op) {
    if (!*op->domain && model->opset >= RW_OLDEST_OPSET && model->opset <= RW_NEWEST_OPSET)
        look_up(op, standard_ops, RW_COUNT(standard_ops));
    else if (strcmp(op->domain, RW_MICROSOFT_DOMAIN) == 0 && rw_model_opset(model, op->domain) <= 1)
        look_up(op, microsoft_ops, RW_COUNT(microsoft_ops));
}

static bool same_op(const void *item, const void *key) {
    const rw_op *a = item, *b = key;
    return strcmp(a->name, b->name) == 0 && strcmp(a->domain, b->domain) == 0;
}

rw_op *rw_model_op(rw_model *model, const char *domain, const char *name) {
    rw_op key = {.domain = canonical_domain(domain), .name = name};
    uint64_t hash = rw_hash_bytes(rw_hash_string(name), key.domain, strlen(key.domain));
    rw_op *op = rw_map_find(&model->op_names, hash, same_op, &key);
    if (op)
        return op;
    op = RW_NEW(&model->arena, rw_op);
    *op = (rw_op){
        .domain = keep(model, key.domain), .name = keep(model, name), .id = model->ops.count};
    classify(model, op);
    rw_map_add(&model->op_names, &model->arena, hash, op);
    RW_PUSH(&model->arena, &model->ops, op);
    return op;
}

const char *rw_model_opset_note(const rw_model *model, rw_arena *arena) {
    if (model->opset >= RW_OLDEST_OPSET && model->opset <= RW_NEWEST_OPSET)
        return NULL;
    return rw_arena_format(arena,
                           "note: the model's opset is %" PRId64
                           ", and standard operators match only at opsets %d to %d\n",
                           model->opset, RW_OLDEST_OPSET, RW_NEWEST_OPSET);
}
