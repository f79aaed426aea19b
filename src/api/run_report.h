/* Gathering what a run's report shows. */
#ifndef PITH_API_RUN_REPORT_H
#define PITH_API_RUN_REPORT_H

#include "api/examine.h"
#include "api/run.h"

/* Of the images that pith_train_scores is about. Without any, only the model is set. */
typedef struct {
    Answers answers;
    Outcomes outcomes;
} Findings;

/* Writes report.html, its figures and metrics.csv. */
pith_status run_report_write(const Run *run, const Dataset *dataset, const Findings *findings,
                             const Truth *truth, const pith_train_result *result);

#endif
