/* Identical images are reported and never removed: a user may repeat a rare class on purpose. */
#include <stdlib.h>

#include "base/monitor.h"
#include "data/check.h"

enum { MOST_NAMED = 20 }; /* of each kind; the rest are only counted */

typedef struct {
    const Sample *sample;
    Part part;
} Copy;

typedef struct {
    const Dataset *dataset;
    const pith_monitor *monitor;
    int leaks, conflicts, repeats;
    Copy first_repeat[2];
} Findings;

static int compare_copies(const void *left, const void *right) {
    const Copy *a = left, *b = right;
    if (a->sample->hash != b->sample->hash)
        return a->sample->hash < b->sample->hash ? -1 : 1;
    if (a->part != b->part)
        return a->part < b->part ? -1 : 1;
    return (a->sample > b->sample) - (a->sample < b->sample);
}

/* `pair` is two neighbours with the same pixels. */
static void note_pair(Findings *findings, const Copy *pair) {
    static const char *const PARTS[PART_COUNT] = {"training", "validation", "test"};
    const char *const *classes = findings->dataset->class_names;
    const Sample *a = pair[0].sample, *b = pair[1].sample;
    if (pair[0].part != pair[1].part && findings->leaks++ < MOST_NAMED)
        monitor_notice(findings->monitor, "leak: %s image %s is the same as %s image %s",
                       PARTS[pair[1].part], sample_name(b).text, PARTS[pair[0].part],
                       sample_name(a).text);
    if (a->label != b->label && findings->conflicts++ < MOST_NAMED)
        monitor_notice(findings->monitor, "one image has two labels, '%s' and '%s': %s and %s",
                       classes[a->label], classes[b->label], sample_name(a).text,
                       sample_name(b).text);
    if (pair[0].part == pair[1].part && a->label == b->label && findings->repeats++ == 0) {
        findings->first_repeat[0] = pair[0];
        findings->first_repeat[1] = pair[1];
    }
}

static void summarise(const Findings *findings) {
    const pith_monitor *monitor = findings->monitor;
    if (findings->leaks > MOST_NAMED)
        monitor_notice(monitor, "%d leaks in all, which flatter the scores", findings->leaks);
    if (findings->conflicts > MOST_NAMED)
        monitor_notice(monitor, "%d images in all have two labels", findings->conflicts);
    if (findings->repeats)
        monitor_notice(monitor, "duplicate images: %d, such as %s and %s; all are kept",
                       findings->repeats, sample_name(findings->first_repeat[0].sample).text,
                       sample_name(findings->first_repeat[1].sample).text);
}

pith_status check_copies(const Dataset *dataset, const pith_monitor *monitor) {
    size_t count = 0;
    for (Part part = 0; part < PART_COUNT; part++)
        count += (size_t)dataset->parts[part].count;
    Arena scratch = {0};
    Copy *copies;
    TRY_NEW(&scratch, copies, count);
    Copy *next = copies;
    for (Part part = 0; part < PART_COUNT; part++)
        for (int i = 0; i < dataset->parts[part].count; i++)
            *next++ = (Copy){&dataset->parts[part].items[i], part};
    qsort(copies, count, sizeof *copies, compare_copies);

    Findings findings = {.dataset = dataset, .monitor = monitor};
    for (size_t i = 1; i < count; i++)
        if (copies[i - 1].sample->hash == copies[i].sample->hash)
            note_pair(&findings, &copies[i - 1]);
    summarise(&findings);
    arena_free(&scratch);
    return PITH_OK;
}
