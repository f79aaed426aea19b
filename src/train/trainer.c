#include "train/trainer.h"

#include "base/monitor.h"
#include "train/calibration.h"
#include "train/head.h"
#include "train/judge.h"
#include "train/recipe.h"
#include "train/replicas.h"
#include "train/restart.h"
#include "train/steps.h"

/* The most work that a kill can cost, besides the step that it interrupts. */
static const double seconds_between_saves = 300;

/* Each class weighs the same in the loss, or a rare one would be ignored. The mean weight is 1. */
static pith_status weigh_classes(Trainer *trainer) {
    Samples train = trainer->dataset->parts[PART_TRAIN];
    int *sizes, classes = trainer->dataset->classes;
    TRY_NEW(&trainer->arena, sizes, classes);
    TRY_NEW(&trainer->arena, trainer->class_weights, classes);
    for (int i = 0; i < train.count; i++)
        sizes[train.items[i].label]++;
    bool balances = recipe_balances_classes(trainer->options);
    for (int label = 0; label < classes; label++)
        trainer->class_weights[label] =
            balances ? (float)train.count / (float)classes / (float)MAX(sizes[label], 1) : 1;
    return PITH_OK;
}

static pith_status allocate_batch(Trainer *trainer, int count, BatchMemory *memory) {
    TRY_NEW(&trainer->arena, memory->labels, count);
    TRY_NEW(&trainer->arena, memory->loss_weights, count);
    TRY_NEW(&trainer->arena, memory->losses, count);
    TRY_NEW(&trainer->arena, memory->dropout_keys, count);
    return PITH_OK;
}

static void keep_patch_order(Trainer *trainer) {
    const Model *model = trainer->network.model;
    if (trainer->state.order)
        memcpy(trainer->state.order, model->wiring.order,
               (size_t)model_patches(model) * sizeof(int));
}

/* The run's length may depend on how the head did, so this is repeated once that is known. */
static void plan_epochs(Trainer *trainer) {
    const pith_train_options *options = trainer->options;
    bool has_head = recipe_fits_head(options) && trainer->state.history_count > 0;
    RunLength length = recipe_length(options, trainer->dataset->parts[PART_TRAIN].count,
                                     has_head ? &trainer->state.history[0] : NULL);
    trainer->epochs = options->head_only ? 0 : length.epochs;
    trainer->schedule =
        (Schedule){options->learning_rate, llround(length.warmup_epochs * trainer->steps),
                   (int64_t)length.epochs * trainer->steps, options->recipe == PITH_RECIPE_POSTER};
}

/* A head is fitted on features, which needs none of the network's gradients. */
static pith_status prepare_network(const TrainerParts *parts, int batch, Trainer *trainer) {
    const pith_train_options *options = trainer->options;
    bool trains = !options->head_only;
    NetworkOptions network = {batch, .trains = trains, .redistributes = !trains,
                              .smoothing = (float)options->label_smoothing.value,
                              .cluster = parts->cluster};
    TRY(backend_check_trains(parts->backend));
    TRY(network_create(parts->backend, parts->model, &network, &trainer->network));
    if (!trains)
        return PITH_OK;
    parameters_decay_layers(&trainer->network.parameters, options->layer_decay.value);
    bool loads_ahead = !parts->backend->shares_host_memory; /* a CPU's step has ended by then */
    return feed_create(parts->backend, &parts->model->fit, parts->dataset->parts[PART_TRAIN], batch,
                       loads_ahead, &trainer->feed);
}

pith_status trainer_create(const TrainerParts *parts, Trainer *trainer) {
    const pith_train_options *options = &parts->settings->options;
    int images = parts->dataset->parts[PART_TRAIN].count;
    int steps = steps_per_epoch(images, options->batch);
    int batch = CEIL_DIV(CEIL_DIV(images, steps), cluster_size(parts->cluster));
    *trainer = (Trainer){
        options,
        parts->settings->seed,
        parts->monitor,
        parts->dataset,
        parts->folder,
        parts->lock,
        .state = {.epoch = !recipe_fits_head(options)},
        .steps = steps,
        .began = parts->began,
        .saved_at = parts->began,
    };
    TRY(prepare_network(parts, batch, trainer));

    plan_epochs(trainer);
    trainer->state.history_room = trainer->epochs + 1;
    TRY_NEW(&trainer->arena, trainer->state.history, trainer->state.history_room);
    if (assigns_by(parts->model, PITH_ASSIGN_SHARED))
        TRY_NEW(&trainer->arena, trainer->state.order, model_patches(parts->model));
    keep_patch_order(trainer);
    trainer->state.logit_count =
        (size_t)parts->dataset->parts[PART_VAL].count * (size_t)parts->dataset->classes;
    TRY_NEW(&trainer->arena, trainer->state.best_logits, trainer->state.logit_count);
    TRY_NEW(&trainer->arena, trainer->logits, trainer->state.logit_count);
    TRY_NEW(&trainer->arena, trainer->order, images);
    TRY(allocate_batch(trainer, batch, &trainer->batches[0]));
    TRY(allocate_batch(trainer, batch, &trainer->batches[1]));
    return weigh_classes(trainer);
}

void trainer_free(Trainer *trainer) {
    feed_free(&trainer->feed);
    network_free(&trainer->network);
    arena_free(&trainer->arena);
    *trainer = (Trainer){0};
}

pith_status trainer_resume(Trainer *trainer) {
    TRY(state_read(trainer->folder, &trainer->state, &trainer->network));
    trainer->before = trainer->state.seconds;
    plan_epochs(trainer);
    return PITH_OK;
}

double trainer_seconds(const Trainer *trainer) {
    return trainer->before + seconds_now() - trainer->began;
}

const pith_epoch *trainer_best(const Trainer *trainer) {
    for (int i = trainer->state.history_count - 1; i >= 0; i--)
        if (trainer->state.history[i].best)
            return &trainer->state.history[i];
    return NULL;
}

Stage trainer_stage(const Trainer *trainer, const char *name) {
    return (Stage){trainer->monitor, name, trainer->state.epoch,
                   trainer->state.epoch ? trainer->epochs : 0};
}

static bool writes(const Trainer *trainer) {
    return cluster_rank(trainer->network.cluster) == 0;
}

static pith_status save_state(Trainer *trainer) {
    const double start = seconds_now();
    trainer->state.seconds = trainer_seconds(trainer);
    TRY(folder_lock_check(trainer->lock));
    if (writes(trainer))
        TRY(state_write(trainer->folder, &trainer->state, &trainer->network));
    trainer->saved_at = seconds_now();
    trainer->saving_seconds = trainer->saved_at - start;
    trainer->is_saved = true;
    return PITH_OK;
}

/* The state holds the history, so saving each of many short epochs would take quadratic time. It is
 * always saved with a new model, which it describes. */
static bool is_worth_saving(const Trainer *trainer, const pith_epoch *epoch) {
    enum { ALWAYS_SAVED_EPOCHS = 20, WORK_PER_SAVING = 10 };
    const double unsaved = seconds_now() - trainer->saved_at;
    return trainer->state.finished || epoch->best || epoch->epoch <= ALWAYS_SAVED_EPOCHS ||
           unsaved >= fmin(WORK_PER_SAVING * trainer->saving_seconds, seconds_between_saves);
}

static pith_status save_model(Trainer *trainer, double temperature) {
    if (!writes(trainer) || trainer->is_trial)
        return PITH_OK;
    TRY(parameters_download(&trainer->network.parameters));
    TRY(folder_lock_check(trainer->lock));
    return calibration_save(trainer->network.model, temperature, trainer->folder);
}

/* The state changes only once nothing can be cancelled, so a resumed run repeats all of this. */
static pith_status end_epoch(Trainer *trainer, pith_epoch epoch) {
    RunState *state = &trainer->state;
    if (state->order)
        TRY(redistribute_patches(&trainer->network, trainer->dataset->parts[PART_TRAIN],
                                 trainer->seed, trainer_stage(trainer, "ranking patches")));
    TRY(judge_epoch(trainer, &epoch));
    const int restart = restart_epoch(trainer->options);
    if (epoch.best)
        TRY(save_model(trainer, epoch.temperature));
    if (epoch.epoch == restart)
        TRY(restart_redraw(trainer));
    epoch.seconds = trainer_seconds(trainer);
    state->history[state->history_count++] = epoch;
    plan_epochs(trainer);

    int patience = trainer->options->patience;
    state->finished = epoch.epoch >= trainer->epochs;
    bool impatient = !state->finished && patience && epoch.epoch > restart &&
                     epoch.epoch - trainer_best(trainer)->epoch >= patience;
    state->finished |= impatient;
    state->epoch++;
    state->step = 0;
    state->loss_sum = state->step_seconds = 0;
    keep_patch_order(trainer);
    if (!trainer->is_trial && is_worth_saving(trainer, &epoch))
        TRY(save_state(trainer));
    if (trainer->options->on_epoch)
        trainer->options->on_epoch(trainer->monitor->user, &epoch);
    if (impatient)
        monitor_notice(trainer->monitor, "stopping, as --patience %d epochs brought no gain",
                       patience);
    return PITH_OK;
}

static pith_status fit_head(Trainer *trainer) {
    Samples train = trainer->dataset->parts[PART_TRAIN];
    HeadOptions options = {trainer->class_weights, (float)trainer->options->label_smoothing.value,
                           trainer->seed};
    pith_epoch epoch = {.learning_rate = NAN};
    double start = seconds_now();
    TRY(head_fit(&trainer->network, train, &options, trainer_stage(trainer, "fitting the head"),
                 &epoch.loss));
    TRY(replicas_share_weights(&trainer->network));
    epoch.images_per_s = train.count / (seconds_now() - start);
    return end_epoch(trainer, epoch);
}

/* Goes on to the end of the epoch, the next save or the deadline. */
static pith_status advance(Trainer *trainer, double deadline) {
    const RunState *state = &trainer->state;
    trainer->is_saved = false;
    if (state->epoch == 0)
        return fit_head(trainer);
    TRY(steps_take(trainer, fmin(deadline, trainer->saved_at + seconds_between_saves)));
    if (state->step < trainer->steps)
        return save_state(trainer);
    int images = trainer->dataset->parts[PART_TRAIN].count;
    return end_epoch(trainer, (pith_epoch){state->epoch, .loss = state->loss_sum / images,
                                           .learning_rate = steps_rate(trainer, trainer->steps - 1),
                                           .images_per_s = images / state->step_seconds});
}

pith_status trainer_run(Trainer *trainer) {
    double limit = trainer->options->time_limit;
    double deadline = limit > 0 ? trainer->began + limit : INFINITY;
    if (restart_epoch(trainer->options) == 0 && trainer->before == 0)
        TRY(restart_redraw(trainer));
    TRY(replicas_share_weights(&trainer->network));
    for (bool is_late = false; !trainer->state.finished && !is_late;) {
        pith_status status = advance(trainer, deadline);
        if (status == PITH_CANCELLED && trainer->state.epoch > 0)
            TRY(save_state(trainer));
        TRY(status);
        is_late = seconds_now() >= deadline;
        TRY(cluster_any(trainer->network.cluster, &is_late));
    }
    if (!trainer->state.finished && !trainer->is_saved)
        TRY(save_state(trainer));
    if (trainer->is_trial || trainer_best(trainer))
        return PITH_OK;
    /* Time ran out within the first epoch, so the weights as they stand are the model. */
    TRY(judge_weights(trainer, &(bool){false}));
    return save_model(trainer, 1);
}
