// Prints the seconds that protobuf-c takes to unpack the model on the standard input and pack it.
#include <stdio.h>
#include <stdlib.h>

#include "clock.h"
#include "runtime/onnx-ml.pb-c.h"

int main(void) {
    static uint8_t input[64 << 20], output[sizeof input];
    size_t size = fread(input, 1, sizeof input, stdin);

    double start = seconds_now();
    Onnx__ModelProto *model = onnx__model_proto__unpack(NULL, size, input);
    if (!model || onnx__model_proto__get_packed_size(model) > sizeof output) {
        fputs("floor: the input is not a model of at most 64 MB\n", stderr);
        return EXIT_FAILURE;
    }
    onnx__model_proto__pack(model, output);
    printf("%.6f\n", seconds_now() - start);
    onnx__model_proto__free_unpacked(model, NULL);
    return EXIT_SUCCESS;
}
