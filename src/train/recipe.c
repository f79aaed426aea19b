#include "train/recipe.h"

#include <math.h>

#include "model/network.h"

enum { MAX_EPOCHS = 100000 };

typedef struct {
    pith_augment augment;
    int epochs, batch;
    double learning_rate, warmup_share, weight_decay, label_smoothing, layer_decay, clip;
} Recipe;

static const Recipe fine_tuning = {PITH_AUGMENT_LIGHT, 5, 16, 2e-4, 0.1, 0.05, 0.1, 0.8, 1};
static const Recipe from_scratch = {PITH_AUGMENT_LIGHT, 30, 64, 5e-4, 0.1, 0.05, 0.1, 1, 1};
static const Recipe paper = {PITH_AUGMENT_CROPS, 100, 64, 1e-4, 0.08, 0.01, 0.1, 1, 0};

/* DINOv2 loses its features at the rate that suits supervised checkpoints. */
static const double self_supervised_share = 0.25;

/* Where frozen features already score this well, more epochs cost much and gain little. */
static const double easy_accuracy = 0.9;
enum { EASY_EPOCHS = 2 };

static const Recipe *recipe_of(const pith_train_options *options) {
    if (options->recipe == PITH_RECIPE_PAPER)
        return &paper;
    return options->model.arch ? &from_scratch : &fine_tuning;
}

RunLength recipe_length(const pith_train_options *options, const pith_epoch *head) {
    const Recipe *recipe = recipe_of(options);
    pith_optional warmup = options->warmup_epochs;
    bool easy = head && head->val_balanced_accuracy >= easy_accuracy && !warmup.given;
    int epochs = options->epochs ? options->epochs : easy ? EASY_EPOCHS : recipe->epochs;
    return (RunLength){epochs, warmup.given ? warmup.value : recipe->warmup_share * epochs};
}

static void default_to(pith_optional *setting, double value) {
    if (!setting->given)
        *setting = (pith_optional){true, value};
}

static void wire_as_published(pith_wiring_options *wiring) {
    wiring->mask = wiring->mask ? wiring->mask : PITH_MASK_MULTIPLY;
    wiring->assign = wiring->assign ? wiring->assign : PITH_ASSIGN_SHARED;
    default_to(&wiring->dense_blocks, wiring->assign == PITH_ASSIGN_ATTENTION);
}

/* A new model is folded, unless its options ask for the paper's unfolded one. */
static void fold_or_mask(pith_wiring_options *wiring) {
    if (wiring_names_details(wiring) || wiring->speedup == 1)
        wiring->graph = PITH_GRAPH_CORE_PERIPHERY;
    else if (wiring->speedup == 0 && !wiring->schedule)
        *wiring = (pith_wiring_options){PITH_GRAPH_DENSE, .speedup = PITH_USUAL_SPEEDUP};
}

pith_status recipe_choose_model(pith_train_options *options, bool is_own) {
    pith_model_options *model = &options->model;
    if (!model->from && !model->arch)
        model->from = PITH_DEFAULT_CHECKPOINT;
    if (options->head_only && model->arch)
        return FAIL(PITH_BAD_OPTION, "--head-only needs trained features; give --from, not --arch");
    if (model->wiring.graph == PITH_GRAPH_DEFAULT && options->recipe == PITH_RECIPE_PAPER)
        model->wiring.graph = PITH_GRAPH_CORE_PERIPHERY;
    if (model->wiring.graph == PITH_GRAPH_DEFAULT && !is_own)
        fold_or_mask(&model->wiring);
    if (options->recipe == PITH_RECIPE_PAPER && model->wiring.graph != PITH_GRAPH_DENSE)
        wire_as_published(&model->wiring);
    return PITH_OK;
}

static pith_status check_range(const char *option, double value, double least, double most) {
    if (!(value >= least && value <= most))
        return FAIL(PITH_BAD_OPTION, "%s %g: give %g to %g", option, value, least, most);
    return PITH_OK;
}

static pith_status check_ranges(const pith_train_options *options) {
    RunLength length = recipe_length(options, NULL);
    TRY(check_range("--epochs", length.epochs, 1, MAX_EPOCHS));
    TRY(check_range("--batch", options->batch, 1, MAX_BATCH));
    TRY(check_range("--lr", options->learning_rate, 0, 1e6));
    TRY(check_range("--warmup", length.warmup_epochs, 0, length.epochs));
    TRY(check_range("--weight-decay", options->weight_decay.value, 0, 100));
    TRY(check_range("--label-smoothing", options->label_smoothing.value, 0, 0.9));
    TRY(check_range("--layer-decay", options->layer_decay.value, 0, 1));
    TRY(check_range("--clip", options->clip.value, 0, 1e6));
    TRY(check_range("--patience", options->patience, 0, MAX_EPOCHS));
    return check_range("--time-limit", options->time_limit, 0, 1e9);
}

pith_status recipe_choose_training(pith_train_options *options, const Model *model) {
    const Recipe *recipe = recipe_of(options);
    options->augment = options->augment ? options->augment : recipe->augment;
    options->batch = options->batch ? options->batch : recipe->batch;
    if (options->learning_rate == 0) {
        bool delicate = recipe == &fine_tuning && model->shape.layer_scale;
        options->learning_rate = recipe->learning_rate * (delicate ? self_supervised_share : 1);
    }
    if (options->model.wiring.speedup == PITH_USUAL_SPEEDUP)
        options->model.wiring.speedup = folding_usual_speedup(model);
    if (is_wired(model)) { /* so that the run's record has them */
        pith_wiring_options *wiring = &options->model.wiring;
        wiring->mask = model->wiring.mask;
        wiring->assign = model->wiring.assign;
        default_to(&wiring->dense_blocks, model->wiring.dense_blocks);
    }
    default_to(&options->weight_decay, recipe->weight_decay);
    default_to(&options->label_smoothing, recipe->label_smoothing);
    default_to(&options->layer_decay, recipe->layer_decay);
    default_to(&options->clip, recipe->clip);
    return check_ranges(options);
}

bool recipe_fits_head(const pith_train_options *options) {
    return options->head_only || (options->recipe != PITH_RECIPE_PAPER && !options->model.arch);
}

bool recipe_balances_classes(const pith_train_options *options) {
    return options->recipe != PITH_RECIPE_PAPER;
}
