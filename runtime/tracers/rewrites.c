// Each rewrite, as the lines that it takes out of the graph and puts in.
#include <string.h>

#include "runtime/tracers/recorder.h"

// Each line of the legend stands once, under the first rewrite that needs it.
static void put_new_legend(rw_recorder *self, const char *shown) {
    const char *lines = rw_legend_text(self, shown, "    // ");
    for (size_t length = 0; *lines; lines += length) {
        length = strcspn(lines, "\n") + 1;
        const char *line = rw_arena_string(&self->scratch, lines, length);
        if (rw_map_find_named(self->state, line))
            continue;
        line = rw_recorder_keep(self, line);
        rw_map_add_named(self->state, &self->arena,
                         rw_arena_copy(&self->arena, &line, 1, sizeof line));
        rw_put(self, line);
    }
}

static void listen(rw_recorder *self, const rw_event *event) {
    const char *root = rw_node_name(event->root);
    rw_put_format(self, "%s%s%s\n", rw_plain(self, event->rule), *root ? " at " : "",
                  *root ? rw_quoted(self, root) : "");
    rw_begin_copy(self);
    for (size_t i = event->matched_count; i-- > 0;)
        rw_put_format(self, "  - %s\n", rw_node_text(self, event->matched[i]));
    for (size_t i = 0; i < event->made_count; i++)
        rw_put_format(self, "  + %s\n", rw_node_text(self, event->made[i]));
    for (size_t i = 0; i < event->value_count; i++)
        rw_put_format(self, "    %s  becomes  %s\n", rw_value_text(self, event->old_values[i]),
                      rw_value_text(self, event->new_values[i]));
    put_new_legend(self, rw_end_copy(self));
}

const rw_record_kind rw_rewrites_record = {sizeof(rw_map), RW_REWRITES, .listen = listen};
