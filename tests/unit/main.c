#include <stdlib.h>

#include "tests/unit/suite.h"

int main(void) {
    // Tests are not timed: Meson's limit on the whole program catches a hang.
    setenv("CK_DEFAULT_TIMEOUT", "0", 0);
    SRunner *runner = srunner_create(test_suite());
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
