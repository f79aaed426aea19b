/* A model's answers for a list of images. In a cross-validated model, each image of the study is
 * answered by the fold that did not see it; predict, explain, eval and the report all get that from
 * here. */
#ifndef PITH_API_ANSWER_H
#define PITH_API_ANSWER_H

#include "api/handle.h"
#include "data/loader.h"
#include "io/json.h"
#include "train/explanation.h"
#include "train/patients.h"

typedef struct {
    pith_model *model;
    const json_t *fold_index; /* NULL: the model itself answers for all */
    bool explains, removes;   /* rank the patches; measure faithfulness too */
    bool unchecked;           /* the samples have no hash, and their files may be unreadable */
    const float *logits;      /* the model's own, if they are known already; else NULL */
} Question;

/* A row for each image. The rows are in the order of their folds. */
typedef struct {
    Question question;
    Samples samples;
    int *row_of; /* each of the images as they were given */
    int *folds;
    Predictions predictions;
    LoadError *errors; /* for unchecked samples */

    /* For explained ones. */
    int *patch_rankings;
    int core_count;
    Verdict *verdicts;

    float *probabilities; /* for answers_at, as is the next */
    int *ranking;
} Answers;

/* The answers live in `arena`. `progress` is advanced and shown; it may be NULL. */
pith_status answers_get(Arena *arena, const Question *question, Samples samples,
                        pith_progress *progress, Answers *answers);

static inline bool answers_has(const Answers *answers, int row) {
    return !answers->errors || !answers->errors[row].text[0];
}

/* Valid until the next call. */
pith_answer answers_at(const Answers *answers, int row);

Answered answers_with_labels(const Answers *answers);

#endif
