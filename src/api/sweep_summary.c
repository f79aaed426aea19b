/* From runs to settings: means, gains over the baseline, sweet spots and the winner. */
#include <math.h>

#include "api/sweep.h"
#include "base/moments.h"
#include "base/rank.h"
#include "train/student.h"

static const double chance = 0.05;

static double accuracy_of(const Trial *trial) {
    return trial->record.best ? trial->record.best->val_accuracy : NAN;
}

bool is_better_run(const pith_sweep_run *a, const pith_sweep_run *b) {
    if (!a->best || !b->best)
        return a->best && !b->best;
    double gain = a->best->val_accuracy - b->best->val_accuracy;
    return gain != 0 ? gain > 0 : a->best->val_loss < b->best->val_loss;
}

/* `place` has where each setting comes among a seed's trials. */
static void summarise_setting(Sweep *sweep, const int *place, int index) {
    const Round *round = last_round(sweep);
    pith_sweep_setting *setting = &sweep->settings[index];
    const Trial *first = &sweep->rounds[0].trials[index];
    Moments accuracy = {0}, test = {0}, gain = {0}, ratio = {0};
    for (int seed = 0; place[index] >= 0 && seed < sweep->seeds; seed++) {
        const Trial *trials = round->trials + seed * round->settings, *own = &trials[place[index]];
        moments_add(&accuracy, accuracy_of(own));
        moments_add(&test, own->record.test_accuracy);
        moments_add(&ratio, own->record.connection_ratio);
        if (setting->baseline != index)
            moments_add(&gain, accuracy_of(own) - accuracy_of(&trials[place[setting->baseline]]));
    }
    setting->runs = accuracy.count;
    setting->accuracy = moments_mean(accuracy);
    setting->deviation = moments_deviation(accuracy);
    setting->first_round_accuracy = sweep->round_count > 1 ? accuracy_of(first) : NAN;
    setting->test_accuracy = moments_mean(test);
    setting->test_deviation = moments_deviation(test);
    setting->connection_ratio = ratio.count ? moments_mean(ratio) : first->record.connection_ratio;
    setting->gain = moments_mean(gain);
    double reach =
        student_quantile(chance / 2, gain.count - 1) * moments_deviation(gain) / sqrt(gain.count);
    setting->gain_ci = (pith_interval){setting->gain - reach, setting->gain + reach};
}

/* Among many settings, some beat the baseline by luck. So each is tested at 5% divided by their
 * number (Bonferroni), against the baseline's spread over seeds or, where that is wider, all
 * settings'. */
static void mark_sweet_spots(Sweep *sweep) {
    double squares = 0;
    int freedom = 0, compared = 0;
    for (int index = 0; index < sweep->count; index++) {
        const pith_sweep_setting *setting = &sweep->settings[index];
        compared += setting->baseline != index;
        if (setting->runs > 1) {
            squares += (setting->runs - 1) * setting->deviation * setting->deviation;
            freedom += setting->runs - 1;
        }
    }
    double t = student_quantile(chance / MAX(compared, 1), freedom);
    double one_image = 1.0 / sweep->dataset.parts[PART_VAL].count;
    for (int index = 0; index < sweep->count; index++) {
        pith_sweep_setting *setting = &sweep->settings[index];
        const pith_sweep_setting *baseline = &sweep->settings[setting->baseline];
        double spread = fmax(baseline->deviation, sqrt(squares / freedom));
        bool comparable = setting != baseline && setting->runs > 0 && baseline->runs > 1;
        setting->margin =
            comparable
                ? fmax(one_image, t * spread * sqrt(1.0 / setting->runs + 1.0 / baseline->runs))
                : NAN;
        setting->sweet_spot = setting->gain > setting->margin;
    }
}

pith_status sweep_summarise(Sweep *sweep, int **ranking) {
    const Round *round = last_round(sweep);
    int *place;
    float *accuracies;
    TRY_NEW(sweep->kept, *ranking, sweep->count);
    TRY_NEW(&sweep->arena, accuracies, sweep->count);
    TRY_NEW(&sweep->arena, place, sweep->count);
    for (int index = 0; index < sweep->count; index++)
        place[index] = -1;
    for (int i = 0; round->trials && i < round->settings; i++)
        place[round->trials[i].setting] = i;
    for (int index = 0; index < sweep->count; index++) {
        summarise_setting(sweep, place, index);
        accuracies[index] = (float)sweep->settings[index].accuracy;
    }
    rank_descending(accuracies, sweep->count, *ranking);
    mark_sweet_spots(sweep);
    return PITH_OK;
}

/* A setting that failed for some seeds loses to one that never did. */
static bool beats(const Sweep *sweep, const Trial *a, const Trial *b) {
    const pith_sweep_setting *own = &sweep->settings[a->setting],
                             *other = &sweep->settings[b->setting];
    if (own->runs != other->runs)
        return own->runs > other->runs;
    if (fabs(own->accuracy - other->accuracy) > 1e-12)
        return own->accuracy > other->accuracy;
    return is_better_run(&a->record, &b->record);
}

const Trial *sweep_winner(Sweep *sweep) {
    const Round *round = last_round(sweep);
    const Trial *winner = NULL;
    for (const Trial *trial = round->trials; trial < round->trials + round->count; trial++)
        if (trial->record.best && (!winner || beats(sweep, trial, winner)))
            winner = trial;
    return winner;
}
