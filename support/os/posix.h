// What linux.c takes from posix.c.
#pragma once

#include "support/os.h"

enum { RW_READ_WRITE_FOR_ALL = 0666, RW_PERMISSIONS = 0777 };

// As rw_os_create, by the flags of open() that make the file.
int rw_posix_create(const char *path, int flags, const rw_os_status *like);
