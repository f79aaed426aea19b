/* The `pith` command: finds the subcommand and runs it. */
#include <stdlib.h>
#include <string.h>

#include "console.h"
#include "shared.h"

static const Command *const COMMANDS[] = {&TRAIN,   &PREDICT, &EVAL,  &EXPLAIN,
                                          &INSPECT, &HCORE,   &BENCH, NULL};

static void print_overview(void) {
    const char *bold = style(stdout, BOLD), *plain = style(stdout, PLAIN);
    printf("%sUsage:%s pith COMMAND [ARGUMENT...]\n\n"
           "Fine-tune, run and explain core-periphery vision transformers.\n\n%sCommands:%s\n",
           bold, plain, bold, plain);
    for (const Command *const *command = COMMANDS; *command; command++)
        printf("  %-9s %s\n", (*command)->name, (*command)->summary);
    printf("\n%sExamples:%s\n"
           "  pith train photos/ --out run\n"
           "  pith predict run new.jpg\n\n"
           "'pith COMMAND --help' lists a command's options; 'pith --version' gives the version.\n",
           bold, plain);
}

/* NULL, after a complaint, if there is no such command. */
static const Command *find_command(const char *name) {
    Suggestion suggestion = {.typed = name};
    suggestion_consider(&suggestion, "--help");
    suggestion_consider(&suggestion, "--version");
    for (const Command *const *command = COMMANDS; *command; command++) {
        if (strcmp((*command)->name, name) == 0)
            return *command;
        suggestion_consider(&suggestion, (*command)->name);
    }
    if (suggestion.nearest)
        complain(EXIT_USAGE, "%s: unknown command; did you mean 'pith %s'?", name,
                 suggestion.nearest);
    else
        complain(EXIT_USAGE, "%s: unknown command; see 'pith --help'", name);
    return NULL;
}

static int run(Words line) {
    if (line.count < 1)
        return complain(EXIT_USAGE, "no command; try 'pith train photos/', or see 'pith --help'");
    const char *first = line.list[0];
    if (strcmp(first, "--version") == 0) {
        printf("pith %s\n", pith_version());
        return EXIT_SUCCESS;
    }
    bool help =
        strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 || strcmp(first, "help") == 0;
    if (help && line.count == 1) {
        print_overview();
        return EXIT_SUCCESS;
    }
    const Command *command = find_command(help ? line.list[1] : first);
    if (!command)
        return EXIT_USAGE;
    if (!help)
        return command_run(command, line);
    command_help(command);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    shared.runtime.monitor = console_open();
    return console_close(run((Words){(const char *const *)argv + 1, argc - 1}));
}
