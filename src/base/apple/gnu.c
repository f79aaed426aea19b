#include "base/apple/gnu.h"

#include <ctype.h>
#include <stdbool.h>

#undef fnmatch
#undef qsort_r

enum { LONGEST_PATTERN = 256 };

/* The @ or ? that opens the first group, or NULL. */
static const char *find_group(const char *pattern) {
    for (const char *at = pattern; *at; at += 1 + (at[0] == '\\' && at[1]))
        if ((at[0] == '@' || at[0] == '?') && at[1] == '(' && strchr(at, ')'))
            return at;
    return NULL;
}

/* Matches the pattern with `choice` in place of `group`. */
static bool matches_with(const char *pattern, const char *group, const char *choice, size_t length,
                         const char *name, int flags) {
    char plainer[LONGEST_PATTERN];
    snprintf(plainer, sizeof plainer, "%.*s%.*s%s", (int)(group - pattern), pattern, (int)length,
             choice, strchr(group, ')') + 1);
    return gnu_fnmatch(plainer, name, flags) == 0;
}

int gnu_fnmatch(const char *pattern, const char *name, int flags) {
    const char *group = flags & FNM_EXTMATCH ? find_group(pattern) : NULL;
    if (!group)
        return fnmatch(pattern, name, flags & ~FNM_EXTMATCH);
    bool found = *group == '?' && matches_with(pattern, group, "", 0, name, flags);
    for (const char *before = group + 1; !found && *before != ')';) {
        const size_t length = strcspn(before + 1, "|)");
        found = matches_with(pattern, group, before + 1, length, name, flags);
        before += 1 + length;
    }
    return found ? 0 : FNM_NOMATCH;
}

static size_t count_digits(const char *text) {
    return strspn(text, "0123456789");
}

/* A run of digits is a whole number, or a fraction if it starts with 0: 00, 01, 09, 0, 1, 9, 10. */
int gnu_strverscmp(const char *a, const char *b) {
    size_t same = 0;
    while (a[same] && a[same] == b[same])
        same++;
    size_t run = same;
    while (run > 0 && isdigit((unsigned char)a[run - 1]))
        run--;
    const size_t a_digits = count_digits(a + run), b_digits = count_digits(b + run);
    if (a_digits && b_digits && a_digits != b_digits) {
        if (a[run] != '0' && b[run] != '0')
            return a_digits < b_digits ? -1 : 1;
        const size_t shorter = a_digits < b_digits ? a_digits : b_digits;
        if (run + shorter == same && strspn(a + run, "0") >= shorter)
            return a_digits < b_digits ? 1 : -1;
    }
    return (unsigned char)a[same] - (unsigned char)b[same];
}

#ifdef __APPLE__
typedef struct {
    int (*compare)(const void *a, const void *b, void *context);
    void *context;
} Comparison;

static int compare_context_first(void *any, const void *a, const void *b) {
    const Comparison *comparison = any;
    return comparison->compare(a, b, comparison->context);
}

void gnu_qsort_r(void *items, size_t count, size_t size,
                 int (*compare)(const void *a, const void *b, void *context), void *context) {
    qsort_r(items, count, size, &(Comparison){compare, context}, compare_context_first);
}

static int always_equal(const void *a, const void *b) {
    return 0;
}

void tdestroy(void *root, void (*free_key)(void *key)) {
    while (root) {
        void *key = *(void **)root; /* POSIX has each node begin with it */
        tdelete(key, &root, always_equal);
        free_key(key);
    }
}
#endif
