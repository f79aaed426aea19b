/* Kills jobs, and fails their allocations, writes and reads. docs/reliability.md has the promises.
 *
 *     test_faults               a seeded sample
 *     test_faults paths [JOB]   the first call along each chain of callers
 *     test_faults all [JOB]     every call */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/random.h"
#include "faults/trial.h"
#include "support/check.h"

enum { SAMPLED_CALLS = 2, SAMPLED_MOMENTS = 2, ALL_MOMENTS = 200 };

static enum { SAMPLE, PATHS, ALL } extent;
static const char *only_job;

static const struct {
    const char *name;
    Fault fault;
} campaigns[] = {
    {"allocation", {CALL_ALLOCATE, .effect = FAIL_ONCE}},
    {"read", {CALL_READ, .effect = FAIL_ONCE}},
    {"write", {CALL_WRITE, .effect = FAIL_ONCE}},
    {"full disk", {CALL_WRITE, .effect = FAIL_FROM_THEN_ON}},
    {"kill at a write", {CALL_WRITE, .effect = KILL_AT_CALL}},
    {"kill at a moment", {.effect = KILL_AT_MOMENT}},
};

/* Returns how many there are. */
static int choose_calls(const Calls *calls, CallKind kind, Random *random, int *chosen) {
    const uint64_t *paths = calls->paths[kind];
    int count = 0;
    for (int call = 0; call < calls->counts[kind]; call++) {
        int same = extent == ALL ? count : 0;
        while (same < count && paths[chosen[same]] != paths[call])
            same++;
        if (same == count)
            chosen[count++] = call;
    }
    if (extent != SAMPLE || count <= SAMPLED_CALLS)
        return count;
    for (int i = 0; i < SAMPLED_CALLS; i++) /* one from each stretch of the job */
        chosen[i] = chosen[i * count / SAMPLED_CALLS + random_below(random, count / SAMPLED_CALLS)];
    return SAMPLED_CALLS;
}

static void try_calls(Fault fault, Rehearsal *rehearsal, Random *random, int *ends) {
    static int chosen[MOST_CALLS];
    const int count = choose_calls(&rehearsal->calls, fault.kind, random, chosen);
    for (int i = 0; i < count; i++) {
        fault.call = chosen[i];
        ends[trial_with(fault, rehearsal)]++;
    }
}

/* A moment that comes after the job's end does not count. */
static void try_moments(Fault fault, Rehearsal *rehearsal, Random *random, int *ends) {
    const int wanted = extent == ALL ? ALL_MOMENTS : SAMPLED_MOMENTS;
    for (double span = rehearsal->seconds; ends[TRIAL_STOPPED] + ends[TRIAL_WRONG] < wanted;) {
        fault.seconds = span * random_uniform(random);
        const TrialEnd end = trial_with(fault, rehearsal);
        ends[end] += end != TRIAL_ABSORBED;
        span *= end == TRIAL_ABSORBED ? 0.8 : 1.02;
    }
}

static int count_wrong(const Job *job) {
    static Rehearsal rehearsal;
    rehearse(job, &rehearsal);
    int wrong = 0;
    for (size_t i = 0; i < COUNT_OF(campaigns); i++) {
        const Fault fault = campaigns[i].fault;
        Random random = random_stream(1, job->name, i, 0);
        int ends[TRIAL_ENDS] = {0};
        if (fault.effect != KILL_AT_MOMENT)
            try_calls(fault, &rehearsal, &random, ends);
        else if (job->resume)
            try_moments(fault, &rehearsal, &random, ends);
        if (extent != SAMPLE)
            print_message("%-16s %-16s %5d stopped %5d absorbed %5d wrong\n", job->name,
                          campaigns[i].name, ends[TRIAL_STOPPED], ends[TRIAL_ABSORBED],
                          ends[TRIAL_WRONG]);
        wrong += ends[TRIAL_WRONG];
    }
    return wrong;
}

static void expect_none_wrong(const Job *jobs) {
    int wrong = 0;
    for (const Job *job = jobs; job->name; job++)
        if (!only_job || strcmp(job->name, only_job) == 0)
            wrong += count_wrong(job);
    assert_int_equal(wrong, 0);
}

static void a_run_keeps_its_model_and_resumes_to_the_same_bytes(void **state) {
    expect_none_wrong(TRAINING_JOBS);
}

static void any_other_job_says_why_it_failed_and_leaves_only_whole_files(void **state) {
    expect_none_wrong(OTHER_JOBS);
}

static int make_inputs(void **state) {
    assert_int_equal(chdir(scratch_path(".")), 0);
    setenv("HF_HUB_OFFLINE", "1", 1); /* a lost "out/best" would pass for a name on the hub */
    heap_watch();
    jobs_make_inputs();
    return 0;
}

int main(int count, char **arguments) {
    if (count > 1)
        extent = strcmp(arguments[1], "paths") == 0 ? PATHS : ALL;
    only_job = count > 2 ? arguments[2] : NULL;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_keeps_its_model_and_resumes_to_the_same_bytes),
        cmocka_unit_test(any_other_job_says_why_it_failed_and_leaves_only_whole_files),
    };
    return cmocka_run_group_tests(tests, make_inputs, NULL);
}
