// What can be taken out of a Loop, once its body has been simplified.
#pragma once

#include "runtime/engine/edit/edit.h"

// Lets the body read from outside the values that it only hands on from turn to turn, so that
// weights among them are constants again. Returns whether there were any.
bool rw_loop_drop_invariants(rw_editor *editor, rw_node *loop);

typedef RW_VECTOR(rw_node *) rw_node_list;

// Replaces a short Loop of a fixed count by copies of its body, which it lists in order. They have
// no facts yet.
bool rw_loop_unroll(rw_editor *editor, rw_node *loop, rw_node_list *copies);
