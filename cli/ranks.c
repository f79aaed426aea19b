#include "ranks.h"

#include <stdlib.h>

#include "console.h"
#include "shared.h"

/* Whatever goes wrong on this rank, rank 0 hears of it and says so. */
static bool fall_silent(void) {
    return freopen("/dev/null", "w", stdout) && freopen("/dev/null", "w", stderr);
}

int run_on_ranks(const Command *command, Words operands, Words line) {
    pith_status joined = pith_cluster_join(&shared.runtime);
    if (joined != PITH_OK)
        return complain_of(joined);
    bool is_ready = pith_cluster_rank(shared.runtime.cluster) == 0 || fall_silent();
    int status = is_ready ? command->run(operands, line) : EXIT_FAILURE;
    pith_cluster_leave(&shared.runtime);
    return status;
}
