#include "runtime/engine/interface/interface.h"

static bool is_given(const rw_options *options, rw_option_kind kind) {
    return rw_option_next(options, kind, NULL);
}

static bool restates_sizes(const rw_options *options) {
    return is_given(options, RW_OPTION_DIM) || is_given(options, RW_OPTION_SHAPE);
}

bool rw_interface_is_asked(const rw_options *options) {
    return restates_sizes(options) || is_given(options, RW_OPTION_KEEP) ||
           is_given(options, RW_OPTION_SLICE) || options->freeze_defaults;
}

void rw_interface_change(rw_interface *self) {
    rw_model *model = self->model;
    const rw_options *options = self->options;
    if (restates_sizes(options))
        rw_restate_sizes(model, options);
    if (options->freeze_defaults)
        rw_freeze_defaults(model);
    if (is_given(options, RW_OPTION_KEEP))
        rw_keep_outputs(self);
    RW_EACH_OPTION(option, options, RW_OPTION_SLICE)
        rw_slice_output(self, option->text);
}

void rw_interface_check(const rw_interface *self) {
    for (size_t i = 0; i < self->sliced.count; i++)
        rw_check_slice(self->model, &self->sliced.items[i]);
}

// An output takes each size that the facts give. It keeps the others, as no runtime relies on them.
static void redeclare_output(rw_model *model, size_t index) {
    rw_declaration declared = rw_output_declaration(model, index);
    rw_declaration best = rw_best_declaration(rw_operand(model->graph->sink, index), &declared);
    rw_declare_output(model, index, &best);
}

void rw_interface_finish(const rw_interface *self) {
    rw_model *model = self->model;
    if (is_given(self->options, RW_OPTION_KEEP))
        rw_drop_unread_inputs(model);
    for (size_t i = 0; restates_sizes(self->options) && i < model->graph->sink->input_count; i++)
        redeclare_output(model, i);
    for (size_t i = 0; i < self->new_outputs.count; i++)
        redeclare_output(model, self->new_outputs.items[i]);
    rw_declare_foreign_results(model);
}
