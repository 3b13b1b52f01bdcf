// An equation is learned by solving it for one atom, which the solution replaces from then on.
#include "runtime/facts/algebra.h"

static bool mentions(rw_dim dim, const rw_atom *wanted) {
    for (int i = 0; dim.terms && i < dim.terms->count; i++) {
        const rw_term *term = &dim.terms->items[i];
        for (int j = 0; j < term->degree; j++) {
            const rw_atom *atom = term->factors[j];
            if (atom == wanted || mentions(atom->a, wanted) || mentions(atom->b, wanted))
                return true;
        }
    }
    return false;
}

static bool is_plain_sum(rw_dim dim) {
    bool plain = dim.offset >= 0;
    for (int i = 0; plain && dim.terms && i < dim.terms->count; i++) {
        const rw_term *term = &dim.terms->items[i];
        plain = term->coefficient > 0 && term->factors[term->degree - 1]->kind == RW_ATOM_INPUT;
    }
    return plain;
}

// `total` gives way to `past + sequence`, but `past` never to `total - sequence`.
static bool may_replace(const rw_atom *atom, rw_dim solution) {
    if (rw_dim_failed(solution) || atom->replaced || mentions(solution, atom))
        return false;
    if (atom->kind == RW_ATOM_INPUT)
        return is_plain_sum(solution);
    return rw_dim_simpler(solution, atom->self);
}

// The value of one factor of one term that makes `zero` 0.
static rw_dim solve(rw_dims *dims, rw_dim zero, const rw_term *term, int factor) {
    rw_term others = rw_term_without(term, factor);
    rw_dim divisor = rw_term_dim(dims, &others);
    if (rw_interval_holds(rw_range_of(divisor), 0))
        return RW_NO_DIM;
    return rw_poly_divide(dims, rw_poly_add(dims, rw_term_dim(dims, term), zero, -1), divisor);
}

// What was known of the atom is first passed on, as it is about to be lost from sight.
static void replace(rw_dims *dims, rw_atom *atom, rw_dim solution) {
    rw_learn_range(dims, atom->self, rw_range_of(solution));
    rw_learn_range(dims, solution, rw_range_of(atom->self));
    if (atom->kind == RW_ATOM_MIN || atom->kind == RW_ATOM_MAX) {
        rw_interval excess = atom->kind == RW_ATOM_MIN ? RW_AT_LEAST(0) : RW_AT_MOST(0);
        rw_learn_range(dims, rw_poly_add(dims, atom->a, solution, -1), excess);
        rw_learn_range(dims, rw_poly_add(dims, atom->b, solution, -1), excess);
    }
    atom->replaced = true;
    atom->replacement = solution;
    dims->epoch++;
}

void rw_learn_equal(rw_dims *dims, rw_dim a, rw_dim b) {
    if (a.terms == b.terms || dims->epoch >= RW_MAX_LESSONS)
        return;
    rw_dim zero = rw_resolve(rw_poly_add(dims, a, b, -1)), best_solution = RW_NO_DIM;
    if (!zero.terms || !rw_interval_holds(rw_range_of(zero), 0))
        return;
    rw_atom *best = NULL;
    for (int i = 0; i < zero.terms->count; i++) {
        const rw_term *term = &zero.terms->items[i];
        for (int j = 0; j < term->degree; j++) {
            rw_atom *atom = term->factors[j];
            rw_dim solution = solve(dims, zero, term, j);
            if (may_replace(atom, solution) && (!best || rw_dim_simpler(best->self, atom->self))) {
                best = atom;
                best_solution = solution;
            }
        }
    }
    if (best)
        replace(dims, best, best_solution);
    else
        rw_learn_range(dims, zero, rw_interval_of(0));
}

void rw_learn_divisible(rw_dims *dims, rw_dim a, rw_dim b) {
    a = rw_resolve(a);
    b = rw_resolve(b);
    rw_dim quotient = rw_simplify(dims, RW_ATOM_QUOTIENT, a, b);
    rw_dim remainder = rw_poly_add(dims, a, rw_poly_multiply(dims, quotient, b), -1);
    for (int i = 0; quotient.terms && i < quotient.terms->count; i++) {
        rw_atom *atom = quotient.terms->items[i].factors[0];
        if (atom->kind != RW_ATOM_QUOTIENT || atom->exact || dims->epoch >= RW_MAX_LESSONS)
            continue;
        // Simplifying may have scaled the division, and with it the remainder.
        rw_dim own = rw_poly_add(dims, atom->a, rw_poly_multiply(dims, atom->self, atom->b), -1);
        rw_dim scaled = rw_poly_multiply(dims, own, rw_poly_divide(dims, b, atom->b));
        if (!rw_dim_failed(scaled) && rw_dim_same(scaled, remainder)) {
            atom->exact = true;
            dims->epoch++;
        }
    }
}

uint32_t rw_dims_lessons(const rw_dims *dims) {
    return dims->epoch;
}
