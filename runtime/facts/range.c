// The range of a polynomial follows from those of its atoms. A range that is learned, or supposed
// for the sake of an argument, narrows them in turn.
#include "runtime/facts/algebra.h"

enum { MAX_SUPPOSED = 24, MAX_OPENED = 4 };

typedef struct supposition {
    int count;
    const rw_terms *terms[MAX_SUPPOSED];
    rw_interval ranges[MAX_SUPPOSED];
} supposition;

// Wherever it is a parameter, a supposition may be NULL.
static rw_interval range_given(rw_dim dim, const supposition *supposed);

static rw_interval term_range(const rw_term *term, const supposition *supposed) {
    rw_interval range = rw_interval_of(term->coefficient);
    for (int i = 0; i < term->degree; i++)
        range = rw_interval_multiply(range, range_given(term->factors[i]->self, supposed));
    return range;
}

// Leaves out the term at `except`.
static rw_interval sum_range(const rw_term *terms, int count, int except,
                             const supposition *supposed) {
    rw_interval range = count < 0 ? RW_ANY_INTEGER : rw_interval_of(0);
    for (int i = 0; i < count; i++)
        if (i != except)
            range = rw_interval_add(range, term_range(&terms[i], supposed));
    return range;
}

// Every compound atom but a quotient equals one of its operands.
static rw_interval choice_range(rw_atom_kind kind, rw_interval a, rw_interval b) {
    if (kind == RW_ATOM_MIN)
        return rw_interval_min(a, b);
    return kind == RW_ATOM_MAX ? rw_interval_max(a, b) : rw_interval_hull(a, b);
}

static rw_interval atom_range(const rw_atom *atom, const supposition *supposed) {
    if (rw_atom_is_symbol(atom))
        return RW_ANY_INTEGER;
    rw_interval a = range_given(atom->a, supposed), b = range_given(atom->b, supposed);
    if (atom->kind == RW_ATOM_QUOTIENT)
        return rw_interval_divide(a, b);
    if (atom->kind == RW_ATOM_BROADCAST && a.low >= 1 && b.low >= 1)
        return rw_interval_max(a, b);
    if (atom->kind == RW_ATOM_FALLBACK && a.low == 0)
        return a.high == 0 ? b : rw_interval_hull((rw_interval){1, a.high}, b);
    return choice_range(atom->kind, a, b);
}

static rw_interval range_of_parts(const rw_terms *terms, const supposition *supposed) {
    const rw_atom *atom = rw_dim_atom((rw_dim){.terms = terms});
    return atom ? atom_range(atom, supposed) : sum_range(terms->items, terms->count, -1, supposed);
}

// The range of `rest + factor * atom`, by opening the atom so that its operands can cancel against
// the rest: n - min(n, 8) and n - n / 2 are not negative.
static rw_interval opened_range(rw_dims *dims, rw_dim rest, int64_t factor, const rw_atom *atom) {
    if (atom->kind == RW_ATOM_QUOTIENT) {
        if (atom->b.terms)
            return RW_ANY_INTEGER;
        rw_dim scaled = rw_poly_add(dims, rw_poly_multiply(dims, rest, atom->b), atom->a, factor);
        rw_interval remainder = {0, atom->b.offset - 1};
        rw_interval dropped = rw_interval_multiply(remainder, rw_interval_of(-factor));
        return rw_interval_unscale(rw_interval_add(rw_range_of(scaled), dropped), atom->b.offset);
    }
    rw_interval a = rw_range_of(rw_poly_add(dims, rest, atom->a, factor));
    rw_interval b = rw_range_of(rw_poly_add(dims, rest, atom->b, factor));
    if (factor > 0)
        return choice_range(atom->kind, a, b);
    return rw_interval_negate(
        choice_range(atom->kind, rw_interval_negate(a), rw_interval_negate(b)));
}

static rw_interval range_by_cases(const rw_terms *terms) {
    rw_interval range = RW_ANY_INTEGER;
    if (terms->count < 2 || terms->makeup.compounds > MAX_OPENED)
        return range;
    for (const rw_term *term = terms->items; term < terms->items + terms->count; term++) {
        const rw_atom *atom = term->factors[0];
        if (term->degree > 1 || rw_atom_is_symbol(atom))
            continue;
        rw_dim rest =
            rw_poly_add(terms->dims, (rw_dim){.terms = terms}, atom->self, -term->coefficient);
        range = rw_interval_meet(range, opened_range(terms->dims, rest, term->coefficient, atom));
    }
    return range;
}

// If a - b is known to be positive, so is a - b + c for any size c.
static rw_interval range_by_relations(const rw_terms *terms) {
    const rw_dims *dims = terms->dims;
    rw_interval range = RW_ANY_INTEGER;
    for (int i = 0; terms->count > 1 && i < dims->relation_count; i++) {
        rw_dim related = rw_resolve((rw_dim){.terms = dims->relations[i]});
        for (int sign = -1; sign <= 1; sign += 2) {
            rw_sum rest;
            rest.count = 0;
            rw_sum_add(&rest, (rw_dim){.terms = terms}, 1);
            rw_sum_add(&rest, related, -sign);
            rw_interval known =
                rw_interval_multiply(dims->relations[i]->memo->learned, rw_interval_of(sign));
            range = rw_interval_meet(
                range, rw_interval_add(known, sum_range(rest.items, rest.count, -1, NULL)));
        }
    }
    return range;
}

static rw_interval proved_range(const rw_terms *terms) {
    rw_dims *dims = terms->dims;
    rw_memo *memo = terms->memo;
    if (memo->range_epoch == dims->epoch)
        return memo->range;
    if (dims->nesting >= RW_MAX_DIM_NESTING)
        return memo->learned;
    // An argument that leads back here finds what has been proved so far.
    memo->range_epoch = dims->epoch;
    memo->range = memo->learned;
    dims->nesting++;
    memo->range = rw_interval_meet(memo->range, range_of_parts(terms, NULL));
    memo->range = rw_interval_meet(memo->range, range_by_cases(terms));
    memo->range = rw_interval_meet(memo->range, range_by_relations(terms));
    dims->nesting--;
    return memo->range;
}

static rw_interval range_given(rw_dim dim, const supposition *supposed) {
    if (!dim.terms)
        return rw_interval_of(dim.offset);
    if (rw_dim_failed(dim))
        return RW_ANY_INTEGER;
    rw_interval range = proved_range(dim.terms);
    if (supposed) {
        range = rw_interval_meet(range, range_of_parts(dim.terms, supposed));
        for (int i = 0; i < supposed->count; i++)
            if (supposed->terms[i] == dim.terms)
                range = rw_interval_meet(range, supposed->ranges[i]);
    }
    return rw_interval_add(range, rw_interval_of(dim.offset));
}

rw_interval rw_range_of(rw_dim dim) {
    return range_given(dim, NULL);
}

bool rw_at_most(rw_dims *dims, rw_dim a, rw_dim b) {
    if (a.terms == b.terms)
        return !rw_dim_failed(a) && a.offset <= b.offset;
    rw_interval first = rw_range_of(a), second = rw_range_of(b);
    if (first.high <= second.low && !rw_is_endless(first.high))
        return true;
    return rw_range_of(rw_poly_add(dims, b, a, -1)).low >= 0;
}

// ---- Narrowing. Without a supposition to add to, what follows is learned for good.

static void narrow(rw_dim dim, rw_interval range, supposition *supposed);

static void narrow_quotient(const rw_atom *atom, rw_interval range, supposition *supposed) {
    rw_interval divisor = range_given(atom->b, supposed);
    if (divisor.low < 0)
        return;
    divisor = rw_interval_meet(divisor, RW_AT_LEAST(1));
    rw_interval next = rw_interval_add(range, rw_interval_of(1));
    rw_interval below = rw_interval_add(rw_interval_multiply(next, divisor), rw_interval_of(-1));
    narrow(atom->a, (rw_interval){rw_interval_multiply(range, divisor).low, below.high}, supposed);
}

// What the range of a compound atom says of one operand, given the range of the other.
static rw_interval operand_range(rw_atom_kind kind, rw_interval range, rw_interval other) {
    switch (kind) {
    case RW_ATOM_MIN: return other.low > range.high ? range : RW_AT_LEAST(range.low);
    case RW_ATOM_MAX: return other.high < range.low ? range : RW_AT_MOST(range.high);
    case RW_ATOM_BROADCAST: return rw_interval_hull(range, rw_interval_of(1));
    default: return RW_ANY_INTEGER;
    }
}

static void narrow_atom(const rw_atom *atom, rw_interval range, supposition *supposed) {
    if (atom->kind == RW_ATOM_QUOTIENT) {
        narrow_quotient(atom, range, supposed);
    } else if (!rw_atom_is_symbol(atom)) {
        narrow(atom->a, operand_range(atom->kind, range, range_given(atom->b, supposed)), supposed);
        narrow(atom->b, operand_range(atom->kind, range, range_given(atom->a, supposed)), supposed);
    }
}

static void narrow_term(const rw_term *term, rw_interval range, supposition *supposed) {
    range = rw_interval_unscale(range, term->coefficient);
    for (int i = 0; i < term->degree; i++) {
        rw_term others = rw_term_without(term, i);
        others.coefficient = 1;
        rw_interval rest = term_range(&others, supposed);
        if (rest.low == 1 && rest.high == 1)
            narrow(term->factors[i]->self, range, supposed);
        else if (range.low >= 0 && (rest.low >= 1 || (rest.low == 0 && range.low >= 1)))
            narrow(term->factors[i]->self, (rw_interval){range.low >= 1, range.high}, supposed);
    }
}

static void remember(const rw_terms *terms, rw_interval range) {
    rw_dims *dims = terms->dims;
    if (dims->epoch >= RW_MAX_LESSONS)
        return;
    bool is_new =
        rw_is_endless(terms->memo->learned.low) && rw_is_endless(terms->memo->learned.high);
    if (is_new && terms->count > 1 && dims->relation_count < RW_MAX_RELATIONS)
        dims->relations[dims->relation_count++] = terms;
    terms->memo->learned = range;
    dims->epoch++;
}

static void narrow(rw_dim dim, rw_interval range, supposition *supposed) {
    const rw_terms *terms = dim.terms;
    if (!terms || rw_dim_failed(dim))
        return;
    rw_interval before = range_given((rw_dim){.terms = terms}, supposed);
    range = rw_interval_add(range, rw_interval_negate(rw_interval_of(dim.offset)));
    range = rw_interval_meet(range, before);
    // A contradiction would prove anything, of a model that no input can run.
    if (range.low > range.high || (range.low == before.low && range.high == before.high))
        return;
    if (!supposed) {
        remember(terms, range);
    } else if (supposed->count < MAX_SUPPOSED) {
        supposed->terms[supposed->count] = terms;
        supposed->ranges[supposed->count++] = range;
    }

    const rw_atom *atom = rw_dim_atom((rw_dim){.terms = terms});
    if (atom)
        narrow_atom(atom, range, supposed);
    for (int i = 0; !atom && i < terms->count; i++) {
        rw_interval rest = sum_range(terms->items, terms->count, i, supposed);
        narrow_term(&terms->items[i], rw_interval_add(range, rw_interval_negate(rest)), supposed);
    }
}

void rw_learn_range(rw_dims *dims, rw_dim dim, rw_interval range) {
    if (dims->epoch < RW_MAX_LESSONS)
        narrow(rw_resolve(dim), range, NULL);
}

// A product is 0 only if one of its factors is.
static bool each_factor_implies_zero(rw_dims *dims, rw_dim a, rw_dim b) {
    if (a.offset != 0 || a.terms->count != 1 || a.terms->items[0].degree == 1)
        return false;
    const rw_term *term = &a.terms->items[0];
    for (int i = 0; i < term->degree; i++)
        if (!rw_implies(dims, term->factors[i]->self, b, 0))
            return false;
    return true;
}

bool rw_implies(rw_dims *dims, rw_dim a, rw_dim b, int64_t number) {
    if (rw_dim_same(a, b) || rw_dim_is(b, number) || !rw_interval_holds(rw_range_of(a), number))
        return true;
    if (!a.terms || !b.terms)
        return false;
    supposition supposed;
    supposed.count = 0;
    narrow(a, rw_interval_of(number), &supposed);
    rw_interval range = range_given(b, &supposed);
    if (range.low >= number && range.high <= number)
        return true;
    return number == 0 &&
           (each_factor_implies_zero(dims, a, b) || !rw_dim_failed(rw_poly_divide(dims, b, a)));
}
