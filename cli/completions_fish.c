/* Completions for fish. */
#include <stdio.h>

#include "completions.h"

static const char HEAD[] =
    "# Made by 'pith completions fish'.\n"
    "\n"
    "# Whether the words after pith, each with a space after it, match the pattern.\n"
    "function __pith_after\n"
    "    set -l words (commandline -opc) ''\n"
    "    string match -q -- $argv[1] \"$words[2..-1]\"\n"
    "end\n"
    "\n"
    "complete -c pith -f -l help -d 'Show the options'\n"
    "complete -c pith -n '__pith_after \"\"' -l version -d 'Show the version'\n";

static void print_meaning(const char *text) {
    fputs(" -d '", stdout);
    print_quoted(text, "\\'", "\\");
    puts("'");
}

static void print_offer(const char *value) {
    const Offer offer = offer_for(value);
    fputs(offer.paths == FILES ? " -F" : " -f", stdout);
    if (*offer.words || offer.paths == FOLDERS)
        printf(" -a '%s%s'", offer.words,
               offer.paths == FOLDERS ? " (__fish_complete_directories)" : "");
}

static void print_condition(const Command *command) {
    printf("complete -c pith -n '__pith_after \"%s%s%s\"'", command->name,
           *command->name ? " " : "", command->members ? "" : "*");
}

static void print_command(const Command *command) {
    print_condition(command);
    print_offer(command->operands);
    putchar('\n');
    for (const OptionGroup *const *group = command->groups; *group; group++) {
        for (const Option *option = (*group)->options; option->name; option++) {
            print_condition(command);
            printf(" -l %s%s", option->name + 2, option->value ? " -r" : "");
            if (option->value)
                print_offer(option->value);
            print_meaning(option->help);
        }
    }
}

static void print_family(const Command *family) {
    for (const Command *const *member = family->members; *member; member++) {
        putchar('\n');
        print_condition(family);
        printf(" -a %s", command_last_word(*member));
        print_meaning((*member)->summary);
        ((*member)->members ? print_family : print_command)(*member);
    }
}

void print_fish_completions(void) {
    fputs(HEAD, stdout);
    print_family(&PITH);
}
