// Each rewrite, as the lines that it takes out of the graph and puts in.
#include "runtime/tracers/recorder.h"

static void listen(rw_recorder *self, const rw_event *event) {
    const char *root = rw_node_name(event->root);
    rw_put_format(self, "%s%s%s\n", rw_plain(self, event->rule), *root ? " at " : "",
                  *root ? rw_quoted(self, root) : "");
    for (size_t i = event->matched_count; i-- > 0;)
        rw_put_format(self, "  - %s\n", rw_node_text(self, event->matched[i]));
    for (size_t i = 0; i < event->made_count; i++)
        rw_put_format(self, "  + %s\n", rw_node_text(self, event->made[i]));
    for (size_t i = 0; i < event->value_count; i++)
        rw_put_format(self, "    %s  becomes  %s\n", rw_value_text(self, event->old_values[i]),
                      rw_value_text(self, event->new_values[i]));
}

const rw_record_kind rw_rewrites_record = {.events = RW_REWRITES, .listen = listen};
