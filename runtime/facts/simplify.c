// Canonical forms. A stored dimension may be older than what is known, so it is rebuilt from its
// symbols, at most once in each epoch.
#include "runtime/facts/algebra.h"

static rw_dim intern_atom(rw_dims *dims, rw_atom_kind kind, rw_dim a, rw_dim b) {
    const rw_atom *atom = rw_compound(dims, kind, a, b);
    if (!atom)
        return RW_NO_DIM;
    return atom->replaced ? rw_resolve(atom->replacement) : atom->self;
}

static void order_operands(rw_dim *a, rw_dim *b) {
    bool ordered = a->terms == b->terms
                       ? a->offset <= b->offset
                       : !b->terms || (a->terms && a->terms->hash < b->terms->hash);
    if (!ordered) {
        rw_dim first = *b;
        *b = *a;
        *a = first;
    }
}

static rw_dim simplify_extreme(rw_dims *dims, rw_atom_kind kind, rw_dim a, rw_dim b) {
    if (rw_at_most(dims, a, b))
        return kind == RW_ATOM_MIN ? a : b;
    if (rw_at_most(dims, b, a))
        return kind == RW_ATOM_MIN ? b : a;
    // min(n + 1, 5) and min(n, 4) + 1 get one form.
    order_operands(&a, &b);
    rw_dim shift = rw_dim_of(a.offset);
    rw_dim atom =
        intern_atom(dims, kind, rw_poly_add(dims, a, shift, -1), rw_poly_add(dims, b, shift, -1));
    return rw_poly_add(dims, atom, shift, 1);
}

// Whether sizes that broadcast give `a`. They give `b` only if `a` is 1.
static bool absorbs(rw_dims *dims, rw_dim a, rw_dim b) {
    return rw_implies(dims, a, b, 1) || (rw_range_of(b).low >= 1 && rw_at_most(dims, b, a));
}

static rw_dim simplify_broadcast(rw_dims *dims, rw_dim a, rw_dim b) {
    order_operands(&a, &b);
    bool gives_a = absorbs(dims, a, b), gives_b = absorbs(dims, b, a);
    if (gives_a || gives_b)
        return gives_a && !(gives_b && rw_dim_simpler(b, a)) ? a : b;
    return intern_atom(dims, RW_ATOM_BROADCAST, a, b);
}

static rw_dim simplify_fallback(rw_dims *dims, rw_dim a, rw_dim b) {
    if (rw_implies(dims, a, b, 0))
        return a;
    return rw_dim_is(a, 0) ? b : intern_atom(dims, RW_ATOM_FALLBACK, a, b);
}

// For a divisor above 1 that shares no factor with the terms of `a`.
static rw_dim divide_by_number(rw_dims *dims, rw_dim a, int64_t divisor) {
    rw_dim whole = rw_dim_of(rw_floor_divide(a.offset, divisor));
    for (int i = 0; i < a.terms->count; i++) {
        rw_term part;
        if (rw_term_divide(&a.terms->items[i], &(rw_term){.coefficient = divisor}, &part))
            whole = rw_poly_add(dims, whole, rw_term_dim(dims, &part), 1);
    }
    rw_dim rest = rw_poly_add(dims, a, whole, -divisor), below = rw_dim_of(divisor);
    const rw_atom *inner = rw_dim_atom((rw_dim){.terms = rest.terms});
    if (!inner || inner->kind != RW_ATOM_QUOTIENT || inner->b.terms)
        return rw_poly_add(dims, whole, intern_atom(dims, RW_ATOM_QUOTIENT, rest, below), 1);

    // (n / c + r) / d is (n + r * c) / (c * d), which keeps a stack of strides flat.
    rest = rw_poly_add(dims, inner->a, inner->b, rest.offset);
    below = rw_poly_multiply(dims, inner->b, below);
    return rw_poly_add(dims, whole, rw_simplify(dims, RW_ATOM_QUOTIENT, rest, below), 1);
}

static rw_dim simplify_quotient(rw_dims *dims, rw_dim a, rw_dim b) {
    if (rw_dim_is(b, 0))
        return RW_NO_DIM;
    if (!b.terms && b.offset < 0)
        return rw_simplify(dims, RW_ATOM_QUOTIENT, rw_poly_add(dims, rw_dim_of(0), a, -1),
                           rw_poly_add(dims, rw_dim_of(0), b, -1));
    if (!a.terms && !b.terms)
        return rw_dim_of(rw_floor_divide(a.offset, b.offset));
    rw_dim exact = rw_poly_divide(dims, a, b);
    if (!rw_dim_failed(exact))
        return exact;
    if (!b.terms) {
        // What is left of the offset after the common factor cannot change the result.
        rw_dim common = rw_poly_common_factor(dims, (rw_dim){.terms = a.terms}, b);
        if (common.offset == 1)
            return divide_by_number(dims, a, b.offset);
        a = rw_poly_add(dims, (rw_dim){.terms = a.terms},
                        rw_dim_of(rw_floor_divide(a.offset, common.offset)), common.offset);
    }
    rw_dim common = rw_poly_common_factor(dims, a, b);
    if (rw_dim_is(common, 1))
        return intern_atom(dims, RW_ATOM_QUOTIENT, a, b);
    return rw_simplify(dims, RW_ATOM_QUOTIENT, rw_poly_divide(dims, a, common),
                       rw_poly_divide(dims, b, common));
}

rw_dim rw_simplify(rw_dims *dims, rw_atom_kind kind, rw_dim a, rw_dim b) {
    if (rw_dim_failed(a) || rw_dim_failed(b))
        return RW_NO_DIM;
    switch (kind) {
    case RW_ATOM_BROADCAST: return simplify_broadcast(dims, a, b);
    case RW_ATOM_FALLBACK: return simplify_fallback(dims, a, b);
    case RW_ATOM_QUOTIENT: return simplify_quotient(dims, a, b);
    default: return simplify_extreme(dims, kind, a, b);
    }
}

static rw_dim resolve_atom(rw_dims *dims, const rw_atom *atom) {
    if (atom->replaced)
        return rw_resolve(atom->replacement);
    rw_dim dim = atom->self;
    if (!rw_atom_is_symbol(atom))
        dim = rw_simplify(dims, atom->kind, rw_resolve(atom->a), rw_resolve(atom->b));
    if (!rw_dim_same(dim, atom->self))
        return dim;
    rw_interval range = rw_range_of(dim);
    bool fixed = range.low == range.high && range.low != RW_ENDLESS && range.low != -RW_ENDLESS;
    return fixed ? rw_dim_of(range.low) : dim;
}

// 4 * (n / 4) is n, if the division is exact.
static rw_dim cancel_quotient(rw_dims *dims, const rw_term *term) {
    for (int i = 0; i < term->degree; i++) {
        const rw_atom *atom = term->factors[i];
        if (!atom->exact)
            continue;
        rw_term rest = rw_term_without(term, i);
        rw_dim times = rw_poly_divide(dims, rw_term_dim(dims, &rest), atom->b);
        if (!rw_dim_failed(times))
            return rw_poly_multiply(dims, times, atom->a);
    }
    return RW_NO_DIM;
}

static rw_dim resolve_term(rw_dims *dims, const rw_term *term) {
    rw_dim product = cancel_quotient(dims, term);
    if (!rw_dim_failed(product))
        return product;
    product = rw_dim_of(term->coefficient);
    for (int i = 0; i < term->degree; i++)
        product = rw_poly_multiply(dims, product, rw_resolve(term->factors[i]->self));
    return product;
}

static void refresh(const rw_terms *terms) {
    rw_dims *dims = terms->dims;
    rw_dim self = {.terms = terms}, result = rw_dim_of(0);
    // A cycle of lessons that leads back here finds the polynomial as it is.
    terms->memo->resolved = self;
    terms->memo->resolved_epoch = dims->epoch;
    dims->nesting++;
    const rw_atom *atom = rw_dim_atom(self);
    if (atom)
        result = resolve_atom(dims, atom);
    for (int i = 0; !atom && i < terms->count; i++)
        result = rw_poly_add(dims, result, resolve_term(dims, &terms->items[i]), 1);
    if (!rw_dim_failed(result))
        terms->memo->resolved = rw_resolve(result);
    dims->nesting--;
}

rw_dim rw_resolve_symbolic(rw_dim dim) {
    const rw_terms *terms = dim.terms;
    if (rw_dim_failed(dim))
        return dim;
    if (terms->memo->resolved_epoch != terms->dims->epoch) {
        if (terms->dims->nesting >= RW_MAX_DIM_NESTING)
            return dim;
        refresh(terms);
    }
    rw_dim result = terms->memo->resolved;
    if (__builtin_add_overflow(result.offset, dim.offset, &result.offset) ||
        result.offset == INT64_MIN)
        return dim;
    return result;
}
