#include "model/network.h"

#include <math.h>

#include "base/monitor.h"
#include "base/numbers.h"
#include "base/rank.h"
#include "model/architecture.h"
#include "program/reducer.h"

enum { PREDICTED_CLASS = -1 };

static bool needs_probe(const Model *model, const NetworkOptions *options) {
    return assigns_by(model, PITH_ASSIGN_GRADIENT) ||
           ((options->trains || options->redistributes) && assigns_by(model, PITH_ASSIGN_SHARED)) ||
           (options->explains && !has_evidence(model));
}

Gradients network_gradients(const Model *model, const NetworkOptions *options) {
    if (options->trains)
        return GRADIENTS_OF_WEIGHTS;
    return needs_probe(model, options) ? GRADIENTS_OF_INPUTS : GRADIENTS_NONE;
}

static pith_status build(Network *network, RoutineOptions options, int batch, Routine *routine) {
    TRY(routine_build(network->model, &network->parameters, &options, routine));
    program_plan_for_batch(&routine->program, batch);
    return PITH_OK;
}

static pith_status build_programs(Network *network, const NetworkOptions *options) {
    const uint32_t *mask = network->mask_bits.memory;
    int batch = options->batch;
    if (needs_probe(network->model, options)) {
        /* An image that is to be ranked by its gradient has no order yet, so this pass is dense. */
        bool ranks = assigns_by(network->model, PITH_ASSIGN_GRADIENT);
        TRY(build(network, (RoutineOptions){GRADIENTS_OF_INPUTS, .mask = ranks ? NULL : mask},
                  batch, &network->probe));
    }
    if (options->trains)
        TRY(build(network,
                  (RoutineOptions){GRADIENTS_OF_WEIGHTS, mask, .smoothing = options->smoothing},
                  batch, &network->train));
    bool explains = options->explains && has_evidence(network->model);
    return build(network, (RoutineOptions){GRADIENTS_NONE, mask, .explains = explains}, batch,
                 &network->predict);
}

static pith_status share_workspace(Network *network) {
    Program *programs[] = {&network->predict.program, &network->train.program,
                           &network->probe.program};
    size_t images = 0, patches = (size_t)model_patches(network->model);
    /* Smaller groups sum a gradient in another order. Only a GPU, whose memory others may take at
     * any time, is worth a run that then differs in its rounding. */
    const bool may_shrink =
        !network->train.program.ops || !network->parameters.backend->shares_host_memory;
    TRY(programs_share(programs, COUNT_OF(programs), may_shrink, &network->workspace));
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        images = MAX(images, (size_t)programs[i]->images);
    TRY_NEW(&network->arena, network->order, images * (patches + 1));
    TRY_NEW(&network->arena, network->labels, images);
    TRY_NEW(&network->arena, network->importance, images * patches);
    return core_trace_create(&network->arena, network->model, (int)images, &network->trace);
}

pith_status network_create(Backend *backend, Model *model, const NetworkOptions *options,
                           Network *network) {
    *network = (Network){.model = model, .cluster = options->cluster};
    if (options->batch < 1 || options->batch > MAX_BATCH)
        return FAIL(PITH_BAD_OPTION, "--batch %d: give 1 to %d", options->batch, MAX_BATCH);
    if (options->explains && !has_patches(model))
        return FAIL(PITH_BAD_INPUT, "%s: it has no patches to rank; explain a ViT", model->origin);
    const Gradients gradients = network_gradients(model, options);
    if (gradients != GRADIENTS_NONE && model->classes == 0)
        return FAIL(PITH_BAD_INPUT,
                    "%s: it has no head, so no class to rank patches for; "
                    "fine-tune it first",
                    model->origin);
    TRY(reducer_prepare(network->cluster, backend));
    if (options->shared) /* without its buffers, which are the owner's to free */
        network->parameters = (Parameters){backend, &model->weights, .list = options->shared->list};
    else
        TRY(parameters_create(backend, &model->weights, gradients, &network->parameters));
    TRY(wiring_mask(&network->arena, model, &network->mask));
    if (network->mask.bits) {
        TRY(buffer_create(backend, MEMORY_DEVICE, network->mask.bytes, &network->mask_bits));
        backend->upload(backend, network->mask_bits.memory, network->mask.bits,
                        network->mask.bytes);
    }
    TRY(build_programs(network, options));
    TRY(share_workspace(network));
    return options->explains && has_evidence(model)
               ? evidence_create(&network->arena, model, &network->predict, &network->evidence)
               : PITH_OK;
}

int network_most_images(const Backend *backend, const Model *model) {
    return MAX(backend->most_images, architecture_of(model)->least_images);
}

void network_free(Network *network) {
    program_free(&network->predict.program);
    program_free(&network->train.program);
    program_free(&network->probe.program);
    buffer_free(&network->workspace);
    buffer_free(&network->mask_bits);
    parameters_free(&network->parameters);
    arena_free(&network->arena);
    *network = (Network){0};
}

/* Uploads the pixels and, if the program takes one, each image's order of tokens. Ranking by
 * gradient reads `network->importance`. */
static void upload_images(Network *network, const Routine *routine, const uint8_t *pixels,
                          int count) {
    program_upload(&routine->program, routine->pixels, pixels, count);
    if (!routine->order)
        return;
    const Wiring *wiring = &network->model->wiring;
    size_t patches = (size_t)model_patches(network->model);
    for (size_t image = 0; image < (size_t)count; image++) {
        int32_t *ranked = network->order + image * (patches + 1) + 1; /* after the class token */
        if (wiring->assign == PITH_ASSIGN_SHARED)
            memcpy(ranked, wiring->order, patches * sizeof *ranked);
        else
            rank_descending(network->importance + image * patches, (int)patches, ranked);
        for (size_t i = 0; i < patches; i++)
            ranked[i]++;
    }
    program_upload(&routine->program, routine->order, network->order, count);
}

/* Fills `network->importance`, for these labels or, without any, for the predicted classes. */
static pith_status probe(Network *network, const uint8_t *pixels, const int32_t *labels,
                         int count) {
    Routine *routine = &network->probe;
    size_t patches = (size_t)model_patches(network->model);
    for (int done = 0; done < count; done += routine->program.images) {
        int images = MIN(routine->program.images, count - done);
        for (int i = 0; i < images; i++)
            network->labels[i] = labels ? labels[done + i] : PREDICTED_CLASS;
        upload_images(network, routine, pixels + (size_t)done * network_image_bytes(network),
                      images);
        program_upload(&routine->program, routine->labels, network->labels, images);
        program_run(&routine->program, images);
        TRY(program_download(&routine->program, routine->importance,
                             network->importance + (size_t)done * patches, images));
    }
    return PITH_OK;
}

/* No label reaches a single image's ranking, in training either: the mask would give it away. */
static pith_status rank_and_upload(Network *network, const Routine *routine, const uint8_t *pixels,
                                   int count) {
    if (assigns_by(network->model, PITH_ASSIGN_GRADIENT))
        TRY(probe(network, pixels, NULL, count));
    upload_images(network, routine, pixels, count);
    return PITH_OK;
}

static float *from_row(float *rows, size_t row, int width) {
    return rows ? rows + row * (size_t)width : NULL;
}

Predictions predictions_from(const Model *model, Predictions all, size_t image) {
    return (Predictions){from_row(all.logits, image, model->classes),
                         from_row(all.features, image, model_features(model)),
                         from_row(all.importance, image, model_patches(model)),
                         all.coreness ? all.coreness + image * model_patches(model) : NULL};
}

/* After a run of the predicting routine. Either may be NULL. */
static pith_status trace_patches(Network *network, int count, int32_t *coreness,
                                 float *importance) {
    const Model *model = network->model;
    const Routine *routine = &network->predict;
    core_trace_begin(&network->trace, model, routine->order ? network->order : NULL, count);
    if (coreness)
        memset(coreness, 0, (size_t)count * model_patches(model) * sizeof *coreness);
    if (importance)
        TRY(evidence_begin(&network->evidence, model, routine, count, importance));
    for (int block = 0; block < model->shape.depth; block++) {
        if (importance && routine->qkv[block])
            TRY(evidence_add(&network->evidence, model, routine, &network->trace, block, count,
                             importance));
        TRY(core_trace_pass(&network->trace, model, routine, block, count, coreness));
    }
    if (importance)
        evidence_finish(&network->evidence, model, count, importance);
    return PITH_OK;
}

static pith_status predict_group(Network *network, const uint8_t *pixels, int count,
                                 Predictions out) {
    Routine *routine = &network->predict;
    TRY(rank_and_upload(network, routine, pixels, count));
    program_run(&routine->program, count);
    if (out.logits)
        TRY(program_download(&routine->program, routine->logits, out.logits, count));
    if (out.features)
        TRY(program_download(&routine->program, routine->features, out.features, count));
    float *evidence = has_evidence(network->model) ? out.importance : NULL;
    if (out.coreness || evidence)
        TRY(trace_patches(network, count, out.coreness, evidence));
    if (!out.importance || evidence)
        return PITH_OK;
    if (!assigns_by(network->model, PITH_ASSIGN_GRADIENT))
        TRY(probe(network, pixels, NULL, count));
    memcpy(out.importance, network->importance, tensor_bytes(network->probe.importance, count));
    return PITH_OK;
}

pith_status network_predict(Network *network, const uint8_t *pixels, int count, Predictions out) {
    int most = network->predict.program.images;
    for (int done = 0; done < count; done += most)
        TRY(predict_group(network, pixels + (size_t)done * network_image_bytes(network),
                          MIN(most, count - done),
                          predictions_from(network->model, out, (size_t)done)));
    return PITH_OK;
}

pith_status network_add_importance(Network *network, const uint8_t *pixels, const int32_t *labels,
                                   int count, float *total) {
    int most = network->probe.program.images, patches = model_patches(network->model);
    for (int done = 0; done < count; done += most) {
        int images = MIN(most, count - done);
        TRY(probe(network, pixels + (size_t)done * network_image_bytes(network), labels + done,
                  images));
        for (int i = 0; i < images * patches; i++)
            total[i % patches] += network->importance[i];
    }
    return PITH_OK;
}

static pith_status collect_losses(Network *network) {
    int count = network->pending_count;
    network->pending_count = 0;
    if (count == 0)
        return PITH_OK;
    return program_download(&network->train.program, network->train.losses, network->pending_losses,
                            count);
}

pith_status network_begin_step(Network *network, const Batch *batch, const OptimiserStep *step,
                               const pith_monitor *monitor, pith_progress progress) {
    Routine *routine = &network->train;
    for (int done = 0; done < batch->count; done += routine->program.images) {
        int images = MIN(routine->program.images, batch->count - done);
        TRY(collect_losses(network));
        TRY(monitor_progress(monitor, progress));
        TRY(rank_and_upload(network, routine,
                            batch->pixels + (size_t)done * network_image_bytes(network), images));
        program_upload(&routine->program, routine->labels, batch->labels + done, images);
        program_upload(&routine->program, routine->loss_weights, batch->loss_weights + done,
                       images);
        if (routine->dropout_keys)
            program_upload(&routine->program, routine->dropout_keys, batch->dropout_keys + done,
                           images);
        if (network->cluster && done + images == batch->count)
            TRY(reducer_run(network->cluster, &network->parameters, &routine->program, images));
        else
            program_run(&routine->program, images);
        network->pending_losses = batch->losses + done;
        network->pending_count = images;
        progress.done += images;
    }
    if (network->cluster && batch->count == 0)
        TRY(reducer_run(network->cluster, &network->parameters, &routine->program, 0));
    parameters_step(&network->parameters, step);
    return PITH_OK;
}

pith_status network_end_step(Network *network) {
    float norm;
    TRY(collect_losses(network));
    TRY(parameters_gradient_norm(&network->parameters, &norm));
    if (!isfinite(norm))
        return FAIL(PITH_DIVERGED, "the gradient is no longer finite; lower --lr");
    return PITH_OK;
}
