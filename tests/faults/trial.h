/* One job with one fault, and all that must hold afterwards. */
#ifndef PITH_TESTS_TRIAL_H
#define PITH_TESTS_TRIAL_H

#include "faults/fault.h"
#include "faults/jobs.h"
#include "faults/tree.h"

enum { MOST_RESUMED = 4096 };

/* The job without a fault. */
typedef struct {
    const Job *job;
    Tree before, after;
    Told told;
    Calls calls;
    double seconds;
    uint64_t resumed[MOST_RESUMED]; /* trees that are known to resume well */
    int resumed_count;
} Rehearsal;

void rehearse(const Job *job, Rehearsal *rehearsal);

typedef enum {
    TRIAL_STOPPED,  /* the job was killed or said that it failed, and all else held */
    TRIAL_ABSORBED, /* it ended as if nothing had happened */
    TRIAL_WRONG,    /* what, and at which call, has been printed */
    TRIAL_ENDS,
} TrialEnd;

TrialEnd trial_with(Fault fault, Rehearsal *rehearsal);

#endif
