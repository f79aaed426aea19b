#include "base/pattern.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

static bool matches(const char *patterns, const char *text, int flags) {
    for (;; patterns++) {
        char one[128];
        const size_t length = strcspn(patterns, "|");
        snprintf(one, sizeof one, "%.*s", (int)length, patterns);
        if (fnmatch(one, text, flags) == 0)
            return true;
        patterns += length;
        if (!*patterns)
            return false;
    }
}

bool pattern_matches(const char *patterns, const char *text) {
    return matches(patterns, text, 0);
}

bool pattern_matches_any_case(const char *patterns, const char *text) {
    return matches(patterns, text, FNM_CASEFOLD);
}
