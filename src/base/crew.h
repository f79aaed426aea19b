/* Parallel loops for the work of every step.
 *
 * OpenMP waits for every thread at the end of every loop, and spins for milliseconds to do so. When
 * another program holds one of the cores, that costs a time slice a loop. A crew waits only for
 * tasks that have begun, takes over those of a thread that is late, and soon sleeps. */
#ifndef PITH_BASE_CREW_H
#define PITH_BASE_CREW_H

/* `thread` is below the loop's `threads`, and is for choosing scratch memory: no result may depend
 * on it. A loop inside a task runs on that task's thread. */
typedef void (*Task)(const void *context, int index, int thread);

/* Runs the tasks 0 to count - 1. Each thread starts on its own consecutive share, the same in every
 * loop, so it finds in its cache what it wrote in the last. The caller is thread 0; the others are
 * started on first use, and end when it does. */
void crew_for(int threads, int count, Task task, const void *context);

#endif
