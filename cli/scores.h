/* Scores, for people and for scripts. */
#ifndef PITH_CLI_SCORES_H
#define PITH_CLI_SCORES_H

#include "json.h"
#include "pith/pith.h"

/* In brackets, after two spaces; nothing if it is NaN. */
void print_interval(pith_interval interval, bool percent);

/* An indented row: a fraction, as per cent or as it is, and its interval. NaN is left out. */
void print_figure(const char *name, double value, pith_interval interval, bool percent);

/* The accuracy with its interval, then what to hold it against. `title` names the accuracy. */
void print_accuracy(const char *title, const pith_scores *scores);

/* Each class's scores: with the confusion matrix for few classes, and only the lowest for many. */
void print_classes(const pith_scores *scores, const char *const *names);

/* [low, high], or null. */
json_t *interval_json(pith_interval interval);

/* Adds the fields `name` and `name`_ci, as with_field does. */
json_t *with_estimate(json_t *object, const char *name, double value, pith_interval interval);

/* null without images. */
json_t *scores_json(const pith_scores *scores, const char *const *names);

#endif
