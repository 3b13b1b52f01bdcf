// Nodes and values in .rw notation, such that a printed node is a pattern that matches it.
#pragma once

#include "runtime/facts/dim.h"
#include "runtime/graph/graph.h"

// The shortest text that `precision` reads back as the same number.
void rw_print_float(rw_text *text, double number, rw_type precision);

void rw_print_op(rw_text *text, const rw_op *op);
void rw_print_name(rw_text *text, const rw_value *value);
void rw_print_facts(rw_text *text, const rw_facts *facts);

// Whether a constant, which may be NULL, can be written as a number or a list of at most `longest`.
bool rw_is_literal(const rw_tensor *tensor, size_t longest);
void rw_print_literal(rw_text *text, const rw_tensor *tensor);

// As `name = value`.
void rw_print_attribute(rw_text *text, const rw_op *op, const rw_attribute *attribute);

// A small constant as a literal, and anything else as its name and facts.
void rw_print_operand(rw_text *text, const rw_value *value);

// Whether an operand is printed as the numbers that it holds, and not by name.
bool rw_prints_contents(const rw_node *node, size_t operand);

// The name by which an operand has to be given, or NULL if its position will do.
const char *rw_operand_label(const rw_node *node, size_t operand);

// A statement, without its semicolon.
void rw_print_node(rw_text *text, const rw_node *node);
