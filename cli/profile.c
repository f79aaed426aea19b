#include "profile.h"

#include <math.h>

#include "console.h"

static const char *const PASSES[] = {"forward", "backward", "update"};

static double gigaflops(double multiply_adds_per_s) {
    return 2 * multiply_adds_per_s / 1e9;
}

static double rate_of(const pith_profile_row *row) {
    return (double)row->multiply_adds / row->seconds;
}

static pith_profile_row whole_step(const pith_profile *profile) {
    pith_profile_row step = {.seconds = profile->seconds};
    for (int i = 0; i < profile->count; i++)
        step.multiply_adds += profile->rows[i].multiply_adds;
    return step;
}

static void print_times(const pith_profile *profile, const pith_profile_row *row) {
    printf(" %9.3f %5.1f%%", 1e3 * row->seconds, 100 * row->seconds / profile->seconds);
    if (row->multiply_adds > 0)
        printf(" %8.0f", gigaflops(rate_of(row)));
    if (row->multiply_adds > 0 && !isnan(profile->ceiling))
        printf(" %6.0f%%", 100 * rate_of(row) / profile->ceiling);
    putchar('\n');
}

void print_profile(const pith_profile *profile) {
    printf("\n%s%-15s %-8s %-26s %5s %9s %6s %8s %7s%s\n", style(stdout, BOLD), "Operation", "Pass",
           "Tokens x width", "Calls", "ms", "Time", "Gop/s", "Ceiling", style(stdout, PLAIN));
    pith_profile_row step = whole_step(profile), between = {.seconds = profile->seconds};
    for (int i = 0; i < profile->count; i++) {
        const pith_profile_row *row = &profile->rows[i];
        printf("%-15s %-8s %-26s %5lld", row->operation, PASSES[row->pass], row->shape,
               (long long)row->calls);
        print_times(profile, row);
        between.seconds -= row->seconds;
    }
    printf("%-57s", "between operations");
    print_times(profile, &between);
    printf("%-57s", "a step");
    print_times(profile, &step);
    if (!isnan(profile->ceiling))
        printf("\nThe ceiling, %.0f Gop/s, is measured on numbers that stay in registers.\n",
               gigaflops(profile->ceiling));
}

static json_t *row_json(const pith_profile *profile, const pith_profile_row *row) {
    json_t *item = with_field(json_object(), "operation", text_json(row->operation));
    item = with_field(item, "pass", text_json(PASSES[row->pass]));
    item = with_field(item, "shape", text_json(row->shape));
    item = with_field(item, "calls", json_integer(row->calls));
    item = with_field(item, "seconds", number_json(row->seconds));
    item = with_field(item, "multiply_adds", json_integer(row->multiply_adds));
    return with_field(item, "ceiling_share", number_json(rate_of(row) / profile->ceiling));
}

json_t *with_profile(json_t *line, const pith_profile *profile) {
    pith_profile_row step = whole_step(profile);
    json_t *rows = json_array();
    for (int i = 0; i < profile->count; i++)
        rows = with_item(rows, row_json(profile, &profile->rows[i]));
    line = with_field(line, "step_seconds", number_json(profile->seconds));
    line = with_field(line, "ceiling_gops", number_json(gigaflops(profile->ceiling)));
    line = with_field(line, "ceiling_share", number_json(rate_of(&step) / profile->ceiling));
    return with_field(line, "profile", rows);
}
