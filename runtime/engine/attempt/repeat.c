// The steps that run the matcher again and again: to gather siblings, and to match each of a list.
#include <stdlib.h>

#include "runtime/engine/attempt/match.h"
#include "runtime/engine/attempt/tracing.h"

// Checking a match takes time that grows with the square of its size.
enum { MAX_ITEMS = 4096 };

static const rw_table_step *step_at(const rw_attempt *self, rw_index index) {
    return &self->tables->steps[self->form->steps.first + index];
}

// What a run of steps may change, and its failure must not.
typedef struct progress {
    size_t trail_count, matched_count, choice_count, steps_passed;
    rw_withheld withheld;
} progress;

static progress progress_of(const rw_attempt *self) {
    return (progress){self->trail_count, self->matched_count, self->choice_count,
                      self->steps_passed, self->withheld};
}

static void go_back(rw_attempt *self, progress before) {
    rw_unbind_to(self, before.trail_count);
    self->matched_count = before.matched_count;
    self->steps_passed = before.steps_passed;
    self->withheld = before.withheld;
}

static int by_order(const void *left, const void *right) {
    const rw_node *a = ((const rw_datum *)left)->value->producer;
    const rw_node *b = ((const rw_datum *)right)->value->producer;
    if (a->order != b->order)
        return a->order < b->order ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

void rw_match_gather(rw_attempt *attempt, const rw_table_step *step) {
    progress before = progress_of(attempt);
    RW_VECTOR(rw_datum) found = {0};
    for (const rw_table_step *from = step + 1; rw_match_steps(attempt, from, before.choice_count);
         from = NULL)
        RW_PUSH(&attempt->model->scratch, &found, attempt->slots[attempt->step->a]);
    go_back(attempt, before);
    if (found.count)
        qsort(found.items, found.count, sizeof *found.items, by_order);
    size_t count = 0;
    for (size_t i = 0; i < found.count; i++)
        if (!count || found.items[i].value != found.items[count - 1].value)
            found.items[count++] = found.items[i];
    rw_bind(attempt, step->c, rw_items_datum(found.items, count));
}

// A row of the table holds one SHARE's or COLLECT's datum for each item that has matched.
typedef struct table {
    const rw_table_step *rows;
    size_t row_count, width, count;
    rw_datum *cells;
} table;

static void keep_item(rw_attempt *self, table *kept, progress before) {
    for (size_t i = 0; i < kept->row_count; i++)
        kept->cells[i * kept->width + kept->count] = self->slots[kept->rows[i].a];
    rw_unbind_to(self, before.trail_count);
    self->choice_count = before.choice_count;
    for (size_t i = 0; i < kept->row_count; i++) {
        rw_datum *cell = &kept->cells[i * kept->width + kept->count];
        if (cell->kind == RW_DATUM_UNBOUND)
            *cell = RW_NONE;
        else if (kept->rows[i].kind == RW_STEP_SHARE)
            rw_bind(self, kept->rows[i].a, *cell);
    }
    kept->count++;
}

bool rw_match_each(rw_attempt *attempt, const rw_table_step *step) {
    rw_datum list = attempt->slots[step->a];
    if (list.count > MAX_ITEMS) {
        rw_miss *miss = rw_miss_at(attempt, RW_CAUSE_STRUCTURE, step->span);
        if (miss) {
            rw_text_format(&miss->expected, "at most %d items", MAX_ITEMS);
            rw_text_format(&miss->found, "%u", list.count);
        }
        return false;
    }
    table kept = {step_at(attempt, step->d + 1), step->b - step->d - 1, .width = list.count};
    rw_burn(attempt, kept.row_count * kept.width);
    kept.cells = rw_items(attempt->model, kept.row_count * kept.width + 1);
    for (size_t i = 0; i < list.count; i++) {
        progress before = progress_of(attempt);
        rw_bind(attempt, step->c, list.items[i]);
        if (rw_match_steps(attempt, step + 1, before.choice_count))
            keep_item(attempt, &kept, before);
        else if (step->flags & RW_STEP_SKIPS)
            go_back(attempt, before);
        else
            return false;
    }
    for (size_t i = 0; i < kept.row_count; i++)
        if (kept.rows[i].kind == RW_STEP_COLLECT)
            rw_bind(attempt, kept.rows[i].c,
                    rw_items_datum(&kept.cells[i * kept.width], kept.count));
    return true;
}
