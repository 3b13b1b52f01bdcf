// A view is an order in which to visit a tensor's elements. Transposing, slicing, broadcasting and
// repeating are all views, so one copying loop serves them all.
#pragma once

#include "runtime/graph/shape.h"

typedef struct rw_fold_axis {
    int64_t size, step; // in elements
} rw_fold_axis;

typedef struct rw_view {
    int64_t offset;
    int rank;
    rw_fold_axis *axes;
} rw_view;

// Drops and joins axes without changing the order. Only for a view of at least one element.
void rw_view_simplify(rw_view *view);

// Whether a simplified view reads down the columns of a matrix, which is fast only for several of
// its rows at a time.
bool rw_view_transposes(const rw_view *view);

// Where the view's element number `position` is.
int64_t rw_view_locate(const rw_view *view, size_t position);

// Copies `count` elements of the view, starting with number `first`.
void rw_view_copy(const rw_view *view, const void *data, size_t width, size_t first, size_t count,
                  void *out);
