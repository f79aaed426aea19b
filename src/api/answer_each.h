/* Handing a caller one answer after another, with or without the patches behind them. */
#ifndef PITH_API_ANSWER_EACH_H
#define PITH_API_ANSWER_EACH_H

#include "api/handle.h"
#include "data/sample.h"

typedef struct {
    pith_answer_callback callback;
    void *user;
    const pith_explain_options *explain; /* NULL: only predict */
    pith_explanation_scores *scores;     /* may be NULL */
} Asker;

/* The samples are mere paths, of files that may be unreadable, or pixels without a hash. */
pith_status answer_each(pith_model *model, Samples samples, Asker asker);

#endif
