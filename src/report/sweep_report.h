/* What a sweep leaves for people to read: a page, and a table of its runs. */
#ifndef PITH_REPORT_SWEEP_REPORT_H
#define PITH_REPORT_SWEEP_REPORT_H

#include "pith/sweep.h"
#include "report/page.h"

typedef struct {
    const pith_sweep_options *options;
    const pith_sweep_result *result;
    const pith_sweep_run *runs; /* those that have ended */
    const int *setting_of;      /* for each of them */
    int run_count;
} SweepReport;

/* Each figure is also a file in the folder report-figures, beside the page. */
pith_status sweep_report_write(const SweepReport *report, const char *path);

pith_status sweep_report_write_runs(const SweepReport *report, const char *path);

/* The page's sections that draw. */
pith_status sweep_heat_maps(Page *page, const SweepReport *report);
pith_status sweep_curves(Page *page, const SweepReport *report);

#endif
