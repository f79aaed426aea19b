/* What a run leaves for people to read: report.html and metrics.csv. */
#ifndef PITH_REPORT_REPORT_H
#define PITH_REPORT_REPORT_H

#include "data/used.h"
#include "model/model.h"
#include "pith/train.h"
#include "train/outcomes.h"

typedef struct {
    const char *name, *value;
} Setting;

typedef struct {
    Image overlay; /* from overlay_draw, at OVERLAY_THUMBNAIL_SIDE */
    const char *file;
    int label, predicted; /* classes */
    double probability;   /* of the predicted class */
} ReportExample;

typedef struct {
    const ReportExample *items;
    int count;
} ReportExamples;

/* Any list may be empty, and any string NULL. */
typedef struct {
    const Model *model;              /* its weights are not read */
    const pith_train_result *result; /* the scores, best epoch, connection ratio and time */
    int64_t parameters;
    int64_t multiply_adds;            /* of one image's forward pass */
    int64_t train_images;             /* the other splits' counts are in their scores */
    const char *data, *out, *command; /* as in pith_train_options */

    const pith_epoch *history; /* in order; it may begin with epoch 0 */
    int history_count;
    const Setting *settings; /* such as "Learning rate", "1e-4" */
    int setting_count;
    ReportExamples mistakes, examples;

    const char *cores_file; /* that a redraw wrote, if there was one */

    Outcomes outcomes; /* behind pith_train_scores */
    const char *grouped_by;
    Leaks leaks;
    int folds;
    const double *fold_accuracies; /* by image */
} Report;

/* Writes one page that needs no other file and no script, and its figures again as SVG and PNG
 * files in the folder `figures`. */
pith_status report_write(const Report *report, const char *path, const char *figures);

/* Writes a header and a row for each epoch. A figure that does not exist is an empty cell. */
pith_status report_write_metrics(const pith_epoch *history, int count, const char *path);

#endif
