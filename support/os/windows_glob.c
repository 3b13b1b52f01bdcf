// Windows has no fnmatch, and its own wildcards know neither case nor brackets.
#include <ctype.h>
#include <string.h>

#include "support/failure.h"
#include "support/os.h"

static const struct {
    const char *name;
    int (*has)(int);
} classes[] = {
    {"[:alnum:]", isalnum}, {"[:alpha:]", isalpha}, {"[:blank:]", isblank},
    {"[:cntrl:]", iscntrl}, {"[:digit:]", isdigit}, {"[:graph:]", isgraph},
    {"[:lower:]", islower}, {"[:print:]", isprint}, {"[:punct:]", ispunct},
    {"[:space:]", isspace}, {"[:upper:]", isupper}, {"[:xdigit:]", isxdigit},
};

static unsigned char take_letter(const char **glob) {
    *glob += **glob == '\\' && (*glob)[1];
    return (unsigned char)*(*glob)++;
}

// Takes a class, a range or a letter from between brackets, and says whether it has `letter`.
static bool take_member(const char **glob, unsigned char letter) {
    for (size_t i = 0; i < RW_COUNT(classes); i++) {
        if (strncmp(*glob, classes[i].name, strlen(classes[i].name)) == 0) {
            *glob += strlen(classes[i].name);
            return classes[i].has(letter);
        }
    }
    unsigned char first = take_letter(glob), last = first;
    if (**glob == '-' && (*glob)[1] && (*glob)[1] != ']') {
        ++*glob;
        last = take_letter(glob);
    }
    return first <= letter && letter <= last;
}

// Takes what stands for one letter, and says whether that may be `letter`.
static bool take_one(const char **glob, unsigned char letter) {
    if (**glob == '?') {
        ++*glob;
        return true;
    }
    if (**glob == '[') {
        bool negated = (*glob)[1] == '!' || (*glob)[1] == '^', found = false;
        const char *first = *glob + 1 + negated, *at = first;
        while (*at && (*at != ']' || at == first))
            found |= take_member(&at, letter);
        if (*at) { // or else the bracket is a letter
            *glob = at + 1;
            return found != negated;
        }
    }
    return **glob && take_letter(glob) == letter;
}

// Only the last star needs to be tried again.
bool rw_os_glob_matches(const char *glob, const char *text) {
    const char *after_star = NULL, *swallowed = NULL;
    while (*text) {
        if (*glob == '*') {
            after_star = ++glob;
            swallowed = text;
        } else if (take_one(&glob, (unsigned char)*text)) {
            text++;
        } else if (after_star) {
            glob = after_star;
            text = ++swallowed;
        } else {
            return false;
        }
    }
    return !glob[strspn(glob, "*")];
}
