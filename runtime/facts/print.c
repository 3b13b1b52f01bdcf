// Dimensions in .rw notation.
#include <inttypes.h>

#include "runtime/facts/algebra.h"

static void print_sum(rw_text *text, rw_dim dim);

static void print_operand(rw_text *text, rw_dim dim) {
    const rw_atom *atom = rw_dim_atom(dim);
    bool bare = !dim.terms || (atom && atom->kind != RW_ATOM_QUOTIENT);
    rw_text_add(text, bare ? "" : "(");
    print_sum(text, dim);
    rw_text_add(text, bare ? "" : ")");
}

static void print_call(rw_text *text, const char *opening, const rw_atom *atom) {
    rw_text_add(text, opening);
    print_sum(text, atom->a);
    rw_text_add(text, ", ");
    print_sum(text, atom->b);
    rw_text_add(text, ")");
}

static void print_atom(rw_text *text, const rw_atom *atom) {
    switch (atom->kind) {
    case RW_ATOM_INPUT:
    case RW_ATOM_UNKNOWN:
        if (atom->name)
            rw_text_add_name(text, atom->name);
        else
            rw_text_format(text, "_d%" PRIu32, atom->serial);
        break;
    case RW_ATOM_MIN: print_call(text, "min(", atom); break;
    case RW_ATOM_MAX: print_call(text, "max(", atom); break;
    case RW_ATOM_QUOTIENT:
        print_operand(text, atom->a);
        rw_text_add(text, " / ");
        print_operand(text, atom->b);
        break;
    case RW_ATOM_BROADCAST: print_call(text, "broadcast(", atom); break;
    case RW_ATOM_FALLBACK: print_call(text, "first_nonzero(", atom); break;
    }
}

static uint64_t print_sign(rw_text *text, int64_t number, bool first) {
    if (number < 0)
        rw_text_add(text, first ? "-" : " - ");
    else if (!first)
        rw_text_add(text, " + ");
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

static void print_term(rw_text *text, const rw_term *term, bool first) {
    uint64_t magnitude = print_sign(text, term->coefficient, first);
    if (magnitude == 1 && term->degree == 1 && !(first && term->coefficient < 0)) {
        print_atom(text, term->factors[0]);
        return;
    }
    if (magnitude != 1)
        rw_text_format(text, "%" PRIu64 " * ", magnitude);
    for (int i = 0; i < term->degree; i++) {
        rw_text_add(text, i ? " * " : "");
        print_operand(text, term->factors[i]->self);
    }
}

// What is added comes before what is subtracted.
static void print_sum(rw_text *text, rw_dim dim) {
    bool first = true;
    for (int subtracted = 0; dim.terms && subtracted <= 1; subtracted++) {
        for (int i = 0; i < dim.terms->count; i++) {
            if ((dim.terms->items[i].coefficient < 0) == subtracted) {
                print_term(text, &dim.terms->items[i], first);
                first = false;
            }
        }
    }
    if (first || dim.offset != 0)
        rw_text_format(text, "%" PRIu64, print_sign(text, dim.offset, first));
}

void rw_dim_print(rw_text *text, rw_dim dim) {
    print_sum(text, rw_resolve_safely(dim));
}
