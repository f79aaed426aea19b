#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/crew.h"
#include "base/random.h"
#include "support/check.h"

enum { MOST_TASKS = 200, MOST_THREADS = 9, LOOPS = 300 };

typedef struct {
    int threads;
    atomic_int *runs, *busy, *faults;
} Tally;

static void count_run(const void *context, int index, int thread) {
    const Tally *tally = context;
    if (thread >= tally->threads || tally->busy[thread]++ > 0)
        ++*tally->faults;
    tally->runs[index]++;
    tally->busy[thread]--;
}

static void run_loops(const Tally *tally) {
    Random random = random_stream(1, "test", (uint64_t)tally->threads, 0);
    for (int loop = 0; loop < LOOPS; loop++) {
        const int count = (int)random_below(&random, MOST_TASKS);
        crew_for(tally->threads, count, count_run, tally);
        for (int index = 0; index < MOST_TASKS; index++)
            *tally->faults += atomic_exchange(&tally->runs[index], 0) != (index < count);
        if (loop % 100 == 0)
            usleep(1000); /* so that the others have to be woken */
    }
}

static void each_task_runs_once_before_its_loop_ends(void **state) {
    for (int threads = 1; threads <= MOST_THREADS; threads += 2) {
        atomic_int runs[MOST_TASKS] = {0}, busy[MOST_THREADS] = {0}, faults = 0;
        run_loops(&(Tally){threads, runs, busy, &faults});
        assert_int_equal(faults, 0);
    }
}

/* Task 0 is the first of a share, and ends only when all the others have. */
static void wait_for_the_rest(const void *context, int index, int thread) {
    atomic_int *done = *(atomic_int *const *)context;
    for (int tries = 0; index == 0 && *done < MOST_TASKS - 1; tries++) {
        if (tries == 60000)
            return;
        usleep(1000);
    }
    ++*done;
}

static void the_tasks_of_a_stalled_thread_are_taken_over(void **state) {
    atomic_int done = 0, *address = &done;
    crew_for(2, MOST_TASKS, wait_for_the_rest, &address);
    assert_int_equal(done, MOST_TASKS);
}

static void count_one(const void *context, int index, int thread) {
    ++**(atomic_int *const *)context;
}

static void count_ten(const void *context, int index, int thread) {
    crew_for(3, 10, count_one, context);
}

static void *count_hundred(void *count) {
    crew_for(3, 10, count_ten, &count);
    return NULL;
}

static void loops_nest_and_any_thread_may_lead(void **state) {
    atomic_int count = 0;
    pthread_t other;
    assert_int_equal(pthread_create(&other, NULL, count_hundred, &count), 0);
    count_hundred(&count);
    assert_int_equal(pthread_join(other, NULL), 0);
    assert_int_equal(count, 200);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_task_runs_once_before_its_loop_ends),
        cmocka_unit_test(loops_nest_and_any_thread_may_lead),
        cmocka_unit_test(the_tasks_of_a_stalled_thread_are_taken_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
