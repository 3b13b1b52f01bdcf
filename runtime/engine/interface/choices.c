#include <string.h>

#include "runtime/engine/interface/interface.h"
#include "support/text.h"

enum { LONGEST_LIST = 600 };

void rw_choices_add(rw_choices *choices, const char *name) {
    RW_PUSH(&choices->model->arena, &choices->names, name);
}

rw_choices rw_output_choices(rw_model *model) {
    rw_choices outputs = {.model = model};
    for (size_t i = 0; i < model->graph->sink->input_count; i++)
        rw_choices_add(&outputs, rw_output_name(model, i));
    return outputs;
}

void rw_refuse_name(const rw_choices *choices, const char *what, const char *name,
                    const char *plural) {
    char buffer[LONGEST_LIST + 32];
    rw_text list = rw_text_over(buffer, sizeof buffer);
    size_t count = choices->names.count, shown = 0;
    for (; shown < count && list.length + strlen(choices->names.items[shown]) < LONGEST_LIST;
         shown++)
        rw_text_format(&list, "%s%s", shown ? ", " : "", choices->names.items[shown]);
    if (shown < count)
        rw_text_format(&list, " and %zu more", count - shown);
    rw_fail(&choices->model->trap, RW_ERROR_ARGUMENT, "the model has no %s \"%s\"; its %s are: %s",
            what, name, plural, count ? buffer : "none");
}
