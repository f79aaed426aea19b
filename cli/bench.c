/* pith bench: the speed of the real training step or forward pass. */
#include <stdlib.h>
#include <string.h>

#include "console.h"
#include "json.h"
#include "profile.h"
#include "shared.h"
#include "values.h"

static pith_bench_options bench;

static const Option OPTIONS[] = {
    {"--steps", "N", read_count, &bench.steps, "steps to time, after a warm-up (default 7)"},
    {"--classes", "N", read_count, &bench.classes, "of a new head (default: the model's, or 100)"},
    {"--profile", NULL, read_flag, &bench.profile, "time each operation too"},
    {0},
};

static const char *precision_name(pith_precision precision) {
    if (precision == PITH_PRECISION_INT8)
        return "int8";
    return precision == PITH_PRECISION_BF16 ? "bf16" : "fp32";
}

static json_t *result_json(const pith_bench_result *result) {
    json_t *line = with_field(json_object(), "images_per_s", number_json(result->images_per_s));
    line = with_field(line, "peak_memory_mb", number_json(result->peak_memory_mb));
    line = with_field(line, "connection_ratio", number_json(result->connection_ratio));
    line = with_field(line, "multiply_adds", json_integer(result->multiply_adds));
    line = with_field(line, "batch", json_integer(result->batch));
    line = with_field(line, "threads", json_integer(result->threads));
    line = with_field(line, "precision", text_json(precision_name(result->precision)));
    line = with_field(line, "kernels", text_json(result->kernels));
    return bench.profile ? with_profile(line, &result->profile) : line;
}

static void print_result(const pith_bench_result *result) {
    result_begin();
    printf("%s%-18s %.1f images/s%s\n", style(stdout, BOLD),
           bench.train ? "Training" : "Prediction", result->images_per_s, style(stdout, PLAIN));
    printf("  peak memory      %.0f MB\n", result->peak_memory_mb);
    printf("  multiply-adds    %.3g billion in an image's forward pass\n",
           (double)result->multiply_adds / 1e9);
    printf("  connection ratio %.1f%%\n", 100 * result->connection_ratio);
    printf("  run with         batch %d, %d thread%s, %s, %s\n", result->batch, result->threads,
           result->threads == 1 ? "" : "s", precision_name(result->precision), result->kernels);
    if (bench.profile)
        print_profile(&result->profile);
}

static int run(Words operands, Words line) {
    bench.train = strcmp(operands.list[0], "train") == 0;
    if (!bench.train && strcmp(operands.list[0], "infer") != 0)
        return complain(EXIT_USAGE, "bench %s: give train or infer", operands.list[0]);
    bench.model = shared.model;
    bench.batch = shared.batch;
    pith_bench_result result;
    pith_status status = pith_bench(&bench, &shared.runtime, &result);
    if (status != PITH_OK)
        return complain_of(status);
    if (shared.json)
        print_json(result_json(&result));
    else
        print_result(&result);
    pith_bench_result_free(&result);
    return EXIT_SUCCESS;
}

const Command BENCH = {
    .name = "bench",
    .operands = "train|infer",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Time training or prediction on this machine",
    .description =
        "Runs the real training step or forward pass on generated pixels, and reports the median\n"
        "step. The default is a dense vit-s16 at batch 32.\n",
    .examples = "  pith bench train --batch 64\n"
                "  pith bench infer --profile\n"
                "  pith bench infer --batch 1 --graph 100,50 --json\n",
    .groups = {&(const OptionGroup){"Timing", OPTIONS}, &SOURCE_OPTIONS, &WIRING_OPTIONS,
               &GENERAL_OPTIONS},
    .spreads = true,
    .run = run,
};
