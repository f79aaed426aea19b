/* The schedule by which a ViT folds its periphery. docs/folding.md has the method. */
#ifndef PITH_MODEL_FOLDING_H
#define PITH_MODEL_FOLDING_H

#include "model/model.h"

static inline bool is_folded(const Model *model) {
    return model->folding.count > 0;
}

/* How many tokens enter a block, with the class token. */
int tokens_at(const Model *model, int block);

/* Follows `speedup` or `schedule`. With neither, the schedule stays unless a graph is named. */
pith_status folding_apply(Model *model, const pith_wiring_options *options);

/* Reads a schedule as --schedule takes it, for an image of this many patches. */
pith_status folding_parse(const char *text, int patches, int depth, Folding *folding);

/* The same text. NULL when out of memory. */
const char *folding_text(Arena *arena, const Folding *folding);

/* Keeps each fold's share of the patches, for a model whose schedule was made for `patches`. */
void folding_resize(Model *model, int patches);

/* What PITH_USUAL_SPEEDUP stands for. */
double folding_usual_speedup(const Model *model);

/* Of the blocks' products and the patches', for one image. A schedule is searched for before any
 * program exists, so this is a formula; a test holds it to the program's own count. */
double folding_multiply_adds(const Model *model, const Folding *folding);

/* About how many times as fast as the unfolded model it runs; 1 without folds. */
double folding_speedup(const Model *model);

#endif
