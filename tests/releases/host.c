// Rewrites a model by a frozen pack, for ONNX Runtime. Usage: host IN.onnx OUT.onnx [beside]
// With "beside", today's shipped rules run too, and the pack replaces those of the same name.
#include <stdio.h>
#include <stdlib.h>

#include <rewire/packs.h>
#include <rewire/rewire.h>

extern const rw_pack frozen_pack;

int main(int argc, char **argv) {
    if (argc < 3)
        return EXIT_FAILURE;
    rw_options *options = rw_options_new();
    if (argc > 3)
        rw_options_add_pack(options, rw_shipped_pack());
    rw_options_add_pack(options, &frozen_pack);
    rw_options_set_target(options, "ort");
    rw_options_set_verify(options, true);

    rw_error error;
    rw_model *model = rw_model_load(argv[1], &error);
    bool saved =
        model && rw_optimize(model, options, &error) && rw_model_save(model, argv[2], &error);
    if (!saved)
        fprintf(stderr, "%s\n", error.message);
    rw_model_free(model);
    rw_options_free(options);
    return saved ? EXIT_SUCCESS : EXIT_FAILURE;
}
