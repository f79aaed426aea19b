/* What stands in for GNU's functions on Apple's systems, against the real ones. */
#include "base/apple/gnu.h"
#include "base/numbers.h"
#include "base/random.h"
#include "support/check.h"

static void draw_text(Random *random, const char *letters, char text[8]) {
    const size_t length = random_below(random, 8);
    for (size_t i = 0; i < length; i++)
        text[i] = letters[random_below(random, strlen(letters))];
    text[length] = '\0';
}

static int sign(int number) {
    return (number > 0) - (number < 0);
}

static void versions_are_ordered_alike(void **state) {
    Random random = random_stream(1, "versions", 0, 0);
    for (int trial = 0; trial < 200000; trial++) {
        char a[8], b[8];
        draw_text(&random, "00019a.", a);
        draw_text(&random, "00019a.", b);
        if (sign(gnu_strverscmp(a, b)) != sign(strverscmp(a, b)))
            fail_msg("%s and %s", a, b);
    }
}

static void patterns_match_alike(void **state) {
    const char *const patterns[] = {"*.@(a|ab)?(.[0-9]*)", "?(a|A/b|\\?)", "a?(b|bb)",
                                    "?([-a])[1-9]?([0-9])?([0-9])", "*.a"};
    Random random = random_stream(1, "patterns", 0, 0);
    int matches = 0;
    for (int trial = 0; trial < 50000; trial++) {
        char name[8];
        draw_text(&random, "aAb./?1-", name);
        const char *pattern = patterns[random_below(&random, COUNT_OF(patterns))];
        const int flags = FNM_EXTMATCH | (trial % 2 ? FNM_CASEFOLD : 0);
        if (gnu_fnmatch(pattern, name, flags) != fnmatch(pattern, name, flags))
            fail_msg("%s and %s", pattern, name);
        matches += fnmatch(pattern, name, flags) == 0;
    }
    assert_in_range(matches, 1000, 49000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(versions_are_ordered_alike),
        cmocka_unit_test(patterns_match_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
