#include "data/labels.h"

#include <stdlib.h>
#include <string.h>

#include "base/monitor.h"
#include "base/pattern.h"
#include "io/unicode.h"

typedef struct {
    const char *name;
    int label, size;
    const char *key; /* the same for spellings of one word */
} Class;

typedef struct {
    Class *items;
    int count;
} Classes;

static int compare_naturally(const void *left, const void *right) {
    return strverscmp(((const Class *)left)->name, ((const Class *)right)->name);
}

/* Those that have a name, in natural order. */
static pith_status list_classes(Arena *arena, const Listing *listing, Classes *classes) {
    *classes = (Classes){0};
    TRY_NEW(arena, classes->items, listing->classes);
    for (int i = 0; i < listing->samples.count; i++)
        classes->items[listing->samples.items[i].label].size++;
    for (int label = 0; label < listing->classes; label++)
        if (listing->class_names[label])
            classes->items[classes->count++] =
                (Class){listing->class_names[label], label, classes->items[label].size, NULL};
    qsort(classes->items, (size_t)classes->count, sizeof(Class), compare_naturally);
    return PITH_OK;
}

pith_status labels_merge(Arena *arena, Listing *listing) {
    Classes old;
    int *ranks; /* from 1; 0 for a class that goes */
    TRY(list_classes(arena, listing, &old));
    TRY_NEW(arena, ranks, listing->classes);
    listing->classes = 0;
    for (const Class *entry = old.items; entry < old.items + old.count; entry++) {
        if (entry == old.items || strcmp(entry[-1].name, entry->name) != 0)
            listing->class_names[listing->classes++] = entry->name;
        ranks[entry->label] = listing->classes;
    }
    Samples *samples = &listing->samples;
    const int total = samples->count;
    samples->count = 0;
    for (int i = 0; i < total; i++) {
        Sample sample = samples->items[i];
        sample.label = ranks[sample.label] - 1;
        if (sample.label >= 0)
            samples->items[samples->count++] = sample;
    }
    return PITH_OK;
}

static int compare_spellings(const void *left, const void *right) {
    const Class *a = left, *b = right;
    const int order = strcmp(a->key, b->key);
    return order ? order : a->size != b->size ? b->size - a->size : strcmp(b->name, a->name);
}

pith_status labels_merge_spellings(Arena *arena, const pith_monitor *monitor, Listing *listing) {
    Classes old;
    TRY(list_classes(arena, listing, &old));
    for (int i = 0; i < old.count; i++)
        TRY_SET(old.items[i].key, unicode_word(arena, old.items[i].name));
    qsort(old.items, (size_t)old.count, sizeof(Class), compare_spellings);
    for (int i = 1, usual = 0; i < old.count; i++) {
        const Class *other = &old.items[i];
        if (strcmp(old.items[usual].key, other->key) != 0) {
            usual = i;
            continue;
        }
        listing->class_names[other->label] = old.items[usual].name;
        monitor_notice(monitor, "%s: took the label '%s' for '%s'", listing->path, other->name,
                       old.items[usual].name);
    }
    return labels_merge(arena, listing);
}

typedef struct {
    const char *label, *name;
} Rule;

typedef struct {
    Rule *items;
    int count;
} Rules;

/* -1 without one. */
static int find_rule(const Rules *rules, const char *label,
                     int (*compare)(const char *, const char *)) {
    for (int i = 0; i < rules->count; i++)
        if (compare(rules->items[i].label, label) == 0)
            return i;
    return -1;
}

static pith_status parse_map(Arena *arena, const char *map, Rules *rules) {
    char *text;
    *rules = (Rules){0};
    TRY_SET(map, unicode_composed(arena, map));
    TRY_SET(text, arena_format(arena, "%s", map));
    TRY_NEW(arena, rules->items, strlen(map));
    for (char *clause; (clause = strsep(&text, ";"));) {
        char *equals = strchr(clause, '=');
        if (!*trim_blanks(clause))
            continue;
        if (!equals || equals == clause || strchr(equals + 1, '='))
            return FAIL(PITH_BAD_OPTION,
                        "--label-map: cannot read '%s'; give it as '1=normal;2,3=benign'", clause);
        *equals = '\0';
        const char *name = trim_blanks(equals + 1);
        for (char *label; (label = strsep(&clause, ","));) {
            label = trim_blanks(label);
            if (find_rule(rules, label, strcmp) >= 0)
                return FAIL(PITH_BAD_OPTION, "--label-map: '%s' is there twice; map it once",
                            label);
            rules->items[rules->count++] = (Rule){label, name};
        }
    }
    return PITH_OK;
}

/* False if the map does not mention the label. One that is already a class's name stays. */
static bool rename_label(const Rules *rules, const char **label) {
    int rule = find_rule(rules, *label, strcmp);
    rule = rule >= 0 ? rule : find_rule(rules, *label, strcasecmp);
    for (int i = 0; rule < 0 && i < rules->count; i++)
        rule = strcmp(rules->items[i].name, *label) == 0 ? i : -1;
    *label = rule >= 0 ? rules->items[rule].name : "";
    return rule >= 0;
}

pith_status labels_map(Arena *arena, const char *map, Listing *listing) {
    Rules rules;
    Classes old;
    TRY(parse_map(arena, map, &rules));
    TRY(list_classes(arena, listing, &old));
    for (const Class *entry = old.items; entry < old.items + old.count; entry++) {
        const char *label = entry->name, *name = label;
        if (!rename_label(&rules, &name) && entry->size)
            return FAIL(PITH_BAD_OPTION,
                        "--label-map does not mention '%s', the label of %d in %s; add it to a "
                        "class, or add ';%s=%s' to keep it or ';%s=' to leave it out",
                        label, entry->size, listing->path, label, label, label);
        listing->class_names[entry->label] = *name ? name : NULL;
    }
    return labels_merge(arena, listing);
}

bool is_missing_value(const char *cell) {
    return pattern_matches("|NA|N/A|n/a|#N/A|NaN|nan|NULL|null|<NA>|\\?", cell);
}
