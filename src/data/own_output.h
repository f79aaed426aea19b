/* Telling what Pith wrote from a user's images, so that it never becomes data. */
#ifndef PITH_DATA_OWN_OUTPUT_H
#define PITH_DATA_OWN_OUTPUT_H

#include <stdbool.h>

#include "base/error.h"

#define REPORT_FILE "report.html"
#define FIGURES_FOLDER "report-figures"
#define PICTURE_ENDING ".core.png"

/* Marks an existing folder as one whose files with PICTURE_ENDING are Pith's. It is an error if it
 * has such files from before. */
pith_status own_output_mark(const char *folder);

/* Whether this entry of `folder` is an explained picture, a report's figures, or a folder with
 * Pith's output and no image of the user's in or below it. */
bool is_own_output(const char *folder, const char *name, bool names_folder);

#endif
