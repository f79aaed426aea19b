#include "api/answer.h"

#include "base/numbers.h"
#include "base/rank.h"
#include "train/metrics.h"

/* A model without a periphery is shown with its most important quarter as the core. */
enum { DENSE_CORE_SHARE = 4 };

pith_status answers_create(Arena *arena, const Network *network, int count, bool explains,
                           Answers *answers) {
    *answers = (Answers){.network = network};
    size_t classes = (size_t)network->model->classes,
           patches = (size_t)model_patches(network->model);
    TRY_NEW(arena, answers->predictions.logits, (size_t)count * classes);
    TRY_NEW(arena, answers->probabilities, classes);
    TRY_NEW(arena, answers->ranking, classes);
    if (explains) {
        TRY_NEW(arena, answers->predictions.importance, (size_t)count * patches);
        TRY_NEW(arena, answers->patch_ranking, patches);
    }
    return PITH_OK;
}

static void explain(const Answers *answers, int image, pith_answer *answer) {
    int patches = model_patches(answers->network->model),
        core = answers->network->mask.core_patches;
    float *importance = answers->predictions.importance + (size_t)image * (size_t)patches;
    rank_descending(importance, patches, answers->patch_ranking);
    double total = 0;
    for (int i = 0; i < patches; i++)
        total += importance[i];
    for (int i = 0; i < patches; i++)
        importance[i] = (float)(total > 0 ? importance[i] / total : 1.0 / patches);
    answer->importance = importance;
    answer->core = answers->patch_ranking;
    answer->core_count = core > 0 && core < patches ? core : CEIL_DIV(patches, DENSE_CORE_SHARE);
}

pith_answer answers_at(const Answers *answers, int image) {
    int classes = answers->network->model->classes;
    const float *logits = answers->predictions.logits + (size_t)image * (size_t)classes;
    softmax(logits, classes, answers->probabilities);
    rank_descending(logits, classes, answers->ranking);
    pith_answer answer = {
        .logits = logits, .probabilities = answers->probabilities, .ranking = answers->ranking};
    if (answers->predictions.importance)
        explain(answers, image, &answer);
    return answer;
}

pith_status answer_draw(const Model *model, const pith_answer *answer, const Image *image, int side,
                        Image *overlay) {
    PatchMap map = {fit_box(&model->fit, image), model_grid_rows(model),
                    model_grid_columns(model),   answer->core,
                    answer->core_count,          answer->importance};
    return overlay_draw(image, &map, side, overlay);
}
