#include "runtime/print/print.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/facts/algebra.h"

enum { LONGEST_LITERAL = 8, LONGEST_ATTRIBUTE = 64, LONGEST_DIM = 96 };

// ---- Numbers

void rw_print_float(rw_text *text, double number, rw_type precision) {
    if (!isfinite(number)) {
        rw_text_add(text, isnan(number) ? "nan" : number < 0 ? "-inf" : "inf");
        return;
    }
    if (number == trunc(number) && fabs(number) < 1e7) {
        rw_text_format(text, "%.0f.0", number);
        return;
    }
    char digits[48];
    for (int count = 1; count <= 17; count++) {
        snprintf(digits, sizeof digits, "%.*g", count, number);
        if (rw_rounded(strtod(digits, NULL), precision) == rw_rounded(number, precision))
            break;
    }
    // The host program's locale chose the decimal point.
    int whole = (int)strspn(digits, "-0123456789");
    const char *rest = digits + whole + strcspn(digits + whole, "0123456789e");
    rw_text_format(text, "%.*s%s%s", whole, digits, *rest == 'e' ? "" : ".", *rest ? rest : "0");
}

// ---- Names and facts

void rw_print_op(rw_text *text, const rw_op *op) {
    if (*op->domain && !op->is_private) {
        rw_text_add_name(text, op->alias ? op->alias : op->domain);
        rw_text_add(text, ".");
    }
    rw_text_add_name(text, op->name);
}

// Without backquotes, the name of an element type means that type.
static void print_word(rw_text *text, const char *word, void otherwise(rw_text *, const char *)) {
    for (rw_type type = RW_UNKNOWN + 1; type < RW_TYPE_COUNT; type++) {
        if (strcmp(word, rw_type_name(type)) == 0) {
            rw_text_format(text, "`%s`", word);
            return;
        }
    }
    otherwise(text, word);
}

// In a pattern, a value and a size cannot share a name.
void rw_print_name(rw_text *text, const rw_value *value) {
    const rw_dims *dims = value->graph->model->dims;
    if (value->name && *value->name && !(dims && rw_map_find_named(&dims->names, value->name)))
        print_word(text, value->name, rw_text_add_name);
    else
        rw_text_format(text, "_t%" PRIu32, value->id);
}

// In a pattern, `a + b` needs both names bound elsewhere. In backquotes it is a name, and binds.
static void print_dim_as_pattern(rw_text *text, rw_dim dim) {
    char buffer[LONGEST_DIM];
    rw_text spelling = rw_text_over(buffer, sizeof buffer);
    rw_dim_print(&spelling, dim);
    int64_t number = 0;
    if (spelling.length >= sizeof buffer)
        rw_text_add(text, "_");
    else if (rw_dim_number(dim, &number) || !strpbrk(buffer, " (-") ||
             (buffer[0] == '`' && strchr(buffer + 1, '`') == buffer + spelling.length - 1))
        print_word(text, buffer, rw_text_add);
    else
        rw_text_add_name(text, buffer);
}

static void print_facts(rw_text *text, const rw_facts *facts, void print_dim(rw_text *, rw_dim)) {
    bool ranked = rw_facts_rank(facts) >= 0;
    if (facts->type || !ranked)
        rw_text_add(text, rw_type_name(facts->type));
    if (!ranked)
        return;
    rw_text_add(text, "[");
    for (int i = 0; i < facts->shape->rank; i++) {
        rw_text_add(text, i ? ", " : "");
        print_dim(text, facts->shape->dims[i]);
    }
    rw_text_add(text, "]");
}

void rw_print_facts(rw_text *text, const rw_facts *facts) {
    print_facts(text, facts, rw_dim_print);
}

// ---- Values

// No literal matches a NaN, or a u64 past the largest i64.
bool rw_is_literal(const rw_tensor *tensor, size_t longest) {
    if (!tensor || tensor->storage != RW_IN_MEMORY || tensor->rank > 1 || tensor->count > longest)
        return false;
    bool is_float = rw_type_is_float(tensor->type);
    for (size_t i = 0; i < tensor->count; i++)
        if (is_float ? isnan(rw_element_float(tensor->type, tensor->data, i))
                     : tensor->type == RW_U64 && rw_element_int(RW_U64, tensor->data, i) < 0)
            return false;
    return is_float || rw_type_is_integer(tensor->type) || tensor->type == RW_BOOL;
}

void rw_print_literal(rw_text *text, const rw_tensor *tensor) {
    rw_text_add(text, tensor->rank ? "[" : "");
    for (size_t i = 0; i < tensor->count; i++) {
        rw_text_add(text, i ? ", " : "");
        if (rw_type_is_float(tensor->type))
            rw_print_float(text, rw_element_float(tensor->type, tensor->data, i), tensor->type);
        else if (tensor->type == RW_BOOL)
            rw_text_add(text, rw_element_int(RW_BOOL, tensor->data, i) ? "true" : "false");
        else
            rw_text_format(text, "%" PRId64, rw_element_int(tensor->type, tensor->data, i));
    }
    rw_text_add(text, tensor->rank ? "]" : "");
}

void rw_print_operand(rw_text *text, const rw_value *value) {
    if (rw_is_literal(value->constant, LONGEST_LITERAL)) {
        rw_print_literal(text, value->constant);
        return;
    }
    bool has_facts = value->facts.type || rw_facts_rank(&value->facts) >= 0;
    rw_print_name(text, value);
    rw_text_add(text, value->constant ? ": const" : has_facts ? ":" : "");
    if (has_facts) {
        rw_text_add(text, " ");
        print_facts(text, &value->facts, print_dim_as_pattern);
    }
}

// ---- Nodes

static void print_literal_or_wildcard(rw_text *text, const rw_tensor *tensor) {
    if (rw_is_literal(tensor, LONGEST_ATTRIBUTE))
        rw_print_literal(text, tensor);
    else
        rw_text_add(text, "_");
}

static void print_numbers(rw_text *text, rw_type type, int rank, size_t count, const void *data) {
    print_literal_or_wildcard(
        text, &(rw_tensor){.type = type, .rank = rank, .count = count, .data = data});
}

static void print_strings(rw_text *text, const rw_attribute *attribute) {
    if (attribute->count > LONGEST_ATTRIBUTE) {
        rw_text_add(text, "_");
        return;
    }
    rw_text_add(text, "[");
    for (size_t i = 0; i < attribute->count; i++) {
        rw_text_add(text, i ? ", " : "");
        rw_text_add_quoted(text, attribute->strings[i]);
    }
    rw_text_add(text, "]");
}

static void print_integer(rw_text *text, const rw_op *op, const rw_attribute *attribute) {
    int64_t number = attribute->integer;
    for (size_t i = 0; i < op->type_attributes.count; i++) {
        if (strcmp(op->type_attributes.items[i], attribute->name) == 0) {
            rw_text_add(text, number > 0 && number < RW_TYPE_COUNT ? rw_type_name(number) : "_");
            return;
        }
    }
    rw_text_format(text, "%" PRId64, number);
}

void rw_print_attribute(rw_text *text, const rw_op *op, const rw_attribute *attribute) {
    rw_text_add_name(text, attribute->name);
    rw_text_add(text, " = ");
    switch (attribute->kind) {
    case RW_ATTRIBUTE_INT: print_integer(text, op, attribute); break;
    case RW_ATTRIBUTE_FLOAT: print_numbers(text, RW_F32, 0, 1, &attribute->real); break;
    case RW_ATTRIBUTE_STRING: rw_text_add_quoted(text, attribute->string); break;
    case RW_ATTRIBUTE_INTS:
        print_numbers(text, RW_I64, 1, attribute->count, attribute->integers);
        break;
    case RW_ATTRIBUTE_FLOATS:
        print_numbers(text, RW_F32, 1, attribute->count, attribute->reals);
        break;
    case RW_ATTRIBUTE_STRINGS: print_strings(text, attribute); break;
    case RW_ATTRIBUTE_TENSOR: print_literal_or_wildcard(text, attribute->tensor); break;
    case RW_ATTRIBUTE_GRAPH:
    case RW_ATTRIBUTE_OPAQUE: rw_text_add(text, "_"); break;
    }
}

// An operand such as a Split's sizes is no tensor to a rule, but the numbers in it.
static void print_contents(rw_text *text, const rw_value *value) {
    const rw_facts *facts = &value->facts;
    if (!facts->contents) {
        print_literal_or_wildcard(text, value->constant);
        return;
    }
    rw_text_add(text, facts->shape->rank ? "[" : "");
    for (size_t i = 0; i < facts->content_count; i++) {
        rw_text_add(text, i ? ", " : "");
        print_dim_as_pattern(text, facts->contents[i]);
    }
    rw_text_add(text, facts->shape->rank ? "]" : "");
}

// The language gives a type to one result only.
static void print_results(rw_text *text, const rw_node *node) {
    for (size_t i = 0; i < node->output_count; i++) {
        rw_text_add(text, i ? ", " : "");
        if (!node->outputs[i])
            rw_text_add(text, "_");
        else if (node->output_count == 1)
            rw_print_operand(text, node->outputs[i]);
        else
            rw_print_name(text, node->outputs[i]);
    }
    rw_text_add(text, node->output_count ? " = " : "");
}

bool rw_prints_contents(const rw_node *node, size_t operand) {
    return operand < RW_MAX_PARAMS && node->op->number_operands >> operand & 1;
}

const char *rw_operand_label(const rw_node *node, size_t operand) {
    bool has_label = operand && operand < node->op->operand_names.count;
    return has_label ? node->op->operand_names.items[operand] : NULL;
}

void rw_print_node(rw_text *text, const rw_node *node) {
    print_results(text, node);
    rw_print_op(text, node->op);
    rw_text_add(text, "(");
    size_t count = node->input_count;
    while (count && !node->inputs[count - 1].value)
        count--;
    for (size_t i = 0; i < count; i++) {
        const rw_value *operand = node->inputs[i].value;
        rw_text_add(text, i ? ", " : "");
        if (rw_operand_label(node, i))
            rw_text_format(text, "%s = ", rw_operand_label(node, i));
        if (!operand)
            rw_text_add(text, "none");
        else if (rw_prints_contents(node, i))
            print_contents(text, operand);
        else if (operand->producer)
            rw_print_name(text, operand);
        else
            rw_print_operand(text, operand);
    }
    for (size_t i = 0; i < node->attribute_count; i++) {
        rw_text_add(text, i || count ? ", " : "");
        rw_print_attribute(text, node->op, &node->attributes[i]);
    }
    rw_text_add(text, ")");
}
