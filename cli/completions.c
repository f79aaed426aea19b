/* pith completions: a script for a shell, from the tables that --help reads. */
#include "completions.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "console.h"

static bool names_a_file(const char *value) {
    const char *const names[] = {"FILE", "PATH", "DATA", "MODEL", "TABLE", "IMAGE", ".safetensors"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strstr(value, names[i]))
            return true;
    return false;
}

Offer offer_for(const char *value) {
    Offer offer = {.paths = names_a_file(value)    ? FILES
                            : strstr(value, "DIR") ? FOLDERS
                                                   : NO_PATHS};
    while (*value) {
        const size_t length = strcspn(value, "|"), used = strlen(offer.words);
        if (islower((unsigned char)*value))
            snprintf(offer.words + used, sizeof offer.words - used, "%s%.*s", used ? " " : "",
                     (int)length, value);
        value += length + (value[length] == '|');
    }
    return offer;
}

void print_quoted(const char *text, const char *quote, const char *specials) {
    for (; *text; text++) {
        if (*text == '\'')
            fputs(quote, stdout);
        else
            printf("%s%c", strchr(specials, *text) ? "\\" : "", *text);
    }
}

static int run(Words operands, Words line) {
    const char *shell = operands.list[0];
    if (strcmp(shell, "bash") == 0)
        print_bash_completions();
    else if (strcmp(shell, "zsh") == 0)
        print_zsh_completions();
    else if (strcmp(shell, "fish") == 0)
        print_fish_completions();
    else
        return complain(EXIT_USAGE, "completions %s: give bash, zsh or fish", shell);
    return EXIT_SUCCESS;
}

const Command COMPLETIONS = {
    .name = "completions",
    .operands = "bash|zsh|fish",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Print a shell's script for completing with Tab",
    .description = "An installation has all three where the shells look for them.\n",
    .examples = "  source <(pith completions bash)\n"
                "  source <(pith completions zsh)\n"
                "  pith completions fish > ~/.config/fish/completions/pith.fish\n",
    .run = run,
};
