/* Labelled images that a model may be scored on, as often as is wanted. */
#ifndef PITH_API_EVALUATE_H
#define PITH_API_EVALUATE_H

#include "api/answer.h"
#include "data/dataset.h"

typedef struct {
    pith_model *model;
    const pith_eval_options *options;
    Dataset dataset;
} Evaluation;

/* Close it after a failure too. */
pith_status evaluation_open(pith_model *model, const pith_eval_options *options,
                            Evaluation *evaluation);
pith_status evaluation_score(Evaluation *evaluation, pith_scores *scores);
void evaluation_close(Evaluation *evaluation);

#endif
