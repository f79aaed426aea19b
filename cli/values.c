#include "values.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "pith/pith.h"

/* The scanners step over what they read. They refuse what strtod and strtoull would let through:
 * leading spaces, signs, hexadecimal, "inf" and "nan". */

static bool scan_whole(const char **text, uint64_t least, uint64_t most, uint64_t *number) {
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    errno = 0;
    *number = strtoull(*text, &end, 10);
    *text = end;
    return errno == 0 && *number >= least && *number <= most;
}

static bool scan_int(const char **text, int least, int *number) {
    uint64_t whole = 0;
    bool found = scan_whole(text, (uint64_t)least, INT_MAX, &whole);
    *number = (int)whole;
    return found;
}

static bool scan_real(const char **text, double *number) {
    const char *start = *text;
    char *end;
    *number = strtod(start, &end);
    *text = end;
    return end > start && !strchr("+-", *start) && isfinite(*number) &&
           strspn(start, "0123456789.eE+-") >= (size_t)(end - start);
}

static bool scan_one_of(const char **text, const char *characters) {
    bool found = **text && strchr(characters, **text);
    *text += found;
    return found;
}

const char *read_flag(const Option *option, const char *text) {
    *(bool *)option->target = true;
    return NULL;
}

const char *read_text(const Option *option, const char *text) {
    *(const char **)option->target = text;
    return NULL;
}

const char *read_texts(const Option *option, const char *text) {
    TextList *list = option->target;
    if (list->count == MOST_LISTED)
        return "this option at most 100 times";
    list->items[list->count++] = text;
    return NULL;
}

const char *read_shard(const Option *option, const char *text) {
    pith_sweep_options *sweep = option->target;
    bool valid = scan_int(&text, 0, &sweep->shard) && scan_one_of(&text, "/") &&
                 scan_int(&text, 1, &sweep->shards) && !*text && sweep->shard < sweep->shards;
    return valid ? NULL : "I/N with I from 0 to N - 1, such as 0/4";
}

const char *read_count(const Option *option, const char *text) {
    bool valid = scan_int(&text, 1, option->target) && !*text;
    return valid ? NULL : "a whole number from 1 to 2147483647";
}

const char *read_whole(const Option *option, const char *text) {
    bool valid = scan_int(&text, 0, option->target) && !*text;
    return valid ? NULL : "a whole number from 0 to 2147483647";
}

const char *read_large_count(const Option *option, const char *text) {
    bool valid = scan_whole(&text, 1, INT64_MAX, option->target) && !*text;
    return valid ? NULL : "a whole number from 1 to 2^63 - 1";
}

const char *read_seed(const Option *option, const char *text) {
    bool valid = scan_whole(&text, 0, UINT64_MAX, option->target) && !*text;
    return valid ? NULL : "a whole number from 0 to 2^64 - 1";
}

const char *read_positive(const Option *option, const char *text) {
    double *number = option->target;
    bool valid = scan_real(&text, number) && !*text && *number > 0;
    return valid ? NULL : "a number above 0, such as 1.5 or 1e-3";
}

const char *read_numbers(const Option *option, const char *text) {
    NumberList *list = option->target;
    bool valid;
    list->count = 0;
    do {
        valid = scan_real(&text, &list->values[list->count++]);
    } while (valid && list->count < MOST_LISTED && scan_one_of(&text, ","));
    return valid && !*text ? NULL : "up to 100 numbers with commas between them, such as 1,1.5,2";
}

const char *read_duration(const Option *option, const char *text) {
    double *seconds = option->target;
    bool valid = scan_real(&text, seconds) && *seconds > 0;
    *seconds *= *text == 'h' ? 3600 : *text == 'm' ? 60 : 1;
    scan_one_of(&text, "smh");
    return valid && !*text && isfinite(*seconds) ? NULL : "a time above 0, such as 90s, 5m or 1.5h";
}

const char *read_optional(const Option *option, const char *text) {
    pith_optional *number = option->target;
    number->given = scan_real(&text, &number->value) && !*text;
    return number->given ? NULL : "0 or a larger number, such as 0.5";
}

const char *read_optional_signed(const Option *option, const char *text) {
    bool negative = scan_one_of(&text, "-");
    if (read_optional(option, text))
        return "a number, such as 0.3";
    ((pith_optional *)option->target)->value *= negative ? -1 : 1;
    return NULL;
}

const char *read_shares(const Option *option, const char *text) {
    const NumberList *list = option->target;
    bool valid = !read_numbers(option, text);
    for (int i = 0; valid && i < list->count; i++)
        valid = list->values[i] > 0 && list->values[i] <= 1;
    return valid ? NULL : "up to 100 shares above 0 and at most 1, such as 0.05,0.1,0.2";
}

const char *read_optional_whole(const Option *option, const char *text) {
    int whole;
    const char *wanted = read_whole(&(Option){.target = &whole}, text);
    *(pith_optional *)option->target = (pith_optional){true, whole};
    return wanted;
}

const char *read_holdout(const Option *option, const char *text) {
    pith_holdout *holdout = option->target;
    *holdout = (pith_holdout){0};
    if (text[strspn(text, "0123456789.,%eE+-")] || !strpbrk(text, "0123456789")) {
        holdout->path = text;
        return NULL;
    }
    bool valid = !read_optional(&(Option){.target = &holdout->fraction}, text);
    if (valid && holdout->fraction.value < 1)
        return NULL;
    return "a fraction from 0 to below 1, such as 0.2, or a path (with ./ before a numeric name)";
}

const char *read_size(const Option *option, const char *text) {
    pith_model_options *model = option->target;
    bool valid = scan_int(&text, 1, &model->height);
    model->width = model->height;
    if (valid && scan_one_of(&text, "xX"))
        valid = scan_int(&text, 1, &model->width);
    return valid && !*text ? NULL : "pixels, such as 224, or height and width, such as 224x320";
}

const char *read_graph(const Option *option, const char *text) {
    pith_wiring_options *wiring = option->target;
    wiring->nodes = wiring->core = 0;
    wiring->graph = strcmp(text, "dense") == 0            ? PITH_GRAPH_DENSE
                    : text[strspn(text, "0123456789,- ")] ? PITH_GRAPH_FILE
                                                          : PITH_GRAPH_CORE_PERIPHERY;
    wiring->file.path = wiring->graph == PITH_GRAPH_FILE ? text : NULL;
    if (wiring->graph != PITH_GRAPH_CORE_PERIPHERY)
        return NULL;
    bool valid = scan_int(&text, 1, &wiring->nodes) && scan_one_of(&text, ",") &&
                 scan_int(&text, 1, &wiring->core) && !*text;
    return valid ? NULL
                 : "the nodes and how many of them are core, such as 100,50; a file; or dense";
}

const char *read_wiring(const Option *option, const char *text) {
    pith_wiring_options *wiring = option->target;
    bool valid = scan_real(&text, &wiring->p_cc) && scan_one_of(&text, ",") &&
                 scan_real(&text, &wiring->p_cp) && scan_one_of(&text, ",") &&
                 scan_real(&text, &wiring->p_pp) && !*text;
    double largest = fmax(wiring->p_cc, fmax(wiring->p_cp, wiring->p_pp));
    if (valid && largest > 0 && largest <= 1)
        return NULL;
    return "three probabilities from 0 to 1, not all 0, such as 0.89,0.53,0.10";
}

static const char *choose(const Option *option, const char *text, int constant) {
    for (const char *choice = option->value; *choice; constant++) {
        size_t length = strcspn(choice, "|");
        if (strlen(text) == length && strncmp(choice, text, length) == 0) {
            *(int *)option->target = constant;
            return NULL;
        }
        choice += length;
        scan_one_of(&choice, "|");
    }
    return option->value;
}

const char *read_choice(const Option *option, const char *text) {
    return choose(option, text, 1);
}

const char *read_choice_from_0(const Option *option, const char *text) {
    return choose(option, text, 0);
}
