// The fast paths of support/os.h.
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/os/posix.h"

#define DESCRIPTORS "/proc/self/fd"

int rw_os_create_unnamed(const char *folder, const rw_os_status *like) {
    return access(DESCRIPTORS, F_OK) == 0 ? rw_posix_create(folder, O_TMPFILE, like) : -1;
}

bool rw_os_give_name(int descriptor, const char *path) {
    char unnamed[sizeof DESCRIPTORS "/2147483647"];
    snprintf(unnamed, sizeof unnamed, DESCRIPTORS "/%u", (unsigned)descriptor);
    return linkat(AT_FDCWD, unnamed, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

int64_t rw_os_copy(int from, uint64_t offset, int to, size_t size) {
    return copy_file_range(from, &(off_t){(off_t)offset}, to, NULL, size, 0);
}

// Faulting in small pages would take a quarter of a run. The advice may be ignored.
void *rw_os_allocate(size_t size) {
    enum { HUGE_PAGE = 2 << 20 };
    if (size < HUGE_PAGE)
        return malloc(size);
    size = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    void *memory = aligned_alloc(HUGE_PAGE, size);
    if (memory)
        madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}
