// The command line of rewire and rwc.
#pragma once

#include <getopt.h>

// As getopt_long, but an abbreviation is unknown, since a later flag could make it ambiguous. After
// '?', argv[optind - 1] is the flag.
int next_flag(int argc, char **argv, const char *letters, const struct option *options);
