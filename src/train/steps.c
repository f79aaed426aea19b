#include "train/steps.h"

#include "base/monitor.h"
#include "base/random.h"
#include "train/inference.h"
#include "train/restart.h"

static const double sgd_momentum = 0.9;

static int first_image(const Trainer *trainer, int step) {
    return step_start(trainer->dataset->parts[PART_TRAIN].count, trainer->steps, step);
}

/* Those before the redraw, once it is past: the optimiser and its schedule then begin again. */
static int64_t forgotten_steps(const Trainer *trainer) {
    const int restart = MAX(restart_epoch(trainer->options), 0);
    return trainer->state.epoch > restart ? (int64_t)restart * trainer->steps : 0;
}

static int64_t steps_before(const Trainer *trainer, int step) {
    return (int64_t)(trainer->state.epoch - 1) * trainer->steps + step - forgotten_steps(trainer);
}

double steps_rate(const Trainer *trainer, int step) {
    Schedule rest = trainer->schedule;
    rest.steps -= forgotten_steps(trainer);
    rest.warmup_steps =
        llround((double)rest.warmup_steps * (double)rest.steps / (double)trainer->schedule.steps);
    return schedule_rate(&rest, steps_before(trainer, step));
}

static OptimiserStep update_at(const Trainer *trainer, int step) {
    const pith_train_options *options = trainer->options;
    const double rate = steps_rate(trainer, step), decay = options->weight_decay.value;
    return options->optimiser == PITH_OPTIMISER_SGD
               ? sgd_step(rate, sgd_momentum, decay, options->clip.value)
               : adamw_step(rate, decay, options->clip.value, steps_before(trainer, step) + 1);
}

/* This rank's portion of the step, but for `pixels`, which wait in the feed. */
static pith_status load_batch(Trainer *trainer, int step, Batch *batch) {
    if (step >= trainer->steps)
        return PITH_OK;
    const BatchMemory *memory = &trainer->batches[step % 2];
    const Sample *samples = trainer->dataset->parts[PART_TRAIN].items;
    int all = first_image(trainer, step + 1) - first_image(trainer, step);
    Portion own = cluster_portion(trainer->network.cluster, all);
    const int *chosen = trainer->order + first_image(trainer, step) + own.first;
    for (int i = 0; i < own.count; i++) {
        memory->labels[i] = samples[chosen[i]].label;
        memory->loss_weights[i] = trainer->class_weights[memory->labels[i]] / (float)all;
        Random random = random_stream(trainer->seed, "dropout", (uint64_t)trainer->state.epoch,
                                      samples[chosen[i]].hash);
        memory->dropout_keys[i] = (uint32_t)random_bits(&random);
    }
    *batch =
        (Batch){own.count,           NULL, memory->labels, memory->loss_weights, memory->losses,
                memory->dropout_keys};
    LoadOptions options = {trainer->network.model->fit, trainer->options->augment, trainer->seed,
                           trainer->state.epoch};
    return feed_load(&trainer->feed, &options, samples, chosen, own.count);
}

static pith_progress progress_at(const Trainer *trainer, int step) {
    Stage stage = {trainer->monitor, "training", trainer->state.epoch, trainer->epochs};
    return stage_progress(stage, first_image(trainer, step), first_image(trainer, trainer->steps));
}

/* Steps on `batch`, and puts the next one in its place. */
static pith_status take_step(Trainer *trainer, Batch *batch, double until, bool *is_late) {
    RunState *state = &trainer->state;
    double start = seconds_now();
    Batch current = *batch;
    current.pixels = feed_take(&trainer->feed);
    OptimiserStep step = update_at(trainer, state->step);
    TRY(network_begin_step(&trainer->network, &current, &step, trainer->monitor,
                           progress_at(trainer, state->step)));
    pith_status loaded = load_batch(trainer, state->step + 1, batch);
    TRY(network_end_step(&trainer->network));
    enum { LOSS, LATE_RANKS, TOTALS };
    double totals[TOTALS] = {[LATE_RANKS] = seconds_now() >= until};
    for (int i = 0; i < current.count; i++)
        totals[LOSS] += current.losses[i];
    TRY(cluster_sum(trainer->network.cluster, totals, TOTALS));
    *is_late = totals[LATE_RANKS] > 0;
    state->loss_sum += totals[LOSS];
    state->step++;
    state->step_seconds += seconds_now() - start;
    return loaded;
}

pith_status steps_take(Trainer *trainer, double until) {
    RunState *state = &trainer->state;
    double start = seconds_now();
    Batch batch = {0};
    epoch_order(trainer->seed, state->epoch, trainer->dataset->parts[PART_TRAIN].count,
                trainer->order);
    TRY(load_batch(trainer, state->step, &batch));
    state->step_seconds += seconds_now() - start;
    for (bool is_late = false; state->step < trainer->steps && !is_late;)
        TRY(take_step(trainer, &batch, until, &is_late));
    return monitor_progress(trainer->monitor,
                            progress_at(trainer, MIN(state->step, trainer->steps)));
}
