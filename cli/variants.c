#include "variants.h"

#include <stdlib.h>
#include <string.h>

#include "console.h"
#include "redraw.h"
#include "shared.h"

enum { MOST_VARIANTS = 10000 };

static bool lies_in(const void *target, const void *record, size_t size) {
    return (uintptr_t)target - (uintptr_t)record < size;
}

/* The others say where and how all of the runs go. */
static bool may_vary(const Option *option) {
    return lies_in(option->target, &training, sizeof training) ||
           lies_in(option->target, &shared.model, sizeof shared.model) ||
           lies_in(option->target, &init, sizeof init) || option->target == &shared.batch;
}

/* Reads "name=value" as train would read --name value. */
static int apply(const char *word) {
    char name[64];
    word += strspn(word, "-");
    snprintf(name, sizeof name, "--%.*s", (int)strcspn(word, "="), word);
    const Option *option = command_find_option(&SWEEP, name);
    if (!option)
        return EXIT_USAGE;
    if (!may_vary(option))
        return complain(EXIT_USAGE, "%s is the same for all runs of a sweep; %s", name,
                        strcmp(name, "--seed") == 0 ? "give --seeds N" : "give it once");
    const char *equals = strchr(word, '='), *value = equals ? equals + 1 : "";
    if (!option->value && (strcmp(value, "yes") == 0 || strcmp(value, "no") == 0)) {
        *(bool *)option->target = *value == 'y';
        return EXIT_SUCCESS;
    }
    const char *wanted = !option->value ? "yes or no"
                         : !*value      ? option->value
                                        : option->read(option, value);
    if (!wanted)
        return EXIT_SUCCESS;
    return complain(EXIT_USAGE, "%s: give %s after the =%s", word, wanted,
                    strchr(value, ',') ? "; --vary parts its values with /" : "");
}

/* Takes over `words`, whose assignments are parted by `separator`. */
static int add_variant(const char *data, char *words, char separator, Variants *variants) {
    char *name = words ? strdup(words) : NULL;
    variants->words[variants->count] = words;
    pith_variant *variant = &variants->list[variants->count++];
    variant->name = name;
    if (!name)
        return complain_of_memory();
    while ((name = strchr(name, '\n')))
        *name = ' ';
    const pith_train_options given = training;
    const SharedOptions given_shared = shared;
    const pith_init_options given_init = init;
    int status = EXIT_SUCCESS;
    for (char *word; status == EXIT_SUCCESS && (word = strsep(&words, (char[]){separator, '\0'}));)
        status = *word ? apply(word) : EXIT_SUCCESS;
    variant->options = training_options(data);
    training = given;
    shared = given_shared;
    init = given_init;
    return status;
}

static int values_in(const char *varied) {
    int count = 1;
    while ((varied = strchr(varied + 1, '/')))
        count++;
    return count;
}

/* The last option changes fastest. NULL when out of memory. */
static char *combination(const TextList *varied, int combinations, int index) {
    char *words = NULL;
    size_t bytes;
    FILE *stream = open_memstream(&words, &bytes);
    for (int i = 0; stream && i < varied->count; i++) {
        const char *option = varied->items[i], *value = strchr(option, '=') + 1;
        fprintf(stream, "%s%.*s", i ? "\n" : "", (int)(value - option), option);
        combinations /= values_in(option);
        for (int skipped = index / combinations % values_in(option); skipped > 0; skipped--)
            value = strchr(value, '/') + 1;
        fprintf(stream, "%.*s", (int)strcspn(value, "/"), value);
    }
    if (stream)
        fclose(stream);
    return words;
}

int variants_read(const char *data, const TextList *settings, const TextList *varied,
                  Variants *variants) {
    *variants = (Variants){0};
    long long combinations = varied->count > 0 || settings->count == 0;
    for (int i = 0; i < varied->count; i++) {
        const char *option = varied->items[i];
        if (option[strcspn(option, "=/")] != '=')
            return complain(EXIT_USAGE, "--vary %s: give OPTION=A/B/..., such as lr=1e-4/1e-3",
                            option);
        if ((combinations *= values_in(option)) > MOST_VARIANTS)
            return complain(EXIT_USAGE, "--vary: more than %d combinations; give fewer values",
                            MOST_VARIANTS);
    }
    variants->list = calloc((size_t)(settings->count + combinations), sizeof *variants->list);
    variants->words = calloc((size_t)(settings->count + combinations), sizeof *variants->words);
    if (!variants->list || !variants->words)
        return complain_of_memory();
    int status = EXIT_SUCCESS;
    for (int i = 0; status == EXIT_SUCCESS && i < settings->count; i++)
        status = add_variant(data, strdup(settings->items[i]), ' ', variants);
    for (int i = 0; status == EXIT_SUCCESS && i < combinations; i++)
        status = add_variant(data, combination(varied, (int)combinations, i), '\n', variants);
    return status;
}

void variants_free(Variants *variants) {
    for (int i = 0; i < variants->count; i++) {
        free((char *)variants->list[i].name);
        free(variants->words[i]);
    }
    free(variants->list);
    free(variants->words);
}
