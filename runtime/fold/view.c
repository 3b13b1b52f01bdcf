#include "runtime/fold/view.h"

#include <string.h>

// Inlined where the width is a constant, so that copying an element is one move.
#define SPECIALIZED static inline __attribute__((always_inline))

enum { TILE = 8 };

void rw_view_simplify(rw_view *view) {
    int kept = 0;
    for (int i = 0; i < view->rank; i++) {
        rw_fold_axis axis = view->axes[i];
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

SPECIALIZED void copy_spaced(char *restrict to, const char *restrict from, int64_t step,
                             int64_t count, int64_t width) {
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * width, from + i * step * width, (size_t)width);
}

SPECIALIZED void copy_row(char *to, const char *from, int64_t step, int64_t count, int64_t width) {
    if (step == 1)
        memcpy(to, from, (size_t)(count * width));
    else if (step == 0) // as a constant, so that the loop is vectorized
        copy_spaced(to, from, 0, count, width);
    else
        copy_spaced(to, from, step, count, width);
}

// Fills whole rows from the source's columns. It follows a few of the source's rows at a time, and
// fetches the next few meanwhile: they are too far apart for the processor to foresee.
SPECIALIZED void transpose(char *restrict to, const char *restrict from, int64_t rows,
                           rw_fold_axis row, int64_t width) {
    int64_t column = 0, pitch = row.step * width;
    for (; column + TILE <= row.size; column += TILE) {
        const char *strip = from + column * pitch;
        const char *ahead = column + 3 * TILE <= row.size ? strip + 2 * TILE * pitch : strip;
        for (int64_t i = 0; i < rows; i++) {
            __builtin_prefetch(ahead + i % TILE * pitch + i * width, 0, 2);
            copy_spaced(to + (i * row.size + column) * width, strip + i * width, row.step, TILE,
                        width);
        }
    }
    for (int64_t i = 0; column < row.size && i < rows; i++)
        copy_spaced(to + (i * row.size + column) * width, from + column * pitch + i * width,
                    row.step, row.size - column, width);
}

static int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

// Takes as many whole rows of the last two axes at once as it can.
SPECIALIZED void copy(const rw_view *view, const char *data, int64_t width, int64_t first,
                      int64_t end, char *out) {
    if (view->rank < 2) {
        int64_t step = view->rank ? view->axes[0].step : 0;
        copy_row(out, data + (view->offset + first * step) * width, step, end - first, width);
        return;
    }
    rw_fold_axis row = view->axes[view->rank - 1], stack = view->axes[view->rank - 2];
    for (int64_t column = first % row.size; first < end; column = 0) {
        const char *from = data + rw_view_locate(view, (size_t)first) * width;
        int64_t count = smaller(row.size - column, end - first), rows = 1;
        if (count == row.size)
            rows = smaller(stack.size - first / row.size % stack.size, (end - first) / row.size);
        if (rows > 1 && rw_view_transposes(view))
            transpose(out, from, rows, row, width);
        else
            for (int64_t i = 0; i < rows; i++)
                copy_row(out + i * count * width, from + i * stack.step * width, row.step, count,
                         width);
        first += rows * count;
        out += rows * count * width;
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
