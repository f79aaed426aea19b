/* Taking explanations back to their images: against the truth, and into pictures. */
#ifndef PITH_API_EXAMINE_H
#define PITH_API_EXAMINE_H

#include "api/answer.h"
#include "data/truth.h"

/* What to draw. `keep` runs on a thread of the team; it may take the picture's pixels for itself,
 * by clearing them. */
typedef struct {
    int side;
    pith_status (*keep)(void *user, int row, Image *picture);
    void *user;
} Drawing;

/* Sets the localisations of the verdicts and, unless `drawing` is NULL, draws each answer. */
pith_status examine_answers(const Answers *answers, const Truth *truth, const Drawing *drawing);

#endif
