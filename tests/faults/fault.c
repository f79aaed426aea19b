#include "faults/fault.h"

#include <errno.h>
#include <execinfo.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <xxhash.h>

static struct {
    Fault fault;
    Stack *where;
    Calls *calls;
    int count, ticks;
    bool has_timer;
    timer_t timer;
} now;

static void start_timer(double seconds) {
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    const int64_t billion = 1000000000, nanoseconds = 1 + (int64_t)(seconds * 1e9);
    const struct itimerspec when = {.it_value = {nanoseconds / billion, nanoseconds % billion}};
    if (timer_create(CLOCK_MONOTONIC, &event, &now.timer) != 0 ||
        timer_settime(now.timer, 0, &when, NULL) != 0)
        abort();
    now.has_timer = true;
}

void fault_begin(Fault fault, Stack *where) {
    fault_end();
    now.fault = fault;
    if (fault.effect == KILL_AT_MOMENT)
        start_timer(fault.seconds);
    else
        now.where = where;
}

void fault_list_calls(Calls *calls) {
    fault_end();
    backtrace(&(void *){NULL}, 1); /* the first one allocates */
    for (CallKind kind = 0; kind < CALL_KINDS; kind++)
        calls->counts[kind] = 0;
    now.calls = calls;
}

void fault_end(void) {
    if (now.has_timer)
        timer_delete(now.timer);
    now = (__typeof__(now)){0};
}

static void list_call(CallKind kind) {
    Stack stack;
    stack.depth = backtrace(stack.frames, MOST_FRAMES);
    if (now.calls->counts[kind] == MOST_CALLS)
        abort();
    now.calls->paths[kind][now.calls->counts[kind]++] =
        XXH3_64bits(stack.frames, (size_t)stack.depth * sizeof *stack.frames);
}

int fault_errno(CallKind kind) {
    return kind == CALL_ALLOCATE ? ENOMEM : kind == CALL_WRITE ? ENOSPC : EIO;
}

bool fault_strikes(CallKind kind) {
    if (now.calls)
        list_call(kind);
    if (!now.where || kind != now.fault.kind)
        return false;
    const int call = now.count++;
    if (call == now.fault.call)
        now.where->depth = backtrace(now.where->frames, MOST_FRAMES);
    else if (call < now.fault.call || now.fault.effect != FAIL_FROM_THEN_ON)
        return false;
    if (now.fault.effect == KILL_AT_CALL)
        raise(SIGKILL);
    errno = fault_errno(kind);
    return true;
}

double fault_clock(void) {
    return 1000 + 50.0 * now.ticks++;
}
