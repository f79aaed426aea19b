#include "model/folding.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/numbers.h"

/* A derived schedule may fold in the first block, and after each sixth of the depth. Its k-th fold
 * keeps r^(k^steepness) of the patches: little goes at first, while a token is still one place in
 * the image, and more once attention has mixed them. */
enum { FOLDS = 5, LATEST_START = 2, FEWEST_NODES = 4 };
static const double steepness = 1.3;

/* A schedule that starts in the first block folds hard, and needs its nodes for the periphery. */
static const double core_share = 0.4, early_core_share = 0.25;

/* It starts as late as leaves this share of the patches to the last blocks. */
static const double least_left = 0.22;

/* Products and attention work on tiles of this many tokens. */
enum { TILE = 16 };

/* The time that folding does not save, as a share of the unfolded model's multiply-adds: cutting
 * patches, the optimiser, the folds themselves, and products that are too small to be efficient. */
static const double fixed_cost = 0.04;

static int nodes_of(Fold fold) {
    return fold.core + fold.periphery;
}

static int tokens_in(const Folding *folding, int patches, int block) {
    for (int i = 0; i < folding->count && folding->folds[i].block < block; i++)
        patches = nodes_of(folding->folds[i]);
    return patches + 1;
}

int tokens_at(const Model *model, int block) {
    return tokens_in(&model->folding, model_patches(model), block);
}

double folding_multiply_adds(const Model *model, const Folding *folding) {
    const VitShape *shape = &model->shape;
    const int patches = model_patches(model);
    double per_feature = 3.0 * patches * shape->patch * shape->patch;
    for (int block = 0; block < shape->depth; block++) {
        const bool class_only = block == shape->depth - 1 && shape->pooling == POOLING_CLASS;
        const double in = tokens_in(folding, patches, block);
        const double out = class_only ? 1 : tokens_in(folding, patches, block + 1);
        per_feature += in * (3.0 * shape->width + 2 * (class_only ? 1 : in)) +
                       out * (shape->width + 2.0 * shape->hidden);
    }
    return per_feature * shape->width;
}

static double speedup_of(const Model *model, const Folding *folding) {
    const double share =
        folding_multiply_adds(model, folding) / folding_multiply_adds(model, &(Folding){0});
    return (1 + fixed_cost) / (share + fixed_cost);
}

double folding_speedup(const Model *model) {
    return speedup_of(model, &model->folding);
}

/* Leaves out a fold that would save nothing. */
static void add_fold(Folding *folding, int patches, int block, int nodes, double share) {
    const bool is_later = !folding->count || block > folding->folds[folding->count - 1].block;
    const int core = MIN((int)lround(nodes * share), nodes - 1);
    if (is_later && nodes < tokens_in(folding, patches, block) - 1)
        folding->folds[folding->count++] = (Fold){block, core, nodes - core};
}

static Folding schedule_for(const Model *model, int start, double ratio) {
    const int patches = model_patches(model), depth = model->shape.depth;
    Folding folding = {0};
    for (int k = start; k < FOLDS; k++) {
        const double tokens = 1 + patches * pow(ratio, pow(k - start + 1, steepness));
        const int unit = tokens > 2 * TILE && patches > 8 * TILE ? TILE : 1;
        add_fold(&folding, patches, MIN(k * depth / (FOLDS + 1), depth - 2),
                 MAX(FEWEST_NODES, (int)lround(tokens / unit) * unit - 1),
                 start ? core_share : early_core_share);
    }
    return folding;
}

static double most_speedup(const Model *model) {
    if (model->shape.depth == 1)
        return 1;
    const Folding hardest = schedule_for(model, 0, 0);
    return floor(10 * speedup_of(model, &hardest)) / 10;
}

/* The most that has been seen to cost no accuracy, and less with fewer patches to spare. */
double folding_usual_speedup(const Model *model) {
    return fmin(model_patches(model) >= 196 ? 1.3 : 1.1, most_speedup(model));
}

/* The gentlest that is fast enough or, if there is none, the hardest. */
static Folding gentlest_from(const Model *model, int start, double speedup) {
    double enough = 0, too_slow = 1;
    for (int halving = 0; halving < 30; halving++) {
        const double ratio = (enough + too_slow) / 2;
        const Folding folding = schedule_for(model, start, ratio);
        *(speedup_of(model, &folding) >= speedup ? &enough : &too_slow) = ratio;
    }
    return schedule_for(model, start, enough);
}

static bool will_do(const Model *model, double speedup) {
    return folding_speedup(model) >= speedup &&
           tokens_at(model, model->shape.depth) >= least_left * model_patches(model);
}

static pith_status derive(Model *model, double speedup) {
    const double most = most_speedup(model);
    if (speedup > 1 && most <= 1)
        return FAIL(PITH_BAD_OPTION,
                    "--speedup %g: too few patches to fold; give a larger --size, or 1", speedup);
    if (!(speedup >= 1 && speedup <= most))
        return FAIL(PITH_BAD_OPTION, "--speedup %g: for this model at this size, give 1 to %g",
                    speedup, most);
    model->folding = (Folding){0};
    for (int start = LATEST_START; start >= 0 && !will_do(model, speedup); start--)
        model->folding = gentlest_from(model, start, speedup);
    return PITH_OK;
}

pith_status folding_apply(Model *model, const pith_wiring_options *options) {
    if (options->speedup != 0 && options->schedule)
        return FAIL(PITH_BAD_OPTION, "give either --speedup or --schedule");
    if (options->schedule)
        return folding_parse(options->schedule, model_patches(model), model->shape.depth,
                             &model->folding);
    if (options->speedup == PITH_USUAL_SPEEDUP)
        return derive(model, folding_usual_speedup(model));
    if (options->speedup != 0)
        return derive(model, options->speedup);
    if (options->graph != PITH_GRAPH_DEFAULT)
        model->folding = (Folding){0};
    return PITH_OK;
}

pith_status folding_parse(const char *text, int patches, int depth, Folding *folding) {
    *folding = (Folding){0};
    for (const char *next = text;; next++) {
        char digits[3][6];
        int length = 0;
        sscanf(next, "%5[0-9]:%5[0-9]+%5[0-9]%n", digits[0], digits[1], digits[2], &length);
        next += length;
        if (length == 0 || (*next && *next != ','))
            return FAIL(
                PITH_BAD_OPTION,
                "--schedule %s: give BLOCK:CORE+PERIPHERY for each fold, as in 0:40+119,4:16+47",
                text);
        const Fold fold = {(int)strtol(digits[0], NULL, 10), (int)strtol(digits[1], NULL, 10),
                           (int)strtol(digits[2], NULL, 10)};
        const int earliest = folding->count ? folding->folds[folding->count - 1].block + 1 : 0;
        if (fold.block < earliest || fold.block > depth - 2)
            return FAIL(PITH_BAD_OPTION,
                        "--schedule %s: the blocks must rise, from 0 to at most %d", text,
                        depth - 2);
        const int before = tokens_in(folding, patches, fold.block) - 1;
        if (fold.periphery < 1 || nodes_of(fold) >= before)
            return FAIL(PITH_BAD_OPTION,
                        "--schedule %s: block %d needs a periphery, and fewer nodes than the %d "
                        "tokens that it folds",
                        text, fold.block, before);
        folding->folds[folding->count++] = fold;
        if (!*next)
            return PITH_OK;
    }
}

const char *folding_text(Arena *arena, const Folding *folding) {
    const char *text = "";
    for (const Fold *fold = folding->folds; text && fold < folding->folds + folding->count; fold++)
        text = arena_format(arena, "%s%s%d:%d+%d", text, *text ? "," : "", fold->block, fold->core,
                            fold->periphery);
    return text;
}

void folding_resize(Model *model, int patches) {
    const Folding was = model->folding;
    const int now = model_patches(model);
    model->folding = (Folding){0};
    for (const Fold *fold = was.folds; fold < was.folds + was.count; fold++)
        add_fold(&model->folding, now, fold->block,
                 MAX(1, (int)lround((double)nodes_of(*fold) * now / patches)),
                 (double)fold->core / nodes_of(*fold));
}
