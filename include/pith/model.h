/* Using a model: predicting, scoring a data set, and showing the patches behind an answer. */
#ifndef PITH_MODEL_H
#define PITH_MODEL_H

#include <stddef.h>

#include "pith/data.h"
#include "pith/options.h"
#include "pith/scores.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A network that is ready to run. Any number of threads may use it at once, but none while it is
 * closed. On a CPU their calls run side by side, each on the runtime's number of threads and with a
 * workspace of its own; the weights are shared. On a GPU they take turns. The monitor's callbacks
 * run on whichever thread made the call. On a CPU it also works in the child of a fork. */
typedef struct pith_model pith_model;

/* Loads the network that `options` names, downloading it if it must. `batch` is the most images
 * that go through it at once; 0 lets the device choose. */
PITH_API pith_status pith_model_open(const pith_model_options *options, const pith_runtime *runtime,
                                     int batch, pith_model **model);
PITH_API void pith_model_close(pith_model *model);

typedef struct {
    int classes; /* 0 for a checkpoint without a head */
    const char *const *class_names;
    int features;                /* the width of the vector that the head reads */
    int height, width;           /* of the input, in pixels */
    int grid_rows, grid_columns; /* of the patches */
    int nodes, core;             /* of the graph; 0 when dense */
    double connection_ratio;     /* the share of the pairs of patches that attend */
    double speedup;              /* that folding should bring; 1 without it */
    int64_t parameters;
    pith_precision precision; /* never AUTO */
} pith_model_info;

/* Pointers in the result live as long as the model. */
PITH_API pith_model_info pith_model_describe(const pith_model *model);

/* An image in memory: rows, top first, without padding. It is shown to the model as a PNG file of
 * the same samples would be. */
typedef struct {
    const void *pixels;
    int height, width;
    int channels;   /* 1: grey; 2: grey and alpha; 3 or 0: RGB; 4: RGBA */
    bool is_16_bit; /* each sample is a uint16_t, not a byte */
} pith_image;

/* Resizes `count` images as the model expects and runs them. Writes `count * classes` logits and
 * `count * features` features; either may be NULL. In a cross-validated model, an image with the
 * pixels of one of the study's gets the logits of the fold that did not see it. Features always
 * come from the model itself, so that they can be compared. */
PITH_API pith_status pith_predict_images(pith_model *model, const pith_image *images, size_t count,
                                         float *logits, float *features);

/* The answer for one image. Pointers are valid during the callback. */
typedef struct {
    const char *file;  /* "image" for one in memory */
    const char *error; /* why the file could not be read, and then nothing below is set; or NULL */
    const float *logits, *probabilities; /* one for each class */
    const int *ranking;                  /* the classes, likeliest first */
    int fold; /* for an image of the study behind a cross-validated model, the fold that answered,
                 from 1; else 0 */

    /* Set only when explaining. */
    const float *importance; /* one for each patch, row by row; they sum to 1 */
    const int *core;         /* the core patches, most important first */
    int core_count;
    const int32_t *coreness; /* for each patch, at how many folds it was core; NULL without folds */
    const pith_localisation *localisation; /* NULL if the image has no truth */
    const char *overlay;                   /* the picture that was written, or NULL */
} pith_answer;

typedef void (*pith_answer_callback)(void *user, const pith_answer *answer);

/* Answers for each image file, and each image below each folder, among `paths`, in order. A file
 * that cannot be read gets an answer with `error`, and does not fail the call. */
PITH_API pith_status pith_predict_files(pith_model *model, const char *const *paths, size_t count,
                                        pith_answer_callback callback, void *user);

/* The same for images in memory. */
PITH_API pith_status pith_answer_images(pith_model *model, const pith_image *images, size_t count,
                                        pith_answer_callback callback, void *user);

typedef struct {
    const char *out; /* the folder for a picture of each image; NULL for none */
    pith_explanation_checks checks;
} pith_explain_options;

/* As pith_predict_files, and ranks each image's patches. `scores` gets what the checks found; it
 * may be NULL. */
PITH_API pith_status pith_explain_files(pith_model *model, const char *const *paths, size_t count,
                                        const pith_explain_options *options,
                                        pith_answer_callback callback, void *user,
                                        pith_explanation_scores *scores);

/* The same for images in memory, which can have no truth. */
PITH_API pith_status pith_explain_images(pith_model *model, const pith_image *images, size_t count,
                                         const pith_explain_options *options,
                                         pith_answer_callback callback, void *user,
                                         pith_explanation_scores *scores);

typedef struct {
    const char *data;
    pith_data_options reading;
    bool all; /* keep the images that the model was trained or chosen on */
    pith_scoring scoring;
    const char *predictions; /* a CSV file to write, with a row for each image; or NULL */
} pith_eval_options;

/* Scores the model on the data's test folder or, without one, on all of it. Images that the model
 * was trained or chosen on are left out with a notice or, if it was cross-validated, scored by the
 * fold that did not see them. */
PITH_API pith_status pith_evaluate(pith_model *model, const pith_eval_options *options,
                                   pith_scores *scores);

typedef struct {
    double speedup;      /* set by the caller; 1 is the model unfolded */
    double images_per_s; /* of the network, without decoding */
    pith_scores scores;  /* for the caller to free, after a failure too */
} pith_trade_off;

/* Scores and times the model at each point's speedup; the model itself is not changed. Unless
 * `plot` is NULL, draws accuracy against speed in that SVG file. */
PITH_API pith_status pith_evaluate_speedups(pith_model *model, const pith_eval_options *options,
                                            pith_trade_off *points, size_t count, const char *plot);

#ifdef __cplusplus
}
#endif
#endif
