// Numbers and lists as tensors and attributes, and constants as numbers and lists.
#include <math.h>
#include <string.h>

#include "runtime/engine/attempt/build.h"
#include "runtime/facts/facts.h"

static bool store_number(rw_datum datum, rw_type type, void *data, size_t index) {
    int64_t integer = 0;
    if (datum.kind == RW_DATUM_FLOAT && rw_type_is_float(type)) {
        rw_element_set_float(type, data, index, datum.real);
        return isinf(datum.real) || !isinf(rw_element_float(type, data, index));
    }
    if (datum.kind != RW_DATUM_FLOAT)
        rw_datum_integer(datum, &integer);
    else if (fabs(datum.real) < 0x1p63 && datum.real == trunc(datum.real))
        integer = (int64_t)datum.real;
    else
        return false;
    rw_element_set_int(type, data, index, integer);
    if (rw_type_is_float(type))
        return !isinf(rw_element_float(type, data, index));
    return rw_element_int(type, data, index) == integer && (type != RW_U64 || integer >= 0);
}

static rw_value *compute_at_run_time(rw_attempt *self, rw_datum numbers, bool scalar,
                                     rw_type type) {
    rw_dim *dims = RW_ARRAY(&self->model->scratch, rw_dim, numbers.count);
    for (size_t i = 0; i < numbers.count; i++)
        dims[i] = rw_scalar_datum(numbers.items[i]).dim;
    const rw_emitter emitter = {self->root->graph, self, rw_build_for_dims};
    rw_value *value = rw_dims_emit(&emitter, dims, numbers.count, scalar);
    if (!value || type == RW_I64)
        return value;
    const rw_attribute to = {.name = "to", .kind = RW_ATTRIBUTE_INT, .integer = type};
    return rw_build_for_dims(self, "Cast", &value, 1, &to, 1);
}

rw_value *rw_convert_to_tensor(rw_attempt *attempt, rw_datum datum, rw_type type) {
    if (datum.kind == RW_DATUM_TENSOR)
        return datum.value;
    bool scalar = datum.kind != RW_DATUM_LIST;
    rw_datum numbers = scalar ? rw_items_datum(&datum, 1) : datum;
    bool has_floats = false, has_integers = !numbers.count, has_symbols = false;
    for (size_t i = 0; i < numbers.count; i++) {
        rw_datum item = numbers.items[i];
        if (item.kind < RW_DATUM_BOOL || item.kind > RW_DATUM_FLOAT)
            return NULL;
        has_floats |= item.kind == RW_DATUM_FLOAT;
        has_integers |= item.kind == RW_DATUM_INT;
        has_symbols |= item.kind == RW_DATUM_INT && !rw_dim_number(item.dim, &(int64_t){0});
    }
    if (type == RW_UNKNOWN)
        type = has_floats ? RW_F32 : has_integers ? RW_I64 : RW_BOOL;
    if (!rw_type_is_float(type) && !rw_type_is_integer(type) && type != RW_BOOL)
        return NULL;
    if (has_symbols)
        return has_floats ? NULL : compute_at_run_time(attempt, numbers, scalar, type);

    void *data = NULL;
    const rw_tensor *tensor =
        rw_tensor_new(&attempt->model->arena, type, !scalar, &(int64_t){numbers.count}, &data);
    for (size_t i = 0; i < numbers.count; i++)
        if (!store_number(numbers.items[i], type, data, i))
            return NULL;
    return rw_constant(attempt->model, tensor);
}

static bool to_integer(rw_datum datum, int64_t *number) {
    if (datum.kind == RW_DATUM_TYPE)
        *number = datum.type;
    return datum.kind == RW_DATUM_TYPE || rw_datum_integer(datum, number);
}

static bool to_real(rw_datum datum, float *number) {
    double wide = 0;
    if (!rw_datum_real(datum, &wide))
        return false;
    *number = (float)wide;
    return !isinf(*number) == !isinf(wide) && (*number == 0) == (wide == 0);
}

static bool to_string(rw_arena *arena, rw_datum datum, const char **string) {
    if (datum.kind == RW_DATUM_STRING)
        *string = rw_arena_string(arena, datum.string, strlen(datum.string));
    return datum.kind == RW_DATUM_STRING;
}

static bool to_list(rw_model *model, rw_datum datum, rw_attribute *attribute) {
    datum = rw_list_datum(model, datum);
    if (datum.kind != RW_DATUM_LIST)
        return false;
    void *items = rw_arena_take(&model->arena, datum.count, sizeof(int64_t)); // the widest kind
    attribute->count = datum.count;
    attribute->integers = items;
    bool converted = true;
    for (size_t i = 0; converted && i < datum.count; i++) {
        if (attribute->kind == RW_ATTRIBUTE_INTS)
            converted = to_integer(datum.items[i], (int64_t *)items + i);
        else if (attribute->kind == RW_ATTRIBUTE_FLOATS)
            converted = to_real(datum.items[i], (float *)items + i);
        else
            converted = to_string(&model->arena, datum.items[i], (const char **)items + i);
    }
    return converted;
}

bool rw_convert_to_attribute(rw_attempt *attempt, rw_datum datum, rw_param_kind kind,
                             rw_attribute *attribute) {
    attribute->kind = (rw_attribute_kind)(kind - RW_PARAM_INT);
    switch (kind) {
    case RW_PARAM_INT: return to_integer(datum, &attribute->integer);
    case RW_PARAM_FLOAT: return to_real(datum, &attribute->real);
    case RW_PARAM_STRING: return to_string(&attempt->model->arena, datum, &attribute->string);
    case RW_PARAM_TENSOR: {
        const rw_value *value = rw_convert_to_tensor(attempt, datum, RW_UNKNOWN);
        attribute->tensor = value ? value->constant : NULL;
        return attribute->tensor;
    }
    case RW_PARAM_OTHER: // a subgraph has one owner, so it cannot be copied
        if (datum.kind != RW_DATUM_ATTRIBUTE || datum.attribute->kind != RW_ATTRIBUTE_OPAQUE ||
            strcmp(datum.attribute->name, attribute->name) != 0)
            return false;
        *attribute = *datum.attribute;
        return true;
    default: return to_list(attempt->model, datum, attribute);
    }
}
