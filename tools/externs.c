// Answers for the `extern fn` guards of a user's rules, which a host program would decide.
#include <string.h>

#include "tools/command.h"

static bool answer(void *truth, const rw_value *const *values, size_t count) {
    (void)values;
    (void)count;
    return truth;
}

static bool needs_guard(entries all, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (all.items[i].kind == RW_ENTRY_GUARD && strcmp(all.items[i].name, name) == 0)
            return true;
    return false;
}

static bool take_answer(struct session *session, entries all, const char *given) {
    const char *name = rw_arena_string(&session->arena, given, strcspn(given, "="));
    const char *truth = given + strlen(name);
    if (strcmp(truth, "=true") != 0 && strcmp(truth, "=false") != 0)
        return !fail_usage(session, "--extern takes NAME=true or NAME=false, not \"%s\"", given);
    if (!needs_guard(all, all.count, name))
        return !fail_usage(session, "no rule calls an `extern fn` named \"%s\"", name);
    rw_options_add_guard(session->options, name, answer, truth[1] == 't' ? session : NULL);
    return true;
}

static bool is_answered(const struct session *session, const char *name) {
    for (size_t i = 0; i < session->answers.count; i++) {
        const char *given = session->answers.items[i];
        if (strncmp(given, name, strlen(name)) == 0 && given[strlen(name)] == '=')
            return true;
    }
    return false;
}

bool supply_guards(struct session *session, bool guesses) {
    entries all = session->user_pack ? list_pack(session, session->user_pack, NULL) : (entries){0};
    for (size_t i = 0; i < session->answers.count; i++)
        if (!take_answer(session, all, session->answers.items[i]))
            return false;
    for (size_t i = 0; i < all.count; i++) {
        const char *name = all.items[i].name;
        if (all.items[i].kind != RW_ENTRY_GUARD || is_answered(session, name) ||
            needs_guard(all, i, name))
            continue;
        if (!guesses)
            return !fail_usage(session,
                               "the rules need the guard \"%s\", which this program does not "
                               "supply; answer for it with --extern %s=true or =false",
                               name, name);
        fputs("rewire: note: `extern fn ", stderr);
        put_text(stderr, name);
        fputs("` is taken to be true; --extern changes that\n", stderr);
        rw_options_add_guard(session->options, name, answer, session);
    }
    return true;
}
