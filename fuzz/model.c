#include "model.h"

#include "fuzz.h"
#include "model/checkpoint.h"
#include "model/config.h"
#include "train/state.h"

enum { MOST_PIXELS = 256, MOST_PATCHES = 32, MOST_FLOATS = 10000, EPOCHS = 3 };

static pith_status run(Backend *backend, Model *model, Network *network) {
    static const uint8_t pixels[3 * MOST_PIXELS];
    static float logits[MOST_FLOATS];
    const bool resumes = is_file(STATE_FILE);
    TRY(network_create(backend, model, &(NetworkOptions){1, .trains = resumes}, network));
    pith_epoch history[EPOCHS] = {0};
    int order[MOST_PATCHES];
    RunState state = {.history = history,
                      .history_room = EPOCHS,
                      .best_logits = logits,
                      .logit_count = 2,
                      .order = model->wiring.order ? order : NULL};
    if (resumes)
        TRY(state_read(".", &state, network));
    return network_predict(network, pixels, 1,
                           (Predictions){.logits = model->classes ? logits : NULL});
}

static pith_status use(Model *model) {
    json_t *config = config_from_model(model);
    REQUIRE(config != NULL); /* what loads can be saved */
    json_decref(config);
    if ((int64_t)model->fit.height * model->fit.width > MOST_PIXELS ||
        model_patches(model) > MOST_PATCHES || model->weights.floats > MOST_FLOATS)
        return PITH_OK;
    Backend *backend;
    Network network = {0};
    TRY(backend_open_reference(TYPE_F32, &backend));
    const pith_status status = run(backend, model, &network);
    network_free(&network);
    backend_close(backend);
    return status;
}

pith_status fuzz_load_model(int side) {
    Model model;
    TRY(model_load(".", side, side, NULL, &model));
    const pith_status status = use(&model);
    model_free(&model);
    return status;
}
