#include "sweep_output.h"

#include <limits.h>
#include <math.h>
#include <sys/param.h>

#include "console.h"
#include "scores.h"
#include "shared.h"
#include "text.h"

enum { MOST_SHOWN = 12 };

static int rounds;

void print_plan(void *user, const pith_sweep_plan *plan) {
    rounds = plan->rounds;
    result_begin();
    fprintf(stderr, "%d run%s of %d setting%s", plan->runs, plan->runs == 1 ? "" : "s",
            plan->settings, plan->settings == 1 ? "" : "s");
    if (plan->rounds > 1)
        fprintf(stderr, " in %d rounds", plan->rounds);
    fprintf(stderr, ", on %lld images, with %lld to choose by.", (long long)plan->train_images,
            (long long)plan->val_images);
    if (plan->runs_left < plan->runs)
        fprintf(stderr, " %d have ended already.", plan->runs - plan->runs_left);
    if (plan->runs_left > 0)
        fprintf(stderr, " Up to %lld epochs are to go.", (long long)plan->epochs_left);
    if (!isnan(plan->seconds_left)) {
        fputs(" Alone, this machine takes about ", stderr);
        print_duration(stderr, ceil(plan->seconds_left));
        fputc('.', stderr);
    }
    fputc('\n', stderr);
}

static json_t *run_json(const pith_sweep_run *run) {
    const pith_epoch *best = run->best;
    json_t *line = with_field(json_object(), "setting", text_json(run->setting));
    line = with_field(line, "nodes", run->nodes ? json_integer(run->nodes) : json_null());
    line = with_field(line, "core", run->nodes ? json_integer(run->core) : json_null());
    line = with_field(line, "seed", json_integer((json_int_t)run->seed));
    line = with_field(line, "round", json_integer(run->round));
    if (run->error)
        line = with_field(line, "error", text_json(run->error));
    if (!best)
        return line;
    line = with_field(line, "val_accuracy", number_json(best->val_accuracy));
    line = with_field(line, "val_balanced_accuracy", number_json(best->val_balanced_accuracy));
    line = with_field(line, "val_loss", number_json(best->val_loss));
    if (!isnan(run->test_accuracy))
        line = with_field(line, "test_accuracy", number_json(run->test_accuracy));
    line = with_field(line, "best_epoch", json_integer(best->epoch));
    line = with_field(line, "connection_ratio", number_json(run->connection_ratio));
    line = with_field(line, "seconds", number_json(run->seconds));
    return with_field(line, "earlier", json_boolean(run->earlier));
}

void print_run(void *user, const pith_sweep_run *run) {
    if (shared.json) {
        print_json(run_json(run));
        return;
    }
    if (run->earlier)
        return;
    result_begin();
    if (rounds > 1)
        printf("round %d  ", run->round);
    printf("seed %-3llu ", (unsigned long long)run->seed);
    if (run->best)
        printf("%5.1f%% %6.0f s  ", 100 * run->best->val_accuracy, run->seconds);
    print_text(stdout, run->setting);
    if (run->error) {
        fputs(" failed: ", stdout);
        print_text(stdout, run->error);
    }
    putchar('\n');
    result_end();
}

static json_t *setting_json(const pith_sweep_result *result, const pith_sweep_setting *setting) {
    json_t *object = with_field(json_object(), "setting", text_json(setting->name));
    object = with_field(object, "baseline", text_json(result->settings[setting->baseline].name));
    object = with_field(object, "runs", json_integer(setting->runs));
    object = with_field(object, "val_accuracy", number_json(setting->accuracy));
    object = with_field(object, "val_accuracy_sd", number_json(setting->deviation));
    if (!isnan(setting->test_accuracy)) {
        object = with_field(object, "test_accuracy", number_json(setting->test_accuracy));
        object = with_field(object, "test_accuracy_sd", number_json(setting->test_deviation));
    }
    object = with_field(object, "connection_ratio", number_json(setting->connection_ratio));
    object = with_field(object, "gain", number_json(setting->gain));
    object = with_field(object, "gain_ci", interval_json(setting->gain_ci));
    object = with_field(object, "margin", number_json(setting->margin));
    return with_field(object, "sweet_spot", json_boolean(setting->sweet_spot));
}

static json_t *best_folder_json(const char *out) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/best", out);
    return text_json(path);
}

static json_t *summary_json(const pith_sweep_options *options, const pith_sweep_result *result) {
    const pith_sweep_plan *plan = &result->plan;
    json_t *line = with_field(json_object(), "runs", json_integer(plan->runs));
    line = with_field(line, "runs_left", json_integer(plan->runs_left));
    if (options->dry_run) {
        line = with_field(line, "epochs_left", json_integer(plan->epochs_left));
        return with_field(line, "seconds_left", number_json(plan->seconds_left));
    }
    const pith_sweep_setting *winner = &result->settings[MAX(result->winner, 0)];
    bool chosen = result->winner >= 0;
    const pith_scores *test = &result->best.test;
    line = with_field(line, "failed", json_integer(result->failed));
    line = with_field(line, "winner", text_json(chosen ? winner->name : NULL));
    line = with_field(line, "model", chosen ? best_folder_json(options->out) : json_null());
    line = with_field(line, "val_accuracy", number_json(chosen ? winner->accuracy : NAN));
    line = with_field(line, "test_accuracy", number_json(test->images ? test->accuracy : NAN));
    line = with_field(line, "test_accuracy_ci",
                      interval_json(test->images ? test->accuracy_ci : PITH_NO_INTERVAL));
    line = with_field(line, "seconds", number_json(result->seconds));
    json_t *settings = json_array();
    for (int index = 0; index < plan->settings; index++)
        settings = with_item(settings, setting_json(result, &result->settings[index]));
    return with_field(line, "settings", settings);
}

static void print_mean(double mean, double deviation) {
    char cell[48];
    snprintf(cell, sizeof cell, isnan(deviation) ? "%.2f" : "%.2f \u00B1 %.2f", 100 * mean,
             100 * deviation);
    print_padded(stdout, cell, 15);
}

static void print_setting(const pith_sweep_result *result, int index) {
    const pith_sweep_setting *setting = &result->settings[index];
    char gain[64] = "baseline";
    if (setting->baseline != index)
        snprintf(gain, sizeof gain,
                 isnan(setting->gain_ci.low) ? "%+.2f" : "%+.2f (%+.2f to %+.2f)",
                 100 * setting->gain, 100 * setting->gain_ci.low, 100 * setting->gain_ci.high);
    print_mean(setting->accuracy, setting->deviation);
    if (!isnan(setting->test_accuracy))
        print_mean(setting->test_accuracy, setting->test_deviation);
    printf("%-27s%4d  ", gain, setting->runs);
    print_text(stdout, setting->name);
    printf("%s%s%s\n", style(stdout, GREEN), setting->sweet_spot ? "  sweet spot" : "",
           style(stdout, PLAIN));
}

/* The best few, and every baseline. */
static void print_settings(const pith_sweep_result *result) {
    printf("\n%s%-15s%-*s%-27sruns  setting%s\n", style(stdout, BOLD), "validation %",
           isnan(result->settings->test_accuracy) ? 0 : 15,
           isnan(result->settings->test_accuracy) ? "" : "test %", "gain (95% interval)",
           style(stdout, PLAIN));
    int spots = 0, judged = 0;
    for (int rank = 0; rank < result->plan.settings; rank++) {
        int index = result->ranking[rank];
        const pith_sweep_setting *setting = &result->settings[index];
        spots += setting->sweet_spot;
        judged += !isnan(setting->margin);
        if (setting->runs > 0 && (rank < MOST_SHOWN || setting->baseline == index))
            print_setting(result, index);
    }
    if (judged > 0)
        printf("\n%d of %d settings beat the baseline beyond noise.\n", spots, judged);
    else if (result->plan.settings > 1)
        puts("\nOne run each cannot tell a gain from noise; --seeds 5 can.");
}

void print_sweep(const pith_sweep_options *options, const pith_sweep_result *result) {
    if (shared.json)
        print_json(summary_json(options, result));
    if (shared.json || result->winner < 0)
        return;
    result_begin();
    print_settings(result);
    fputs("The winner is ", stdout);
    print_text(stdout, result->settings[result->winner].name);
    printf(", and its best seed %llu.\n", (unsigned long long)result->winner_seed);
    if (result->best.test.images > 0)
        print_accuracy("Test accuracy", &result->best.test);
    else
        puts("The validation images chose it, so they flatter it; --test 0.2 gives a fair figure.");
    fputs("\nReport:  ", stdout);
    print_text(stdout, options->out);
    fputs("/report.html\nModel:   ", stdout);
    print_text(stdout, options->out);
    puts("/best");
    result_end();
}
