#include <string.h>

#include "faults/jobs.h"
#include "support/check.h"

static void note_fold(void *told, int fold, int folds) {
    ((Told *)told)->fold = fold;
}

static void note_epoch(void *user, const pith_epoch *epoch) {
    Told *told = user;
    if (told->fold)
        return;
    told->last_epoch = epoch->epoch + 1;
    told->first_epoch = told->first_epoch ? told->first_epoch : told->last_epoch;
}

static pith_status train(pith_train_options options, Told *told) {
    const pith_runtime runtime = job_runtime(told);
    pith_train_result result;
    options.on_epoch = note_epoch;
    options.on_fold = note_fold;
    TRY(pith_train(&options, &runtime, &result));
    told_add(told, &result.best_epoch, sizeof result.best_epoch);
    told_add_scores(told, pith_train_scores(&result));
    pith_train_result_free(&result);
    return PITH_OK;
}

static pith_train_options folded(void) {
    return (pith_train_options){"data",
                                OUT,
                                {"checkpoint", .wiring.schedule = "0:3+4"},
                                .val.fraction = {true, 0.25},
                                .epochs = 2,
                                .batch = 2};
}

static pith_train_options masked(void) {
    pith_train_options options = folded();
    options.recipe = PITH_RECIPE_PAPER;
    options.model.wiring = (pith_wiring_options){PITH_GRAPH_FILE, .file.path = "edges.csv"};
    options.val.fraction.value = 0;
    return options;
}

static pith_train_options with_folds(void) {
    pith_train_options options = folded();
    options.folds = 2;
    options.epochs = 1;
    options.batch = 8;
    options.recipe = PITH_RECIPE_PAPER;
    options.model.wiring = (pith_wiring_options){.graph = PITH_GRAPH_DENSE};
    return options;
}

static pith_train_options with_hcore(void) {
    pith_train_options options = folded();
    options.data = "labels.csv";
    options.model = (pith_model_options){.arch = "mlp:16", .height = 4, .width = 4};
    options.init = (pith_init_options){PITH_INIT_HCORE, .pretrain = {true, 1}};
    return options;
}

/* As a job that may be pre-empted gives it. */
static pith_status resume(pith_train_options options, Told *told) {
    options.resume = true;
    return train(options, told);
}

#define TRAINING(options)                                                                          \
    static pith_status train_##options(Told *told) {                                               \
        return train(options(), told);                                                             \
    }                                                                                              \
    static pith_status resume_##options(Told *told) {                                              \
        return resume(options(), told);                                                            \
    }

TRAINING(folded)
TRAINING(with_folds)
TRAINING(with_hcore)

static pith_status resume_masked(Told *told) {
    return resume(masked(), told);
}

static bool until_second_epoch(void *user, const pith_progress *progress) {
    return progress->epoch < 2 || progress->done == 0;
}

static void stop_masked(void) {
    const pith_train_options options = masked();
    pith_runtime runtime = job_runtime(NULL);
    runtime.monitor.progress = until_second_epoch;
    assert_int_equal(pith_train(&options, &runtime, &(pith_train_result){0}), PITH_CANCELLED);
}

static void train_earlier_run(void) {
    assert_ok(train_with_folds(&(Told){0}));
}

static pith_status overwrite(Told *told) {
    pith_train_options options = with_hcore();
    options.overwrite = true;
    return train(options, told);
}

/* Until the new run has begun, --resume finds only the earlier one, and says so. */
static pith_status resume_overwriting(Told *told) {
    const pith_status status = resume_with_hcore(told);
    return status == PITH_BAD_OPTION ? overwrite(told) : status;
}

static pith_status sweep_with(double learning_rate, bool overwrites, Told *told) {
    pith_variant variants[] = {{"slow", with_hcore()}, {"fast", with_hcore()}};
    for (int i = 0; i < 2; i++) {
        variants[i].options.init = (pith_init_options){0};
        variants[i].options.epochs = 1;
        variants[i].options.learning_rate = learning_rate * (1 + i);
    }
    const pith_runtime runtime = job_runtime(told);
    pith_sweep_result result;
    TRY(pith_sweep(&(pith_sweep_options){variants, 2, .out = OUT, .overwrite = overwrites},
                   &runtime, &result));
    told_add(told, &result.winner, sizeof result.winner);
    told_add_scores(told, &result.best.val);
    pith_sweep_result_free(&result);
    return PITH_OK;
}

static pith_status sweep(Told *told) {
    return sweep_with(0.01, false, told);
}

static void sweep_earlier(void) {
    assert_ok(sweep_with(0.03, false, &(Told){0}));
}

static pith_status overwrite_sweep(Told *told) {
    return sweep_with(0.01, true, told);
}

static pith_status resume_overwriting_sweep(Told *told) {
    const pith_status status = sweep(told);
    return status == PITH_BAD_INPUT ? overwrite_sweep(told) : status;
}

const Job TRAINING_JOBS[] = {
    {"train", train_folded, NULL, resume_folded, OUT},
    {"resume", resume_masked, stop_masked, resume_masked, OUT},
    {"cv", train_with_folds, NULL, resume_with_folds, OUT},
    {"init-hcore", train_with_hcore, NULL, resume_with_hcore, OUT},
    {"overwrite", overwrite, train_earlier_run, resume_overwriting, OUT},
    {"sweep", sweep, NULL, sweep, OUT "/best"},
    {"overwrite-sweep", overwrite_sweep, sweep_earlier, resume_overwriting_sweep, OUT "/best"},
    {0},
};

static void train_into(const char *out, pith_train_options options) {
    options.out = out;
    assert_ok(train(options, &(Told){0}));
}

void jobs_train_models(void) {
    train_into("study", with_folds());
    train_into("masked", masked());
}
