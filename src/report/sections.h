/* The parts of report.html that have a file of their own. One with nothing to show is left out. */
#ifndef PITH_REPORT_SECTIONS_H
#define PITH_REPORT_SECTIONS_H

#include "report/page.h"
#include "report/report.h"

void section_result(Page *page, const Report *report);
pith_status section_classes(Page *page, const Report *report);
pith_status section_examples(Page *page, const Report *report);
pith_status section_curves(Page *page, const Report *report);
pith_status section_folds(Page *page, const Report *report);
pith_status section_hypercores(Page *page, const Report *report);
pith_status section_graph(Page *page, const Report *report);

/* Figures within the section on classes. */
pith_status figures_of_confusion(Page *page, const pith_scores *scores, const char *const *names);
pith_status figures_of_probabilities(Page *page, const Outcomes *outcomes,
                                     const pith_scores *scores, const char *const *names);

#endif
