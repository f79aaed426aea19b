#include "train/restart.h"

#include "base/file.h"
#include "base/monitor.h"
#include "io/json.h"
#include "model/initialise.h"

void restart_draw_first(const pith_train_options *options, uint64_t seed, Model *model) {
    const pith_init method = options->init.method;
    if (method == PITH_INIT_GLOROT)
        model_draw_layers(model, layer_draw_glorot, seed);
    else if (method == PITH_INIT_HE || (method == PITH_INIT_HCORE && options->model.arch))
        model_draw_layers(model, layer_draw_he, seed);
}

static json_t *numbers_json(const double *numbers, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        list = json_push(list, json_real(numbers[i]));
    return list;
}

static pith_status write_cores(const Trainer *trainer, RedrawnLayers redrawn) {
    Path path;
    TRY(path_format(&path, "%s/" CORES_FILE, trainer->folder));
    json_t *layers = json_array();
    for (const pith_redrawn *at = redrawn.layers; at < redrawn.layers + redrawn.count; at++)
        layers = json_push(layers,
                           json_pack("{s:s, s:b, s:f, s:o, s:o}", "name", at->name, "convolution",
                                     at->is_convolution, "deviation", at->deviation, "positive",
                                     numbers_json(at->positive, at->count), "negative",
                                     numbers_json(at->negative, at->count)));
    return json_write(path.text, json_pack("{s:i, s:o}", "epoch", restart_epoch(trainer->options),
                                           "layers", layers));
}

static pith_status redraw(Arena *arena, Trainer *trainer) {
    Network *network = &trainer->network;
    Parameters *parameters = &network->parameters;
    RedrawnLayers redrawn;
    void *zeros;
    TRY_SET(zeros, arena_allocate(arena, parameters->moments.bytes, 1));
    TRY(parameters_download(parameters));
    TRY(model_redraw(arena, network->model, &trainer->options->init.redraw, trainer->seed,
                     &redrawn));
    parameters_upload(parameters);
    parameters->backend->upload(parameters->backend, parameters->moments.memory, zeros,
                                parameters->moments.bytes);
    monitor_notice(trainer->monitor,
                   "redrew %d layers from the hypercores of epoch %d; training begins again",
                   redrawn.count, restart_epoch(trainer->options));
    return cluster_rank(network->cluster) == 0 ? write_cores(trainer, redrawn) : PITH_OK;
}

pith_status restart_redraw(Trainer *trainer) {
    Arena arena = {0};
    const pith_status status = redraw(&arena, trainer);
    arena_free(&arena);
    return status;
}
