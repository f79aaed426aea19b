/* From a network's outputs to what a user is told of each image. */
#ifndef PITH_API_ANSWER_H
#define PITH_API_ANSWER_H

#include "model/network.h"
#include "pith/model.h"
#include "report/overlay.h"

typedef struct {
    const Network *network;
    Predictions predictions; /* for the network to fill */
    float *probabilities;
    int *ranking, *patch_ranking;
} Answers;

/* Room for `count` images, and with `explains` for their patches' importance. */
pith_status answers_create(Arena *arena, const Network *network, int count, bool explains,
                           Answers *answers);

/* Valid until the next call. */
pith_answer answers_at(const Answers *answers, int image);

/* Draws an explained answer's core patches on its image. */
pith_status answer_draw(const Model *model, const pith_answer *answer, const Image *image, int side,
                        Image *overlay);

#endif
