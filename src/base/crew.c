#include "base/crew.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/threads.h"

/* A few times what it costs to sleep and be woken. */
static const double spin_seconds = 100e-6;

/* A number that threads wait on. */
typedef struct {
    _Alignas(64) atomic_int value;
    atomic_int sleepers;
    pthread_mutex_t lock;
    pthread_cond_t changed;
} Signal;

/* The tasks that are left of one thread's share: the next in the low half, the end in the high. */
typedef struct {
    _Alignas(64) _Atomic uint64_t left;
} Share;

typedef struct {
    int size;
    Task task; /* with `context`, read only by a thread that holds one of the loop's tasks */
    const void *context;
    Signal loops; /* how many have begun, or DISMISSED */
    Signal unfinished;
    Share *shares;
} Crew;

enum { DISMISSED = -1 };

static _Thread_local Crew *led; /* by this thread */

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static int wait_for_change(Signal *signal, int from) {
    for (double start = omp_get_wtime(); omp_get_wtime() - start < spin_seconds;)
        for (int i = 0; i < 32; i++, relax())
            if (signal->value != from)
                return signal->value;
    pthread_mutex_lock(&signal->lock);
    signal->sleepers++;
    while (signal->value == from)
        pthread_cond_wait(&signal->changed, &signal->lock);
    signal->sleepers--;
    pthread_mutex_unlock(&signal->lock);
    return signal->value;
}

static void wake(Signal *signal) {
    if (signal->sleepers == 0)
        return;
    pthread_mutex_lock(&signal->lock);
    pthread_mutex_unlock(&signal->lock); /* whoever saw the old value is asleep by now */
    pthread_cond_broadcast(&signal->changed);
}

/* The owner takes from the front and the others from the back. -1 if nothing is left. */
static int claim(Share *share, bool own) {
    for (uint64_t left = share->left; (uint32_t)left < left >> 32;)
        if (atomic_compare_exchange_weak(&share->left, &left,
                                         own ? left + 1 : left - ((uint64_t)1 << 32)))
            return own ? (int)(uint32_t)left : (int)(left >> 32) - 1;
    return -1;
}

static void work(Crew *crew, int thread) {
    for (int i = 0; i < crew->size && crew->unfinished.value > 0; i++) {
        Share *share = &crew->shares[(thread + i) % crew->size];
        int done = 0;
        for (int index; (index = claim(share, i == 0)) >= 0; done++)
            crew->task(crew->context, index, thread);
        if (done > 0 && atomic_fetch_sub(&crew->unfinished.value, done) == done)
            wake(&crew->unfinished);
    }
}

void crew_gather(int threads, void (*lead)(const void *context), const void *context) {
    Share shares[MAX_THREADS];
    for (int thread = 0; thread < threads; thread++)
        atomic_init(&shares[thread].left, 0);
    const Signal zero = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    Crew crew = {.size = threads, .loops = zero, .unfinished = zero, .shares = shares};
#pragma omp parallel num_threads(threads)
    if (omp_get_thread_num() == 0) {
        led = &crew;
        lead(context);
        led = NULL;
        crew.loops.value = DISMISSED;
        wake(&crew.loops);
    } else {
        for (int loops = 0; (loops = wait_for_change(&crew.loops, loops)) != DISMISSED;)
            work(&crew, omp_get_thread_num());
    }
}

typedef struct {
    int count;
    Task task;
    const void *context;
} Loop;

static void lead_loop(const void *context) {
    const Loop *loop = context;
    Crew *crew = led;
    crew->task = loop->task;
    crew->context = loop->context;
    crew->unfinished.value = loop->count;
    const uint64_t count = (uint64_t)loop->count, size = (uint64_t)crew->size;
    for (uint64_t thread = 0; thread < size; thread++)
        atomic_store_explicit(&crew->shares[thread].left,
                              count * (thread + 1) / size << 32 | count * thread / size,
                              memory_order_release);
    crew->loops.value++;
    wake(&crew->loops);
    work(crew, 0);
    for (int left = crew->unfinished.value; left > 0;)
        left = wait_for_change(&crew->unfinished, left);
}

void crew_for(int threads, int count, Task task, const void *context) {
    if (threads == 1 || count <= 1)
        for (int index = 0; index < count; index++)
            task(context, index, 0);
    else if (led)
        lead_loop(&(Loop){count, task, context});
    else
        crew_gather(threads, lead_loop, &(Loop){count, task, context});
}
