// Stands in for libFuzzer in an ordinary build: runs a target on each file that a glob names.
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/fuzz/target.h"

int main(int argc, char **argv) {
    static uint8_t bytes[1 << 20];
    glob_t files;
    if (argc != 2 || glob(argv[1], 0, NULL, &files) != 0)
        give_up("usage", "replay GLOB, which must name a file");
    for (size_t i = 0; i < files.gl_pathc; i++) {
        fprintf(stderr, "%s\n", files.gl_pathv[i]);
        FILE *file = fopen(files.gl_pathv[i], "rb");
        if (!file)
            give_up(files.gl_pathv[i], "it cannot be read");
        LLVMFuzzerTestOneInput(bytes, fread(bytes, 1, sizeof bytes, file));
        fclose(file);
    }
    globfree(&files);
    return EXIT_SUCCESS;
}
