// Elementwise arithmetic on the contents of small integer tensors, exactly as ONNX defines it.
#include "runtime/facts/infer.h"

// Arithmetic on sizes is taken not to overflow, as long as its numbers are no larger than this.
static const int64_t MODEST = (int64_t)1 << 32;

bool rw_fits(rw_dim dim, rw_type type) {
    if (type == RW_I64)
        return true;
    rw_interval range = rw_dim_range(dim);
    if (type == RW_U64)
        return range.low >= 0;
    if (type == RW_BOOL)
        return !dim.terms && range.low >= 0 && range.high <= 1;
    if (!rw_type_is_integer(type))
        return false;
    int64_t span = (int64_t)1 << rw_type_bits(type);
    int64_t low = type == RW_I8 || type == RW_I16 || type == RW_I32 ? -span / 2 : 0;
    return range.low >= low && range.high < low + span;
}

static bool is_modest(rw_dim dim) {
    const rw_interval allowed = {-MODEST, MODEST};
    bool modest = rw_interval_holds(allowed, dim.offset);
    for (int i = 0; modest && dim.terms && i < dim.terms->count; i++)
        modest = rw_interval_holds(allowed, dim.terms->items[i].coefficient);
    return modest;
}

static rw_dim unless_huge(rw_dim dim) {
    return !dim.terms || is_modest(dim) ? dim : RW_NO_DIM;
}

static rw_dim verdict(rw_truth truth, rw_truth wanted) {
    return truth == RW_UNPROVED ? RW_NO_DIM : rw_dim_of(truth == wanted);
}

// 1 or -1, whichever makes a product that is not negative; 0 if neither is proved to.
static int64_t sign_of(rw_dim dim) {
    rw_interval range = rw_dim_range(dim);
    return range.low >= 0 ? 1 : range.high <= 0 ? -1 : 0;
}

static rw_dim quotient(rw_inference *in, rw_dim a, rw_dim b, bool towards_zero) {
    if (rw_interval_holds(rw_dim_range(b), 0) || !is_modest(a) || !is_modest(b))
        return RW_NO_DIM;
    int64_t sign = towards_zero ? sign_of(a) * sign_of(b) : 1;
    if (sign == 0)
        return rw_poly_divide(in->dims, a, b);
    return rw_times(in, rw_dim_divide(in->dims, rw_times(in, a, sign), b), sign);
}

static rw_dim remainder_of(rw_inference *in, rw_dim a, rw_dim b) {
    rw_dim whole = quotient(in, a, b, rw_attribute_int(in->node, "fmod", 0) != 0);
    if (rw_dim_failed(whole))
        return whole;
    return rw_dim_subtract(in->dims, a, rw_dim_multiply(in->dims, whole, b));
}

static rw_dim compute_unary(rw_inference *in, rw_dim a) {
    switch (in->node->op->code) {
    case RW_OP_Neg: return rw_times(in, a, -1);
    case RW_OP_Abs: return rw_dim_max(in->dims, a, rw_times(in, a, -1));
    case RW_OP_Not: return rw_dim_of(!a.offset);
    case RW_OP_Min:
    case RW_OP_Max: return a;
    case RW_OP_Cast:
    case RW_OP_CastLike:
        return in->y.type == RW_BOOL ? verdict(rw_dim_equal(in->dims, a, rw_dim_of(0)), RW_FALSE)
                                     : a;
    default: return RW_NO_DIM;
    }
}

rw_dim rw_compute_binary(rw_inference *in, rw_dim a, rw_dim b) {
    rw_dims *dims = in->dims;
    switch (in->node->op->code) {
    case RW_OP_Add: return unless_huge(rw_dim_add(dims, a, b));
    case RW_OP_Sub: return unless_huge(rw_dim_subtract(dims, a, b));
    case RW_OP_Mul: return unless_huge(rw_dim_multiply(dims, a, b));
    case RW_OP_Div: return quotient(in, a, b, true);
    case RW_OP_Mod: return remainder_of(in, a, b);
    case RW_OP_Min: return rw_dim_min(dims, a, b);
    case RW_OP_Max: return rw_dim_max(dims, a, b);
    case RW_OP_Equal: return verdict(rw_dim_equal(dims, a, b), RW_TRUE);
    case RW_OP_Less: return verdict(rw_dim_less(dims, a, b), RW_TRUE);
    case RW_OP_Greater: return verdict(rw_dim_less(dims, b, a), RW_TRUE);
    case RW_OP_LessOrEqual: return verdict(rw_dim_less(dims, b, a), RW_FALSE);
    case RW_OP_GreaterOrEqual: return verdict(rw_dim_less(dims, a, b), RW_FALSE);
    case RW_OP_And: return rw_dim_of(a.offset && b.offset);
    case RW_OP_Or: return rw_dim_of(a.offset || b.offset);
    case RW_OP_Xor: return rw_dim_of(a.offset != b.offset);
    default: return RW_NO_DIM;
    }
}

static rw_dim broadcast_element(const rw_inference *in, size_t operand, int index) {
    const rw_facts *facts = rw_input(in, operand);
    uint32_t at = facts->content_count == 1 ? 0 : (uint32_t)index;
    return at < facts->content_count ? rw_resolve(facts->contents[at]) : RW_NO_DIM;
}

static rw_dim compute(rw_inference *in, int index) {
    const rw_node *node = in->node;
    rw_dim result = broadcast_element(in, 0, index);
    if (rw_dim_failed(result))
        return result;
    if (node->op->code == RW_OP_Where)
        return broadcast_element(in, result.offset ? 1 : 2, index);
    if (node->input_count == 1 || node->op->code == RW_OP_CastLike)
        return compute_unary(in, result);
    for (size_t i = 1; !rw_dim_failed(result) && i < node->input_count; i++) {
        rw_dim next = broadcast_element(in, i, index);
        result = rw_dim_failed(next) ? next : rw_compute_binary(in, result, next);
    }
    return result;
}

void rw_compute_contents(rw_inference *in) {
    int count = in->x->contents ? rw_content_count(&in->y) : -1;
    rw_dim contents[RW_MAX_CONTENTS];
    for (int i = 0; i < count; i++)
        if (rw_dim_failed(contents[i] = compute(in, i)))
            return;
    rw_set_contents(in, &in->y, contents, count);
}
