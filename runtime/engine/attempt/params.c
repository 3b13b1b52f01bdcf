// A node's operands and attributes, read through its operator's declaration.
#include <string.h>

#include "runtime/engine/attempt/evaluate.h"
#include "runtime/engine/attempt/params.h"

static const rw_table_param *params_of(const rw_bound_op *op, const rw_table_version *version) {
    return &op->pack->tables->params[version->params.first];
}

static rw_datum read_list(rw_model *model, const rw_attribute *attribute) {
    rw_datum *items = rw_items(model, attribute->count);
    for (size_t i = 0; i < attribute->count; i++) {
        if (attribute->kind == RW_ATTRIBUTE_INTS)
            items[i] = rw_int(attribute->integers[i]);
        else if (attribute->kind == RW_ATTRIBUTE_FLOATS)
            items[i] = rw_float(attribute->reals[i], RW_F32);
        else
            items[i] = rw_string(attribute->strings[i]);
    }
    return rw_items_datum(items, attribute->count);
}

_Static_assert(RW_PARAM_TENSOR - RW_PARAM_INT == RW_ATTRIBUTE_TENSOR - RW_ATTRIBUTE_INT,
               "the kinds of attribute are in the same order in both enums");

static bool is_as_declared(const rw_attribute *attribute, const rw_table_param *param) {
    return param->kind == RW_PARAM_OTHER ? attribute->kind >= RW_ATTRIBUTE_GRAPH
                                         : (int)attribute->kind == param->kind - RW_PARAM_INT;
}

static rw_datum read_attribute(rw_model *model, const rw_attribute *attribute,
                               const rw_table_param *param) {
    if (!attribute)
        return RW_NONE;
    if (!is_as_declared(attribute, param))
        return RW_UNKNOWN_DATUM;
    switch (param->kind) {
    case RW_PARAM_INT: return rw_int(attribute->integer);
    case RW_PARAM_FLOAT: return rw_float(attribute->real, RW_F32);
    case RW_PARAM_STRING: return rw_string(attribute->string);
    case RW_PARAM_TENSOR: return rw_tensor_datum(rw_constant(model, attribute->tensor));
    case RW_PARAM_OTHER: return (rw_datum){.kind = RW_DATUM_ATTRIBUTE, .attribute = attribute};
    default: return read_list(model, attribute);
    }
}

rw_datum rw_param_given(rw_attempt *attempt, rw_datum node, const rw_table_param *param) {
    if (param->kind != RW_PARAM_OPERAND) {
        const char *name = node.op->pack->tables->strings[param->name];
        return read_attribute(attempt->model, rw_node_attribute(node.node, name), param);
    }
    size_t position = (size_t)(param - params_of(node.op, node.op->matching));
    if (!(param->flags & RW_PARAM_VARIADIC))
        return rw_tensor_datum(rw_operand(node.node, position));
    size_t count = node.node->input_count > position ? node.node->input_count - position : 0;
    rw_datum *items = rw_items(attempt->model, count);
    for (size_t i = 0; i < count; i++)
        items[i] = rw_tensor_datum(node.node->inputs[position + i].value);
    return rw_items_datum(items, count);
}

// A parameter that this version lacks behaves as the default of a version that has it.
static const rw_table_param *param_in_any_version(const rw_attempt *attempt, const rw_bound_op *op,
                                                  rw_index key) {
    const rw_table_param *param = rw_param_by_key(op, op->matching, key);
    for (size_t i = op->table->versions.count; !param && i-- > 0;)
        param = rw_param_by_key(op, &attempt->tables->versions[op->table->versions.first + i], key);
    return param;
}

rw_datum rw_param_default(rw_attempt *attempt, const rw_bound_op *op, rw_index key) {
    const rw_table_param *param = param_in_any_version(attempt, op, key);
    if (!param || param->extra == RW_NO_INDEX)
        return RW_NONE;
    rw_datum datum = rw_evaluate(attempt, param->extra);
    double real = 0;
    return param->kind == RW_PARAM_FLOAT && rw_datum_real(datum, &real)
               ? rw_float((float)real, RW_F32)
               : datum;
}

static rw_datum as_axis(rw_datum datum, int rank) {
    int64_t axis = 0;
    if (!rw_datum_integer(datum, &axis) || rank > RW_MAX_RANK ||
        (rank >= 0 && (axis < -rank || axis > rank)))
        return RW_UNKNOWN_DATUM;
    datum = rw_int(axis < 0 && rank > 0 ? axis + rank : axis);
    datum.axis_rank = (int8_t)rank;
    return datum;
}

static rw_datum as_axes(rw_model *model, rw_datum datum, int rank, bool is_set) {
    datum = rw_list_datum(model, datum);
    if (datum.kind != RW_DATUM_LIST)
        return datum;
    rw_datum *items = rw_items(model, datum.count);
    for (size_t i = 0; i < datum.count; i++) {
        items[i] = as_axis(datum.items[i], rank);
        if (items[i].kind != RW_DATUM_INT || (rank >= 0 && items[i].dim.offset == rank))
            return RW_UNKNOWN_DATUM;
    }
    datum = rw_items_datum(items, datum.count);
    if (is_set && datum.count > 1)
        datum = rw_sorted_datum(model, datum);
    datum.is_set = is_set;
    return datum;
}

static int rank_of(const rw_value *value) {
    return value ? rw_facts_rank(&value->facts) : -1;
}

static rw_datum in_role(rw_model *model, const rw_node *node, rw_role role, rw_datum datum) {
    int64_t number = 0;
    switch (role) {
    case RW_ROLE_TYPE:
        if (datum.kind == RW_DATUM_TYPE)
            return datum;
        return rw_datum_integer(datum, &number) && number > 0 && number < RW_TYPE_COUNT
                   ? rw_type_datum((rw_type)number)
                   : RW_UNKNOWN_DATUM;
    case RW_ROLE_INTS: return rw_list_datum(model, datum);
    case RW_ROLE_AXIS: {
        rw_datum axis = as_axis(datum, rank_of(rw_operand(node, 0)));
        // With one scale for the whole tensor, their axis is ignored, and may be any number.
        bool quantizes =
            node->op->code == RW_OP_QuantizeLinear || node->op->code == RW_OP_DequantizeLinear;
        return quantizes && axis.kind != RW_DATUM_INT ? datum : axis;
    }
    case RW_ROLE_AXES:
    case RW_ROLE_AXIS_SET:
        return as_axes(model, datum, rank_of(rw_operand(node, 0)), role == RW_ROLE_AXIS_SET);
    case RW_ROLE_RESULT_AXIS_SET: return as_axes(model, datum, rank_of(rw_result(node, 0)), true);
    default: return datum;
    }
}

static rw_datum implied_default(rw_attempt *attempt, rw_datum node, rw_index key) {
    const rw_table_param *param = param_in_any_version(attempt, node.op, key);
    return param && param->kind == RW_PARAM_INTS
               ? rw_implied_default(attempt->model, node.node,
                                    attempt->tables->strings[param->name])
               : RW_NONE;
}

rw_datum rw_param_read(rw_attempt *attempt, rw_datum node, rw_index key) {
    const rw_table_param *param = rw_param_by_key(node.op, node.op->matching, key);
    rw_datum datum = param ? rw_param_given(attempt, node, param) : RW_NONE;
    if (rw_is_none(datum))
        datum = rw_param_default(attempt, node.op, key);
    if (rw_is_none(datum)) {
        datum = implied_default(attempt, node, key);
        datum.kind = RW_DATUM_NONE;
        return datum;
    }
    if (!param || param->role == RW_ROLE_PLAIN)
        return datum;
    return in_role(attempt->model, node.node, param->role, datum);
}

bool rw_param_is_at_default(rw_attempt *attempt, rw_datum node, const rw_table_param *param,
                            rw_datum *found) {
    *found = rw_param_read(attempt, node, param->key);
    rw_datum usual = rw_param_default(attempt, node.op, param->key);
    if (rw_is_none(usual) && !rw_is_none(*found))
        usual = implied_default(attempt, node, param->key);
    else if (param->role == RW_ROLE_TYPE && !rw_is_none(usual))
        usual = in_role(attempt->model, node.node, RW_ROLE_TYPE, usual);
    return rw_datum_equal(attempt->model, *found, usual, false) == RW_TRUE;
}

const char *rw_param_stray(rw_attempt *attempt, rw_datum node, uint32_t mentioned, bool strict,
                           rw_datum *found) {
    const rw_table_param *params = params_of(node.op, node.op->matching);
    const char *const *strings = attempt->tables->strings;
    size_t count = node.op->matching->params.count, operands = 0;
    if (!strict)
        mentioned = UINT32_MAX;
    *found = RW_UNKNOWN_DATUM;

    bool variadic = false;
    for (; operands < count && params[operands].kind == RW_PARAM_OPERAND; operands++) {
        const rw_table_param *param = &params[operands];
        variadic = param->flags & RW_PARAM_VARIADIC;
        if (!(mentioned >> param->key & 1) && rw_operand(node.node, operands) &&
            !rw_param_is_at_default(attempt, node, param, found))
            return strings[param->name];
    }
    if (node.node->input_count > operands && !variadic)
        return "a further operand";

    for (size_t i = 0; i < node.node->attribute_count; i++) {
        const rw_attribute *attribute = &node.node->attributes[i];
        size_t at = operands;
        while (at < count && strcmp(strings[params[at].name], attribute->name) != 0)
            at++;
        if (at == count || !is_as_declared(attribute, &params[at]) ||
            (!(mentioned >> params[at].key & 1) &&
             !rw_param_is_at_default(attempt, node, &params[at], found)))
            return attribute->name;
    }
    return NULL;
}
