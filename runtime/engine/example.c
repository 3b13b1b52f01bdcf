#include "runtime/engine/attempt.h"

rw_datum rw_example_input(rw_attempt *attempt, const rw_table_expr *expr) {
    (void)expr;
    rw_fail(&attempt->model->trap, RW_ERROR_RULES, "an example's input stands outside an example");
}
