#include "base/crew.h"

#include <limits.h>
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef __linux__
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

/* A few times what it costs to sleep and be woken. */
static const double spin_seconds = 100e-6;

/* A number that threads wait on. */
typedef struct {
    _Alignas(64) atomic_int value;
    atomic_int sleepers;
} Signal;

typedef struct {
    /* The tasks that are left of its share: the next in the low half, the end in the high. */
    _Alignas(64) _Atomic uint64_t left;
    struct Crew *crew;
    pthread_t thread;
} Member;

typedef struct Crew {
    int size, started; /* the tasks of a thread that could not start are taken over too */
    atomic_bool dismissed;
    Task task; /* with `context`, read only by a thread that holds one of the loop's tasks */
    const void *context;
    Signal loops, unfinished;
    Member members[];
} Crew;

static pthread_key_t own_crew;
static bool has_key;
static _Thread_local bool in_loop;

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

#ifdef __linux__
static void sleep_while(atomic_int *value, int is) {
    syscall(SYS_futex, value, FUTEX_WAIT_PRIVATE, is, NULL);
}

static void wake_sleepers(atomic_int *value) {
    syscall(SYS_futex, value, FUTEX_WAKE_PRIVATE, INT_MAX);
}
#else
static pthread_mutex_t sleep_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t any_change = PTHREAD_COND_INITIALIZER;

static void sleep_while(atomic_int *value, int is) {
    pthread_mutex_lock(&sleep_lock);
    if (*value == is)
        pthread_cond_wait(&any_change, &sleep_lock);
    pthread_mutex_unlock(&sleep_lock);
}

static void wake_sleepers(atomic_int *value) {
    pthread_mutex_lock(&sleep_lock);
    pthread_cond_broadcast(&any_change);
    pthread_mutex_unlock(&sleep_lock);
}
#endif

static int wait_for_change(Signal *signal, int from) {
    for (double start = omp_get_wtime(); omp_get_wtime() - start < spin_seconds;)
        for (int i = 0; i < 32; i++, relax())
            if (signal->value != from)
                return signal->value;
    signal->sleepers++;
    while (signal->value == from)
        sleep_while(&signal->value, from);
    signal->sleepers--;
    return signal->value;
}

static void wake(Signal *signal) {
    if (signal->sleepers > 0)
        wake_sleepers(&signal->value);
}

/* The owner takes from the front and the others from the back. -1 if nothing is left. */
static int claim(Member *owner, bool own) {
    for (uint64_t left = owner->left; (uint32_t)left < left >> 32;)
        if (atomic_compare_exchange_weak(&owner->left, &left,
                                         own ? left + 1 : left - ((uint64_t)1 << 32)))
            return own ? (int)(uint32_t)left : (int)(left >> 32) - 1;
    return -1;
}

static void work(Crew *crew, int thread) {
    for (int i = 0; i < crew->size && crew->unfinished.value > 0; i++) {
        Member *owner = &crew->members[(thread + i) % crew->size];
        int done = 0;
        for (int index; (index = claim(owner, i == 0)) >= 0; done++)
            crew->task(crew->context, index, thread);
        if (done > 0 && atomic_fetch_sub(&crew->unfinished.value, done) == done)
            wake(&crew->unfinished);
    }
}

/* Under OMP_PROC_BIND the leader is bound to one place, and its threads would all inherit that. */
static void take_place(int thread) {
#ifdef __linux__
    const int places = omp_get_num_places();
    int cpus[CPU_SETSIZE];
    const int count = places > 0 ? omp_get_place_num_procs(thread % places) : 0;
    if (count == 0 || count > CPU_SETSIZE)
        return;
    omp_get_place_proc_ids(thread % places, cpus);
    cpu_set_t set;
    CPU_ZERO(&set);
    for (int i = 0; i < count; i++)
        CPU_SET(cpus[i], &set);
    sched_setaffinity(0, sizeof set, &set);
#endif
}

static void *serve(void *member) {
    Crew *crew = ((Member *)member)->crew;
    const int thread = (int)((Member *)member - crew->members);
    take_place(thread);
    in_loop = true;
    for (int loops = 0; loops = wait_for_change(&crew->loops, loops), !crew->dismissed;)
        work(crew, thread);
    return NULL;
}

static void dismiss(void *any) {
    Crew *crew = any;
    crew->dismissed = true;
    crew->loops.value++;
    wake(&crew->loops);
    for (int thread = 1; thread < crew->started; thread++)
        pthread_join(crew->members[thread].thread, NULL);
    free(crew);
}

static void forget_after_fork(void) {
    free(pthread_getspecific(own_crew));
    pthread_setspecific(own_crew, NULL);
}

static void create_key(void) {
    has_key = pthread_key_create(&own_crew, dismiss) == 0 &&
              pthread_atfork(NULL, NULL, forget_after_fork) == 0;
}

/* NULL if there can be none. */
static Crew *crew_of(int size) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    Crew *crew = has_key ? pthread_getspecific(own_crew) : NULL;
    if (!has_key || (crew && crew->size == size))
        return crew;
    if (crew)
        dismiss(crew);
    const size_t bytes = sizeof *crew + (size_t)size * sizeof(Member);
    crew = aligned_alloc(_Alignof(Crew), bytes);
    if (pthread_setspecific(own_crew, crew) != 0 || !crew) {
        free(crew);
        return NULL;
    }
    memset(crew, 0, bytes);
    crew->size = size;
    for (crew->started = 1; crew->started < size; crew->started++) {
        Member *member = &crew->members[crew->started];
        member->crew = crew;
        if (pthread_create(&member->thread, NULL, serve, member) != 0)
            break;
    }
    return crew;
}

void crew_for(int threads, int count, Task task, const void *context) {
    Crew *crew = threads > 1 && count > 1 && !in_loop ? crew_of(threads) : NULL;
    if (!crew) {
        for (int index = 0; index < count; index++)
            task(context, index, 0);
        return;
    }
    crew->task = task;
    crew->context = context;
    crew->unfinished.value = count;
    const uint64_t tasks = (uint64_t)count, size = (uint64_t)threads;
    for (uint64_t thread = 0; thread < size; thread++)
        atomic_store_explicit(&crew->members[thread].left,
                              tasks * (thread + 1) / size << 32 | tasks * thread / size,
                              memory_order_release);
    crew->loops.value++;
    wake(&crew->loops);
    in_loop = true;
    work(crew, 0);
    in_loop = false;
    for (int left = crew->unfinished.value; left > 0;)
        left = wait_for_change(&crew->unfinished, left);
}
