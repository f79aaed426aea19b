/* A command that only chooses among others, as `pith` and `pith graph` do. */
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "console.h"

const char *command_last_word(const Command *command) {
    const char *space = strrchr(command->name, ' ');
    return space ? space + 1 : command->name;
}

static const char *space_after(const Command *family) {
    return *family->name ? " " : "";
}

static void print_overview(const Command *family) {
    const char *bold = style(stdout, BOLD), *plain = style(stdout, PLAIN);
    printf("%sUsage:%s pith %s%sCOMMAND [ARGUMENT...]\n\n%s.\n\n%sCommands:%s\n", bold, plain,
           family->name, space_after(family), family->summary, bold, plain);
    for (const Command *const *member = family->members; *member; member++)
        printf("  %-12s %s\n", command_last_word(*member), (*member)->summary);
    printf("\n%sExamples:%s\n%s\n'pith %s%sCOMMAND --help' lists a command's options%s.\n", bold,
           plain, family->examples, family->name, space_after(family),
           *family->name ? "" : "; 'pith --version' gives the version");
}

/* NULL, after a complaint, if there is no such command. */
static const Command *find_member(const Command *family, const char *name) {
    Suggestion suggestion = {.typed = name};
    suggestion_consider(&suggestion, "--help");
    if (!*family->name)
        suggestion_consider(&suggestion, "--version");
    for (const Command *const *member = family->members; *member; member++) {
        if (strcmp(command_last_word(*member), name) == 0)
            return *member;
        suggestion_consider(&suggestion, command_last_word(*member));
    }
    if (suggestion.nearest)
        complain(EXIT_USAGE, "%s: unknown command; did you mean 'pith %s%s%s'?", name, family->name,
                 space_after(family), suggestion.nearest);
    else
        complain(EXIT_USAGE, "%s: unknown command; see 'pith %s%s--help'", name, family->name,
                 space_after(family));
    return NULL;
}

static int descend(const Command *family, Words line, bool help) {
    const char *first = line.count > 0 ? line.list[0] : "";
    const Words rest = {line.list + 1, line.count - 1};
    if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 || strcmp(first, "help") == 0)
        return descend(family, rest, true);
    if (line.count == 0 && !help)
        return complain(EXIT_USAGE, "no command; try '%.*s', or see 'pith %s%s--help'",
                        (int)strcspn(family->examples + 2, "\n"), family->examples + 2,
                        family->name, space_after(family));
    if (line.count == 0) {
        print_overview(family);
        return EXIT_SUCCESS;
    }
    const Command *member = find_member(family, first);
    if (!member)
        return EXIT_USAGE;
    if (member->members)
        return descend(member, rest, help);
    if (!help)
        return command_run(member, line);
    command_help(member);
    return EXIT_SUCCESS;
}

int family_run(const Command *family, Words line) {
    return descend(family, line, false);
}
