/* The one file that calls MPI. */
#include "base/mpi/module.h"

#include <mpi.h>
#include <sched.h>
#include <stdlib.h>

#include "base/numbers.h"

enum { MOST_AT_ONCE = 1 << 26 }; /* MPI counts in ints */

static MPI_Comm ranks; /* our own, in case the program uses MPI too */
static bool owns_mpi;
static MPI_Request sums[MOST_STARTED_SUMS];
static int sum_count;

/* 0 where a process cannot be bound to some. */
static int first_cpu(void) {
    int cpu = 0;
#ifdef __linux__
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    while (cpu < CPU_SETSIZE && !CPU_ISSET(cpu, &allowed))
        cpu++;
#endif
    return cpu;
}

static Place open_ranks(void) {
    int started, threading;
    MPI_Initialized(&started);
    owns_mpi = !started;
    if (owns_mpi) {
        /* For a sum in place Open MPI would choose a tree, whose root's traffic grows with the
         * ranks. Rabenseifner's halving keeps everyone's below twice the values. */
        setenv("OMPI_MCA_coll_libnbc_iallreduce_algorithm", "rabenseifner", 0);
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
    }
    Place place;
    MPI_Comm host, neighbours;
    MPI_Comm_dup(MPI_COMM_WORLD, &ranks);
    MPI_Comm_rank(ranks, &place.rank);
    MPI_Comm_size(ranks, &place.size);
    MPI_Comm_split_type(ranks, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &place.rank_on_host);
    MPI_Comm_split(host, first_cpu(), 0, &neighbours);
    MPI_Comm_size(neighbours, &place.sharers);
    MPI_Comm_free(&neighbours);
    MPI_Comm_free(&host);
    return place;
}

static void close_ranks(void) {
    MPI_Comm_free(&ranks);
    if (owns_mpi)
        MPI_Finalize();
}

static void least(int *values, int count) {
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT, MPI_MIN, ranks);
}

static int piece(size_t done, size_t count) {
    return (int)MIN(count - done, MOST_AT_ONCE);
}

static void sum_doubles(double *values, size_t count) {
    for (size_t done = 0; done < count; done += MOST_AT_ONCE)
        MPI_Allreduce(MPI_IN_PLACE, values + done, piece(done, count), MPI_DOUBLE, MPI_SUM, ranks);
}

static void sum_floats(float *values, size_t count) {
    for (size_t done = 0; done < count; done += MOST_AT_ONCE)
        MPI_Allreduce(MPI_IN_PLACE, values + done, piece(done, count), MPI_FLOAT, MPI_SUM, ranks);
}

static void broadcast(void *bytes, size_t count, int from) {
    for (size_t done = 0; done < count; done += MOST_AT_ONCE)
        MPI_Bcast((char *)bytes + done, piece(done, count), MPI_BYTE, from, ranks);
}

static void start_sum(float *values, int count) {
    MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_FLOAT, MPI_SUM, ranks, &sums[sum_count++]);
}

/* Open MPI moves data only from inside its calls, and one call takes a sum one round further. */
static void advance_sums(void) {
    enum { ROUNDS = 8 };
    for (int round = 0, done = 0; round < ROUNDS && !done; round++)
        MPI_Testall(sum_count, sums, &done, MPI_STATUSES_IGNORE);
}

static void finish_sums(void) {
    // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): start_sum began them
    MPI_Waitall(sum_count, sums, MPI_STATUSES_IGNORE);
    sum_count = 0;
}

const MpiModule pith_mpi_module = {PITH_VERSION, open_ranks, close_ranks, least,
                                   sum_doubles,  sum_floats, broadcast,   start_sum,
                                   advance_sums, finish_sums};
