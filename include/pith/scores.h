/* How good a model's answers are, and the patches that it gives for them. A figure that does not
 * exist is NaN. docs/study.md defines each. */
#ifndef PITH_SCORES_H
#define PITH_SCORES_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "pith/status.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A 95% interval. Where images have a patient, it comes from resampling the patients. */
typedef struct {
    double low, high;
} pith_interval;

#define PITH_NO_INTERVAL ((pith_interval){NAN, NAN})

/* One class against the rest. */
typedef struct {
    int64_t count; /* of what was scored, how many are of this class */
    double sensitivity, specificity, auroc;
    pith_interval sensitivity_ci, specificity_ci, auroc_ci;
} pith_class_scores;

typedef struct {
    int64_t images;
    int classes;
    int64_t patients; /* 0 where the images have none */
    bool by_patient;  /* each patient was scored once, not each image */

    double accuracy;
    double majority_accuracy; /* of always answering with the largest class */
    double balanced_accuracy; /* the mean sensitivity of the classes that have images */
    double auroc;             /* the mean over those classes */
    double loss;              /* the mean cross-entropy */
    double brier;             /* the mean squared distance of the probabilities from the truth */
    double calibration_error; /* the mean gap between confidence and accuracy, in ten bins */
    pith_interval accuracy_ci, balanced_accuracy_ci, auroc_ci, calibration_error_ci;

    pith_class_scores *per_class;
    int64_t *confusion; /* classes x classes; a row is a true class. NULL past 2,048 */
} pith_scores;

PITH_API void pith_scores_free(pith_scores *scores);

typedef enum { PITH_BY_IMAGE, PITH_BY_PATIENT } pith_unit;

/* A patient's probabilities are the mean over their images, which must share a label. With
 * `severity`, such as "normal,benign,malignant", a patient is as ill as their worst image. */
typedef struct {
    pith_unit by;
    const char *severity;
} pith_scoring;

/* How explanations are to be judged. */
typedef struct {
    const char *truth; /* a folder of masks or heat maps, or a table of circles; or NULL */
    bool faithfulness; /* remove patches and predict again, eight times for each image */
} pith_explanation_checks;

/* A ranking of patches against an image's truth. */
typedef struct {
    double pointing; /* 1 if the first patch touches the truth, else 0 */
    double iou;      /* of the core patches and those that touch it */
} pith_localisation;

enum { PITH_REMOVALS = 5 };

typedef struct {
    int64_t images, images_with_truth;

    /* Means over the images with truth: of the model's ranking, of a random one, and of one that
     * starts in the middle. */
    pith_localisation model, chance, middle;
    pith_interval pointing_ci, iou_ci;

    /* The mean probability of the first answer once a share of the patches, from 0, is removed. */
    double removed_share[PITH_REMOVALS];
    double without_core[PITH_REMOVALS], without_random[PITH_REMOVALS];
    double faithfulness; /* the mean of without_random less without_core, past the first */
    pith_interval faithfulness_ci;
} pith_explanation_scores;

#ifdef __cplusplus
}
#endif
#endif
