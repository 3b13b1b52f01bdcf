// Fuzzes a model's way through the shipped rules. Its size picks the options.
#include "rewire/packs.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    rw_options *options = options_for(rw_shipped_pack(), size % 3 ? "ort" : "onnx");
    if (size % 5 == 0)
        rw_options_enable(options, "*");
    exercise(data, size, options, size);
    return 0;
}
