/* Making one of the library's calls go wrong. */
#ifndef PITH_TESTS_FAULT_H
#define PITH_TESTS_FAULT_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    CALL_ALLOCATE, /* malloc and its kin, in any library, and mmap */
    CALL_WRITE,    /* creating, writing, syncing, closing, renaming or removing a file or folder */
    CALL_READ,     /* opening, listing or reading one */
    CALL_KINDS,
} CallKind;

typedef enum { FAIL_ONCE, FAIL_FROM_THEN_ON, KILL_AT_CALL, KILL_AT_MOMENT } Effect;

typedef struct {
    CallKind kind;
    Effect effect;
    int call;       /* of that kind, from 0 */
    double seconds; /* for KILL_AT_MOMENT */
} Fault;

enum { MOST_CALLS = 1 << 16, MOST_FRAMES = 48 };

typedef struct {
    void *frames[MOST_FRAMES];
    int depth;
} Stack;

/* A job's calls. Those that were reached by the same chain of callers have the same path. */
typedef struct {
    int counts[CALL_KINDS];
    uint64_t paths[CALL_KINDS][MOST_CALLS];
} Calls;

/* Each lasts until fault_end, and sets the clock back. `where` gets the call that went wrong. */
void fault_begin(Fault fault, Stack *where);
void fault_list_calls(Calls *calls);
void fault_end(void);

/* For the wrappers: counts a call. True, with errno set, if it is to fail. */
bool fault_strikes(CallKind kind);
int fault_errno(CallKind kind);

/* The clock moves so fast that a run saves its state within each epoch too, and it shows the same
 * times in each job that makes the same calls. */
double fault_clock(void);

/* Until this is called, malloc runs no code that the sanitizer checks. */
void heap_watch(void);

/* What is held and could leak. */
int64_t heap_in_use(void);
int64_t mappings_in_use(void);

#endif
