// What stands for the fast paths of support/os.h on systems other than Linux.
#include <errno.h>
#include <stdlib.h>

#include "support/os.h"

static int unsupported(void) {
    errno = ENOSYS;
    return -1;
}

int rw_os_create_unnamed(const char *folder, const rw_os_status *like) {
    (void)folder, (void)like;
    return unsupported();
}

bool rw_os_give_name(int descriptor, const char *path) {
    (void)descriptor, (void)path;
    return unsupported() == 0;
}

int64_t rw_os_copy(int from, uint64_t offset, int to, size_t size) {
    (void)from, (void)offset, (void)to, (void)size;
    return unsupported();
}

void *rw_os_allocate(size_t size) {
    return malloc(size);
}
