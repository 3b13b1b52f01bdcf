// The text of the options that change a model's interface. Whatever does not parse fails the run.
#pragma once

#include "runtime/io/declarations.h"

// "NAME=N".
rw_declared_size rw_parse_dim(rw_model *model, const char *text);

// "INPUT=[batch, 128, ?]", where a `?` is a free size with no name.
typedef struct rw_shape_request {
    const char *input;
    rw_declaration shape;
} rw_shape_request;

rw_shape_request rw_parse_shape(rw_model *model, const char *text);

typedef struct rw_axis_cut {
    int64_t axis;      // from the back, if it follows a `...`
    int64_t bounds[3]; // the start, end and step of a Slice
    bool is_index;     // it takes one element, and the axis goes
} rw_axis_cut;

// "OUTPUT[:, -1:]", as in NumPy.
typedef struct rw_slice_request {
    const char *output;
    int least_rank;
    int cut_count;
    rw_axis_cut cuts[RW_MAX_RANK]; // without the axes that are taken whole
} rw_slice_request;

rw_slice_request rw_parse_slice(rw_model *model, const char *text);
