/* The samples of all parts in one list, ordered so that those that belong together are neighbours.
 */
#ifndef PITH_DATA_MEMBERS_H
#define PITH_DATA_MEMBERS_H

#include "data/dataset.h"

typedef struct {
    const Sample *sample;
    Part part;
    int run; /* the same for those that belong together, and for no others */
} Member;

typedef struct {
    Member *items;
    int count;
} Members;

typedef enum {
    SAME_PIXELS,
    SAME_GROUP,   /* leaves out the samples that have none */
    SAME_PATIENT, /* in their DICOM files; without one, the same pixels */
    /* A unit is what no split may part: all that is linked by the same pixels or the same group. */
    SAME_UNIT,
} Bond;

/* Within a run, members are in the order of their parts, and then in their part's own. */
pith_status members_list(Arena *arena, const Dataset *dataset, Bond bond, Members *members);

/* The index after the run that starts at `first`. */
int members_run_end(const Members *members, int first);

/* The member's place in its part. */
static inline int member_index(const Dataset *dataset, const Member *member) {
    return (int)(member->sample - dataset->parts[member->part].items);
}

#endif
