/* The options by which several commands score answers and explanations, and the scores of those. */
#ifndef PITH_CLI_STUDY_H
#define PITH_CLI_STUDY_H

#include "command.h"
#include "json.h"
#include "pith/pith.h"

extern pith_scoring scoring;
extern pith_explanation_checks checks;

extern const OptionGroup SCORING_OPTIONS, CHECK_OPTIONS;

/* Each leaves out what was not measured. */
void print_explanation_scores(const pith_explanation_scores *scores);
json_t *with_explanation_scores(json_t *object, const pith_explanation_scores *scores);

#endif
