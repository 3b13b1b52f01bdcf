// Interned atoms and polynomials: equal ones have one address.
#include <stdlib.h>
#include <string.h>

#include "runtime/facts/algebra.h"

const rw_terms rw_no_terms = {0};

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_atoms(const rw_atom *a, const rw_atom *b) {
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    if (a->serial != b->serial)
        return COMPARE(a->serial, b->serial);
    return a->hash != b->hash ? COMPARE(a->hash, b->hash) : COMPARE((uintptr_t)a, (uintptr_t)b);
}

// By degree and then by factors: an order that multiplying keeps, as long division needs.
static int compare_terms(const rw_term *a, const rw_term *b) {
    int order = COMPARE(b->degree, a->degree);
    for (int i = 0; order == 0 && i < a->degree; i++)
        order = compare_atoms(a->factors[i], b->factors[i]);
    return order;
}

// INT64_MIN is never a coefficient, so every coefficient can be negated and divided.
static void add_term(rw_sum *sum, const rw_term *term, int64_t factor) {
    if (sum->count < 0 || term->coefficient == 0 || factor == 0)
        return;
    int at = 0, order = 1;
    while (at < sum->count && (order = compare_terms(&sum->items[at], term)) < 0)
        at++;
    rw_term *slot = &sum->items[at];
    size_t tail = (size_t)(sum->count - at) * sizeof *slot;
    int64_t coefficient = 0;
    if (__builtin_mul_overflow(term->coefficient, factor, &coefficient) ||
        (order == 0 && __builtin_add_overflow(coefficient, slot->coefficient, &coefficient)) ||
        coefficient == INT64_MIN || (order != 0 && sum->count == RW_COUNT(sum->items))) {
        sum->count = -1;
    } else if (order != 0) {
        memmove(slot + 1, slot, tail);
        *slot = *term;
        slot->coefficient = coefficient;
        sum->count++;
    } else if (coefficient != 0) {
        slot->coefficient = coefficient;
    } else {
        memmove(slot, slot + 1, tail - sizeof *slot);
        sum->count--;
    }
}

void rw_sum_add(rw_sum *sum, rw_dim dim, int64_t factor) {
    if (rw_dim_failed(dim))
        sum->count = -1;
    for (int i = 0; dim.terms && i < dim.terms->count; i++)
        add_term(sum, &dim.terms->items[i], factor);
    add_term(sum, &(rw_term){.coefficient = dim.offset}, factor);
}

static void start_sum(rw_sum *sum, rw_dim dim) {
    sum->count = 0;
    rw_sum_add(sum, dim, 1);
}

static rw_makeup join(rw_makeup a, rw_makeup b) {
    return (rw_makeup){
        .newest_unknown = a.newest_unknown > b.newest_unknown ? a.newest_unknown : b.newest_unknown,
        .newest_input = a.newest_input > b.newest_input ? a.newest_input : b.newest_input,
        .weight = a.weight + b.weight,
        .compounds = a.compounds + b.compounds,
        .local = a.local || b.local,
    };
}

static bool is_too_large(rw_makeup makeup) {
    return makeup.weight > RW_MAX_WEIGHT || makeup.compounds > RW_MAX_COMPOUNDS;
}

static bool same_terms(const void *item, const void *key) {
    const rw_terms *a = item, *b = key;
    bool same = a->count == b->count;
    for (int i = 0; same && i < a->count; i++)
        same = a->items[i].coefficient == b->items[i].coefficient &&
               compare_terms(&a->items[i], &b->items[i]) == 0;
    return same;
}

static rw_dim intern(rw_dims *dims, const rw_term *items, int count) {
    int64_t offset = count > 0 && items[count - 1].degree == 0 ? items[--count].coefficient : 0;
    if (count == 0)
        return rw_dim_of(offset);
    rw_terms key = {.dims = dims, .count = count, .items = items};
    for (int i = 0; i < count; i++) {
        key.hash = rw_hash_mix(key.hash, (uint64_t)items[i].coefficient);
        for (int j = 0; j < items[i].degree; j++) {
            key.hash = rw_hash_mix(key.hash, items[i].factors[j]->hash);
            key.makeup = join(key.makeup, items[i].factors[j]->makeup);
        }
    }
    if (count < 0 || count > RW_MAX_TERMS || is_too_large(key.makeup))
        return RW_NO_DIM;

    rw_terms *terms = rw_map_find(&dims->polynomials, key.hash, same_terms, &key);
    if (!terms) {
        rw_arena *arena = &dims->model->arena;
        key.items = rw_arena_copy(arena, items, (size_t)count, sizeof *items);
        key.memo = RW_NEW(arena, rw_memo);
        key.memo->learned = RW_ANY_INTEGER;
        terms = rw_arena_copy(arena, &key, 1, sizeof key);
        rw_map_add(&dims->polynomials, arena, key.hash, terms);
    }
    return (rw_dim){offset, terms};
}

rw_dim rw_term_dim(rw_dims *dims, const rw_term *term) {
    return intern(dims, term, 1);
}

static rw_atom *new_atom(rw_dims *dims, const rw_atom *like) {
    rw_atom *atom = rw_arena_copy(&dims->model->arena, like, 1, sizeof *like);
    atom->self = rw_term_dim(dims, &(rw_term){.coefficient = 1, .degree = 1, .factors = {atom}});
    return atom;
}

rw_dim rw_symbol(rw_dims *dims, rw_atom_kind kind, const char *name, rw_interval range,
                 bool local) {
    rw_atom symbol = {.name = name, .kind = kind, .serial = ++dims->serial};
    symbol.hash = rw_hash_mix(0, symbol.serial);
    symbol.makeup = (rw_makeup){.weight = 1, .local = local};
    if (kind == RW_ATOM_INPUT)
        symbol.makeup.newest_input = symbol.serial;
    else
        symbol.makeup.newest_unknown = symbol.serial;
    rw_dim dim = new_atom(dims, &symbol)->self;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): one symbol is never too large to intern
    dim.terms->memo->learned = range;
    return dim;
}

static uint64_t hash_dim(uint64_t hash, rw_dim dim) {
    return rw_hash_mix(rw_hash_mix(hash, (uint64_t)dim.offset), dim.terms ? dim.terms->hash : 0);
}

static bool same_compound(const void *item, const void *key) {
    const rw_atom *a = item, *b = key;
    return a->kind == b->kind && rw_dim_same(a->a, b->a) && rw_dim_same(a->b, b->b);
}

rw_atom *rw_compound(rw_dims *dims, rw_atom_kind kind, rw_dim a, rw_dim b) {
    rw_atom key = {.kind = kind, .a = a, .b = b, .hash = hash_dim(hash_dim(kind, a), b)};
    key.makeup = join(rw_dim_makeup(a), rw_dim_makeup(b));
    key.makeup.weight++;
    key.makeup.compounds++;
    if (rw_dim_failed(a) || rw_dim_failed(b) || is_too_large(key.makeup))
        return NULL;
    rw_atom *atom = rw_map_find(&dims->atoms, key.hash, same_compound, &key);
    if (!atom) {
        atom = new_atom(dims, &key);
        rw_map_add(&dims->atoms, &dims->model->arena, key.hash, atom);
    }
    return atom;
}

rw_atom *rw_dim_atom(rw_dim dim) {
    if (!dim.terms || dim.terms->count != 1)
        return NULL;
    rw_atom *atom = dim.terms->items[0].factors[0];
    return rw_dim_same(atom->self, dim) ? atom : NULL;
}

bool rw_dim_simpler(rw_dim a, rw_dim b) {
    rw_makeup first = rw_dim_makeup(a), second = rw_dim_makeup(b);
    if (first.newest_unknown != second.newest_unknown)
        return first.newest_unknown < second.newest_unknown;
    if (first.weight != second.weight)
        return first.weight < second.weight;
    return first.newest_input < second.newest_input;
}

// ---- Terms

rw_term rw_term_without(const rw_term *term, int factor) {
    rw_term rest = {.coefficient = term->coefficient};
    for (int i = 0; i < term->degree; i++)
        if (i != factor)
            rest.factors[rest.degree++] = term->factors[i];
    return rest;
}

// The factors that two terms share, and those that only the first has.
static void split_factors(const rw_term *a, const rw_term *b, rw_term *shared, rw_term *rest) {
    shared->degree = rest->degree = 0;
    for (int i = 0, j = 0; i < a->degree; i++) {
        while (j < b->degree && compare_atoms(b->factors[j], a->factors[i]) < 0)
            j++;
        bool in_both = j < b->degree && b->factors[j] == a->factors[i];
        rw_term *into = in_both ? shared : rest;
        into->factors[into->degree++] = a->factors[i];
        j += in_both;
    }
}

bool rw_term_divide(const rw_term *a, const rw_term *b, rw_term *quotient) {
    if (b->coefficient == 0 || a->coefficient % b->coefficient != 0)
        return false;
    rw_term shared;
    split_factors(a, b, &shared, quotient);
    quotient->coefficient = a->coefficient / b->coefficient;
    return shared.degree == b->degree;
}

static void add_product(rw_sum *sum, const rw_term *a, const rw_term *b) {
    rw_term product = {.coefficient = a->coefficient, .degree = a->degree + b->degree};
    if (product.degree > RW_MAX_DEGREE) {
        sum->count = -1;
        return;
    }
    for (int i = 0, j = 0; i + j < product.degree;) {
        rw_atom **slot = &product.factors[i + j];
        bool from_a =
            j == b->degree || (i < a->degree && compare_atoms(a->factors[i], b->factors[j]) < 0);
        *slot = from_a ? a->factors[i++] : b->factors[j++];
    }
    add_term(sum, &product, b->coefficient);
}

// ---- Polynomials

rw_dim rw_poly_add(rw_dims *dims, rw_dim a, rw_dim b, int64_t factor) {
    if (!b.terms || (!a.terms && factor == 1)) {
        rw_dim result = {.terms = b.terms ? b.terms : a.terms};
        bool overflows = __builtin_mul_overflow(b.offset, factor, &result.offset) ||
                         __builtin_add_overflow(result.offset, a.offset, &result.offset);
        return overflows || (result.terms && result.offset == INT64_MIN) ? RW_NO_DIM : result;
    }
    rw_sum sum;
    start_sum(&sum, a);
    rw_sum_add(&sum, b, factor);
    return intern(dims, sum.items, sum.count);
}

rw_dim rw_poly_multiply(rw_dims *dims, rw_dim a, rw_dim b) {
    if (!a.terms || !b.terms)
        return rw_poly_add(dims, rw_dim_of(0), a.terms ? a : b, a.terms ? b.offset : a.offset);
    rw_sum left, right, product;
    start_sum(&left, a);
    start_sum(&right, b);
    product.count = left.count < 0 || right.count < 0 ? -1 : 0;
    for (int i = 0; i < left.count; i++)
        for (int j = 0; j < right.count; j++)
            add_product(&product, &left.items[i], &right.items[j]);
    return intern(dims, product.items, product.count);
}

rw_dim rw_poly_divide(rw_dims *dims, rw_dim a, rw_dim b) {
    rw_sum rest, divisor, quotient;
    start_sum(&rest, a);
    start_sum(&divisor, b);
    quotient.count = 0;
    while (rest.count > 0 && divisor.count > 0 && quotient.count >= 0) {
        rw_term step;
        if (!rw_term_divide(&rest.items[0], &divisor.items[0], &step))
            break;
        add_term(&quotient, &step, 1);
        step.coefficient = -step.coefficient;
        for (int i = 0; i < divisor.count; i++)
            add_product(&rest, &step, &divisor.items[i]);
    }
    if (rest.count != 0 || divisor.count <= 0)
        return RW_NO_DIM;
    return intern(dims, quotient.items, quotient.count);
}

static int64_t greatest_common_divisor(int64_t a, int64_t b) {
    while (b != 0) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return llabs(a);
}

rw_dim rw_poly_common_factor(rw_dims *dims, rw_dim a, rw_dim b) {
    rw_sum sums[2];
    start_sum(&sums[0], a);
    start_sum(&sums[1], b);
    if (sums[0].count <= 0 || sums[1].count <= 0)
        return rw_dim_of(1);
    rw_term common = sums[0].items[0];
    for (const rw_sum *sum = sums; sum < sums + 2; sum++) {
        for (const rw_term *term = sum->items; term < sum->items + sum->count; term++) {
            rw_term shared, rest;
            split_factors(&common, term, &shared, &rest);
            shared.coefficient = greatest_common_divisor(common.coefficient, term->coefficient);
            common = shared;
        }
    }
    return rw_term_dim(dims, &common);
}
