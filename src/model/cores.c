#include "model/cores.h"

pith_status core_trace_create(Arena *arena, const Model *model, int images, CoreTrace *trace) {
    const size_t tokens = (size_t)model_patches(model) + 1;
    TRY_NEW(arena, trace->tokens, images * tokens);
    TRY_NEW(arena, trace->nodes, images * tokens);
    TRY_NEW(arena, trace->sizes, tokens);
    TRY_NEW(arena, trace->attention, images * tokens);
    return PITH_OK;
}

static void share_attention(const CoreTrace *trace, const int32_t *tokens, const float *attention,
                            int patches, float *importance) {
    memset(trace->sizes, 0, (patches + 1) * sizeof *trace->sizes);
    for (int patch = 0; patch < patches; patch++)
        trace->sizes[tokens[patch]]++;
    for (int patch = 0; patch < patches; patch++)
        importance[patch] += attention[tokens[patch] - 1] / (float)trace->sizes[tokens[patch]];
}

pith_status core_trace_read(const CoreTrace *trace, const Model *model, const Routine *routine,
                            int images, int32_t *coreness, float *importance) {
    const int patches = model_patches(model);
    const size_t count = (size_t)images * patches;
    for (size_t i = 0; i < count; i++) {
        trace->tokens[i] = (int32_t)(i % patches) + 1;
        if (coreness)
            coreness[i] = 0;
        if (importance)
            importance[i] = 0;
    }
    for (int k = 0; k < model->folding.count; k++) {
        const FoldTensors *fold = &routine->folds[k];
        TRY(program_download(&routine->program, fold->nodes, trace->nodes, images));
        TRY(program_download(&routine->program, fold->attention, trace->attention, images));
        for (int image = 0; importance && image < images; image++)
            share_attention(trace, trace->tokens + (size_t)image * patches,
                            trace->attention + tensor_count(fold->attention, image), patches,
                            importance + (size_t)image * patches);
        for (size_t i = 0; i < count; i++) {
            trace->tokens[i] = trace->nodes[i / patches * fold->nodes->tokens + trace->tokens[i]];
            if (coreness)
                coreness[i] += trace->tokens[i] <= model->folding.folds[k].core;
        }
    }
    return PITH_OK;
}
