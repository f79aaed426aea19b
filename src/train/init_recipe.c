#include "train/init_recipe.h"

#include <math.h>

#include "base/numbers.h"
#include "model/convnet.h"

enum { USUAL_PRETRAINING = 10 }; /* the poster's best on CIFAR-10 */

static bool names_redraw(const pith_init_options *init) {
    return init->pretrain.given
               ? init->pretrain.value > 0
               : init->redraw.scope || init->redraw.variance || init->redraw.control;
}

pith_status init_choose_method(pith_train_options *options) {
    pith_init_options *init = &options->init;
    const char *arch = options->model.arch;
    if (init->method == PITH_INIT_DEFAULT && names_redraw(init))
        init->method = PITH_INIT_HCORE;
    if (init->method == PITH_INIT_DEFAULT && arch &&
        (options->recipe == PITH_RECIPE_POSTER || convnet_is_named(arch)))
        init->method = PITH_INIT_HE;
    if (init->method == PITH_INIT_DEFAULT || arch)
        return PITH_OK;
    if (options->head_only)
        return FAIL(PITH_BAD_OPTION, "--head-only needs trained features; leave out --init");
    if (!init->discard_weights)
        return FAIL(PITH_BAD_OPTION,
                    "--init: it would destroy the trained weights of %s; start from --arch, or "
                    "insist with --discard-weights",
                    options->model.from);
    return PITH_OK;
}

pith_status init_choose_details(pith_init_options *init, const Model *model, int epochs) {
    if (init->method != PITH_INIT_HCORE)
        return PITH_OK;
    if (!init->pretrain.given && epochs < 2)
        return FAIL(PITH_BAD_OPTION,
                    "--init hcore: it trains both before and after the redraw; give --epochs 2 or "
                    "more");
    if (!init->pretrain.given)
        init->pretrain = (pith_optional){true, MIN(USUAL_PRETRAINING, epochs / 2)};
    const double pretrain = init->pretrain.value;
    if (!(pretrain >= 0 && pretrain < epochs && pretrain == floor(pretrain)))
        return FAIL(PITH_BAD_OPTION,
                    "--pretrain %g: those epochs count among the %d of --epochs; give 0 to %d, or "
                    "more --epochs",
                    pretrain, epochs, epochs - 1);
    if (init->redraw.scope == PITH_SCOPE_CONVOLUTIONS && model->convnet.convolutions == 0)
        return FAIL(PITH_BAD_OPTION, "--scope convolutions: %s has none; use --scope all",
                    model->origin);
    return PITH_OK;
}
