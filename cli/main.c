/* The `pith` command: finds the subcommand and runs it. */
#include <stdlib.h>
#include <string.h>

#include "console.h"
#include "shared.h"

const Command PITH = {
    .name = "",
    .summary = "Fine-tune, run and explain core-periphery vision transformers",
    .examples = "  pith train photos/ --out run\n"
                "  pith predict run new.jpg\n",
    .members =
        (const Command *const[]){&TRAIN, &SWEEP, &PREDICT, &EVAL, &EXPLAIN, &INSPECT, &EXPORT,
                                 &HCORE, &BENCH, &GRAPH, &MANUAL, &COMPLETIONS, NULL},
};

static int run(Words line) {
    if (line.count < 1 || strcmp(line.list[0], "--version") != 0)
        return family_run(&PITH, line);
    printf("pith %s\n", pith_version());
    return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    shared.runtime.monitor = console_open();
    return console_close(run((Words){(const char *const *)argv + 1, argc - 1}));
}
