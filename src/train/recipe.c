#include "train/recipe.h"

#include <math.h>

#include "base/numbers.h"
#include "model/convnet.h"
#include "model/network.h"
#include "train/init_recipe.h"

enum { MAX_EPOCHS = 100000 };

typedef struct {
    pith_augment augment;
    int epochs, batch;
    double learning_rate, warmup_share, weight_decay, label_smoothing, layer_decay, clip;
} Recipe;

static const Recipe fine_tuning = {PITH_AUGMENT_LIGHT, 5, 16, 2e-4, 0.1, 0.05, 0.1, 0.8, 1};
static const Recipe from_scratch = {PITH_AUGMENT_LIGHT, 30, 64, 5e-4, 0.1, 0.05, 0.1, 1, 1};
static const Recipe paper = {PITH_AUGMENT_CROPS, 100, 64, 1e-4, 0.08, 0.01, 0.1, 1, 0};
static const Recipe small_network = {PITH_AUGMENT_NONE, 20, 64, 3e-3, 0.05, 0.1, 0.1, 1, 1};
static const Recipe poster = {PITH_AUGMENT_NONE, 150, 64, 1e-3, 0, 0, 0, 1, 0};

/* The other recipes' rates and decays are AdamW's. */
static const double sgd_rate_factor = 10, sgd_weight_decay = 5e-4;

/* DINOv2 loses its features at the rate that suits supervised checkpoints. */
static const double self_supervised_share = 0.25;

/* Where frozen features already score this well, more epochs cost much and gain little. */
static const double easy_accuracy = 0.9;
enum { EASY_EPOCHS = 2 };

/* A small set needs more epochs to take enough steps: up to this many, to show this many images. */
enum { MOST_EPOCHS_IF_SMALL = 10, LEAST_IMAGES_SHOWN = 6000 };

static bool starts_afresh(const pith_train_options *options) {
    return options->model.arch || options->init.method != PITH_INIT_DEFAULT;
}

static const Recipe *recipe_of(const pith_train_options *options) {
    if (options->recipe == PITH_RECIPE_PAPER)
        return &paper;
    if (options->recipe == PITH_RECIPE_POSTER)
        return &poster;
    if (options->model.arch && convnet_is_named(options->model.arch))
        return &small_network;
    return starts_afresh(options) ? &from_scratch : &fine_tuning;
}

static int usual_epochs(const Recipe *recipe, int images) {
    if (recipe != &fine_tuning || images == 0)
        return recipe->epochs;
    return MAX(recipe->epochs, MIN(CEIL_DIV(LEAST_IMAGES_SHOWN, images), MOST_EPOCHS_IF_SMALL));
}

RunLength recipe_length(const pith_train_options *options, int images, const pith_epoch *head) {
    const Recipe *recipe = recipe_of(options);
    pith_optional warmup = options->warmup_epochs;
    bool easy = head && head->val_balanced_accuracy >= easy_accuracy && !warmup.given;
    int epochs = options->epochs ? options->epochs
                 : easy          ? EASY_EPOCHS
                                 : usual_epochs(recipe, images);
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
    const bool as_poster = options->recipe == PITH_RECIPE_POSTER;
    if (!model->from && !model->arch && as_poster)
        model->arch = "lenet";
    if (!model->from && !model->arch)
        model->from = PITH_DEFAULT_CHECKPOINT;
    if (options->head_only && model->arch)
        return FAIL(PITH_BAD_OPTION, "--head-only needs trained features; give --from, not --arch");
    TRY(init_choose_method(options));
    if (model->arch && convnet_is_named(model->arch) && options->recipe != PITH_RECIPE_PAPER)
        return PITH_OK;
    if (model->wiring.graph == PITH_GRAPH_DEFAULT && options->recipe == PITH_RECIPE_PAPER)
        model->wiring.graph = PITH_GRAPH_CORE_PERIPHERY;
    if (model->wiring.graph == PITH_GRAPH_DEFAULT && !is_own && !as_poster)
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
    RunLength length = recipe_length(options, 0, NULL);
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

static void choose_optimiser(pith_train_options *options, const Model *model) {
    const Recipe *recipe = recipe_of(options);
    if (options->optimiser == PITH_OPTIMISER_DEFAULT)
        options->optimiser = recipe == &poster ? PITH_OPTIMISER_SGD : PITH_OPTIMISER_ADAMW;
    const bool converts = options->optimiser == PITH_OPTIMISER_SGD && recipe != &poster;
    const bool delicate = recipe == &fine_tuning && model->shape.layer_scale;
    if (options->learning_rate == 0)
        options->learning_rate = recipe->learning_rate * (delicate ? self_supervised_share : 1) *
                                 (converts ? sgd_rate_factor : 1);
    default_to(&options->weight_decay, converts ? sgd_weight_decay : recipe->weight_decay);
}

pith_status recipe_choose_training(pith_train_options *options, const Model *model) {
    const Recipe *recipe = recipe_of(options);
    options->augment = options->augment ? options->augment : recipe->augment;
    options->batch = options->batch ? options->batch : recipe->batch;
    choose_optimiser(options, model);
    if (!has_patches(model) && (options->checks.truth || options->checks.faithfulness))
        return FAIL(PITH_BAD_OPTION,
                    "--truth, --faithfulness: %s has no patches to rank; use a ViT", model->origin);
    if (options->model.wiring.speedup == PITH_USUAL_SPEEDUP)
        options->model.wiring.speedup = folding_usual_speedup(model);
    if (is_wired(model)) { /* so that the run's record has them */
        pith_wiring_options *wiring = &options->model.wiring;
        wiring->mask = model->wiring.mask;
        wiring->assign = model->wiring.assign;
        default_to(&wiring->dense_blocks, model->wiring.dense_blocks);
    }
    default_to(&options->label_smoothing, recipe->label_smoothing);
    default_to(&options->layer_decay, recipe->layer_decay);
    default_to(&options->clip, recipe->clip);
    TRY(check_ranges(options));
    return init_choose_details(&options->init, model, recipe_length(options, 0, NULL).epochs);
}

bool recipe_fits_head(const pith_train_options *options) {
    return options->head_only ||
           (options->recipe == PITH_RECIPE_DEFAULT && !starts_afresh(options));
}

bool recipe_balances_classes(const pith_train_options *options) {
    return options->recipe == PITH_RECIPE_DEFAULT;
}
