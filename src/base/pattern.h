/* Matching names against the shell's patterns. */
#ifndef PITH_BASE_PATTERN_H
#define PITH_BASE_PATTERN_H

#include <stdbool.h>

/* `patterns` is a list such as "*.jpg|*.jpeg", each of under 128 bytes. glibc's extended patterns
 * could say the same, but they allocate, and a failure then looks like a name that differs. */
bool pattern_matches(const char *patterns, const char *text);
bool pattern_matches_any_case(const char *patterns, const char *text);

#endif
