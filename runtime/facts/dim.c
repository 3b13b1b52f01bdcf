// Arithmetic and verdicts on dimensions of any age.
#include "runtime/facts/algebra.h"

rw_dims *rw_dims_new(rw_model *model) {
    rw_dims *dims = RW_NEW(&model->arena, rw_dims);
    dims->model = model;
    dims->epoch = 1;
    return dims;
}

static void refresh_safely(const rw_terms *terms) {
    rw_dims *dims = terms->dims;
    rw_trap *trap = &dims->model->trap;
    const rw_trap outer = *trap;
    const int nesting = dims->nesting;
    if (!(RW_CAUGHT(trap, NULL)))
        rw_resolve((rw_dim){.terms = terms});
    dims->nesting = nesting;
    *trap = outer;
}

rw_dim rw_resolve_safely(rw_dim dim) {
    if (dim.terms && dim.terms->memo->resolved_epoch != dim.terms->dims->epoch)
        refresh_safely(dim.terms);
    return rw_resolve(dim);
}

const char *rw_dim_name(rw_dim dim) {
    const rw_atom *atom = rw_dim_atom(rw_resolve_safely(dim));
    return atom && atom->kind == RW_ATOM_INPUT ? atom->name : NULL;
}

bool rw_dim_number(rw_dim dim, int64_t *number) {
    if (dim.terms)
        dim = rw_resolve_safely(dim);
    if (!dim.terms)
        *number = dim.offset;
    return !dim.terms;
}

rw_interval rw_dim_range(rw_dim dim) {
    return rw_range_of(rw_resolve(dim));
}

static rw_dim finish(rw_dims *dims, rw_dim result) {
    if (rw_dim_failed(result))
        return rw_symbol(dims, RW_ATOM_UNKNOWN, NULL, RW_ANY_INTEGER, true);
    return rw_resolve(result);
}

static rw_dim compound(rw_dims *dims, rw_atom_kind kind, rw_dim a, rw_dim b) {
    return finish(dims, rw_simplify(dims, kind, rw_resolve(a), rw_resolve(b)));
}

rw_dim rw_dim_add(rw_dims *dims, rw_dim a, rw_dim b) {
    return finish(dims, rw_poly_add(dims, rw_resolve(a), rw_resolve(b), 1));
}

rw_dim rw_dim_subtract(rw_dims *dims, rw_dim a, rw_dim b) {
    return finish(dims, rw_poly_add(dims, rw_resolve(a), rw_resolve(b), -1));
}

rw_dim rw_dim_multiply(rw_dims *dims, rw_dim a, rw_dim b) {
    return finish(dims, rw_poly_multiply(dims, rw_resolve(a), rw_resolve(b)));
}

rw_dim rw_dim_divide(rw_dims *dims, rw_dim a, rw_dim b) {
    return compound(dims, RW_ATOM_QUOTIENT, a, b);
}

rw_dim rw_dim_min(rw_dims *dims, rw_dim a, rw_dim b) {
    return compound(dims, RW_ATOM_MIN, a, b);
}

rw_dim rw_dim_max(rw_dims *dims, rw_dim a, rw_dim b) {
    return compound(dims, RW_ATOM_MAX, a, b);
}

rw_dim rw_dim_fallback(rw_dims *dims, rw_dim a, rw_dim b) {
    return compound(dims, RW_ATOM_FALLBACK, a, b);
}

bool rw_dim_broadcast(rw_dims *dims, rw_dim a, rw_dim b, rw_dim *result) {
    a = rw_resolve(a);
    b = rw_resolve(b);
    if (rw_dim_same(a, b) || rw_dim_is(a, 1) || rw_dim_is(b, 1)) {
        *result = rw_dim_is(a, 1) ? b : a;
        return true;
    }
    if (!rw_interval_holds(rw_range_of(a), 1) && !rw_interval_holds(rw_range_of(b), 1) &&
        rw_dim_equal(dims, a, b) == RW_FALSE)
        return false;
    *result = compound(dims, RW_ATOM_BROADCAST, a, b);
    return true;
}

rw_truth rw_dim_equal(rw_dims *dims, rw_dim a, rw_dim b) {
    if (a.terms != b.terms) {
        a = rw_resolve(a);
        b = rw_resolve(b);
    }
    if (a.terms == b.terms)
        return a.offset == b.offset ? RW_TRUE : RW_FALSE;
    rw_interval difference = rw_range_of(rw_poly_add(dims, a, b, -1));
    if (difference.low == 0 && difference.high == 0)
        return RW_TRUE;
    return rw_interval_holds(difference, 0) ? RW_UNPROVED : RW_FALSE;
}

rw_truth rw_dim_less(rw_dims *dims, rw_dim a, rw_dim b) {
    a = rw_resolve(a);
    b = rw_resolve(b);
    if (rw_at_most(dims, b, a))
        return RW_FALSE;
    return rw_at_most(dims, rw_poly_add(dims, a, rw_dim_of(1), 1), b) ? RW_TRUE : RW_UNPROVED;
}

rw_truth rw_shape_equal(rw_dims *dims, const rw_shape *a, const rw_shape *b) {
    if (a && a == b)
        return RW_TRUE;
    if (!a || !b || a->rank < 0 || b->rank < 0)
        return RW_UNPROVED;
    rw_truth verdict = a->rank == b->rank ? RW_TRUE : RW_FALSE;
    for (int i = 0; verdict != RW_FALSE && i < a->rank; i++) {
        rw_truth equal = rw_dim_equal(dims, a->dims[i], b->dims[i]);
        if (equal != RW_TRUE)
            verdict = equal;
    }
    return verdict;
}

bool rw_dim_zero_implies(rw_dims *dims, rw_dim a, rw_dim b) {
    return rw_implies(dims, rw_resolve(a), rw_resolve(b), 0);
}
