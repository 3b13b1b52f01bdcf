// What the engine does to every node without any rule: facts, folding, merging and inlining.
#pragma once

#include "runtime/engine/edit/edit.h"

// Inlines functions, drops dead code, and then simplifies each node in order.
void rw_prepare(rw_editor *editor);

// Simplifies a node that is new, or whose operands have changed. This may remove it.
void rw_simplify_node(rw_editor *editor, rw_node *node);

// Whether every operand that the result depends on is a constant.
bool rw_is_foldable(const rw_node *node);
