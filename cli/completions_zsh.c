/* Completions for zsh: a function for each command, as _pith_graph_cores. */
#include <stdio.h>

#include "completions.h"
#include "values.h"

static void print_escaped(const char *text) {
    print_quoted(text, "'\\''", "[]:\\");
}

static void print_function_name(const Command *command) {
    fputs(*command->name ? "_pith_" : "_pith", stdout);
    for (const char *at = command->name; *at; at++)
        putchar(*at == ' ' ? '_' : *at);
}

/* The end of a specification for _arguments: what the value is called, and how to complete it. */
static void print_offer(const char *value) {
    const char *const actions[] = {[NO_PATHS] = " ", [FOLDERS] = "_files -/", [FILES] = "_files"};
    const Offer offer = offer_for(value);
    putchar(':');
    print_escaped(value);
    if (!*offer.words)
        printf(":%s", actions[offer.paths]);
    else if (offer.paths == NO_PATHS)
        printf(":(%s)", offer.words);
    else
        printf(":{compadd %s; %s}", offer.words, actions[offer.paths]);
}

static void print_command(const Command *command) {
    print_function_name(command);
    fputs("() {\n    _arguments -S '--help[show the options]'", stdout);
    for (const OptionGroup *const *group = command->groups; *group; group++) {
        for (const Option *option = (*group)->options; option->name; option++) {
            printf(" \\\n        '%s%s%s[", option->read == read_texts ? "*" : "", option->name,
                   option->value ? "=" : "");
            print_escaped(option->help);
            putchar(']');
            if (option->value)
                print_offer(option->value);
            putchar('\'');
        }
    }
    if (command->most_operands > 0) {
        fputs(command->most_operands > 1 ? " \\\n        '*" : " \\\n        '1", stdout);
        print_offer(command->operands);
        putchar('\'');
    }
    puts("\n}\n");
}

static void print_family(const Command *family) {
    for (const Command *const *member = family->members; *member; member++)
        ((*member)->members ? print_family : print_command)(*member);
    print_function_name(family);
    puts("() {\n    local -a members=(");
    for (const Command *const *member = family->members; *member; member++) {
        printf("        '%s:", command_last_word(*member));
        print_escaped((*member)->summary);
        puts("'");
    }
    fputs("    )\n"
          "    (( CURRENT == 2 )) && { _describe command members; return }\n"
          "    shift words\n"
          "    (( CURRENT-- ))\n"
          "    local member=",
          stdout);
    print_function_name(family);
    puts("_$words[1]\n    (( $+functions[$member] )) && $member\n}\n");
}

void print_zsh_completions(void) {
    puts("#compdef pith\n# Made by 'pith completions zsh'.\n");
    print_family(&PITH);
    puts("if [[ $funcstack[1] == _pith ]]; then _pith; else compdef _pith pith; fi");
}
