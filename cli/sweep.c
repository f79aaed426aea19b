/* pith sweep: many runs, to choose a graph or any other setting. */
#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>

#include "console.h"
#include "redraw.h"
#include "shared.h"
#include "sweep_output.h"
#include "variants.h"

static pith_sweep_options sweep = {.out = "sweep", .on_plan = print_plan, .on_run = print_run};
static TextList varied, settings;
static int samples;
static bool resume;

static const Option SEARCH[] = {
    {"--grid", "STEP", read_count, &sweep.grid,
     "every graph in steps of so many nodes, and the dense model"},
    {"--samples", "N", read_count, &samples,
     "graphs of each type, each with its own seed (default 1)"},
    {"--vary", "OPTION=A/B/...", read_texts, &varied,
     "values of an option below; repeat it for all combinations"},
    {"--setting", "'OPTION=A ...'", read_texts, &settings,
     "one more setting, before those; the first is the baseline"},
    {"--seeds", "N", read_count, &sweep.seeds, "runs of each setting and sample (default 1)"},
    {"--halving", NULL, read_flag, &sweep.halving,
     "train all briefly, then only the best third for longer"},
    {"--test-all", NULL, read_flag, &sweep.test_all,
     "report every run's test accuracy, not only the winner's"},
    {"--test-curves", NULL, read_flag, &sweep.test_curves,
     "draw the test accuracy of every epoch in the report"},
    {0},
};

static const Option RUN[] = {
    {"--out", "DIR", read_text, &sweep.out, "the folder to write (default sweep)"},
    {"--dry-run", NULL, read_flag, &sweep.dry_run, "list the runs and say what they cost"},
    {"--resume", NULL, read_flag, &resume, "go on with the sweep in DIR, as is the default"},
    {"--overwrite", NULL, read_flag, &sweep.overwrite, "replace the sweep in DIR"},
    {"--shard", "I/N", read_shard, &sweep, "take only every Nth run from the Ith, counting from 0"},
    {"--time-limit", "TIME", read_duration, &sweep.time_limit,
     "stop, ready to go on, after a time such as 90s, 5m or 2h"},
    {0},
};

static int search(const Variants *variants, Words line) {
    char *command = command_text(line);
    sweep.command = command;
    sweep.variants = variants->list;
    sweep.variant_count = variants->count;
    sweep.seeds = (int)MIN((long long)MAX(sweep.seeds, 1) * MAX(samples, 1), INT_MAX);
    pith_sweep_result result;
    pith_status status = pith_sweep(&sweep, &shared.runtime, &result);
    free(command);
    const char *again =
        sweep.overwrite ? "the same command without --overwrite" : "the same command";
    if (status == PITH_CANCELLED)
        return complain(EXIT_FAILURE, "interrupted; %s goes on", again);
    if (status != PITH_OK)
        return complain_of(status);
    print_sweep(&sweep, &result);
    if (!sweep.dry_run && result.winner < 0)
        fprintf(stderr,
                "Not finished here: %d of %d runs are left, then the winner's test. Another "
                "process may be at it; if none is, %s goes on.\n",
                result.plan.runs_left, result.plan.runs, again);
    pith_sweep_result_free(&result);
    return EXIT_SUCCESS;
}

static int run(Words operands, Words line) {
    if (resume && sweep.overwrite)
        return complain(EXIT_USAGE, "give either --resume or --overwrite");
    if (!sweep.grid && !varied.count && !settings.count && !sweep.seeds && !samples)
        return complain(EXIT_USAGE,
                        "nothing to sweep; give --grid 10, --vary lr=1e-4/1e-3 or --seeds 5");
    Variants variants;
    int status = variants_read(operands.list[0], &settings, &varied, &variants);
    if (status == EXIT_SUCCESS)
        status = search(&variants, line);
    variants_free(&variants);
    return status;
}

const Command SWEEP = {
    .name = "sweep",
    .operands = "DATA",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Train with many graphs or settings, and choose the best",
    .description =
        "All runs share one split of DATA, and are compared on its validation images. Only the\n"
        "winner is kept and tested. The same command goes on after a kill; run it in several\n"
        "processes, or on machines that share DIR, and they divide the runs among them.\n",
    .examples = "  pith sweep scans/ --test 0.2 --grid 10 --samples 5 --dry-run\n"
                "  pith sweep scans/ --test 0.2 --grid 40 --samples 3 --halving\n"
                "  pith sweep photos/ --vary lr=1e-4/3e-4 --vary speedup=2/3 --seeds 5\n",
    .groups = {&(const OptionGroup){"Search", SEARCH}, &(const OptionGroup){"Run", RUN},
               &DATA_OPTIONS, &READING_OPTIONS, &SOURCE_OPTIONS, &RECIPE_OPTIONS, &INIT_OPTIONS,
               &REDRAW_OPTIONS, &WIRING_OPTIONS, &GENERAL_OPTIONS},
    .spreads = true,
    .run = run,
};
