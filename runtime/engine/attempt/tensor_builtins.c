// The built-in functions that read tensors and element types.
#include <math.h>
#include <string.h>

#include "runtime/engine/attempt/build.h"
#include "runtime/engine/attempt/evaluate.h"

// ---- Element types

// A type's values are, at most, those with this many significant bits, none of them below 2^lowest,
// from `least` to `greatest`.
typedef struct value_range {
    int digits, lowest;
    long double least, greatest;
    enum { INFINITIES = 1, NANS = 2, NEGATIVE_ZERO = 4, ZERO = 8, IEEE = 15 } specials;
} value_range;

#define SIGNED(bits)                                                                               \
    { (bits) - 1, 0, -0x1p##bits##L / 2, 0x1p##bits##L / 2 - 1, ZERO }
#define UNSIGNED(bits)                                                                             \
    { bits, 0, 0, 0x1p##bits##L - 1, ZERO }
#define FLOATING(digits, lowest, greatest, specials)                                               \
    { digits, lowest, -(greatest), greatest, specials }

static const value_range ranges[RW_TYPE_COUNT] = {
    [RW_BOOL] = UNSIGNED(1),
    [RW_I2] = SIGNED(2),
    [RW_I4] = SIGNED(4),
    [RW_I8] = SIGNED(8),
    [RW_I16] = SIGNED(16),
    [RW_I32] = SIGNED(32),
    [RW_I64] = SIGNED(64),
    [RW_U2] = UNSIGNED(2),
    [RW_U4] = UNSIGNED(4),
    [RW_U8] = UNSIGNED(8),
    [RW_U16] = UNSIGNED(16),
    [RW_U32] = UNSIGNED(32),
    [RW_U64] = UNSIGNED(64),
    [RW_F16] = FLOATING(11, -24, 65504, IEEE),
    [RW_BF16] = FLOATING(8, -133, 0x1.fep127, IEEE),
    [RW_F32] = FLOATING(24, -149, 0x1.fffffep127, IEEE),
    [RW_F64] = FLOATING(53, -1074, 0x1.fffffffffffffp1023, IEEE),
    [RW_F8E4M3FN] = FLOATING(4, -9, 448, ZERO | NEGATIVE_ZERO | NANS),
    [RW_F8E4M3FNUZ] = FLOATING(4, -10, 240, ZERO | NANS),
    [RW_F8E5M2] = FLOATING(3, -16, 57344, IEEE),
    [RW_F8E5M2FNUZ] = FLOATING(3, -17, 57344, ZERO | NANS),
    [RW_F6E2M3] = FLOATING(4, -3, 7.5, ZERO | NEGATIVE_ZERO),
    [RW_F6E3M2] = FLOATING(3, -4, 28, ZERO | NEGATIVE_ZERO),
    [RW_F4E2M1] = FLOATING(2, -1, 6, ZERO | NEGATIVE_ZERO),
    [RW_F8E8M0] = {1, -127, 0x1p-127, 0x1p127, NANS},
};

static rw_datum holds_all(rw_datum wide_type, rw_datum type) {
    if (wide_type.kind != RW_DATUM_TYPE || type.kind != RW_DATUM_TYPE)
        return RW_UNKNOWN_DATUM;
    if (wide_type.type == type.type || (wide_type.type == RW_C128 && type.type == RW_C64))
        return rw_bool(true);
    const value_range *wide = &ranges[wide_type.type], *narrow = &ranges[type.type];
    return rw_bool(narrow->digits && wide->digits >= narrow->digits &&
                   wide->lowest <= narrow->lowest && wide->least <= narrow->least &&
                   wide->greatest >= narrow->greatest && !(narrow->specials & ~wide->specials));
}

// ---- Constants, which are read only as far as the answer needs

typedef struct repetition {
    unsigned char *run; // the bytes to be repeated
    size_t run_size, at;
    bool endless; // the first run is repeated to the end, rather than each run once
} repetition;

static bool goes_on_repeating(void *context, const void *bytes, size_t size) {
    repetition *self = context;
    for (const unsigned char *next = bytes; size;) {
        size_t within = self->at % self->run_size, index = self->at / self->run_size;
        size_t count = self->run_size - within < size ? self->run_size - within : size;
        if (self->endless ? index == 0 : index % 2 == 0)
            memcpy(self->run + within, next, count);
        else if (memcmp(self->run + within, next, count) != 0)
            return false;
        self->at += count;
        next += count;
        size -= count;
    }
    return true;
}

static const rw_tensor *readable_constant(rw_datum datum) {
    const rw_tensor *tensor = datum.kind == RW_DATUM_TENSOR ? datum.value->constant : NULL;
    return tensor && tensor->storage != RW_OPAQUE && tensor->count &&
                   rw_type_bits(tensor->type) >= 8
               ? tensor
               : NULL;
}

static bool is_repetitive(rw_model *model, const rw_tensor *tensor, size_t run_length,
                          repetition *state) {
    state->run_size = run_length * rw_type_bits(tensor->type) / 8;
    state->run = rw_arena_take(&model->scratch, state->run_size, 1);
    return rw_tensor_stream(model, tensor, goes_on_repeating, state);
}

static rw_datum uniform(rw_model *model, rw_datum datum) {
    const rw_tensor *tensor = readable_constant(datum);
    repetition state = {.endless = true};
    if (!tensor || !is_repetitive(model, tensor, 1, &state))
        return RW_UNKNOWN_DATUM;
    rw_value first = {.constant =
                          &(rw_tensor){.type = tensor->type, .count = 1, .data = state.run}};
    double number = 0;
    if (!rw_datum_real(rw_tensor_datum(&first), &number))
        return RW_UNKNOWN_DATUM;
    return rw_float(number, rw_type_is_float(tensor->type) ? tensor->type : RW_UNKNOWN);
}

static rw_datum repeats(rw_model *model, rw_datum datum, rw_datum run_length) {
    const rw_tensor *tensor = readable_constant(datum);
    int64_t length = 0;
    if (!tensor || !rw_datum_integer(run_length, &length))
        return RW_UNKNOWN_DATUM;
    return rw_bool(length > 0 && tensor->count % ((size_t)length * 2) == 0 &&
                   is_repetitive(model, tensor, (size_t)length, &(repetition){0}));
}

typedef struct least_so_far {
    rw_type type;
    double magnitude;
} least_so_far;

static bool look_for_less(void *context, const void *bytes, size_t size) {
    least_so_far *least = context;
    for (size_t i = 0, count = size / (rw_type_bits(least->type) / 8); i < count; i++) {
        double magnitude = fabs(rw_element_float(least->type, bytes, i));
        if (magnitude < least->magnitude && magnitude > 0)
            least->magnitude = magnitude;
    }
    return true;
}

static rw_datum least_magnitude(rw_model *model, rw_datum datum) {
    const rw_tensor *tensor = readable_constant(datum);
    if (!tensor || !rw_type_is_float(tensor->type))
        return RW_UNKNOWN_DATUM;
    least_so_far least = {tensor->type, INFINITY};
    rw_tensor_stream(model, tensor, look_for_less, &least);
    return rw_float(least.magnitude, RW_UNKNOWN);
}

// ---- Shapes

static bool is_nonzero(rw_dims *dims, rw_dim dim) {
    return rw_dim_less(dims, rw_dim_of(0), dim) == RW_TRUE;
}

// Tools take a target's only computed size for a -1, which fails where a copied size is 0. So the
// sizes that may be 0 are computed too. Returns whether there was one to compute.
static bool compute_empty_sizes(rw_dims *dims, rw_datum *target, rw_datum wanted) {
    bool any = false;
    for (size_t i = 0; i < wanted.count; i++) {
        rw_dim size = wanted.items[i].dim;
        if (!target[i].dim.terms && !rw_dim_number(size, &(int64_t){0}) &&
            !is_nonzero(dims, size)) {
            target[i] = rw_symbolic(size);
            any = true;
        }
    }
    return any;
}

static rw_datum reshape_target(rw_model *model, rw_datum tensor, rw_datum wanted) {
    if (tensor.kind != RW_DATUM_TENSOR || wanted.kind != RW_DATUM_LIST)
        return RW_UNKNOWN_DATUM;
    rw_dims *dims = model->dims;
    const rw_facts *facts = &tensor.value->facts;
    rw_datum *target = rw_items(model, wanted.count);
    size_t computed = 0, last_computed = 0, maybe_empty = 0;
    bool all_safe = true;
    for (size_t i = 0; i < wanted.count; i++) {
        if (wanted.items[i].kind != RW_DATUM_INT)
            return RW_UNKNOWN_DATUM;
        rw_dim size = wanted.items[i].dim;
        const rw_dim *copied = (int)i < rw_facts_rank(facts) ? &facts->shape->dims[i] : NULL;
        int64_t number = 0;
        bool nonzero = is_nonzero(dims, size);
        maybe_empty += !nonzero;
        target[i] = rw_symbolic(size);
        if (nonzero && rw_dim_number(size, &number))
            continue;
        if (copied && rw_dim_equal(dims, size, *copied) == RW_TRUE) {
            target[i] = rw_int(0);
            continue;
        }
        computed++;
        last_computed = i;
        all_safe &= nonzero || (copied && rw_dim_zero_implies(dims, size, *copied));
    }
    // A -1 is undefined when any other size is 0.
    if (computed == 1 && maybe_empty == !is_nonzero(dims, target[last_computed].dim))
        target[last_computed] = rw_int(-1);
    else if (!all_safe || (computed == 1 && target[last_computed].dim.terms &&
                           !compute_empty_sizes(dims, target, wanted)))
        return RW_UNKNOWN_DATUM;
    return rw_items_datum(target, wanted.count);
}

static rw_datum contents(rw_model *model, rw_datum tensor) {
    if (tensor.kind != RW_DATUM_TENSOR || rw_facts_rank(&tensor.value->facts) != 0)
        return rw_list_datum(model, tensor);
    rw_datum *item = rw_items(model, 1);
    *item = rw_scalar_datum(tensor);
    return item->kind == RW_DATUM_INT ? rw_items_datum(item, 1) : RW_UNKNOWN_DATUM;
}

static rw_datum made_by(rw_model *model, const rw_value *value) {
    const rw_op *op = value->producer ? value->producer->op : NULL;
    if (op && *op->domain)
        return rw_string(rw_arena_format(&model->scratch, "%s.%s", op->domain, op->name));
    return rw_string(op ? op->name : "");
}

rw_datum rw_tensor_builtin_apply(rw_attempt *attempt, rw_builtin builtin,
                                 const rw_datum *arguments) {
    rw_model *model = attempt->model;
    rw_datum first = arguments[0];
    rw_value *value = first.kind == RW_DATUM_TENSOR ? first.value : NULL;
    switch (builtin) {
    case RW_BUILTIN_TYPE: return rw_type_datum(value ? value->facts.type : first.precision);
    case RW_BUILTIN_SHAPE: return rw_shape_datum(model, first);
    case RW_BUILTIN_CONTENTS: return contents(model, first);
    case RW_BUILTIN_UNIFORM: return uniform(model, first);
    case RW_BUILTIN_REPEATS: return repeats(model, first, arguments[1]);
    case RW_BUILTIN_LEAST_MAGNITUDE: return least_magnitude(model, first);
    case RW_BUILTIN_HOLDS_ALL: return holds_all(first, arguments[1]);
    case RW_BUILTIN_RESHAPE_TARGET: return reshape_target(model, first, arguments[1]);
    case RW_BUILTIN_ZERO_SIGN_MATTERS:
        return value ? rw_bool(rw_zero_sign_matters(model, value)) : RW_UNKNOWN_DATUM;
    case RW_BUILTIN_MADE_BY: return value ? made_by(model, value) : RW_UNKNOWN_DATUM;
    case RW_BUILTIN_NEAREST:
        return value && arguments[1].kind == RW_DATUM_STRING
                   ? rw_tensor_datum(rw_nearest(model, value, arguments[1].string))
                   : RW_UNKNOWN_DATUM;
    case RW_BUILTIN_BORDER:
        if (!value || arguments[1].kind != RW_DATUM_LIST)
            return RW_UNKNOWN_DATUM;
        rw_editor_watch_all(attempt->editor, attempt->root);
        return rw_border(model, value, arguments[1]);
    case RW_BUILTIN_RANK:
        return value && rw_facts_rank(&value->facts) >= 0 ? rw_int(value->facts.shape->rank)
                                                          : RW_UNKNOWN_DATUM;
    case RW_BUILTIN_USERS:
        if (!value)
            return RW_UNKNOWN_DATUM;
        value->watched = true;
        return rw_int(value->use_count);
    case RW_BUILTIN_TENSOR:
        value = arguments[1].kind == RW_DATUM_TYPE
                    ? rw_convert_to_tensor(attempt, first, arguments[1].type)
                    : NULL;
        return value && value->facts.type == arguments[1].type ? rw_tensor_datum(value)
                                                               : RW_UNKNOWN_DATUM;
    default:
        rw_fail(&model->trap, RW_ERROR_RULES, "the pack \"%s\" needs a newer Rewire",
                attempt->tables->name);
    }
}
