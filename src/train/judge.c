#include "train/judge.h"

#include "base/monitor.h"
#include "train/calibration.h"
#include "train/metrics.h"
#include "train/restart.h"

enum { TRIED_IMAGES = 32 };

/* Fills `logits`, and the scores in `epoch`. */
static pith_status score(Arena *arena, Trainer *trainer, Samples samples, const char *stage,
                         float *logits, pith_epoch *epoch) {
    int *labels, classes = trainer->dataset->classes;
    pith_scores scores;
    TRY_NEW(arena, labels, samples.count);
    for (int i = 0; i < samples.count; i++)
        labels[i] = samples.items[i].label;
    TRY(infer_samples(&trainer->network, samples, trainer_stage(trainer, stage),
                      (Predictions){.logits = logits}));
    TRY(scores_compute(logits, labels, samples.count, classes, &scores));
    epoch->val_accuracy = scores.accuracy;
    epoch->val_balanced_accuracy = scores.balanced_accuracy;
    epoch->val_loss = scores.loss;
    pith_scores_free(&scores);
    if (samples.count > 0 && !isfinite(epoch->val_loss))
        return FAIL(PITH_DIVERGED, "the loss is no longer finite; lower --lr");
    epoch->temperature =
        calibration_temperature(&(Outcomes){logits, labels, samples.count, .classes = classes});
    return PITH_OK;
}

static pith_status validate(Trainer *trainer, pith_epoch *epoch) {
    Samples val = trainer->dataset->parts[PART_VAL];
    Arena arena = {0};
    pith_status status = score(&arena, trainer, val, "validating", trainer->logits, epoch);
    arena_free(&arena);
    for (size_t i = 0; i < trainer->state.logit_count && status == PITH_OK; i++)
        trainer->logits[i] /= (float)epoch->temperature;
    return status;
}

/* Scores images that take no part in validation, as if they did. */
static pith_status try_on(Trainer *trainer, Samples samples, const char *stage,
                          pith_epoch *scores) {
    Arena arena = {0};
    float *logits;
    TRY_NEW(&arena, logits, (size_t)samples.count * (size_t)trainer->dataset->classes);
    pith_status status = score(&arena, trainer, samples, stage, logits, scores);
    arena_free(&arena);
    return status;
}

pith_status judge_weights(Trainer *trainer, bool *beat_guessing) {
    Samples some = trainer->dataset->parts[PART_TRAIN]; /* in the order of their hashes */
    some.count = MIN(some.count, TRIED_IMAGES);
    pith_epoch scores = {0};
    TRY(try_on(trainer, some, "checking the model", &scores));
    *beat_guessing = scores.val_loss < log(trainer->dataset->classes);
    return PITH_OK;
}

static pith_status test(Trainer *trainer, pith_epoch *epoch) {
    pith_epoch scores = {0};
    TRY(try_on(trainer, trainer->dataset->parts[PART_TEST], "testing", &scores));
    epoch->test_accuracy = (pith_optional){true, scores.val_accuracy};
    return PITH_OK;
}

/* By balanced accuracy, so that ignoring a rare class never wins; then by loss. */
static bool is_better(const pith_epoch *epoch, const pith_epoch *best) {
    double gain = epoch->val_balanced_accuracy - best->val_balanced_accuracy;
    return fabs(gain) > 1e-9 ? gain > 0 : epoch->val_loss < best->val_loss;
}

/* The epoch to beat, if any. Those before a redraw were only there to find the cores. */
static const pith_epoch *rival(const Trainer *trainer) {
    return trainer->state.epoch == restart_epoch(trainer->options) + 1 ? NULL
                                                                       : trainer_best(trainer);
}

static pith_status judge_without_validation(Trainer *trainer, pith_epoch *epoch) {
    const pith_epoch *best = rival(trainer);
    TRY(judge_weights(trainer, &epoch->best));
    epoch->best |= !best;
    if (!epoch->best)
        monitor_notice(trainer->monitor,
                       "epoch %d does no better than guessing on its own training images, so the "
                       "model stays that of epoch %d; --lr may be too high",
                       epoch->epoch, best->epoch);
    return PITH_OK;
}

pith_status judge_epoch(Trainer *trainer, pith_epoch *epoch) {
    TRY(validate(trainer, epoch));
    if (trainer->tests_epochs)
        TRY(test(trainer, epoch));
    if (trainer->dataset->parts[PART_VAL].count == 0)
        return judge_without_validation(trainer, epoch);
    const pith_epoch *best = rival(trainer);
    epoch->best = !best || is_better(epoch, best);
    if (epoch->best) {
        float *spare = trainer->state.best_logits;
        trainer->state.best_logits = trainer->logits;
        trainer->logits = spare;
        trainer->state.has_best_logits = true;
    }
    return PITH_OK;
}
