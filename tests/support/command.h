/* Running the real `pith`, which PITH_COMMAND names, in the test's scratch folder. */
#ifndef PITH_TESTS_COMMAND_H
#define PITH_TESTS_COMMAND_H

#include <jansson.h>

enum { OUTPUT_BYTES = 65536 };

typedef struct {
    int status; /* the exit status */
    char out[OUTPUT_BYTES], err[OUTPUT_BYTES];
} Outcome;

/* Runs a line of shell in which `pith` is the command and "$PITH_COMMAND" its path. The outcome
 * lasts until the next call. */
const Outcome *shell(const char *line);

/* Runs the line, expects `status`, and returns an array of its JSON Lines for the caller to free.
 */
json_t *shell_json(const char *line, int status);

/* The number that line `index` of them has under `name`; it must have one. */
double line_number(const json_t *lines, size_t index, const char *name);

/* Runs the line, which must succeed, and returns such a number of the last that it prints. */
double last_number(const char *line, const char *name);

/* Expects `status`, no output, and one line on standard error that contains `text`. */
void expect_complaint(const char *line, int status, const char *text);

#endif
