/* Which known word a misspelt one was meant to be. */
#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "command.h"

enum { LONGEST_WORD = 32 };

/* Insertions, deletions, replacements and swaps of neighbours, without regard to the case of `a`.
 */
static int edit_distance(const char *a, int a_length, const char *b, int b_length) {
    int table[LONGEST_WORD + 1][LONGEST_WORD + 1] = {0};
    for (int i = 0; i <= a_length; i++) {
        for (int j = 0; j <= b_length; j++) {
            int best = i + j;
            if (i > 0 && j > 0) {
                best = MIN(table[i - 1][j], table[i][j - 1]) + 1;
                bool same = tolower((unsigned char)a[i - 1]) == b[j - 1];
                best = MIN(best, table[i - 1][j - 1] + !same);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, table[i - 2][j - 2] + 1);
            table[i][j] = best;
        }
    }
    return table[a_length][b_length];
}

void suggestion_consider(Suggestion *suggestion, const char *known) {
    const char *typed = suggestion->typed + strspn(suggestion->typed, "-");
    const char *word = known + strspn(known, "-");
    int typed_length = (int)strnlen(typed, LONGEST_WORD), length = (int)strnlen(word, LONGEST_WORD);
    int distance = edit_distance(typed, typed_length, word, length);
    int shorter = MIN(typed_length, length);
    bool extends = shorter >= 3 && strncmp(typed, word, (size_t)shorter) == 0; /* "evaluate" */
    if (!extends && distance > (shorter + 1) / 3)
        return;
    if (!suggestion->nearest || distance < suggestion->distance) {
        suggestion->nearest = known;
        suggestion->distance = distance;
    }
}
