#include "train/steps.h"

#include "base/monitor.h"
#include "data/loader.h"
#include "train/inference.h"

static int first_image(const Trainer *trainer, int step) {
    return step_start(trainer->dataset->parts[PART_TRAIN].count, trainer->steps, step);
}

static int64_t steps_before(const Trainer *trainer, int step) {
    return (int64_t)(trainer->state.epoch - 1) * trainer->steps + step;
}

double steps_rate(const Trainer *trainer, int step) {
    return schedule_rate(&trainer->schedule, steps_before(trainer, step));
}

static pith_status load_batch(Trainer *trainer, int step, Batch *batch) {
    if (step >= trainer->steps)
        return PITH_OK;
    const BatchMemory *memory = &trainer->batches[step % 2];
    const Sample *samples = trainer->dataset->parts[PART_TRAIN].items;
    const int *chosen = trainer->order + first_image(trainer, step);
    int count = first_image(trainer, step + 1) - first_image(trainer, step);
    for (int i = 0; i < count; i++) {
        memory->labels[i] = samples[chosen[i]].label;
        memory->loss_weights[i] = trainer->class_weights[memory->labels[i]] / (float)count;
    }
    *batch =
        (Batch){count, memory->pixels.memory, memory->labels, memory->loss_weights, memory->losses};
    LoadOptions options = {trainer->network.model->fit, trainer->options->augment, trainer->seed,
                           trainer->state.epoch};
    return load_samples(&options, samples, chosen, count, memory->pixels.memory);
}

static pith_progress progress_at(const Trainer *trainer, int step) {
    Stage stage = {trainer->monitor, "training", trainer->state.epoch, trainer->epochs};
    return stage_progress(stage, first_image(trainer, step), first_image(trainer, trainer->steps));
}

/* Steps on `batch`, and puts the next one in its place. */
static pith_status take_step(Trainer *trainer, Batch *batch) {
    RunState *state = &trainer->state;
    const pith_train_options *options = trainer->options;
    const Batch current = *batch;
    double start = seconds_now();
    AdamwStep step = adamw_step(steps_rate(trainer, state->step), options->weight_decay.value,
                                options->clip.value, steps_before(trainer, state->step) + 1);
    TRY(network_begin_step(&trainer->network, &current, &step, trainer->monitor,
                           progress_at(trainer, state->step)));
    pith_status loaded = load_batch(trainer, state->step + 1, batch);
    TRY(network_end_step(&trainer->network));
    for (int i = 0; i < current.count; i++)
        state->loss_sum += current.losses[i];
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
    while (state->step < trainer->steps) {
        TRY(take_step(trainer, &batch));
        if (seconds_now() >= until)
            break;
    }
    return monitor_progress(trainer->monitor,
                            progress_at(trainer, MIN(state->step, trainer->steps)));
}
