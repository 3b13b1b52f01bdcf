#include <stdlib.h>

#include "support/os.h"
#include "tests/unit/suite.h"

const char *new_folder(void) {
    static char path[RW_OS_PATH_SIZE];
    const char *on_windows = getenv("TEMP");
    snprintf(path, sizeof path, "%s/rewire-%lu-%llu", on_windows ? on_windows : "/tmp",
             rw_os_process_id(), (unsigned long long)rw_os_nanoseconds());
    ck_assert(rw_os_make_folder(path));
    return path;
}

int main(void) {
    // Tests are not timed: Meson's limit on the whole program catches a hang.
    if (!getenv("CK_DEFAULT_TIMEOUT"))
        putenv("CK_DEFAULT_TIMEOUT=0");
    SRunner *runner = srunner_create(test_suite());
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
