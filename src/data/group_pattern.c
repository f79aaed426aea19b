/* Patterns are Perl's, through PCRE2, since users write them as they would in Python or R. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <string.h>

#include "data/labels.h"
#include "io/unicode.h"

/* The group is what the first pair of parentheses took or, without one, all of the match. */
static pith_status match_all(Arena *arena, const char *pattern, const pcre2_code *code,
                             pcre2_match_data *match, Samples *samples) {
    for (Sample *sample = samples->items; sample < samples->items + samples->count; sample++) {
        const char *slash = strrchr(sample->path, '/');
        const char *name = slash && !strchr(pattern, '/') ? slash + 1 : sample->path;
        TRY_SET(name, unicode_composed(arena, name));
        const int pairs = pcre2_match(code, (PCRE2_SPTR)name, strlen(name), 0, 0, match, NULL);
        const size_t *span = pcre2_get_ovector_pointer(match);
        for (int pair = 1; pair < pairs && (pair == 1 || span[0] == PCRE2_UNSET); pair++)
            span += 2;
        if (pairs < 1 || span[0] >= span[1])
            return FAIL(PITH_BAD_OPTION,
                        "--group-pattern '%s' finds nothing in '%s'; it must find the patient in "
                        "every name, as '^([^_]+)_' does in '0042_left.png'",
                        pattern, name);
        TRY_SET(sample->group,
                arena_format(arena, "%.*s", (int)(span[1] - span[0]), name + span[0]));
    }
    return PITH_OK;
}

pith_status groups_from_pattern(Arena *arena, const char *pattern, Samples *samples) {
    int error;
    size_t offset;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)pattern, strlen(pattern), 0, &error, &offset, NULL);
    if (!code) {
        PCRE2_UCHAR cause[128];
        pcre2_get_error_message(error, cause, sizeof cause);
        return FAIL(PITH_BAD_OPTION, "--group-pattern '%s': %s; give a regular expression", pattern,
                    cause);
    }
    pcre2_match_data *match = pcre2_match_data_create_from_pattern(code, NULL);
    const pith_status status =
        match ? match_all(arena, pattern, code, match, samples) : FAIL_NO_MEMORY();
    pcre2_match_data_free(match);
    pcre2_code_free(code);
    return status;
}
