// Operators that sum over axes: reductions, matrix products and losses.
#include <string.h>

#include "runtime/facts/infer.h"

// ---- Reductions

// Runtimes disagree on what any other number means.
static bool is_0_or_1(const rw_inference *in, const char *flag) {
    int64_t value = rw_attribute_int(in->node, flag, 0);
    return value == 0 || value == 1;
}

static void reduce_axes(rw_inference *in, rw_ints axes) {
    if (!is_0_or_1(in, "keepdims"))
        return;
    rw_list sizes = rw_sizes(in, 0);
    bool keeps = rw_attribute_int(in->node, "keepdims", 1), every = axes.count == RW_ABSENT;
    uint64_t chosen = every ? UINT64_MAX : 0;
    for (int64_t i = 0; i < axes.count; i++) {
        int axis = rw_axis(axes.at[i], sizes.count);
        if (axis < 0)
            return;
        chosen |= (uint64_t)1 << axis;
    }
    if (axes.count == RW_UNKNOWN_COUNT)
        sizes = rw_unknown_sizes(in, keeps ? sizes.count : RW_UNKNOWN_COUNT);
    for (int i = sizes.count - 1; i >= 0; i--) {
        if (chosen >> i & 1 && keeps)
            sizes.at[i] = rw_dim_of(1);
        else if (chosen >> i & 1)
            rw_list_remove(&sizes, i);
    }
    in->y.shape = every && !keeps ? &rw_scalar_shape : rw_shape_of(in, &sizes);
}

static void reduce(rw_inference *in) {
    if (!is_0_or_1(in, "noop_with_empty_axes"))
        return;
    rw_ints axes = rw_parameter_ints(in, "axes", 1);
    if (axes.count == 0)
        axes.count = RW_ABSENT;
    if (axes.count == RW_ABSENT && rw_attribute_int(in->node, "noop_with_empty_axes", 0)) {
        in->y.shape = in->x->shape;
        return;
    }
    reduce_axes(in, axes);
    if (in->node->op->code == RW_OP_ReduceProd && in->x->content_count) {
        rw_list factors = rw_contents(in, 0);
        rw_dim product = rw_product(in, &factors, 0, factors.count);
        rw_set_contents(in, &in->y, &product, 1);
    }
}

static void arg_extreme(rw_inference *in) {
    in->y.type = RW_I64;
    reduce_axes(in, (rw_ints){1, (int64_t[]){rw_attribute_int(in->node, "axis", 0)}});
}

static void determinant(rw_inference *in) {
    rw_list matrices = rw_sizes(in, 0), sizes = rw_list_of(NULL, 0);
    rw_list_append(&sizes, &matrices, 0, matrices.count - 2);
    in->y.shape = rw_shape_of(in, &sizes);
}

static void loss(rw_inference *in) {
    in->y.shape =
        rw_attribute_is(in, "reduction", "none") ? rw_input(in, 1)->shape : &rw_scalar_shape;
    rw_give(in, 1, in->x->type, in->x->shape);
}

// ---- Matrix products

// If the inner size is 0, ONNX Runtime keeps the left batch and never looks at the right one.
static void broadcast_batches(rw_inference *in, rw_list *left, const rw_list *right, rw_dim inner) {
    if (right->count == 0 || right->count > left->count || rw_dim_range(inner).low >= 1) {
        rw_broadcast_into(in, left, right);
        return;
    }
    for (int i = 1; i <= right->count; i++) {
        rw_dim *size = &left->at[left->count - i], both;
        if (!rw_dim_broadcast(in->dims, *size, right->at[right->count - i], &both) ||
            rw_dim_equal(in->dims, both, *size) != RW_TRUE)
            *size = rw_unknown_size(in);
    }
}

// A vector stands for a matrix, whose added axis is left out of the result.
static void multiply_matrices(rw_inference *in, const rw_list *a, const rw_list *b) {
    if (a->count < 1 || b->count < 1)
        return;
    int a_batch = a->count > 1 ? a->count - 2 : 0, b_batch = b->count > 1 ? b->count - 2 : 0;
    rw_require_equal(in, a->at[a->count - 1], b->at[b_batch]);
    rw_list sizes = rw_list_of(a->at, a_batch), other = rw_list_of(b->at, b_batch);
    broadcast_batches(in, &sizes, &other, b->at[b_batch]);
    rw_list_append(&sizes, a, a_batch, a->count - 1);
    rw_list_append(&sizes, b, b_batch + 1, b->count);
    in->y.shape = rw_shape_of(in, &sizes);
}

static void multiply_operands(rw_inference *in, size_t second) {
    rw_list a = rw_sizes(in, 0), b = rw_sizes(in, second);
    multiply_matrices(in, &a, &b);
}

static void mat_mul(rw_inference *in) {
    if (in->y.type == RW_UNKNOWN)
        in->y.type = rw_input(in, 1)->type;
    multiply_operands(in, 1);
}

static void mat_mul_integer(rw_inference *in) {
    in->y.type = RW_I32;
    multiply_operands(in, 1);
}

static void quantized_mat_mul(rw_inference *in) {
    in->y.type = rw_input(in, 7)->type;
    multiply_operands(in, 3);
}

// If an attribute is set, makes an axis the last but one.
static void move_to_rows(const rw_inference *in, const char *name, rw_list *sizes, int axis) {
    if (sizes->count < 2 || !rw_attribute_int(in->node, name, 0))
        return;
    axis = rw_axis(axis, sizes->count);
    rw_dim size = sizes->at[axis];
    rw_list_remove(sizes, axis);
    rw_list_insert(sizes, sizes->count - 1, size);
}

static void gemm(rw_inference *in) {
    bool any_rank = in->model->opset >= 29;
    rw_list a = rw_rank(in, 0) < 0 && !any_rank ? rw_unknown_sizes(in, 2) : rw_sizes(in, 0);
    rw_list b = rw_rank(in, 1) < 0 ? rw_unknown_sizes(in, 2) : rw_sizes(in, 1);
    if (b.count != 2 || (a.count != 2 && !any_rank))
        return;
    move_to_rows(in, "transA", &a, -1);
    move_to_rows(in, "transB", &b, -1);
    multiply_matrices(in, &a, &b);
}

static void fused_mat_mul(rw_inference *in) {
    rw_list a = rw_sizes(in, 0), b = rw_sizes(in, 1);
    move_to_rows(in, "transBatchA", &a, 0);
    move_to_rows(in, "transBatchB", &b, 0);
    move_to_rows(in, "transA", &a, -1);
    move_to_rows(in, "transB", &b, -1);
    multiply_matrices(in, &a, &b);
}

static void grouped_mat_mul(rw_inference *in) {
    rw_dim columns = rw_size(in, 1, rw_attribute_int(in->node, "transB", 0) ? 1 : 2);
    rw_dim rows = rw_size(in, 0, 0);
    in->y.shape = RW_SHAPE(in, rows, rw_size(in, 2, 1), columns);
}

// ---- Einsum

static const char LETTERS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
enum { LETTER_COUNT = sizeof LETTERS - 1, DOTS = LETTER_COUNT };

typedef struct einsum_term {
    int count, letters;
    int labels[RW_MAX_RANK + 1]; // an index of LETTERS, or DOTS
} einsum_term;

typedef struct einsum_sizes {
    int uses[LETTER_COUNT];
    rw_dim letters[LETTER_COUNT];
    rw_list dots;
} einsum_sizes;

// Returns where the term ends.
static const char *read_term(const char *text, einsum_term *term) {
    term->count = term->letters = 0;
    for (; *text && term->count <= RW_MAX_RANK; text++) {
        const char *letter = strchr(LETTERS, *text);
        if (letter) {
            term->labels[term->count++] = (int)(letter - LETTERS);
            term->letters++;
        } else if (term->count == term->letters && strncmp(text, "...", 3) == 0) {
            term->labels[term->count++] = DOTS;
            text += 2;
        } else if (*text != ' ') {
            break;
        }
    }
    return text;
}

static bool bind_term(rw_inference *in, size_t operand, const einsum_term *term,
                      einsum_sizes *bound) {
    rw_list sizes = rw_sizes(in, operand);
    int spare = sizes.count - term->letters;
    if (spare < 0 || (spare > 0 && term->count == term->letters))
        return false;
    for (int i = 0, axis = 0; i < term->count; i++) {
        int label = term->labels[i];
        if (label == DOTS) {
            rw_list dots = rw_list_of(sizes.at + axis, spare);
            rw_broadcast_into(in, &bound->dots, &dots);
            axis += spare;
            continue;
        }
        rw_dim *size = &bound->letters[label], before = bound->uses[label]++ ? *size : rw_dim_of(1);
        if (!rw_dim_broadcast(in->dims, before, sizes.at[axis++], size))
            return false;
    }
    return true;
}

// Runtimes order capitals and small letters differently, so a mixture gives false.
static bool implicit_term(const einsum_sizes *bound, einsum_term *term) {
    *term = (einsum_term){.count = 1, .labels = {DOTS}};
    for (int label = 0; label < LETTER_COUNT; label++) {
        if (bound->uses[label] != 1)
            continue;
        if (term->count > RW_MAX_RANK ||
            (term->count > 1 && term->labels[1] < LETTER_COUNT / 2 && label >= LETTER_COUNT / 2))
            return false;
        term->labels[term->count++] = label;
    }
    return true;
}

static void einsum(rw_inference *in) {
    const char *text = rw_attribute_string(in->node, "equation", "?");
    einsum_sizes bound = {0};
    einsum_term term;
    in->proves = false; // what ONNX Runtime checks depends on how it orders the work
    for (size_t i = 0; i < in->node->input_count; i++) {
        if (i > 0 && *text++ != ',')
            return;
        text = read_term(text, &term);
        if (!bind_term(in, i, &term, &bound))
            return;
    }
    if (*text ? strncmp(text, "->", 2) != 0 || *read_term(text + 2, &term)
              : !implicit_term(&bound, &term))
        return;
    rw_list sizes = rw_list_of(NULL, 0);
    for (int i = 0; i < term.count; i++) {
        int label = term.labels[i];
        if (label == DOTS)
            rw_list_append(&sizes, &bound.dots, 0, bound.dots.count);
        else
            rw_list_push(&sizes, bound.uses[label] ? bound.letters[label] : rw_unknown_size(in));
    }
    in->y.shape = rw_shape_of(in, &sizes);
}

// clang-format off
rw_inferrer *const rw_reducing_operators[RW_OPCODE_COUNT] = {
    RW_INFER(ReduceL1, reduce), RW_INFER(ReduceL2, reduce), RW_INFER(ReduceLogSum, reduce),
    RW_INFER(ReduceLogSumExp, reduce), RW_INFER(ReduceMax, reduce), RW_INFER(ReduceMean, reduce),
    RW_INFER(ReduceMin, reduce), RW_INFER(ReduceProd, reduce), RW_INFER(ReduceSum, reduce),
    RW_INFER(ReduceSumSquare, reduce), RW_INFER(ArgMax, arg_extreme), RW_INFER(ArgMin, arg_extreme),
    RW_INFER(Det, determinant), RW_INFER(NegativeLogLikelihoodLoss, loss),
    RW_INFER(SoftmaxCrossEntropyLoss, loss), RW_INFER(MatMul, mat_mul),
    RW_INFER(MsGemmFastGelu, mat_mul), RW_INFER(MatMulInteger, mat_mul_integer),
    RW_INFER(QLinearMatMul, quantized_mat_mul), RW_INFER(Gemm, gemm),
    RW_INFER(MsFusedMatMul, fused_mat_mul), RW_INFER(GroupedMatMul, grouped_mat_mul),
    RW_INFER(Einsum, einsum),
};
// clang-format on
