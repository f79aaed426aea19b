/* What the scripts for the three shells share. */
#ifndef PITH_CLI_COMPLETIONS_H
#define PITH_CLI_COMPLETIONS_H

#include "command.h"

typedef enum { NO_PATHS, FOLDERS, FILES } Paths;

/* What may be offered for a value or an operand. */
typedef struct {
    char words[256]; /* with spaces between them */
    Paths paths;
} Offer;

/* From the name that --help gives it: "N,M|FILE|dense" offers files and the word dense. */
Offer offer_for(const char *value);

/* Writes `text` for the inside of single quotes: `quote` for each quote, and a backslash before
 * each of `specials`. */
void print_quoted(const char *text, const char *quote, const char *specials);

void print_bash_completions(void);
void print_zsh_completions(void);
void print_fish_completions(void);

#endif
