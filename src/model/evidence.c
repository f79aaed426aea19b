#include "model/evidence.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "base/threads.h"

/* Added to a patch's share of one block's evidence, so that no block alone has a veto. */
static const float LEAST_SHARE = 1e-5F;

static const float *values_of(const Model *model, const char *name) {
    const Weight *weight = weights_find(&model->weights, name);
    return weight ? weight_values(&model->weights, weight) : NULL;
}

static pith_status find_block(Arena *arena, const Model *model, int block, Evidence *evidence) {
    char name[64];
    snprintf(name, sizeof name, "blocks.%d.ls1.gamma", block);
    evidence->layer_scales[block] = values_of(model, name);
    snprintf(name, sizeof name, "blocks.%d.attn.proj.weight", block);
    evidence->projections[block] = values_of(model, name);
    const Weight *projection = weights_find(&model->weights, name);
    if (!weight_is_stored(&model->weights, projection))
        return PITH_OK;
    float *values;
    TRY_NEW(arena, values, projection->count);
    evidence->projections[block] = values;
    return model->weights.store->read(model->weights.store, projection, values);
}

/* For one image: a direction, a query and a key or value; and three numbers for each token. */
static size_t scratch_floats(const Model *model) {
    return 3 * (size_t)model->shape.width + 3 * ((size_t)model_patches(model) + 1);
}

pith_status evidence_create(Arena *arena, const Model *model, const Routine *routine,
                            Evidence *evidence) {
    const int first = first_block_of_evidence(model), images = routine->program.images;
    for (int block = first; block < model->shape.depth; block++)
        TRY(find_block(arena, model, block, evidence));
    TRY_SET(evidence->qkv, arena_allocate(arena, tensor_bytes(routine->qkv[first], images), 1));
    TRY_NEW(arena, evidence->logits, (size_t)images * model->classes);
    TRY_NEW(arena, evidence->readouts, (size_t)images * model->shape.width);
    TRY_NEW(arena, evidence->scratch, images * scratch_floats(model));
    return PITH_OK;
}

/* Back through the head and the last norm, which takes away the mean and otherwise only scales. */
static void find_readout(const Model *model, const float *logits, float *readout) {
    const float *head = values_of(model, "head.weight"), *gain = values_of(model, "norm.weight");
    const int width = model->shape.width;
    int answer = 0;
    for (int label = 1; label < model->classes; label++)
        answer = logits[label] > logits[answer] ? label : answer;
    memset(readout, 0, width * sizeof *readout);
    for (int label = 0; label < model->classes; label++) {
        const float *row = head + (size_t)label * model_features(model);
        const float share = (float)(label == answer) - 1 / (float)model->classes;
        for (int i = 0; i < width; i++)
            readout[i] += share * row[i] * gain[i];
    }
    float mean = 0;
    for (int i = 0; i < width; i++)
        mean += readout[i] / (float)width;
    for (int i = 0; i < width; i++)
        readout[i] -= mean;
}

pith_status evidence_begin(const Evidence *evidence, const Model *model, const Routine *routine,
                           int images, float *importance) {
    TRY(program_download(&routine->program, routine->logits, evidence->logits, images));
    for (size_t image = 0; image < (size_t)images; image++)
        find_readout(model, evidence->logits + image * model->classes,
                     evidence->readouts + image * model->shape.width);
    memset(importance, 0, (size_t)images * model_patches(model) * sizeof *importance);
    return PITH_OK;
}

/* One image in one block. */
typedef struct {
    const Model *model;
    const void *qkv;
    ElementType type;
    int tokens;
    float *direction, *query, *row;   /* as wide as the model */
    float *sizes, *weights, *carried; /* for each token */
} Reading;

static void project_back(const Evidence *evidence, int block, const float *readout, Reading *r) {
    const int width = r->model->shape.width;
    const float *scale = evidence->layer_scales[block];
    memset(r->direction, 0, width * sizeof *r->direction);
    for (int out = 0; out < width; out++) {
        const float *row = evidence->projections[block] + (size_t)out * width;
        const float factor = readout[out] * (scale ? scale[out] : 1);
#pragma omp simd
        for (int i = 0; i < width; i++)
            r->direction[i] += factor * row[i];
    }
}

enum { QUERY, KEY, VALUE };

static float *load_head(const Reading *r, int token, int part, int head, float *row) {
    const VitShape *shape = &r->model->shape;
    const int count = shape->width / shape->heads;
    const size_t first = (3 * (size_t)token + part) * shape->width + (size_t)head * count;
    for (int i = 0; i < count; i++)
        row[i] = element_get(r->qkv, r->type, first + i);
    return row;
}

static float dot(const float *a, const float *b, int count) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void add_head(const Reading *r, int head) {
    const int count = r->model->shape.width / r->model->shape.heads;
    load_head(r, 0, QUERY, head, r->query);
    float largest = -INFINITY, total = 0;
    for (int token = 0; token < r->tokens; token++) {
        r->weights[token] =
            dot(r->query, load_head(r, token, KEY, head, r->row), count) / sqrtf((float)count) +
            logf(r->sizes[token]);
        largest = fmaxf(largest, r->weights[token]);
    }
    for (int token = 0; token < r->tokens; token++)
        total += r->weights[token] = expf(r->weights[token] - largest);
    for (int token = 1; token < r->tokens; token++)
        r->carried[token] +=
            r->weights[token] / total *
            dot(r->direction + head * count, load_head(r, token, VALUE, head, r->row), count);
}

/* A folded token's evidence is shared among its patches. What speaks against the answer is none. */
static void add_log_shares(const Reading *r, const int32_t *tokens, float *importance) {
    const int patches = model_patches(r->model);
    memset(r->sizes, 0, r->tokens * sizeof *r->sizes);
    memset(r->carried, 0, r->tokens * sizeof *r->carried);
    r->sizes[0] = 1;
    for (int patch = 0; patch < patches; patch++)
        r->sizes[tokens[patch]]++;
    for (int head = 0; head < r->model->shape.heads; head++)
        add_head(r, head);
    float total = 0;
    for (int token = 1; token < r->tokens; token++)
        total += r->carried[token] = fmaxf(r->carried[token], 0);
    for (int patch = 0; patch < patches && total > 0; patch++)
        importance[patch] +=
            logf(r->carried[tokens[patch]] / r->sizes[tokens[patch]] / total + LEAST_SHARE);
}

/* All images in one block. */
typedef struct {
    const Evidence *evidence;
    const Model *model;
    const Tensor *qkv;
    const CoreTrace *trace;
    int block;
    float *importance;
} BlockReading;

static void add_image(const void *context, int image, int thread) {
    const BlockReading *all = context;
    const Evidence *evidence = all->evidence;
    const Tensor *qkv = all->qkv;
    const size_t patches = (size_t)model_patches(all->model),
                 width = (size_t)all->model->shape.width;
    float *wide = evidence->scratch + image * scratch_floats(all->model), *each = wide + 3 * width;
    Reading reading = {all->model,
                       (const char *)evidence->qkv + tensor_bytes(qkv, image),
                       qkv->type,
                       qkv->tokens,
                       wide,
                       wide + width,
                       wide + 2 * width,
                       each,
                       each + qkv->tokens,
                       each + 2 * qkv->tokens};
    project_back(evidence, all->block, evidence->readouts + image * width, &reading);
    add_log_shares(&reading, all->trace->tokens + image * patches,
                   all->importance + image * patches);
}

pith_status evidence_add(const Evidence *evidence, const Model *model, const Routine *routine,
                         const CoreTrace *trace, int block, int images, float *importance) {
    const Tensor *qkv = routine->qkv[block];
    TRY(program_download(&routine->program, qkv, evidence->qkv, images));
    threads_for(images, add_image, &(BlockReading){evidence, model, qkv, trace, block, importance});
    return PITH_OK;
}

/* With weights of 1, 2, 1 each way, over the neighbours that exist. */
static float blurred(const float *values, int rows, int columns, int row, int column) {
    float sum = 0, total = 0;
    for (int y = MAX(row - 1, 0); y <= MIN(row + 1, rows - 1); y++)
        for (int x = MAX(column - 1, 0); x <= MIN(column + 1, columns - 1); x++) {
            const float weight = (float)((2 - abs(y - row)) * (2 - abs(x - column)));
            sum += weight * values[y * columns + x];
            total += weight;
        }
    return sum / total;
}

void evidence_finish(const Evidence *evidence, const Model *model, int images, float *importance) {
    const int rows = model_grid_rows(model), columns = model_grid_columns(model);
    const float blocks = (float)(model->shape.depth - first_block_of_evidence(model));
    for (int image = 0; image < images; image++, importance += rows * columns) {
        for (int patch = 0; patch < rows * columns; patch++)
            evidence->scratch[patch] = expf(importance[patch] / blocks);
        for (int patch = 0; patch < rows * columns; patch++)
            importance[patch] =
                blurred(evidence->scratch, rows, columns, patch / columns, patch % columns);
    }
}
