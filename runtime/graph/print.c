#include "runtime/graph/print.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_LITERAL = 8 };

void rw_print_float(rw_text *text, double number, rw_type precision) {
    char digits[40] = "nan";
    for (int count = 1; !isnan(number) && count <= 17; count++) {
        snprintf(digits, sizeof digits, "%.*g", count, number);
        double read = strtod(digits, NULL);
        if (precision && precision != RW_F64 ? (float)read == (float)number : read == number)
            break;
    }
    rw_text_format(text, "%s%s", digits, strpbrk(digits, ".en") ? "" : ".0");
}

static void print_word(rw_text *text, const char *word) {
    rw_text_add_printable(text, word);
}

void rw_print_op(rw_text *text, const rw_op *op) {
    if (*op->domain && !op->is_private) {
        print_word(text, op->alias ? op->alias : op->domain);
        rw_text_add(text, ".");
    }
    print_word(text, op->name);
}

void rw_print_name(rw_text *text, const rw_value *value) {
    if (value->name)
        print_word(text, value->name);
    else
        rw_text_format(text, "t%u", value->id);
}

void rw_print_facts(rw_text *text, const rw_facts *facts) {
    rw_text_add(text, rw_type_name(facts->type));
    if (rw_facts_rank(facts) < 0)
        return;
    rw_text_add(text, "[");
    for (int i = 0; i < facts->shape->rank; i++) {
        rw_text_add(text, i ? ", " : "");
        rw_dim_print(text, facts->shape->dims[i]);
    }
    rw_text_add(text, "]");
}

static bool is_literal(const rw_tensor *tensor) {
    return tensor && tensor->storage == RW_IN_MEMORY && tensor->rank <= 1 &&
           tensor->count <= LONGEST_LITERAL &&
           (rw_type_is_float(tensor->type) || rw_type_is_integer(tensor->type) ||
            tensor->type == RW_BOOL);
}

static void print_literal(rw_text *text, const rw_tensor *tensor) {
    rw_text_add(text, tensor->rank ? "[" : "");
    for (size_t i = 0; i < tensor->count; i++) {
        rw_text_add(text, i ? ", " : "");
        if (rw_type_is_float(tensor->type))
            rw_print_float(text, rw_element_float(tensor->type, tensor->data, i), tensor->type);
        else
            rw_text_format(text, "%lld", (long long)rw_element_int(tensor->type, tensor->data, i));
    }
    rw_text_add(text, tensor->rank ? "]" : "");
}

void rw_print_operand(rw_text *text, const rw_value *value) {
    if (is_literal(value->constant)) {
        print_literal(text, value->constant);
        return;
    }
    rw_print_name(text, value);
    rw_text_add(text, value->constant ? ": const " : ": ");
    rw_print_facts(text, &value->facts);
}

static void print_attribute(rw_text *text, const rw_attribute *attribute) {
    print_word(text, attribute->name);
    rw_text_add(text, " = ");
    if (attribute->kind == RW_ATTRIBUTE_INT)
        rw_text_format(text, "%lld", (long long)attribute->integer);
    else if (attribute->kind == RW_ATTRIBUTE_FLOAT)
        rw_print_float(text, attribute->real, RW_F32);
    else if (attribute->kind == RW_ATTRIBUTE_STRING)
        rw_text_add_quoted(text, attribute->string);
    else if (attribute->kind == RW_ATTRIBUTE_INTS)
        print_literal(text, &(rw_tensor){.type = RW_I64,
                                         .rank = 1,
                                         .count = attribute->count,
                                         .data = attribute->integers});
    else
        rw_text_add(text, "_");
}

void rw_print_node(rw_text *text, const rw_node *node) {
    for (size_t i = 0; i < node->output_count; i++) {
        rw_text_add(text, i ? ", " : "");
        if (node->outputs[i])
            rw_print_operand(text, node->outputs[i]);
        else
            rw_text_add(text, "_");
    }
    rw_text_add(text, " = ");
    rw_print_op(text, node->op);
    rw_text_add(text, "(");
    for (size_t i = 0; i < node->input_count; i++) {
        const rw_value *operand = node->inputs[i].value;
        rw_text_add(text, i ? ", " : "");
        if (!operand)
            rw_text_add(text, "none");
        else if (operand->producer)
            rw_print_name(text, operand);
        else
            rw_print_operand(text, operand);
    }
    for (size_t i = 0; i < node->attribute_count; i++) {
        rw_text_add(text, i || node->input_count ? ", " : "");
        print_attribute(text, &node->attributes[i]);
    }
    rw_text_add(text, ")");
}
