/* The parts of report.html that have a file of their own. One with nothing to show is left out. */
#ifndef PITH_REPORT_SECTIONS_H
#define PITH_REPORT_SECTIONS_H

#include "report/page.h"
#include "report/report.h"

pith_status section_curves(Page *page, const Report *report);

/* `split` says which images `scores` are of: "test" or "validation". */
pith_status section_classes(Page *page, const pith_scores *scores, const char *const *names,
                            const char *split);

pith_status section_graph(Page *page, const Report *report);

#endif
