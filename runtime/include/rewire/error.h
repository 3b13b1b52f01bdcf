// What every header of Rewire shares: linkage, and the error that a failed call fills in.
#ifndef REWIRE_ERROR_H
#define REWIRE_ERROR_H

#ifndef _WIN32
#define RW_EXPORT __attribute__((visibility("default")))
#elif defined(RW_BUILDING)
#define RW_EXPORT __declspec(dllexport)
#else
#define RW_EXPORT
#endif

#ifdef __cplusplus
#define RW_API extern "C" RW_EXPORT
#else
#define RW_API extern RW_EXPORT
#endif

typedef enum rw_status {
    RW_OK,
    RW_ERROR_MEMORY,    // an allocation failed
    RW_ERROR_FILE,      // a file could not be read or written
    RW_ERROR_MODEL,     // the model is not valid ONNX
    RW_ERROR_RULES,     // rules do not compile, or tables cannot be used
    RW_ERROR_LIMIT,     // the input is past a documented limit
    RW_ERROR_ARGUMENT,  // an option names nothing, or a call is out of turn
    RW_ERROR_CANCELLED, // the host asked to stop
} rw_status;

// A function that takes an `rw_error *` fills it in when it fails, unless it is NULL.
typedef struct rw_error {
    rw_status status;
    char message[1020]; // one line that names the cause
} rw_error;

#endif
