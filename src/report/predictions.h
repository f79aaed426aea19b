/* A row for each image, for a spreadsheet or a statistics program. */
#ifndef PITH_REPORT_PREDICTIONS_H
#define PITH_REPORT_PREDICTIONS_H

#include "train/patients.h"

typedef struct {
    const char *name; /* for the column `part` */
    Answered answered;
    const int *folds; /* of the model that answered for each image; 0 for the model itself */
} PredictedPart;

/* Fails if there is a file that is not an earlier one of these, such as the table of labels. */
pith_status predictions_may_write(const char *path);

/* The parts share their classes. Each part's rows are in the order of their files' names. */
pith_status predictions_write(const PredictedPart *parts, int count, const char *path);

#endif
