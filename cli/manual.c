/* pith manual: the manual page, in roff, from the tables that --help reads. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "pith/pith.h"

static const char OVERVIEW[] =
    "Give Pith a folder of images, and it gives you a classifier, the patches behind each\n"
    "answer, and a report. It is a research tool, and no medical device.\n"
    "\n"
    "Options are written --name VALUE or --name=VALUE, before or after the arguments, and are\n"
    "never abbreviated; -- ends them. Every command takes --help. Results go to standard output;\n"
    "progress, notices and errors go to standard error.\n";

static const char *const ENVIRONMENT[][2] = {
    {"HF_HUB_CACHE, HF_HOME, XDG_CACHE_HOME",
     "where checkpoints are kept; the cache is shared with Python's libraries"},
    {"HF_ENDPOINT, HF_TOKEN", "the hub's address, and the token for private models"},
    {"HF_HUB_OFFLINE", "use only what is in the cache"},
    {"CURL_CA_BUNDLE, SSL_CERT_FILE", "the certificates that downloads trust"},
    {"NO_COLOR", "turn colour off"},
    {"PITH_KERNELS", "an instruction set to use in place of the best one, such as avx2"},
    {"TMPDIR", "where decoded images go that do not fit in memory"},
};

/* What could be taken for a request, an escape or a typographer's mark is spelt out. */
static void print_roff(const char *text) {
    for (const char *at = text; *at; at++) {
        const bool starts_line = at == text || at[-1] == '\n';
        switch (*at) {
        case '\\': fputs("\\e", stdout); break;
        case '-': fputs("\\-", stdout); break;
        case '\'': fputs("\\(aq", stdout); break;
        case '^': fputs("\\(ha", stdout); break;
        case '~': fputs("\\(ti", stdout); break;
        case '.': fputs(starts_line ? "\\&." : ".", stdout); break;
        case '\n': fputs(starts_line ? ".PP\n" : "\n", stdout); break;
        default: putchar(*at);
        }
    }
}

static void print_between(const char *before, const char *text, const char *after) {
    fputs(before, stdout);
    print_roff(text);
    fputs(after, stdout);
}

static void print_entry(const char *name, const char *value, const char *meaning) {
    print_between(".TP\n\\fB", name, "\\fR");
    if (value)
        print_between(" \\fI", value, "\\fR");
    print_between("\n", meaning, "\n");
}

static void print_usage(const Command *command) {
    print_between("\\fBpith ", command->name, "\\fR");
    if (*command->operands)
        print_between(" \\fI", command->operands, "\\fR");
    puts(*command->groups ? " [\\fIOPTION\\fR...]\n.br" : "\n.br");
}

/* The first command, in the page's order, that takes `group`. */
static const Command *first_taker(const Command *command, const OptionGroup *group) {
    for (const OptionGroup *const *own = command->groups; *own; own++)
        if (*own == group)
            return command;
    const Command *taker = NULL;
    for (const Command *const *member = command->members; member && *member && !taker; member++)
        taker = first_taker(*member, group);
    return taker;
}

/* A group that several commands take is explained under the first. */
static void print_group(const Command *command, const OptionGroup *group) {
    const Command *taker = first_taker(&PITH, group);
    print_between(".PP\n", group->title, ":\n.RS 2\n");
    for (const Option *option = group->options; option->name; option++) {
        if (taker == command)
            print_entry(option->name, option->value, option->help);
        else
            print_between("\\fB", option->name, "\\fR,\n");
    }
    if (taker != command)
        print_between("as in \\fBpith ", taker->name, "\\fR.\n");
    puts(".RE");
}

static void print_section(const Command *command) {
    print_between(".SS pith ", command->name, "\n");
    print_usage(command);
    print_between("", command->summary, ".\n");
    print_between(".PP\n", command->description, "");
    print_between(".PP\n.EX\n", command->examples, ".EE\n");
    for (const OptionGroup *const *group = command->groups; *group; group++)
        print_group(command, *group);
}

static void each_command(const Command *command, void (*print)(const Command *command)) {
    if (!command->members)
        print(command);
    for (const Command *const *member = command->members; member && *member; member++)
        each_command(*member, print);
}

static int run(Words operands, Words line) {
    printf(".TH PITH 1 \"\" \"Pith %s\"\n.nr HY 0\n.nh\n.ad l\n", pith_version());
    print_between(".SH NAME\npith \\- ", PITH.summary, "\n.SH SYNOPSIS\n");
    each_command(&PITH, print_usage);
    print_between("\\fBpith ", "--version", "\\fR\n");
    print_between(".SH DESCRIPTION\n", OVERVIEW, "");
    print_between(".PP\n.EX\n", PITH.examples, ".EE\n.SH COMMANDS\n");
    each_command(&PITH, print_section);
    puts(".SH EXIT STATUS\n0 for success, 1 for failure, 2 for wrong usage.\n.SH ENVIRONMENT");
    for (size_t i = 0; i < sizeof ENVIRONMENT / sizeof *ENVIRONMENT; i++)
        print_entry(ENVIRONMENT[i][0], NULL, ENVIRONMENT[i][1]);
    puts(".SH SEE ALSO\nThe guides in \\fIshare/doc/pith\\fR of the installation.");
    return EXIT_SUCCESS;
}

const Command MANUAL = {
    .name = "manual",
    .operands = "",
    .summary = "Print the manual page",
    .description = "The page is in roff. An installation has it as 'man pith'.\n",
    .examples = "  pith manual | man -l -\n",
    .run = run,
};
