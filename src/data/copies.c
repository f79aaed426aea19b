/* Identical images are reported and never removed: a user may repeat a rare class on purpose. */
#include "base/monitor.h"
#include "data/check.h"
#include "data/members.h"

static const char *const PARTS[PART_COUNT] = {"training", "validation", "test"};

typedef struct {
    const Dataset *dataset;
    const pith_monitor *monitor;
    int leaks, group_leaks, conflicts, repeats;
    const Sample *first_repeat[2];
} Findings;

static void note_same_pixels(Findings *findings, const Member *pair) {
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
        findings->first_repeat[0] = a;
        findings->first_repeat[1] = b;
    }
}

static void note_same_group(Findings *findings, const Member *pair) {
    if (pair[0].part != pair[1].part && findings->group_leaks++ < MOST_NAMED)
        monitor_notice(findings->monitor, "leak: group '%s' has %s image %s and %s image %s",
                       pair[0].sample->group, PARTS[pair[0].part], sample_name(pair[0].sample).text,
                       PARTS[pair[1].part], sample_name(pair[1].sample).text);
}

static pith_status note_neighbours(Findings *findings, Bond bond,
                                   void (*note)(Findings *, const Member *pair)) {
    Arena scratch = {0};
    Members members;
    const pith_status status = members_list(&scratch, findings->dataset, bond, &members);
    for (int i = 1; status == PITH_OK && i < members.count; i++)
        if (members.items[i - 1].run == members.items[i].run)
            note(findings, &members.items[i - 1]);
    arena_free(&scratch);
    return status;
}

static void summarise(const Findings *findings) {
    const pith_monitor *monitor = findings->monitor;
    if (findings->leaks > MOST_NAMED)
        monitor_notice(monitor, "%d leaks in all, which flatter the scores", findings->leaks);
    if (findings->group_leaks > MOST_NAMED)
        monitor_notice(monitor, "%d leaks of groups in all, which flatter the scores",
                       findings->group_leaks);
    if (findings->conflicts > MOST_NAMED)
        monitor_notice(monitor, "%d images in all have two labels", findings->conflicts);
    if (findings->repeats)
        monitor_notice(monitor, "duplicate images: %d, such as %s and %s; all are kept",
                       findings->repeats, sample_name(findings->first_repeat[0]).text,
                       sample_name(findings->first_repeat[1]).text);
}

pith_status check_copies(const Dataset *dataset, const pith_monitor *monitor) {
    Findings findings = {.dataset = dataset, .monitor = monitor};
    TRY(note_neighbours(&findings, SAME_PIXELS, note_same_pixels));
    TRY(note_neighbours(&findings, SAME_GROUP, note_same_group));
    summarise(&findings);
    return PITH_OK;
}
