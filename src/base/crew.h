/* Loops on the team of threads, for work that is too fine for OpenMP's own.
 *
 * OpenMP waits for every thread at the end of every loop, and spins for milliseconds to do so. When
 * another program holds one of the cores, that costs a time slice a loop. A crew waits only for
 * tasks that have begun, takes over those of a thread that is late, and soon sleeps. */
#ifndef PITH_BASE_CREW_H
#define PITH_BASE_CREW_H

/* `thread` is below the crew's size, and is for choosing scratch memory: no result may depend on
 * it. A task starts no loop of its own. */
typedef void (*Task)(const void *context, int index, int thread);

/* Runs the tasks 0 to count - 1. Each thread starts on its own consecutive share, the same in every
 * loop, so it finds in its cache what it wrote in the last. */
void crew_for(int threads, int count, Task task, const void *context);

/* Calls `lead` on this thread, while the others stand by for its loops. An OpenMP loop inside it
 * gets one thread. */
void crew_gather(int threads, void (*lead)(const void *context), const void *context);

#endif
