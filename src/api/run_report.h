/* Gathering what a run's report shows. */
#ifndef PITH_API_RUN_REPORT_H
#define PITH_API_RUN_REPORT_H

#include "data/dataset.h"
#include "train/settings.h"
#include "train/state.h"

/* Writes report.html and metrics.csv. `network` is the best epoch's, and explains. */
pith_status run_report_write(Network *network, const Settings *settings, const Dataset *dataset,
                             const RunState *state, const pith_train_result *result);

#endif
