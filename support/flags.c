#include "support/flags.h"

#include <string.h>

int next_flag(int argc, char **argv, const char *letters, const struct option *options) {
    int index = -1, flag = getopt_long(argc, argv, letters, options, &index);
    if (index < 0)
        return flag;
    int place = optind - (optarg == argv[optind - 1] ? 2 : 1);
    if (strcspn(argv[place] + strlen("--"), "=") == strlen(options[index].name))
        return flag;
    optind = place + 1;
    return '?';
}
