/* Fine-tuning a CP-ViT on a data set. */
#ifndef PITH_TRAIN_H
#define PITH_TRAIN_H

#include "pith/data.h"
#include "pith/hcore.h"
#include "pith/model.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The checkpoint that a run starts from when it names none. */
#define PITH_DEFAULT_CHECKPOINT "timm/vit_small_patch16_224.augreg_in21k_ft_in1k"

typedef enum {
    PITH_RECIPE_DEFAULT,
    PITH_RECIPE_PAPER,  /* every setting as CP-ViT was published */
    PITH_RECIPE_POSTER, /* as Hcore-Init was: LeNet, and SGD at a constant rate */
} pith_recipe;

typedef enum {
    PITH_OPTIMISER_DEFAULT,
    PITH_OPTIMISER_ADAMW,
    PITH_OPTIMISER_SGD, /* with a momentum of 0.9 */
} pith_optimiser;

typedef enum {
    PITH_AUGMENT_DEFAULT,
    PITH_AUGMENT_NONE,
    PITH_AUGMENT_LIGHT,  /* a crop that keeps most of the image */
    PITH_AUGMENT_CROPS,  /* ImageNet's random resized crop, and a mirror */
    PITH_AUGMENT_GENTLE, /* keeps nearly all of a scan, and mirrors it */
} pith_augment;

/* Where validation or test images come from. With neither field set: the data set's own folder;
 * without one, validation images are split off the training set and there is no test. */
typedef struct {
    const char *path;
    pith_optional fraction; /* of the training images; 0 for none */
} pith_holdout;

typedef struct {
    int epoch;                     /* from 1; 0 is the head fitted on frozen features */
    bool best;                     /* so far */
    double loss;                   /* the mean over the epoch's training images */
    double val_accuracy, val_loss; /* NaN without validation images, as is the next */
    double val_balanced_accuracy;
    double learning_rate;        /* at the epoch's last step */
    double images_per_s;         /* of the training steps, with decoding and augmentation */
    double seconds;              /* since the run began */
    double temperature;          /* that calibrates it; a saved model's head is divided by it */
    pith_optional test_accuracy; /* only in a sweep with `test_curves` */
} pith_epoch;

/* All zeros, with `data` and `out`, is the default run. Settings left at 0 follow the recipe. */
typedef struct {
    const char *data; /* a folder of class folders, IDX or CIFAR files; or a label table */
    const char *out;  /* the model folder to write */
    pith_model_options model;
    pith_data_options reading;
    pith_crop crop;
    pith_holdout val, test;
    int64_t limit; /* use at most this many images of each split, keeping the classes' shares */
    int folds;     /* first cross-validate over this many folds of the training images; 0: not */
    pith_scoring scoring;
    pith_explanation_checks checks; /* on the images that pith_train_scores is about */

    pith_recipe recipe;
    pith_init_options init;
    pith_optimiser optimiser;
    pith_augment augment;
    int epochs, batch;
    double learning_rate;
    pith_optional warmup_epochs, weight_decay, label_smoothing;
    pith_optional layer_decay; /* each block's rate is this share of the next one's */
    pith_optional clip;        /* the largest norm of the gradient; 0 for none */
    bool head_only;            /* fit the head on frozen features, and stop */

    int patience;      /* stop after this many epochs without a better one; 0: never */
    double time_limit; /* stop training after this many seconds, ready to resume; 0: none */
    bool resume;       /* continue the run in `out`, with the settings stored there */
    bool overwrite;    /* replace the run in `out` */

    const char *command; /* how the run was asked for, to show in the report; may be NULL */
    void (*on_epoch)(void *user, const pith_epoch *epoch); /* gets the monitor's `user` */
    /* Before the epochs of each fold, from 1, and with 0 before those of the model itself. */
    void (*on_fold)(void *user, int fold, int folds);
} pith_train_options;

typedef struct {
    int epochs, best_epoch;
    bool finished;         /* false when the time limit ended it */
    pith_scores val, test; /* of the best epoch; `images` is 0 for a set that does not exist */
    pith_scores cv;        /* of all folds together, each image by the fold that did not see it */
    pith_explanation_scores explanations; /* `images` is 0 without checks */
    bool has_model;     /* false when the time limit came among the folds; then nothing is scored */
    char **class_names; /* in the order of the scores */
    double connection_ratio;
    double seconds;
} pith_train_result;

/* Trains, keeps the epoch that is best on the validation images, scores it once on the test
 * images, and writes the model folder with its report. After a cancellation or a failure the last
 * saved state survives, and `resume` ends in the same bytes as an unbroken run. */
PITH_API pith_status pith_train(const pith_train_options *options, const pith_runtime *runtime,
                                pith_train_result *result);

/* The run's main result: of the cross-validation, or else of the test, or else of the validation.
 */
PITH_API const pith_scores *pith_train_scores(const pith_train_result *result);

PITH_API void pith_train_result_free(pith_train_result *result);

#ifdef __cplusplus
}
#endif
#endif
