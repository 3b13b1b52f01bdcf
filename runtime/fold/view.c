#include "runtime/fold/view.h"

#include <string.h>

// Inlined where the width is a constant, so that copying an element is one move.
#define SPECIALIZED static inline __attribute__((always_inline))

enum { TILE = 8 };

void rw_view_simplify(rw_view *view) {
    int kept = 0;
    for (int i = 0; i < view->rank; i++) {
        rw_axis axis = view->axes[i];
        if (axis.size == 1)
            continue;
        if (kept && view->axes[kept - 1].step == axis.size * axis.step)
            axis.size *= view->axes[--kept].size;
        view->axes[kept++] = axis;
    }
    view->rank = kept;
}

bool rw_view_transposes(const rw_view *view) {
    return view->rank >= 2 && view->axes[view->rank - 2].step == 1 &&
           view->axes[view->rank - 1].step > 1;
}

int64_t rw_view_locate(const rw_view *view, size_t position) {
    int64_t offset = view->offset, rest = (int64_t)position;
    for (int i = view->rank - 1; i > 0 && rest; i--) {
        offset += rest % view->axes[i].size * view->axes[i].step;
        rest /= view->axes[i].size;
    }
    return rest ? offset + rest * view->axes[0].step : offset;
}

SPECIALIZED void copy_row(char *restrict to, const char *restrict from, int64_t step, int64_t count,
                          int64_t width) {
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * width, from + i * step * width, (size_t)width);
}

// Fills whole rows from the source's columns, following a few of its cache lines at a time.
SPECIALIZED void transpose(char *restrict to, const char *restrict from, int64_t rows, rw_axis row,
                           int64_t width) {
    for (int64_t column = 0; column < row.size; column += TILE) {
        const char *strip = from + column * row.step * width;
        for (int64_t i = 0; i < rows; i++) {
            char *place = to + (i * row.size + column) * width;
            if (row.size - column >= TILE)
                copy_row(place, strip + i * width, row.step, TILE, width);
            else
                copy_row(place, strip + i * width, row.step, row.size - column, width);
        }
    }
}

static int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

SPECIALIZED void copy(const rw_view *view, const char *data, int64_t width, int64_t first,
                      int64_t end, char *out) {
    rw_axis row = view->rank ? view->axes[view->rank - 1] : (rw_axis){1, 1};
    int64_t height = rw_view_transposes(view) ? view->axes[view->rank - 2].size : 0;
    for (int64_t column = first % row.size; first < end; column = 0) {
        const char *from = data + rw_view_locate(view, (size_t)first) * width;
        int64_t count = smaller(row.size - column, end - first);
        if (height && count == row.size) {
            int64_t rows = smaller(height - first / row.size % height, (end - first) / row.size);
            transpose(out, from, rows, row, width);
            count *= rows;
        } else if (row.step == 1) {
            memcpy(out, from, (size_t)(count * width));
        } else {
            copy_row(out, from, row.step, count, width);
        }
        first += count;
        out += count * width;
    }
}

void rw_view_copy(const rw_view *view, const void *data, size_t width, size_t first, size_t count,
                  void *out) {
    int64_t start = (int64_t)first, end = (int64_t)(first + count);
    switch (width) {
    case 1: copy(view, data, 1, start, end, out); break;
    case 2: copy(view, data, 2, start, end, out); break;
    case 4: copy(view, data, 4, start, end, out); break;
    case 8: copy(view, data, 8, start, end, out); break;
    default: copy(view, data, (int64_t)width, start, end, out);
    }
}
