#include "dsl/syntax.h"

#include <string.h>

size_t rw_syntax_count(const rw_syntax *parent) {
    size_t count = 0;
    RW_EACH_ITEM(item, parent)
        count++;
    return count;
}

const rw_syntax *rw_syntax_last(const rw_syntax *parent) {
    const rw_syntax *last = NULL;
    RW_EACH_ITEM(item, parent)
        last = item;
    return last;
}

bool rw_syntax_is_operator(const rw_syntax *syntax, const char *name) {
    return syntax->kind == RW_SYNTAX_OPERATOR && strcmp(syntax->text, name) == 0;
}

bool rw_syntax_any(const rw_syntax *syntax, rw_syntax_test *test, void *context) {
    if (!syntax)
        return false;
    if (test(syntax, context))
        return true;
    if (syntax->kind == RW_SYNTAX_QUALIFIED)
        return false;
    RW_EACH_ITEM(item, syntax)
        if (rw_syntax_any(item, test, context))
            return true;
    bool left_is_label = syntax->kind == RW_SYNTAX_CALL || syntax->kind == RW_SYNTAX_NAMED;
    return (!left_is_label && rw_syntax_any(syntax->left, test, context)) ||
           rw_syntax_any(syntax->right, test, context) ||
           rw_syntax_any(syntax->third, test, context);
}

bool rw_syntax_is_guard(const rw_syntax *statement) {
    return statement->kind == RW_SYNTAX_LET || statement->kind == RW_SYNTAX_WHERE ||
           statement->kind == RW_SYNTAX_ASSUME;
}
