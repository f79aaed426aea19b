/* GNU's option syntax, without getopt_long's abbreviations: a script that relied on one would break
 * when an option is added. */
#include "command.h"

#include <stdlib.h>
#include <string.h>

#include "console.h"
#include "ranks.h"
#include "text.h"

enum { HELP_INDENT = 26 };

static bool is_named(const Option *option, const char *word) {
    size_t length = strcspn(word, "=");
    return strlen(option->name) == length && strncmp(option->name, word, length) == 0;
}

const Option *command_find_option(const Command *command, const char *word) {
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    Suggestion suggestion = {.typed = name};
    suggestion_consider(&suggestion, "--help");
    for (const OptionGroup *const *group = command->groups; *group; group++) {
        for (const Option *option = (*group)->options; option->name; option++) {
            if (is_named(option, word))
                return option;
            suggestion_consider(&suggestion, option->name);
        }
    }
    if (suggestion.nearest)
        complain(EXIT_USAGE, "%s: unknown option; did you mean %s?", name, suggestion.nearest);
    else
        complain(EXIT_USAGE, "%s: unknown option; see 'pith %s --help'", name, command->name);
    return NULL;
}

/* Reads the option at line.list[*at], and steps over its value if that is the next word. */
static int read_option(const Command *command, Words line, int *at) {
    const Option *option = command_find_option(command, line.list[*at]);
    if (!option)
        return EXIT_USAGE;
    const char *equals = strchr(line.list[*at], '='), *text = equals ? equals + 1 : "";
    if (!option->value && equals)
        return complain(EXIT_USAGE, "%s takes no value; drop '%s'", option->name, equals);
    if (option->value && !equals && *at + 1 < line.count &&
        strncmp(line.list[*at + 1], "--", 2) != 0)
        text = line.list[++*at];
    if (option->value && !*text)
        return complain(EXIT_USAGE, "%s needs a value; give %s %s", option->name, option->name,
                        option->value);
    const char *wanted = option->read(option, text);
    if (wanted)
        return complain(EXIT_USAGE, "%s %s: give %s", option->name, text, wanted);
    return EXIT_SUCCESS;
}

static int read_and_run(const Command *command, Words line, const char **operands) {
    int count = 0;
    bool options_ended = false;
    for (int at = 1; at < line.count; at++) {
        const char *word = line.list[at];
        if (options_ended || word[0] != '-' || word[1] == '\0')
            operands[count++] = word;
        else if (strcmp(word, "--") == 0)
            options_ended = true;
        else if (read_option(command, line, &at) != EXIT_SUCCESS)
            return EXIT_USAGE;
    }
    if (count < command->least_operands)
        return complain(EXIT_USAGE, "%s needs %s; see 'pith %s --help'", command->name,
                        command->operands, command->name);
    if (count > command->most_operands)
        return complain(EXIT_USAGE, "%s: one argument too many; the form is 'pith %s%s%s'",
                        operands[command->most_operands], command->name,
                        *command->operands ? " " : "", command->operands);
    Words given = {operands, count};
    return command->spreads ? run_on_ranks(command, given, line) : command->run(given, line);
}

static bool asks_for_help(Words line) {
    for (int at = 1; at < line.count && strcmp(line.list[at], "--") != 0; at++)
        if (strcmp(line.list[at], "--help") == 0 || strcmp(line.list[at], "-h") == 0)
            return true;
    return false;
}

int command_run(const Command *command, Words line) {
    if (asks_for_help(line)) {
        command_help(command);
        return EXIT_SUCCESS;
    }
    const char **operands = calloc((size_t)line.count, sizeof *operands);
    if (!operands)
        return complain_of_memory();
    int status = read_and_run(command, line, operands);
    free(operands);
    return status;
}

char *command_text(Words line) {
    char *text = NULL;
    size_t bytes;
    FILE *stream = open_memstream(&text, &bytes);
    if (!stream)
        return NULL;
    fputs("pith", stream);
    for (int i = 0; i < line.count; i++)
        print_shell_word(stream, line.list[i]);
    fclose(stream);
    return text;
}

static void print_option(const Option *option) {
    int columns = printf("  %s%s%s", option->name, option->value ? " " : "",
                         option->value ? option->value : "");
    if (columns + 2 > HELP_INDENT) {
        putchar('\n');
        columns = 0;
    }
    printf("%*s%s\n", HELP_INDENT - columns, "", option->help);
}

void command_help(const Command *command) {
    const char *bold = style(stdout, BOLD), *plain = style(stdout, PLAIN);
    printf("%sUsage:%s pith %s%s%s%s\n\n%s.\n\n%s", bold, plain, command->name,
           *command->operands ? " " : "", command->operands, *command->groups ? " [OPTION...]" : "",
           command->summary, command->description);
    printf("\n%sExamples:%s\n%s", bold, plain, command->examples);
    for (const OptionGroup *const *group = command->groups; *group; group++) {
        printf("\n%s%s:%s\n", bold, (*group)->title, plain);
        for (const Option *option = (*group)->options; option->name; option++)
            print_option(option);
    }
    if (*command->groups)
        print_option(&(Option){.name = "-h, --help", .help = "show this page"});
}
