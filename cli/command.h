/* A command is a table: parsing, suggestions, --help, the manual page and completions read it. */
#ifndef PITH_CLI_COMMAND_H
#define PITH_CLI_COMMAND_H

#include <stdbool.h>

typedef struct Option Option;

/* Stores what `text` means at the option's target and returns NULL, or says what to give. */
typedef const char *Reader(const Option *option, const char *text);

struct Option {
    const char *name;  /* with its dashes; NULL ends a list */
    const char *value; /* what --help calls the value; NULL for a flag */
    Reader *read;
    void *target;
    const char *help;
};

typedef struct {
    const char *title;
    const Option *options;
} OptionGroup;

typedef struct {
    const char *const *list;
    int count;
} Words;

enum { MAX_GROUPS = 12 };

typedef struct Command {
    const char *name;     /* all of its words after "pith" */
    const char *operands; /* as the usage line shows them */
    int least_operands, most_operands;
    const char *summary, *description, *examples;
    const OptionGroup *groups[MAX_GROUPS]; /* up to a NULL */
    bool spreads;                          /* over the ranks that mpirun or srun start */

    /* Returns the exit status. `line` is all that was typed after the program's name. */
    int (*run)(Words operands, Words line);

    /* A family has these, up to a NULL, in place of operands, options and `run`. */
    const struct Command *const *members;
} Command;

extern const Command PITH; /* the family of all */
extern const Command MANUAL, COMPLETIONS, GRAPH, SWEEP, TRAIN, PREDICT, EVAL, EXPLAIN, INSPECT,
    BENCH, HCORE, EXPORT;

/* Reads the options among `line`, whose first word is the command's name, and runs it. */
int command_run(const Command *command, Words line);

/* Runs the member that the first word of `line` names. */
int family_run(const Command *family, Words line);

/* "cores", of "graph cores". */
const char *command_last_word(const Command *command);

/* NULL, after a complaint, if the command has no such option. */
const Option *command_find_option(const Command *command, const char *word);

/* The command as it could be typed again, for the caller to free; NULL when out of memory. */
char *command_text(Words line);

void command_help(const Command *command);

/* The known word that is nearest to a misspelt one. Start with `{.typed = word}`. */
typedef struct {
    const char *typed;
    const char *nearest; /* NULL while none is near enough */
    int distance;
} Suggestion;

void suggestion_consider(Suggestion *suggestion, const char *known);

#endif
