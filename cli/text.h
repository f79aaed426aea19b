/* Printing text that came from the user: file names may hold any bytes, and a terminal obeys some.
 * All of this needs LC_CTYPE to be UTF-8. */
#ifndef PITH_CLI_TEXT_H
#define PITH_CLI_TEXT_H

#include <stdio.h>

/* Writes control characters, and bytes that are not UTF-8, as \xNN. Returns the columns taken; with
 * a NULL stream, that is all it does. */
int print_text(FILE *stream, const char *text);

/* The same, then spaces up to `width` columns. */
void print_padded(FILE *stream, const char *text, int width);

/* Writes a space, then `word` so that a shell reads it back as it is. */
void print_shell_word(FILE *stream, const char *word);

/* Takes each byte that is not UTF-8 as Latin-1, so that different names stay different. */
void print_as_utf8(FILE *stream, const char *text);

/* Writes "42 s", "3 min 07 s" or "2 h 05 min". */
void print_duration(FILE *stream, double seconds);

#endif
