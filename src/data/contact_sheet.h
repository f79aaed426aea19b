/* Training images side by side, exactly as the network gets them. */
#ifndef PITH_DATA_CONTACT_SHEET_H
#define PITH_DATA_CONTACT_SHEET_H

#include "data/dataset.h"
#include "data/loader.h"

/* Draws a row for each of the first `*rows` classes: as many as fit. The caller frees the sheet,
 * after a failure too. */
pith_status contact_sheet_draw(const Dataset *dataset, const LoadOptions *options, Image *sheet,
                               int *rows);

#endif
