// Stands in for libFuzzer in an ordinary build: runs a target on each file of a folder.
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/os.h"
#include "support/path.h"
#include "tests/fuzz/target.h"

int main(int argc, char **argv) {
    static uint8_t bytes[1 << 20];
    DIR *folder = argc == 2 ? opendir(argv[1]) : NULL;
    size_t count = 0;
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        if (entry->d_name[0] == '.')
            continue;
        char path[RW_OS_PATH_SIZE];
        snprintf(path, sizeof path, "%s/%s", argv[1], entry->d_name);
        fprintf(stderr, "%s\n", path);
        int64_t size = rw_path_read(path, bytes, sizeof bytes);
        if (size < 0)
            give_up(path, "it cannot be read");
        LLVMFuzzerTestOneInput(bytes, (size_t)size);
        count++;
    }
    if (!count)
        give_up("usage", "replay FOLDER, which must hold a file");
    closedir(folder);
    return EXIT_SUCCESS;
}
