#include "tests/unit/facts/fixture.h"

#include <stdlib.h>

rw_model *model;
rw_dims *dims;
static int64_t numbers[4096]; // by serial
static uint64_t random_state;

void open_model(void) {
    model = rw_model_new();
    rw_model_import(model, "", 18);
    rw_model_import(model, RW_MICROSOFT_DOMAIN, 1);
    model->graph = rw_graph_new(model, NULL, 0);
    dims = model->dims = rw_dims_new(model);
}

void close_model(void) {
    rw_model_free(model);
}

void seed_random(uint64_t seed) {
    random_state = seed << 32;
}

int64_t random_between(int64_t low, int64_t high) {
    uint64_t bits = rw_hash_mix(rw_hash_mix(0, ++random_state), 0);
    return low + (int64_t)(bits % (uint64_t)(high - low + 1));
}

void bind_symbol(rw_dim symbol, int64_t number) {
    numbers[rw_dim_atom(symbol)->serial] = number;
}

rw_dim size_named(const char *name, int64_t number) {
    rw_dim size = rw_symbol(dims, RW_ATOM_INPUT, name, RW_AT_LEAST(0), false);
    bind_symbol(size, number);
    return size;
}

static int64_t apply(rw_atom_kind kind, int64_t a, int64_t b) {
    switch (kind) {
    case RW_ATOM_MIN: return a < b ? a : b;
    case RW_ATOM_MAX: return a > b ? a : b;
    case RW_ATOM_BROADCAST: return a == 1 ? b : a;
    case RW_ATOM_FALLBACK: return a == 0 ? b : a;
    default: return (a - (a % b + b) % b) / b;
    }
}

int64_t evaluate(rw_dim dim) {
    int64_t sum = dim.offset;
    for (int i = 0; dim.terms && i < dim.terms->count; i++) {
        const rw_term *term = &dim.terms->items[i];
        int64_t product = term->coefficient;
        for (int j = 0; j < term->degree; j++) {
            const rw_atom *atom = term->factors[j];
            product *= rw_atom_is_symbol(atom)
                           ? numbers[atom->serial]
                           : apply(atom->kind, evaluate(atom->a), evaluate(atom->b));
        }
        sum += product;
    }
    return sum;
}

static bool random_compound(rw_dim a, rw_dim b, rw_dim *result, int64_t *number) {
    int64_t x = evaluate(a), y = evaluate(b);
    rw_atom_kind kind = (rw_atom_kind)random_between(RW_ATOM_MIN, RW_ATOM_FALLBACK);
    if (kind == RW_ATOM_QUOTIENT && y == 0)
        return false;
    *number = apply(kind, x, y);
    switch (kind) {
    case RW_ATOM_MIN: *result = rw_dim_min(dims, a, b); return true;
    case RW_ATOM_MAX: *result = rw_dim_max(dims, a, b); return true;
    case RW_ATOM_QUOTIENT: *result = rw_dim_divide(dims, a, b); return true;
    case RW_ATOM_FALLBACK: *result = rw_dim_fallback(dims, a, b); return true;
    default:
        if (x < 0 || y < 0 || (x != y && x != 1 && y != 1))
            return false;
        ck_assert(rw_dim_broadcast(dims, a, b, result));
        return true;
    }
}

bool random_operation(rw_dim a, rw_dim b, rw_dim *result, int64_t *number) {
    int64_t x = evaluate(a), y = evaluate(b);
    uint32_t newest = dims->serial;
    switch (random_between(0, 6)) {
    case 0:
        *result = rw_dim_add(dims, a, b);
        *number = x + y;
        break;
    case 1:
        *result = rw_dim_subtract(dims, a, b);
        *number = x - y;
        break;
    case 2:
        *result = rw_dim_multiply(dims, a, b);
        *number = x * y;
        break;
    default:
        if (!random_compound(a, b, result, number))
            return false;
    }
    return dims->serial == newest && llabs(*number) < 100;
}

const char *printed(rw_dim dim) {
    static char buffer[1024];
    rw_text text = rw_text_over(buffer, sizeof buffer);
    rw_dim_print(&text, dim);
    return buffer;
}

rw_value *input_of(rw_type type, int rank, const rw_dim *sizes) {
    rw_inference in = {.model = model, .dims = dims, .x = &rw_no_facts};
    rw_value *value = rw_value_new(model->graph);
    value->is_input = true;
    rw_refine(value, (rw_facts){.type = type, .shape = rw_shape_of_dims(&in, sizes, rank)});
    return value;
}

rw_node *node_of(const char *op, rw_value *const *operands, size_t count) {
    rw_node *node = rw_node_new(model->graph, rw_model_op(model, "", op), count, 1);
    for (size_t i = 0; i < count; i++)
        rw_node_set_input(node, i, operands[i]);
    rw_node_set_output(node, 0, rw_value_new(model->graph));
    return node;
}
