// Changes whole tokens, since most changes of bytes get no further than the parser.
#define _POSIX_C_SOURCE 200809L // for rand_r

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "support/failure.h"
#include "tests/fuzz/target.h"

typedef struct token {
    const char *text;
    size_t size;
} token;

static const char *const numbers[] = {
    "0",
    "1",
    "2",
    "3",
    "-1",
    "33",
    "65",
    "0.5",
    "1e39",
    "nan",
    "4294967296",
    "9223372036854775807",
    "(-9223372036854775807 - 1)",
    "none",
    "[]",
};

static bool in_word(char letter) {
    return isalnum((unsigned char)letter) || letter == '_';
}

static token any_word(const char *text, size_t size, unsigned *seed) {
    size_t start = (size_t)rand_r(seed) % size;
    while (start > 0 && (!in_word(text[start]) || in_word(text[start - 1])))
        start--;
    size_t end = start;
    while (end < size && in_word(text[end]))
        end++;
    return (token){text + start, end - start};
}

static token stand_in(token old, const char *text, size_t size, unsigned *seed) {
    if (isdigit((unsigned char)*old.text)) {
        const char *number = numbers[(size_t)rand_r(seed) % RW_COUNT(numbers)];
        return (token){number, strlen(number)};
    }
    // Words of like length are more often of like kind.
    token word = any_word(text, size, seed);
    for (int tries = 0; tries < 8 && (word.size > 2) != (old.size > 2); tries++)
        word = any_word(text, size, seed);
    return word;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    if (!size || rand_r(&seed) % 3 == 0)
        return LLVMFuzzerMutate(data, size, capacity);
    char *text = (char *)data, copy[64];
    token old = any_word(text, size, &seed), new = stand_in(old, text, size, &seed);
    if (new.size > sizeof copy || size - old.size + new.size > capacity)
        return LLVMFuzzerMutate(data, size, capacity);
    size_t start = (size_t)(old.text - text);
    memcpy(copy, new.text, new.size);
    memmove(text + start + new.size, old.text + old.size, size - start - old.size);
    memcpy(text + start, copy, new.size);
    return size - old.size + new.size;
}
