/* Scores, for people and for scripts. */
#ifndef PITH_CLI_SCORES_H
#define PITH_CLI_SCORES_H

#include "json.h"
#include "pith/pith.h"

/* The accuracy with its interval, then what to hold it against. `title` names the accuracy. */
void print_accuracy(const char *title, const pith_scores *scores);

/* Each class's recall: with the confusion matrix for few classes, and only the lowest for many. */
void print_classes(const pith_scores *scores, const char *const *names);

/* [low, high], or null without images. */
json_t *interval_json(const pith_scores *scores);

json_t *scores_json(const pith_scores *scores, const char *const *names);

#endif
