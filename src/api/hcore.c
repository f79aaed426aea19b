/* Hcore-Init on anyone's file. A file says nothing of its network, so a layer is known by its name
 * and shape, and whatever is in doubt is kept. */
#include "pith/hcore.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "api/layer_graphs.h"
#include "base/monitor.h"
#include "base/numbers.h"
#include "base/threads.h"
#include "io/safetensors_edit.h"
#include "model/source.h"

typedef enum { KEEP, REDRAW, ZERO } Fate;

typedef struct {
    Fate fate;
    const char *why; /* it is kept */
    LayerWeights layer;
} Plan;

typedef struct {
    const pith_hcore_options *options;
    const pith_runtime *runtime;
    Safetensors file;
    Plan *plans; /* for each of the file's tensors */
    pith_progress progress;
} Job;

static bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/* A ViT's, by its names in timm and transformers, and in torchvision. Its stride is its side. */
static bool is_patch_projection(const StoredTensor *tensor) {
    return tensor->rank == 4 && tensor->shape[1] <= 4 && tensor->shape[2] % 2 == 0 &&
           (strstr(tensor->name, "patch_embed") || strstr(tensor->name, "conv_proj"));
}

static bool is_embedding(const StoredTensor *tensor) {
    static const char *const ends[] = {"wte.weight", "wpe.weight", "shared.weight", "bias.weight"};
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        if (ends_with(tensor->name, ends[i]))
            return true;
    return strcasestr(tensor->name, "emb") != NULL;
}

static bool is_float(const StoredTensor *tensor) {
    return strcmp(tensor->type, "F32") == 0 || strcmp(tensor->type, "F16") == 0 ||
           strcmp(tensor->type, "BF16") == 0;
}

/* NULL if these are the weights of a dense layer or of a convolution. */
static const char *why_not_a_layer(const StoredTensor *tensor, const StoredTensor *bias) {
    if (!ends_with(tensor->name, "weight") || (tensor->rank != 2 && tensor->rank != 4))
        return "not the weights of a dense layer or a 2-D convolution";
    if (!is_float(tensor) || (bias && !is_float(bias)))
        return "not F32, F16 or BF16";
    if (tensor->count == 0 || tensor->count > INT_MAX ||
        MAX(tensor->shape[2], tensor->shape[3]) > MAX_REDRAWN_SIDE)
        return "empty, or too large";
    if (bias && (bias->rank != 1 || bias->shape[0] != tensor->shape[0]))
        return "transposed, to judge by its bias";
    return tensor->rank == 2 && !bias && is_embedding(tensor) ? "an embedding" : NULL;
}

static LayerWeights layer_of(const StoredTensor *tensor) {
    LayerWeights layer = {tensor->name, .outputs = (int)tensor->shape[0],
                          .inputs = (int)tensor->shape[1], .height = 1, .width = 1};
    if (tensor->rank == 4) {
        layer.height = (int)tensor->shape[2];
        layer.width = (int)tensor->shape[3];
        layer.down = layer.across = is_patch_projection(tensor) ? 0 : ASSUMED_PLANE;
    }
    return layer;
}

static pith_status plan_tensor(Job *job, size_t index) {
    const StoredTensor *tensor = &job->file.tensors[index], *bias = NULL;
    if (ends_with(tensor->name, "weight")) {
        const int stem = (int)(strlen(tensor->name) - strlen("weight"));
        const char *name;
        TRY_SET(name, arena_format(&job->file.arena, "%.*sbias", stem, tensor->name));
        bias = safetensors_find(&job->file, name);
    }
    Plan *plan = &job->plans[index];
    plan->why = why_not_a_layer(tensor, bias);
    if (!plan->why) {
        plan->layer = layer_of(tensor);
        if (layer_in_scope(&plan->layer, job->options->redraw.scope))
            plan->fate = REDRAW;
        else
            plan->why = OUTSIDE_THE_SCOPE;
    }
    if (bias) /* its name sorts first, so this has the last word */
        job->plans[bias - job->file.tensors] = (Plan){plan->why ? KEEP : ZERO, .why = plan->why};
    return PITH_OK;
}

static pith_status plan_file(Job *job) {
    TRY_NEW(&job->file.arena, job->plans, job->file.count);
    bool any = false;
    for (size_t i = 0; i < job->file.count; i++) {
        TRY(plan_tensor(job, i));
        any |= job->plans[i].fate == REDRAW;
        job->progress.total += (int64_t)job->file.tensors[i].bytes;
    }
    if (any)
        return PITH_OK;
    if (job->options->redraw.scope != PITH_SCOPE_ALL)
        return FAIL(PITH_BAD_INPUT, "%s: it has no layer in this --scope; try --scope all",
                    job->file.path);
    return FAIL(PITH_BAD_INPUT,
                "%s: nothing to redraw; layers must be named NAME.weight, with 2 or 4 axes, in "
                "F32, F16 or BF16",
                job->file.path);
}

static pith_status redraw(const Job *job, const StoredTensor *tensor, const LayerWeights *layer,
                          Arena *arena, pith_redrawn *result) {
    TRY(safetensors_read(&job->file, tensor, layer->values));
    for (size_t i = 0; i < tensor->count; i++)
        if (!isfinite(layer->values[i]))
            return FAIL(PITH_BAD_INPUT,
                        "%s: tensor %s holds NaN or infinity; use an earlier checkpoint",
                        job->file.path, tensor->name);
    if (job->options->graphs)
        TRY(layer_graphs_write(layer, job->options->graphs));
    return layer_redraw(arena, layer, &job->options->redraw, job->runtime->seed, result);
}

static pith_status edit(void *context, const StoredTensor *tensor, Arena *arena, float **values) {
    Job *job = context;
    Plan *plan = &job->plans[tensor - job->file.tensors];
    pith_redrawn result = {tensor->name, plan->why, .is_bias = plan->fate == ZERO};
    if (plan->fate != KEEP)
        TRY_NEW(arena, *values, tensor->count);
    plan->layer.values = *values;
    if (plan->fate == REDRAW)
        TRY(redraw(job, tensor, &plan->layer, arena, &result));
    if (job->options->on_tensor)
        job->options->on_tensor(job->runtime->monitor.user, &result);
    job->progress.done += (int64_t)tensor->bytes;
    return monitor_progress(&job->runtime->monitor, job->progress);
}

/* A slip of the hand must not cost a model its weights, or the user a photo. */
static pith_status check_out(const char *in, const char *out) {
    struct stat info;
    if (stat(out, &info) != 0 || info.st_size == 0)
        return PITH_OK;
    const char *name = strrchr(out, '/') ? strrchr(out, '/') + 1 : out;
    Path config;
    TRY(path_format(&config, "%.*s" CONFIG_FILE, (int)(name - out), out));
    if (is_same_file(in, out) || (strcmp(name, WEIGHTS_FILE) == 0 && is_file(config.text)))
        return FAIL(PITH_BAD_OPTION, "--out %s: the trained weights would be lost; name a new file",
                    out);
    Safetensors earlier = {0};
    const pith_status status = safetensors_open(out, &earlier);
    safetensors_close(&earlier);
    if (status == PITH_BAD_INPUT)
        return FAIL(PITH_BAD_OPTION,
                    "--out %s: that exists, and is no safetensors file to replace; name a new file",
                    out);
    return status;
}

pith_status pith_hcore(const pith_hcore_options *options, const pith_runtime *runtime) {
    if (!options->in || !options->out)
        return FAIL(PITH_BAD_OPTION, "give the file to redraw, and another to write as --out");
    if (is_folder(options->in))
        return FAIL(PITH_BAD_INPUT,
                    "%s: a folder; give the file of weights, such as its " WEIGHTS_FILE,
                    options->in);
    TRY(check_out(options->in, options->out));
    TRY(threads_use(runtime->threads));
    Job job = {options, runtime, .progress = {"redrawing", .unit = "bytes"}};
    pith_status status = safetensors_open(options->in, &job.file);
    if (status == PITH_OK)
        status = plan_file(&job);
    if (status == PITH_OK)
        status = safetensors_edit(&job.file, options->out, edit, &job);
    safetensors_close(&job.file);
    return status;
}
