// The files of patterns/, built in so that they can be imported anywhere.
#pragma once

typedef struct rw_shipped_source {
    const char *stem, *text;
} rw_shipped_source;

// Ends with a NULL stem.
extern const rw_shipped_source rw_shipped_sources[];
