/* Completions for bash 4 and later. They do not need the package bash-completion. */
#include <stdio.h>

#include "completions.h"

static const char HEAD[] =
    "# Made by 'pith completions bash'.\n"
    "\n"
    "# Offers the words of $1, and the paths that compgen finds with the option $2.\n"
    "_pith_offer() {\n"
    "    [[ -z $2 ]] || compopt -o filenames 2>/dev/null\n"
    "    mapfile -t COMPREPLY < <(compgen $2 -W \"$1\" -- \"$current\")\n"
    "}\n"
    "\n"
    "_pith() {\n"
    "    local current=$2 previous=$3 IFS=$' \\t\\n'\n"
    "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    local before=\"${COMP_WORDS[*]:1:COMP_CWORD-1} \"\n"
    "    [[ $before == 'help ' ]] && before=' '\n"
    "    case $before in\n";

static const char TAIL[] = "    esac\n"
                           "}\n"
                           "\n"
                           "complete -F _pith pith\n";

static void print_offer(const char *value) {
    const char *const flags[] = {[NO_PATHS] = "''", [FOLDERS] = "-d", [FILES] = "-f"};
    const Offer offer = offer_for(value);
    printf("_pith_offer '%s' %s ;;\n", offer.words, flags[offer.paths]);
}

static void print_command(const Command *command) {
    printf("    '%s '*)\n        case \"$previous $current\" in\n", command->name);
    for (const OptionGroup *const *group = command->groups; *group; group++) {
        for (const Option *option = (*group)->options; option->name; option++) {
            if (option->value) {
                printf("        '%s '*) ", option->name);
                print_offer(option->value);
            }
        }
    }
    fputs("        \"$previous -\"*) _pith_offer '--help", stdout);
    for (const OptionGroup *const *group = command->groups; *group; group++)
        for (const Option *option = (*group)->options; option->name; option++)
            printf(" %s", option->name);
    fputs("' '' ;;\n        *) ", stdout);
    print_offer(command->operands);
    puts("        esac ;;");
}

static void print_family(const Command *family) {
    printf("    '%s ') _pith_offer '%s", family->name,
           *family->name ? "--help" : "--help --version");
    for (const Command *const *member = family->members; *member; member++)
        printf(" %s", command_last_word(*member));
    puts("' '' ;;");
    for (const Command *const *member = family->members; *member; member++)
        ((*member)->members ? print_family : print_command)(*member);
}

void print_bash_completions(void) {
    fputs(HEAD, stdout);
    print_family(&PITH);
    fputs(TAIL, stdout);
}
