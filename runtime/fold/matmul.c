// MatMul and Gemm. The sources are viewed as [batch..., ROWS, DEPTH] and [batch..., DEPTH,
// COLUMNS], and a third, if there is one, in the shape of the result. Floats add up as doubles.
#include "runtime/fold/plan.h"

enum { ROWS, DEPTH, COLUMNS, ALPHA, BETA };

static bool add_multiple(rw_type type, rw_lane *restrict sums, rw_lane factor,
                         const rw_lane *restrict terms, size_t count) {
    if (rw_type_is_float(type)) {
        bool finite = true;
        for (size_t i = 0; i < count; i++) {
            sums[i].real += factor.real * terms[i].real;
            finite &= rw_sum_is_agreed(type, sums[i].real);
        }
        return finite;
    }
    for (size_t i = 0; i < count; i++) {
        int64_t product = 0, *sum = &sums[i].integer;
        if (__builtin_mul_overflow(factor.integer, terms[i].integer, &product) ||
            __builtin_add_overflow(*sum, product, sum) || !rw_integer_fits(type, *sum))
            return false;
    }
    return true;
}

// Computes part of a row. Rows are numbered through all batches.
static bool multiply_row(const rw_recipe *recipe, size_t row, size_t column, size_t count,
                         rw_lane *sums) {
    size_t depth = (size_t)recipe->settings[DEPTH], columns = (size_t)recipe->settings[COLUMNS];
    size_t batch = row / (size_t)recipe->settings[ROWS];
    rw_lane factors[RW_BLOCK], terms[RW_BLOCK];
    for (size_t i = 0; i < count; i++)
        sums[i].bits = 0;
    for (size_t k = 0; k < depth; k++) {
        if (k % RW_BLOCK == 0 && !rw_lanes_read(&recipe->sources[0], row * depth + k,
                                                rw_smaller(RW_BLOCK, depth - k), factors))
            return false;
        size_t position = (batch * depth + k) * columns + column;
        if (!rw_lanes_read(&recipe->sources[1], position, count, terms) ||
            !add_multiple(recipe->type, sums, factors[k % RW_BLOCK], terms, count))
            return false;
    }
    return true;
}

static bool mat_mul(const rw_recipe *recipe, size_t first, size_t count, rw_lane *out) {
    size_t columns = (size_t)recipe->settings[COLUMNS];
    for (size_t done = 0, part = 0; done < count; done += part) {
        size_t row = (first + done) / columns, column = (first + done) % columns;
        part = rw_smaller(columns - column, count - done);
        if (!multiply_row(recipe, row, column, part, out + done))
            return false;
    }
    return true;
}

static bool gemm(const rw_recipe *recipe, size_t first, size_t count, rw_lane *out) {
    rw_lane alpha = {.integer = recipe->settings[ALPHA]},
            beta = {.integer = recipe->settings[BETA]};
    if (!mat_mul(recipe, first, count, out))
        return false;
    for (size_t i = 0; i < count; i++)
        out[i].real *= alpha.real;
    if (recipe->source_count < 3 || beta.real == 0)
        return true;
    rw_lane bias[RW_BLOCK];
    rw_lanes_read(&recipe->sources[2], first, count, bias);
    return add_multiple(recipe->type, out, beta, bias, count);
}

static bool plan_product(rw_fold_plan *plan, rw_lane_kernel *kernel) {
    rw_recipe *recipe = &plan->recipe;
    for (size_t i = 0; i < recipe->source_count; i++)
        if (recipe->sources[i].tensor.type != recipe->type || recipe->sources[i].tensor.count == 0)
            return false;
    recipe->lanes = kernel;
    recipe->effort = (uint64_t)recipe->settings[DEPTH];
    recipe->total = false;
    return true;
}

// Views a stack of matrices as broadcast to the batch dimensions, which are all that the result
// has so far. False if it is too large to number its elements.
static bool plan_matrices(rw_fold_plan *plan, const rw_tensor *operand, int64_t rows,
                          int64_t columns) {
    int64_t dims[RW_MAX_RANK];
    for (int i = 0; i < plan->rank; i++)
        dims[i] = plan->dims[i];
    dims[plan->rank] = rows;
    dims[plan->rank + 1] = columns;
    rw_tensor stretched = {.type = operand->type, .rank = plan->rank + 2, .dims = dims};
    rw_fold_source *source = rw_plan_source(plan, operand);
    if (operand->rank == 1 && columns == 1) // a column
        source->view.axes[source->view.rank++] = (rw_fold_axis){1, 0};
    return rw_tensor_measure(&stretched) && rw_plan_stretch(plan, source, dims, stretched.rank);
}

static bool broadcast_batch(rw_fold_plan *plan, const rw_tensor *operand) {
    return operand->rank <= 2 || rw_plan_broadcast(plan, operand->dims, (size_t)operand->rank - 2);
}

bool rw_plan_mat_mul(rw_fold_plan *plan) {
    const rw_tensor *a = rw_plan_operand(plan, 0), *b = rw_plan_operand(plan, 1);
    if (a->rank == 0 || b->rank == 0)
        return false;
    int64_t rows = a->rank > 1 ? a->dims[a->rank - 2] : 1, depth = a->dims[a->rank - 1];
    int64_t columns = b->rank > 1 ? b->dims[b->rank - 1] : 1;
    RW_PLAN_SETTINGS(plan, rows, depth, columns);
    return b->dims[b->rank > 1 ? b->rank - 2 : 0] == depth && broadcast_batch(plan, a) &&
           broadcast_batch(plan, b) && plan_matrices(plan, a, rows, depth) &&
           plan_matrices(plan, b, depth, columns) && rw_plan_append(plan, &rows, a->rank > 1) &&
           rw_plan_append(plan, &columns, b->rank > 1) && plan_product(plan, mat_mul);
}

// NULL if the operand is not a matrix.
static const rw_fold_axis *plan_matrix(rw_fold_plan *plan, size_t operand, const char *transposed) {
    rw_view *view = &rw_plan_source(plan, rw_plan_operand(plan, operand))->view;
    if (view->rank != 2)
        return NULL;
    if (rw_plan_int(plan, transposed, 0)) {
        rw_fold_axis outer = view->axes[0];
        view->axes[0] = view->axes[1];
        view->axes[1] = outer;
    }
    return view->axes;
}

static int64_t coefficient(rw_fold_plan *plan, const char *name) {
    const rw_attribute *attribute = rw_plan_attribute(plan, name, RW_ATTRIBUTE_FLOAT);
    return (rw_lane){.real = attribute ? attribute->real : 1}.integer;
}

bool rw_plan_gemm(rw_fold_plan *plan) {
    const rw_fold_axis *a = plan_matrix(plan, 0, "transA");
    const rw_fold_axis *b = plan_matrix(plan, 1, "transB");
    if (!a || !b || a[1].size != b[0].size)
        return false;
    int64_t alpha = coefficient(plan, "alpha"), beta = coefficient(plan, "beta");
    RW_PLAN_SETTINGS(plan, a[0].size, a[1].size, b[1].size, alpha, beta);
    rw_plan_append(plan, (int64_t[]){a[0].size, b[1].size}, 2);
    const rw_tensor *bias = rw_plan_operand(plan, 2);
    return (!bias || rw_plan_stretch(plan, rw_plan_source(plan, bias), plan->dims, 2)) &&
           plan_product(plan, gemm);
}
